"""What is read: calls, reasoning, stop reasons, usage and streams."""

import copy
import json
import random
from dataclasses import asdict

import pytest

from harness.canonical import canonical
from harness.session.messages import Call, Message, storable
from harness.session.model import Fault, Usage
from harness.workers.providers import probe
from tests.support.servers import Raw, raw, says, stream

ASK = Message("user", "Go")
READ = Call("a", "read", '{"path": "é.md"}')
THOUGHTS = {
    "openai": ({"reasoning": "Hm", "reasoning_details": [{"type": "reasoning.encrypted", "data": "AQ=="}]},),
    "anthropic": (
        {"type": "thinking", "thinking": "Hm", "signature": "c2ln"},
        {"type": "redacted_thinking", "data": "AQ=="},
    ),
}


def chat(message, finish="stop", **rest):
    return raw(200, {"choices": [{"message": message, "finish_reason": finish}], **rest})


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


def answered(reply):
    return [
        ASK,
        reply.message,
        *(Message("tool", "ok", call_id=call.id) for call in reply.message.calls),
        ASK,
    ]


def test_replies_arrive_unchanged(link, wire, streamed):
    client = link(wire, stream=streamed)
    for reply in [
        says("Done \u2028\0\n\ndata: 🙂", usage=Usage(600, 400, 30, 50, 20), served="m-2027"),
        says("First", READ, Call("b", "list", "{}"), reasoning=THOUGHTS[wire]),
        says("", Call("a", "read", '{"path": "REA'), stop="length"),
        says("", Call("a", "read", '{}""'), Call("b", "read", "null"), Call("c", "read", "[]")),
        says("", stop="length", usage=Usage(input=9, output=16, reasoning=16)),
        says("No", stop="refusal", usage=None),
    ]:
        assert client.reply(reply) == reply


def test_reasoning_goes_back_unchanged(link, wire, streamed):
    client = link(wire, stream=streamed)
    client.reply(messages=answered(client.reply(says("", READ, reasoning=THOUGHTS[wire]))))
    sent = client.sent.body["messages"][1]
    if wire == "anthropic":
        assert tuple(sent["content"][:2]) == THOUGHTS[wire]
    else:
        assert THOUGHTS[wire][0].items() <= sent.items()


def test_missing_and_repeated_ids_are_replaced(link, wire, streamed):
    client = link(wire, stream=streamed)
    calls = [Call(name, "list", "{}") for name in ("", "a", "a", "call00001", "a b")]
    first = client.reply(says("", *calls))
    second = client.reply(says("", *calls), answered(first))
    ids = [call.id for call in first.message.calls + second.message.calls]
    assert ids[1] == "a" and len(set(ids)) == 10 and all(ids)
    client.reply(messages=answered(first) + answered(second))


def test_the_forms_that_chat_servers_give_a_message(link):
    client = link("openai")
    calls = [{"function": {"name": "f", "arguments": value}} for value in ({"a": 1}, None, [1])]
    reply = client.reply(chat({"content": None, "tool_calls": calls}))
    assert [call.parsed() for call in reply.message.calls] == [{"a": 1}, {}, None]
    assert (reply.stop, reply.message.content, reply.usage) == ("tool_calls", "", None)
    reply = client.reply(chat({"function_call": {"name": "f", "arguments": "{}"}}, "function_call"))
    assert (reply.stop, reply.message.calls[0].name) == ("tool_calls", "f")
    assert client.reply(chat({"content": "Hi", "tool_calls": None}, "tool_calls")).stop == "stop"
    assert client.reply(chat({"content": [{"type": "text", "text": "Hi"}]})).message.content == "Hi"
    reply = client.reply(chat({"content": None, "refusal": "No"}))
    assert (reply.stop, reply.message.content) == ("refusal", "No")


def test_anthropic_stop_reasons(link):
    client = link("anthropic")
    stops = {"stop_sequence": "stop", "pause_turn": "stop", "model_context_window_exceeded": "length"}
    for reason, stop in stops.items():
        assert client.reply(raw(200, {"content": None, "stop_reason": reason})).stop == stop


def usage_of(client, usage):
    body = {"choices": [{"message": {}}], "content": [], "usage": usage}
    return client.reply(raw(200, body)).usage


def test_cached_tokens_are_counted_once(link):
    usage = {"prompt_tokens": 1000, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 400}}
    assert usage_of(link("openai"), usage | {"completion_tokens_details": None}) == Usage(600, 400, 0, 7)
    usage = {"input_tokens": 600, "output_tokens": 7, "cache_read_input_tokens": 400}
    assert usage_of(link("anthropic"), usage | {"cache_creation_input_tokens": None}) == Usage(600, 400, 0, 7)


def test_nonsense_usage_is_unknown(link, wire):
    client = link(wire)
    read, wrote = (
        ("prompt_tokens", "completion_tokens") if wire == "openai" else ("input_tokens", "output_tokens")
    )
    assert usage_of(client, {read: 5, wrote: 5}) == Usage(input=5, output=5)
    for count in (-1, 1.5, "5", True, None, 10**12, float("nan"), [5]):
        assert usage_of(client, {read: count, wrote: 5}) is None
        assert usage_of(client, {read: 5, wrote: count}) is None
    assert usage_of(client, {read: 0, wrote: 0}) is None
    cached = {"prompt_tokens_details": {"cached_tokens": 6}, "cache_read_input_tokens": -1}
    assert usage_of(client, {read: 5, wrote: 5} | cached) is None


def test_streamed_calls_that_interleave_or_share_an_index(link):
    def part(index, arguments, name=None, id=None):
        return delta(
            tool_calls=[{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]
        )

    client = link("openai", stream=True)
    expected = (Call("a", "f", '{"x": 1}'), Call("b", "g", "{}"))
    for parts in [
        [part(0, '{"x"', "f", "a"), part(1, "{", "g", "b"), part(0, ": 1}"), part(1, "}")],
        [part(0, '{"x": 1}', "f", "a"), part(0, "{}", "g", "b")],
        [part(None, '{"x"', "f", "a"), part(None, ": 1}", "f", "a"), part(None, {}, "g", "b")],
    ]:
        assert client.reply(stream(*parts, delta("tool_calls"), "[DONE]")).message.calls == expected


def test_streamed_reasoning_and_split_characters_are_joined(link):
    block = {"type": "reasoning.text", "index": 0}
    parts = [block | {"text": "H"}, block | {"text": "m"}, block | {"signature": "c2ln"}]
    chunks = [delta(reasoning_details=[part]) for part in parts]
    answer = stream(*chunks, delta(content="\ud83d"), delta("stop", content="\ude42"), "[DONE]")
    body = b": keep-alive\r\n\r\n" + answer.body.replace(b"\n", b"\r\n")
    message = link("openrouter", stream=True).reply(answer._replace(body=body)).message
    assert message.content == "🙂"
    assert message.reasoning == ({"reasoning_details": [block | {"text": "Hm", "signature": "c2ln"}]},)


def test_bad_bytes_in_a_reply_are_replaced(link, wire):
    answer = link(wire).server.format.write(says("<>"), {})
    body = b"\xef\xbb\xbf" + answer.body.replace(b"<>", b"\xff\xfe\\ud800\0")
    assert link(wire).reply(answer._replace(body=body)).message.content == "\ufffd\ufffd\ufffd\0"


ODD = [
    None,
    True,
    -1,
    1e400,
    float("nan"),
    10**400,
    "",
    " ",
    "\ud800",
    "\0",
    [],
    {},
    [None],
    [[]],
    [{}],
    "DEEP",
]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def damaged(answer, streamed, draw):
    """The answer with a few of its values replaced by odd ones, and sometimes a byte too."""
    lines = answer.body.decode().split("\n")
    values = [json.loads(line.removeprefix("data: ")) for line in lines if line.startswith(("{", "data: {"))]
    for holder, key in draw.sample(list(places(values)), 3):
        holder[key] = copy.deepcopy(draw.choice(ODD))
    body = (stream(*values) if streamed else raw(200, values[0])).body
    depth = draw.choice([40, 900, 5000])
    body = bytearray(body.replace(b'"DEEP"', b"[" * depth + b"]" * depth))
    if draw.random() < 0.2:
        body[draw.randrange(len(body))] = draw.randrange(256)
    return Raw(draw.choice([200] * 9 + [400]), {}, bytes(body))


def test_any_damage_gives_a_fault_or_a_reply_that_can_be_stored_and_sent_again(link, wire, streamed):
    client, draw = link(wire, stream=streamed), random.Random(1)
    sound = client.server.format.write(says("Hi", READ, reasoning=THOUGHTS[wire]), {"stream": streamed})
    replies = 0
    for _ in range(150):
        try:
            reply = client.reply(damaged(sound, streamed, draw))
        except Fault as fault:
            assert fault.detail.isprintable()
            continue
        replies += 1
        assert all(map(storable, reply.message.reasoning)) and canonical(asdict(reply))
        client.reply(messages=answered(reply))
    assert 30 < replies < 150


@pytest.mark.parametrize(
    ("reply", "warning"),
    [
        (says("I cannot open files."), "dropping tools"),
        (says("", Call("a", "invented", "{}")), "dropping tools"),
        (says('<tool_call>{"name": "read_file"}'), "parser"),
        (says("", stop="length"), "max_output"),
    ],
)
def test_the_probe_warns_unless_its_tool_is_called(reply, warning):
    assert warning in probe.judge(reply)
    assert probe.judge(says("", Call("a", probe.TOOLS[0].name, "{}"))) is None
    assert probe.TOOLS[0].name not in repr(probe.MESSAGES)
