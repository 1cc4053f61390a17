"""The levels of a group-sequential test (Lan and DeMets, 1983). See "Boundaries" in docs/format/looks.md."""

import math
from functools import cache
from typing import Any, NamedTuple

from harness.methods.distributions import normal_quantile, normal_tail

NODES = 200
LEAST_LEVEL = 1e-7
"""Below it, one less the level would lose digits."""


@cache
def boundaries(fractions: tuple[float, ...], alpha: float) -> tuple[float, ...]:
    """The two-sided z that each look must reach. `fractions` rise to 1."""
    import numpy as np
    from scipy.optimize import brentq
    from scipy.special import ndtr

    nodes, weights = np.polynomial.legendre.leggauss(NODES)
    places, masses = np.zeros(1), np.ones(1)  # Where a path that has not yet crossed may be, and how likely.
    found, before, spent = [], 0.0, 0.0

    def excess(z: float, t: float, step: float, allowed: float) -> Any:
        return 2 * masses @ ndtr((places - z * math.sqrt(t)) / step) / allowed - 1

    for t in fractions:
        step, total = math.sqrt(t - before), 4 * normal_tail(-normal_quantile(alpha / 4) / math.sqrt(t))
        found.append(float(brentq(excess, 0, 38, (t, step, total - spent), xtol=1e-12, maxiter=500)))
        limit = found[-1] * math.sqrt(t)
        kernel = np.exp(-0.5 * (np.subtract.outer(limit * nodes, places) / step) ** 2) / (
            step * math.sqrt(math.tau)
        )
        places, masses = limit * nodes, limit * weights * (kernel @ masses)
        before, spent = t, total
    return tuple(found)


class Look(NamedTuple):
    """One of a study's looks. The default is the only look of a study that has no others."""

    at: tuple[int, ...] = (1,)
    number: int = 1

    @property
    def fraction(self) -> float:
        return self.at[self.number - 1] / self.at[-1]

    def nominal(self, alpha: float) -> float:
        """What a p-value must reach here, for an error of `alpha` over all the looks."""
        if len(self.at) == 1:
            return alpha
        return max(2 * normal_tail(self._boundaries(alpha)[self.number - 1]), min(alpha, LEAST_LEVEL))

    def multiplier(self, tests: int, alpha: float) -> float:
        """What Bonferroni's correction for so many tests becomes."""
        return tests if len(self.at) == 1 else alpha / self.nominal(alpha / tests)

    def conditional_power(self, z: float, alpha: float) -> float:
        """The chance of crossing at the last look, if the trend so far goes on."""
        t = self.fraction
        return normal_tail((self._boundaries(alpha)[-1] - z / math.sqrt(t)) / math.sqrt(1 - t))

    def _boundaries(self, alpha: float) -> tuple[float, ...]:
        return boundaries(tuple(each / self.at[-1] for each in self.at), alpha)


ONLY_LOOK = Look()
