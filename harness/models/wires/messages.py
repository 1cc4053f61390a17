"""Anthropic's Messages wire."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

from harness.canonical import Json, canonical
from harness.models.untrusted import load, obj, objects, text
from harness.models.wires import carried, outcomes
from harness.models.wires.base import (
    Wire,
    argument_text,
    as_text,
    chosen_tool,
    format_type,
    json_schema,
    results_first,
    sendable,
)
from harness.models.wires.schemas import for_anthropic
from harness.session.messages import Call, Message, ToolSchema
from harness.session.model import Reply, Usage

THINKING = ("thinking", "redacted_thinking")
PREFIX = "prefix"
"""The type of our own block, which holds the digest of all that came before a reply's thinking."""
LONGEST_UNSTREAMED = 21_333
"""Anthropic's SDK insists on a stream for a larger output cap, as the reply could take over ten minutes."""
JSON_ONLY = "Reply with one JSON object and nothing else: no code fence, and no words before or after it."
"""Stands for the format `json_object`, which the API lacks."""

_TOOL_CHOICES = {"none": "none", "auto": "auto", "required": "any"}
_CALL_FIELDS = ("id", "name", "input", "partial_json")
_BLANK = {"type": "text", "text": "."}
"""Stands where the API demands a user turn and there is nothing to say."""


class Messages(Wire):
    route = "/messages"
    call_id = re.compile(r"[A-Za-z0-9_-]+")

    def own_settings(self) -> Json:
        profile = self.profile
        stream = profile.stream or profile.max_output > LONGEST_UNSTREAMED
        effort = {"output_config": {"effort": profile.reasoning_effort}} if profile.reasoning_effort else {}
        return {"max_tokens": profile.max_output, "stream": stream, **self.sampling(), **effort}

    def steered(self, fields: Json, asked: Json) -> Json:
        fields = dict(fields)
        if asked.keys() & {"tool_choice", "parallel_tool_calls"}:
            fields["tool_choice"] = _tool_choice(obj(fields.get("tool_choice")), asked)
        if kind := format_type(asked):
            config = dict(obj(fields.pop("output_config", None)))
            config.pop("format", None)
            if kind == "json_schema":
                config["format"] = {"type": kind, "schema": for_anthropic(json_schema(asked).get("schema"))}
            if config:
                fields["output_config"] = config
        return fields

    def unenforced(self, asked: Json) -> list[str]:
        return ["response_format"] if format_type(asked) == "json_object" else []

    def instructed(self, messages: Sequence[Message], asked: Json) -> Sequence[Message]:
        if format_type(asked) != "json_object":
            return messages
        start = _after_system(messages)
        return [*messages[:start], Message("system", JSON_ONLY), *messages[start:]]

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def request(self, messages: Sequence[Message], tools: Sequence[ToolSchema], asked: Json) -> str:
        prompt, settings = _Prompt(messages, tools), self.settings(tools, asked)
        if self.profile.prompt_cache and "cache_control" not in settings:
            prompt.mark_for_caching()
        fields = {"system": prompt.system, "tools": prompt.tools, "messages": prompt.turns}
        return as_text(settings | {name: value for name, value in fields.items() if value})

    def bound(self, reply: Message, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Message:
        if not any(block.get("type") in THINKING for block in reply.reasoning):
            return reply
        prefix = {"type": PREFIX, "sha256": _Prompt(messages, tools).digest}
        return replace(reply, reasoning=(*reply.reasoning, prefix))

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
        return outcomes.finished(message, reason, _usage(obj(body.get("usage"))), body)


class _Prompt:
    """A conversation as the API wants it: turns that alternate, begin and end with the user, and are never empty.

    The API binds a thinking block to everything before it, and refuses the block once any of that has changed.
    So a digest is kept of the prompt as it grows, and a reply keeps its thinking only where that still matches.
    """

    def __init__(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> None:
        start = _after_system(messages)
        self.system = [block for message in messages[:start] for block in _user_blocks(message)]
        self.tools = [
            {"name": t.name, "description": t.description, "input_schema": t.parameters} for t in tools
        ]
        self.turns: list[Json] = []
        self._hash = hashlib.sha256(canonical([self.system, self.tools]))
        for message in results_first(messages[start:]):
            if message.role != "assistant":
                self._add("user", _user_blocks(message))
                continue
            if not self.turns:
                self._add("user", [_BLANK])
            self._add("assistant", _assistant_blocks(sendable(message), self.digest))
        if not self.turns or self.turns[-1]["role"] == "assistant":
            self._add("user", [_BLANK])

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    def _add(self, role: str, blocks: list[Json]) -> None:
        for block in blocks:
            if not self.turns or self.turns[-1]["role"] != role:
                self.turns.append({"role": role, "content": []})
            self.turns[-1]["content"].append(block)
            self._hash.update(canonical([role, block]))

    def mark_for_caching(self) -> None:
        """Nothing is cached unasked. Cells share what precedes the first prompt, and turns share the whole."""
        for blocks, at in (
            (self.system, -1),
            (self.turns[0]["content"], -2),
            (self.turns[-1]["content"], -1),
        ):
            if len(blocks) >= -at:
                blocks[at] = blocks[at] | {"cache_control": {"type": "ephemeral"}}


def _after_system(messages: Sequence[Message]) -> int:
    return next((at for at, message in enumerate(messages) if message.role != "system"), len(messages))


def _tool_choice(profiles: Json, asked: Json) -> Json:
    """One field holds both `tool_choice` and `parallel_tool_calls`. The profile's stands for any not asked."""
    choice = {"type": "auto"} | profiles
    if name := chosen_tool(asked):
        choice |= {"type": "tool", "name": name}
    elif "tool_choice" in asked:
        choice.pop("name", None)
        choice["type"] = _TOOL_CHOICES[asked["tool_choice"]]
    if choice["type"] == "none":
        return {"type": "none"}
    if "parallel_tool_calls" in asked:
        return choice | {"disable_parallel_tool_use": not asked["parallel_tool_calls"]}
    return choice


def _user_blocks(message: Message) -> list[Json]:
    if message.role != "tool":
        return _text_blocks(message.content)
    content = message.content or ("." if message.error else "")
    result = {"type": "tool_result", "tool_use_id": message.call_id, "content": content}
    return [result | {"is_error": message.error}]


def _text_blocks(content: str) -> list[Json]:
    return [{"type": "text", "text": content}] if content.strip() else []


def _assistant_blocks(message: Message, prefix: str) -> list[Json]:
    moved = any(block.get("type") == PREFIX and block["sha256"] != prefix for block in message.reasoning)
    left_out = (None, PREFIX, *THINKING) if moved else (None, PREFIX)
    kept = (block for block in message.reasoning if block.get("type") not in left_out)
    blocks, other_text, other_calls = carried.refilled(kept, message, "tool_use", _encode_call)
    blocks = [block for block in blocks if block["type"] != "text" or text(block.get("text")).strip()]
    blocks += [*_text_blocks(other_text), *map(_encode_call, other_calls)]
    while blocks and blocks[-1]["type"] in THINKING:  # A turn cannot end on a thinking block.
        blocks.pop()
    return blocks


def _encode_call(call: Call) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.parsed() or {}}


def decode_assistant(blocks: list[Json]) -> Message:
    calls, kept = [], []
    for block in blocks:
        if block.get("type") == "tool_use":
            arguments = text(block.get("partial_json")) or argument_text(block.get("input"))
            calls.append(Call(text(block.get("id")), text(block.get("name")), arguments))
            kept.append(carried.other_fields(block, _CALL_FIELDS))
        else:
            kept.append(carried.without_text(block))
    plain = all(
        block.keys() <= {"type", "text"} and block.get("type") in ("text", "tool_use") for block in kept
    )
    return Message("assistant", carried.text_of(blocks), tuple(calls), reasoning=() if plain else tuple(kept))


def _extend(block: Json, delta: Json) -> None:
    for name in ("text", "thinking", "signature", "partial_json"):
        if name in delta:
            block[name] = text(block.get(name)) + text(delta[name])


def _usage(fields: Json) -> Usage | None:
    """On this wire the cache counts are beside `input_tokens`, not within it."""
    return outcomes.believed(
        fields.get("input_tokens"),
        outcomes.optional(fields, "cache_read_input_tokens"),
        outcomes.optional(fields, "cache_creation_input_tokens"),
        fields.get("output_tokens"),
        outcomes.optional(obj(fields.get("output_tokens_details")), "thinking_tokens"),
    )
