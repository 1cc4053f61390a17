"""The world outside the harness, as a cell meets it: live, or played back from an event log."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from harness.canonical import Json, canonical
from harness.session.endings import Ended
from harness.session.sandbox import Sandbox

Lend = Callable[[str, str, str], Json | None]
"""From a cell, a purpose and a prompt to the reply that a control cell got, if one did. See reuse.py."""


class Outside:
    """Live. `sandbox` is None in a study that runs no code."""

    def __init__(self, sandbox: Sandbox | None = None, lender: Lend = lambda *_: None) -> None:
        self.sandbox, self.lender = sandbox, lender

    def result(self, kind: str, request: Json, compute: Callable[[], Any]) -> Any:
        return compute()


class Playback(Outside):
    """Answers from an attempt's `recorded` events, in order. It has no sandbox, and computes nothing."""

    def __init__(self, events: Sequence[Json]) -> None:
        said = {event["id"]: event["content"] for event in events if event["type"] == "message"}
        loans = {(e["purpose"], said[e["asked"]]): e for e in events if e["type"] == "reuse"}
        super().__init__(lender=lambda _, purpose, prompt: loans.get((purpose, prompt)))
        self._recorded = deque(event for event in events if event["type"] == "recorded")

    def result(self, kind: str, request: Json, compute: Callable[[], Any]) -> Any:
        event = self._recorded.popleft() if self._recorded else {}
        if event.get("kind") != kind or canonical(event.get("request")) != canonical(request):
            raise Ended("tool_error", f"the recording has no such {kind} request at this point")
        return event["result"]
