"""An MCP server as a memory system. tests/real/test_server_memory.py uses a real one."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

import harness
from harness.deposit.spend import spent
from harness.errors import Refused
from harness.memory.systems.system import Hit
from harness.models.gateway import Refusal
from harness.protocol.parts import build
from harness.session.endings import Ended
from tests.support.benchmarks import checked, events, locomo, model, models, scripted
from tests.support.mcp_http import serve_mcp
from tests.support.mcp_systems import DOCUMENTS, opened, study_of

STAND_IN = [sys.executable, "-S", str(Path(__file__).parents[1] / "support/mcp_system_stand_in.py")]
NOTES = {"notes": [{"id": "$id", "text": "$text"}], "session": "$session"}
FACTS = {
    "kind": "mcp",
    "command": STAND_IN,
    "ingest": {"tool": "add", "batch": "notes", "arguments": NOTES},
    "search": {
        "tool": "find",
        "arguments": {"query": "$query", "limit": "$k"},
        "results": {"at": "facts", "text": "fact", "source": "from.id"},
    },
}
REMOTE = {
    "kind": "mcp",
    "ingest": {"tool": "keep", "arguments": {"text": "$text", "user": "$history"}},
    "search": {"tool": "notes.find", "arguments": {"query": "$query", "user": "$history"}},
}


def echo(**search):
    """A system whose query is the result that the server is to give."""
    return FACTS | {"search": {"tool": "echo", "arguments": {"result": "$query"}, **search}}


def result(*texts, **structured):
    blocks = [{"type": "text", "text": text} for text in texts]
    return json.dumps({"content": blocks} | ({"structuredContent": structured} if structured else {}))


def restating(messages, tools):
    asked = messages[-1].content
    return asked.removeprefix("Restate: ") if asked.startswith("Restate: ") else scripted(messages, tools)


def run_with_models(path, server, **options):
    urls = [server.url, f"embedder={server.url}"]
    return harness.run(path, path.with_name("deposit"), base_url=urls, report=False, **options)


@pytest.fixture
def metered(tmp_path):
    fields = {"worker": {"model": model("reader")}, "memory": {"embedder": model("vectors"), "results": 2}}
    return study_of(FACTS, locomo(tmp_path, questions=2), **fields)


def test_a_study_meters_the_servers_calls_verifies_and_replays(metered):
    with models(restating) as server:
        deposit = run_with_models(metered, server, jobs=2)
    assert spent(checked(deposit).journal()).tokens == sum(server.served)
    purposes = [each["purpose"] for each in events(deposit, "usage")]
    assert [purposes.count(each) for each in ("memory", "embedder", "work")] == [8, 12, 4]
    assert sum("response_format" in request.body for request in server.requests) == 8
    assert deposit.results["summaries"]["mine"]["recall"]["mean"] == 1
    assert deposit.lock.plan["texts"]["mine"]["system_version"] == "facts 3"


def test_a_cap_stops_the_run_and_is_not_the_servers_failure(metered):
    with models(restating) as server:
        journal = run_with_models(metered, server).journal()
        shutil.rmtree(metered.with_name("deposit"))
        third = next(at for at, line in enumerate(journal) if line["cell"] and line["call"] == 3)
        with pytest.raises(Refused, match="could pass --max-tokens"):
            run_with_models(metered, server, max_tokens=spent(journal[: third + 1]).tokens - 1)
        deposit = checked(run_with_models(metered, server))
    assert {each.state for each in deposit.launches.every()} == {"stopped", "completed"}


def test_a_study_with_a_server_at_a_url(tmp_path):
    with serve_mcp() as remote:
        path = study_of(REMOTE | {"url": remote.url, "calls_models": False}, locomo(tmp_path))
        deposit = harness.run(path, tmp_path / "deposit", report=False, jobs=2)
    assert [len(notes) for notes in remote.notes.values()] == [8, 8]
    assert {each["found"] for each in events(checked(deposit), "retrieval")} == {4}


def test_the_plan_and_the_run_are_told_of_the_server():
    channel = build("channel", {"kind": "memory", "system": REMOTE | {"url": "https://notes.test/mcp"}})
    assert (channel.programs(), channel.hosts()) == (["MCP server at https://notes.test/mcp"], ["notes.test"])


def test_a_copy_of_the_folder_holds_all_that_was_ingested(tmp_path):
    with opened(FACTS | {"command": [*STAND_IN, "$base_url", "$key"]}, tmp_path / "ingest") as system:
        system.ingest(DOCUMENTS)
    calls = [json.loads(line) for line in (tmp_path / "ingest/calls").read_text().splitlines()]
    assert [(call["session"], len(call["notes"])) for call, _ in calls] == [("s0", 2), ("s1", 1)]
    assert calls[0][1] == list(system.connect())
    with opened(FACTS, (tmp_path / "ingest").rename(tmp_path / "question")) as system:
        assert system.search("Which wren?", 1) == [Hit("A WREN COSTS $5", ["d1"])]
    assert (system.cites, system.version()) == (True, "facts 3")


@pytest.mark.parametrize(
    ("search", "given", "found"),
    [
        ({}, result("a", " ", "b", "c"), ["a", "b"]),
        ({}, result(hits=[]), []),
        ({"nothing": "No notes"}, result("No notes match that."), []),
        ({"results": {"at": "x.hits"}}, result('{"x": {"hits": ["a", {"b": 1}]}}'), ["a", '{"b": 1}']),
        ({"results": {"text": "t"}}, result('[{"t": ["a", "b"]}]'), ["a\nb"]),
        ({"results": {"text": "t"}}, result('{"t": "a"}', '{"t": "b"}'), ["a", "b"]),
        ({"results": {"at": "hits"}}, result(), []),
    ],
)
def test_where_hits_are_found(tmp_path, search, given, found):
    with opened(echo(**search), tmp_path) as system:
        assert [hit.text for hit in system.search(given, 2)] == found
    assert not system.cites


@pytest.mark.parametrize(
    ("search", "given", "words"),
    [
        ({}, result(hits=["a"]), "say where the hits are"),
        ({"results": {"at": "hit"}}, result("1 found.", hits=["a"]), "no list at hit; .* It was: 1 found"),
        ({"results": {"at": "hits", "text": "t"}}, result(hits=[{"text": "a"}]), "mend search.results.text"),
    ],
)
def test_a_result_that_does_not_fit_is_no_miss(tmp_path, search, given, words):
    with opened(echo(**search), tmp_path) as system, pytest.raises(Ended, match=words):
        system.search(given, 2)


def test_a_tools_error_is_a_tool_error(tmp_path):
    with opened(FACTS, tmp_path, lambda _: Refusal("No more.")) as system, pytest.raises(Ended) as ended:
        system.ingest(DOCUMENTS)
    assert ended.value.state == "tool_error" and "No more." in ended.value.detail


def test_histories_stay_apart_at_a_url(tmp_path):
    with serve_mcp() as remote:
        options = REMOTE | {"url": remote.url}
        for document in DOCUMENTS[:2]:
            with opened(options, tmp_path / document.id) as system:
                system.ingest([document])
        with opened(options, shutil.copytree(tmp_path / "d1", tmp_path / "question")) as system:
            assert system.search("costs", 5) == [Hit("A wren costs $5")]
        assert system.version() == "remote 2"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"command": None, "url": "http://127.0.0.1/mcp"}, r"must hold \$history"),
        ({"ingest": {"tool": "add", "arguments": {"a": "$id"}}}, r"must hold \$text"),
        ({"ingest": {"tool": "add", "arguments": {"a": "$body"}}}, r"its blanks may be \$id"),
        ({"ingest": {"tool": "add", "arguments": NOTES, "batch": "session"}}, "an argument that is a list"),
        ({"search": {"tool": "find", "arguments": {"a": "$k"}}}, r"must hold \$query"),
        ({"pass_env": ["OPENAI_API_KEY"]}, "the gateway would refuse"),
    ],
)
def test_options_that_cannot_work(options, words):
    with pytest.raises(ValidationError, match=words):
        build("system", FACTS | options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"command": ["no-such-server"]}, "could not be started"),
        (echo(tool="fnd"), "has no tool fnd; .*find"),
    ],
)
def test_reading_the_version_refuses_what_is_missing(options, words):
    with pytest.raises(Refused, match=words):
        build("system", FACTS | options).version()
