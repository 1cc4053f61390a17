"""Which messages a worker had before it, or could have had back, for the `carriage` measure."""

import re

from verifier.numbers.answers import appears, lowercase
from verifier.values import Object

CARRIAGES = ("raw", "brief", "recoverable", "absent")
_ESCAPE = re.compile(r"\\[nrt]")


class Window:
    """The context that some events leave. They have been replayed already, so their ids are sound."""

    def __init__(self, events: list[Object]) -> None:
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
                removed = set(event["remove"])
                context = [number for number in context if number not in removed]
                if event["insert"]:
                    context[event["at"] : event["at"]] = event["insert"]
        shown = set(context)
        reached = set(shown)
        for number in reversed(logged):  # A message holds only earlier ones, so one pass finds them all.
            if number in reached:
                reached.update(logged[number].get("holds") or ())
        self._texts: dict[str, list[str]] = {"raw": [], "brief": [], "recoverable": []}
        for number in reached:
            message = logged[number]
            carriage = "brief" if message.get("aside") else "raw"
            texts = self._texts[carriage if number in shown else "recoverable"]
            texts.append(lowercase(message.get("content")))
            texts += [_ESCAPE.sub(" ", lowercase(call["arguments"])) for call in message.get("calls") or ()]

    def carriage(self, value: str) -> str:
        sought = lowercase(value)
        for carriage, texts in self._texts.items():
            if any(appears(text, sought) for text in texts if sought in text):
                return carriage
        return "absent"
