"""Protocols, locks and deposits that commit 6ae85c0 made still open, verify, replay and run unchanged.

A failure here is a broken promise: mend the harness, and leave the fixtures as they are.
"""

import json
import shutil
import sys
from pathlib import Path

import pytest

import harness
import verifier
from tests.compatibility.comparing import differences, expected

OFFLINE = [
    "decisions",
    "lookup",
    "questions",
    "trace",
    "chain",
    "scenarios",
    "ledger",
    "agent",
    "mcp",
    "amended",
    "plugin-memory",
    "plugin-tasks",
]
SERVED = ["served-openai", "served-anthropic", "judged"]
REPLAYABLE = [*OFFLINE, *SERVED, "questions-smoke"]
FINISHED = [*REPLAYABLE, "imported"]
PROTOCOLS = [*OFFLINE, *SERVED, "served", "unfinished"]
PROSE = ("notes", "unchecked")


@pytest.fixture(autouse=True)
def protocols(stored, tmp_path, monkeypatch):
    """Work in a copy of the protocols, with their locks, amendments, includes and plug-ins."""
    shutil.copytree(
        stored, tmp_path, ignore=shutil.ignore_patterns("deposits", "expected"), dirs_exist_ok=True
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))  # Loading a plug-in adds its folder.


@pytest.fixture
def succeeds(cli):
    """Runs a `harness` command that must exit with 0, and returns what it printed."""

    def run(*arguments):
        outcome = cli(*arguments)
        assert outcome.code == 0, outcome.out + outcome.err
        return outcome.out

    return run


def without(fields, value):
    return {field: value[field] for field in value if field not in fields}


def rows(frame):
    """As an export has them, with None for a blank."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def differences_in_results(then, deposit):
    """How the grades and claims of a new deposit differ from a stored one's. Its history may differ."""
    now = {"verified": verifier.verify(deposit), "cells": rows(harness.load(deposit).cells)}
    results = ("ok", "problems", "lock", "registered", "derived", "summaries", "claims")
    kept = {
        "verified": {field: then["verified"][field] for field in results},
        "cells": [
            without(("attempts", "state") if cell["standing"] == "withdrawn" else (), cell)
            for cell in then["cells"]
        ],
    }
    return differences(kept, now)


def test_every_fixture_is_tested(stored):
    assert {path.name for path in (stored / "deposits").iterdir()} == {*FINISHED, "unfinished"}
    assert {path.name for path in stored.glob("*.lock.json")} == {f"{name}.lock.json" for name in PROTOCOLS}


@pytest.mark.parametrize("name", FINISHED)
def test_a_deposit_verifies_with_the_same_claims(stored, name):
    then = expected(stored, name)["verified"]
    now = verifier.verify(stored / "deposits" / name, expect=then["digest"])
    assert differences(without(PROSE, then), now) == []


@pytest.mark.parametrize("name", REPLAYABLE)
def test_a_deposit_replays(stored, succeeds, name):
    succeeds("replay", stored / "deposits" / name)


@pytest.mark.parametrize("name", FINISHED)
def test_a_deposit_exports_and_loads_the_same_tables(stored, succeeds, name):
    then, deposit = expected(stored, name), stored / "deposits" / name
    loaded = harness.load(deposit)
    for table, frame in ("cells", loaded.cells), ("claims", loaded.claims):
        exported = succeeds("export", deposit, "--table", table, "--format", "jsonl")
        assert differences(then[table], [json.loads(line) for line in exported.splitlines()]) == []
        assert differences(then[table], rows(frame)) == []
    assert loaded.events(then["cells"][0]["cell"])[-1]["type"] == "end"


@pytest.mark.parametrize("name", FINISHED)
def test_a_deposit_gets_a_report_that_verifies(stored, succeeds, name):
    """`verify` holds the numbers on a page to the results. One deposit has an older page, which is replaced."""
    then = expected(stored, name)["verified"]
    deposit = shutil.copytree(stored / "deposits" / name, Path("deposit"))
    succeeds("report", deposit)
    page = (deposit / "report.html").read_text(encoding="utf-8")
    assert [claim["id"] for claim in then["claims"] if claim["id"] not in page] == []
    assert verifier.verify(deposit, expect=then["digest"])["problems"] == []


def test_the_other_commands_read_a_deposit(stored, succeeds):
    deposit = stored / "deposits/decisions"
    assert "recommend" in succeeds("status", deposit)
    assert "memory_read" in succeeds("show", deposit, "push-r01")
    succeeds("require", deposit, "wilson")
    succeeds("pack", deposit, "--out", "packed.zip")
    assert verifier.verify("packed.zip", expect=expected(stored, "decisions")["verified"]["digest"])["ok"]


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_protocol_matches_its_lock(stored, succeeds, name):
    succeeds("freeze", f"{name}.yaml")
    assert Path(f"{name}.lock.json").read_bytes() == (stored / f"{name}.lock.json").read_bytes()


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_protocol_frozen_anew_has_the_same_digest(succeeds, name):
    protocol, lock, amendments = (Path(name + end) for end in (".yaml", ".lock.json", ".amendments.jsonl"))
    digest = json.loads(lock.read_text())["digest"]
    if amendments.exists():
        digest = json.loads(amendments.read_text().splitlines()[-1])["plan"]
    if "format: 1" not in protocol.read_text().splitlines():
        protocol.write_text("format: 1\n" + protocol.read_text())
    lock.unlink()
    amendments.unlink(missing_ok=True)
    succeeds("freeze", protocol)
    assert json.loads(lock.read_text())["digest"] == digest


@pytest.mark.parametrize("name", OFFLINE)
def test_a_protocol_runs_to_the_same_grades_and_claims(stored, succeeds, name):
    succeeds("run", f"{name}.yaml", "--out", "again", "--no-report", "--allow-unsandboxed")
    assert differences_in_results(expected(stored, name), "again") == []


def test_an_unfinished_deposit_resumes_once_the_new_code_is_on_record(stored, cli, succeeds):
    deposit = shutil.copytree(stored / "deposits/unfinished", Path("deposits/unfinished"))
    sealed = {path: path.read_bytes() for path in deposit.glob("data/cells/*/*")}
    assert sealed
    refused = cli("run", "unfinished.yaml", "--no-report")
    assert refused.code == 1 and "--code" in refused.err
    succeeds("amend", "unfinished.yaml", "--code", "--reason", "A later release")
    succeeds("run", "unfinished.yaml", "--no-report")
    assert differences_in_results(expected(stored, "unfinished"), deposit) == []
    assert {path: path.read_bytes() for path in sealed} == sealed
    succeeds("replay", deposit)


def test_a_finished_deposit_takes_a_new_claim_on_a_copy(stored, succeeds):
    protocol, earlier = Path("lookup.yaml"), stored / "deposits/lookup"
    added = "claims:\n  later: {measure: tokens, arm: flat-small}\n"
    protocol.write_text(protocol.read_text().replace("claims:\n", added))
    succeeds("amend", protocol, "--out", earlier, "--code", "--reason", "A reviewer asked")
    succeeds("run", protocol, "--from", earlier, "--out", "copy", "--no-report")
    now = verifier.verify("copy")
    claims = {claim["id"]: claim for claim in now["claims"]}
    assert (now["problems"], claims["later"]["stated"]["status"]) == ([], "post hoc")
    assert differences(expected(stored, "lookup")["verified"]["claims"], [claims["cheaper"]]) == []
