"""A cell's event log, and the states that it can end in."""

from typing import Any, NamedTuple

from harness.canonical import Json, canonical, sha256
from harness.deposit.disk import Lines

FORMAT = 1

GRADED = frozenset(
    {"completed", "gave_up", "no_progress", "turn_limit", "token_limit", "time_limit"}
    | {"truncated", "malformed", "overflow", "refused", "rule_broken"}
)
"""The worker finished or failed, and is scored as it stands."""
LOST = frozenset({"provider_error", "tool_error", "grader_error", "crashed"})
"""The infrastructure failed. Each uses one of the protocol's attempts; `interrupted` and `stopped` use none."""


class Logged(NamedTuple):
    digest: str
    size: int


class EventLog:
    """Events in order, kept in memory for grading and, unless this is a replay, on disk."""

    def __init__(self, file: Lines | None = None, *, durable: bool = False) -> None:
        self.events: list[Json] = []
        self.size = 0
        self._file, self._durable = file, durable

    def emit(self, type: str, /, **fields: Any) -> Logged:
        return self.copy({"type": type, **fields})

    def copy(self, event: Json) -> Logged:
        line = self._file.add(event) if self._file else canonical(event)
        self.events.append(event)
        self.size += len(line)
        return Logged(sha256(line), len(line))

    def flush(self) -> None:
        if self._file:
            self._file.flush()
            if self._durable:
                self._file.sync()
