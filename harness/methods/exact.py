"""Randomisation tests: counted exactly where that is quick, else by the seeded draws of docs/format/statistics.md.

scipy enumerates every arrangement, doubles one tail and compares floats, so it cannot stand in for these.
"""

import hashlib
import math
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import accumulate

from harness.canonical import Json
from harness.methods.record import PlannedTest

DRAWS = 9_999
ALWAYS_EXACT = 32
Counts = dict[int, int]
"""How many subsets have each sum."""
Draw = Callable[[Iterator[bytes]], int]


def least_p_of_signs(planned: PlannedTest) -> float:
    """Of the 2ⁿ ways to give n units a sign, two are the most extreme."""
    return math.ldexp(2, -min(planned.sizes))


def least_p_of_splits(planned: PlannedTest) -> float:
    """One way to split the units is the most extreme, and so is its mirror image when the arms are equal."""
    n, m = planned.sizes
    return (2 if n == m else 1) / math.comb(n + m, n)


def sign_flip(a: Sequence[float], b: Sequence[float]) -> Json:
    values, _ = integers([*a, *b])
    differences = _reduced([x - y for x, y in zip(values[: len(a)], values[len(a) :], strict=True) if x != y])
    weights = sorted(map(abs, differences))
    m, total, observed = len(weights), sum(weights), abs(sum(differences))
    if not observed:
        return {"p": 1.0}
    below, above = (total - observed) // 2, (total + observed) // 2
    if m <= ALWAYS_EXACT or m * total <= 4_000_000:
        return {"p": _extreme(_sums(weights[::2]), _sums(weights[1::2]), below, above) / 2**m}
    return _monte_carlo(weights, below, above, partial(any_subset, n=m))


def permutation(a: Sequence[float], b: Sequence[float]) -> Json:
    smaller, larger = sorted((a, b), key=len)
    values, _ = integers([*smaller, *larger])
    least = min(values)
    values = _reduced([value - least for value in values])
    weights, n, k, total = sorted(values), len(values), len(smaller), sum(values)
    observed = abs(n * sum(values[:k]) - k * total)
    if not observed:
        return {"p": 1.0}
    below, above = (k * total - observed) // n, math.ceil(Fraction(k * total + observed, n))
    if n <= ALWAYS_EXACT or n * k * k * weights[-1] <= 10_000_000:
        left, right = _sums_by_size(weights[: n // 2], k), _sums_by_size(weights[n // 2 :], k)
        extreme = sum(_extreme(left[j], right[k - j], below, above) for j in range(k + 1))
        return {"p": extreme / math.comb(n, k)}
    return _monte_carlo(weights, below, above, partial(subset_of, n=n, k=k))


def integers(values: Sequence[float]) -> tuple[list[int], Fraction]:
    """The values on one integer scale, and its multiplier: exact for typed decimals, and to ten digits for the rest."""
    decimals = {value: Decimal(repr(float(value))) for value in set(values)}
    exact = {value: Fraction(decimal) for value, decimal in decimals.items()}
    digits = ("".join(map(str, decimal.as_tuple().digits)).strip("0") for decimal in decimals.values())
    if max(map(len, digits)) <= 15:
        scale = Fraction(math.lcm(*(fraction.denominator for fraction in exact.values())))
    else:  # 720720 is divisible by 1 to 16, so ties among thirds, sevenths and so on survive rounding.
        scale = 720720 * Fraction(10) ** (4 - decimals[max(decimals, key=abs)].adjusted())
    scaled = {value: round(fraction * scale) for value, fraction in exact.items()}
    return [scaled[value] for value in values], scale


def _reduced(values: list[int]) -> list[int]:
    divisor = math.gcd(*values) or 1
    return [value // divisor for value in values]


def _add(into: Counts, counts: Counts, weight: int) -> None:
    for total, count in list(counts.items()):
        into[total + weight] = into.get(total + weight, 0) + count


def _sums(weights: list[int]) -> Counts:
    counts = {0: 1}
    for weight in weights:
        _add(counts, counts, weight)
    return counts


def _sums_by_size(weights: list[int], most: int) -> list[Counts]:
    counts: list[Counts] = [{0: 1}, *({} for _ in range(most))]
    for seen, weight in enumerate(weights, 1):
        for size in range(min(seen, most), 0, -1):
            _add(counts[size], counts[size - 1], weight)
    return counts


def _extreme(left: Counts, right: Counts, below: int, above: int) -> int:
    """How many unions of a left and a right subset sum to `below` or less, or to `above` or more."""
    sums = sorted(right)
    smaller = [0, *accumulate(right[total] for total in sums)]  # How many have a sum below `sums[i]`.
    return sum(
        count * (smaller[bisect_right(sums, below - s)] + smaller[-1] - smaller[bisect_left(sums, above - s)])
        for s, count in left.items()
    )


def _monte_carlo(weights: list[int], below: int, above: int, draw: Draw) -> Json:
    total = summer(weights)
    extreme = sum(not below < total(mask) < above for mask in drawn(draw))
    return {"p": (1 + extreme) / (1 + DRAWS), "monte_carlo": True}


def summer(weights: Sequence[int]) -> Callable[[int], int]:
    """Sums a subset, which is a bit mask. Plane j marks the weights that have bit j, so that takes a few popcounts."""
    least = min(weights)
    planes = [
        int("".join("01"[weight - least >> bit & 1] for weight in reversed(weights)), 2)
        for bit in range((max(weights) - least).bit_length())
    ]
    return lambda mask: (
        least * mask.bit_count()
        + sum([(mask & plane).bit_count() << bit for bit, plane in enumerate(planes)])
    )


def drawn(draw: Draw) -> Iterator[int]:
    blocks = _blocks()
    return (draw(blocks) for _ in range(DRAWS))


def _blocks() -> Iterator[bytes]:
    block = b"prereg-harness"
    while True:
        block = hashlib.sha256(block).digest()
        yield block


def any_subset(blocks: Iterator[bytes], n: int) -> int:
    return int.from_bytes(b"".join([next(blocks) for _ in range(0, n, 256)])) & ((1 << n) - 1)


def subset_of(blocks: Iterator[bytes], n: int, k: int) -> int:
    """A uniform choice of k items: a mask of about the right density, then single items added or removed."""
    mask, density = 0, 64 * k // n
    for bit in range(6):
        mask = mask | any_subset(blocks, n) if density >> bit & 1 else mask & any_subset(blocks, n)
    excess = mask.bit_count() - k
    while excess:
        for integer in struct.unpack(">8I", next(blocks)):
            item = 1 << integer % n
            if excess and bool(mask & item) == (excess > 0):
                mask ^= item
                excess += -1 if excess > 0 else 1
    return mask
