"""What a report draws on: a deposit's results, its cells and their events, each read once."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property

from harness.analysis.rows import CellRow, rows
from harness.analysis.threats import results_of
from harness.canonical import Json, canonical
from harness.deposit import disk
from harness.deposit.folder import Deposit
from harness.deposit.launches import Attempt
from harness.protocol.plan import texts_of
from harness.report.threats import answer_measures
from harness.report.transcript import STORIES, Story, stories


class Evidence:
    def __init__(self, deposit: Deposit) -> None:
        self.deposit, self.protocol, self.results = deposit, deposit.protocol, results_of(deposit)
        self.mode: str = deposit.identity["mode"]

    @cached_property
    def claims(self) -> list[Json]:
        """The entries of `claims.json`, in the protocol's order."""
        entries = {entry["id"]: entry for entry in self.results["claims"]}
        return [entries[name] for name in self.protocol.claims]

    @cached_property
    def rows(self) -> dict[str, list[CellRow]]:
        """Each arm's cells, by repetition."""
        found: dict[str, list[CellRow]] = {arm: [] for arm in self.protocol.arms}
        for row in sorted(rows(self.deposit), key=lambda row: (row.repetition, row.cell)):
            found[row.arm].append(row)
        return found

    @cached_property
    def measures(self) -> list[str]:
        """The measures that claims are about, or all of them if there is no claim."""
        return list(dict.fromkeys(claim["measure"] for claim in self.claims)) or list(self.protocol.measures)

    @cached_property
    def scores(self) -> list[str]:
        """Those of `measures` on which more is taken to be better: all but the costs."""
        return [name for name in self.measures if not self.protocol.measures[name].is_cost]

    @cached_property
    def cost(self) -> str | None:
        """The measure to plot a score against: `tokens`, or else the first cost that has values."""
        costs = [
            name for name, measure in self.protocol.measures.items() if measure.is_cost or name == "tokens"
        ]
        known = [name for name in costs if any(self.values(arm, name) for arm in self.rows)]
        return "tokens" if "tokens" in known else next(iter(known), None)

    @cached_property
    def answered(self) -> list[str]:
        return answer_measures(self.protocol)

    @cached_property
    def called(self) -> bool:
        """Whether the study made any call. A workload can drive the channels with no worker."""
        return any(True for _ in disk.entries(self.deposit.spend_journal))

    @cached_property
    def stories(self) -> dict[str, list[Story]]:
        """By cell, for those that were graded without completing and whose workload can tell why."""
        graded = (attempt for arm in self.rows for attempt in self.graded(arm))
        return {
            attempt.cell: told
            for attempt in graded
            if attempt.state != "completed"
            and any(next(self.events([attempt], "type", kind), None) for kind in STORIES)
            and (told := stories(list(self.deposit.events(attempt))))
        }

    def label(self, measure: str) -> str:
        return self.protocol.measures[measure].label or measure

    def system(self, arm: str) -> str:
        """An arm's memory system, with its version."""
        kind = next(
            each["system"]["kind"] for each in self.protocol.arms[arm].channels if each["kind"] == "memory"
        )
        return f"{kind} (version {texts_of(self.deposit.lock.plan)[arm]['system_version']})"

    def values(self, arm: str, measure: str) -> list[float]:
        return [value for row in self.rows[arm] if (value := row.value(measure)) is not None]

    def graded(self, arm: str) -> list[Attempt]:
        return [self.deposit.last_attempt(row.cell) for row in self.rows[arm] if not row.missing]

    def events(self, attempts: Iterable[Attempt], field: str, value: object) -> Iterator[Json]:
        """The events with this value in a field. Only lines that hold the value are parsed."""
        needle = canonical(value)
        for attempt in attempts:
            for line in disk.whole_lines(self.deposit.folder(attempt) / "events.jsonl"):
                if needle in line and (event := json.loads(line)).get(field) == value:
                    yield event
