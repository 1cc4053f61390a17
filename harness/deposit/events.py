"""Every kind of event that the harness logs. docs/format/deposit.md says what each field means.

A field that has a default is left out of the log while it has that value. Measures read events as plain JSON,
since a plug-in may log kinds of its own.
"""

from collections.abc import Iterable, Iterator
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, ClassVar, Literal, Self, dataclass_transform

from harness.canonical import Json
from harness.errors import Refused


@dataclass_transform(kw_only_default=True, field_specifiers=(field,))
class _Record:
    """Makes each subclass a dataclass with keyword fields."""

    _defaults: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        declared = fields(dataclass(kw_only=True)(cls))  # type: ignore[arg-type]
        cls._defaults = {each.name: each.default for each in declared}


class Event(_Record):
    type: ClassVar[str]
    session: str | None = None
    channel: str | None = None

    def as_json(self) -> Json:
        defaults = self._defaults
        given = {name: value for name, value in vars(self).items() if value != defaults[name]}
        return {"type": self.type, **given}

    @classmethod
    def read(cls, event: Json) -> Self:
        for name, default in cls._defaults.items():
            if default is MISSING and name not in event:
                raise Refused(f"a {cls.type} event has no {name}; restore its log from a copy")
        return cls(**{name: event[name] for name in cls._defaults if name in event})

    @classmethod
    def among(cls, events: Iterable[Json]) -> Iterator[Self]:
        """The events of this kind in a log."""
        return (cls.read(event) for event in events if event["type"] == cls.type)


# The frame of an attempt


class CellEvent(Event):
    type = "cell"
    format: int
    cell: str
    arm: str
    arm_sha256: str
    attempt: int
    plan: str


class EndEvent(Event):
    type = "end"
    state: str
    detail: str


class AuditEvent(Event):
    type = "audit"
    before: str
    files: int
    values: int
    carried: list[str]
    found: list[Json]
    skipped: list[str] | None = None


# The conversation


class SessionEvent(Event):
    type = "session"
    tools: list[Json]


class ToolsEvent(Event):
    type = "tools"
    tools: list[Json]


class MessageEvent(Event):
    type = "message"
    id: int
    role: str
    origin: str
    content: str
    calls: list[Json] | None = None
    call_id: str | None = None
    tool: str | None = None
    error: bool = False
    reasoning: list[Json] | None = None
    aside: bool = False
    holds: list[int] | None = None
    stored: str | None = None
    """The file of the corpus that has its content, which the line on disk then leaves out."""


class EditEvent(Event):
    type = "edit"
    channel: str | None = field()
    """Always logged. It is null for an outside agent's own edit."""
    action: str
    remove: list[int]
    insert: list[int]
    at: int


class SteerEvent(Event):
    type = "steer"
    action: Literal["mark", "unmark", "protect", "unprotect", "rebrief", "refold", "reboundary", "lapse"]
    name: str
    ids: list[int]


class RequestEvent(Event):
    type = "request"
    purpose: str
    messages: int
    sha256: str
    ids: list[int] | None = None
    tools: list[Json] | None = None
    settings: Json | None = None
    envelope: Json | None = None


class ToolEvent(Event):
    type = "tool"
    name: str
    call_id: str
    arguments: Json | None
    error: bool


# What was spent. Each of these settles one entry of the spend journal.


class ChargeEvent(Event):
    type = "charge"
    call: int
    tokens: int
    usd: float | None


class UsageEvent(ChargeEvent):
    type = "usage"
    purpose: str
    input: int
    cached: int
    cache_write: int
    output: int
    reasoning: int
    estimated: bool
    unknown: bool
    stop: Literal["stop", "tool_calls", "length", "refusal"]
    served: str
    seconds: float
    billed: float | None = None
    response: Json | None = None


class FaultEvent(ChargeEvent):
    type = "fault"
    kind: str
    detail: str


class PingEvent(ChargeEvent):
    type = "ping"
    kind: str | None


METERED = {kind.type: kind for kind in (ChargeEvent, UsageEvent, FaultEvent, PingEvent)}


class ReuseEvent(Event):
    """A side call that was not made again, because a control cell had its reply."""

    type = "reuse"
    asked: int
    lender: str
    content: str
    purpose: str
    stop: str
    input: int
    cached: int
    cache_write: int
    output: int
    tokens: int
    usd: float | None


# What channels did


class MemoryEvent(Event):
    type = "memory"
    action: str
    address: str | None = None
    query: str | None = None
    hits: list[str] | None = None
    round: int | None = None
    context_tokens: int | None = None


class MemoryReadEvent(MemoryEvent):
    address: str | None = field()
    """Always logged. It is null if nothing was found."""


class AgentMemoryEvent(Event):
    type = "agent_memory"
    action: Literal["carried", "written", "deleted"]
    path: str
    content: str | None


class SurfacingEvent(Event):
    type = "surfacing"
    address: str
    score: float | None


class RankingEvent(Event):
    type = "ranking"
    options: Json
    standout: float | None
    top: float
    responders: int
    eligible: int
    passed: bool
    offered: list[str]


class HintEvent(Event):
    type = "hint"
    trigger: str
    scorer: str
    rehearsal: bool
    asked: int
    scored: int
    skipped: bool
    failure: str | None


class EvidenceEvent(Event):
    type = "evidence"
    stage: str
    content: str


class SourceEvent(Event):
    type = "source"
    memory: str
    source: str
    text_sha256: str


class IngestEvent(Event):
    type = "ingest"
    history_sha256: str
    documents: int
    seconds: float
    state: str


class ShareEvent(Event):
    """A cell's part of the ingest that it shares with others."""

    type = "share"
    lender: str
    state: str
    cells: int
    tokens: float
    usd: float | None
    seconds: float
    unknown: bool


class RetrievalEvent(Event):
    type = "retrieval"
    query: str
    found: int
    shown: int
    context_tokens: int
    seconds: float
    sources: list[str] | None


# What workloads did, and how the work was judged


class FileEvent(Event):
    type = "file"
    path: str
    sha256: str | None
    content: str | None


class RecordedEvent(Event):
    type = "recorded"
    kind: str
    request: Json
    result: Any


class CheckEvent(Event):
    type = "check"
    stage: str
    name: str
    by: Literal["judge", "grader"]
    passed: bool


class GraderCheckEvent(CheckEvent):
    naive_fails: bool
    reason: str | None


class RewardEvent(Event):
    type = "reward"
    stage: str
    value: float
    share: float
    others: Json | None = None


class SnapshotEvent(Event):
    type = "snapshot"
    action: Literal["take", "fork"]
    sha256: str


class ProgressEvent(Event):
    type = "progress"
    step: int
    steps: int
    needs: str | None


class TurnEvent(Event):
    type = "turn"
    number: int
    calls: list[Any]


class ObservationEvent(Event):
    type = "observation"
    name: str
    value: float | None
    lines: list[int]
    others: Json | None = None


TYPES = frozenset(kind.type for kind in (*Event.__subclasses__(), *METERED.values()))
