"""Other people's published replies, which are not ours to ship, must get the official score. LoCoMo is not either."""

import json
import os
from pathlib import Path

import pytest

import harness
import verifier
from harness.protocol.shipped import ROOT
from harness.runner import freezing
from harness.workloads.benchmark.starting import start
from tests.support.benchmarks import change, model
from tests.support.servers import says, serve

OFFICIAL = {"1-multi-hop": 0.4919, "2-temporal": 0.6512, "3-open-domain": 0.2777, "4-single-hop": 0.5530}


@pytest.mark.skipif(
    not {"LOCOMO10", "MEMOBASE"} <= os.environ.keys(),
    reason="set LOCOMO10 to locomo10.json, and MEMOBASE to memobase_eval_0710_3000.json",
)
def test_memobases_replies_get_the_official_f1_in_both_programs(tmp_path):
    data, published, replies = (
        Path(os.environ["LOCOMO10"]),
        json.loads(Path(os.environ["MEMOBASE"]).read_bytes()),
        {},
    )
    for index, record in enumerate(json.loads(data.read_bytes())):
        asked = [(number, each) for number, each in enumerate(record["qa"]) if each["category"] != 5]
        for (number, question), row in zip(asked, published[str(index)], strict=True):
            assert row["question"] == question["question"]
            replies[f"locomo_{index}_qa{number}"] = row["response"]
    path = start(str(tmp_path / "memobase"), "locomo", data)
    change(
        path,
        worker={"model": model("recording")},
        arms={"full": None, "bm25": None},
        measures={"judged": None},
        claims={"bm25-beats-none": None, "full-differs-from-bm25": None},
    )
    in_order = iter([replies[cell["labels"]["question"]] for cell in harness.freeze(path).lock.cells])
    with serve(lambda *_: says(next(in_order))) as server:
        deposit = harness.run(path, tmp_path / "deposit", base_url=server.url, report=False)
    recomputed = verifier.verify(deposit.root)
    assert recomputed["problems"] == []
    for results in (deposit.results, recomputed):
        score = results["summaries"]["none"]["f1"]
        assert (score["n"], score["mean"]) == (1540, pytest.approx(0.5451475697, abs=1e-10))
        assert {
            name: round(arms["none"]["f1"]["mean"], 4) for name, arms in results["groups"].items()
        } == OFFICIAL


@pytest.mark.skipif(
    not (ROOT / "locomo10.json").exists(), reason="put locomo10.json at the top of the checkout"
)
def test_the_pilot_still_matches_its_lock():
    frozen = freezing.frozen(ROOT / "studies/locomo-pilot/locomo-pilot.yaml")
    assert len(frozen.lock.cells) == 300
