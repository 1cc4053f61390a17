"""Which messages a worker had before it, or could have had back, for the `carriage` measure."""

import re

from verifier.numbers.answers import AnswerRule
from verifier.numbers.messages import arguments_of, edited, text_of
from verifier.values import Object

CARRIAGES = ("raw", "brief", "recoverable", "absent")
_ESCAPE = re.compile(r"\\[nrt]")


class Window:
    """The context that some events leave. They have been replayed already, so their ids are sound."""

    def __init__(self, events: list[Object], rule: AnswerRule) -> None:
        logged: dict[int, Object] = {}
        context: list[int] = []
        for event in events:
            if event["type"] == "session":
                context = []
            elif event["type"] == "message":
                logged[event["id"]] = event
                if not event.get("aside"):
                    context.append(event["id"])
            elif event["type"] == "edit":
                context = edited(context, event)
        shown = set(context)
        reached = set(shown)
        for number in reversed(logged):  # A message holds only earlier ones, so one pass finds them all.
            if number in reached:
                reached.update(logged[number].get("holds") or ())
        self._rule = rule
        self._carriages: dict[str, str] = {}  # By value, which several measures ask about.
        self._texts: dict[str, list[str]] = {"raw": [], "brief": [], "recoverable": []}
        for number in reached:
            message = logged[number]
            carriage = "brief" if message.get("aside") else "raw"
            texts = self._texts[carriage if number in shown else "recoverable"]
            texts.append(rule.fold(text_of(message)))
            texts += [_ESCAPE.sub(" ", rule.fold(arguments)) for arguments in arguments_of(message)]

    def carriage(self, value: str) -> str:
        if value not in self._carriages:
            self._carriages[value] = self._first_to_state(self._rule.fold(value))
        return self._carriages[value]

    def _first_to_state(self, sought: str) -> str:
        for carriage, texts in self._texts.items():
            if any(self._rule.stands(sought, text) for text in texts):
                return carriage
        return "absent"
