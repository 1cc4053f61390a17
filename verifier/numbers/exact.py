"""Tests that count: sign flips, permutations, Fisher's tables and the fair binomial."""

import hashlib
import math
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate

from verifier.values import Object

DRAWS = 9_999

Counts = dict[int, int]  # A subset sum, to the number of subsets that have it.


def sign_flip_p(a: Sequence[float], b: Sequence[float]) -> Object:
    values, _ = integer_grid([*a, *b])
    signed = _reduced([x - y for x, y in zip(values, values[len(a) :], strict=False) if x != y])
    w = sorted(map(abs, signed))
    m, total, observed = len(w), sum(w), abs(sum(signed))
    if not observed:
        return {"p": 1.0}
    if m > 32 and m * total > 4_000_000:
        return _monte_carlo(w, None, lambda s: abs(2 * s - total) >= observed)
    return {"p": _extreme(_sums(w[::2]), _sums(w[1::2]), 2, total, observed) / 2**m}


def permutation_p(a: Sequence[float], b: Sequence[float]) -> Object:
    values, _ = integer_grid([*a, *b] if len(a) <= len(b) else [*b, *a])
    least = min(values)
    values = _reduced([value - least for value in values])
    w, n, k = sorted(values), len(values), min(len(a), len(b))
    centre = k * sum(w)
    observed = abs(n * sum(values[:k]) - centre)
    if not observed:
        return {"p": 1.0}
    if n > 32 and n * k * k * w[-1] > 10_000_000:
        return _monte_carlo(w, k, lambda s: abs(n * s - centre) >= observed)
    left, right = _sums_by_size(w[::2], k), _sums_by_size(w[1::2], k)
    extreme = sum(_extreme(left[size], right[k - size], n, centre, observed) for size in range(k + 1))
    return {"p": extreme / math.comb(n, k)}


def fair_binomial(n: int) -> Iterator[float]:
    """P[Bin(n, ½) ≤ j], for j from 0 to n."""
    ways, total, everything = 1, 0, 2**n
    for j in range(n + 1):
        total += ways
        ways = ways * (n - j) // (j + 1)
        yield total / everything


def fisher_ps(a_n: int, b_n: int, successes: int) -> dict[int, float]:
    """Fisher's p for each number of these successes that arm a could have."""
    support = range(max(0, successes - b_n), min(a_n, successes) + 1)
    logs = [log_choose(a_n, x) + log_choose(b_n, successes - x) for x in support]
    peak = max(logs)
    weights = [math.exp(log - peak) for log in logs]
    ordered = sorted(weights)
    below = [0.0, *accumulate(ordered)]
    ps = (below[bisect_right(ordered, weight * (1 + 1e-7))] / below[-1] for weight in weights)
    return dict(zip(support, ps, strict=True))


def log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def integer_grid(values: Sequence[float]) -> tuple[list[int], Fraction]:
    """The values as integers, among which ties are exact, and the multiplier that made them so."""
    decimals = {value: Decimal(repr(float(value))) for value in set(values)}
    digits = (("".join(map(str, d.as_tuple().digits)).strip("0"), d.adjusted()) for d in decimals.values())
    shapes = [(len(text), magnitude) for text, magnitude in digits if text] or [(1, 0)]
    if max(length for length, _ in shapes) <= 15:
        scale = Fraction(10) ** max(length - 1 - magnitude for length, magnitude in shapes)
    else:
        scale = 720720 * Fraction(10) ** (4 - max(magnitude for _, magnitude in shapes))
    grid = {value: round(Fraction(decimal) * scale) for value, decimal in decimals.items()}
    return [grid[value] for value in values], scale


def _reduced(values: list[int]) -> list[int]:
    divisor = math.gcd(*values) or 1
    return [value // divisor for value in values]


def _add(target: Counts, source: Counts, item: int) -> None:
    for total, count in source.items():
        target[total + item] = target.get(total + item, 0) + count


def _sums(items: list[int]) -> Counts:
    counts = {0: 1}
    for item in items:
        _add(counts, dict(counts), item)
    return counts


def _sums_by_size(items: list[int], largest: int) -> list[Counts]:
    by_size: list[Counts] = [{0: 1}, *({} for _ in range(largest))]
    for item in items:
        for size in range(largest, 0, -1):
            _add(by_size[size], by_size[size - 1], item)
    return by_size


def _extreme(left: Counts, right: Counts, factor: int, centre: int, distance: int) -> int:
    """How many unions of a subset from each half have |factor × sum − centre| ≥ distance > 0."""
    sums = sorted(right)
    below = [0, *accumulate(right[total] for total in sums)]
    low, high = (centre - distance) // factor, -(-(centre + distance) // factor)
    return sum(
        count * (below[bisect_right(sums, low - total)] + below[-1] - below[bisect_left(sums, high - total)])
        for total, count in left.items()
    )


class SubsetStream:
    """The format's fixed stream of random subsets of `size` items, each as a bit mask."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.last = b"prereg-harness"

    def block(self) -> bytes:
        self.last = hashlib.sha256(self.last).digest()
        return self.last

    def mask(self) -> int:
        blocks = [self.block() for _ in range(-(-self.size // 256))]
        return int.from_bytes(b"".join(blocks)) & ((1 << self.size) - 1)

    def subset(self, k: int) -> int:
        share, mask = 64 * k // self.size, 0
        for bit in range(6):
            mask = mask | self.mask() if share >> bit & 1 else mask & self.mask()
        held = mask.bit_count()
        while held != k:
            for number in struct.unpack(">8I", self.block()):
                item = 1 << number % self.size
                if held < k and not mask & item:
                    mask, held = mask | item, held + 1
                elif held > k and mask & item:
                    mask, held = mask ^ item, held - 1
        return mask


@lru_cache(maxsize=1)
def drawn_subsets(size: int, k: int | None) -> tuple[int, ...]:
    """The masks of one test, from a fresh stream: of `k` items each, or of any number. Tests often share them."""
    stream = SubsetStream(size)
    return tuple(stream.mask() if k is None else stream.subset(k) for _ in range(DRAWS))


class BitPlanes:
    """Integers, held so that the sum of those in a mask is quick to find."""

    def __init__(self, items: Sequence[int]) -> None:
        self.least = min(items)
        excesses = [item - self.least for item in reversed(items)]
        bits = range(max(excesses).bit_length())
        self.planes = [int("".join("01"[excess >> j & 1] for excess in excesses), 2) for j in bits]

    def sum_of(self, mask: int) -> int:
        total = self.least * mask.bit_count()
        for j, plane in enumerate(self.planes):
            total += (mask & plane).bit_count() << j
        return total


def _monte_carlo(w: list[int], k: int | None, extreme: Callable[[int], bool]) -> Object:
    sums = map(BitPlanes(w).sum_of, drawn_subsets(len(w), k))
    return {"p": (1 + sum(map(extreme, sums))) / (DRAWS + 1), "monte_carlo": True}
