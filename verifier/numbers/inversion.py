"""The differences that a randomisation test would not reject ("Inverting a test" in docs/format/statistics.md).

An item is a value and a count, and all that matters about an arrangement is the sum of each over its subset.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import combinations

from verifier.numbers.exact import BitPlanes, drawn_subsets, integer_grid

MOST_ARRANGEMENTS = 65_536

Item = tuple[int, int]
Arrangement = tuple[int, int]
Ratio = tuple[int, int]  # A numerator and a denominator.
Limits = tuple[float | None, float | None]  # None where a limit is infinite.


def sign_flip_limits(a: Sequence[float], b: Sequence[float], sizes: Sequence[int], alpha: float) -> Limits:
    """Each value of `a` and `b` is a sum over as many cells as `sizes` gives."""
    values, multiplier = integer_grid([*a, *b])
    differences = [x - y for x, y in zip(values[: len(a)], values[len(a) :], strict=True)]
    items = sorted(zip(differences, sizes, strict=True))
    total, cells = sum(differences), sum(sizes)

    def ends(difference: int, size: int) -> tuple[Ratio, Ratio]:
        return (difference, size), (total - difference, cells - size)

    if 2 ** len(items) <= MOST_ARRANGEMENTS:
        arrangements = _every_subset(items)
    else:
        nothing_flipped = (0, 0)
        arrangements = [nothing_flipped, *_drawn(items, None)]
    return _limits(arrangements, ends, multiplier, alpha)


def permutation_limits(a: Sequence[float], b: Sequence[float], alpha: float) -> Limits:
    values, multiplier = integer_grid([*a, *b])
    n, k = len(values), len(a)
    total, observed = sum(values), sum(values[:k])
    items = sorted((value, int(index >= k)) for index, value in enumerate(values))

    def ends(s: int, from_b: int) -> tuple[Ratio, Ratio]:
        j = k - from_b
        return (observed - s, k - j), (n * (s + observed) - 2 * k * total, n * (j + k) - 2 * k * k)

    if math.comb(n, k) > MOST_ARRANGEMENTS:
        nothing_moved = (observed, 0)
        arrangements = [nothing_moved, *_drawn(items, k)]
    elif k <= len(b):
        arrangements = _subsets_of_size(items, k)
    else:  # It is quicker to add up the few items that a subset leaves out.
        arrangements = [(total - s, len(b) - from_b) for s, from_b in _subsets_of_size(items, len(b))]
    return _limits(arrangements, ends, multiplier, alpha)


def _every_subset(items: list[Item]) -> list[Arrangement]:
    arrangements = [(0, 0)]
    for value, count in items:
        arrangements += [(values + value, counts + count) for values, counts in arrangements]
    return arrangements


def _subsets_of_size(items: list[Item], size: int) -> list[Arrangement]:
    values = combinations([value for value, _ in items], size)
    counts = combinations([count for _, count in items], size)
    return list(zip(map(sum, values), map(sum, counts), strict=True))


def _drawn(items: list[Item], k: int | None) -> list[Arrangement]:
    values = BitPlanes([value for value, _ in items])
    counts = BitPlanes([count for _, count in items])
    return [(values.sum_of(mask), counts.sum_of(mask)) for mask in drawn_subsets(len(items), k)]


def _limits(
    arrangements: Iterable[Arrangement],
    ends: Callable[[int, int], tuple[Ratio, Ratio]],
    multiplier: Fraction,
    alpha: float,
) -> Limits:
    """Each end is rounded only once, so rounding changes neither their order nor which of them are 0."""
    up, down = multiplier.as_integer_ratio()
    lower_ends: list[float] = []
    upper_ends: list[float] = []
    for arrangement, repeats in Counter(arrangements).items():
        (x, x_divisor), (y, y_divisor) = ends(*arrangement)
        if x_divisor and y_divisor:
            lower, upper = sorted((x * down / (x_divisor * up), y * down / (y_divisor * up)))
        else:
            lower, upper = -math.inf, math.inf
        lower_ends += [lower] * repeats
        upper_ends += [upper] * repeats
    passed_over = math.floor(alpha * len(lower_ends) * (1 + 1e-9))
    low, high = sorted(lower_ends)[passed_over], sorted(upper_ends, reverse=True)[passed_over]
    return (low if math.isfinite(low) else None, high if math.isfinite(high) else None)
