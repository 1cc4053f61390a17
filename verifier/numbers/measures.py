"""Grade a cell from its events and its gold, by docs/format/measures.md.

Each operation is a function: in `_ON_A_GROUP` if it counts facts, and otherwise in `_OPERATIONS`.
"""

import math
from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from statistics import fmean

from verifier.faults import Problem
from verifier.integrity.rules import rules_of
from verifier.numbers.answers import ANSWER_RULES, OUTCOMES, AnswerRule, Answers
from verifier.numbers.carriage import CARRIAGES, Window
from verifier.numbers.conditions import Selection, field_value, holds, scalar_key, select
from verifier.numbers.messages import as_text, text_of
from verifier.numbers.overlap import f1_score
from verifier.values import Object, is_number

Grades = dict[str, float | None]

_COST_FIELDS = ("tokens", "usd", "input", "cached", "cache_write", "output", "reasoning")
_PICKS = {"first": slice(1), "last": slice(-1, None), "all": slice(None)}
_CHOICES: dict[str, dict[str, tuple[str | None, ...]]] = {
    "match": {"pick": tuple(_PICKS), "outcome": OUTCOMES},
    "record": {"outcome": OUTCOMES},
    "carriage": {"pick": ("first", "last"), "outcome": (None, *OUTCOMES), "carried": CARRIAGES},
}


class GradedCell:
    """All that a measure may read about one cell, and what the measures found."""

    def __init__(self, events: list[Object], gold: Object, rule: AnswerRule) -> None:
        self.events, self.rule = events, rule
        self.vars: Object = gold.get("vars") or {}
        self.facts: Object = gold.get("facts") or {}
        self.groups: dict[str | None, Object] = {}  # The facts, by group and then by id.
        for key, fact in self.facts.items():
            self.groups.setdefault(fact.get("group"), {})[key] = fact
        self.grades: Grades = {}
        self.counted: dict[
            str, list[str]
        ] = {}  # For each measure on a group that is not null, its facts' ids.
        self.unpriced: set[str] = set()  # The measures of a cost that rests on a reservation.
        self._by_type: dict[str, Selection] = {}
        for position, event in enumerate(events):
            self._by_type.setdefault(event["type"], {})[position] = event
        # Measures often share a WHERE and its candidates, so each is worked out once.
        self._selected: dict[str, Selection] = {}
        self._answers: dict[tuple[int, ...], Answers] = {}
        self._windows: dict[int, Window] = {}

    def select(self, where: Object) -> Selection:
        """The events that meet a WHERE. Nearly every one names a type, which spares a scan of the whole log."""
        if (key := repr(where)) not in self._selected:
            typed = type(where.get("type")) is str
            events = self._by_type.get(where["type"], {}) if typed else dict(enumerate(self.events))
            self._selected[key] = select(events, where, self.vars)
        return self._selected[key]

    def satisfies(self, conditions: Object) -> bool:
        return all(holds(self.grades[name], condition, self.vars) for name, condition in conditions.items())

    def picked(self, measure: Object) -> tuple[int, ...]:
        """The positions of the candidates that hold the answers."""
        candidates = list(self.select(measure["where"]))
        if measure.get("after") is not None:
            start = min(self.select(measure["after"]), default=math.inf)
            candidates = [at for at in candidates if at > start]
        return tuple(candidates[_PICKS[measure["pick"]]])

    def answers(self, measure: Object) -> Answers:
        if (picked := self.picked(measure)) not in self._answers:
            self._answers[picked] = self.rule.read([self.events[at] for at in picked], self.facts)
        return self._answers[picked]

    def window(self, position: int) -> Window:
        if position not in self._windows:
            self._windows[position] = Window(self.events[:position], self.rule)
        return self._windows[position]


class Grader:
    """Takes a protocol's measures, each after those that it reads."""

    def __init__(self, protocol: Object) -> None:
        self.measures: Object = protocol["measures"]
        rules = rules_of(protocol)
        self._rule = ANSWER_RULES[rules["answers"]]
        self._sums_reservations = rules["reservations"] == "summed"
        reads = {name: named_by(measure) for name, measure in self.measures.items()}
        judged = {name for name, measure in self.measures.items() if measure.get("of") is not None}
        for name, others in reads.items():
            if others and not judged.isdisjoint([name, *others]):
                raise Problem(f"measure {name}: a measure with `of` may read no other, and none may read it")
        try:
            order = list(TopologicalSorter(reads).static_order())
        except CycleError:
            raise Problem("the measures read each other in a cycle") from None
        self.operations = {name: _operation(name, self.measures[name]) for name in order}

    def grade(self, events: list[Object], gold: Object, judge: str | None = None) -> GradedCell:
        """Take the measures of a cell's own log or, given a judge, those of that judge's verdict."""
        cell = GradedCell(events, gold, self._rule)
        for name in self.operations:
            if self.measures[name].get("of") == judge:
                cell.grades[name] = self._value(name, cell)
        return cell

    def _value(self, name: str, cell: GradedCell) -> float | None:
        measure, operation = self.measures[name], self.operations[name]
        if measure.get("only_if") and not cell.satisfies(measure["only_if"]):
            return None
        if operation in _ON_A_GROUP:
            facts = cell.groups.get(measure[operation])
            if facts is None or (counted := _ON_A_GROUP[operation](measure, facts, cell)) is None:
                return None
            cell.counted[name] = counted
            return len(counted)
        if is_cost(measure) and any(map(_is_reservation, cell.select(measure["where"]).values())):
            cell.unpriced.add(name)
            if not self._sums_reservations:
                return None
        value = _OPERATIONS[operation](measure, cell)
        return value if is_number(value) else None


def compile_measures(measures: Object, **rules: str) -> Callable[[list[Object], Object], Grades]:
    """A function from a cell's events and gold to its grades, for holding another program against this one."""
    grader = Grader({"measures": measures, "rules": rules})
    return lambda events, gold: grader.grade(events, gold).grades


def named_by(measure: Object) -> list[str]:
    """The other measures that a measure reads directly."""
    return [other for field in ("ratio", "all", "only_if") for other in measure.get(field) or ()]


def is_cost(measure: Object) -> bool:
    return any(measure.get(operation) in _COST_FIELDS for operation in ("sum", "max", "min"))


def _is_reservation(event: Object) -> bool:
    if event["type"] == "fault":
        return is_number(event.get("tokens")) and event["tokens"] > 0
    return event["type"] in ("usage", "share") and event.get("unknown") is True


def _operation(name: str, measure: Object) -> str:
    named = [operation for operation in (*_OPERATIONS, *_ON_A_GROUP) if measure.get(operation) is not None]
    if len(named) != 1:
        raise Problem(f"measure {name}: needs exactly one operation that this verifier knows")
    for option, known in _CHOICES.get(named[0], {}).items():
        if measure.get(option) not in known:
            raise Problem(f"measure {name}: its `{option}` is not one that this verifier knows")
    return named[0]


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
            records[key] = as_text(field_value(first, rule["value"]))
    return records


def _is_counted(outcome: str, measure: Object) -> bool:
    return measure.get("outcome") in (None, outcome) or (measure["outcome"], outcome) == (
        "unanswered",
        "unformed",
    )


def match_outcomes(measure: Object, facts: Object, cell: GradedCell) -> dict[str, str]:
    """The outcome of each fact that a `match` does not skip, by the fact's id."""
    as_recorded, answers = measure.get("recorded") is not None, cell.answers(measure)
    expected = _records(measure, facts, cell) if as_recorded else _expected(measure, facts)
    found = {key: answers.outcome(key, text) for key, text in expected.items()}
    unasked = {key for key, fact in facts.items() if fact.get("unasked") is True}
    return found | {key: "unanswered" for key in found if key in unasked and found[key] == "unformed"}


def _match(measure: Object, facts: Object, cell: GradedCell) -> list[str]:
    return [
        key for key, outcome in match_outcomes(measure, facts, cell).items() if _is_counted(outcome, measure)
    ]


def _record(measure: Object, facts: Object, cell: GradedCell) -> list[str]:
    records, expected = _records(measure, facts, cell), _expected(measure, facts)
    outcomes = {key: cell.rule.outcome_of_record(text, expected[key]) for key, text in records.items()}
    return [key for key, outcome in outcomes.items() if _is_counted(outcome, measure)]


def _carriage(measure: Object, facts: Object, cell: GradedCell) -> list[str] | None:
    if not (picked := cell.picked(measure)):
        return None
    window, answers = cell.window(picked[0]), cell.answers(measure)
    return [
        key
        for key, value in _expected(measure, facts).items()
        if window.carriage(value) == measure["carried"] and _is_counted(answers.outcome(key, value), measure)
    ]


def _find(measure: Object, facts: Object, cell: GradedCell) -> list[str]:
    rule, reach = cell.rule, measure.get("scoped")
    texts = [rule.fold(text_of(event)) for event in cell.select(measure["where"]).values()]

    def appears(fact: Object) -> bool:
        value, scope = (rule.fold(as_text(fact.get(field))) for field in ("value", "scope"))
        if reach is None:
            return any(rule.stands(value, text) for text in texts)
        return any(rule.stands_after(value, text, scope, reach) for text in texts)

    return [key for key, fact in facts.items() if appears(fact)]


def _f1(measure: Object, cell: GradedCell) -> float | None:
    reply = text_of(next(reversed(cell.select(measure["where"]).values()), {}))
    facts = [fact for fact in cell.groups.get(measure["f1"], {}).values() if type(fact.get("value")) is str]
    return fmean(f1_score(reply, fact["value"], fact.get("scoring")) for fact in facts) if facts else None


def _recall(measure: Object, cell: GradedCell) -> float | None:
    wanted = _texts_in(cell.vars.get(measure["recall"]))
    lists = [e["sources"] for e in cell.select(measure["where"]).values() if type(e.get("sources")) is list]
    if not wanted or not lists:
        return None
    return len(wanted & {source for sources in lists for source in _texts_in(sources)}) / len(wanted)


def _texts_in(value: object) -> set[str]:
    return {item for item in value if type(item) is str} if type(value) is list else set()


def _ratio(measure: Object, cell: GradedCell) -> float | None:
    above, below = (cell.grades[name] for name in measure["ratio"])
    return above / below if above is not None and below else None


_OPERATIONS: dict[str, Callable[[Object, GradedCell], float | None]] = {
    "count": _count,
    "sum": _sum,
    "max": lambda measure, cell: max(_amounts(cell.select(measure["where"]), measure["max"]), default=None),
    "min": lambda measure, cell: min(_amounts(cell.select(measure["where"]), measure["min"]), default=None),
    "f1": _f1,
    "recall": _recall,
    "ratio": _ratio,
    "all": lambda measure, cell: int(cell.satisfies(measure["all"])),
}
_ON_A_GROUP: dict[str, Callable[[Object, Object, GradedCell], list[str] | None]] = {
    "match": _match,
    "record": _record,
    "carriage": _carriage,
    "find": _find,
}
