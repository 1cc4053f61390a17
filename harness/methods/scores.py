"""The methods for scores and other quantities: estimators, then power, then a record for each."""

import math
import statistics
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from harness.canonical import Json
from harness.methods import exact, inversion
from harness.methods.distributions import Fit, at_most, normal_tail, quantile
from harness.methods.inputs import Labels, Level, Margin, Values, require, require_same_length
from harness.methods.record import Method, PlannedTest, Samples


def by_cluster(values: Values, clusters: Labels) -> list[list[float]]:
    require_same_length(values=values, clusters=clusters)
    groups = defaultdict(list)
    for value, cluster in zip(values, clusters, strict=True):
        groups[cluster].append(value)
    return list(groups.values())


def cluster_means(values: Values, clusters: Labels) -> list[float]:
    return list(map(statistics.fmean, by_cluster(values, clusters)))


def pseudo_values(groups: Sequence[Values]) -> list[float]:
    """One for each cluster. Their mean is that of the cells, and its standard error the cluster-robust one."""
    cells = sum(map(len, groups))
    centre = math.fsum(value for group in groups for value in group) / cells
    return [centre + len(groups) * (math.fsum(group) - len(group) * centre) / cells for group in groups]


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


def tost_bounded(a: Values, b: Values, margin: Margin, span: Margin, level: Level = 0.95) -> Json:
    differences = _differences(a, b)
    require(max(map(abs, differences)) <= span * (1 + 1e-12), "span", span, "at least the largest difference")
    high, p_high = _upper_side(differences, margin, span, level)
    low, p_low = _upper_side([-each for each in differences], margin, span, level)
    return {"estimate": statistics.fmean(differences), "low": -low, "high": high, "p": max(p_low, p_high)}


def _upper_side(differences: Values, margin: float, span: float, level: float) -> tuple[float, float]:
    """The upper limit of the mean, and the p of its being at the margin, allowing for one more pair at the worst."""
    from scipy.special import betainc, betaincinv

    least, n = min(differences), len(differences)
    if least >= span * (1 - 1e-12):
        return span, float(span >= margin)
    shares = [*((each - least) / (span - least) for each in differences), 1.0]
    centre = statistics.fmean(shares)
    variance = math.fsum((each - centre) ** 2 for each in shares) / ((n + 1) * (n + 2))
    size = centre * (1 - centre) / variance - 1
    alpha, beta = centre * size, (1 - centre) * size
    beyond = min(1.0, max(0.0, (span - margin) / (span - least)))
    limit = least + (span - least) * float(betaincinv(alpha, beta, (1 + level) / 2))
    return limit, float(betainc(beta, alpha, beyond))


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


def _test_signs(given: Samples) -> Json:
    a, b = given.totals or given.arms
    return _paired_interval(given.a, given.b, given.level) | exact.sign_flip(a, b)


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


def _bounded_equivalence_power(planned: PlannedTest, margin: float) -> float:
    """That of the t tests, with the margin less what the allowance for one worst pair costs a typical sample."""
    (n,), level = planned.sizes, 1 - 2 * planned.alpha
    spread = min(planned.se * math.sqrt(n), planned.span)
    limit, _ = _upper_side(
        [spread * (-1) ** each for each in range(2 * math.ceil(n / 2))], margin, planned.span, level
    )
    return _equivalence_power(planned, margin - max(0.0, limit - quantile(level, max(n - 1, 1)) * planned.se))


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
        by_cell=False,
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
        test=_test_signs,
        inverted=inversion.sign_flip,
        when_large="paired_t",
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
    "tost_bounded": Method(
        words="Two one-sided tests of equivalence that allow for the measure’s range",
        design="paired",
        estimator=tost_bounded,
        test=lambda given: tost_bounded(given.a, given.b, given.margin, given.span, given.level),
        least_p=lambda planned: max(0.0, 1 - planned.margin / planned.span) ** planned.sizes[0],
        power=_bounded_equivalence_power,
        equivalence=True,
        by_cell=False,
        needs_range=True,
        default_for=("bounded equivalence",),
    ),
    "permutation": Method(
        words="Permutation test with a Welch interval",
        design="independent",
        estimator=permutation,
        test=lambda given: welch_t(given.a, given.b, given.level) | permutation(given.a, given.b),
        inverted=inversion.permutation,
        when_large="welch_t",
        by_cell=False,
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
