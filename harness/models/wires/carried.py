"""What a server returns with a reply and expects back: reasoning, signatures, item ids and their order.

One rule covers them all. The harness takes the text and the tool calls out of a reply. Everything else is
kept in `Message.reasoning`, in the server's own shape, and goes back as it came. A text's place there is held
by its length, and a call's by whatever fields it had besides its id, name and arguments.
"""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any

from harness.canonical import Json
from harness.models.untrusted import objects
from harness.session.messages import Call, Message, storable

INLINE = "inline"
"""The type of a block that holds reasoning which the server left at the start of the text."""

_OPENING = re.compile(r"\s*(?:<(think|thinking|thought)>|\[(THINK)\])")
_LONE_CLOSING = re.compile(r"(?<![`'\"])</think>\s*")


def other_fields(fields: Json, known: Collection[str]) -> Json:
    """All that a server put beside the fields that the harness reads. An empty text counts; a null does not."""
    return {
        name: value
        for name, value in fields.items()
        if name not in known and value is not None and storable([value])
    }


def without_text(part: Json) -> Json:
    """A part of a reply, with the length of each text in place of the text."""
    kept = other_fields(part, ())
    if _is_text(part):
        kept["text"] = len(part["text"])
    if part.get("type") == "message":
        kept["content"] = [without_text(inner) for inner in objects(part.get("content"))]
    return kept


def text_of(parts: Iterable[Json]) -> str:
    """The texts that `without_text` takes out, joined."""
    return "".join(
        part["text"] if _is_text(part) else text_of(objects(part.get("content")))
        for part in parts
        if _is_text(part) or part.get("type") == "message"
    )


def _is_text(part: Json) -> bool:
    return part.get("type", "text") in ("text", "output_text") and isinstance(part.get("text"), str)


def refilled(
    parts: Iterable[Json], message: Message, call_type: str = "", encode: Callable[[Call], Json] = vars
) -> tuple[list[Json], str, list[Call]]:
    """The kept parts with the message's text and calls put back, and any text and calls that had no place."""
    filled, places, calls = list[Json](), list[Json](), list(message.calls)
    for part in map(dict, parts):
        if part.get("type") == call_type:
            if not calls:
                continue
            part |= encode(calls.pop(0))
        elif part.get("type") == "message":
            part["content"] = [dict(inner) for inner in part["content"]]
            places += filter(_is_place, part["content"])
        elif _is_place(part):
            places.append(part)
        filled.append(part)
    rest = message.content
    for place in places:  # The last takes all that remains, since the harness may have cut the text.
        length = len(rest) if place is places[-1] else place["text"]
        place["text"], rest = rest[:length], rest[length:]
    return filled, rest, calls


def _is_place(part: dict[str, Any]) -> bool:
    return type(part.get("text")) is int


def without_inline_reasoning(message: Message) -> Message:
    """Move `<think>…</think>` from the start of the text to the reasoning, so that it is never graded."""
    end = _end_of_thought(message.content)
    if end == 0:
        return message
    thought = {"type": INLINE, "text": message.content[:end]}
    return replace(message, content=message.content[end:], reasoning=(thought, *message.reasoning))


def _end_of_thought(text: str) -> int:
    if opening := _OPENING.match(text):
        closing = f"</{opening[1]}>" if opening[1] else f"[/{opening[2]}]"
        _, closed, answer = text.partition(closing)
        return len(text) - len(answer.lstrip()) if closed else len(text)
    # Some templates write the opening tag into the prompt. A quoted tag, or a later pair, is the model's text.
    lone = _LONE_CLOSING.search(text)
    return lone.end() if lone and "<think>" not in text[: lone.start()] else 0


def with_inline_reasoning(message: Message) -> Message:
    """The inverse of `without_inline_reasoning`."""
    if not message.reasoning or message.reasoning[0].get("type") != INLINE:
        return message
    thought, *others = message.reasoning
    return replace(message, content=thought["text"] + message.content, reasoning=tuple(others))
