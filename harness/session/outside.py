"""The world outside a cell, as the cell meets it: live, or played back from an event log."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from harness.canonical import Json, canonical
from harness.deposit.events import RecordedEvent
from harness.session.endings import Ended
from harness.session.sandbox import Sandbox

Logs = Mapping[str, Sequence[Json]]
"""Event logs, by the id of their cell."""


class Outside:
    """Live. `sandbox` is None in a study that runs no code. `earlier` has the logs that this cell may read."""

    def __init__(self, sandbox: Sandbox | None = None, earlier: Logs | None = None) -> None:
        self.sandbox, self.earlier = sandbox, earlier or {}

    def result(self, kind: str, request: Json, compute: Callable[[], Any]) -> Any:
        return compute()


class Playback(Outside):
    """Answers from an attempt's `recorded` events, in order. It has no sandbox, and computes nothing."""

    def __init__(self, events: Sequence[Json], earlier: Logs) -> None:
        super().__init__(earlier=earlier)
        self._recorded = deque(RecordedEvent.among(events))

    def result(self, kind: str, request: Json, compute: Callable[[], Any]) -> Any:
        event = self._recorded.popleft() if self._recorded else None
        if event is None or event.kind != kind or canonical(event.request) != canonical(request):
            raise Ended("tool_error", f"the recording has no such {kind} request at this point")
        return event.result
