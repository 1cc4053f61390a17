"""Small coding tasks, and a served worker that runs the commands that a test gives it."""

import json
import subprocess

import harness
import verifier
from harness.runner.replay import replay
from harness.session.messages import Call
from tests.support.servers import says, serve
from tests.support.studies import frozen_protocol

CHECK = "import answer, sys\nsys.exit(f'expected 42, and got {answer.VALUE}' if answer.VALUE != 42 else 0)\n"
SOLVE = "echo 'VALUE = 42' > answer.py"
MEASURES = {"passed": {"sum": "share", "where": {"type": "reward"}, "range": [0, 1]}}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def git(folder, *arguments):
    identity = "-c", "user.name=t", "-c", "user.email=t@example.invalid", "-c", "commit.gpgsign=false"
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True).strip()


def commit(folder, files, message):
    if not (write(folder, files) / ".git").exists():
        git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message)
    return git(folder, "rev-parse", "HEAD")


def task(folder, files=None, **fields):
    """A task whose answer is 42, with its files beside the protocol."""
    write(folder / "repository", {"answer.py": "VALUE = 0\n"} | (files or {}))
    write(folder / "hidden", {"check.py": CHECK})
    write(folder / "solution", {"answer.py": "VALUE = 42\n"})
    places = {"repository": "repository", "tests": "hidden", "solution": "solution"}
    return places | {"instruction": "Make it 42.", "test": "python3 check.py"} | fields


def freeze(folder, tasks, options=None, **fields):
    defaults = {
        "workload": {"kind": "tasks", "tasks": tasks, **(options or {})},
        "worker": {"model": {"provider": "openai", "name": "stand-in", "retries": 0}},
        "arms": {"bare": "bare"},
        "repetitions": 1,
        "attempts": 1,
        "measures": MEASURES,
        "claims": {},
        "families": {},
    }
    return frozen_protocol(folder, **(defaults | fields))


def play(protocol, moves):
    """In each session the worker makes these moves: commands, or tools with arguments. It must verify and replay."""

    def reply(messages, tools):
        prompt = next(message.content for message in reversed(messages) if message.role == "user")
        planned = moves[prompt.split("\n")[-1]] if isinstance(moves, dict) else moves
        if (made := sum(message.role == "tool" for message in messages)) == len(planned):
            return says("Done.")
        name, arguments = (
            ("bash", {"command": planned[made]}) if isinstance(planned[made], str) else planned[made]
        )
        return says("", Call(f"call{made}", name, json.dumps(arguments)))

    with serve(reply) as server:
        options = {"base_url": server.url, "report": False, "allow_unsandboxed": True}
        deposit = harness.run(protocol, protocol.parent / "deposit", **options)
    assert not verifier.verify(deposit.root)["problems"]
    assert not [cell for cell in replay(deposit) if cell.difference]
    return deposit


def log(deposit, cell="bare-r01"):
    return list(deposit.events(deposit.last_attempt(cell)))


def results(deposit, cell="bare-r01"):
    return [event["content"] for event in log(deposit, cell) if event.get("origin") == "tool"]


def score(deposit, cell="bare-r01"):
    return json.loads((deposit.data / "cells" / cell / "grades.json").read_text())["passed"]
