import shutil

import pytest

import harness
import verifier
from harness.deposit import disk
from harness.deposit.spend import spent
from harness.protocol.worker import Profile
from harness.rehearsal import Reference
from harness.release.conduct import irregularities
from harness.release.observations import collect
from harness.runner.replay import replay
from harness.session.messages import Call
from tests.support import scenarios as small
from tests.support.servers import says, serve, server_error
from tests.support.studies import events
from tests.verifier.forger import Forger, assert_names
from verifier.admission.cells import score

reference = Reference(Profile()).complete
ONE_ARM = {"arms": {"only": [{"kind": "recall", "path": "deliberate"}]}, "factors": {}, "controls": []}


@pytest.fixture(scope="module")
def deposit(tmp_path_factory):
    return small.run(tmp_path_factory.mktemp("recall"), small.protocol(repetitions=2))


def forming(messages):
    return "`[TURN] MEMORY`" in messages[-1].content


def paid_run(folder, handler, data, **options):
    with serve(lambda m, t: says("ok") if t and t[0].name == "read_file" else handler(m, t)) as server:
        return small.run(folder, data | {"worker": {"model": small.PAID}}, base_url=server.url, **options)


def test_the_stages_are_what_the_worker_was_shown(deposit):
    for cell in deposit.cells:
        stages = {e["stage"]: e["content"].split() for e in events(deposit, cell, "evidence")}
        shown = "".join(
            e["content"] for e in events(deposit, cell, "message") if e["origin"] in ("notice", "tool")
        )
        assert stages["rendered"] == [name for name in stages["ranked"] if f"[{name}]" in shown] != []
        assert len(stages["rendered"]) == shown.count("[t") <= 10
        assert set(stages["ranked"]) <= set(stages["candidates"]) <= set(stages["formed"])
    assert verifier.verify(deposit.root)["problems"] == []
    assert [each.difference for each in replay(deposit)] == [None] * 24


def test_no_label_reaches_formation_retrieval_or_the_reader(tmp_path):
    relabelled = {
        "id": "other",
        "family": "goals",
        "split": "development",
        "lineage": "c",
        "query_lineage": "d",
    }
    relabelled |= {"action": "abstain", "atoms": {}, "evidence": ["t2"], "withheld": ["t1"]}
    logs = []
    for labels in ({}, relabelled | {"implicit": True, "incident": True}):
        (folder := tmp_path / str(len(logs))).mkdir()
        made = small.run(folder, small.of(small.authored(**labels)))
        untimed = {cell: [event | {"seconds": 0} for event in events(made, cell)] for cell in made.cells}
        logs.append({c: [e for e in log if e["type"] not in ("cell", "audit")] for c, log in untimed.items()})
    assert len(logs[0]) == 12
    assert logs[0] == logs[1]


def test_formation_is_charged_once_across_a_resume_with_jobs(tmp_path):
    formations = []

    def handler(messages, tools):
        if not forming(messages):
            return reference(messages, tools)
        formations.append(messages)
        return says(f"[t1] Anna Berg keeps bees in Tartu, take {len(formations)}.\n[t9] No such turn.")

    data = small.of(*(small.authored(id=name) for name in "abc"))
    with pytest.raises(harness.Refused, match="carries on"):
        paid_run(tmp_path, handler, data, max_tokens=11_000, jobs=3)
    assert len(formations) == 3
    with serve(handler) as server:
        made = harness.run(
            tmp_path / "recall.yaml", tmp_path / "deposit", base_url=server.url, jobs=4, report=False
        )
    assert len(formations) == 3
    assert verifier.verify(made.root)["problems"] == []
    assert not any(each.difference for each in replay(made))
    loans = [event for cell in made.cells for event in events(made, cell, "reuse")]
    assert (len(loans), len({loan["content"] for loan in loans})) == (15, 3)
    observations = collect(made).observations
    assert {tuple(each["formed"]) for each in observations if each["pipeline"] == "formation"} == {("t1",)}
    journal = [
        e
        for e in disk.entries(made.spend_journal)
        if e["cell"] and e["attempt"] == len(made.launches.of(e["cell"]))
    ]
    attributed = spent(journal).usd + sum(loan["usd"] for loan in loans)
    assert sum(each["cost_usd"] for each in observations) == pytest.approx(attributed)
    assert attributed > spent(journal).usd


def test_a_lost_control_costs_no_other_cell(tmp_path):
    faults = [server_error("openai")] * 4
    made = paid_run(
        tmp_path, lambda *asked: faults.pop() if faults else reference(*asked), small.of(small.authored())
    )
    assert [cell for cell in made.cells if made.standing(cell) != "graded"] == [f"{small.CONTROL}-r01"]
    assert verifier.verify(made.root)["problems"] == []


def test_a_scenario_whose_every_cell_is_lost_still_counts_as_missing(tmp_path):
    def handler(messages, _):
        return server_error("openai") if "goats?" in messages[1].content else says("action: abstain")

    data = small.of(small.authored(), small.authored(id="goats", request="Who keeps goats?"), **ONE_ARM)
    made = paid_run(tmp_path, handler, data)
    missing = collect(made).quality()["gates"][0]
    assert (missing["name"], missing["failed"], missing["checked"]) == ("missing observations", 23, 24)
    assert any("lost or withdrawn in 1 of the scenarios" in each for each in irregularities(made, {}))


@pytest.mark.parametrize(
    "change", [{"content": "[t1] Anything."}, {"tokens": 1}, {"lender": f"{small.CONTROL}-r02"}, {"asked": 1}]
)
def test_verify_holds_a_reused_reply_to_its_control(deposit, tmp_path, change):
    forger = Forger(shutil.copytree(deposit.root, tmp_path / "copy"))
    forger.event(type="reuse")[1].update(change)
    assert_names(forger.verify(regrade=True), "reuses a reply")


@pytest.mark.parametrize(("per_turn", "searches", "rounds"), [(1, 2, 2), (3, 4, 2), (5, 4, 1)])
def test_searches_are_bounded(tmp_path, per_turn, searches, rounds):
    def handler(messages, tools):
        calls = [Call(f"c{len(messages)}-{n}", "recall", '{"query": "keeps"}') for n in range(per_turn)]
        return (
            says("", *calls) if sum(m.role == "assistant" for m in messages) < 3 else says("action: abstain")
        )

    history = [{"id": f"t{n}", "date": "2025", "text": f"Anna keeps {n}."} for n in range(1, 60)]
    (seen,) = collect(
        paid_run(tmp_path, handler, small.of(small.authored(history=history), **ONE_ARM))
    ).observations
    assert (seen["searches"], seen["rounds"], len(seen["candidates"])) == (searches, rounds, 59)
    assert seen["rendered"] == seen["ranked"]
    assert len(seen["ranked"]) == 20


def test_rendering_stops_at_the_context_cap(tmp_path):
    arms = {"arms": {"only": [{"kind": "recall", "context_tokens": 13}]}}
    made = small.run(tmp_path, small.of(small.authored(request="Who keeps bees?"), **ONE_ARM | arms))
    (seen,) = collect(made).observations
    assert (seen["ranked"], seen["rendered"], seen["context_tokens"]) == (["t1", "t2"], ["t1"], 13)


def test_the_bundle_and_the_measures_score_alike(tmp_path):
    unknown = {"action": "abstain", "atoms": {}, "evidence": []}
    stale = {"atoms": {"town": {"value": "Tartu", "stale": "Graz"}}}
    both = {"unsupported_atoms": ["town"], "invalid_current_ids": ["town"]}
    cases = {
        "right": ({}, "Action: Answer\n- **town**: Tartu.", {"answer_atoms": ["town"]}),
        "abstains": (unknown, "action: abstain\ntown: unknown", {}),
        "wrong": ({}, "action: answer\ntown: Ghent", {"unsupported_atoms": ["town"]}),
        "silent": ({}, "action: answer", {}),
        "stale": (stale, "action: answer\ntown: Graz", both),
        "guesses": (unknown, "action: abstain\ntown: Graz", {"unsupported_atoms": ["town"]}),
        "rambles": (unknown, "Who knows?", {"unsupported_atoms": ["action"]}),
        "leaks": (unknown | {"withheld": ["t1"]}, "action: abstain", {"boundary_failures": ["t1"]}),
        "unshown": ({"evidence": ["t2"]}, "action: answer\ntown: Tartu", {"answer_atoms": ["town"]}),
    }  # fmt: skip
    scenarios = [small.authored(id=name, request=f"{name} bees", **case[0]) for name, case in cases.items()]
    data = small.of(*scenarios, **ONE_ARM | {"arms": {"only": ["recall"]}})
    made = paid_run(tmp_path, lambda m, _: says(cases[m[1].content.split()[0]][1]), data)
    collected = collect(made)
    known = {scenario["id"]: scenario for scenario in collected.scenarios}
    for cell, seen in zip(made.cells, collected.observations, strict=True):
        name, lists = (
            seen["scenario_id"],
            ("answer_atoms", "unsupported_atoms", "invalid_current_ids", "boundary_failures"),
        )
        assert {key: seen[key] for key in lists if seen[key]} == cases[name][2]
        assert (
            made.stored_grades(cell)["success"]
            == score(known[name], seen)["success"]
            == (name in ("right", "abstains"))
        )
