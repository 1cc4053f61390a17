"""The small deposit, rewritten as a study with a look after three of its four repetitions.

Push beats bare in every repetition, so p is 0.25 at the look. Its conditional power is then 0.086.
"""

import pytest

from tests.verifier.forger import assert_names
from verifier.render import render
from verifier.report import numbers as report

CLAIM = "push-helps"
LENIENT = 0.5  # An alpha whose nominal level at the look is 0.368.


def add_look(forger, verdict, *, stop, alpha=0.05, futility=None):
    """Returns the new entry. A stop takes the cells of the last repetition out of the deposit."""
    forger.protocol["looks"] = {"at": [3, 4], "claims": [CLAIM], "futility": futility}
    forger.protocol["analysis"]["alpha"] = alpha
    forger.protocol["claims"][CLAIM]["family"] = None
    last = [cell for cell in forger.cells if cell["repetition"] == 4]
    later = [forger.entry(kind, cell) for cell in last for kind in ("launch", "end")]
    earlier = [entry for entry in forger.launches if entry not in later]
    look = {"type": "look", "at": earlier[-1]["at"], "number": 1, "verdicts": {CLAIM: verdict}, "stop": stop}
    forger.launches = [*earlier, look, *later]
    if stop:
        for cell in last:
            forger.drop(cell)
    return look


def recomputed(result):
    return next(claim["recomputed"] for claim in result["claims"] if claim["id"] == CLAIM)


def test_a_stop_for_efficacy_leaves_the_saved_cells_out_of_every_result(forger):
    add_look(forger, "supported", stop=True, alpha=LENIENT)
    result = forger.verify(regrade=True)
    assert result["problems"] == []
    assert result["looks"] == {"final": 1, "of": 2, "repetitions": 3, "saved": 3, "reason": "efficacy"}
    assert result["cells"] == {"planned": 9, "launched": 9, "graded": 9, "lost": 0, "withdrawn": 0}
    entry = recomputed(result)
    assert (entry["n"], entry["p"], entry["verdict"]) == (3, 0.25, "supported")
    assert entry["p_adjusted"] == pytest.approx(0.25 * LENIENT / 0.368, rel=1e-3)
    assert "missing_cells" not in entry["flags"]
    text = render(result)
    assert "stopped early for efficacy at look 1 of 2, after repetition 3; planned cells saved: 3" in text
    assert "biased away from zero" in text and "stopped early" in text.splitlines()[-1]


def test_a_stop_for_futility_leaves_the_claim_inconclusive(forger):
    add_look(forger, "futile", stop=True, futility=0.1)
    result = forger.verify(regrade=True)
    assert (result["problems"], result["looks"]["reason"]) == ([], "futility")
    assert recomputed(result)["verdict"] == "inconclusive"
    assert "stopped early for futility" in render(result)


def test_a_study_that_runs_to_its_end_is_held_to_the_last_level(forger):
    add_look(forger, "inconclusive", stop=False, futility=0.05)
    result = forger.verify(regrade=True)
    assert result["problems"] == []
    assert result["looks"] == {"final": 2, "of": 2, "repetitions": 4, "saved": 0, "reason": "end"}
    assert recomputed(result)["p_adjusted"] == pytest.approx(0.125 * 0.05 / 0.0443, rel=0.01)
    assert "stopped early" not in render(result)


def test_a_stop_that_the_cells_do_not_bear_out(forger):
    add_look(forger, "supported", stop=True)
    result = forger.verify(regrade=True)
    assert_names(result, "look 1", f"`verdicts.{CLAIM}`", "recomputed as 'inconclusive'")
    assert_names(result, "look 1", "`stop` is stated as true, but recomputed as false")


def test_a_run_that_goes_on_with_its_claim_settled(forger):
    look = add_look(forger, "supported", stop=False, alpha=LENIENT)
    look["verdicts"]["price"] = "supported"
    result = forger.verify(regrade=True)
    assert_names(result, "look 1", "`stop` is stated as false, but recomputed as true")
    assert_names(result, "look 1", "`verdicts.price` is stated, but does not exist")


def test_a_later_withdrawal_changes_the_results_but_not_the_look(forger):
    add_look(forger, "supported", stop=True, alpha=LENIENT)
    forger.amend(blind=False, withdraws=[{"id": "push-r01"}, {"id": "push-r04"}])
    result = forger.verify(regrade=True)
    assert (result["problems"], recomputed(result)["n"]) == ([], 2)
    assert (result["cells"]["withdrawn"], result["looks"]["saved"]) == (1, 3)


def test_a_look_leaves_out_a_graded_cell_that_its_own_run_had_withdrawn(forger):
    look = add_look(forger, "supported", stop=True, alpha=LENIENT)
    forger.launches.remove(look)
    forger.amend(blind=False, withdraws=[{"id": "push-r01"}])
    forger.launches.append(look)
    assert_names(forger.verify(regrade=True), "look 1", "recomputed as 'inconclusive'")


def test_claims_json_must_state_the_looks(forger):
    add_look(forger, "futile", stop=True, futility=0.1)
    assert_names(forger.verify(), "claims.json", "`looks` is not stated")
    forger.claims["looks"] = {"final": 1, "of": 2, "repetitions": 3, "saved": 3, "reason": "efficacy"}
    assert_names(forger.verify(), "claims.json", "`looks.reason` is stated as 'efficacy'")


def test_claims_json_cannot_invent_looks(forger):
    forger.claims["looks"] = {"final": 1}
    assert_names(forger.verify(), "has `looks`, but the plan has none")


def test_the_report_is_bound_to_the_counts(forger):
    add_look(forger, "futile", stop=True, futility=0.1)
    result = forger.verify(regrade=True)
    shown = {"final": "1", "of": "2", "saved": "4"}
    page = "".join(f'<span data-ref="looks/{key}">{text}</span>' for key, text in shown.items())
    assert [line for line in report.problems(page, result, forger.claims) if "looks/" in line] == [
        "shows 'looks/saved' as '4', but it is recomputed as '3'",
        "does not show 'looks/repetitions'",
    ]
