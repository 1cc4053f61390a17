"""How strong the evidence must be at each look ("Boundaries" in docs/format/looks.md)."""

import math
from functools import cache, lru_cache
from statistics import NormalDist
from typing import NamedTuple

from verifier.faults import Problem

NODES = 200
_LEAST_NOMINAL = 1e-7
_HIGHEST_Z = 40.0  # The normal tail beyond it is below the least double.

Masses = list[tuple[float, float]]  # Each value of W, and the chance of being there with no boundary crossed.


class Look(NamedTuple):
    """One of a study's looks, the last included."""

    fractions: tuple[float, ...]  # How much of the study each of its looks sees: t_1 … t_K.
    number: int  # From 1.

    def nominal(self, error: float) -> float:
        """The level to which this look holds a test, if all the looks together may make this error."""
        tails = 2 * normal_cdf(-boundaries(self.fractions, error)[self.number - 1])
        return max(tails, min(error, _LEAST_NOMINAL))


def normal_cdf(x: float) -> float:
    """Φ, which keeps its digits far into the lower tail."""
    return math.erfc(-x / math.sqrt(2)) / 2


@lru_cache(maxsize=1024)
def boundaries(fractions: tuple[float, ...], error: float) -> tuple[float, ...]:
    """z_1 … z_K for a two-sided error."""
    masses: Masses = [(0.0, 1.0)]
    found = []
    earlier, spent_earlier = 0.0, 0.0
    for fraction in fractions:
        spent = 4 * normal_cdf(NormalDist().inv_cdf(error / 4) / math.sqrt(fraction))
        if spent <= spent_earlier:
            raise Problem(
                f"could not be checked: an error of {error:g} is too small to share among the looks"
            )
        step = math.sqrt(fraction - earlier)
        edge = _edge(masses, step, spent - spent_earlier, _HIGHEST_Z * math.sqrt(fraction))
        found.append(edge / math.sqrt(fraction))
        masses = _carried(masses, step, edge)
        earlier, spent_earlier = fraction, spent
    return tuple(found)


def _edge(masses: Masses, step: float, chance: float, highest: float) -> float:
    """The |W| that a normal step with this deviation reaches with this chance, by bisection to the last bit."""
    low, high = 0.0, highest
    while low < (middle := (low + high) / 2) < high:
        # The masses are symmetric about 0, so the two sides are crossed equally often.
        crossing = 2 * math.fsum(mass * normal_cdf((w - middle) / step) for w, mass in masses)
        low, high = (middle, high) if crossing > chance else (low, middle)
    return high


def _carried(masses: Masses, step: float, edge: float) -> Masses:
    """The masses after one more step, without those that it takes past the edge."""
    carried = []
    for node, weight in _gauss_legendre():
        after = edge * node
        total = math.fsum(mass * math.exp(-(((after - w) / step) ** 2) / 2) for w, mass in masses)
        density = total / (step * math.sqrt(math.tau))
        carried.append((after, edge * weight * density))
    return carried


@cache
def _gauss_legendre() -> list[tuple[float, float]]:
    """The nodes and weights on [−1, 1]. The nodes are the roots of a Legendre polynomial, by Newton's method."""
    rule = []
    for index in range(NODES):
        node = math.cos(math.pi * (index + 0.75) / (NODES + 0.5))
        for _ in range(4):  # The guess is good to five digits, and each step doubles them.
            value, slope = _legendre(node)
            node -= value / slope
        rule.append((node, 2 / ((1 - node * node) * slope * slope)))
    return rule


def _legendre(x: float) -> tuple[float, float]:
    """The polynomial of degree NODES, and its derivative."""
    before, value = 1.0, x
    for degree in range(2, NODES + 1):
        before, value = value, ((2 * degree - 1) * x * value - (degree - 1) * before) / degree
    return value, NODES * (x * value - before) / (x * x - 1)
