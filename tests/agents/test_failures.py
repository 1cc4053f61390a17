"""An agent that is missing or misbehaves gets a clear message or a named end state, and leaves nothing running."""

import secrets
import subprocess
import sys
from pathlib import Path

import pytest

import harness
import verifier
from harness.agents.outside.process import Process
from harness.runner.dispatch import Observer
from tests.support import servers
from tests.support.agents import ONE_CELL, call, finish, freeze, logged, running, script, served, stand_in
from tests.support.servers import says
from tests.support.studies import write_protocol
from tests.support.waiting import until

WRITE = call("write", path="begun.txt", content="So far.")


@pytest.mark.parametrize(
    ("habits", "state", "detail"),
    [
        (["crash"], "crashed", "exited with status 1: out of cheese"),
        (["flood"], "crashed", "printed more than 64 MiB"),
        (
            ["route"],
            "crashed",
            "status 0 after a request that failed (the gateway serves only /chat/completions",
        ),
        (["quit", "at-once"], "crashed", "exited without calling the model"),
        (["hang", "at-once"], "crashed", "did not call the model for"),
    ],
)
def test_an_agent_that_fails_loses_the_attempt(tmp_path, habits, state, detail):
    mark = secrets.token_hex(8)
    agent = stand_in(*habits, mark, idle_seconds=0.5 if "hang" in habits else 60)
    (end,) = logged(served(tmp_path, agent, script([WRITE]))[0], "end")
    assert end["state"] == state and detail in end["detail"]
    until(lambda: not running(mark))


def test_a_silence_after_work_is_graded_as_it_stands(tmp_path, monkeypatch):
    mark, wait = secrets.token_hex(8), Process.next_request

    def impatient(process, seconds):
        """Time runs out once the agent has hung, however slow the machine is."""
        while running(f"sleep(600)\0hang\0{mark}") == 0:
            if request := wait(process, 0.05):
                return request
        return None

    monkeypatch.setattr(Process, "next_request", impatient)
    deposit, _ = served(tmp_path, stand_in("hang", mark), script([WRITE]))
    assert logged(deposit, "end")[0]["state"] == "time_limit"
    assert [(file["path"], file["content"]) for file in logged(deposit, "file")] == [("begun.txt", "So far.")]
    until(lambda: not running(mark))


@pytest.mark.parametrize(
    ("move", "limits", "state"),
    [
        (servers.error("openai", 400, "No."), {}, "provider_error"),
        (servers.overflow("openai"), {}, "overflow"),
        (says("Half a", stop="length"), {}, "truncated"),
        (says("Never sent."), {"turns": 1}, "turn_limit"),
    ],
)
def test_exit_0_after_a_failed_reply_is_no_success(tmp_path, move, limits, state):
    deposit, _ = served(tmp_path, stand_in(), script([WRITE], move), limits=limits)
    assert logged(deposit, "end")[0]["state"] == state
    assert [file["path"] for file in logged(deposit, "file")] == ["begun.txt"]


def test_a_dead_sandbox_is_a_tool_error(tmp_path, monkeypatch):
    class Saboteur(Observer):
        def progress(self, progress):
            monkeypatch.setattr("harness.session.sandbox.launch._LIMITED", "false")

    (end,) = logged(finish(freeze(tmp_path, stand_in()), observer=Saboteur()), "end")
    assert end["state"] == "tool_error" and "the sandbox did not start" in end["detail"]


@pytest.mark.real
def test_a_killed_runner_leaves_no_process(tmp_path, monkeypatch):
    mark = secrets.token_hex(8)
    protocol = freeze(tmp_path, stand_in("hang", "at-once", mark))
    monkeypatch.setenv("TMPDIR", str(tmp_path.parent))
    command = [
        sys.executable,
        "-m",
        "harness",
        "run",
        protocol,
        "--out",
        tmp_path / "out",
        "--allow-unsandboxed",
    ]
    with subprocess.Popen(command, cwd=Path(harness.__file__).parents[1]) as runner:
        try:
            until(lambda: running(mark) == 2)
        finally:
            runner.kill()
    until(lambda: not running(mark))


def test_plan_lists_a_missing_agent_and_freeze_refuses_it(tmp_path, cli):
    agent = {"kind": "command", "command": ["absent", "--go"], "needs": ["node"], "extension": ["$path"]}
    arms = {"one": [{"kind": "extension", "files": {"a.js": ""}}]}
    protocol = write_protocol(tmp_path, **ONE_CELL | {"worker": {"agent": agent}, "arms": arms})
    planned, frozen = cli("plan", protocol), cli("freeze", protocol)
    assert planned.code == 0 and all(
        line in planned.out for line in ("agent absent --go (with node)", "agent extension a.js")
    )
    assert frozen.code == 1 and "absent, which is not on PATH" in " ".join(frozen.err.split())


def test_a_changed_program_is_refused_before_any_launch(tmp_path):
    (program := tmp_path / "bin/wrapper").write_text('#!/bin/sh\nexec python3 -S "$HOME/agent.py"\n')
    program.chmod(0o755)
    protocol = freeze(tmp_path, stand_in() | {"command": ["wrapper"]})
    program.write_text(program.read_text() + "# Changed.\n")
    with pytest.raises(harness.Refused, match=r"agent\.program\.sha256"):
        finish(protocol)
    assert not (tmp_path / "deposit").exists()


def test_a_prompt_that_varies_must_be_declared_and_is_reported(tmp_path):
    with pytest.raises(harness.Refused, match=r"agent\.system"):
        finish(freeze(tmp_path, stand_in("dated")))
    deposit = finish(freeze(tmp_path, stand_in("dated", bind_prompt=False, version=["python3", "-V"])))
    assert deposit.lock.plan["texts"]["push"]["agent"]["program"]["version"].startswith("Python 3")
    assert any("system messages: 1" in line for line in verifier.verify(deposit.root)["unchecked"])


@pytest.mark.parametrize(
    ("agent", "channel", "words"),
    [
        ("loop", {"kind": "extension", "files": {"a.js": ""}}, "loads no extensions"),
        (stand_in(), {"kind": "extension", "files": {"a.js": ""}}, "the arguments that load one"),
        (stand_in(), {"kind": "extension", "files": {"../a.js": ""}}, "a.js"),
        (stand_in(replaces=["read"]), "bare", "tool named write"),
        (stand_in() | {"files": {}}, "bare", "exited with status 2"),
        (stand_in() | {"command": ["/bin/sh"]}, "bare", "a program on PATH"),
    ],
)
def test_freeze_refuses_what_cannot_work(tmp_path, agent, channel, words):
    with pytest.raises((harness.BadInput, harness.Refused), match=words):
        freeze(tmp_path, agent, arms={"one": [channel]})


@pytest.mark.parametrize(("kind", "program"), [("codex", "codex"), ("claude-code", "claude")])
def test_a_launcher_whose_binary_cannot_be_bound_is_refused(tmp_path, kind, program):
    (launcher := tmp_path / "bin" / program).write_text("#!/bin/sh\n")
    launcher.chmod(0o755)
    with pytest.raises(harness.Refused, match=r"is a script, .* `npm install --global"):
        freeze(tmp_path, kind)


def test_the_recipe_for_mini_swe_agent_is_a_protocol(cli):
    planned = cli("plan", Path(harness.__file__).parents[1] / "examples/mini-swe-agent/mini-swe-agent.yaml")
    assert planned.code == 0 and "agent mini --yolo" in planned.out
