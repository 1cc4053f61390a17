"""A cell's event log while it is being written, and the states that an attempt can end in."""

from typing import Any, NamedTuple

from harness.canonical import Json, canonical, sha256
from harness.deposit.disk import Lines
from harness.deposit.events import Event

GRADED = frozenset(
    {"completed", "gave_up", "no_progress", "turn_limit", "token_limit", "time_limit"}
    | {"truncated", "malformed", "overflow", "refused", "rule_broken"}
)
"""The worker finished or failed, and is scored as it stands."""
LOST = frozenset({"provider_error", "tool_error", "grader_error", "crashed"})
"""The infrastructure failed. Each uses one of the protocol's attempts; `interrupted` and `stopped` use none."""
STATES = GRADED | LOST | {"interrupted", "stopped"}


class LoggedLine(NamedTuple):
    digest: str
    size: int


class EventLog:
    """Events in order, kept in memory for grading and, unless this is a replay, on disk."""

    def __init__(self, file: Lines | None = None, *, durable: bool = False) -> None:
        self.events: list[Json] = []
        self.size = 0
        self._file, self._durable = file, durable

    def record(self, event: Event) -> LoggedLine:
        return self.append(event.as_json())

    def emit(self, type: str, /, **fields: Any) -> LoggedLine:
        """An event of a plug-in's own making."""
        return self.append({"type": type, **fields})

    def append(self, event: Json) -> LoggedLine:
        is_stored = event["type"] == "message" and "stored" in event
        written = {name: value for name, value in event.items() if name != "content"} if is_stored else event
        line = self._file.add(written) if self._file else canonical(written)
        self.events.append(event)
        self.size += len(line)
        return LoggedLine(sha256(line), len(line) + (len(event["content"].encode()) if is_stored else 0))

    def flush(self) -> None:
        if self._file:
            self._file.flush()
            if self._durable:
                self._file.sync()
