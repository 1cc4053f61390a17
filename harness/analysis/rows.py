"""A deposit as one row for each planned cell."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from harness.analysis.derived import Sets
from harness.analysis.signs import Signs, signs_of
from harness.canonical import Json
from harness.deposit import disk
from harness.deposit.folder import Deposit
from harness.numerals import is_number
from harness.protocol import groups
from harness.protocol.auxiliary import AuxiliaryCell


@dataclass(frozen=True)
class CellRow:
    """What the analysis knows of one planned cell."""

    cell: str
    arm: str
    repetition: int
    task: str
    standing: Literal["graded", "lost", "withdrawn"]
    states: tuple[str, ...]
    """The end state of each attempt, in order."""
    grades: Mapping[str, float | None] = field(default_factory=dict)
    signs: Signs = field(default_factory=Signs)
    labels: Mapping[str, str] = field(default_factory=dict)
    unjudged: Collection[str] = ()
    """The judges whose verdicts on it are lost."""

    @property
    def missing(self) -> bool:
        return self.standing != "graded"

    def value(self, measure: str) -> float | None:
        value = self.grades.get(measure)
        return value if not self.missing and is_number(value) else None


def rows(deposit: Deposit) -> list[CellRow]:
    """In launch order. Only a graded cell has grades and signs."""
    sealed, found = _Sealed(deposit), []
    for name, cell in deposit.cells.items():
        standing: Any = deposit.standing(name)
        states = tuple(str(attempt.state) for attempt in deposit.launches.of(name))
        row = CellRow(
            name,
            cell["arm"],
            cell["repetition"],
            cell["task"],
            standing,
            states,
            labels=cell.get("labels", {}),
        )
        found.append(sealed.added_to(row) if standing == "graded" else row)
    return found


def seen_by(rows: Iterable[CellRow], group: Json | None, judge: str | None = None) -> list[CellRow]:
    """The rows as a claim has them: those of its group, and with a lost verdict as a lost cell."""
    return [
        replace(row, standing="lost") if judge in row.unjudged else row
        for row in rows
        if group is None or groups.holds(group, row.labels)
    ]


class _Sealed:
    def __init__(self, deposit: Deposit) -> None:
        self._deposit, self._sets, self._judges = deposit, Sets(deposit), deposit.protocol.judged_by
        entries = disk.entries(deposit.launch_log)
        self._noted = {entry["cell"]: Signs(**entry["signs"]) for entry in entries if "signs" in entry}

    def added_to(self, row: CellRow) -> CellRow:
        """With its own grades and signs, and what its ingest and its verdicts add."""
        grades, signs = self._read(row.cell, None)
        if ingest := self._deposit.auxiliary.ingest_of.get(row.cell):
            shared = self._noted[ingest]
            signs = replace(signs, cut=signs.cut or shared.cut, truncated=signs.truncated or shared.truncated)
        unjudged = []
        for judge in self._judges:
            verdict = AuxiliaryCell("verdict", row.cell, judge).id
            if self._deposit.standing(verdict) == "graded":
                grades = grades | self._read(verdict, judge)[0]
            else:
                unjudged.append(judge)
        return replace(row, grades=grades, signs=signs, unjudged=tuple(unjudged))

    def _read(self, cell: str, judge: str | None) -> tuple[Json, Signs]:
        """Graded again if an amendment has added measures since it was sealed, or an earlier release sealed it."""
        protocol, grades = self._deposit.protocol, self._deposit.stored_grades(cell)
        if cell in self._noted and grades.keys() >= protocol.measures_of(judge).keys():
            return grades, self._noted[cell]
        graded = self._sets.regraded(cell)
        return graded.grades, signs_of(graded, protocol.workload["kind"])
