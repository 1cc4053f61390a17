"""Grades one cell: every measure, from events and gold alone. See docs/format/measures.md.

An operation is a method of `GradedCell` with the name that `OPERATIONS` gives it.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from harness.analysis.conditions import field, holds, identity, text_of
from harness.analysis.context import context_before
from harness.analysis.grading import READERS, Reader
from harness.analysis.grading.overlap import f1
from harness.canonical import Json
from harness.numerals import is_number
from harness.protocol.formats import Rules
from harness.protocol.measures import Measure, Recorded, Where, in_order

Grade = float | int | None


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _texts(value: Any) -> set[str]:
    return {each for each in value if isinstance(each, str)} if isinstance(value, list) else set()


class GradedCell:
    """It never raises, whatever the events hold."""

    def __init__(
        self, measures: Mapping[str, Measure], rules: Rules, events: Sequence[Json], gold: Json
    ) -> None:
        self.measures, self.events = measures, events
        self.facts = _object(field(gold, "facts"))
        self.variables = _object(field(gold, "vars"))
        self._reader, self._read = READERS[rules.answers], dict[tuple[int, ...], Reader]()
        self._groups: dict[str | None, dict[str, Json]] = {}
        self._by_type: defaultdict[str, list[int]] = defaultdict(list)
        for place, event in enumerate(events):
            if isinstance(kind := field(event, "type"), str):
                self._by_type[kind].append(place)
        self.unpriced: list[str] = []
        """The measures of cost that take in a reservation."""
        self.grades: dict[str, Grade] = dict.fromkeys(measures)
        for name in in_order(measures):
            self.grades[name] = self._grade(name, rules)

    def _grade(self, name: str, rules: Rules) -> Grade:
        measure = self.measures[name]
        if not self.satisfies(measure.only_if):
            return None
        if measure.is_cost and any(map(_is_reservation, self.taken(measure.where))):
            self.unpriced.append(name)
            if rules.reservations == "null_value":
                return None
        value: Grade = getattr(self, measure.operation)(measure)
        return value if is_number(value) else None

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
        return len(self.counted(measure)) if self._group(measure.match) else None

    def record(self, measure: Measure) -> Grade:
        return len(self.counted(measure)) if self._group(measure.record) else None

    def carriage(self, measure: Measure) -> Grade:
        return len(self.counted(measure)) if self._group(measure.carriage) and self._picked(measure) else None

    def find(self, measure: Measure) -> Grade:
        return len(self.found(measure)) if self._group(measure.find) else None

    def f1(self, measure: Measure) -> Grade:
        reply = text_of(next(reversed(self._values(measure.where, "content")), ""))
        facts = [fact for fact in self._group(measure.f1).values() if isinstance(fact.get("value"), str)]
        return fmean(f1(reply, fact["value"], fact.get("scoring")) for fact in facts) if facts else None

    def recall(self, measure: Measure) -> Grade:
        wanted = _texts(self.variables.get(measure.recall or ""))
        cited = [each for each in self._values(measure.where, "sources") if isinstance(each, list)]
        return len(wanted & set().union(*map(_texts, cited))) / len(wanted) if wanted and cited else None

    def ratio(self, measure: Measure) -> Grade:
        above, below = (self.grades[name] for name in measure.ratio or ())
        return above / below if above is not None and below else None

    def all(self, measure: Measure) -> Grade:
        return int(self.satisfies(measure.all))

    def satisfies(self, conditions: Where | None) -> bool:
        return all(
            holds(test, self.grades[name], self.variables) for name, test in (conditions or {}).items()
        )

    def counted(self, measure: Measure) -> list[str]:
        """The facts that a `match`, a `record` or a `carriage` counts."""
        if measure.carriage is not None:
            outcomes = {
                name: got for name, (how, got) in self.carried(measure).items() if how == measure.carried
            }
        else:
            outcomes = self.matched(measure) if measure.match is not None else self._recorded(measure)
        wanted = ("unanswered", "unformed") if measure.outcome == "unanswered" else (measure.outcome,)
        return [name for name, got in outcomes.items() if measure.outcome is None or got in wanted]

    def matched(self, measure: Measure) -> dict[str, str]:
        """The outcome of each fact of a `match`."""
        expected = self._expected(measure.match, measure)
        outcomes = self._outcomes(
            measure, self._records(expected, measure.recorded) if measure.recorded else expected
        )
        for name, outcome in outcomes.items():
            if outcome == "unformed" and self.facts[name].get("unasked") is True:
                outcomes[name] = "unanswered"
        return outcomes

    def given(self, measure: Measure, fact: str) -> str | None:
        """The answer that `matched` marked, as it was read. None if there was none."""
        reader = self._read.get(tuple(self._picked(measure)))
        return reader.given(fact) if reader else None

    def carried(self, measure: Measure) -> dict[str, tuple[str, str]]:
        """Each fact's carriage and outcome. There are none if nothing answered."""
        if not (picked := self._picked(measure)):
            return {}
        expected = self._expected(measure.carriage, measure)
        context = context_before(self.events, picked[0])
        carriages = context.carriage(list(expected.values()), self._reader.matcher)
        outcomes = self._outcomes(measure, expected).values()
        return dict(zip(expected, zip(carriages, outcomes, strict=True), strict=True))

    def found(self, measure: Measure) -> list[str]:
        """The facts that a `find` counts."""
        matcher, within = self._reader.matcher, measure.scoped
        texts = {matcher.fold(text_of(text)) for text in self._values(measure.where, "content")}

        def is_there(fact: Json) -> bool:
            value, scope = (matcher.fold(text_of(fact.get(key))) for key in ("value", "scope"))
            return any(
                matcher.stands_after(scope, within, value, text) if within else matcher.stands(value, text)
                for text in texts
                if value in text
            )

        return [name for name, fact in self._group(measure.find).items() if is_there(fact)]

    def is_blank(self, measure: Measure) -> bool:
        """Whether the worker replied, but answered nothing at all in the asked form."""
        values = {
            name: text for name, fact in self.facts.items() if isinstance(text := field(fact, "value"), str)
        }
        return set(self._outcomes(measure, values).values()) == {"unformed"}

    def taken(self, where: Where | None) -> list[Json]:
        return [self.events[place] for place in self._places(where)]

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
        if not (picked := tuple(self._picked(measure))):
            return dict.fromkeys(expected, "unanswered")
        if picked not in self._read:
            self._read[picked] = self._reader([_object(self.events[place]) for place in picked], self.facts)
        return {name: self._read[picked].outcome(name, text) for name, text in expected.items()}

    def _recorded(self, measure: Measure) -> dict[str, str]:
        expected = self._expected(measure.record, measure)
        records = self._records(expected, measure.recorded) if measure.recorded else {}
        return {name: self._reader.outcome_of_record(text, expected[name]) for name, text in records.items()}

    def _records(self, names: Iterable[str], rule: Recorded) -> dict[str, str]:
        """For each fact that names a record, the first value that the worker recorded under it."""
        pairs = zip(self._values(rule.where, rule.key), self._values(rule.where, rule.value), strict=True)
        first = {key: text_of(value) for key, value in reversed(list(pairs)) if isinstance(key, str)}
        keys = {name: self.facts[name].get("record") for name in names}
        return {name: first.get(key, "") for name, key in keys.items() if isinstance(key, str)}

    def _places(self, where: Where | None) -> Sequence[int]:
        """The indices of the events that meet every condition."""
        conditions = dict(where or {})
        places: Sequence[int] = range(len(self.events))
        if isinstance(kind := conditions.get("type"), str):
            places = self._by_type[kind]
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

    def _group(self, group: str | None) -> Mapping[str, Json]:
        if group not in self._groups:
            self._groups[group] = {n: fact for n, fact in self.facts.items() if field(fact, "group") == group}
        return self._groups[group]


def _is_reservation(event: Json) -> bool:
    if field(event, "type") == "fault":
        return is_number(event.get("tokens")) and event["tokens"] > 0
    return field(event, "type") in ("usage", "share") and event.get("unknown") is True


def _amounts(values: list[Any]) -> list[float]:
    """The numbers among some values. A list counts as its length, and true and false as 1 and 0."""
    sized = (len(value) if isinstance(value, list) else value for value in values)
    amounts = (int(value) if isinstance(value, bool) else value for value in sized)
    return [amount for amount in amounts if is_number(amount)]
