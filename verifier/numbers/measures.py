"""Grade a cell from its events and its gold, by docs/measures.md. `_OPERATIONS` has a function for each operation."""

import math
from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter

from verifier.faults import Problem
from verifier.numbers.answers import answers, appears, clean, lowercase, outcome, tidy
from verifier.numbers.carriage import CARRIAGES, Window
from verifier.numbers.conditions import Selection, field_value, holds, scalar_key, select
from verifier.values import Object, is_number

Grades = dict[str, float | None]

_ON_A_GROUP = ("match", "record", "carriage", "find")
_PICKS = {"first": slice(1), "last": slice(-1, None), "all": slice(None)}
_OUTCOMES = ("correct", "wrong", "unanswered")
_CHOICES: dict[str, dict[str, tuple[str | None, ...]]] = {
    "match": {"pick": tuple(_PICKS), "outcome": _OUTCOMES},
    "record": {"outcome": _OUTCOMES},
    "carriage": {"pick": ("first", "last"), "outcome": (None, *_OUTCOMES), "carried": CARRIAGES},
}


class GradedCell:
    """All that a measure may read about one cell."""

    def __init__(self, events: list[Object], gold: Object) -> None:
        self.events = events
        self.vars: Object = gold.get("vars") or {}
        self.grades: Grades = {}
        self.groups: dict[str | None, Object] = {}  # The facts, by group and then by id.
        for key, fact in (gold.get("facts") or {}).items():
            self.groups.setdefault(fact.get("group"), {})[key] = fact
        self._by_type: dict[str, Selection] = {}
        for position, event in enumerate(events):
            self._by_type.setdefault(event["type"], {})[position] = event
        self._selected: dict[str, Selection] = {}  # By WHERE, which measures often share.

    def select(self, where: Object) -> Selection:
        """The events that meet a WHERE. Nearly every one names a type, which spares a scan of the whole log."""
        if (key := repr(where)) not in self._selected:
            typed = type(where.get("type")) is str
            events = self._by_type.get(where["type"], {}) if typed else dict(enumerate(self.events))
            self._selected[key] = select(events, where, self.vars)
        return self._selected[key]

    def satisfies(self, conditions: Object) -> bool:
        return all(holds(self.grades[name], condition, self.vars) for name, condition in conditions.items())


def compile_measures(measures: Object) -> Callable[[list[Object], Object], Grades]:
    """A function from a cell's events and gold to the value of every measure."""
    reads = {
        name: [other for field in ("ratio", "all", "only_if") for other in measure.get(field) or ()]
        for name, measure in measures.items()
    }
    try:
        order = list(TopologicalSorter(reads).static_order())
    except CycleError:
        raise Problem("the measures read each other in a cycle") from None
    operations = {name: _operation(name, measures[name]) for name in order}

    def grade(events: list[Object], gold: Object) -> Grades:
        cell = GradedCell(events, gold)
        for name, operation in operations.items():
            cell.grades[name] = _value(measures[name], operation, cell)
        return cell.grades

    return grade


def _operation(name: str, measure: Object) -> str:
    named = [operation for operation in _OPERATIONS if measure.get(operation) is not None]
    if len(named) != 1:
        raise Problem(f"measure {name}: needs exactly one operation that this verifier knows")
    for option, known in _CHOICES.get(named[0], {}).items():
        if measure.get(option) not in known:
            raise Problem(f"measure {name}: its `{option}` is not one that this verifier knows")
    return named[0]


def _value(measure: Object, operation: str, cell: GradedCell) -> float | None:
    if measure.get("only_if") and not cell.satisfies(measure["only_if"]):
        return None
    if operation in _ON_A_GROUP and measure[operation] not in cell.groups:
        return None
    value = _OPERATIONS[operation](measure, cell)
    return value if is_number(value) else None


def _count(measure: Object, cell: GradedCell) -> int:
    events = cell.select(measure["count"])
    if (rule := measure.get("followed_by")) is not None:
        same, followers = rule["same"], cell.select(rule["where"])
        last = {scalar_key(field_value(event, same)): at for at, event in followers.items()} | {None: -1}
        events = {at: e for at, e in events.items() if at < last.get(scalar_key(field_value(e, same)), -1)}
    if (field := measure.get("distinct")) is not None:
        return len({scalar_key(field_value(event, field)) for event in events.values()} - {None})
    return len(events)


def _amounts(events: Selection, field: str) -> list[float]:
    amounts: list[float] = []
    for event in events.values():
        if is_number(value := field_value(event, field)):
            amounts.append(value)
        elif type(value) in (bool, list):
            amounts.append(len(value) if type(value) is list else int(value))
    return amounts


def _sum(measure: Object, cell: GradedCell) -> float | None:
    events = cell.select(measure["where"])
    amounts = _amounts(events, measure["sum"])
    if events and not amounts:
        return None
    return sum(amounts) if all(type(amount) is int for amount in amounts) else math.fsum(amounts)


def _expected(measure: Object, facts: Object) -> dict[str, str]:
    """The `against` of each fact that is not skipped, by the fact's id."""
    against = measure["against"]
    return {key: fact[against] for key, fact in facts.items() if type(fact.get(against)) is str}


def _records(measure: Object, facts: Object, cell: GradedCell) -> dict[str, str]:
    """The record of each fact that is not skipped, by the fact's id."""
    rule, records = measure["recorded"], {}
    events = cell.select(rule["where"]).values()
    for key in _expected(measure, facts):
        if type(name := facts[key].get("record")) is str:
            first = next((event for event in events if field_value(event, rule["key"]) == name), {})
            records[key] = lowercase(field_value(first, rule["value"]))
    return records


def _picked(measure: Object, cell: GradedCell) -> list[int]:
    """The positions of the candidates that hold the answers."""
    candidates = list(cell.select(measure["where"]))
    if measure.get("after") is not None:
        start = min(cell.select(measure["after"]), default=math.inf)
        candidates = [at for at in candidates if at > start]
    return candidates[_PICKS[measure["pick"]]]


def _answers(cell: GradedCell, picked: list[int]) -> dict[str, str]:
    return answers("\n".join(lowercase(cell.events[at].get("content")) for at in picked))


def _match(measure: Object, cell: GradedCell) -> int:
    facts, given = cell.groups[measure["match"]], _answers(cell, _picked(measure, cell))
    as_recorded = measure.get("recorded") is not None
    expected = _records(measure, facts, cell) if as_recorded else _expected(measure, facts)
    return [outcome(given.get(clean(key)), text) for key, text in expected.items()].count(measure["outcome"])


def _record(measure: Object, cell: GradedCell) -> int:
    facts = cell.groups[measure["record"]]
    records, expected = _records(measure, facts, cell), _expected(measure, facts)
    return [outcome(tidy(text), expected[key]) for key, text in records.items()].count(measure["outcome"])


def _carriage(measure: Object, cell: GradedCell) -> int | None:
    if not (picked := _picked(measure, cell)):
        return None
    window, given = Window(cell.events[: picked[0]]), _answers(cell, picked)
    return sum(
        window.carriage(value) == measure["carried"]
        and measure.get("outcome") in (None, outcome(given.get(clean(key)), value))
        for key, value in _expected(measure, cell.groups[measure["carriage"]]).items()
    )


def _find(measure: Object, cell: GradedCell) -> int:
    texts = [lowercase(event.get("content")) for event in cell.select(measure["where"]).values()]
    found = 0
    for fact in cell.groups[measure["find"]].values():
        value, scope = lowercase(fact.get("value")), lowercase(fact.get("scope"))
        found += any(appears(text, value, scope, measure.get("scoped")) for text in texts if value in text)
    return found


def _ratio(measure: Object, cell: GradedCell) -> float | None:
    above, below = (cell.grades[name] for name in measure["ratio"])
    return above / below if above is not None and below else None


_OPERATIONS: dict[str, Callable[[Object, GradedCell], float | None]] = {
    "count": _count,
    "sum": _sum,
    "max": lambda measure, cell: max(_amounts(cell.select(measure["where"]), measure["max"]), default=None),
    "min": lambda measure, cell: min(_amounts(cell.select(measure["where"]), measure["min"]), default=None),
    "match": _match,
    "record": _record,
    "carriage": _carriage,
    "find": _find,
    "ratio": _ratio,
    "all": lambda measure, cell: int(cell.satisfies(measure["all"])),
}
