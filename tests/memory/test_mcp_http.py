"""The mcp channel, with a server at a URL."""

import json
from contextlib import ExitStack, closing

import pytest
from starlette.responses import Response

import harness
import verifier
from harness.errors import BadInput, Refused
from harness.protocol.parts import build
from harness.runner.replay import replay
from harness.session.endings import Ended
from tests.support.mcp_http import serve_mcp
from tests.support.sessions import Bench
from tests.support.studies import frozen_protocol

TOKEN = "made-up-for-this-test"


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connect(url, **options):
            bench = Bench([{"kind": "mcp", "url": url, "results": "whole", **options}])
            stack.enter_context(closing(bench.cell.channels[0]))
            return bench

        yield connect


@pytest.fixture
def remote():
    with serve_mcp() as remote:
        yield remote


def study(**options):
    return {"arms": {"served": [{"kind": "mcp", **options}]}, "claims": {}, "families": {}, "repetitions": 1}


@pytest.mark.parametrize("needs_new_protocol", [False, True])
@pytest.mark.parametrize("json_response", [False, True])
def test_cells_share_a_remote_servers_state(connect, needs_new_protocol, json_response):
    with serve_mcp(json_response=json_response) as remote:
        remote.needs_new_protocol = needs_new_protocol
        first, second = connect(remote.url), connect(remote.url)
        for text in ("a kestrel", "a wren"):
            assert first.call("keep", text=text) == text
        assert second.call("notes_find", query="a") == "a kestrel\na wren"
        second.call("keep", text=7)
        assert second.events("tool")[-1]["error"]
        assert first.events("recorded")[0]["result"]["server"] == "remote 2"
        for bench in (first, second):
            bench.cell.channels[0].close()


def test_a_study_verifies_and_replays_with_the_server_gone(tmp_path):
    with serve_mcp() as remote:
        load = {"tool": "keep", "arguments": {"text": "$address $capsule"}}
        deposit = harness.run(
            frozen_protocol(tmp_path, **study(url=remote.url, load=[load])), tmp_path / "out", report=False
        )
    assert len(remote.notes[""]) == 20 and deposit.standing("served-r01") == "graded"
    assert verifier.verify(deposit.root)["problems"] == []
    assert [each.difference for each in replay(deposit)] == [None]
    with pytest.raises(Refused, match="could not be reached"):
        frozen_protocol(tmp_path, **study(url=remote.url) | {"seed": "another"})


def test_a_token_needs_the_users_word_and_is_never_logged(remote, connect, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", TOKEN)
    with pytest.raises(Refused, match=r"server at http://127\.0\.0\.1.*HARNESS_PASS_ENV=SOME_TOKEN"):
        connect(remote.url, token_env="SOME_TOKEN")
    assert remote.tokens == []
    monkeypatch.setenv("HARNESS_PASS_ENV", "SOME_TOKEN")
    remote.notes[""] = [f"token {TOKEN}"]
    bench = connect(remote.url, token_env="SOME_TOKEN")
    assert bench.call("notes_find", query="token") == "token $SOME_TOKEN"
    assert set(remote.tokens) == {f"Bearer {TOKEN}"} and TOKEN not in json.dumps(bench.log.events)


@pytest.mark.parametrize(
    ("status", "size", "detail"),
    [(401, 0, "answered with HTTP 401"), (503, 0, "answered with HTTP 503"), (200, 2**24 + 1, "over 16 MiB")],
)
def test_a_failing_server_is_not_shown_to_the_worker_as_an_answer(remote, connect, status, size, detail):
    bench = connect(remote.url)
    remote.instead = Response(b" " * size, status, media_type="application/json")
    with pytest.raises(Ended, match=detail) as ended:
        bench.call("keep", text="a")
    assert ended.value.state == "tool_error"


def test_only_another_machine_is_announced():
    assert build("channel", {"kind": "mcp", "url": "https://notes.test/mcp"}).hosts() == ["notes.test"]
    assert build("channel", {"kind": "mcp", "url": "http://localhost:9/mcp"}).hosts() == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either a `command`"),
        ({"url": "http://127.0.0.1/mcp", "command": ["a"]}, "and not both"),
        ({"url": "http://127.0.0.1/mcp?key=a"}, "no password or query"),
        ({"url": "http://127.0.0.1/mcp", "pass_env": ["A"]}, "use token_env"),
        ({"url": "http://notes.test/mcp", "token_env": "A"}, "unencrypted"),
        ({"command": ["a"], "token_env": "A"}, "use pass_env"),
    ],
)
def test_options_that_do_not_go_together(tmp_path, options, message):
    with pytest.raises(BadInput, match=message):
        frozen_protocol(tmp_path, **study(**options))
