"""A judge is tried first, marks sealed answers, and can be replaced afterwards."""

import pytest

import harness
from tests.support.benchmarks import (
    JUDGED_CLAIM,
    change,
    checked,
    events,
    locomo,
    model,
    models,
    scripted,
    study,
)


def lenient(messages, tools):
    return "Yes." if "<reply>\nSomething to do with" in messages[-1].content else scripted(messages, tools)


def test_the_trial_gives_the_error_rates_before_any_cell(tmp_path):
    path = study(locomo(tmp_path), judge=model("arbiter"), judge_trial=5)
    with models(lenient) as server:
        deposit = checked(harness.run(path, tmp_path / "d", judge_base_url=server.url))
    trial = deposit.results["judges"]["judge"]["trial"]
    assert {kind: (count["passed"], count["tried"]) for kind, count in trial.items()} == {
        "gold": (5, 5),
        "specific": (0, 5),
        "vague": (5, 5),
    }
    assert next(iter(deposit.launches.attempts)).endswith(".judge.trial")
    assert "<td>100%" in (deposit.root / "report.html").read_text()


def test_a_judge_that_gives_no_verdicts_stops_the_run_before_any_cell(tmp_path):
    path = study(locomo(tmp_path), judge=model("arbiter"), judge_trial=2)
    with models(lambda *_: "It depends.") as server, pytest.raises(harness.Refused, match="in 6 of 6 trials"):
        harness.run(path, tmp_path / "d", judge_base_url=server.url)
    assert len(harness.Deposit(tmp_path / "d").launches.attempts) == 1


def test_a_lost_verdict_costs_no_answer_and_is_never_a_no(tmp_path):
    def stumped(messages, tools):
        is_hard = "kettle" in messages[-1].content and "<reply>\nNot mentioned" in messages[-1].content
        return "Hmm." if is_hard else scripted(messages, tools)

    path = study(locomo(tmp_path), judge=model("arbiter"), claims={"judged": JUDGED_CLAIM})
    with models(stumped) as server:
        results = checked(harness.run(path, tmp_path / "d", judge_base_url=server.url, report=False)).results
    assert [results["summaries"]["none"][name]["n"] for name in ("f1", "judged")] == [8, 6]
    assert (results["judges"]["judge"]["due"], results["judges"]["judge"]["graded"]) == (24, 22)
    assert {each["id"]: "missing_cells" in each["flags"] for each in results["claims"]} == {
        "bm25-beats-none": False,
        "full-differs-from-bm25": False,
        "judged": True,
    }


def test_sealed_answers_are_judged_again_without_the_reader(tmp_path, monkeypatch):
    path = study(locomo(tmp_path), worker={"model": model("reader")})
    with models() as server:
        first = harness.run(path, tmp_path / "first", base_url=server.url, report=False)
    change(
        path,
        judges={"second": model("agreeable")},
        measures={"again": {"count": {"type": "check", "passed": True}, "of": "second", "range": [0, 1]}},
        groups={"late": {"question": {"not": ["locomo_0_qa0"]}}},
        claims={"again": JUDGED_CLAIM | {"measure": "again", "group": "late"}},
    )
    harness.amend(path, "A second opinion.", out=first)
    with models(lambda *_: "yes") as server:
        second = checked(
            harness.run(path, tmp_path / "second", carry_on_from=first, base_url=f"second={server.url}")
        )
    assert {request.body["model"] for request in server.requests} == {"agreeable"}
    none, claim = second.results["summaries"]["none"], second.results["claims"][0]
    assert (none["judged"]["mean"], none["again"]["mean"]) == (0, 1)
    assert (claim["status"], claim["estimate"], claim["n"]) == ("post hoc", 0, 7)
    assert (claim["verdict"], claim["threats"]) == ("withheld", ["judge_errs"])
    assert second.results["judges"]["second"]["trial"]["specific"] == {"tried": 8, "passed": 8}
    assert len(events(second, "check", "second.verdict")) == 24 and not second.drift()
