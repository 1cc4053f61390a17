"""The one rule that decides each claim, and the flags that qualify it. See docs/format/statistics.md."""

from collections.abc import Sequence
from fractions import Fraction

from harness.analysis.comparison import Comparison
from harness.analysis.rows import CellRow
from harness.methods.distributions import at_most
from harness.protocol.claims import Analysis, Claim


def _side(claim: Claim, low: float | None, high: float | None) -> str | None:
    """The side of the null value that both numbers are on."""
    null = claim.against if claim.against is not None else float(claim.scale == "log")
    if low is None or high is None:
        return None
    if low > null:
        return "higher"
    return "lower" if high < null else None


def verdict(claim: Claim, test: Comparison, p_adjusted: float | None, alpha: float) -> str | None:
    if claim.expect is None:
        return None
    if claim.margin is not None:
        if at_most(p_adjusted, alpha):
            return "equivalent"
        least = 1 / claim.margin if claim.scale == "log" else -claim.margin
        above = test.low is not None and test.low > claim.margin
        below = test.high is not None and test.high < least
        return "contradicted" if above or below else "inconclusive"
    if not claim.kind.has_p:
        direction = _side(claim, test.low, test.high)
    else:
        direction = _side(claim, test.estimate, test.estimate) if at_most(p_adjusted, alpha) else None
    if direction is None:
        return "inconclusive"
    return "supported" if claim.expect in (direction, "different") else "contradicted"


def flags(
    claim: Claim,
    test: Comparison,
    rows: Sequence[Sequence[CellRow]],
    limits: tuple[float, float] | None,
    analysis: Analysis,
) -> dict[str, bool]:
    """Whether each flag applies, but for two that need the bounds. `rows` has each arm's planned cells."""
    graded = [row.value(claim.measure) for cells in rows for row in cells if not row.missing]
    attrition = [Fraction(sum(row.missing for row in cells), len(cells) or 1) for cells in rows]
    repetitions = [{row.repetition for row in cells} for cells in rows]
    tasks = [(len({cell.task for cell in cells}), len(cells)) for cells in test.used]

    def mostly_at(end: float) -> bool:
        shares = (Fraction(sum(c.value == end for c in cells), len(cells)) for cells in test.used if cells)
        return any(share >= Fraction(4, 5) for share in shares)

    return {
        "ceiling": limits is not None and mostly_at(limits[1]),
        "floor": limits is not None and mostly_at(limits[0]),
        "out_of_range": limits is not None
        and any(not limits[0] <= value <= limits[1] for value in graded if value is not None),
        "missing_cells": any(attrition),
        "differential_attrition": max(attrition) - min(attrition) >= Fraction(1, 10),
        "null_values": None in graded,
        "unpaired_cells": claim.kind.design == "paired"
        and any(each != repetitions[0] for each in repetitions),
        "few_clusters": claim.clustered and any(distinct < 10 for distinct, _ in tasks),
        "shared_tasks": not claim.clustered and any(1 < distinct < cells for distinct, cells in tasks),
        "monte_carlo": test.monte_carlo,
        "p_interval_disagree": claim.applied.exact
        and None not in (test.p, test.low, test.high)
        and at_most(test.p, 1 - analysis.level) != bool(_side(claim, test.low, test.high)),
    }
