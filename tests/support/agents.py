"""Studies with an outside agent as their worker."""

import json
from contextlib import suppress
from pathlib import Path

import pytest

import harness
import verifier
from harness.runner.replay import replay
from harness.session.messages import Call
from tests.support.servers import PROFILES, says, serve
from tests.support.studies import frozen_protocol

STAND_IN = Path(__file__).with_name("agent_stand_in.py").read_text()
MODEL = {"provider": "openai", "name": "stand-in", "max_output": 500, "retries": 0}
ONE_CELL = {"repetitions": 1, "attempts": 1, "arms": {"push": "push"}, "claims": {}, "families": {}}


def stand_in(*habits, **options):
    command = ["python3", "-S", "$home/agent.py", *habits]
    return {"kind": "command", "command": command, "files": {"agent.py": STAND_IN}, **options}


def call(name, id=None, **arguments):
    return Call(id or f"call-{name}-{len(str(arguments))}", name, json.dumps(arguments))


def script(*moves):
    """A model that makes these moves in order, and then says that it is done."""
    left = list(moves)

    def handler(messages, tools):
        move = left.pop(0) if left else says("Done.")
        return says("", *move) if isinstance(move, list) else move

    return handler


def freeze(folder, agent, model=None, limits=None, **fields):
    worker = {"agent": agent, "model": model or {}, "limits": limits or {}}
    return frozen_protocol(folder, **(ONE_CELL | {"worker": worker} | fields))


def finish(protocol, **options):
    """Run to the end; the deposit must verify and replay, with no program on PATH."""
    deposit = harness.run(
        protocol, protocol.parent / "deposit", report=False, allow_unsandboxed=True, **options
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", "")
        assert verifier.verify(deposit.root)["problems"] == []
        assert [cell for cell in replay(deposit) if cell.difference] == []
    return deposit


def served(folder, agent, handler, wire="openai", model=None, **fields):
    """The deposit, and the requests that reached the model."""
    with serve(handler, wire) as server:
        protocol = freeze(folder, agent, MODEL | PROFILES[wire] | (model or {}), **fields)
        deposit = finish(protocol, base_url=server.url)
    assert server.refused == []
    return deposit, server.requests


def logged(deposit, type, arm=None, **fields):
    attempts = (each for each in deposit.launches.every() if arm in (None, deposit.cells[each.cell]["arm"]))
    events = (event for attempt in attempts for event in deposit.events(attempt))
    return [event for event in events if event | fields | {"type": type} == event]


def running(mark):
    """How many processes have this text in their command line."""
    count = 0
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            count += mark.encode() in path.read_bytes()
    return count
