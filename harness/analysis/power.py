"""What a design can show before any cell has run. Results never enter: there is no observed power.

See docs/planning.md.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from harness.analysis import rates, scores
from harness.analysis.comparison import scaled_margin
from harness.analysis.families import adjust, members, procedure_of
from harness.analysis.scores import at_most, quantile, tail
from harness.protocol.claims import Analysis, Assume, Claim, Family
from harness.protocol.measures import Measure

TARGET = 0.8
EXACT_UP_TO = 200
"""Cells an arm. Past this, power for two rates is a normal approximation."""


@dataclass(frozen=True)
class Outlook:
    n: int
    """The units in the claim's smallest arm: pairs, cells or tasks."""
    assumptions: str
    power: float | None = None
    """None for a claim that only describes."""
    detectable: float | None = None
    """The smallest effect with 80% power, in the units of the estimate; for equivalence, a margin."""
    warning: str | None = None


class _Model(NamedTuple):
    power: Callable[[float], float]
    """Of a true effect in the expected direction; for equivalence, of a margin."""
    assumed: float
    largest: float
    words: str


def outlooks(
    claims: Mapping[str, Claim],
    families: Mapping[str, Family],
    measures: Mapping[str, Measure],
    analysis: Analysis,
    repetitions: Mapping[str, int],
    tasks: int,
) -> dict[str, Outlook]:
    """Each claim's outlook, given each arm's repetitions and the number of distinct tasks."""
    sizes = {name: _sizes(claim, repetitions, tasks) for name, claim in claims.items()}
    least = {name: _least_p(claim, sizes[name]) for name, claim in claims.items()}
    found = {}
    for name, claim in claims.items():
        family = [member for member in members(name, claims) for _ in claims[member].comparisons]
        procedure = procedure_of(claim, families)
        best = adjust([least[member] for member in family], procedure)["p"][family.index(name)]
        found[name] = _outlook(claim, measures[claim.measure], sizes[name], len(family), best, analysis)
    return found


def _sizes(claim: Claim, repetitions: Mapping[str, int], tasks: int) -> list[int]:
    """The units in each sample. Pairs make one sample, and `best_of` is planned for its smallest arm."""
    sizes = min(([repetitions[arm] for arm in arms] for arms in claim.comparisons), key=sum)
    if claim.kind.design == "paired":
        sizes = [min(sizes)]
    return [min(size, tasks) for size in sizes] if claim.clustered else sizes


def _outlook(
    claim: Claim, measure: Measure, sizes: list[int], tests: int, best: float, analysis: Analysis
) -> Outlook:
    """`best` is the claim's adjusted p if all the `tests` of its family came out as strongly as they can."""
    if claim.expect is None:
        return Outlook(min(sizes), "Descriptive: nothing is tested.")
    alpha = analysis.alpha / tests if claim.kind.has_p else 1 - analysis.level
    model = _rates(claim, sizes, alpha) if claim.kind.binary else _scores(claim, measure, sizes, alpha)
    rule = f"alpha {alpha:.3g}" if claim.kind.has_p else f"a {100 * analysis.level:g}% interval"
    words = f"Assumes {model.words}, no lost cells, and {rule}."
    if not at_most(best, analysis.alpha if claim.kind.has_p else alpha):
        unit = "tasks" if claim.clustered else "repetitions"
        why = f": the smallest adjusted p is {best:.3g}" if claim.kind.has_p else ""
        remedy = f"Add {unit}" + (", or make the family smaller." if tests > 1 else ".")
        return Outlook(
            min(sizes),
            words,
            0.0,
            None,
            f"No result can decide this claim at n = {min(sizes)}{why}. {remedy}",
        )
    detectable = _solve(model)
    if detectable is not None and claim.margin is None and claim.expect == "lower":
        detectable = -detectable
    if detectable is not None and claim.scale == "log":
        detectable = math.exp(detectable) if abs(detectable) <= 700 else None
    warning = (
        "The assumed effect is not in the expected direction; check assume." if model.assumed < 0 else None
    )
    return Outlook(min(sizes), words, min(1.0, model.power(model.assumed)), detectable, warning)


def _least_p(claim: Claim, sizes: Sequence[int]) -> float:
    """The smallest p that any data could give; for an interval, the least 1 − level that could decide."""
    n = min(sizes)
    match claim.method:
        case "sign_flip" | "paired_risk_difference" | "median":
            return math.ldexp(2, -n)
        case "permutation" | "risk_difference":
            return (2 if sizes[0] == sizes[1] else 1) / math.comb(sum(sizes), n)
        case "factorial_log_odds" if claim.factorial:
            term = claim.factorial.term
            extreme = [(size * (c > 0), size) for c, size in zip(rates.TERMS[term], sizes, strict=True)]
            return float(rates.log_odds_term(extreme, term).test(0.95)["p"])
        case "wilson":
            rate = claim.against or 0.0
            room = {"higher": 1 - rate, "lower": rate}.get(claim.expect or "", max(rate, 1 - rate))
            return 1.0 if room <= 0 else 0.0 if room >= 1 else 2 * tail(math.sqrt(n * room / (1 - room)))
    return float(n < 2)


def _solve(model: _Model) -> float | None:
    low, high = 0.0, model.largest
    if high <= 0 or model.power(high) < TARGET:
        return None
    for _ in range(40):
        half = (low + high) / 2
        low, high = (half, high) if model.power(half) < TARGET else (low, half)
    return high


def _lean(claim: Claim, assumed: float | None) -> int:
    """The sign of the effect that would support the claim."""
    return -1 if claim.expect == "lower" or (claim.expect == "different" and (assumed or 0) < 0) else 1


def _t_power(shift: float, alpha: float, df: float, critical_df: float) -> float:
    """The chance that a noncentral t passes the upper critical value."""
    from scipy.special import nctdtr

    critical = quantile(1 - alpha, critical_df)
    power = 1 - float(nctdtr(df, shift, critical))
    return float(shift > critical) if math.isnan(power) else power


def _scores(claim: Claim, measure: Measure, sizes: Sequence[int], alpha: float) -> _Model:
    assume, log = claim.assume or Assume(), claim.scale == "log"
    limits = measure.limits
    sd = assume.sd or (0.5 if log else (limits[1] - limits[0]) / 4 if limits else 1.0)
    se, df = sd * math.sqrt(sum(1 / size for size in sizes)), sum(sizes) - len(sizes)
    given = math.log(assume.effect) if log and assume.effect else assume.effect
    lean = _lean(claim, given)
    effect = given if given is not None else 0.0 if claim.margin else lean * sd / 2
    stated = (
        f"a true ratio of {math.exp(min(effect, 700)):.3g}" if log else f"a true difference of {effect:.3g}"
    )
    words = (
        f"{stated}{' (default)' * (given is None)}, normal {'logs' if log else 'values'} "
        f"with sd {sd:.3g}{' (default)' * (assume.sd is None)}"
    )

    def equivalence(margin: float) -> float:
        return max(0.0, sum(_t_power((margin + s * effect) / se, 2 * alpha, df, df) for s in (1, -1)) - 1)

    def difference(true: float) -> float:
        if claim.method == "median":
            from scipy.special import bdtr

            return float(bdtr(scores.median_rank(sizes[0], 1 - alpha) - 1, sizes[0], tail(true / sd)))
        return _t_power(true / se, alpha, df, math.inf if claim.method == "paired_normal" else df)

    if claim.margin:
        return _Model(equivalence, scaled_margin(claim), abs(effect) + 1000 * sd, words)
    return _Model(difference, lean * effect, 1000 * sd, words)


def _rates(claim: Claim, sizes: Sequence[int], alpha: float) -> _Model:
    given = claim.assume.rates if claim.assume else None
    if claim.factorial:
        return _factorial(claim, claim.factorial.term, given, sizes, alpha)
    base = min(1.0, max(0.0, claim.against if claim.against is not None else given[1] if given else 0.5))
    lean = _lean(claim, given[0] - base if given else 0.5 - base)
    rate = given[0] if given else min(1.0, max(0.0, base + lean / 4))
    words = f"a true rate of {rate:.3g} against {base:.3g}{' (default)' * (not given)}"
    if claim.kind.design == "paired":
        words += ", independent within a pair"
    chance = _chance(claim, sizes, alpha, base, lean)
    room = 1 - base if lean > 0 else base
    return _Model(
        lambda true: chance(min(1.0, max(0.0, base + lean * true))), lean * (rate - base), room, words
    )


def _chance(
    claim: Claim, sizes: Sequence[int], alpha: float, base: float, lean: int
) -> Callable[[float], float]:
    """The chance of a verdict in the direction `lean`, given the arm's true rate."""
    import numpy as np
    from scipy.stats import binom

    n, m = sizes[0], sizes[-1]
    counts = np.arange(n + 1)
    if claim.method == "wilson":
        passes = lean * (counts - n * base) > quantile(1 - alpha) * math.sqrt(n * base * (1 - base))
        return lambda rate: float(rates.binomial(n, rate) @ passes)
    if claim.method == "paired_risk_difference":
        # For each number of discordant pairs, the most that may go the wrong way.
        allowed = binom.ppf(alpha / 2, counts, 0.5)
        allowed -= np.logical_not(at_most(2 * binom.cdf(allowed, counts, 0.5), alpha))

        def mcnemar(rate: float) -> float:
            wrong, right = (base * (1 - rate), rate * (1 - base))[::lean]
            share = wrong / (wrong + right) if wrong else 0.0
            return float(rates.binomial(n, wrong + right) @ binom.cdf(allowed, counts, share))

        return mcnemar
    if max(n, m) <= EXACT_UP_TO:
        sides: Any = lean * np.subtract.outer(counts * m, np.arange(m + 1) * n) > 0
        rejects = (rates.fisher_rejections(n, m, alpha) * sides) @ rates.binomial(m, base)
        return lambda rate: float(rates.binomial(n, rate) @ rejects)

    def corrected_normal(rate: float) -> float:
        pooled, spread = (n * rate + m * base) / (n + m), 1 / n + 1 / m
        needed = quantile(1 - alpha) * math.sqrt(pooled * (1 - pooled) * spread) + spread / 2
        se = math.sqrt(rate * (1 - rate) / n + base * (1 - base) / m)
        return tail((needed - lean * (rate - base)) / max(se, 1e-12))

    return corrected_normal


def _factorial(
    claim: Claim, term: str, given: list[float] | None, sizes: Sequence[int], alpha: float
) -> _Model:
    true = given or [0.5] * 4
    fit = rates.log_odds_term([(rate * n, n) for rate, n in zip(true, sizes, strict=True)], term)
    words = f"true rates of {', '.join(f'{rate:.3g}' for rate in true)}"
    assumed = _lean(claim, fit.estimate) * fit.estimate
    if not given:
        assumed, words = 1.0, "a term of 1 in log odds, with rates near 0.5 (default)"
    return _Model(lambda effect: tail(quantile(1 - alpha) - effect / fit.se), assumed, 100 * fit.se, words)
