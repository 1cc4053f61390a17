"""What the two wire formats have in common."""

import json
import re
import threading
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from harness.canonical import Json
from harness.errors import BadInput
from harness.protocol.worker import Profile
from harness.session.messages import Message, ToolSchema
from harness.session.model import Reply, Usage
from harness.workers.providers.outside import obj

MAX_COUNT = 20_000_000
"""More tokens than any one call can use."""

_RESERVED = re.compile(
    r"models?|fallbacks|messages|system|tools|functions|stream(_options)?"  # what is asked, and of whom
    r"|max_(\w+_)?tokens|(n|num)_predict"  # each server's names for the cap
    r"|n|n_cmpl|best_of|use_beam_search",  # more than one reply
    re.IGNORECASE,
)

as_text = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Wire(Protocol):
    call_id: re.Pattern[str]
    """The call ids that the API takes back."""

    def headers(self, key: str) -> dict[str, str]: ...

    def request(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> str:
        """The body, as JSON text."""

    def assemble(self, events: list[str]) -> Json:
        """The body that a stream stands for: a reply, an error, or `{}` if the stream broke off."""

    def reply(self, body: Json) -> Reply | None:
        """None if the body holds no reply."""


class Encoder(threading.local):
    """Writes a list as JSON. Each request repeats its thread's last one, so only new items are encoded."""

    def __init__(self, encode: Callable[[Any], Json]) -> None:
        self._encode = encode
        self._last: dict[int, tuple[object, str]] = {}
        """By identity. Holding each item keeps its id from being used again."""

    def __call__(self, items: Sequence[object]) -> str:
        known = [self._last.get(id(item)) or (item, as_text(self._encode(item))) for item in items]
        self._last = dict(zip(map(id, items), known, strict=True))
        return f"[{','.join([text for _, text in known])}]"


def settings(profile: Profile, own: Json) -> Json:
    """The fields of every request. `extra_body` may add to them, but never change or get round them."""
    sampling = {"temperature": profile.temperature, "top_p": profile.top_p}
    fields = {"model": profile.name, "stream": profile.stream, **own}
    fields |= {name: value for name, value in sampling.items() if value is not None}
    for name, value in profile.extra_body.items():
        ours = fields.get(name)
        joins = isinstance(ours, dict) and isinstance(value, dict) and not ours.keys() & value.keys()
        if _RESERVED.fullmatch(name) or (name in fields and not joins):
            raise BadInput(
                f"the profile's extra_body sets {name!r}, which the harness controls; remove it "
                "(the cap is max_output, and every request asks one model for one reply)"
            )
        fields[name] = obj(ours) | obj(value) if joins else value
    return fields


def results_first(messages: Sequence[Message]) -> list[Message]:
    """Both APIs want tool results straight after their calls, so a notice among them moves behind them."""
    ordered: list[Message] = []
    slot = 0
    for message in messages:
        if message.role == "tool" and slot:
            ordered.insert(slot, message)
            slot += 1
        else:
            ordered.append(message)
            if message.role == "assistant":
                slot = len(ordered)
    return ordered


def tool_name(name: str) -> str:
    """A name that the APIs take back, whatever the model made up."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name[:64]) or "_"


def argument_text(value: Any) -> str:
    """Arguments as text, whether they came as text, as a value or not at all."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def are_counts(*values: Any) -> bool:
    return all(type(value) is int and 0 <= value <= MAX_COUNT for value in values)


def optional(fields: Json, name: str) -> Any:
    """A count that may be absent or null."""
    return 0 if fields.get(name) is None else fields[name]


def believed(input: Any, cached: Any, cache_write: Any, output: Any, reasoning: Any) -> Usage | None:
    """Usage, unless it cannot be true. No call is free: a server that says so has not counted."""
    if not are_counts(input, cached, cache_write, output, reasoning) or reasoning > output:
        return None
    usage = Usage(input, cached, cache_write, output, reasoning)
    return usage if usage.tokens else None
