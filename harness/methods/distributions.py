"""The t and normal distributions, and the intervals that they give. Infinite `df` means normal."""

import math
from typing import NamedTuple

from harness.canonical import Json


def at_most(p: float | None, threshold: float) -> bool:
    """Lets a p-value that is exactly the threshold pass, however it was rounded."""
    return p is not None and p <= threshold * (1 + 1e-9)


def quantile(level: float, df: float = math.inf) -> float:
    """The multiple of the standard error that a two-sided interval spans on each side."""
    from scipy.special import ndtri, stdtrit

    return float(ndtri((1 + level) / 2) if df == math.inf else stdtrit(df, (1 + level) / 2))


def normal_quantile(share: float) -> float:
    from scipy.special import ndtri

    return float(ndtri(share))


def z_of(p: float) -> float:
    """The size of the normal deviate that has this two-sided p."""
    return -normal_quantile(max(p, 1e-300) / 2)


def normal_tail(z: float) -> float:
    """P[Z ≥ z]."""
    from scipy.special import ndtr

    return float(ndtr(-z))


class Fit(NamedTuple):
    """An estimate with its standard error. Where that is 0 there is no interval, for the `reason` given."""

    estimate: float
    se: float = 0.0
    df: float = math.inf
    reason: str = "constant"

    def interval(self, level: float) -> Json:
        if not self.se:
            return {"estimate": self.estimate, "low": None, "high": None, "reason": self.reason}
        half = quantile(level, self.df) * self.se
        return {"estimate": self.estimate, "low": self.estimate - half, "high": self.estimate + half}
