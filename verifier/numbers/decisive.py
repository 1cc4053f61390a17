"""The interval that agrees with a claim's verdict ("The decisive interval" in docs/format/statistics.md)."""

from statistics import NormalDist
from typing import NamedTuple

from verifier.numbers.boundaries import Look
from verifier.numbers.inversion import Limits
from verifier.numbers.methods import adjust_by, at_most, method_applied
from verifier.numbers.samples import Inference, exponential
from verifier.values import Object


class Decision(NamedTuple):
    """How a family decided one of its tests."""

    rejected: bool
    alpha: float  # The test's own share of the family's alpha.


def adjusted_ps(ps: list[float], procedure: str, alpha: float, look: Look | None) -> list[float]:
    """A family's `p_adjusted`. At a look it also bears the look's stricter level, so alpha is still its bar."""
    if look is None:
        return adjust_by(ps, procedure, float)
    return adjust_by(ps, procedure, lambda sharing: alpha / look.nominal(alpha / sharing))


def decide(ps: list[float], index: int, procedure: str, alpha: float, look: Look | None = None) -> Decision:
    """The decision on the test at `index` among a family's p-values."""
    rejected = [at_most(p, alpha) for p in adjusted_ps(ps, procedure, alpha, look)]
    if procedure == "bonferroni":
        decided_before = 0
    elif rejected[index]:
        decided_before = sum(not at_most(ps[index], other) for other in ps)
    else:
        decided_before = sum(rejected)
    share = alpha / (len(ps) - decided_before)
    return Decision(rejected[index], share if look is None else look.nominal(share))


def interval_without_p(claim: Object, result: Inference, level: float, look: Look | None) -> Object:
    """The interval behind any verdict that no p-value decides. `level` is that of the analysis."""
    if look is None:
        return {"low": result.low, "high": result.high, "level": level}
    level = 1 - look.nominal(1 - level)
    if result.given is None:
        return {"low": None, "high": None, "level": level}
    output = method_applied(claim).estimate(result.given, level)
    low, high = output["low"], output["high"]
    if claim["scale"] == "log":
        low, high = exponential(low), exponential(high)
    return {"low": low, "high": high, "level": level}


def decisive_interval(claim: Object, result: Inference, decision: Decision) -> Object:
    """For a claim whose method has a p-value."""
    method, given = method_applied(claim), result.given
    level = 1 - 2 * decision.alpha if method.equivalence else 1 - decision.alpha
    if given is None:
        return {"low": None, "high": None, "level": level}
    output = method.estimate(given, level)
    low, high = method.invert(given, decision.alpha) if method.invert else (output["low"], output["high"])
    if method.exact_p and result.p is not None:
        low, high = _agreeing_with_p((low, high), output["estimate"], result.p, decision)
    low, high = (None, None) if (low, high) == (0, 0) else (low, high)
    if claim["scale"] == "log":
        low, high = exponential(low), exponential(high)
    return {"low": low, "high": high, "level": level}


def _agreeing_with_p(limits: Limits, estimate: float, p: float, decision: Decision) -> Limits:
    low, high = limits
    if not decision.rejected:
        return (None if low is None else min(low, 0.0), None if high is None else max(high, 0.0))
    quantile = NormalDist().inv_cdf
    test_based = estimate * (1 - quantile(decision.alpha / 2) / quantile(max(p, 1e-300) / 2))
    if estimate > 0:
        return (test_based if low is None or low <= 0 else low, high)
    return (low, test_based if high is None or high >= 0 else high)
