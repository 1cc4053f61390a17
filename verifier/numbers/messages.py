"""The text that events hold, and the context that they leave. What should be text, and is not, is empty."""

from typing import Any

from verifier.values import Object


def as_text(value: Any) -> str:
    return value if type(value) is str else ""


def text_of(event: Object) -> str:
    return text if type(text := event.get("content")) is str else ""


def lines_of(text: str) -> list[str]:
    """Split at each CR LF, LF or CR, and at nothing else."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def arguments_of(message: Object) -> list[str]:
    """The `arguments` of each of a message's `calls`."""
    calls = message.get("calls")
    return (
        [as_text(call.get("arguments")) for call in calls if type(call) is dict]
        if type(calls) is list
        else []
    )


def is_reply(event: Object) -> bool:
    """Whether the event is a `model` message."""
    return event["type"] == "message" and event.get("origin") == "model"


def edited(context: list[int], edit: Object) -> list[int]:
    """The ids in the context after an `edit` event. It has been replayed already, so it is sound."""
    removed = set(edit["remove"])
    kept = [number for number in context if number not in removed]
    if edit["insert"]:
        kept[edit["at"] : edit["at"]] = edit["insert"]
    return kept
