"""One test of a claim, by the numbered steps of "From cells to a test" in docs/format/statistics.md."""

import math
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from verifier.numbers.measures import Grades
from verifier.numbers.methods import METHODS, TERMS, MethodInput, Samples, grouped, method_applied
from verifier.values import Object


class CellRow(NamedTuple):
    """A planned cell. `grades` is None when the cell is missing, and lacks the measures of a lost verdict."""

    repetition: int
    task: str
    grades: Grades | None
    id: str
    groups: frozenset[str] = frozenset()


RowsByArm = dict[str, list[CellRow]]


class UsedCell(NamedTuple):
    repetition: int
    task: str
    value: float


@dataclass
class Inference:
    used: list[list[UsedCell]]  # For each of the test's arms.
    n: int
    reason: str | None = None
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    monte_carlo: bool = False
    given: MethodInput | None = None  # None when the test is undefined.


def run_test(
    claim: Object,
    arms: list[list[CellRow]],
    fills: list[float | None],
    value_range: list[float] | None,
    level: float,
) -> Inference:
    """Test a claim on these arms, each arm's missing cells taking its entry of `fills`."""
    method, log = METHODS[claim["method"]], claim["scale"] == "log"
    paired, term = method.design == "paired", claim["factorial"] and claim["factorial"]["term"]

    # Steps 1 and 2: the used cells.
    used = [_used(rows, claim["measure"], fill) for rows, fill in zip(arms, fills, strict=True)]
    if paired:
        shared = set.intersection(*({cell.repetition for cell in cells} for cells in used))
        used = [sorted(cell for cell in cells if cell.repetition in shared) for cells in used]
    samples = [[cell.value for cell in cells] for cells in used]
    tasks = [[cell.task for cell in (used[0] if paired else cells)] for cells in used]
    units = [len(set(labels)) if claim["cluster"] else len(labels) for labels in tasks]
    n = units[0] if paired else sum(units)

    # Step 3: whether the test is undefined.
    if paired and any(len({row.repetition for row in rows}) < len(rows) for rows in arms):
        return Inference([[] for _ in arms], 0, "repeated_repetition")
    if not all(samples):
        return Inference(used, n, "no_data")
    if method.binary and not all({0, 1}.issuperset(values) for values in samples):
        return Inference(used, n, "not_binary")
    if log and min(map(min, samples)) <= 0:
        return Inference(used, n, "not_positive")
    span = None
    if method.bounded and value_range:
        least, most = value_range
        if min(map(min, samples)) < least or max(map(max, samples)) > most:
            return Inference(used, n, "out_of_range")
        span = most - least

    # Steps 4 and 5: logarithms, factorial pairs and clusters.
    margin = claim["margin"]
    if log:
        samples = [[math.log(value) for value in values] for values in samples]
        margin = margin and math.log(margin)
    if paired and term:
        samples, tasks = [_side_of_term(samples, term, 1), _side_of_term(samples, term, -1)], tasks[:2]
    by_task = [grouped(*side) for side in zip(samples, tasks, strict=True)] if claim["cluster"] else []
    if claim.get("weight") == "cell":
        samples = [_weighted_by_cell(side) for side in by_task]
        sums = [list(map(math.fsum, side)) for side in by_task]
        sizes = list(map(len, by_task[0]))
    else:
        if claim["cluster"]:
            samples = [list(map(fmean, side)) for side in by_task]
        sums, sizes = samples, [1] * len(samples[0])

    # Steps 6 and 7: the method, and the way back from logarithms.
    given = MethodInput(samples, sums, sizes, tasks[0], margin, span, term)
    output = method_applied(claim).apply(given, level)
    for name in ("estimate", "low", "high"):
        if log and output[name] is not None:
            output[name] = exponential(output[name])
            if output[name] is None:
                output["reason"] = "overflow"
    numbers = {name: output.get(name) for name in ("reason", "estimate", "low", "high", "p")}
    return Inference(used, n, **numbers, monte_carlo="monte_carlo" in output, given=given)


def exponential(logarithm: float | None) -> float | None:
    """Step 7 for one number."""
    return None if logarithm is None or abs(logarithm) > 700 else math.exp(logarithm)


def _weighted_by_cell(tasks: list[list[float]]) -> list[float]:
    """A value for each task. Their mean is that of the cells, and its standard error the cluster-robust one."""
    cells = [value for task in tasks for value in task]
    centre = fmean(cells)
    return [centre + len(tasks) * (math.fsum(task) - len(task) * centre) / len(cells) for task in tasks]


def _used(rows: list[CellRow], measure: str, fill: float | None) -> list[UsedCell]:
    values = ((row, fill if row.grades is None else row.grades[measure]) for row in rows)
    return [UsedCell(row.repetition, row.task, value) for row, value in values if value is not None]


def _side_of_term(samples: Samples, term: str, sign: int) -> list[float]:
    """For each repetition, the sum of |coefficient| × value over the arms whose coefficient has this sign."""
    return [
        math.fsum(abs(c) * value for c, value in zip(TERMS[term], values, strict=True) if c * sign > 0)
        for values in zip(*samples, strict=True)
    ]
