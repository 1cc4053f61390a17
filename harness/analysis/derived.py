"""Derived sets: what the control cells settle for each task, and how that meets a cell's gold."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from harness.analysis.conditions import field, holds
from harness.analysis.grading import READERS
from harness.analysis.measures import GradedCell
from harness.canonical import Json
from harness.deposit.event_log import GRADED
from harness.deposit.folder import Deposit
from harness.protocol.derived import Derived
from harness.protocol.formats import Rules


class Sets:
    """A deposit's derived sets. They are read when first needed, which is after the last control has ended."""

    def __init__(self, deposit: Deposit) -> None:
        self._deposit, self._found = deposit, dict[str, dict[str, list[str]]]()

    def by_task(self, name: str) -> dict[str, list[str]]:
        """A task with no graded control cell is left out."""
        if name not in self._found:
            deposit, rule = self._deposit, self._deposit.protocol.derived[name]
            given: defaultdict[str, list[set[str]]] = defaultdict(list)
            for cell, planned in deposit.cells.items():
                last = deposit.launches.of(cell)[-1:] if planned["arm"] == rule.arm else []
                if last and last[0].state in GRADED:
                    given[planned["task"]].append(
                        _given(
                            rule, deposit.protocol.rules, list(deposit.events(last[0])), deposit.gold(cell)
                        )
                    )
            self._found[name] = {task: _common(sets, rule.share) for task, sets in sorted(given.items())}
        return self._found[name]

    def as_json(self) -> Json:
        return {name: self.by_task(name) for name in self._deposit.protocol.derived}

    def graded(self, cell: str, events: Sequence[Json], gold: Json) -> GradedCell:
        protocol = self._deposit.protocol
        auxiliary = self._deposit.auxiliary.cells.get(cell)
        if auxiliary is None:
            return GradedCell(protocol.measures_of(None), protocol.rules, events, self._applied(cell, gold))
        measures = protocol.measures_of(auxiliary.judge) if auxiliary.kind == "verdict" else {}
        return GradedCell(measures, protocol.rules, events, gold)

    def regraded(self, cell: str) -> GradedCell:
        """A sealed cell, graded again from its files."""
        deposit = self._deposit
        return self.graded(cell, list(deposit.events(deposit.last_attempt(cell))), deposit.gold(cell))

    def _applied(self, cell: str, gold: Json) -> Json:
        """The gold that a cell's measures read: each set is in `vars`, and demoted facts are gone."""
        protocol, planned = self._deposit.protocol, self._deposit.cells[cell]
        if not protocol.derived or planned["arm"] in protocol.controls:
            return gold
        facts, variables = dict(gold.get("facts") or {}), dict(gold.get("vars") or {})
        for name, rule in protocol.derived.items():
            variables[name] = names = self.by_task(name).get(planned["task"])
            if rule.demotes:
                facts = {key: fact for key, fact in facts.items() if names is not None and key not in names}
        return gold | {"facts": facts, "vars": variables}


def _given(rule: Derived, rules: Rules, events: Sequence[Json], gold: Json) -> set[str]:
    variables: Mapping[str, object] = gold.get("vars") or {}
    met = [
        e for e in events if all(holds(test, field(e, path), variables) for path, test in rule.where.items())
    ]
    if rule.names is not None:
        return {name for event in met if isinstance(name := field(event, rule.names), str)}
    facts = gold.get("facts") or {}
    said = READERS[rules.answers](met[-1:], facts)
    return {
        name
        for name, fact in facts.items()
        if isinstance(value := fact.get("value"), str) and said.outcome(name, value) == "correct"
    }


def _common(sets: Sequence[set[str]], share: float) -> list[str]:
    counts = Counter(name for names in sets for name in names)
    return sorted(name for name, count in counts.items() if count / len(sets) >= share)
