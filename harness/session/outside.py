"""The world outside the harness, as a cell meets it: live, or played back from an event log."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from harness.canonical import Json, canonical
from harness.session.endings import Ended
from harness.session.sandbox import Sandbox


class Outside:
    """Live. `sandbox` is None in a study that runs no code."""

    def __init__(self, sandbox: Sandbox | None = None) -> None:
        self.sandbox = sandbox

    def result(self, kind: str, request: Json, compute: Callable[[], Any]) -> Any:
        return compute()


class Playback(Outside):
    """Answers from an attempt's `recorded` events, in order. It has no sandbox, and computes nothing."""

    def __init__(self, events: Iterable[Json]) -> None:
        super().__init__()
        self._recorded = deque(event for event in events if event["type"] == "recorded")

    def result(self, kind: str, request: Json, compute: Callable[[], Any]) -> Any:
        event = self._recorded.popleft() if self._recorded else {}
        if event.get("kind") != kind or canonical(event.get("request")) != canonical(request):
            raise Ended("tool_error", f"the recording has no such {kind} request at this point")
        return event["result"]
