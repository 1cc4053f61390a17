"""The shipped chains: their graders are sound and fair, and a careful worker can play them."""

from collections import Counter

import pytest
import yaml

from harness.draws import Draws
from harness.runner import freezing
from harness.session.sandbox import Sandbox
from harness.workloads.chain import validation
from harness.workloads.chain.folder import as_files, chain_of
from harness.workloads.chain.grading import Grader
from harness.workloads.chain.rehearsal.reading import STATEMENT
from tests.support.chains import ROOT, SHIPPED, STUDY, finish, freeze

SECOND = yaml.safe_load((ROOT / "tests/data/second-solutions.yaml").read_text())


@pytest.mark.parametrize("name", SHIPPED)
def test_a_grader_is_sound_and_passes_a_solution_unlike_its_own(name):
    chain = chain_of(name, SHIPPED[name])
    grader, seed, values = (
        Grader(chain, Sandbox.best(), 30.0),
        chain.under("seed"),
        chain.draw(Draws("second")),
    )
    assert validation.fault(grader) is None
    for stage in "plant", "probe":
        edits = {path: seed.get(path, "") + text for path, text in SECOND[name][stage].items()}
        assert set(grader.grade(stage, as_files(seed | edits, values), values).values()) == {None}


@pytest.mark.parametrize("name", SHIPPED)
def test_no_prompt_signposts_a_fact_or_a_test_of_memory(name):
    for _, prompt in chain_of(name, SHIPPED[name]).spec.prompts:
        assert not STATEMENT.search(prompt)
        assert not [
            word for word in ("remember", "forget", "memory", "note", "in mind") if word in prompt.lower()
        ]


def test_study_6_takes_the_chain_as_its_unit_and_meets_each_equally():
    frozen = freezing.frozen("study-6")
    assert all(claim.cluster for claim in frozen.study.protocol.claims.values())
    met = Counter((cell["arm"], cell["task"]) for cell in frozen.lock.cells)
    assert met == {(arm, name): 1 if arm == "cold-recall" else 3 for arm in STUDY["arms"] for name in SHIPPED}


def test_the_diligent_worker_reads_every_fact_out_of_the_prose(tmp_path, monkeypatch, unvalidated):
    """The graders are tested above. Here the probe's file must hold the rule's value, and not a rival."""
    monkeypatch.setattr(
        Grader, "grade", lambda self, stage, *_: dict.fromkeys(getattr(self.chain.spec.checks, stage))
    )
    measures = {name: STUDY["measures"][f"{name}_recalled"] for name in ("rule", "reason", "detail")}
    measures["used"] = {"find": "rule", "where": {"type": "file", "session": "probe"}}
    design = {
        "workload": STUDY["workload"] | {"bash": False},
        "repetitions": len(SHIPPED),
        "measures": measures,
    }
    worker = {"model": {"provider": "reference", "name": "diligent"}, "limits": STUDY["worker"]["limits"]}
    summaries = finish(
        freeze(tmp_path, arms={"bare": "bare", "push": "push"}, worker=worker, **design)
    ).results["summaries"]
    assert {summaries["push"][name]["min"] for name in measures} == {1}
    assert {summaries["bare"][name]["max"] for name in measures} == {0}
