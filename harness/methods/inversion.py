"""The differences that a randomisation test would not reject. See "Inverting a test" in docs/format/statistics.md."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations

from harness.methods import exact
from harness.methods.record import Samples

MOST_ARRANGEMENTS = 65_536
_EVERY_DIFFERENCE = (-math.inf, math.inf)

Limits = tuple[float | None, float | None]


def sign_flip(given: Samples) -> Limits:
    a, b = given.totals or given.arms
    values, scale = exact.integers([*a, *b])
    differences = (x - y for x, y in zip(values[: len(a)], values[len(a) :], strict=True))
    weights, sizes = zip(*sorted(zip(differences, given.sizes or [1] * len(a), strict=True)), strict=True)
    if 2 ** len(a) <= MOST_ARRANGEMENTS:
        subsets = list(zip(_every_sum(weights), _every_sum(sizes), strict=True))
    else:
        weight_of, size_of = exact.summer(weights), exact.summer(sizes)
        masks = exact.drawn(partial(exact.any_subset, n=len(a)))
        subsets = [(0, 0), *((weight_of(mask), size_of(mask)) for mask in masks)]
    total, cells = sum(weights), sum(sizes)
    ratio = partial(_ratio, scale)
    ends = [
        (ratio(s, n), ratio(total - s, cells - n)) if 0 < n < cells else _EVERY_DIFFERENCE for s, n in subsets
    ]
    return _limits(ends, given.level)


def permutation(given: Samples) -> Limits:
    values, scale = exact.integers([*given.a, *given.b])
    k, n, total = len(given.a), len(values), sum(values)
    observed = sum(values[:k])
    items = sorted((value, int(place >= k)) for place, value in enumerate(values))
    weight_of, from_b = exact.summer([value for value, _ in items]), exact.summer([side for _, side in items])

    def ends_of(mask: int) -> tuple[float, float]:
        s, j = weight_of(mask), k - from_b(mask)
        mirror = n * (j + k) - 2 * k * k
        if j == k or not mirror:
            return _EVERY_DIFFERENCE
        return _ratio(scale, observed - s, k - j), _ratio(scale, n * (s + observed) - 2 * k * total, mirror)

    if math.comb(n, k) <= MOST_ARRANGEMENTS:
        # The smaller side is listed, since the other may have thousands of items.
        flip = (1 << n) - 1 if 2 * k > n else 0
        ends = [ends_of(flip ^ sum(1 << i for i in each)) for each in combinations(range(n), min(k, n - k))]
    else:
        ends = [_EVERY_DIFFERENCE, *map(ends_of, exact.drawn(partial(exact.subset_of, n=n, k=k)))]
    return _limits(ends, given.level)


def _ratio(scale: Fraction, above: int, below: int) -> float:
    """In the values' own units. One division, since the integers may be too large for a float."""
    return above * scale.denominator / (below * scale.numerator)


def _every_sum(weights: Sequence[int]) -> list[int]:
    sums = [0]
    for weight in weights:
        sums += [each + weight for each in sums]
    return sums


def _limits(ends: Sequence[tuple[float, float]], level: float) -> Limits:
    """A difference is kept while more than a share of 1 − level of the arrangements are extreme for it."""
    passed = min(math.floor((1 - level) * len(ends) * (1 + 1e-9)), len(ends) - 1)
    low, high = sorted(map(min, ends))[passed], sorted(map(max, ends))[-1 - passed]
    return low if math.isfinite(low) else None, high if math.isfinite(high) else None
