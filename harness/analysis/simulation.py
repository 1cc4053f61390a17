"""A claim's power, by making its real test on many made-up studies. See docs/reference/planning.md."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from harness.analysis.comparison import Comparison, on_own_scale
from harness.analysis.looks import outcome
from harness.analysis.verdicts import verdict
from harness.methods import METHODS
from harness.methods.boundaries import ONLY_LOOK, Look
from harness.methods.record import Samples
from harness.protocol.claims import Analysis, Claim

RUNS = 1000
LARGE = 40
"""Past so many units a randomisation test is slow, and its t test says the same."""
MANY_VALUES = 17
"""The same, for so many distinct values."""
FEWER_RUNS = 400
"""For a study of more than `LARGE` repetitions."""

MadeUp = Callable[[int], Samples | None]
"""One made-up study: from a number of repetitions to what the method is given by then, if it is defined."""
Source = Callable[[Any, int], MadeUp]
"""From a numpy generator and the study's repetitions."""


class Simulated(NamedTuple):
    power: float
    repetitions: float
    """The mean at which it would stop, if this claim alone decided that."""


class Simulation(NamedTuple):
    claim: Claim
    source: Source
    analysis: Analysis
    tests: int = 1
    """In its family. It is held to Bonferroni's level, which understates Holm's power."""
    fractions: Sequence[float] = (1.0,)
    """Of the study, at each look."""
    futility: float | None = None

    def at(self, repetitions: int, runs: int | None = None) -> Simulated:
        import numpy as np

        runs = runs or (RUNS if repetitions <= LARGE else FEWER_RUNS)
        at = tuple(sorted({math.ceil(repetitions * each - 1e-9) for each in self.fractions}))
        looks = [Look(at, number) for number in range(1, len(at) + 1)] if len(at) > 1 else [ONLY_LOOK]
        draws, decide = np.random.default_rng(0), cache(self._decide)
        successes = used = 0
        for _ in range(runs):
            study = self.source(draws, repetitions)
            for look, size in zip(looks, at, strict=True):
                given = study(size)
                found = decide(_hashable(given), look) if given else "inconclusive"
                if found != "inconclusive" or size == repetitions:
                    break
            successes, used = successes + (found in ("supported", "equivalent")), used + size
        return Simulated(successes / runs, used / runs)

    def repetitions_for(self, power: float, most: int) -> int | None:
        """The fewest that reach it, to within a thirtieth. None if `most` do not."""
        low, high = 1, 4
        while self.at(high).power < power:
            if high >= most:
                return None
            low, high = high, min(most, 2 * high)
        while high - low > max(1, high // 30):
            middle = (low + high) // 2
            low, high = (low, middle) if self.at(middle).power >= power else (middle, high)
        return high

    def _decide(self, given: Samples, look: Look) -> str:
        claim, analysis, method = self.claim, self.analysis, self.claim.applied
        if method.when_large and (len(given.a) > LARGE or len(set().union(*given.arms)) > MANY_VALUES):
            method = METHODS[method.when_large]
        level = 1 - look.nominal(1 - analysis.level)
        test = Comparison((), [], 0, **on_own_scale(claim, method.test(given._replace(level=level))))
        adjusted = None if test.p is None else test.p * look.multiplier(self.tests, analysis.alpha)
        entry = {
            "verdict": verdict(claim, test, adjusted, analysis.alpha),
            "p": test.p,
            "estimate": test.estimate,
        }
        futility = self.futility if look.fraction < 1 else None
        return outcome(entry | {"expect": claim.expect, "scale": claim.scale}, look, analysis.alpha, futility)


def _hashable(given: Samples) -> Samples:
    """So that a sample which comes again, as tied ones do, is tested once."""
    arms, totals = (tuple(map(tuple, sides)) for sides in (given.arms, given.totals))
    return given._replace(arms=arms, totals=totals, tasks=tuple(given.tasks), sizes=tuple(given.sizes))
