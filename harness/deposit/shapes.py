"""The fields that the harness relies on in a deposit's JSON, checked as a file is read. Others are ignored."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING, fields
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt, ValidationError, create_model

from harness.canonical import Json
from harness.deposit import events
from harness.errors import Refused


class Shape(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)


class Environment(Shape):
    python: str
    git: str | None
    dependencies: dict[str, str]


class Formatted(Shape):
    """All that can be asked of an identity whose format may be a later one."""

    format: int


class Identity(Shape):
    study: str
    lock: str
    mode: Literal["study", "smoke", "imported"]
    rehearsal: bool
    worker: Json | None
    source: str
    weights: dict[str, str] = {}
    environment: Environment


class _Server(Shape):
    model: str
    host: str


class _RunEntry(Shape):
    at: str
    plan: str
    amendments: NonNegativeInt
    source: str
    environment: Environment
    servers: list[_Server] = []


class _LaunchEntry(Shape):
    at: str
    cell: str
    attempt: int


class _EndEntry(_LaunchEntry):
    state: str
    seal: str
    served: list[str]
    judge_served: list[str] = []


class _LookEntry(Shape):
    at: str
    number: int
    verdicts: dict[str, str]
    stop: bool


class SpendEntry(Shape):
    type: Literal["reserve", "settle"]
    cell: str | None
    attempt: int
    call: int
    tokens: NonNegativeInt
    usd: NonNegativeFloat | None


class _Typed(Shape):
    type: str


ByType = Mapping[str, type[Shape]]
LAUNCH_LOG: ByType = {"run": _RunEntry, "launch": _LaunchEntry, "end": _EndEntry, "look": _LookEntry}


@cache
def event_log() -> ByType:
    """The kinds of event that only the harness writes. A plug-in may give the others any fields."""
    kinds = (
        *(events.CellEvent, events.EndEvent, events.SessionEvent, events.ToolsEvent, events.MessageEvent),
        *(events.RequestEvent, events.ToolEvent, events.EditEvent, events.FileEvent, events.RecordedEvent),
        *events.METERED.values(),
    )
    return {kind.type: _shape_of(kind) for kind in kinds}


def _shape_of(kind: Any) -> type[Shape]:
    declared: dict[str, Any] = {
        each.name: (each.type, ... if each.default is MISSING else each.default) for each in fields(kind)
    }
    return create_model(kind.__name__, __base__=Shape, **declared)


def check(value: Json, shape: type[Shape], place: object) -> Json:
    """The value, or a refusal that names the first field that is wrong."""
    try:
        shape.model_validate(value)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        problem = "is missing" if error["type"] == "missing" else error["msg"].removeprefix("Input ")
        field = ".".join(map(str, error["loc"]))
        raise Refused(f"{place}: `{field}` {problem}; restore the file from a copy") from None
    return value


def checked(entries: Iterable[Json], shapes: ByType, path: Path) -> Iterator[Json]:
    """The entries of a log, each held to the shape of its type."""
    for number, entry in enumerate(entries, 1):
        kind = entry.get("type")
        shape = shapes.get(kind, _Typed) if isinstance(kind, str) else _Typed
        yield check(entry, shape, f"{path}:{number}")
