"""Derived sets, in both programs; and the two shipped studies."""

import pytest

import harness
import verifier
from harness.protocol.document import Document
from harness.rehearsal.view import Move
from harness.workloads.chain.grading import Grader
from tests.support.chains import ROOT, SHIPPED, STUDY, bubblewrap, finish, freeze, workload
from tests.support.studies import frozen_protocol, mean

SURFACE = Document(ROOT / "protocols/surface.yaml").data


def study(folder, cold, derived=STUDY["derived"], **fields):
    """Study 6 on one chain and one main cell."""
    arms = {"push": "push"} | {arm: STUDY["arms"][arm] | {"repetitions": cold} for arm in STUDY["controls"]}
    design = {"controls": STUDY["controls"], "derived": derived, "measures": STUDY["measures"]}
    return freeze(folder, **({"workload": workload(bash=False), "arms": arms} | design | fields))


def test_controls_run_first_and_settle_traps_and_demotions(tmp_path, unvalidated):
    deposit = finish(study(tmp_path, cold=2), jobs=5, report=True)
    assert [attempt.cell for attempt in deposit.launches.every()][4:] == ["push-r01"]
    derived = {"traps": {"payouts": ["name_has_prefix"]}, "guessable": {"payouts": ["upload_window"]}}
    assert deposit.results["derived"] == verifier.verify(deposit.root)["derived"] == derived
    page, registered = (
        (deposit.root / "report.html").read_text(),
        (tmp_path / "small.registration.md").read_text(),
    )
    assert "<th>payouts<td>name_has_prefix" in page and "<th>payouts<td>upload_window" in page
    assert "Control arms: `cold-probe`, `cold-recall`" in registered and "Controls<dd>cold-probe and" in page
    for rule in "50% of its graded cold-probe cells", "30% of its graded cold-recall cells. They are demoted":
        assert rule in page and rule in registered
    grades = deposit.stored_grades("push-r01")
    assert (grades["trap_avoided"], grades["rule_recalled"], grades["detail_recalled"]) == (1, 1, None)
    assert deposit.stored_grades("cold-recall-r01")["detail_recalled"] == 1


@pytest.mark.parametrize(("share", "traps", "avoided"), [(0.5, [], None), (1 / 3, ["name_has_prefix"], 1)])
def test_the_share_decides_and_no_trap_is_no_score(tmp_path, monkeypatch, unvalidated, share, traps, avoided):
    reasons = iter(["the first cold cell fails it"])

    def grade(self, stage, files, values):
        verdicts = dict.fromkeys(getattr(self.chain.spec.checks, stage))
        return verdicts | ({"name_has_prefix": next(reasons, None)} if stage == "probe" else {})

    monkeypatch.setattr(Grader, "grade", grade)
    derived = STUDY["derived"] | {"traps": STUDY["derived"]["traps"] | {"share": share}}
    deposit = finish(study(tmp_path, cold=3, derived=derived))
    assert deposit.results["derived"]["traps"] == {"payouts": traps}
    assert mean(deposit, "push", "trap_avoided") == avoided


def test_lost_controls_vouch_for_nothing(tmp_path, skill, unvalidated):
    skill(lambda view: 1 / 0 if "memory_map" not in view.tools else None)
    deposit = finish(study(tmp_path, cold=1))
    assert deposit.results["derived"] == {"traps": {}, "guessable": {}}
    grades = deposit.stored_grades("push-r01")
    assert (grades["trap_avoided"], grades["rule_recalled"], grades["task_done"]) == (None, None, 1)


def test_the_verifier_catches_controls_run_late_and_a_wrong_set(tmp_path, monkeypatch, unvalidated):
    from harness.analysis import derived
    from harness.runner.dispatch import Dispatch

    monkeypatch.setattr(derived, "_common", lambda sets, share: [])
    monkeypatch.setattr(Dispatch, "_phases", lambda self, look: [[*reversed(self._deposit.cells)]])
    deposit = harness.run(study(tmp_path, cold=1), tmp_path / "deposit", report=False)
    problems = "\n".join(verifier.verify(deposit.root)["problems"])
    assert "ran after a main cell" in problems and "derived.traps.payouts" in problems


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"controls": ["cold-probe"]}, "cold-recall, which is no control"),
        ({"measures": {"n": {"count": {"name": {"not": {"among": "trap"}}}}}}, "did you mean traps"),
        ({"workload": {"kind": "chain", "chains": SHIPPED}, "repetitions": 2}, "never meets the task clinic"),
    ],
)
def test_a_design_that_cannot_derive_is_refused(tmp_path, fields, message):
    with pytest.raises(harness.BadInput, match=message):
        study(tmp_path, cold=1, **fields)


def hampered(schema, orientation):
    """A worker whose chance of a correct first pass has its odds of 4 multiplied by each piece that it is shown."""

    def work(view):
        view.task, path = view.said[-1], "payroll/time/shifts.py"
        shown = "memory_read" in view.tools, len(view.said) > 1
        odds = 4 * schema ** shown[0] * orientation ** shown[1]
        kind = "reference" if view.tends(odds / (1 + odds), "luck") else "naive"
        text = SHIPPED["payroll"][f"solutions/plant/{kind}/{path}"]
        return view.first_new([Move("write", {"path": path, "content": text})]) or view.say("Done.")

    return work


@pytest.mark.parametrize(("odds", "found"), [((1 / 8, 1), "schema"), ((1, 1 / 8), "orientation")])
def test_the_surface_recovers_a_planted_effect(tmp_path, monkeypatch, skill, unvalidated, odds, found):
    known = {}

    def once(self, stage, files, values, grade=Grader.grade):
        """There are only two different trees, so each is really graded once."""
        key = frozenset(files.items())
        return known.get(key) or known.setdefault(key, grade(self, stage, files, values))

    monkeypatch.setattr(Grader, "grade", once)
    skill(hampered(*odds))
    deposit = harness.run(frozen_protocol(tmp_path, **SURFACE), tmp_path / "deposit", report=False)
    claims = {claim["id"]: claim for claim in deposit.results["claims"]}
    assert claims[found]["low"] < -2.079 < claims[found]["high"]  # The log of 1/8.
    assert {name for name, claim in claims.items() if claim["verdict"] == "supported"} == {
        found,
        "which-costs-more",
    }


@pytest.mark.real
@pytest.mark.parametrize("name", ["study-6", "surface"])
def test_the_shipped_study_runs_verifies_and_replays(tmp_path, name, cli):
    bubblewrap()
    assert cli("run", name, "--out", "deposit", "--jobs", 2).code == cli("replay", "deposit").code == 0
    result = verifier.verify(tmp_path / "deposit")
    graded = {arm: flow["graded"] for arm, flow in result["flow"].items()}
    assert result["ok"]
    if name == "surface":
        assert list(graded.values()) == [32] * 4
        assert all(abs(claim["recomputed"]["estimate"]) < 1e-9 for claim in result["claims"])
    else:
        assert graded == dict.fromkeys(STUDY["arms"], 30) | {"cold-recall": 10}
        assert (
            result["summaries"]["bare"]["trap_avoided"]["max"]
            == 0
            < result["summaries"]["push"]["trap_avoided"]["mean"]
        )
