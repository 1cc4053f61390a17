"""Check 5, "Order": cells are first launched in the order that was frozen.

Whoever deletes the poor cells and resumes the run gets them launched last, which is how it shows.
"""

from collections.abc import Iterator

from verifier.faults import a_few
from verifier.integrity.deposit import OpenDeposit
from verifier.integrity.launches import LaunchedAttempt
from verifier.integrity.rules import rules_of

MAX_JOBS = 256


def order_problems(deposit: OpenDeposit) -> Iterator[str]:
    """Only the first is named, since one gap puts every later cell out of order."""
    order = list(deposit.cells)
    position = {cell: number for number, cell in enumerate(order)}
    is_strict = rules_of(deposit.protocol)["launches"] == "in_order"
    passed_over: list[str] = []  # Those before `reached` that are still to be launched.
    reached = 0
    for cell, (first, *_) in deposit.launches.by_cell.items():
        if cell not in position:
            continue
        passed_over += order[reached : position[cell]]
        passed_over = [each for each in passed_over if each != cell and _is_due(deposit, each, first)]
        reached = max(reached, position[cell] + 1)
        waiting = [each for each in passed_over if position[each] < position[cell]]
        # Where launches may overtake each other, each other job can hold one cell that it has yet to launch.
        if len(waiting) > (0 if is_strict else min(first.run.get("jobs", 1), MAX_JOBS) - 1):
            yield f"cell {cell} was launched out of the frozen order, ahead of {a_few(waiting)}"
            return


def _is_due(deposit: OpenDeposit, cell: str, launch: LaunchedAttempt) -> bool:
    """Whether the run that made this launch still had to launch that cell."""
    ingest = deposit.auxiliary.ingest_of.get(cell)
    if ingest and deposit.launches.fate(ingest) == "lost":
        return False
    withdrawn_at = deposit.history.withdrawn_at.get(cell)
    return withdrawn_at is None or withdrawn_at > launch.run["amendments"]
