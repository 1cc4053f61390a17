"""Anthropic's Messages wire."""

import re
from collections.abc import Sequence

from harness.canonical import Json
from harness.protocol.worker import Profile
from harness.session.messages import Call, Message, ToolSchema, storable
from harness.session.model import Reply, Stop, Usage
from harness.workers.providers import wire
from harness.workers.providers.outside import load, obj, objects, text

THINKING = ("thinking", "redacted_thinking")
_STOPS: dict[str, Stop] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}
_BLANK = {"type": "text", "text": "."}
"""Stands where the API demands a user turn and there is nothing to say."""


class AnthropicWire:
    call_id = re.compile(r"[A-Za-z0-9_-]+")

    def __init__(self, profile: Profile) -> None:
        own: Json = {"max_tokens": profile.max_output}
        if profile.reasoning_effort:
            own["output_config"] = {"effort": profile.reasoning_effort}
        self._settings = wire.settings(profile, own)

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def request(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> str:
        start = next((at for at, message in enumerate(messages) if message.role != "system"), len(messages))
        body = {**self._settings, "messages": _turns(messages[start:])}
        if system := [block for message in messages[:start] for block in _blocks(message)]:
            body["system"] = system
        if not tools:
            return wire.as_text({name: body[name] for name in body if name != "tool_choice"})
        schemas = [
            {"name": t.name, "description": t.description, "input_schema": t.parameters} for t in tools
        ]
        return wire.as_text(body | {"tools": schemas})

    def assemble(self, events: list[str]) -> Json:
        body: Json = {}
        usage: Json = {}
        blocks: dict[int, Json] = {}
        for event in map(load, events):
            if not isinstance(event, dict):
                break
            kind, index = event.get("type"), event.get("index")
            if kind == "error":
                return event
            if kind == "message_start":
                body = obj(event.get("message"))
                usage = obj(body.get("usage")) | {"output_tokens": None}  # not yet the final count
            elif kind == "content_block_start" and isinstance(index, int):
                blocks[index] = obj(event.get("content_block"))
            elif kind == "content_block_delta" and isinstance(index, int) and index in blocks:
                _extend(blocks[index], obj(event.get("delta")))
            elif kind == "message_delta":
                body["stop_reason"] = obj(event.get("delta")).get("stop_reason")
                usage |= {name: n for name, n in obj(event.get("usage")).items() if n is not None}
            elif kind == "message_stop":
                return body | {"content": list(blocks.values()), "usage": usage}
        return {}

    def reply(self, body: Json) -> Reply | None:
        reason = text(body.get("stop_reason"))
        if not (reason or isinstance(body.get("content"), list)):
            return None
        message = decode_assistant(objects(body.get("content")))
        stop = _STOPS.get(reason, "tool_calls" if message.calls else "stop")
        return Reply(message, stop, _usage(obj(body.get("usage"))), text(body.get("model")))


def decode_assistant(blocks: list[Json]) -> Message:
    content = "".join(text(block.get("text")) for block in blocks if block.get("type") == "text")
    calls = (
        Call(text(block.get("id")), text(block.get("name")), _arguments(block))
        for block in blocks
        if block.get("type") == "tool_use"
    )
    thinking = (block for block in blocks if block.get("type") in THINKING and storable(block))
    return Message("assistant", content, tuple(calls), reasoning=tuple(thinking))


def _arguments(block: Json) -> str:
    return text(block.get("partial_json")) or wire.argument_text(block.get("input"))


def _extend(block: Json, delta: Json) -> None:
    for name in ("text", "thinking", "signature", "partial_json"):
        if name in delta:
            block[name] = text(block.get(name)) + text(delta[name])


def _usage(fields: Json) -> Usage | None:
    """On this wire the cache counts are beside `input_tokens`, not within it."""
    return wire.believed(
        fields.get("input_tokens"),
        wire.optional(fields, "cache_read_input_tokens"),
        wire.optional(fields, "cache_creation_input_tokens"),
        fields.get("output_tokens"),
        wire.optional(obj(fields.get("output_tokens_details")), "thinking_tokens"),
    )


def _turns(messages: Sequence[Message]) -> list[Json]:
    """Turns that alternate, begin and end with the user, and are never empty."""
    turns: list[Json] = [{"role": "user", "content": []}]
    for message in wire.results_first(messages):
        role = "assistant" if message.role == "assistant" else "user"
        blocks = _blocks(message)
        if role == turns[-1]["role"]:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    if turns[-1]["role"] == "assistant":
        turns.append({"role": "user", "content": []})
    return [turn | {"content": turn["content"] or [_BLANK]} for turn in turns]


def _blocks(message: Message) -> list[Json]:
    if message.role == "tool":
        content = message.content or ("." if message.error else "")
        result = {"type": "tool_result", "tool_use_id": message.call_id, "content": content}
        return [result | {"is_error": message.error}]
    blocks: list[Json] = [{"type": "text", "text": message.content}] if message.content.strip() else []
    blocks += [
        {"type": "tool_use", "id": call.id, "name": wire.tool_name(call.name), "input": call.parsed() or {}}
        for call in message.calls
    ]
    # A turn cannot end on a thinking block, so a reply that only thought is left out whole.
    return [block for block in message.reasoning if block.get("type") in THINKING] + blocks if blocks else []
