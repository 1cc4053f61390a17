"""Grades one cell: every measure, from events and gold alone. See docs/measures.md.

An operation is a method of `_GradedCell` with the name that `OPERATIONS` gives it.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from harness.analysis import answers
from harness.analysis.conditions import field, holds, identity
from harness.analysis.context import context_before
from harness.canonical import Json
from harness.numerals import is_number
from harness.protocol.measures import Measure, Recorded, Where, in_order

Grade = float | int | None


def grade(measures: Mapping[str, Measure], events: Sequence[Json], gold: Json) -> dict[str, Grade]:
    """The value of each measure. It never raises, whatever the events hold."""
    cell = _GradedCell(events, gold)
    for name in in_order(measures):
        measure = measures[name]
        value = getattr(cell, measure.operation)(measure) if cell.satisfies(measure.only_if) else None
        cell.grades[name] = value if is_number(value) else None
    return {name: cell.grades[name] for name in measures}


def carried(measure: Measure, events: Sequence[Json], gold: Json) -> dict[str, tuple[str, str]] | None:
    """What a `carriage` measure counts among: each fact's carriage and outcome. None if nothing answered."""
    return _GradedCell(events, gold).carried(measure)


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


class _GradedCell:
    def __init__(self, events: Sequence[Json], gold: Json) -> None:
        self.events = events
        self.facts = _object(field(gold, "facts"))
        self.variables = _object(field(gold, "vars"))
        self.grades: dict[str, Grade] = {}
        self.by_type: defaultdict[str, list[int]] = defaultdict(list)
        for place, event in enumerate(events):
            if isinstance(kind := field(event, "type"), str):
                self.by_type[kind].append(place)

    def count(self, measure: Measure) -> Grade:
        places = self._places(measure.count)
        if then := measure.followed_by:
            last = {self._identity(place, then.same): place for place in self._places(then.where)}
            last.pop(None, None)
            places = [place for place in places if last.get(self._identity(place, then.same), -1) > place]
        if measure.distinct is not None:
            return len({self._identity(place, measure.distinct) for place in places} - {None})
        return len(places)

    def sum(self, measure: Measure) -> Grade:
        values = self._values(measure.where, measure.sum)
        amounts = _amounts(values)
        if values and not amounts:
            return None
        if all(isinstance(amount, int) for amount in amounts):
            return sum(amounts)
        return math.fsum(amounts)

    def max(self, measure: Measure) -> Grade:
        return max(_amounts(self._values(measure.where, measure.max)), default=None)

    def min(self, measure: Measure) -> Grade:
        return min(_amounts(self._values(measure.where, measure.min)), default=None)

    def match(self, measure: Measure) -> Grade:
        if not self._group(measure.match):
            return None
        expected = self._expected(measure.match, measure)
        if measure.recorded:
            expected = self._records(expected, measure.recorded)
        return list(self._outcomes(measure, expected).values()).count(measure.outcome or "")

    def record(self, measure: Measure) -> Grade:
        if not self._group(measure.record) or not measure.recorded:
            return None
        expected = self._expected(measure.record, measure)
        return sum(
            answers.outcome(answers.tidy(record), expected[name]) == measure.outcome
            for name, record in self._records(expected, measure.recorded).items()
        )

    def carriage(self, measure: Measure) -> Grade:
        if (facts := self.carried(measure)) is None:
            return None
        return sum(how == measure.carried and measure.outcome in (None, got) for how, got in facts.values())

    def carried(self, measure: Measure) -> dict[str, tuple[str, str]] | None:
        if not (self._group(measure.carriage) and (picked := self._picked(measure))):
            return None
        expected = self._expected(measure.carriage, measure)
        carriages = context_before(self.events, picked[0]).carriage(list(expected.values()))
        outcomes = self._outcomes(measure, expected).values()
        return dict(zip(expected, zip(carriages, outcomes, strict=True), strict=True))

    def find(self, measure: Measure) -> Grade:
        if not (facts := self._group(measure.find)):
            return None
        texts = {answers.lower(text) for text in self._values(measure.where, "content")}
        sought = [(answers.lower(f.get("value")), answers.lower(f.get("scope"))) for f in facts.values()]
        return sum(
            any(answers.states(text, value, scope, measure.scoped) for text in texts if value in text)
            for value, scope in sought
        )

    def ratio(self, measure: Measure) -> Grade:
        above, below = (self.grades[name] for name in measure.ratio or ())
        return above / below if above is not None and below else None

    def all(self, measure: Measure) -> Grade:
        return int(self.satisfies(measure.all))

    def satisfies(self, conditions: Where | None) -> bool:
        return all(
            holds(test, self.grades[name], self.variables) for name, test in (conditions or {}).items()
        )

    def _picked(self, measure: Measure) -> Sequence[int]:
        """The indices of the events that hold the answers."""
        places = self._places(measure.where)
        if measure.after is not None:
            start = next(iter(self._places(measure.after)), len(self.events))
            places = [place for place in places if place > start]
        if measure.pick == "first":
            return places[:1]
        return places[-1:] if measure.pick == "last" else places

    def _expected(self, group: str | None, measure: Measure) -> dict[str, str]:
        wanted = {name: fact.get(measure.against or "") for name, fact in self._group(group).items()}
        return {name: text for name, text in wanted.items() if isinstance(text, str)}

    def _outcomes(self, measure: Measure, expected: Mapping[str, str]) -> dict[str, str]:
        texts = (answers.lower(field(self.events[place], "content")) for place in self._picked(measure))
        given = answers.read_answers("\n".join(texts))
        return {
            name: answers.outcome(given.get(answers.clean(name), ""), expected[name]) for name in expected
        }

    def _records(self, names: Iterable[str], rule: Recorded) -> dict[str, str]:
        """For each fact that names a record, the first value that the worker recorded under it."""
        pairs = zip(self._values(rule.where, rule.key), self._values(rule.where, rule.value), strict=True)
        first = {key: answers.lower(value) for key, value in reversed(list(pairs)) if isinstance(key, str)}
        keys = {name: self.facts[name].get("record") for name in names}
        return {name: first.get(key, "") for name, key in keys.items() if isinstance(key, str)}

    def _places(self, where: Where | None) -> Sequence[int]:
        """The indices of the events that meet every condition."""
        conditions = dict(where or {})
        places: Sequence[int] = range(len(self.events))
        if isinstance(kind := conditions.get("type"), str):
            places = self.by_type[kind]
            del conditions["type"]
        for path, test in conditions.items():
            places = [
                place for place in places if holds(test, field(self.events[place], path), self.variables)
            ]
        return places

    def _values(self, where: Where | None, path: str | None) -> list[Any]:
        return [field(self.events[place], path or "") for place in self._places(where)]

    def _identity(self, place: int, path: str) -> object:
        return identity(field(self.events[place], path))

    def _group(self, group: str | None) -> dict[str, Json]:
        return {name: fact for name, fact in self.facts.items() if field(fact, "group") == group}


def _amounts(values: list[Any]) -> list[float]:
    """The numbers among some values. A list counts as its length, and true and false as 1 and 0."""
    sized = (len(value) if isinstance(value, list) else value for value in values)
    amounts = (int(value) if isinstance(value, bool) else value for value in sized)
    return [amount for amount in amounts if is_number(amount)]
