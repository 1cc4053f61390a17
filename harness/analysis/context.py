"""The worker's context, rebuilt from the event log, and where a value stood in it. See docs/format/measures.md."""

import re
from collections.abc import Sequence
from typing import Any

from harness.analysis.conditions import field, text_of
from harness.canonical import Json
from harness.matching import Matcher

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
                self.ids.append(number)
        elif kind == "edit":
            gone, at = set(self._logged_ids(event.get("remove"))), event.get("at")
            kept = [number for number in self.ids if number not in gone]
            at = at if type(at) is int else 0
            self.ids = kept[:at] + self._logged_ids(event.get("insert")) + kept[at:]

    def carriage(self, values: Sequence[str], matcher: Matcher) -> list[str]:
        """For each value, the first kind of message that states it, or else `absent`."""
        carriers = {
            "raw": [number for number in self.ids if not self.messages[number].get("aside")],
            "brief": [number for number in self.ids if self.messages[number].get("aside")],
            "recoverable": self._folded(),
        }
        texts = {
            kind: "\n".join(message_text(self.messages[n], matcher) for n in ids)
            for kind, ids in carriers.items()
        }
        return [
            next((kind for kind, text in texts.items() if matcher.stands(value, text)), "absent")
            for value in map(matcher.fold, values)
        ]

    def _folded(self) -> list[int]:
        """The messages that those in the context hold, at any depth."""
        held: dict[int, None] = {}
        waiting = list(self.ids)
        while waiting:
            found = [n for n in self._logged_ids(self.messages[waiting.pop()].get("holds")) if n not in held]
            held |= dict.fromkeys(found)
            waiting += found
        return list(held)

    def _logged_ids(self, ids: Any) -> list[int]:
        return [n for n in ids if type(n) is int and n in self.messages] if isinstance(ids, list) else []


def message_text(message: Json, matcher: Matcher) -> str:
    """A message's content and the arguments of its calls, folded. Reasoning is no part of it."""
    calls = message.get("calls")
    arguments = [field(call, "arguments") for call in calls] if isinstance(calls, list) else []
    content, *others = (matcher.fold(text_of(text)) for text in (message.get("content"), *arguments))
    return "\n".join([content, *(_ESCAPE.sub(" ", text) for text in others)])


def context_before(events: Sequence[Json], place: int) -> Context:
    context = Context()
    for event in events[:place]:
        context.follow(event)
    return context
