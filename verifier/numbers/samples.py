"""From cells to one test: which values are used, and how a claim's method is applied to them."""

import math
import operator
from dataclasses import dataclass, field
from typing import NamedTuple

from verifier.numbers.estimators import FACTORIAL_ARMS, TERMS, average, estimate, grouped
from verifier.numbers.measures import Grades
from verifier.values import Object


class Method(NamedTuple):
    """`interval` and `p` name the estimators that give them."""

    interval: str
    p: str | None = None
    paired: bool = False
    binary: bool = False


METHODS = {
    "mean": Method("mean"),
    "median": Method("median"),
    "cluster_mean": Method("cluster_mean"),
    "wilson": Method("wilson", binary=True),
    "sign_flip": Method("paired_t", "sign_flip", paired=True),
    "paired_t": Method("paired_t", "paired_t", paired=True),
    "paired_risk_difference": Method("paired_risk_difference", "paired_risk_difference", True, True),
    "paired_normal": Method("paired_normal", paired=True),
    "tost_paired": Method("paired_t", "tost_paired", paired=True),
    "permutation": Method("welch_t", "permutation"),
    "welch_t": Method("welch_t", "welch_t"),
    "risk_difference": Method("risk_difference", "risk_difference", binary=True),
    "factorial_log_odds": Method("factorial_log_odds", "factorial_log_odds", binary=True),
}


class Row(NamedTuple):
    """A planned cell. `grades` is None when the cell is missing."""

    repetition: int
    task: str
    grades: Grades | None


class Used(NamedTuple):
    repetition: int
    task: str
    value: float


@dataclass
class Result:
    """One test, with the cells that it used from each of its arms."""

    used: list[list[Used]]
    n: int
    numbers: Object = field(default_factory=lambda: dict.fromkeys(("estimate", "low", "high", "p")))
    reason: str | None = None
    monte_carlo: bool = False


def run_test(claim: Object, arms: list[list[Row]], fills: list[float | None], level: float) -> Result:
    """Test a claim on these arms, each arm's missing cells taking its entry of `fills`."""
    method, log = METHODS[claim["method"]], claim["scale"] == "log"
    if method.paired and any(len({row.repetition for row in rows}) < len(rows) for rows in arms):
        return Result([[] for _ in arms], 0, reason="repeated_repetition")
    used = [_valued(rows, claim["measure"], fill) for rows, fill in zip(arms, fills, strict=True)]
    if method.paired:
        shared = set.intersection(*({cell.repetition for cell in cells} for cells in used))
        used = [sorted(cell for cell in cells if cell.repetition in shared) for cells in used]
    tasks = [[cell.task for cell in (used[0] if method.paired else cells)] for cells in used]
    units = [len(set(labels)) if claim["cluster"] else len(labels) for labels in tasks]
    result = Result(used, units[0] if method.paired else sum(units))
    samples = [[cell.value for cell in cells] for cells in used]
    result.reason = _unusable(samples, binary=method.binary, log=log)
    if result.reason:
        return result
    if log:
        samples = [[math.log(value) for value in values] for values in samples]
    if claim["factorial"] and method.paired:
        weights = TERMS[claim["factorial"]["term"]]
        added, subtracted = [max(w, 0) for w in weights], [max(-w, 0) for w in weights]
        samples, tasks = [_weighted(samples, added), _weighted(samples, subtracted)], tasks[:2]
    if claim["cluster"]:
        samples = [list(map(average, grouped(*arm))) for arm in zip(samples, tasks, strict=True)]
    output = _apply(claim, _inputs(claim["method"], samples, tasks[0]), level)
    result.numbers = {name: output.get(name) for name in result.numbers}
    result.reason, result.monte_carlo = output.get("reason"), "monte_carlo" in output
    if log:
        _exponentiate(result)
    return result


def _valued(rows: list[Row], measure: str, fill: float | None) -> list[Used]:
    values = ((row, fill if row.grades is None else row.grades[measure]) for row in rows)
    return [Used(row.repetition, row.task, value) for row, value in values if value is not None]


def _weighted(samples: list[list[float]], weights: list[float]) -> list[float]:
    """For each repetition, the weighted sum of the arms' values."""
    return [math.fsum(map(operator.mul, weights, values)) for values in zip(*samples, strict=True)]


def _unusable(samples: list[list[float]], *, binary: bool, log: bool) -> str | None:
    if not all(samples):
        return "no_data"
    if binary and not all({0, 1}.issuperset(values) for values in samples):
        return "not_binary"
    return "not_positive" if log and min(map(min, samples)) <= 0 else None


def _inputs(method: str, samples: list[list[float]], tasks: list[str]) -> Object:
    shares = [[values.count(1), len(values)] for values in samples]
    match method:
        case "mean" | "median":
            return {"values": samples[0]}
        case "cluster_mean":
            return {"values": samples[0], "clusters": tasks}
        case "wilson":
            return dict(zip(("successes", "n"), shares[0], strict=True))
        case "risk_difference":
            return dict(zip(("a_successes", "a_n", "b_successes", "b_n"), shares[0] + shares[1], strict=True))
        case "paired_risk_difference":
            pairs = list(zip(*samples, strict=True))
            return dict(zip(FACTORIAL_ARMS, map(pairs.count, [(0, 0), (1, 0), (0, 1), (1, 1)]), strict=True))
        case "factorial_log_odds":
            return dict(zip(FACTORIAL_ARMS, shares, strict=True))
    return dict(zip("ab", samples, strict=True))


def _apply(claim: Object, inputs: Object, level: float) -> Object:
    method = METHODS[claim["method"]]
    output = estimate(method.interval, **inputs, level=level)
    if claim["factorial"] and not method.paired:
        output = output[claim["factorial"]["term"]]
    if method.p == "tost_paired":
        inputs["margin"] = math.log(claim["margin"]) if claim["scale"] == "log" else claim["margin"]
    if method.p and method.p != method.interval:
        output |= estimate(method.p, **inputs)
    return output


def _exponentiate(result: Result) -> None:
    for name in ("estimate", "low", "high"):
        if (logarithm := result.numbers[name]) is None:
            continue
        if abs(logarithm) > 700:
            result.numbers[name], result.reason = None, "overflow"
        else:
            result.numbers[name] = math.exp(logarithm)
