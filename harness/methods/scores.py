"""The methods for scores and other quantities: estimators, then power, then a record for each."""

import math
import statistics
import warnings
from collections import defaultdict
from functools import partial

from harness.canonical import Json
from harness.methods import exact
from harness.methods.distributions import Fit, at_most, normal_tail, quantile
from harness.methods.inputs import Labels, Level, Margin, Values, require_same_length
from harness.methods.record import Method, PlannedTest


def cluster_means(values: Values, clusters: Labels) -> list[float]:
    require_same_length(values=values, clusters=clusters)
    groups = defaultdict(list)
    for value, cluster in zip(values, clusters, strict=True):
        groups[cluster].append(value)
    return [statistics.fmean(group) for group in groups.values()]


def _differences(a: Values, b: Values) -> list[float]:
    require_same_length(a=a, b=b)
    return [x - y for x, y in zip(a, b, strict=True)]


def _constant(values: Values) -> bool:
    return max(values) - min(values) <= 1e-12 * max(map(abs, values))


def _fit_mean(values: Values) -> Fit:
    centre, n = statistics.fmean(values), len(values)
    if n < 2:
        return Fit(centre, reason="too_few")
    if _constant(values):
        return Fit(centre)
    # Sorted, so that the order of the cells cannot change the last digit.
    se = math.hypot(*sorted(value - centre for value in values)) / math.sqrt(n * (n - 1))
    return Fit(centre, se, df=n - 1)


def _unit(values: Values) -> float:
    """A power of two to divide by, which is exact. The libraries' squares overflow on very large values."""
    return math.ldexp(1, math.frexp(max(map(abs, values)))[1])


def mean(values: Values, level: Level = 0.95) -> Json:
    return _fit_mean(values).interval(level)


def _median_rank(n: int, level: float) -> int:
    """How far in from each end of the sorted values the median's limits lie; 0 if there are too few."""
    from scipy.special import bdtr

    return sum(at_most(2 * p, 1 - level) for p in bdtr(range(n // 2 + 1), n, 0.5).tolist())


def median(values: Values, level: Level = 0.95) -> Json:
    ordered, rank = sorted(values), _median_rank(len(values), level)
    if not rank:
        return Fit(statistics.median(values), reason="too_few").interval(level)
    return {"estimate": statistics.median(values), "low": ordered[rank - 1], "high": ordered[-rank]}


def _fit_clusters(values: Values, clusters: Labels) -> Fit:
    from statsmodels.regression.linear_model import OLS
    from statsmodels.stats.sandwich_covariance import cov_cluster

    centre, means = statistics.fmean(values), cluster_means(values, clusters)
    if _constant(means):
        return Fit(centre, reason="too_few" if len(means) < 2 else "constant")
    codes = {cluster: code for code, cluster in enumerate(dict.fromkeys(clusters))}
    fitted = OLS(list(values), [1.0] * len(values)).fit()
    variance = cov_cluster(fitted, [codes[cluster] for cluster in clusters]).item()
    return Fit(centre, math.sqrt(variance), df=len(means) - 1)


def cluster_mean(values: Values, clusters: Labels, level: Level = 0.95) -> Json:
    fit = _fit_clusters(values, clusters)
    return fit.interval(level) | {"se": None if fit.reason == "too_few" else fit.se}


def _paired_interval(a: Values, b: Values, level: float) -> Json:
    return mean(_differences(a, b), level)


def paired_t(a: Values, b: Values, level: Level = 0.95) -> Json:
    from scipy.stats import ttest_1samp

    differences = _differences(a, b)
    fit, unit = _fit_mean(differences), _unit(differences)
    p = float(ttest_1samp([d / unit for d in differences], 0).pvalue) if fit.se else None
    return fit.interval(level) | {"p": p}


def paired_normal(a: Values, b: Values, level: Level = 0.95) -> Json:
    return _fit_mean(_differences(a, b))._replace(df=math.inf).interval(level)


def tost_paired(a: Values, b: Values, margin: Margin) -> Json:
    from statsmodels.stats.weightstats import DescrStatsW

    differences = _differences(a, b)
    fit, unit = _fit_mean(differences), _unit(differences)
    if not fit.se:
        return {"estimate": fit.estimate, "p": None, "reason": fit.reason}
    p, _, _ = DescrStatsW([d / unit for d in differences]).ttost_mean(-margin / unit, margin / unit)
    return {"estimate": fit.estimate, "p": float(p)}


def welch_t(a: Values, b: Values, level: Level = 0.95) -> Json:
    from scipy.stats import ttest_ind

    difference, unit = statistics.fmean(a) - statistics.fmean(b), _unit([*a, *b])
    too_few = min(len(a), len(b)) < 2
    if too_few or not (_fit_mean(a).se or _fit_mean(b).se):
        return Fit(difference, reason="too_few" if too_few else "constant").interval(level) | {"p": None}
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # One constant arm is allowed.
        result = ttest_ind([x / unit for x in a], [y / unit for y in b], equal_var=False)
    low, high = (float(limit) * unit for limit in result.confidence_interval(level))
    return {"estimate": difference, "low": low, "high": high, "p": float(result.pvalue)}


def sign_flip(a: Values, b: Values) -> Json:
    return {"estimate": statistics.fmean(_differences(a, b))} | exact.sign_flip(a, b)


def permutation(a: Values, b: Values) -> Json:
    return {"estimate": statistics.fmean(a) - statistics.fmean(b)} | exact.permutation(a, b)


def _t_power(planned: PlannedTest, effect: float, *, normal_interval: bool = False) -> float:
    """The chance that a noncentral t passes the upper critical value."""
    from scipy.special import nctdtr

    df, shift = sum(planned.sizes) - len(planned.sizes), effect / planned.se
    critical = quantile(1 - planned.alpha, math.inf if normal_interval else df)
    power = 1 - float(nctdtr(df, shift, critical))
    return float(shift > critical) if math.isnan(power) else power  # nctdtr gives NaN far out in a tail.


def _equivalence_power(planned: PlannedTest, margin: float) -> float:
    """A lower bound on the chance that both one-sided tests reject."""
    one_sided = planned._replace(alpha=2 * planned.alpha)
    above, below = (_t_power(one_sided, margin + sign * planned.effect) for sign in (1, -1))
    return max(0.0, above + below - 1)


def _sign_test_power(planned: PlannedTest, effect: float) -> float:
    from scipy.special import bdtr

    (n,) = planned.sizes
    wrong_side = normal_tail(effect / (planned.se * math.sqrt(n)))
    return float(bdtr(_median_rank(n, 1 - planned.alpha) - 1, n, wrong_side))


METHODS = {
    "mean": Method(
        words="Mean with a t interval",
        design="one arm",
        estimator=mean,
        test=lambda given: mean(given.a, given.level),
        power=_t_power,
        has_p=False,
        default_for=("scores", "clusters"),
    ),
    "median": Method(
        words="Median with an order-statistic interval",
        design="one arm",
        estimator=median,
        test=lambda given: median(given.a, given.level),
        least_p=exact.least_p_of_signs,
        power=_sign_test_power,
        has_p=False,
        centre="median",
    ),
    "cluster_mean": Method(
        words="Mean with a cluster-robust interval",
        design="one arm",
        estimator=cluster_mean,
        test=lambda given: _fit_clusters(given.a, given.tasks).interval(given.level),
        power=_t_power,
        has_p=False,
        clusters_itself=True,
    ),
    "sign_flip": Method(
        words="Paired sign-flip test with a t interval",
        design="paired",
        estimator=sign_flip,
        test=lambda given: _paired_interval(given.a, given.b, given.level) | sign_flip(given.a, given.b),
        least_p=exact.least_p_of_signs,
        power=_t_power,
        exact=True,
        default_for=("scores",),
    ),
    "paired_t": Method(
        words="Paired t test",
        design="paired",
        estimator=paired_t,
        test=lambda given: paired_t(given.a, given.b, given.level),
        power=_t_power,
        default_for=("clusters",),
    ),
    "paired_normal": Method(
        words="Paired difference with a normal interval",
        design="paired",
        estimator=paired_normal,
        test=lambda given: paired_normal(given.a, given.b, given.level),
        power=partial(_t_power, normal_interval=True),
        has_p=False,
    ),
    "tost_paired": Method(
        words="Two one-sided paired t tests of equivalence",
        design="paired",
        estimator=tost_paired,
        test=lambda given: (
            _paired_interval(given.a, given.b, given.level) | tost_paired(given.a, given.b, given.margin)
        ),
        power=_equivalence_power,
        equivalence=True,
        default_for=("equivalence",),
    ),
    "permutation": Method(
        words="Permutation test with a Welch interval",
        design="independent",
        estimator=permutation,
        test=lambda given: welch_t(given.a, given.b, given.level) | permutation(given.a, given.b),
        least_p=exact.least_p_of_splits,
        power=_t_power,
        exact=True,
        default_for=("scores",),
    ),
    "welch_t": Method(
        words="Welch’s t test",
        design="independent",
        estimator=welch_t,
        test=lambda given: welch_t(given.a, given.b, given.level),
        power=_t_power,
        default_for=("clusters",),
    ),
}
