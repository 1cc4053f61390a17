"""What a design can show before any cell has run, by formula. Its own results never enter: there is no observed power.

See docs/reference/planning.md. This module states the assumptions; each method's record computes its own power.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from harness.analysis.comparison import LARGEST_LOG
from harness.analysis.families import adjust, members, procedure_of
from harness.methods.distributions import at_most
from harness.methods.rates import fit_log_odds
from harness.methods.record import Method, PlannedTest
from harness.protocol.claims import Analysis, Assume, Claim, Family
from harness.protocol.measures import Measure

TARGET = 0.8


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
    assumed: PlannedTest | None = None
    """What the power rests on."""


class _Assumptions(NamedTuple):
    test: PlannedTest
    largest_effect: float
    """Where the search for a detectable effect stops."""
    words: str


def outlooks(
    claims: Mapping[str, Claim],
    families: Mapping[str, Family],
    measures: Mapping[str, Measure],
    analysis: Analysis,
    repetitions: Mapping[str, int],
    tasks: int,
    groups: Mapping[str, tuple[Mapping[str, int], int]] | None = None,
) -> dict[str, Outlook]:
    """Each claim's outlook, given each arm's repetitions and the number of distinct tasks, in all and by group."""
    family, assumed, least_p = {}, {}, {}
    for name, claim in claims.items():
        family[name] = [member for member in members(name, claims) for _ in claims[member].comparisons]
        alpha = analysis.alpha / len(family[name]) if claim.kind.has_p else 1 - analysis.level
        design = groups[claim.group] if groups and claim.group else (repetitions, tasks)
        test = PlannedTest(_sizes(claim, *design), alpha, claim.expect, margin=claim.scaled_margin)
        assumed[name] = _assumptions(claim, measures[claim.measure], test)
        least_p[name] = claim.applied.least_p(assumed[name].test)
    found = {}
    for name, claim in claims.items():
        adjusted = adjust([least_p[member] for member in family[name]], procedure_of(claim, families))["p"]
        best_p = adjusted[family[name].index(name)]
        found[name] = _outlook(claim, assumed[name], len(family[name]), best_p, analysis)
    return found


def _sizes(claim: Claim, repetitions: Mapping[str, int], tasks: int) -> list[int]:
    """The units in each sample. Pairs make one sample, and `best_of` is planned for its smallest arm."""
    sizes = min(([repetitions[arm] for arm in arms] for arms in claim.comparisons), key=sum)
    if claim.kind.design == "paired":
        sizes = [min(sizes)]
    return [min(size, tasks) for size in sizes] if claim.clustered else sizes


def _outlook(claim: Claim, assumed: _Assumptions, tests: int, best_p: float, analysis: Analysis) -> Outlook:
    """`best_p` is the claim's adjusted p if all the `tests` of its family came out as strongly as they can."""
    method, test, n = claim.applied, assumed.test, min(assumed.test.sizes)
    if claim.expect is None:
        return Outlook(n, "Descriptive: nothing is tested.")
    rule = f"alpha {test.alpha:.3g}" if method.has_p else f"a {100 * analysis.level:g}% interval"
    words = f"Assumes {assumed.words}, no lost cells, and {rule}."
    if not at_most(best_p, analysis.alpha if method.has_p else test.alpha):
        why = f": the smallest adjusted p is {best_p:.3g}" if method.has_p else ""
        remedy = "Add tasks" if claim.clustered else "Add repetitions"
        if tests > 1:
            remedy += ", or make the family smaller"
        return Outlook(
            n, words, 0.0, None, f"No result can decide this claim at n = {n}{why}. {remedy}.", test
        )
    detectable = _detectable(method, assumed)
    if detectable is not None and claim.expect == "lower":
        detectable = -detectable
    if detectable is not None and claim.scale == "log":
        detectable = math.exp(detectable) if abs(detectable) <= LARGEST_LOG else None
    size = claim.scaled_margin if method.equivalence else test.effect
    warning = "The assumed effect is not in the expected direction; check assume." if size < 0 else None
    return Outlook(n, words, min(1.0, method.power(test, size)), detectable, warning, test)


def _detectable(method: Method, assumed: _Assumptions) -> float | None:
    """By bisection, the smallest effect whose power reaches the target."""
    low, high = 0.0, assumed.largest_effect
    if high <= 0 or method.power(assumed.test, high) < TARGET:
        return None
    for _ in range(40):
        half = (low + high) / 2
        low, high = (half, high) if method.power(assumed.test, half) < TARGET else (low, half)
    return high


def _direction(claim: Claim, effect: float) -> int:
    """The sign of an effect that would support the claim. Where either would, that of the assumed one."""
    return -1 if claim.expect == "lower" or (claim.expect == "different" and effect < 0) else 1


def _default_mark(given: object) -> str:
    return " (default)" if given is None else ""


def _assumptions(claim: Claim, measure: Measure, test: PlannedTest) -> _Assumptions:
    assume = claim.assume or Assume()
    if claim.applied is not claim.kind:
        return _assume_scores(claim, _as_scores(claim, assume), (0.0, 1.0), test)
    if not claim.kind.binary:
        return _assume_scores(claim, assume, measure.limits, test)
    if claim.factorial:
        return _assume_factorial(claim, assume.rates, test._replace(term=claim.factorial.term))
    return _assume_rates(claim, assume.rates, test)


def _as_scores(claim: Claim, assume: Assume) -> Assume:
    """For a binary claim by task: its rates as the tasks' means, which vary as much as single cells would."""
    if assume.rates is None:
        return assume
    null = assume.rates[-1] if claim.against is None else claim.against
    variances = [rate * (1 - rate) for rate in assume.rates]
    variance = sum(variances) / (1 if claim.kind.design == "paired" else len(variances))
    return Assume(effect=assume.rates[0] - null, sd=math.sqrt(variance) or None)


def _assume_scores(
    claim: Claim, assume: Assume, limits: tuple[float, float] | None, test: PlannedTest
) -> _Assumptions:
    log, equivalence = claim.scale == "log", claim.kind.equivalence
    usual_sd = (limits[1] - limits[0]) / 4 if limits else 1.0
    sd = assume.sd or (0.5 if log else usual_sd)
    if assume.effect is None:
        effect = 0.0 if equivalence else _direction(claim, 0) * sd / 2
    else:
        effect = math.log(assume.effect) if log else assume.effect
    stated = f"ratio of {math.exp(min(effect, LARGEST_LOG)):.3g}" if log else f"difference of {effect:.3g}"
    words = (
        f"a true {stated}{_default_mark(assume.effect)}, "
        f"normal {'logs' if log else 'values'} with sd {sd:.3g}{_default_mark(assume.sd)}"
    )
    direction, se = _direction(claim, effect), sd * math.sqrt(sum(1 / size for size in test.sizes))
    largest = 1000 * sd + (abs(effect) if equivalence else 0)
    span = limits[1] - limits[0] if limits else math.inf
    return _Assumptions(
        test._replace(direction=direction, effect=direction * effect, se=se, span=span), largest, words
    )


def _assume_rates(claim: Claim, rates: list[float] | None, test: PlannedTest) -> _Assumptions:
    base = rates[-1] if rates else 0.5
    if claim.against is not None:
        base = min(1.0, max(0.0, claim.against))
    direction = _direction(claim, (rates[0] if rates else 0.5) - base)
    test = test._replace(direction=direction, base_rate=base)
    rate = rates[0] if rates else test.rate(0.25)
    words = f"a true rate of {rate:.3g} against {base:.3g}{_default_mark(rates)}"
    if claim.kind.design == "paired":
        words += ", independent within a pair"
    room = 1 - base if direction > 0 else base
    return _Assumptions(test._replace(effect=direction * (rate - base)), room, words)


def _assume_factorial(claim: Claim, rates: list[float] | None, test: PlannedTest) -> _Assumptions:
    arms = [(rate * n, n) for rate, n in zip(rates or [0.5] * 4, test.sizes, strict=True)]
    fit = fit_log_odds(arms, test.term)
    effect, words = 1.0, "a term of 1 in log odds, with rates near 0.5 (default)"
    if rates:
        effect = _direction(claim, fit.estimate) * fit.estimate
        words = f"true rates of {', '.join(f'{rate:.3g}' for rate in rates)}"
    return _Assumptions(test._replace(effect=effect, se=fit.se), 100 * fit.se, words)
