"""Grades one cell: every measure, from events and gold alone. See docs/measures.md.

An operation is a method of `_Cell` with the name that `OPERATIONS` gives it.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from harness.analysis import answers
from harness.analysis.conditions import field, holds, identity, is_number
from harness.canonical import Json
from harness.protocol.measures import Measure, Where, in_order

Grade = float | int | None


def grade(measures: Mapping[str, Measure], events: Sequence[Json], gold: Json) -> dict[str, Grade]:
    """The value of each measure. It never raises, whatever the events hold."""
    cell = _Cell(events, gold)
    for name in in_order(measures):
        measure = measures[name]
        value = getattr(cell, measure.operation)(measure) if cell.satisfies(measure.only_if) else None
        cell.grades[name] = value if is_number(value) else None
    return {name: cell.grades[name] for name in measures}


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


class _Cell:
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
        if not (facts := self._group(measure.match)):
            return None
        texts = self._values(measure.where, "content") or [""]
        given = answers.read_answers(texts[0 if measure.pick == "first" else -1])
        return sum(
            answers.outcome(given.get(answers.clean(name), ""), expected) == measure.outcome
            for name, fact in facts.items()
            if isinstance(expected := fact.get(measure.against or ""), str)
        )

    def find(self, measure: Measure) -> Grade:
        if not (facts := self._group(measure.find)):
            return None
        texts = {answers.lower(text) for text in self._values(measure.where, "content")}
        sought = [(answers.lower(f.get("value")), answers.lower(f.get("scope"))) for f in facts.values()]
        return sum(
            any(answers.stands(value, text, scope, measure.scoped) for text in texts if value in text)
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
    amounts = (len(v) if isinstance(v, list) else int(v) if isinstance(v, bool) else v for v in values)
    return [amount for amount in amounts if is_number(amount)]
