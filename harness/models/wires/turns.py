"""A conversation as Anthropic's turns of blocks."""

import hashlib
from collections.abc import Callable, Sequence

from harness.canonical import Json, canonical
from harness.models.untrusted import text
from harness.models.wires import carried
from harness.models.wires.base import argument_text, results_first, sendable
from harness.models.wires.forms import CACHE, parted
from harness.session.messages import Call, Message, ToolSchema, after_system

THINKING = ("thinking", "redacted_thinking")
PREFIX = "prefix"
"""The type of our own block, which holds the digest of all that came before a reply's thinking."""

_CALL_FIELDS = ("id", "name", "input", "partial_json")
_BLANK = {"type": "text", "text": "."}
"""Stands where the API demands a user turn and there is nothing to say."""


class Prompt:
    """Turns that alternate, begin and end with the user, and are never empty.

    The API binds a thinking block to everything before it, and refuses the block once any of that has changed.
    So a digest is kept of the prompt as it grows, and a reply keeps its thinking only where that still matches.
    """

    def __init__(
        self,
        messages: Sequence[Message],
        tools: Sequence[ToolSchema],
        form: Callable[[Message], Json] = lambda message: {},
    ) -> None:
        """`form` gives what an agent had around a message. That is no part of the digest."""
        start = after_system(messages)
        opening = [(_user_blocks(message), form(message)) for message in messages[:start]]
        self.tools = [
            {"name": t.name, "description": t.description, "input_schema": t.parameters} for t in tools
        ]
        self._hash = hashlib.sha256(canonical([[b for blocks, _ in opening for b in blocks], self.tools]))
        self._were_strings: list[Json] = []
        self.system = [block for each in opening for block in self._formed(*each)]
        self.turns: list[Json] = []
        for message in results_first(messages[start:]):
            if message.role != "assistant":
                stays_system = message.role == "system" and form(message) and self._last_role != "assistant"
                self._add("system" if stays_system else "user", _user_blocks(message), form(message))
                continue
            if not self.turns:
                self._add("user", [_BLANK], {})
            self._add("assistant", _assistant_blocks(sendable(message), self.digest), form(message))
        if self._last_role == "assistant":
            self._add("user", [_BLANK], {})

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    @property
    def _last_role(self) -> str:
        """Before the first turn, as after the assistant's, it is the user's turn."""
        return self.turns[-1]["role"] if self.turns else "assistant"

    def _add(self, role: str, blocks: list[Json], form: Json) -> None:
        if not blocks:
            return
        for block in blocks:
            self._hash.update(canonical(["assistant" if role == "assistant" else "user", block]))
        if role == "user" and self._last_role == "system":  # Only a reply may follow a system turn.
            self.turns[-2]["content"] += self._formed(blocks, form)
        elif self.turns and role == self._last_role:
            self.turns[-1]["content"] += self._formed(blocks, form)
        else:
            self.turns.append({"role": role, "content": [*self._formed(blocks, form)]})

    def _formed(self, blocks: list[Json], form: Json) -> list[Json]:
        if not (blocks and form):
            return blocks
        last = dict(blocks[-1])
        if last["type"] == "tool_result":
            last["content"] = parted(last["content"], form)
            if not last["is_error"]:
                del last["is_error"]
        last |= form["block"]
        if form.get("string"):
            self._were_strings.append(last)
        return [*blocks[:-1], last]

    def as_written(self, blocks: list[Json]) -> str | list[Json]:
        """A lone text that an agent gave as a string is one again."""
        is_string = len(blocks) == 1 and any(blocks[0] is each for each in self._were_strings)
        return text(blocks[0]["text"]) if is_string and blocks[0]["type"] == "text" else blocks

    def mark_for_caching(self) -> None:
        """Nothing is cached unasked. Cells share what precedes the first prompt, and turns share the whole."""
        for blocks, at in (
            (self.system, -1),
            (self.turns[0]["content"], -2),
            (self.turns[-1]["content"], -1),
        ):
            if len(blocks) >= -at:
                blocks[at] = blocks[at] | {CACHE: {"type": "ephemeral"}}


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
    blocks, other_text, other_calls = carried.refilled(kept, message, "tool_use", encode_call)
    blocks = [block for block in blocks if block["type"] != "text" or text(block.get("text")).strip()]
    blocks += [*_text_blocks(other_text), *map(encode_call, other_calls)]
    while blocks and blocks[-1]["type"] in THINKING:  # A turn cannot end on a thinking block.
        blocks.pop()
    return blocks


def encode_call(call: Call) -> Json:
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
