"""One test of a claim: from its arms' cells to an estimate, an interval and a p-value."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from harness.analysis.rows import CellRow
from harness.canonical import Json
from harness.methods.rates import TERMS
from harness.methods.record import Samples
from harness.methods.scores import by_cluster, cluster_means, pseudo_values
from harness.protocol.claims import Claim

LARGEST_LOG = 700
"""The exponential of anything much larger overflows."""


class UsedCell(NamedTuple):
    repetition: int
    task: str
    value: float


@dataclass(frozen=True)
class Comparison:
    arms: tuple[str, ...]
    used: list[list[UsedCell]]
    """For each arm, the cells that entered the test."""
    n: int
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    reason: str | None = None
    monte_carlo: bool = False
    samples: Samples | None = None
    """What the method was given. None if the test is undefined."""
    on_test_scale: float = 0.0
    """The estimate, as a logarithm if the claim is about those."""


def compare(
    claim: Claim,
    rows: Mapping[str, Sequence[CellRow]],
    fills: Sequence[float | None],
    level: float,
    limits: tuple[float, float] | None = None,
) -> Comparison:
    """Tests the arms in `rows`, each sorted by repetition. Missing cells take their arm's `fills`."""
    used = [_used(cells, claim.measure, fill) for cells, fill in zip(rows.values(), fills, strict=True)]
    paired = claim.kind.design == "paired"
    if paired and any(len({row.repetition for row in cells}) < len(cells) for cells in rows.values()):
        return Comparison(tuple(rows), [[] for _ in rows], 0, reason="repeated_repetition")
    if paired:
        used = _matched(used)
    units = [len({cell.task for cell in cells}) if claim.cluster else len(cells) for cells in used]
    n = units[0] if paired else sum(units)
    if reason := obstacle(claim, used, limits):
        return Comparison(tuple(rows), used, n, reason=reason)
    samples = samples_of(claim, used, level, limits)
    found = claim.applied.test(samples)
    raw = found["estimate"]
    return Comparison(tuple(rows), used, n, **on_own_scale(claim, found), samples=samples, on_test_scale=raw)


def at_level(claim: Claim, test: Comparison, level: float) -> Comparison:
    """The same test with its interval at another level."""
    if test.samples is None:
        return test
    found = on_own_scale(claim, claim.applied.test(test.samples._replace(level=level)))
    return replace(test, low=found["low"], high=found["high"])


def _used(rows: Sequence[CellRow], measure: str, fill: float | None) -> list[UsedCell]:
    values = ((row, fill if row.missing else row.value(measure)) for row in rows)
    return [UsedCell(row.repetition, row.task, float(value)) for row, value in values if value is not None]


def _matched(used: list[list[UsedCell]]) -> list[list[UsedCell]]:
    """The cells of the repetitions that every arm has. Each takes the task of the first arm's cell."""
    values = [{cell.repetition: cell.value for cell in cells} for cells in used]
    shared = [cell for cell in used[0] if all(cell.repetition in arm for arm in values)]
    return [[cell._replace(value=arm[cell.repetition]) for cell in shared] for arm in values]


def _sides(samples: list[list[float]], coefficients: Sequence[float]) -> list[list[float]]:
    """A factorial term in each repetition, as a pair: what the term adds, and what it subtracts."""
    return [
        [
            math.fsum(sign * c * value for c, value in zip(coefficients, values, strict=True) if sign * c > 0)
            for values in zip(*samples, strict=True)
        ]
        for sign in (1, -1)
    ]


def obstacle(claim: Claim, used: list[list[UsedCell]], limits: tuple[float, float] | None) -> str | None:
    values = {cell.value for cells in used for cell in cells}
    if not all(used):
        return "no_data"
    if claim.kind.binary and not values <= {0, 1}:
        return "not_binary"
    if claim.scale == "log" and min(values) <= 0:
        return "not_positive"
    if claim.kind.needs_range and limits and not limits[0] <= min(values) <= max(values) <= limits[1]:
        return "out_of_range"
    return None


def samples_of(
    claim: Claim, used: list[list[UsedCell]], level: float, limits: tuple[float, float] | None
) -> Samples:
    log, term = claim.scale == "log", claim.factorial.term if claim.factorial else ""
    samples = [[math.log(cell.value) if log else cell.value for cell in cells] for cells in used]
    tasks = [[cell.task for cell in cells] for cells in used]
    if term and claim.kind.design == "paired":
        samples = _sides(samples, TERMS[term])
    span = limits[1] - limits[0] if limits else math.inf
    given = Samples(samples, level, tasks[0], claim.scaled_margin, term, span)
    if not claim.cluster:
        return given
    if claim.weight == "cluster":
        return given._replace(arms=list(map(cluster_means, samples, tasks)))
    sides = list(map(by_cluster, samples, tasks))
    return given._replace(
        arms=list(map(pseudo_values, sides)),
        totals=[list(map(math.fsum, side)) for side in sides],
        sizes=list(map(len, sides[0])),
    )


def on_own_scale(claim: Claim, found: Json) -> Json:
    """With logarithms turned back into ratios."""
    for key in ("estimate", "low", "high") if claim.scale == "log" else ():
        if found.get(key) is not None and abs(found[key]) > LARGEST_LOG:
            found |= {key: None, "reason": "overflow"}
        elif found.get(key) is not None:
            found[key] = math.exp(found[key])
    return found
