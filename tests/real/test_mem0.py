"""Real mem0, with a stand-in for its models."""

import subprocess
import sys

import pytest

import harness
import verifier
from harness.deposit.spend import spent
from tests.support.benchmarks import events, locomo, model, models, study

pytestmark = pytest.mark.real

REPLAY_WITHOUT_MEM0 = "import sys; sys.modules['mem0'] = None; from harness.cli import main; main()"


def test_it_is_metered_capped_resumed_and_replayed(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "must-not-be-used")
    with models(lambda *_: "{}") as bypass:
        monkeypatch.setenv("OPENROUTER_API_BASE", bypass.url)
        path = study(
            locomo(tmp_path),
            worker={"model": model("reader")},
            memory={"embedder": model("vectors"), "results": 3},
            arms={"full": None, "bm25": [{"kind": "memory", "system": "mem0"}]},
            claims={"full-differs-from-bm25": None},
        )
        with models() as server:
            options = {"base_url": [server.url, f"embedder={server.url}"], "report": False, "jobs": 1}
            with pytest.raises(harness.Refused, match="could pass --max-tokens"):
                harness.run(path, tmp_path / "d", max_tokens=92_000, **options)
            stopped = harness.Deposit(tmp_path / "d")
            assert [each.state for each in stopped.launches.every()] == ["completed", "completed", "stopped"]
            assert spent(stopped.journal()).tokens == sum(server.served) <= 92_000
            deposit = harness.run(path, tmp_path / "d", **options | {"jobs": 2})
    assert not bypass.requests
    assert spent(deposit.journal()).tokens == sum(server.served)
    assert len(events(deposit, "ingest")) == 2
    summary = deposit.results["summaries"]["bm25"]
    assert (summary["judged"]["mean"], summary["empty"]["mean"], summary["recall"]["n"]) == (1, 0, 0)
    assert any(
        "written on 1:00 pm on 3 May, 2023" in request.messages[-1].content for request in server.requests
    )
    assert verifier.verify(deposit.root)["problems"] == []
    subprocess.run([sys.executable, "-c", REPLAY_WITHOUT_MEM0, "replay", deposit.root], check=True)
