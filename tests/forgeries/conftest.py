"""One small honest deposit of each workload, made when a test first asks for it."""

from functools import cache

import pytest

import harness
from harness.protocol.document import Document
from harness.protocol.shipped import shipped
from tests.support import benchmarks, chains, scenarios
from tests.support.studies import frozen_protocol
from tests.verifier.forger import Forger, writable_copy

QUIET = """
import harness

class Quiet(harness.Channel):
    may = ()
"""
CORPUS = {"seed": "small", "services": 6, "rules": 6, "notes": 8, "background": 2}
REPLY = {"type": "message", "origin": "model", "aside": None}
LOOKS = {"kind": "touch", "on_prompt": True}


def _fields(workload, score, good, poor, **more):
    """`good` scores and `poor` does not. `plugged` is `poor` with a plug-in that does nothing."""
    arms = {"good": good, "poor": poor, "plugged": [*poor, {"kind": "quiet_plugin:Quiet"}]}
    return {
        "format": 2,
        "repetitions": 1,
        "attempts": 1,
        "workload": workload,
        "worker": {"model": {"name": "diligent"}, "limits": {"turns": 200}},
        "arms": arms | more,
        "measures": {"score": score},
        "families": {},
        "claims": {"helps": {"measure": "score", "arm": "good", "baseline": "poor", "expect": "higher"}},
    }


def _decisions():
    score = {"match": "decisions", "where": {"type": "file"}, "range": [0, 5]}
    decoy = {"channels": ["push"], "workload": {"knowledge": "decoy"}}
    return _fields({"kind": "decisions", "corpus": CORPUS}, score, ["push"], [], decoy=decoy) | {
        "repetitions": 6
    }


def _lookup():
    score = {"find": "decisions", "where": REPLY, "range": [0, 1]}
    decoy = {"channels": [LOOKS], "workload": {"knowledge": "decoy"}}
    return _fields({"kind": "lookup", "corpus": CORPUS}, score, [LOOKS], [], decoy=decoy)


def _questions():
    workload = Document(shipped()["questions"]).data["workload"]
    notes = {name: text.replace("e", "ee") for name, text in workload["knowledge"].items()}
    decoy = {
        "channels": ["push"],
        "workload": {"knowledge": {f"old/{name}": text for name, text in notes.items()}},
    }
    return _fields(workload, {"match": "answer", "where": REPLY, "range": [0, 1]}, ["push"], [], decoy=decoy)


def _trace():
    workload, channels = {"kind": "trace", "corpus": CORPUS, "length": 8}, ["addresses", "touch", "recommend"]
    decoy = {"channels": channels, "workload": {"corpus": CORPUS | {"seed": "other"}}}
    return _fields(workload, {"count": {"type": "surfacing"}}, channels, [], decoy=decoy)


def _ledger():
    workload = {"kind": "ledger", "stages": 20, "stage_characters": 1500}
    score = {"match": "end", "where": REPLY}
    return _fields(workload, score, [], [{"kind": "truncation", "budget": 4000}]) | {
        "worker": {"limits": {"turns": 200}}
    }


def _chain():
    score = {"match": "rule", "where": REPLY | {"session": "recall"}, "range": [0, 1]}
    return _fields(chains.workload(), score, ["push"], []) | {"worker": chains.ATTENTIVE}


def _scenarios():
    workload = scenarios.protocol()["workload"]
    return _fields(workload, {"count": {"type": "evidence"}}, ["recall"], [])


STUDIES = {
    "decisions": _decisions,
    "lookup": _lookup,
    "questions": _questions,
    "trace": _trace,
    "ledger": _ledger,
    "chain": _chain,
    "scenarios": _scenarios,
}


@pytest.fixture(scope="session")
def honest(tmp_path_factory):
    """From a workload's name to its deposit."""
    plugins = tmp_path_factory.mktemp("plugins")
    (plugins / "quiet_plugin.py").write_text(QUIET)

    @cache
    def made(workload):
        folder = tmp_path_factory.mktemp(workload)
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(plugins)
            if workload == "benchmark":
                protocol = benchmarks.study(benchmarks.locomo(folder, 2, 2), attempts=1)
            else:
                protocol = frozen_protocol(folder, **STUDIES[workload]())
            return harness.run(protocol, folder / "deposit", report=False)

    return made


@pytest.fixture
def forger(honest, workload, tmp_path):
    return Forger(writable_copy(honest(workload).root, tmp_path / "forged"))
