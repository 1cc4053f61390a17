"""Estimators for scores and other quantities. They take checked input: see `estimators`."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from harness.analysis import exact
from harness.canonical import Json

Values = Sequence[float]


def average(values: Values) -> float:
    return math.fsum(values) / len(values)


def middle(values: Values) -> float:
    ordered = sorted(values)
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def cluster_means(values: Values, clusters: Iterable[Hashable]) -> list[float]:
    groups = defaultdict(list)
    for value, cluster in zip(values, clusters, strict=True):
        groups[cluster].append(value)
    return [average(group) for group in groups.values()]


def at_most(p: float | None, threshold: float) -> bool:
    """Lets a p-value that is exactly the threshold pass, however it was rounded."""
    return p is not None and p <= threshold * (1 + 1e-9)


def quantile(level: float, df: float = math.inf) -> float:
    """The multiple of the standard error that a two-sided interval spans on each side."""
    from scipy.special import ndtri, stdtrit

    return float(ndtri((1 + level) / 2) if df == math.inf else stdtrit(df, (1 + level) / 2))


def tail(x: float, df: float = math.inf) -> float:
    """P[T ≥ x], which is normal for infinite df."""
    from scipy.special import ndtr, stdtr

    return float(ndtr(-x) if df == math.inf else stdtr(df, -x))


class Fit(NamedTuple):
    """An estimate with its standard error, or with the reason that it has none."""

    estimate: float
    se: float = 0.0
    df: float = math.inf
    reason: str = "constant"

    def interval(self, level: float) -> Json:
        if not self.se:
            return {"estimate": self.estimate, "low": None, "high": None, "reason": self.reason}
        half = quantile(level, self.df) * self.se
        return {"estimate": self.estimate, "low": self.estimate - half, "high": self.estimate + half}

    def test(self, level: float) -> Json:
        return self.interval(level) | {
            "p": 2 * tail(abs(self.estimate) / self.se, self.df) if self.se else None
        }


def _constant(values: Values) -> bool:
    return max(values) - min(values) <= 1e-12 * max(map(abs, values))


def _se(values: Values) -> float:
    centre, n = average(values), len(values)
    return math.hypot(*sorted(value - centre for value in values)) / math.sqrt(n * (n - 1))


def _fit(values: Values) -> Fit:
    if len(values) < 2:
        return Fit(average(values), reason="too_few")
    return Fit(average(values), 0.0 if _constant(values) else _se(values), len(values) - 1)


def _paired(a: Values, b: Values) -> Fit:
    return _fit([x - y for x, y in zip(a, b, strict=True)])


def mean(values: Values, level: float = 0.95) -> Json:
    return _fit(values).interval(level)


def median_rank(n: int, level: float) -> int:
    """How far in from each end of the sorted values the median's limits lie; 0 if there are too few."""
    from scipy.special import bdtr

    return sum(at_most(2 * p, 1 - level) for p in bdtr(range(n // 2 + 1), n, 0.5).tolist())


def median(values: Values, level: float = 0.95) -> Json:
    ordered, rank = sorted(values), median_rank(len(values), level)
    if not rank:
        return Fit(middle(values), reason="too_few").interval(level)
    return {"estimate": middle(values), "low": ordered[rank - 1], "high": ordered[-rank]}


def cluster_mean(values: Values, clusters: Sequence[Hashable], level: float = 0.95) -> Json:
    means = cluster_means(values, clusters)
    if len(means) < 2:
        return Fit(average(values), reason="too_few").interval(level) | {"se": None}
    se = 0.0
    if not _constant(means):
        from statsmodels.regression.linear_model import OLS
        from statsmodels.stats.sandwich_covariance import cov_cluster

        codes = {cluster: code for code, cluster in enumerate(dict.fromkeys(clusters))}
        fitted = OLS(list(values), [1.0] * len(values)).fit()
        se = math.sqrt(cov_cluster(fitted, [codes[cluster] for cluster in clusters]).item())
    return Fit(average(values), se, len(means) - 1).interval(level) | {"se": se}


def paired_t(a: Values, b: Values, level: float = 0.95) -> Json:
    return _paired(a, b).test(level)


def paired_normal(a: Values, b: Values, level: float = 0.95) -> Json:
    return _paired(a, b)._replace(df=math.inf).interval(level)


def tost_paired(a: Values, b: Values, margin: float) -> Json:
    fit = _paired(a, b)
    if not fit.se:
        return {"estimate": fit.estimate, "p": None, "reason": fit.reason}
    return {"estimate": fit.estimate, "p": tail((margin - abs(fit.estimate)) / fit.se, fit.df)}


def welch_t(a: Values, b: Values, level: float = 0.95) -> Json:
    difference = average(a) - average(b)
    if min(len(a), len(b)) < 2:
        return Fit(difference, reason="too_few").test(level)
    se = math.hypot(_se(a), _se(b))
    if not se or (_constant(a) and _constant(b)):
        return Fit(difference).test(level)
    df = 1 / sum((_se(sample) / se) ** 4 / (len(sample) - 1) for sample in (a, b))
    return Fit(difference, se, df).test(level)


def sign_flip(a: Values, b: Values) -> Json:
    return {"estimate": _paired(a, b).estimate} | exact.sign_flip(a, b)


def permutation(a: Values, b: Values) -> Json:
    return {"estimate": average(a) - average(b)} | exact.permutation(a, b)
