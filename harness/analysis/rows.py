"""A deposit as one row for each planned cell."""

from typing import Any

from harness.analysis.comparison import Row
from harness.analysis.derived import Sets
from harness.analysis.measures import grade
from harness.canonical import Json
from harness.deposit.folder import Deposit


def rows(deposit: Deposit) -> list[Row]:
    """In launch order. Only a graded cell has grades."""
    found, sets = [], Sets(deposit)
    for name, cell in deposit.cells.items():
        standing: Any = deposit.standing(name)
        states = tuple(str(attempt.state) for attempt in deposit.launches.of(name))
        grades = _grades(deposit, name, sets) if standing == "graded" else {}
        found.append(Row(name, cell["arm"], cell["repetition"], cell["task"], standing, states, grades))
    return found


def _grades(deposit: Deposit, cell: str, sets: Sets) -> Json:
    """As sealed, unless an amendment has since added measures."""
    stored, measures = deposit.stored_grades(cell), deposit.protocol.measures
    if stored.keys() >= measures.keys():
        return stored
    return grade(
        measures, list(deposit.events(deposit.last_attempt(cell))), sets.applied(cell, deposit.gold(cell))
    )
