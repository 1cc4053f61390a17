"""A deposit as one row for each planned cell."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from harness.analysis.derived import Sets
from harness.analysis.signs import Signs, signs_of
from harness.deposit import disk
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
    grades: Mapping[str, float | None] = field(default_factory=dict)
    signs: Signs = field(default_factory=Signs)

    @property
    def missing(self) -> bool:
        return self.standing != "graded"

    def value(self, measure: str) -> float | None:
        value = self.grades.get(measure)
        return value if not self.missing and is_number(value) else None


def rows(deposit: Deposit) -> list[CellRow]:
    """In launch order. Only a graded cell has grades and signs."""
    found, sets = [], Sets(deposit)
    noted = {entry["cell"]: entry["signs"] for entry in disk.entries(deposit.launch_log) if "signs" in entry}
    for name, cell in deposit.cells.items():
        standing: Any = deposit.standing(name)
        states = tuple(str(attempt.state) for attempt in deposit.launches.of(name))
        row = CellRow(name, cell["arm"], cell["repetition"], cell["task"], standing, states)
        if standing == "graded":
            grades = deposit.stored_grades(name)
            if name in noted and grades.keys() >= deposit.protocol.measures.keys():
                row = replace(row, grades=grades, signs=Signs(**noted[name]))
            else:  # An amendment has added measures since it was sealed, or an earlier release sealed it.
                graded = sets.regraded(name)
                row = replace(
                    row, grades=graded.grades, signs=signs_of(graded, deposit.protocol.workload["kind"])
                )
        found.append(row)
    return found
