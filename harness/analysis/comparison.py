"""One test of a claim: from its arms' cells to an estimate, an interval and a p-value."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from harness.analysis import rates, scores
from harness.analysis.conditions import is_number
from harness.analysis.estimators import ESTIMATORS
from harness.canonical import Json
from harness.protocol.claims import Claim


@dataclass(frozen=True)
class Row:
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


class Used(NamedTuple):
    repetition: int
    task: str
    value: float


@dataclass(frozen=True)
class Comparison:
    arms: tuple[str, ...]
    used: list[list[Used]]
    """For each arm, the cells that entered the test."""
    n: int
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    reason: str | None = None
    monte_carlo: bool = False


def compare(
    claim: Claim, rows: Mapping[str, Sequence[Row]], fills: Sequence[float | None], level: float
) -> Comparison:
    """Tests the arms in `rows`, each sorted by repetition. Missing cells take their arm's `fills`."""
    used = [_used(cells, claim.measure, fill) for cells, fill in zip(rows.values(), fills, strict=True)]
    paired = claim.kind.design == "paired"
    if paired and any(len({row.repetition for row in cells}) < len(cells) for cells in rows.values()):
        return Comparison(tuple(rows), [[] for _ in rows], 0, reason="repeated_repetition")
    if paired:
        used = _matched(used)
    units = [len({cell.task for cell in cells}) if claim.cluster else len(cells) for cells in used]
    reason = _obstacle(claim, used)
    numbers: Json = {"reason": reason} if reason else _numbers(claim, used, level)
    return Comparison(tuple(rows), used, units[0] if paired else sum(units), **numbers)


def _used(rows: Sequence[Row], measure: str, fill: float | None) -> list[Used]:
    values = ((row, fill if row.missing else row.value(measure)) for row in rows)
    return [Used(row.repetition, row.task, float(value)) for row, value in values if value is not None]


def _matched(used: list[list[Used]]) -> list[list[Used]]:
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


def _obstacle(claim: Claim, used: list[list[Used]]) -> str | None:
    values = {cell.value for cells in used for cell in cells}
    if not all(used):
        return "no_data"
    if claim.kind.binary and not values <= {0, 1}:
        return "not_binary"
    if claim.scale == "log" and min(values) <= 0:
        return "not_positive"
    return None


def _numbers(claim: Claim, used: list[list[Used]], level: float) -> Json:
    log = claim.scale == "log"
    samples = [[math.log(cell.value) if log else cell.value for cell in cells] for cells in used]
    tasks = [[cell.task for cell in cells] for cells in used]
    if claim.factorial and claim.kind.design == "paired":
        samples, tasks = _sides(samples, rates.TERMS[claim.factorial.term]), tasks[:2]
    if claim.cluster:
        samples = list(map(scores.cluster_means, samples, tasks))
    found = _rates(claim, samples, level) if claim.kind.binary else _scores(claim, samples, tasks[0], level)
    for key in ("estimate", "low", "high"):
        if log and found[key] is not None:
            found |= (
                {key: math.exp(found[key])} if abs(found[key]) <= 700 else {key: None, "reason": "overflow"}
            )
    return found


def _scores(claim: Claim, samples: list[list[float]], tasks: list[str], level: float) -> Json:
    a, b = samples[0], samples[-1]
    match claim.method:
        case "sign_flip":
            return scores.paired_t(a, b, level) | scores.sign_flip(a, b)
        case "permutation":
            return scores.welch_t(a, b, level) | scores.permutation(a, b)
        case "tost_paired":
            return scores.paired_t(a, b, level) | scores.tost_paired(a, b, scaled_margin(claim))
        case "cluster_mean":
            return {key: value for key, value in scores.cluster_mean(a, tasks, level).items() if key != "se"}
    return ESTIMATORS[claim.method](*samples, level)


def _rates(claim: Claim, samples: list[list[float]], level: float) -> Json:
    if claim.method == "paired_risk_difference":
        table = Counter(zip(*samples, strict=True))
        return rates.paired_risk_difference(table[1, 1], table[1, 0], table[0, 1], table[0, 0], level)
    counts = [(sample.count(1), len(sample)) for sample in samples]
    if claim.factorial:
        return rates.log_odds_term(counts, claim.factorial.term).test(level)
    return ESTIMATORS[claim.method](*(count for pair in counts for count in pair), level)


def scaled_margin(claim: Claim) -> float:
    """An equivalence claim's margin, on the scale that it is tested on."""
    margin = claim.margin or math.inf
    return math.log(margin) if claim.scale == "log" else margin
