"""Grade a cell from its events and its gold, by the measures of docs/measures.md.

An operation is a function that compiles a stored measure into a grader; `_OPERATIONS` lists them.
"""

import math
from collections.abc import Callable, Collection
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

from verifier.faults import Fault, explain
from verifier.numbers.answers import answers, appears, clean, lowercase, outcome, tidy
from verifier.numbers.carriage import KINDS, Window
from verifier.numbers.conditions import condition, getter, scalar_key, where
from verifier.values import Object, canonical, is_number

Grades = dict[str, float | None]
Placed = list[tuple[int, Object]]  # Events, each with its position in the log.
_PICKS = {"first": slice(1), "last": slice(-1, None), "all": slice(None)}
_OUTCOMES = ("correct", "wrong", "unanswered")


class Evidence:
    """All that a measure may read about one cell."""

    def __init__(self, events: list[Object], gold: Object) -> None:
        self.events: Placed = list(enumerate(events))
        self.by_type: dict[str, Placed] = {}
        for placed in self.events:
            self.by_type.setdefault(placed[1]["type"], []).append(placed)
        self.facts: Object = gold.get("facts") or {}
        self.vars: Object = gold.get("vars") or {}
        self.grades: Grades = {}
        self.selected: dict[str, Placed] = {}  # By WHERE, which measures often share.

    def group(self, name: str) -> Object:
        return {key: fact for key, fact in self.facts.items() if fact.get("group") == name}


Grader = Callable[[Evidence], Any]


def compile_measures(measures: Object) -> Callable[[list[Object], Object], Grades]:
    """A function from a cell's events and gold to the value of every measure."""
    reads = {
        name: [other for field in ("ratio", "all", "only_if") for other in measure.get(field) or ()]
        for name, measure in measures.items()
    }
    try:
        order = list(TopologicalSorter(reads).static_order())
    except CycleError:
        raise Fault("the measures read each other in a cycle") from None
    graders = {name: _compile(name, measures) for name in order}

    def grade(events: list[Object], gold: Object) -> Grades:
        cell = Evidence(events, gold)
        for name, grader in graders.items():
            value = grader(cell)
            cell.grades[name] = value if is_number(value) else None
        return cell.grades

    return grade


def _compile(name: str, measures: Object) -> Grader:
    try:
        measure = measures[name]
        operations = [make for field, make in _OPERATIONS.items() if measure.get(field) is not None]
        if len(operations) != 1:
            raise Fault("needs exactly one operation that this verifier knows")
        grader, applies = operations[0](measure), _holds(measure.get("only_if") or {})
    except (Fault, KeyError, TypeError, AttributeError) as error:
        raise Fault(f"measure {name}: {explain(error)}") from None
    return (lambda cell: grader(cell) if applies(cell) else None) if measure.get("only_if") else grader


def _holds(conditions: Object) -> Callable[[Evidence], bool]:
    tests = {name: condition(wanted) for name, wanted in conditions.items()}
    return lambda cell: all(test(cell.grades[name], cell.vars) for name, test in tests.items())


def _select(fields: Object) -> Callable[[Evidence], Placed]:
    """The events that meet a WHERE. Nearly every one names a type, which spares a scan of the whole log."""
    kind = fields["type"] if type(fields.get("type")) is str else None
    rest = {field: wanted for field, wanted in fields.items() if kind is None or field != "type"}
    meets, key = where(rest), canonical(fields)

    def select(cell: Evidence) -> Placed:
        if key not in cell.selected:
            events, gold = cell.events if kind is None else cell.by_type.get(kind, []), cell.vars
            cell.selected[key] = [placed for placed in events if meets(placed[1], gold)] if rest else events
        return cell.selected[key]

    return select


def _followed(select: Callable[[Evidence], Placed], rule: Object) -> Callable[[Evidence], Placed]:
    later, same = _select(rule["where"]), getter(rule["same"])

    def kept(cell: Evidence) -> Placed:
        last = {scalar_key(same(event)): place for place, event in later(cell)} | {None: -1}
        return [(at, event) for at, event in select(cell) if at < last.get(scalar_key(same(event)), -1)]

    return kept


def _count(measure: Object) -> Grader:
    select = _select(measure["count"])
    if measure.get("followed_by") is not None:
        select = _followed(select, measure["followed_by"])
    if measure.get("distinct") is None:
        return lambda cell: len(select(cell))
    get = getter(measure["distinct"])
    return lambda cell: len({scalar_key(get(event)) for _, event in select(cell)} - {None})


def _amounts(events: Placed, get: Callable[[Any], Any]) -> list[float]:
    values = (get(event) for _, event in events)
    amounts = (len(v) if type(v) is list else int(v) if type(v) is bool else v for v in values)
    return [amount for amount in amounts if is_number(amount)]


def _sum(measure: Object) -> Grader:
    select, get = _select(measure["where"]), getter(measure["sum"])

    def total(cell: Evidence) -> float | None:
        events = select(cell)
        amounts = _amounts(events, get)
        if events and not amounts:
            return None
        return sum(amounts) if all(type(amount) is int for amount in amounts) else math.fsum(amounts)

    return total


def _extreme(pick: Callable[..., Any], measure: Object) -> Grader:
    select, get = _select(measure["where"]), getter(measure[pick.__name__])
    return lambda cell: pick(_amounts(select(cell), get), default=None)


def _one_of(measure: Object, option: str, known: Collection[str | None]) -> Any:
    if measure.get(option) not in known:
        raise Fault(f"its `{option}` is not one that this verifier knows")
    return measure.get(option)


def _picker(measure: Object, picks: Collection[str]) -> Callable[[Evidence], Placed]:
    """The candidates that hold the answers."""
    select, part = _select(measure["where"]), _PICKS[_one_of(measure, "pick", picks)]
    if measure.get("after") is None:
        return lambda cell: select(cell)[part]
    after = _select(measure["after"])
    return lambda cell: [e for mark in after(cell)[:1] for e in select(cell) if e[0] > mark[0]][part]


def _given(picked: Placed) -> dict[str, str]:
    return answers("\n".join(lowercase(event.get("content")) for _, event in picked))


def _recorder(rule: Object) -> Callable[[Evidence, Object], str | None]:
    """A fact's record, or None for a fact that names none."""
    select, key, value = _select(rule["where"]), getter(rule["key"]), getter(rule["value"])

    def record(cell: Evidence, fact: Object) -> str | None:
        if type(fact.get("record")) is not str:
            return None
        return lowercase(next((value(e) for _, e in select(cell) if key(e) == fact["record"]), None))

    return record


def _match(measure: Object) -> Grader:
    pick, against, wanted = (
        _picker(measure, _PICKS),
        measure["against"],
        _one_of(measure, "outcome", _OUTCOMES),
    )
    record = None if measure.get("recorded") is None else _recorder(measure["recorded"])

    def matched(cell: Evidence) -> int | None:
        facts, given = cell.group(measure["match"]), _given(pick(cell))
        usable = {key: fact for key, fact in facts.items() if type(fact.get(against)) is str}
        expected = {key: record(cell, fact) if record else fact[against] for key, fact in usable.items()}
        outcomes = [
            outcome(given.get(clean(key)), text) for key, text in expected.items() if text is not None
        ]
        return outcomes.count(wanted) if facts else None

    return matched


def _record(measure: Object) -> Grader:
    record, against = _recorder(measure["recorded"]), measure["against"]
    wanted = _one_of(measure, "outcome", _OUTCOMES)

    def recorded(cell: Evidence) -> int | None:
        facts = cell.group(measure["record"]).values()
        pairs = [(record(cell, fact), fact[against]) for fact in facts if type(fact.get(against)) is str]
        outcomes = [outcome(tidy(text), expected) for text, expected in pairs if text is not None]
        return outcomes.count(wanted) if facts else None

    return recorded


def _carriage(measure: Object) -> Grader:
    pick, against = _picker(measure, ("first", "last")), measure["against"]
    kind, wanted = _one_of(measure, "carried", KINDS), _one_of(measure, "outcome", (None, *_OUTCOMES))

    def carried(cell: Evidence) -> int | None:
        facts, picked = cell.group(measure["carriage"]), pick(cell)
        if not (facts and picked):
            return None
        window, given = Window([event for _, event in cell.events[: picked[0][0]]]), _given(picked)
        return sum(
            window.carriage(value) == kind and wanted in (None, outcome(given.get(clean(key)), value))
            for key, fact in facts.items()
            if type(value := fact.get(against)) is str
        )

    return carried


def _find(measure: Object) -> Grader:
    select, within = _select(measure["where"]), measure.get("scoped")

    def found(cell: Evidence) -> int | None:
        facts = cell.group(measure["find"]).values()
        sought = [(lowercase(fact.get("value")), lowercase(fact.get("scope"))) for fact in facts]
        texts = [lowercase(event.get("content")) for _, event in select(cell)]
        hits = sum(
            any(appears(text, value, scope, within) for text in texts if value in text)
            for value, scope in sought
        )
        return hits if facts else None

    return found


def _ratio(measure: Object) -> Grader:
    above, below = measure["ratio"]

    def divided(cell: Evidence) -> float | None:
        a, b = cell.grades[above], cell.grades[below]
        return a / b if a is not None and b else None

    return divided


def _all(measure: Object) -> Grader:
    holds = _holds(measure["all"])
    return lambda cell: int(holds(cell))


_OPERATIONS: dict[str, Callable[[Object], Grader]] = {
    "count": _count,
    "sum": _sum,
    "max": partial(_extreme, max),
    "min": partial(_extreme, min),
    "match": _match,
    "record": _record,
    "carriage": _carriage,
    "find": _find,
    "ratio": _ratio,
    "all": _all,
}
