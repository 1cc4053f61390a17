"""Which messages a worker had before it, or could have had back, for the `carriage` measure."""

from verifier.numbers.answers import appears, lowercase
from verifier.values import Object

KINDS = ("raw", "brief", "recoverable", "absent")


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
                context += [] if event.get("aside") else [event["id"]]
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
        self._texts: dict[str, list[str]] = {kind: [] for kind in KINDS[:-1]}
        for number in reached:
            message = logged[number]
            kind = "recoverable" if number not in shown else "brief" if message.get("aside") else "raw"
            self._texts[kind].append(lowercase(message.get("content")))
            for call in message.get("calls") or ():
                arguments = lowercase(call["arguments"])
                self._texts[kind].append(
                    arguments.replace(r"\n", " ").replace(r"\r", " ").replace(r"\t", " ")
                )

    def carriage(self, value: str) -> str:
        sought = lowercase(value)
        for kind, texts in self._texts.items():
            if any(appears(text, sought, "", None) for text in texts):
                return kind
        return "absent"
