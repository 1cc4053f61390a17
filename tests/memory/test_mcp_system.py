"""An MCP server as a memory system. tests/real/test_server_memory.py uses a real one."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from harness.errors import Refused
from harness.memory.systems.system import Hit
from harness.models.gateway import Refusal
from harness.protocol.parts import build
from harness.session.endings import Ended
from tests.support.mcp_http import serve_mcp
from tests.support.mcp_systems import DOCUMENTS, opened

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
