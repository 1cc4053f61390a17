"""Measures: a small vocabulary that turns a cell's events and gold into numbers. See docs/format/measures.md."""

import math
from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, JsonValue, model_validator

from harness.numerals import LARGEST
from harness.protocol.base import FieldError, Spec, added
from harness.text import choices

Path = tuple[str | int, ...]
Where = dict[str, JsonValue]
"""Maps a dotted event field, or a measure's name, to a condition."""

OPERATIONS: dict[str, tuple[str, ...]] = {
    "count": ("distinct", "followed_by"),
    "sum": ("where",),
    "max": ("where",),
    "min": ("where",),
    "match": ("where", "after", "pick", "outcome", "against", "recorded"),
    "record": ("recorded", "outcome", "against"),
    "carriage": ("where", "after", "pick", "against", "carried", "outcome"),
    "find": ("where", "scoped"),
    "f1": ("where",),
    "recall": ("where",),
    "ratio": (),
    "all": (),
}
"""Each operation, with the options that it takes."""

TESTS = ("in", "not", "contains", "at_least", "at_most", "gold", "among")
DEFAULTS = {
    "match": {"pick": "last", "outcome": "correct", "against": "value"},
    "record": {"outcome": "correct", "against": "value"},
    "carriage": {"pick": "last", "against": "value"},
}
Outcome = Literal["correct", "wrong", "unanswered", "unformed"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
COST_FIELDS = ("tokens", "usd", "input", "cached", "cache_write", "output", "reasoning")
Carriage = Literal["raw", "brief", "recoverable", "absent"]


class FollowedBy(Spec):
    """Keeps an event only if a later one meets `where` and has the same value in the field `same`."""

    where: Where
    same: str


class Recorded(Spec):
    """Where a worker's records are: the events, the field that names each, and the field with its value."""

    where: Where
    key: str
    value: str


class Measure(Spec):
    """A number or null for each cell. It has exactly one operation."""

    count: Where | None = None
    sum: str | None = None
    max: str | None = None
    min: str | None = None
    match: str | None = None
    record: str | None = None
    carriage: str | None = None
    find: str | None = None
    f1: str | None = added(None)
    recall: str | None = added(None)
    ratio: Annotated[list[str], Field(min_length=2, max_length=2)] | None = None
    all: Annotated[Where, Field(min_length=1)] | None = None

    where: Where | None = None
    distinct: str | None = None
    followed_by: FollowedBy | None = None
    after: Where | None = None
    pick: Literal["first", "last", "all"] | None = None
    outcome: Outcome | None = None
    against: str | None = None
    recorded: Recorded | None = None
    carried: Carriage | None = None
    scoped: Annotated[int, Field(ge=1)] | None = None

    only_if: Where | None = None
    range: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None
    label: str | None = None
    of: str | None = added(None)
    """A judge. The measure reads the log of its verdict on the cell, in place of the cell's own."""

    @property
    def operation(self) -> str:
        return next(name for name in OPERATIONS if getattr(self, name) is not None)

    @property
    def counts_right_answers(self) -> bool:
        return self.match is not None and self.outcome == "correct"

    @property
    def is_cost(self) -> bool:
        return (self.sum or self.max or self.min) in COST_FIELDS

    @property
    def limits(self) -> tuple[float, float] | None:
        """The least and the most that a cell can score, where they are known."""
        if self.range:
            return self.range[0], self.range[1]
        return (0.0, 1.0) if self.all else None

    @property
    def needs(self) -> dict[str, str]:
        """The measures that this one reads, each with the field that names it."""
        return {name: field for field in ("only_if", "all", "ratio") for name in getattr(self, field) or ()}

    @model_validator(mode="before")
    @classmethod
    def _fill_defaults(cls, data: Any) -> Any:
        for operation, defaults in DEFAULTS.items():
            if isinstance(data, dict) and data.get(operation) is not None:
                return data | {key: value for key, value in defaults.items() if data.get(key) is None}
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [name for name in OPERATIONS if getattr(self, name) is not None]
        if len(given) != 1:
            found = " and ".join(given) or "no operation"
            raise FieldError((), f"has {found}; give exactly one of {', '.join(OPERATIONS)}")
        takes = OPERATIONS[self.operation]
        for option in sorted({name for options in OPERATIONS.values() for name in options} - set(takes)):
            if getattr(self, option) is not None:
                misplaced = (self.operation, option) == ("count", "where")
                remedy = "put the conditions under count" if misplaced else "remove it"
                raise FieldError((option,), f"does not apply to {self.operation}; {remedy}")
        if "where" in takes and self.where is None:
            raise FieldError((), f"{self.operation} needs where to choose events, such as {{type: message}}")
        if self.record is not None and self.recorded is None:
            raise FieldError((), "record needs recorded, to say which events hold the records")
        if self.carriage is not None and self.carried is None:
            raise FieldError((), "carriage needs carried: raw, brief, recoverable or absent")
        if self.carriage is not None and self.pick == "all":
            raise FieldError(("pick",), "carriage is about one request; pick first or last")
        if self.of is not None and (self.operation != "count" or self.needs):
            raise FieldError(("of",), "goes only with count, and with no only_if")
        if self.range and not -LARGEST <= self.range[0] < self.range[1] <= LARGEST:
            raise FieldError(("range",), "must be [low, high], with low below high and both within ±1e100")
        for field in ("count", "where", "after", "all", "only_if"):
            for key, condition in (getattr(self, field) or {}).items():
                _check_condition(condition, (field, key), numeric=field in ("all", "only_if"))
        for field, rule in (("followed_by", self.followed_by), ("recorded", self.recorded)):
            for key, condition in (rule.where if rule else {}).items():
                _check_condition(condition, (field, "where", key), numeric=False)
        return self


def _check_scalar(value: Any, path: Path, numeric: bool) -> None:
    if isinstance(value, list | dict):
        raise FieldError(path, "must be a single value; for one of several, write {in: [a, b]}")
    if isinstance(value, float) and not math.isfinite(value):
        raise FieldError(path, "must be a finite number")
    if numeric and isinstance(value, bool | str):
        raise FieldError(path, f"is {value!r}, but a measure is a number; write a number, such as 1 for true")


def _check_condition(condition: Any, path: Path, numeric: bool) -> None:
    if not isinstance(condition, dict):
        _check_scalar(condition, path, numeric)
        return
    if not condition:
        raise FieldError(path, f"is empty; give a value, or one of {', '.join(TESTS)}")
    for test, operand in condition.items():
        at = (*path, test)
        require_known(
            test, [t for t in TESTS if not (numeric and t in ("contains", "among"))], "condition", at
        )
        if test == "not":
            _check_condition(operand, at, numeric)
        elif test == "in":
            if not isinstance(operand, list) or not operand:
                raise FieldError(at, "must be a list of values, such as [a, b]")
            for index, item in enumerate(operand):
                _check_scalar(item, (*at, index), numeric)
        elif test in ("contains", "gold", "among"):
            texts = operand if test == "contains" and isinstance(operand, list) else [operand]
            if not texts or not all(isinstance(text, str) and text for text in texts):
                raise FieldError(at, "must be text; put it in quotes")
        elif type(operand) not in (int, float) or not abs(operand) <= LARGEST:
            raise FieldError(at, "must be a number")


def require_known(name: str, known: Collection[str], kind: str, path: Path) -> None:
    """Blames `path` unless `name` is known, and suggests the nearest name."""
    if name not in known:
        remedy = choices(name, known) if known else f"define that {kind} first"
        raise FieldError(path, f"there is no {kind} {name!r}; {remedy}")


def in_order(measures: Mapping[str, Measure]) -> list[str]:
    """The names, each after all that it reads."""
    return list(TopologicalSorter({name: measures[name].needs for name in sorted(measures)}).static_order())


def read_by(name: str, measures: Mapping[str, Measure]) -> set[str]:
    """A measure, and all that it depends on."""
    found, waiting = {name}, [name]
    while waiting:
        new = measures[waiting.pop()].needs.keys() - found
        found |= new
        waiting += new
    return found


def check_measures(measures: Mapping[str, Measure]) -> None:
    """Every measure that another reads must exist, and none may depend on itself."""
    for name, measure in measures.items():
        for needed, field in measure.needs.items():
            require_known(needed, measures, "measure", ("measures", name, field))
            if measures[needed].of is not None:
                raise FieldError(
                    ("measures", name, field), f"reads {needed}, which is a judge's; claim that one itself"
                )
    try:
        in_order(measures)
    except CycleError as error:
        cycle = error.args[1][::-1]
        message = f"depends on itself ({' → '.join(cycle)}); compute one of these from events instead"
        raise FieldError(("measures", cycle[0]), message) from None
