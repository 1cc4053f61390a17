"""Small chain studies, on folders that a test may alter."""

import os
from pathlib import Path

import pytest

import harness
import verifier
from harness.inputs.folders import Folder
from harness.protocol.document import Document
from harness.runner.replay import replay
from harness.session.sandbox import Sandbox, why_not_isolated
from tests.support.studies import frozen_protocol

ROOT = Path(__file__).parents[2]
STUDY = Document(ROOT / "protocols/study-6.yaml").data
SHIPPED = STUDY["workload"]["chains"]
SMALL = ROOT / "tests/data/payouts"
"""A short chain, which states its facts as `name = value`."""
PAYOUTS = {name: file.read_text() for name, file in Folder(SMALL, "", lambda file: None).files.items()}
ATTENTIVE = {"model": {"habits": {"follows_notice": 1, "slips": 0}}}
FAILURES = {"failures": {"count": {"type": "check", "passed": False}}}


def bubblewrap():
    if reason := why_not_isolated():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return Sandbox(isolated=True)


def workload(files=None, **options):
    """The payouts chain, with some of its files replaced."""
    return {"kind": "chain", "chains": {"payouts": PAYOUTS | (files or {})}, **options}


def freeze(folder, **fields):
    one_cell = {
        "arms": {"push": "push"},
        "repetitions": 1,
        "measures": FAILURES,
        "claims": {},
        "families": {},
    }
    return frozen_protocol(folder, **({"workload": workload(), "worker": ATTENTIVE} | one_cell | fields))


def finish(protocol, **options):
    """Run to the end; the deposit must verify and replay."""
    deposit = harness.run(protocol, protocol.parent / "deposit", **({"report": False} | options))
    assert not verifier.verify(deposit.root)["problems"]
    assert not [cell for cell in replay(deposit) if cell.difference]
    return deposit


def every(deposit, type, **fields):
    events = (event for attempt in deposit.launches.every() for event in deposit.events(attempt))
    return [event for event in events if event | fields | {"type": type} == event]
