"""The world outside a cell, as the cell meets it: live, or played back from an event log."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from harness.canonical import Json, canonical
from harness.deposit.events import MessageEvent, RecordedEvent, RequestEvent, ShareEvent
from harness.errors import HarnessError
from harness.protocol.worker import EMBEDDER, MEMORY
from harness.session.endings import Ended
from harness.session.sandbox import Sandbox

Logs = Mapping[str, Sequence[Json]]
"""Event logs, by the id of their cell."""


class Ingested(NamedTuple):
    """Where a memory system's state is, and this cell's share of its making. The ingest itself has none."""

    folder: Path
    share: ShareEvent | None = None


class SystemCall(NamedTuple):
    """A call that a memory system once made."""

    request: RequestEvent
    messages: list[MessageEvent]


class Outside:
    """Live. `sandbox` is None in a study that runs no code. `earlier` has the logs that this cell may read."""

    def __init__(
        self, sandbox: Sandbox | None = None, earlier: Logs | None = None, ingested: Ingested | None = None
    ) -> None:
        self.sandbox, self.earlier, self.ingested = sandbox, earlier or {}, ingested

    def calls_for_next_result(self) -> list[SystemCall]:
        """Those that a replay must make itself, since it runs no memory system."""
        return []

    def result(self, kind: str, request: Json, compute: Callable[[], Any]) -> Any:
        return compute()


class Playback(Outside):
    """Answers from an attempt's `recorded` events, in order. It has no sandbox, and computes nothing."""

    def __init__(self, events: Sequence[Json], earlier: Logs, ingested: Ingested | None = None) -> None:
        super().__init__(earlier=earlier, ingested=ingested)
        self._recorded = deque(RecordedEvent.among(events))
        self._calls = list(_calls_before_each_result(events))

    def calls_for_next_result(self) -> list[SystemCall]:
        return self._calls[-len(self._recorded)] if self._recorded else []

    def result(self, kind: str, request: Json, compute: Callable[[], Any]) -> Any:
        event = self._recorded.popleft() if self._recorded else None
        if event is None or event.kind != kind or canonical(event.request) != canonical(request):
            raise Ended("tool_error", f"the recording has no such {kind} request at this point")
        return event.result


class Regrading(Playback):
    """A playback that also runs each code grader again, and notes where its verdicts differ from the log's."""

    def __init__(
        self, events: Sequence[Json], earlier: Logs, ingested: Ingested | None, sandbox: Sandbox
    ) -> None:
        super().__init__(events, earlier, ingested)
        self.sandbox = sandbox
        self.disputes: list[str] = []
        self.unsettled: list[str] = []
        """Why each test that was not run again could not be."""

    def result(self, kind: str, request: Json, compute: Callable[[], Any]) -> Any:
        recorded = super().result(kind, request, compute)
        if kind == "grader":
            self.disputes += _disputes(request["stage"], recorded, compute)
        elif kind == "tests":
            self._test_again(request, recorded["rewards"], compute)
        return recorded

    def _test_again(self, request: Json, rewards: Json, test: Callable[[], Json]) -> None:
        stage = request["stage"]
        if not request["whole"]:
            self.unsettled.append(f"the log does not hold all that the worker changed in {stage}")
            return
        try:
            again = test()["rewards"]
        except (HarnessError, OSError) as error:
            self.unsettled.append(f"{stage} could not be set up here: {error}")
            return
        if again != rewards:
            self.disputes.append(
                f"the tests of {stage} are recorded as {rewards}, but run again they give {again}"
            )


def _disputes(stage: str, recorded: Json, grade: Callable[[], Json]) -> Iterator[str]:
    """A verdict is null for a pass, or else the reason. Reasons may quote what varies, so they are not compared."""
    try:
        again = grade()
    except Ended as ended:
        yield f"the {stage} grader gave verdicts then, but now {ended.detail}"
        return
    for name in sorted(recorded.keys() | again.keys()):
        then, now = (_outcome(verdicts, name) for verdicts in (recorded, again))
        if then != now:
            yield f"the {stage} check {name} is recorded as {then}, but run again it is {now}"


def _outcome(verdicts: Json, name: str) -> str:
    if name not in verdicts:
        return "absent"
    return "passed" if verdicts[name] is None else "failed"


def _calls_before_each_result(events: Sequence[Json]) -> Iterator[list[SystemCall]]:
    messages = {event["id"]: event for event in events if event["type"] == "message"}
    calls: list[SystemCall] = []
    for event in events:
        if event["type"] == "request" and event["purpose"] in (MEMORY, EMBEDDER):
            asked = [MessageEvent.read(messages[number]) for number in event["ids"]]
            calls.append(SystemCall(RequestEvent.read(event), asked))
        elif event["type"] == "recorded":
            yield calls
            calls = []
