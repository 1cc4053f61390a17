"""Our requests, and the stand-ins' replies, against the types of the vendors' own SDKs."""

import json
import types
import typing
from collections.abc import Iterable, Sequence

import pytest
from anthropic.types import Message as AnthropicMessage
from anthropic.types import MessageCreateParams, RawMessageStreamEvent
from openai.types.chat import ChatCompletion, ChatCompletionChunk, CompletionCreateParams
from openai.types.responses import Response, ResponseCreateParams, ResponseStreamEvent
from pydantic import TypeAdapter
from typing_extensions import get_type_hints, is_typeddict

from harness.models import probe
from harness.session.messages import Call, Message
from harness.session.model import Usage
from tests.support.servers import says

REQUESTS = {
    "openai": CompletionCreateParams,
    "responses": ResponseCreateParams,
    "anthropic": MessageCreateParams,
}
REPLIES = {"openai": ChatCompletion, "responses": Response, "anthropic": AnthropicMessage}
EVENTS = {"openai": ChatCompletionChunk, "responses": ResponseStreamEvent, "anthropic": RawMessageStreamEvent}
FORMAT = {"type": "json_schema", "json_schema": {"name": "a", "schema": {"type": "object"}, "strict": True}}
THOUGHTS = {
    "openai": (),
    "responses": ({"type": "reasoning", "id": "rs_0", "summary": [], "encrypted_content": "AQ=="},),
    "anthropic": ({"type": "thinking", "thinking": "Hm", "signature": "c2ln"},),
}


def fits(value, hint):
    """Whether a value has a request type. Pydantic would pass over unknown keys, and check lists only lazily."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if is_typeddict(hint):
        fields = get_type_hints(hint, include_extras=True)
        required = {name for name, field in fields.items() if typing.get_origin(field) is typing.Required}
        whole = isinstance(value, dict) and required <= value.keys() <= fields.keys()
        return whole and all(fits(item, fields[name]) for name, item in value.items())
    if origin in (typing.Required, typing.Annotated):
        return fits(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, option) for option in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin in (list, Iterable, Sequence):
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    return isinstance(value, origin or hint)


@pytest.mark.parametrize("response_format", [{"type": "text"}, {"type": "json_object"}, FORMAT])
def test_requests_with_settings(link, wire, response_format):
    client = link(wire, reasoning_effort="low")
    client.reply()
    for choice in ("none", "auto", "required", {"type": "function", "function": {"name": "read_file"}}):
        settings = {"response_format": response_format, "tool_choice": choice, "parallel_tool_calls": False}
        client.model.complete_with(probe.MESSAGES, probe.TOOLS, settings)
        assert fits(client.sent.body, REQUESTS[wire]), client.sent.body


def replies(wire):
    usage = Usage(600, 400, 30, 50, 20)
    calls = Call("a", "read_file", '{"path": "x"}'), Call("b", "read_file", "{}")
    return [
        says("Looking.", *calls, usage=usage, reasoning=THOUGHTS[wire]),
        says("Half a", stop="length"),
        says("No.", stop="refusal"),
        says("Done."),
    ]


def test_requests(link, wire, streamed):
    client = link(wire, stream=streamed, reasoning_effort="low")
    history = [Message("system", "Be brief."), Message("user", "A notice."), *probe.MESSAGES]
    for reply in replies(wire):
        message = client.reply(reply, history, probe.TOOLS).message
        results = [Message("tool", "ok", call_id=call.id, error=True) for call in message.calls]
        history += [message, *results, Message("user", "Go on.")]
    client.reply(messages=history)
    for request in client.server.requests:
        assert fits(request.body, REQUESTS[wire]), request.body
    body = client.sent.body
    turns = "input" if wire == "responses" else "messages"
    assert not fits(body | {"invented": 1}, REQUESTS[wire])
    assert not fits(body | {turns: [*body[turns], {"role": "robot", "content": "Hi"}]}, REQUESTS[wire])


@pytest.mark.parametrize("at", range(4))
def test_the_stand_ins_replies(link, wire, at):
    write, reply = link(wire).server.format.write, replies(wire)[at]
    REPLIES[wire].model_validate_json(write(reply, {}).body)
    streamed = write(reply, {"stream": True, "stream_options": {"include_usage": True}}).body.decode()
    events = [json.loads(line[5:]) for line in streamed.split("\n") if line.startswith("data: {")]
    adapter = TypeAdapter(EVENTS[wire])
    assert [adapter.validate_python(event) for event in events if event.get("type") != "ping"]
