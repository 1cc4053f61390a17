"""Grade a cell from its events and its gold, by docs/format/measures.md.

Each operation is a function: in `_ON_A_GROUP` if it counts facts, and otherwise in `_OPERATIONS`.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable
from graphlib import CycleError, TopologicalSorter
from statistics import fmean
from typing import Any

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

    def __init__(self, events: list[Object], gold: Object, rule: AnswerRule, measures: Object) -> None:
        self.events, self.rule, self.measures = events, rule, measures
        self.vars: Object = gold.get("vars") or {}
        self.facts: Object = gold.get("facts") or {}
        self.groups: dict[str | None, Object] = {}  # The facts, by group and then by id.
        for key, fact in self.facts.items():
            self.groups.setdefault(fact.get("group"), {})[key] = fact
        self.grades: Grades = {}
        self.counted: dict[str, list[str]] = {}  # The facts' ids, for each measure on a group, unless null.
        self.unpriced: set[str] = set()  # The measures of a cost that rests on a reservation.
        self._by_type: defaultdict[str, Selection] = defaultdict(dict)
        for position, event in enumerate(events):
            self._by_type[event["type"]][position] = event
        # Measures often share a WHERE and its candidates, so each is worked out once.
        self._selected: dict[int, Selection] = {}
        self._folded: dict[int, list[str]] = {}
        self._answers: dict[Hashable, Answers] = {}
        self._outcomes: dict[Hashable, dict[str, str]] = {}
        self._windows: dict[int, Window] = {}

    def of_type(self, kind: str) -> Selection:
        return self._by_type.get(kind, {})

    def select(self, where: Object) -> Selection:
        """The events that meet a WHERE of `measures`. Nearly every one names a type, which spares a whole scan."""
        if (key := id(where)) not in self._selected:
            if type(where.get("type")) is str:
                events, rest = self.of_type(where["type"]), where.copy()
                del rest["type"]
            else:
                events, rest = dict(enumerate(self.events)), where
            self._selected[key] = select(events, rest, self.vars) if events else events
        return self._selected[key]

    def folded_texts(self, where: Object) -> list[str]:
        if (key := id(where)) not in self._folded:
            self._folded[key] = list(map(self.rule.fold, map(text_of, self.select(where).values())))
        return self._folded[key]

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
        if (key := (id(measure["where"]), id(measure.get("after")), measure["pick"])) not in self._answers:
            self._answers[key] = self.rule.read([self.events[at] for at in self.picked(measure)], self.facts)
        return self._answers[key]

    def outcomes(self, measure: Object) -> dict[str, str]:
        """The outcome of each fact that a `match` does not skip, by the fact's id."""
        answers, group = self.answers(measure), measure["match"]
        if (
            key := (id(answers), group, measure["against"], id(measure.get("recorded")))
        ) not in self._outcomes:
            self._outcomes[key] = _outcomes(measure, self.groups[group], answers, self)
        return self._outcomes[key]

    def window(self, position: int) -> Window:
        if position not in self._windows:
            self._windows[position] = Window(self.events[:position], self.rule)
        return self._windows[position]


class Grader:
    """Takes a protocol's measures, each after those that it reads."""

    def __init__(self, protocol: Object) -> None:
        self.measures: Object = _with_repeats_shared(protocol["measures"], {})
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
        self._in_order = [
            (name, self.measures[name], _operation(name, self.measures[name])) for name in order
        ]
        self._costs = {name for name in order if is_cost(self.measures[name])}

    def grade(self, events: list[Object], gold: Object, judge: str | None = None) -> GradedCell:
        """Take the measures of a cell's own log or, given a judge, those of that judge's verdict."""
        cell = GradedCell(events, gold, self._rule, self.measures)
        for name, measure, operation in self._in_order:
            if measure.get("of") == judge:
                cell.grades[name] = self._value(name, measure, operation, cell)
        return cell

    def _value(self, name: str, measure: Object, operation: str, cell: GradedCell) -> float | None:
        if measure.get("only_if") and not cell.satisfies(measure["only_if"]):
            return None
        if operation in _ON_A_GROUP:
            facts = cell.groups.get(measure[operation])
            if facts is None or (counted := _ON_A_GROUP[operation](measure, facts, cell)) is None:
                return None
            cell.counted[name] = counted
            return len(counted)
        if name in self._costs and any(map(_is_reservation, cell.select(measure["where"]).values())):
            cell.unpriced.add(name)
            if not self._sums_reservations:
                return None
        value = _OPERATIONS[operation](measure, cell)
        return value if is_number(value) else None


def _with_repeats_shared(value: Any, seen: dict[str, Object]) -> Any:
    """A copy in which equal objects are one and the same, so that a cell can know a WHERE by its `id`."""
    if type(value) is not dict:
        return value
    copy = {key: _with_repeats_shared(each, seen) for key, each in value.items()}
    return seen.setdefault(repr(copy), copy)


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


def _counted_outcomes(measure: Object) -> tuple[str, ...]:
    if (outcome := measure.get("outcome")) is None:
        return OUTCOMES
    return (outcome, "unformed") if outcome == "unanswered" else (outcome,)


def _outcomes(measure: Object, facts: Object, answers: Answers, cell: GradedCell) -> dict[str, str]:
    as_recorded = measure.get("recorded") is not None
    expected = _records(measure, facts, cell) if as_recorded else _expected(measure, facts)
    found = {}
    for key, text in expected.items():
        outcome = answers.outcome(key, text)
        found[key] = "unanswered" if outcome == "unformed" and facts[key].get("unasked") is True else outcome
    return found


def _match(measure: Object, facts: Object, cell: GradedCell) -> list[str]:
    counted = _counted_outcomes(measure)
    return [key for key, outcome in cell.outcomes(measure).items() if outcome in counted]


def _record(measure: Object, facts: Object, cell: GradedCell) -> list[str]:
    records, expected = _records(measure, facts, cell), _expected(measure, facts)
    outcomes = {key: cell.rule.outcome_of_record(text, expected[key]) for key, text in records.items()}
    return [key for key, outcome in outcomes.items() if outcome in _counted_outcomes(measure)]


def _carriage(measure: Object, facts: Object, cell: GradedCell) -> list[str] | None:
    if not (picked := cell.picked(measure)):
        return None
    window, answers = cell.window(picked[0]), cell.answers(measure)
    return [
        key
        for key, value in _expected(measure, facts).items()
        if window.carriage(value) == measure["carried"]
        and answers.outcome(key, value) in _counted_outcomes(measure)
    ]


def _find(measure: Object, facts: Object, cell: GradedCell) -> list[str]:
    rule, reach = cell.rule, measure.get("scoped")
    texts, found = cell.folded_texts(measure["where"]), []
    for key, fact in facts.items():
        value = rule.fold(as_text(fact.get("value")))
        for text in texts:
            if value in text and _appears(fact, value, text, rule, reach):
                found.append(key)
                break
    return found


def _appears(fact: Object, value: str, text: str, rule: AnswerRule, reach: int | None) -> bool:
    if reach is None:
        return rule.stands(value, text)
    return rule.stands_after(value, text, rule.fold(as_text(fact.get("scope"))), reach)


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
