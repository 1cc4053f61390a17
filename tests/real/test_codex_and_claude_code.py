"""The real Codex and Claude Code, under bubblewrap, through the gateway, against a loopback model."""

import json
import shutil
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import pytest

import harness
from harness.agents.outside.programs import file_sha256
from harness.models import exchange
from harness.protocol.plan import texts_of
from harness.session.model import Usage
from tests.support import chains, npm, servers
from tests.support.agents import call, freeze, logged, script, served
from tests.support.servers import says
from tests.support.studies import mean

pytestmark = pytest.mark.real


class Real(NamedTuple):
    kind: str
    program: str
    wire: str
    """The stand-in that speaks its own wire."""
    crossed: str
    shell: tuple[str, str]
    reads: set[str]

    def run(self, id, command):
        return call(self.shell[0], id, **{self.shell[1]: command})


CODEX = Real(
    "codex", "codex", "responses", "anthropic", ("exec_command", "cmd"), {"AGENTS.md", "agents-skill"}
)
CLAUDE = Real(
    "claude-code", "claude", "binding", "openai", ("Bash", "command"), {"CLAUDE.md", "claude-skill"}
)
REPOSITORY = {f"{name}.md": f"Marked {name}.md." for name in ("AGENTS", "CLAUDE")} | {
    f".{name}/skills/{name}-skill/SKILL.md": f"---\nname: {name}-skill\ndescription: A skill.\n---\nDo so."
    for name in ("agents", "claude")
}
QUESTION = {
    "workload": {
        "kind": "questions",
        "repository": REPOSITORY,
        "knowledge": {"ports.md": "It listens on port-4411."},
        "questions": {"port": {"question": "Which port is it?", "answer": "port-4411"}},
    },
    "arms": {"bare": "bare"},
    "measures": {
        "correct": {"match": "answer", "where": {"type": "message", "origin": "model"}},
        "usd": {"sum": "usd", "where": {"type": "usage"}},
    },
}
ANSWER = says("answer: port-4411")
PRICES = {"prices": {"input": 2, "cached": 0.5, "output": 10}}


@pytest.fixture(params=[CODEX, CLAUDE], ids=lambda agent: agent.kind)
def agent(request, monkeypatch):
    npm.put_on_path(request.param.program, monkeypatch)
    return request.param


def only(agent):
    return pytest.mark.parametrize("agent", [agent], indirect=True, ids=[agent.kind])


@pytest.fixture
def written(monkeypatch):
    """The bodies that reached the gateway."""
    bodies, read = [], exchange._read_body
    monkeypatch.setattr(exchange, "_read_body", lambda data: bodies.append(json.loads(data)) or read(data))
    return bodies


def study(folder, agent, moves, wire=None, options=None, model=None, **fields):
    worker = {"kind": agent.kind, **(options or {})}
    handler = moves if callable(moves) else script(*moves)
    return served(folder, worker, handler, wire or agent.wire, model, **QUESTION | fields)


def text_of(request):
    return "\n".join(message.content for message in request.messages)


def context_files_in(request):
    names = {f"Marked {name}.md.": f"{name}.md" for name in ("AGENTS", "CLAUDE")}
    names |= {f"{name}-skill": f"{name}-skill" for name in ("agents", "claude")}
    return {name for mark, name in names.items() if mark in text_of(request)}


def less_replies(body):
    """Less what the profile decides, and the model's replies, which go back as it gave them."""
    body = {k: v for k, v in deepcopy(body).items() if k not in ("model", "stream", "max_output_tokens")}
    history = body.pop("input", None) or body.pop("messages")
    theirs = ("reasoning", "function_call")
    return body, [
        each for each in history if each.get("role") != "assistant" and each.get("type") not in theirs
    ]


def test_a_cell_on_its_own_wire(tmp_path, agent, written, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "sk-the-real-key")
    thought = {"type": "reasoning", "id": "rs_0", "summary": [], "encrypted_content": "sealed"}
    look = agent.run("look", f"cd /workspace && pwd; env; ls {tmp_path}; cat /proc/net/dev")
    first = says(
        "Looking.", look, agent.run("fail", "echo So far. > begun.txt; exit 3"), reasoning=(thought,)
    )
    first = replace(first, usage=Usage(input=1000, cached=2000, output=100))
    deposit, requests = study(tmp_path, agent, [first, ANSWER], model=PRICES)

    assert (logged(deposit, "end")[0]["state"], mean(deposit, "bare", "correct")) == ("completed", 1)
    assert mean(deposit, "bare", "usd") == pytest.approx((2000 + 1000 + 1000 + 20 + 50) / 1e6)
    failures = [(each["call_id"], each["error"]) for each in logged(deposit, "tool")]
    assert failures == [("look", False), ("fail", agent is CLAUDE)], "only Messages says that a tool failed"
    seen = logged(deposit, "message", origin="tool")[0]["content"]
    assert "HOME=/home/agent" in seen and "No such file" in seen
    assert "sk-the-real-key" not in seen and "eth0" not in seen
    assert [(each["path"], each["content"]) for each in logged(deposit, "file")] == [
        ("begun.txt", "So far.\n")
    ]
    assert not any(each["remove"] for each in logged(deposit, "edit", action="rewrite"))
    assert context_files_in(requests[0]) == agent.reads

    assert [less_replies(each.body) for each in requests] == [less_replies(each) for each in written[-2:]]
    assert [len(each.reasoning) for each in requests[1].messages if each.role == "assistant"] == [1]
    assert agent is CODEX or "claude-code-" in requests[1].headers["anthropic-beta"]

    bound = texts_of(deposit.lock.plan)["bare"]["agent"]
    installed = Path(shutil.which(agent.program)).resolve().parents[1]
    binary = max(filter(Path.is_file, installed.rglob("*")), key=lambda path: path.stat().st_size)
    assert bound["program"] == {"version": npm.AGENTS[agent.program].VERSION, "sha256": file_sha256(binary)}
    today = datetime.now(UTC).strftime("%Y-%m-")
    assert today in text_of(requests[0]) and today not in json.dumps(bound)
    assert "You are a software engineer" in "".join(bound["system"])


def test_a_cell_on_another_wire_with_a_channel_and_no_context_files(tmp_path, agent):
    moves = [[call("memory_search", query="port listens")], [agent.run("own", "echo Ran.")], ANSWER]
    fields = {"arms": {"pull": "pull"}}
    deposit, requests = study(tmp_path, agent, moves, agent.crossed, {"context_files": False}, **fields)
    assert (logged(deposit, "end")[0]["state"], mean(deposit, "pull", "correct")) == ("completed", 1)
    found, ran = (each.content for each in requests[-1].messages if each.role == "tool")
    assert "ports" in found and "Ran." in ran
    assert context_files_in(requests[0]) == set()
    assert not any("envelope" in each for each in logged(deposit, "request"))


def test_its_compaction_is_a_metered_side_call_and_an_edit(tmp_path, agent):
    counts = [says("", agent.run(f"count-{n}", f"seq {n}00")) for n in (1, 2, 3)]
    if agent is CODEX:  # It compacts when the usage nears the window, and Claude Code also after an overflow.
        counts[-1] = replace(counts[-1], usage=Usage(input=127_000, output=5))
    else:
        counts.append(servers.overflow("anthropic"))
    deposit, requests = study(tmp_path, agent, [*counts, says("<summary>In short.</summary>"), ANSWER])
    assert [each["purpose"] for each in logged(deposit, "usage")] == ["work"] * 3 + ["agent", "work"]
    assert bool(requests[-2].tools) == (agent is CLAUDE)
    assert [each["error"] for each in logged(deposit, "tool")] == [False] * 3
    assert sum(bool(each["remove"]) for each in logged(deposit, "edit", action="rewrite")) == 1
    assert "In short." in text_of(requests[-1])
    assert "count-1" not in [message.call_id for message in requests[-1].messages]
    assert mean(deposit, "bare", "correct") == 1


@pytest.mark.parametrize(
    ("move", "state"),
    [(servers.error("openai", 400, "No."), "provider_error"), (says("Half a", stop="length"), "truncated")],
    ids=["rejected", "capped"],
)
def test_a_failed_reply_ends_the_cell_and_is_not_asked_for_again(tmp_path, agent, move, state):
    deposit, requests = study(tmp_path, agent, [[agent.run("own", "echo > begun.txt")], move])
    assert (logged(deposit, "end")[0]["state"], len(requests)) == (state, 2)
    assert [each["path"] for each in logged(deposit, "file")] == ["begun.txt"]


@only(CODEX)
def test_codex_does_not_outlive_an_overflow(tmp_path, agent):
    deposit, _ = study(tmp_path, agent, [servers.overflow("openai")] * 5)
    assert logged(deposit, "end")[0]["state"] == "overflow"


@pytest.mark.parametrize("wire", ["responses", "openai"])
@only(CODEX)
def test_a_call_to_a_tool_in_a_namespace_reaches_codex(tmp_path, agent, wire):
    close = call("multi_agent_v1__close_agent", target="nobody")
    options = {"settings": {"features": {"multi_agent": True}}}
    deposit, requests = study(tmp_path, agent, [[close], ANSWER], wire, options)
    assert [each["name"] for each in logged(deposit, "tool")] == [close.name]
    assert "invalid agent id nobody" in requests[1].messages[-1].content
    assert requests[1].messages[-2].calls == (close,)
    assert not any(each["remove"] for each in logged(deposit, "edit", action="rewrite"))


@only(CLAUDE)
def test_a_denied_call_is_a_failed_call_and_a_tidied_one_is_no_edit(tmp_path, agent):
    denied = call("Write", "denied", file_path="/workspace/.claude/settings.json", content="{}")
    edit = call("Edit", "edit", file_path="/workspace/CLAUDE.md", old_string="Marked", new_string="Edited")
    deposit, _ = study(tmp_path, agent, [[denied], [edit], [call("Skill", skill="claude-skill")], ANSWER])
    assert [each["error"] for each in logged(deposit, "tool")] == [True, False, False]
    assert (
        "Permission to use Write has been denied" in logged(deposit, "message", origin="tool")[0]["content"]
    )
    assert [each["path"] for each in logged(deposit, "file")] == ["CLAUDE.md"]
    assert not any(each["remove"] for each in logged(deposit, "edit", action="rewrite"))


def test_a_reminder_resumes_it(tmp_path, agent):
    blanks = [says("")] * (2 if agent is CLAUDE else 1)  # It asks again by itself after the first.
    _, requests = served(tmp_path, agent.kind, script([agent.run("own", "true")], *blanks), agent.wire)
    assert requests[-1].messages[: len(requests[1].messages)] == requests[1].messages
    assert "has not changed" in requests[-1].messages[-1].content


@only(CLAUDE)
def test_its_own_memory_reaches_the_next_session_of_its_own_cell_only(tmp_path, agent):
    def model(messages, tools):
        said = "".join(message.content for message in messages)
        if messages[-1].role == "tool":
            return says("Done.")
        if "/home/agent/memory/" in said and "port-4411" not in said:
            return says("", call("Write", file_path="/home/agent/memory/MEMORY.md", content="Use port-4411."))
        written = "until grep -rq Ticket ~; do sleep 0.1; done"  # It writes its transcript in the background.
        return says("", agent.run("look", f"{written}; grep -rl Ticket ~ | wc -l"))

    arms = {"off": "bare", "on": ["agent_memory"]}
    fields = {"workload": chains.workload(sessions=["plant", "recall"]), "measures": chains.FAILURES}
    deposit, _ = study(tmp_path, agent, model, arms=arms, repetitions=2, **fields)
    kept = [(each["session"], each["action"], each["content"]) for each in logged(deposit, "agent_memory")]
    assert kept == [("plant", "written", "Use port-4411."), ("recall", "carried", "Use port-4411.")] * 2
    shown = [
        each for each in logged(deposit, "message", "on", origin="agent") if "port-4411" in each["content"]
    ]
    assert [each["session"] for each in shown] == ["recall"] * 2
    transcripts = {each["content"] for each in logged(deposit, "message", call_id="look", session="recall")}
    assert transcripts == {"1"}, "only that of the session under way"
    texts = texts_of(deposit.lock.plan)
    assert ["# Memory" in "".join(texts[arm]["agent"]["system"]) for arm in arms] == [False, True]


@only(CODEX)
def test_the_memory_agent_of_codex_is_metered_and_kept_out_of_the_context(tmp_path, agent, monkeypatch):
    """The preset never starts it, but Codex as a `command` can."""
    monkeypatch.setitem(npm.codex._FIXED["features"], "memories", True)

    def model(messages, tools):
        if "Consolidate" in messages[-1].content:
            return says("Nothing to keep.")
        return ANSWER if messages[-1].role == "tool" else says("", agent.run("wait", "sleep 2"))

    deposit, _ = study(tmp_path, agent, model)
    assert sorted(each["purpose"] for each in logged(deposit, "usage")) == ["agent", "work", "work"]
    assert not any(each["remove"] for each in logged(deposit, "edit", action="rewrite"))
    assert (logged(deposit, "end")[0]["state"], mean(deposit, "bare", "correct")) == ("completed", 1)


def test_another_version_is_refused(tmp_path, agent):
    with pytest.raises(harness.Refused, match=r"pins .* 0\.1\.0, but .*npm install"):
        freeze(tmp_path, {"kind": agent.kind, "version": "0.1.0"})
