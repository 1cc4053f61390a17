"""The methods for outcomes that are 0 or 1: estimators, then power, then a record for each."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Annotated, Any

from harness.canonical import Json
from harness.errors import BadInput
from harness.methods import exact
from harness.methods.distributions import Fit, at_most, normal_tail, quantile
from harness.methods.inputs import Count, Level, Probability, SuccessesAndN, Trials, count
from harness.methods.record import Method, PlannedTest, Samples

TERMS = {
    "a": (-0.5, 0.5, -0.5, 0.5),
    "b": (-0.5, -0.5, 0.5, 0.5),
    "interaction": (1.0, -1.0, -1.0, 1.0),
    "a_minus_b": (0.0, 1.0, -1.0, 0.0),
}
"""Each factorial term's coefficients on neither, a_only, b_only and both."""
EXACT_POWER_UP_TO = 200
"""Cells an arm. Past this, the planned power of Fisher's test is a normal approximation."""

FisherTrials = Annotated[int, partial(count, least=1, most=10**6)]
PowerTrials = Annotated[int, partial(count, least=1, most=2_000)]


def _tally(values: Sequence[float]) -> tuple[int, int]:
    return values.count(1), len(values)


def wilson(successes: Count, n: Trials, level: Level = 0.95) -> Json:
    count("successes", successes, most=n)
    z = quantile(level)
    centre, half = successes + z * z / 2, z * math.sqrt(successes * (n - successes) / n + z * z / 4)
    return {
        "estimate": successes / n,
        "low": (centre - half) / (n + z * z) if successes else 0.0,
        "high": (centre + half) / (n + z * z) if successes < n else 1.0,
    }


def risk_difference(
    a_successes: Count, a_n: FisherTrials, b_successes: Count, b_n: FisherTrials, level: Level = 0.95
) -> Json:
    from scipy.stats import fisher_exact
    from statsmodels.stats.proportion import confint_proportions_2indep

    count("a_successes", a_successes, most=a_n)
    count("b_successes", b_successes, most=b_n)
    low, high = confint_proportions_2indep(a_successes, a_n, b_successes, b_n, "newcomb", alpha=1 - level)
    p = fisher_exact([[a_successes, a_n - a_successes], [b_successes, b_n - b_successes]]).pvalue
    estimate = a_successes / a_n - b_successes / b_n
    return {"estimate": estimate, "low": float(low), "high": float(high), "p": float(p)}


def paired_risk_difference(
    both: Count, a_only: Count, b_only: Count, neither: Count, level: Level = 0.95
) -> Json:
    """Neither library has Newcombe's interval for pairs, which joins two Wilson intervals by their correlation."""
    from statsmodels.stats.contingency_tables import mcnemar

    n, a_successes, b_successes = both + a_only + b_only + neither, both + a_only, both + b_only
    if not n:
        raise BadInput("all four counts are 0; give at least one pair")
    cross: float = both * neither - a_only * b_only
    if cross > 0:
        cross = max(cross - n / 2, 0)
    margins = a_successes * (n - a_successes) * b_successes * (n - b_successes)
    phi = cross / math.sqrt(margins) if margins else 0

    def joined(s: float, t: float) -> float:
        return math.sqrt(max(0, s * s - 2 * phi * s * t + t * t))

    a, b = wilson(a_successes, n, level), wilson(b_successes, n, level)
    difference = a["estimate"] - b["estimate"]
    return {
        "estimate": difference,
        "low": difference - joined(a["estimate"] - a["low"], b["high"] - b["estimate"]),
        "high": difference + joined(a["high"] - a["estimate"], b["estimate"] - b["low"]),
        "p": float(mcnemar([[both, a_only], [b_only, neither]], exact=True).pvalue),
    }


def _test_pairs(given: Samples) -> Json:
    pairs = Counter(zip(given.a, given.b, strict=True))
    return paired_risk_difference(pairs[1, 1], pairs[1, 0], pairs[0, 1], pairs[0, 0], given.level)


def fit_log_odds(arms: Sequence[Sequence[float]], term: str) -> Fit:
    """One term of the saturated logistic fit to four arms, each given as successes and n."""
    counts = [(successes, n - successes) for successes, n in arms]
    if any(0 in pair for pair in counts):
        counts = [(s + 0.5, f + 0.5) for s, f in counts]
    weighted = list(zip(TERMS[term], counts, strict=True))
    return Fit(
        math.fsum(c * math.log(s / f) for c, (s, f) in weighted),
        math.sqrt(math.fsum(c * c * (1 / s + 1 / f) for c, (s, f) in weighted)),
    )


def _test_log_odds(arms: Sequence[Sequence[int]], term: str, level: float = 0.95) -> Json:
    fit = fit_log_odds(arms, term)
    return fit.interval(level) | {"p": 2 * normal_tail(abs(fit.estimate) / fit.se)}


def factorial_log_odds(
    neither: SuccessesAndN,
    a_only: SuccessesAndN,
    b_only: SuccessesAndN,
    both: SuccessesAndN,
    level: Level = 0.95,
) -> Json:
    return {term: _test_log_odds([neither, a_only, b_only, both], term, level) for term in TERMS}


def _binomial(n: int, rate: float) -> Any:
    """The chance of each count from 0 to n, as an array."""
    from scipy.stats import binom

    return binom.pmf(range(n + 1), n, rate)


@lru_cache(maxsize=1)
def _fisher_rejections(a_n: int, b_n: int, alpha: float) -> Any:
    """A matrix, by each arm's successes, of whether the test rejects. `fisher_exact` is too slow for all tables."""
    import numpy as np
    from scipy.stats import hypergeom

    rejects = np.zeros((a_n + 1, b_n + 1), dtype=bool)
    for successes in range(a_n + b_n + 1):
        in_a = np.arange(max(0, successes - b_n), min(successes, a_n) + 1)
        chances = np.exp(hypergeom.logpmf(in_a, a_n + b_n, successes, a_n))
        ordered = np.sort(chances)
        totals = ordered.cumsum()
        p = totals[ordered.searchsorted(chances * (1 + 1e-7), side="right") - 1] / totals[-1]
        rejects[in_a, successes - in_a] = at_most(p, alpha)
    return rejects


def power_fisher(p_a: Probability, p_b: Probability, n: PowerTrials, alpha: Level = 0.05) -> Json:
    return {"power": float(_binomial(n, p_a) @ _fisher_rejections(n, n, alpha) @ _binomial(n, p_b))}


def _fisher_power(planned: PlannedTest, effect: float) -> float:
    import numpy as np

    (n, m), rate, base = planned.sizes, planned.rate(effect), planned.base_rate
    if max(n, m) <= EXACT_POWER_UP_TO:
        as_expected = planned.direction * np.subtract.outer(np.arange(n + 1) * m, np.arange(m + 1) * n) > 0
        supports = _fisher_rejections(n, m, planned.alpha) & as_expected
        return float(_binomial(n, rate) @ supports @ _binomial(m, base))
    pooled, spread = (n * rate + m * base) / (n + m), 1 / n + 1 / m
    needed = quantile(1 - planned.alpha) * math.sqrt(pooled * (1 - pooled) * spread) + spread / 2
    se = math.sqrt(rate * (1 - rate) / n + base * (1 - base) / m)
    return normal_tail((needed - planned.direction * (rate - base)) / max(se, 1e-12))


@lru_cache(maxsize=1)
def _most_against(n: int, alpha: float) -> Any:
    """For each number of discordant pairs up to n, the most that may go the wrong way if McNemar is to reject."""
    from scipy.stats import binom

    most = binom.ppf(alpha / 2, range(n + 1), 0.5)
    rejects: Any = at_most(2 * binom.cdf(most, range(n + 1), 0.5), alpha)
    return most - ~rejects


def _mcnemar_power(planned: PlannedTest, effect: float) -> float:
    from scipy.stats import binom

    (n,), rate, base = planned.sizes, planned.rate(effect), planned.base_rate
    a_only, b_only = rate * (1 - base), base * (1 - rate)
    against = b_only if planned.direction > 0 else a_only
    share = against / (a_only + b_only) if against else 0.0
    return float(
        _binomial(n, a_only + b_only) @ binom.cdf(_most_against(n, planned.alpha), range(n + 1), share)
    )


def _wilson_power(planned: PlannedTest, effect: float) -> float:
    import numpy as np

    (n,), base = planned.sizes, planned.base_rate
    needed = quantile(1 - planned.alpha) * math.sqrt(n * base * (1 - base))
    supports = planned.direction * (np.arange(n + 1) - n * base) > needed
    return float(_binomial(n, planned.rate(effect)) @ supports)


def _wilson_least_p(planned: PlannedTest) -> float:
    """That of the score test, when every cell goes the expected way."""
    (n,), base = planned.sizes, planned.base_rate
    room = {"higher": 1 - base, "lower": base}.get(planned.expect or "", max(base, 1 - base))
    return 2 * normal_tail(math.sqrt(n * room / (1 - room))) if room < 1 else 0.0


def _log_odds_least_p(planned: PlannedTest) -> float:
    extreme = [(n if c > 0 else 0, n) for c, n in zip(TERMS[planned.term], planned.sizes, strict=True)]
    return float(_test_log_odds(extreme, planned.term)["p"])


METHODS = {
    "wilson": Method(
        words="Share with a Wilson interval",
        design="one arm",
        estimator=wilson,
        test=lambda given: wilson(*_tally(given.a), given.level),
        least_p=_wilson_least_p,
        power=_wilson_power,
        binary=True,
        has_p=False,
        centre="share",
        by_task="mean",
        default_for=("rates",),
    ),
    "paired_risk_difference": Method(
        words="Exact McNemar test with Newcombe’s interval",
        design="paired",
        estimator=paired_risk_difference,
        test=_test_pairs,
        least_p=exact.least_p_of_signs,
        power=_mcnemar_power,
        by_task="sign_flip",
        binary=True,
        exact=True,
        default_for=("rates",),
    ),
    "risk_difference": Method(
        words="Fisher’s exact test with Newcombe’s interval",
        design="independent",
        estimator=risk_difference,
        test=lambda given: risk_difference(*_tally(given.a), *_tally(given.b), given.level),
        least_p=exact.least_p_of_splits,
        power=_fisher_power,
        by_task="welch_t",
        binary=True,
        exact=True,
        default_for=("rates",),
    ),
    "factorial_log_odds": Method(
        words="Contrast of log odds in a 2×2 design",
        design="factorial",
        estimator=factorial_log_odds,
        test=lambda given: _test_log_odds([_tally(arm) for arm in given.arms], given.term, given.level),
        least_p=_log_odds_least_p,
        power=lambda planned, effect: normal_tail(quantile(1 - planned.alpha) - effect / planned.se),
        binary=True,
        default_for=("rates",),
    ),
}
