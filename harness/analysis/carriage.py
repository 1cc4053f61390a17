"""Where a value stood when a request was made, read from the event log. See docs/measures.md."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from harness.analysis.answers import lower, stands
from harness.analysis.conditions import field
from harness.canonical import Json

_ESCAPE = re.compile(r"\\[nrt]")


class Context:
    """The worker's context, followed event by event. It never raises, whatever the events hold."""

    def __init__(self) -> None:
        self.messages: dict[int, Json] = {}
        self.ids: list[int] = []

    def follow(self, event: Json) -> None:
        kind, number = field(event, "type"), field(event, "id")
        if kind == "session":
            self.ids = []
        elif kind == "message" and type(number) is int:
            self.messages[number] = event
            if not event.get("aside"):
                self.ids = [*self.ids, number]
        elif kind == "edit":
            gone, at = set(self._known(event.get("remove"))), event.get("at")
            kept = [number for number in self.ids if number not in gone]
            at = at if type(at) is int else 0
            self.ids = kept[:at] + self._known(event.get("insert")) + kept[at:]

    def carriers(self) -> dict[str, list[int]]:
        """The messages of each kind of carriage, in the order that they are tried."""
        briefs = [number for number in self.ids if self.messages[number].get("aside")]
        held: dict[int, None] = {}
        waiting = list(self.ids)
        while waiting:
            found = [n for n in self._known(self.messages[waiting.pop()].get("holds")) if n not in held]
            held |= dict.fromkeys(found)
            waiting += found
        raw = [number for number in self.ids if not self.messages[number].get("aside")]
        return {"raw": raw, "brief": briefs, "recoverable": list(held)}

    def carriage(self, values: Sequence[str]) -> list[str]:
        texts = {
            kind: "\n".join(wording(self.messages[number]) for number in numbers)
            for kind, numbers in self.carriers().items()
        }
        return [next((kind for kind in texts if states(texts[kind], value)), "absent") for value in values]

    def _known(self, ids: Any) -> list[int]:
        return [n for n in ids if type(n) is int and n in self.messages] if isinstance(ids, list) else []


def wording(message: Json) -> str:
    """A message's content and the arguments of its calls, lowercased. Reasoning is no part of it."""
    calls = message.get("calls")
    arguments = [field(call, "arguments") for call in calls] if isinstance(calls, list) else []
    return "\n".join([lower(message.get("content")), *(_ESCAPE.sub(" ", lower(text)) for text in arguments)])


def states(text: str, value: str) -> bool:
    return stands(lower(value), text, "", None)


def before(events: Sequence[Json], place: int) -> Context:
    context = Context()
    for event in events[:place]:
        context.follow(event)
    return context


class Stall(NamedTuple):
    """What became of the text that a cell's next step needed."""

    step: int
    steps: int
    needs: str
    stated: list[Json]
    """Every message that held it."""
    removed: tuple[int, Json] | None
    """The number and the event of the edit after which no message in the context held it, if one did that."""
    carriage: str
    """At the last request."""
    request: Json | None


def stall(events: Sequence[Json]) -> Stall | None:
    """For a cell whose last `progress` event names something that the next step needs."""
    last = next(_backwards(events, "progress"), None)
    if last is None or not isinstance(needs := last.get("needs"), str):
        return None
    stated = [event for event in events if event["type"] == "message" and states(wording(event), needs)]
    holders, context = {message["id"] for message in stated}, Context()
    removed, request, asked = None, None, len(events)
    for place, event in enumerate(events):
        had = not holders.isdisjoint(context.ids)
        context.follow(event)
        if not holders.isdisjoint(context.ids):
            removed = None
        elif had and event["type"] == "edit":
            removed = place + 1, event
        if event["type"] == "request" and "ids" not in event:
            request, asked = event, place
    carriage = before(events, asked).carriage([needs])[0]
    return Stall(last["step"], last["steps"], needs, stated, removed, carriage, request)


def _backwards(events: Sequence[Json], kind: str) -> Iterator[Json]:
    return (event for event in reversed(events) if event["type"] == kind)
