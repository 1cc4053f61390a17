"""Estimators for outcomes that are 0 or 1. They take checked input: see `estimators`."""

import math
from collections.abc import Sequence
from typing import Any

from harness.analysis.scores import Fit, at_most, quantile
from harness.canonical import Json

TERMS = {
    "a": (-0.5, 0.5, -0.5, 0.5),
    "b": (-0.5, -0.5, 0.5, 0.5),
    "interaction": (1.0, -1.0, -1.0, 1.0),
    "a_minus_b": (0.0, 1.0, -1.0, 0.0),
}
"""Each term's coefficients on the log odds of neither, a_only, b_only and both."""


def wilson(successes: int, n: int, level: float = 0.95) -> Json:
    z = quantile(level)
    centre, half = successes + z * z / 2, z * math.sqrt(successes * (n - successes) / n + z * z / 4)
    return {
        "estimate": successes / n,
        "low": (centre - half) / (n + z * z) if successes else 0.0,
        "high": (centre + half) / (n + z * z) if successes < n else 1.0,
    }


def _newcombe(a: Json, b: Json, phi: float) -> Json:
    """Joins two Wilson intervals whose rates have correlation phi."""

    def reach(s: float, t: float) -> float:
        return math.sqrt(max(0, s * s - 2 * phi * s * t + t * t))

    difference = a["estimate"] - b["estimate"]
    return {
        "estimate": difference,
        "low": difference - reach(a["estimate"] - a["low"], b["high"] - b["estimate"]),
        "high": difference + reach(a["high"] - a["estimate"], b["estimate"] - b["low"]),
    }


def _fisher(successes: int, a_n: int, b_n: int) -> tuple[Any, Any]:
    """Each share of the successes that arm a could have, and its p-value, as arrays."""
    import numpy as np
    from scipy.stats import hypergeom

    shares = np.arange(max(0, successes - b_n), min(successes, a_n) + 1)
    chances = np.exp(hypergeom.logpmf(shares, a_n + b_n, successes, a_n))
    ordered = np.sort(chances)
    totals = ordered.cumsum()
    return shares, totals[ordered.searchsorted(chances * (1 + 1e-7), side="right") - 1] / totals[-1]


def risk_difference(a_successes: int, a_n: int, b_successes: int, b_n: int, level: float = 0.95) -> Json:
    shares, p = _fisher(a_successes + b_successes, a_n, b_n)
    interval = _newcombe(wilson(a_successes, a_n, level), wilson(b_successes, b_n, level), 0)
    return interval | {"p": float(p[a_successes - shares[0]])}


def paired_risk_difference(both: int, a_only: int, b_only: int, neither: int, level: float = 0.95) -> Json:
    from scipy.special import bdtr

    n, a, b = both + a_only + b_only + neither, both + a_only, both + b_only
    cross: float = both * neither - a_only * b_only
    if cross > 0:
        cross = max(cross - n / 2, 0)
    margins = a * (n - a) * b * (n - b)
    interval = _newcombe(
        wilson(a, n, level), wilson(b, n, level), cross / math.sqrt(margins) if margins else 0
    )
    return interval | {"p": min(1.0, 2 * float(bdtr(min(a_only, b_only), a_only + b_only, 0.5)))}


def log_odds_term(arms: Sequence[Sequence[float]], term: str) -> Fit:
    """One term of the saturated logistic fit to four arms, each given as successes and n."""
    counts = [(successes, n - successes) for successes, n in arms]
    if any(0 in pair for pair in counts):
        counts = [(s + 0.5, f + 0.5) for s, f in counts]
    weighted = list(zip(TERMS[term], counts, strict=True))
    return Fit(
        math.fsum(c * math.log(s / f) for c, (s, f) in weighted),
        math.sqrt(math.fsum(c * c * (1 / s + 1 / f) for c, (s, f) in weighted)),
    )


def factorial_log_odds(
    neither: Sequence[int],
    a_only: Sequence[int],
    b_only: Sequence[int],
    both: Sequence[int],
    level: float = 0.95,
) -> Json:
    return {term: log_odds_term([neither, a_only, b_only, both], term).test(level) for term in TERMS}


def binomial(n: int, rate: float) -> Any:
    """The chance of each count from 0 to n, as an array."""
    from scipy.stats import binom

    return binom.pmf(range(n + 1), n, rate)


def fisher_rejections(a_n: int, b_n: int, alpha: float) -> Any:
    """A matrix, by each arm's successes, of whether Fisher's test rejects."""
    import numpy as np

    rejects = np.zeros((a_n + 1, b_n + 1))
    for successes in range(a_n + b_n + 1):
        shares, p = _fisher(successes, a_n, b_n)
        rejects[shares, successes - shares] = at_most(p, alpha)
    return rejects


def power_fisher(p_a: float, p_b: float, n: int, alpha: float = 0.05) -> Json:
    return {"power": float(binomial(n, p_a) @ fisher_rejections(n, n, alpha) @ binomial(n, p_b))}
