"""`harness plan --rehearse`: both scripted workers, and the claims that have no room."""

import pytest

from benchmarks import rooms
from harness.protocol.shipped import shipped
from tests.support.studies import write_protocol


def claim(measure, arm, baseline):
    return {"measure": measure, "arm": arm, "baseline": baseline, "role": "exploratory"}


def test_it_warns_of_each_claim_without_room_and_of_no_other(tmp_path, cli):
    arms = {"bare": "bare", "twin": "bare", "push": "push", "pull": "pull"}
    claims = {
        "roomy": claim("decisions", "push", "bare"),
        "top": claim("rule_facts", "push", "pull"),
        "bottom": claim("decisions", "twin", "bare"),
        "alike": claim("tokens", "twin", "bare"),
    }
    outcome = cli("plan", write_protocol(tmp_path, arms=arms, claims=claims, families={}), "--rehearse")
    assert outcome.code == 0
    assert [line for line in outcome.err.splitlines() if "no room" in line] == [
        "Warning: top has no room to differ for the diligent worker: every arm is at the top of its measure.",
        "Warning: top has no room to differ for the reference worker: its arms score alike in every repetition.",
        "Warning: bottom has no room to differ for the reference or diligent worker: "
        "every arm is at the bottom of its measure.",
        "Warning: alike has no room to differ for the reference or diligent worker: "
        "its arms score alike in every repetition.",
    ]
    assert "5.00 / 0.00" in outcome.out and "not evidence about a language model" in outcome.out
    assert [path.name for path in tmp_path.iterdir()] == ["small.yaml"]


def test_it_never_calls_the_studys_own_model(tmp_path, cli):
    worker = {"model": {"provider": "openai", "name": "paid"}}
    outcome = cli("plan", write_protocol(tmp_path, worker=worker, repetitions=2), "--rehearse")
    assert outcome.code == 0 and "diligent: means" in outcome.out


def test_it_refuses_work_that_the_workers_do_not_know(tmp_path, cli):
    workload = {"kind": "decisions", "corpus": {"seed": "s", "services": 2}, "tools": ["list"]}
    outcome = cli("plan", write_protocol(tmp_path, workload=workload, repetitions=2), "--rehearse")
    assert outcome.code != 0 and "does not know this study's kind of work" in outcome.err


@pytest.mark.real
@pytest.mark.parametrize("study", sorted(shipped().keys() - {"recall-release"}))
def test_each_readme_has_what_the_workers_score_today(study):
    assert rooms.section(study) in rooms.readme(study).read_text(), f"run python -m benchmarks.rooms {study}"
