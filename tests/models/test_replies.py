"""What is read: calls, reasoning, stop reasons, usage and streams."""

import copy
import json
import random
from dataclasses import asdict, replace

import pytest

from harness.canonical import canonical
from harness.models import probe
from harness.session.messages import Call, Message, storable
from harness.session.model import Fault, Usage
from tests.support.servers import Raw, raw, says, stream

ASK = Message("user", "Go")
READ = Call("a", "read", '{"path": "é.md"}')
THOUGHTS = {
    "openai": ({"reasoning": "Hm", "reasoning_details": [{"type": "reasoning.encrypted", "data": "AQ=="}]},),
    "responses": ({"type": "reasoning", "id": "rs_0", "summary": [], "encrypted_content": "AQ=="},),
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
        arrived = client.reply(reply)
        assert arrived.response["id"] in ("chatcmpl-0", "resp_0", "msg_0")
        assert arrived.message.reasoning[: len(reply.message.reasoning)] == reply.message.reasoning
        message = replace(arrived.message, reasoning=reply.message.reasoning)
        assert replace(arrived, message=message, response={}) == reply


def test_reasoning_goes_back_unchanged(link, wire, streamed):
    client = link(wire, stream=streamed)
    client.reply(messages=answered(client.reply(says("", READ, reasoning=THOUGHTS[wire]), [ASK])))
    assert client.sent.messages[1].reasoning == THOUGHTS[wire]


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
    stops = {"stop_sequence": "stop", "model_context_window_exceeded": "length"}
    for reason, stop in stops.items():
        assert client.reply(raw(200, {"content": None, "stop_reason": reason})).stop == stop


def usage_of(client, usage):
    body = {"choices": [{"message": {}, "finish_reason": "stop"}], "usage": usage}
    body |= {"stop_reason": "end_turn", "output": [], "status": "completed"}
    return client.reply(raw(200, body)).usage


def test_cached_tokens_are_counted_once(link):
    usage = {"prompt_tokens": 1000, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 400}}
    assert usage_of(link("openai"), usage | {"completion_tokens_details": None}) == Usage(600, 400, 0, 7)
    usage = {"input_tokens": 600, "output_tokens": 7, "cache_read_input_tokens": 400}
    assert usage_of(link("anthropic"), usage | {"cache_creation_input_tokens": None}) == Usage(600, 400, 0, 7)


@pytest.mark.parametrize(
    ("fields", "usage"),
    [
        (
            {"total_tokens": 110, "completion_tokens_details": {"reasoning_tokens": 4}},
            Usage(100, 0, 0, 10, 4),
        ),
        ({"total_tokens": 3110}, Usage(100, 0, 0, 3010, 3000)),
        (
            {"total_tokens": 114, "completion_tokens_details": {"reasoning_tokens": 4}},
            Usage(100, 0, 0, 14, 4),
        ),
        ({"completion_tokens_details": {"reasoning_tokens": 300}}, Usage(100, 0, 0, 310, 300)),
        ({"total_tokens": 5}, Usage(100, 0, 0, 10)),
        ({"prompt_cache_hit_tokens": 64, "prompt_cache_miss_tokens": 36}, Usage(36, 64, 0, 10)),
    ],
    ids=[
        "within",
        "only in the total",
        "beside",
        "beside, with no total",
        "a total too low",
        "DeepSeek's cache",
    ],
)
def test_usage_is_never_less_than_any_count_implies(link, fields, usage):
    assert usage_of(link("openai"), {"prompt_tokens": 100, "completion_tokens": 10} | fields) == usage


@pytest.mark.parametrize(
    "reason", ["error", "aborted", "insufficient_system_resource", "network_error", "novel"]
)
def test_a_finish_reason_that_is_not_the_models_is_a_fault_that_keeps_it(link, wire, reason):
    body = {"choices": [{"message": {"content": "answer: ha"}, "finish_reason": reason}]}
    fault = link(wire).fault(raw(200, body | {"stop_reason": reason, "output": [], "status": reason}))
    assert fault.kind == "transient" and fault.billable and reason in fault.detail


def test_a_failed_response_and_a_silent_one_are_faults(link):
    failed = {"status": "failed", "output": [], "error": {"code": "server_error", "message": "Sorry."}}
    answer = stream({"type": "response.failed", "response": failed})
    assert link("responses", stream=True).fault(answer).detail == "HTTP 200: Sorry. (server_error)"
    assert link("openai").fault(chat({"content": ""}, None)).kind == "transient"


def test_a_call_that_gemini_could_not_parse_is_the_models_failure(link):
    reply = link("gemini").reply(chat({}, "function_call_filter: MALFORMED_FUNCTION_CALL"))
    assert reply.stop == "tool_calls" and reply.message.calls[0].parsed() is None


def test_openrouters_host_and_price_are_kept(link):
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "cost": 0.25}
    reply = link("openrouter").reply(chat({"content": "Hi"}, model="m", provider="Some Host", usage=usage))
    assert (reply.served, reply.billed) == ("m via Some Host", 0.25)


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
    cached["input_tokens_details"] = cached["prompt_tokens_details"]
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
    assert warning in probe.tool_warning(reply)
    assert probe.tool_warning(says("", Call("a", probe.TOOLS[0].name, "{}"))) is None
    assert probe.TOOLS[0].name not in repr(probe.MESSAGES)
