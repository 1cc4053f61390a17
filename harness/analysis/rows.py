"""A deposit as one row for each planned cell."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from harness.analysis.derived import Sets
from harness.analysis.measures import grade
from harness.canonical import Json
from harness.deposit.folder import Deposit
from harness.numerals import is_number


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
    grades: Mapping[str, float | None]

    @property
    def missing(self) -> bool:
        return self.standing != "graded"

    def value(self, measure: str) -> float | None:
        value = self.grades.get(measure)
        return value if not self.missing and is_number(value) else None


def rows(deposit: Deposit) -> list[CellRow]:
    """In launch order. Only a graded cell has grades."""
    found, sets = [], Sets(deposit)
    for name, cell in deposit.cells.items():
        standing: Any = deposit.standing(name)
        states = tuple(str(attempt.state) for attempt in deposit.launches.of(name))
        grades = _grades(deposit, name, sets) if standing == "graded" else {}
        found.append(CellRow(name, cell["arm"], cell["repetition"], cell["task"], standing, states, grades))
    return found


def _grades(deposit: Deposit, cell: str, sets: Sets) -> Json:
    """As sealed, unless an amendment has since added measures."""
    stored, measures = deposit.stored_grades(cell), deposit.protocol.measures
    if stored.keys() >= measures.keys():
        return stored
    return grade(
        measures, list(deposit.events(deposit.last_attempt(cell))), sets.applied(cell, deposit.gold(cell))
    )
