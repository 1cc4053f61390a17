"""Whatever a model or a tool returns, the cell is logged, sealed, verified and replayed."""

import json
import random

import pytest

from harness.session.messages import Call
from harness.session.workspace import Workspace
from harness.workloads.files import Files
from tests.runner.rig import ONE_ARM, always, calling, script
from tests.support.servers import Raw, says, serve

DONE = says("done")
TEXTS = [
    "",
    " ",
    "\0",
    "\ud800",
    "\udc00\ud800",
    "\x1b[2J\u2028\x85",
    "{0}{x}%s",
    "../..",
    "/",
    "\\",
    "é" * 2000,
]
ARGUMENTS = [
    *('{}""', "null", "[]", '{"path": "a', "", "\u3000{}\x1c", "\ufeff{}", '{"path": "\0"}', "[" * 5000),
    '{"path": "a", "path": "README.md"}',
    *(
        f'{{"path": "README.md", "offset": {n}}}'
        for n in ("NaN", "1e999", "-0.0", "9" * 200, "9" * 5000, "true")
    ),
    *('{"a":' * depth + "1" + "}" * depth for depth in (32, 33)),
]


def survives(rig, *replies, model=None, limits=None):
    with serve(script(*replies, then=lambda *_: DONE), rig.wire) as server:
        deposit = rig.freeze(model, limits, **ONE_ARM).finish(server)
    assert not server.refused
    assert deposit.standing("push-r01") == "graded" and len(rig.states) == 1
    return server


@pytest.mark.parametrize("stream", [False, True])
def test_malformed_calls_are_answered_and_charged(rig, stream):
    calls = [Call("same", "read", text) for text in ARGUMENTS] + [Call(text, text, "{}") for text in TEXTS]
    survives(rig, says("\0\ud800", *calls), model={"stream": stream})
    assert len(rig.events("tool")) == len(rig.events("message", origin="tool")) == len(calls)
    assert [event["error"] for event in rig.events("tool")[:4]] == [True] * 4
    assert [event["tokens"] for event in rig.events("usage")] == [15, 15]


@pytest.mark.parametrize("number", ["1e305", "9" * 400], ids=len)
def test_both_programs_draw_the_same_line_through_large_numbers(chat, number):
    survives(chat, calling("read", f'{{"path": "README.md", "offset": {number}}}'))


def test_every_tool_takes_any_text(rig):
    draws, values = random.Random(0), {"string": TEXTS, "integer": [-1, 0, 10**30, "7", "\u0663", "\u00b2"]}

    def tries_all(messages, tools):
        if any(message.calls for message in messages):
            return DONE
        calls = []
        for tool in tools * 25:
            given = {k: draws.choice(values[v["type"]]) for k, v in tool.parameters["properties"].items()}
            calls.append(Call("", tool.name, json.dumps(given)))
        return says("", *draws.sample(calls, len(calls)))

    arms = {"all": ["push", "flat", {"kind": "recommend", "standout": 1}]}
    with serve(script(then=tries_all), rig.wire) as server:
        rig.freeze(**ONE_ARM | {"arms": arms}).finish(server)
    assert rig.states == ["gave_up"] and len(rig.events("tool")) >= 200


def test_invalid_utf8_from_a_model_and_from_a_tool(rig, monkeypatch):
    def with_bytes(self, files):
        self.files = {**files, "x": b"\xff\xfe"}

    monkeypatch.setattr(Workspace, "__init__", with_bytes)
    reply = says("BYTES", Call("a", "read", '{"path": "x"}'))
    with serve(script(), rig.wire) as server:
        body = server.format.write(reply, {}).body.replace(b"BYTES", b"\xff\xfe")
    survives(rig, Raw(200, {}, body))
    assert [event["origin"] for event in rig.events("message", content="\ufffd\ufffd")] == ["model", "tool"]


def test_oversized_output_is_cut_and_marked(rig, monkeypatch):
    monkeypatch.setattr(Files, "say", lambda *_, **__: "z" * 20_000_000)
    calls = Call("a", "n" * 5000, "x" * 5000), Call("b", "grep", '{"pattern": "nowhere at all"}')
    survives(rig, says("y" * 2_000_000, *calls), limits={"characters": 1000})
    said, result = rig.events("message", origin="model")[0], rig.events("message", tool="grep")[0]
    cut = said["content"], said["calls"][0]["name"], said["calls"][0]["arguments"], result["content"]
    for text, whole in zip(cut, (2_000_000, 5000, 5000, 20_000_000), strict=True):
        assert len(text) == 1000 and text.endswith(f"[cut here: the whole had {whole} characters]")


def test_a_file_longer_than_any_message_is_graded_whole(chat):
    write = calling("write", json.dumps({"path": "x", "content": "a" * 900 + "!"}))
    survives(
        chat,
        write,
        calling("edit", json.dumps({"path": "x", "old": "!", "new": "b" * 900})),
        limits={"characters": 1000},
    )
    assert chat.events("file")[0]["content"] == "a" * 900 + "b" * 900


def test_when_files_are_too_much_the_largest_is_cut(chat, monkeypatch):
    monkeypatch.setattr("harness.session.cell.MAX_CHARACTERS", 1000)
    files = {"a": "a" * 2000, "b": "b" * 600}
    survives(chat, *(calling("write", json.dumps({"path": path, "content": files[path]})) for path in files))
    large, small = (event["content"] for event in chat.events("file"))
    assert small == files["b"] and len(large) == 400 and "[cut here" in large


def test_reasoning_too_large_to_keep_is_marked(chat):
    survives(chat, says("Hm.", reasoning=({"reasoning": "r" * 4_100_000},)))
    (said,) = chat.events("message", origin="model")
    assert "reasoning" not in said and said["content"].startswith("Hm.\n[cut here")


def test_thousands_of_calls(chat):
    survives(chat, says("", *[Call("", "list", "{}")] * 2000))
    assert len({event["call_id"] for event in chat.events("tool")}) == 2000


def test_a_log_that_outgrows_its_limit_pays_for_no_reply_that_it_lacks(chat, monkeypatch):
    monkeypatch.setattr("harness.session.session.MAX_LOG_BYTES", 100_000)
    monkeypatch.setattr(Files, "say", lambda *_, **__: "z" * 60_000)
    with serve(always(calling("read", '{"path": "nowhere"}'))) as server:
        chat.freeze(**ONE_ARM).finish(server)
    assert chat.states == ["overflow"]
    assert len(chat.events("message", origin="model")) == len(chat.events("usage")) == 2


@pytest.mark.parametrize("body", [b"", b"\xff\xfe\0", b"[" * 100_000, b" " * 2_000_000], ids=len)
def test_a_body_that_is_no_reply_loses_only_the_attempt(rig, body):
    with serve(script(*[Raw(200, {}, body)] * 2, DONE), rig.wire) as server:
        rig.freeze({"max_output": 16}, **ONE_ARM).finish(server)
    assert rig.states == ["provider_error", "gave_up"]
