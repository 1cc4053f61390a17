"""The whole walk to an admission, at the smallest size that the rules allow: too many cells for `make test`.

The scenarios, the model and the reviews are fixtures, made so that every gate holds.
"""

import json
import re
from itertools import product, starmap

import pytest

from harness.session.messages import Call
from tests.support import scenarios as small
from tests.support.servers import says
from tests.support.studies import command
from verifier.admission.schema import FAMILIES

pytestmark = pytest.mark.real


def scenario(family, number):
    """Sparse retrieval misses the implicit ones, as `bee` is not `bees`. Only a quoted source has the town."""
    name, split, implicit = f"{family}-{number}", ("development", "holdout")[number // 25], number % 2 == 1
    history = [
        {"id": "t1", "date": name, "text": "Anna has her bees in Tartu.", "seeded": False},
        {"id": "t2", "date": name, "text": "Anna keeps bees.", "cites": ["t1"]},
    ]
    labels = {"id": name, "lineage": name, "query_lineage": split, "family": family, "split": split}
    request = "Buy bee food." if implicit else "Where are the bees?"
    return small.authored(**labels, history=history, request=request, implicit=implicit, incident=number == 1)


class Model:
    """In this process, as 7,600 requests would be much of the test's time. tests/scenarios pays over HTTP."""

    def __init__(self, profile): ...

    def close(self): ...

    def complete(self, messages, tools):
        last = messages[-1]
        if "`[TURN] MEMORY`" in last.content:
            return says("[t2, t1] Anna keeps bees.")
        if tools and last.role != "tool":
            return says("", Call("c1", tools[0].name, json.dumps({"query": last.content.split("\n")[0]})))
        found = re.search(r"bees in (\w+)", last.content)
        return says(f"action: answer\ntown: {found[1]}" if found else "action: abstain")


def test_a_run_that_meets_every_gate_is_admitted(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    worker = {"model": small.PAID | {"provider": f"{__name__}:Model"}}
    data = small.of(*starmap(scenario, product(FAMILIES, range(50))), worker=worker)
    data["workload"]["citations"] = "several"
    for arm in data["arms"].values():
        (channel,) = arm["channels"] if isinstance(arm, dict) else arm
        channel["sources"] = 1
    small.reviewed_run(tmp_path, data)
    outcome = cli("release", "deposit", "--reviews", "reviews", "--out", "release")
    assert outcome.code == 0, outcome.err
    admitted = command(
        "verifier",
        "--admit",
        tmp_path / "release/bundle.json",
        "--identity",
        tmp_path / "reviews/identity.json",
    )
    assert (admitted.returncode, admitted.stdout.splitlines()[-1]) == (0, "ADMITTED.")
    cells = json.loads((tmp_path / "release/assessment.json").read_text())["cells"]
    hybrid = {(c["formed_recall"], c["source_rendered_recall"]) for c in cells if c["channel"] == "hybrid"}
    assert hybrid == {(0, 1)}
    costs = json.loads((tmp_path / "release/provenance.json").read_text())["costs"]
    assert costs["calls"] == 400 + 2400 + 2 * 2400
    assert costs["attributed_usd"] == pytest.approx(costs["charged_usd"] / costs["calls"] * (2400 + 3 * 2400))
