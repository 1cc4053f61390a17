"""The beta distribution, and Student's t, which with infinite degrees of freedom is the normal one."""

import math
from functools import lru_cache
from statistics import NormalDist


def t_tail(t: float, df: float) -> float:
    """P[T ≥ t], from the regularised incomplete beta function."""
    if df == math.inf:
        return math.erfc(t / math.sqrt(2)) / 2
    ratio = t * t / df
    beyond = 0.0 if math.isinf(ratio) else _beta(df / 2, 0.5, 1 / (1 + ratio), ratio / (1 + ratio)) / 2
    return beyond if t >= 0 else 1 - beyond


@lru_cache(maxsize=256)
def t_critical(level: float, df: float) -> float:
    """The t that leaves `level` between −t and t, by bisection to the last bit."""
    tail = (1 - level) / 2
    if df == math.inf:
        return -NormalDist().inv_cdf(tail)
    low, high = 0.0, 1.0
    while t_tail(high, df) > tail:
        low, high = high, 2 * high
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if t_tail(middle, df) > tail else (low, middle)
    return high


def beta_tail(x: float, a: float, b: float) -> float:
    """P[B ≥ x], for any x."""
    if not 0 < x < 1:
        return float(x <= 0)
    return _beta(b, a, 1 - x, x)


def beta_critical(tail: float, a: float, b: float) -> float:
    """The x with P[B ≥ x] = `tail`, by bisection to the last bit."""
    low, high = 0.0, 1.0
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if beta_tail(middle, a, b) > tail else (low, middle)
    return high


def _beta(a: float, b: float, x: float, y: float) -> float:
    """I_x(a, b), where y is 1 − x computed without cancellation. The continued fraction is DLMF 8.17.22."""
    if x == 0:
        return 0.0
    if x * (a + b + 2) > a + 1 and y * (a + b + 2) <= b + 1:
        return 1 - _beta(b, a, y, x)
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 100_000):
        m = step // 2
        term = x * (-(a + m) * (a + b + m) if step % 2 else m * (b - m)) / ((a + step - 1) * (a + step))
        upper = (1 + term / upper) or 1e-300
        lower = 1 / ((1 + term * lower) or 1e-300)
        fraction *= upper * lower
        if abs(upper * lower - 1) < 1e-15:
            break
    return math.exp(_log_front(a, b, x, y)) / (a * fraction)


def _log_front(a: float, b: float, x: float, y: float) -> float:
    """The logarithm of x^a y^b / B(a, b)."""
    n = a + b
    if min(a, b) < 100 or min(x * n / a, y * n / b) < 0.5:
        return a * math.log(x) + b * math.log(y) + math.lgamma(n) - math.lgamma(a) - math.lgamma(b)
    # Near the mean of a narrow distribution those terms are huge, and cancel. Stirling's series avoids them.
    excess = x * b - y * a
    powers = a * math.log1p(excess / a) + b * math.log1p(-excess / b)
    return powers + math.log(a * b / (math.tau * n)) / 2 + _stirling(n) - _stirling(a) - _stirling(b)


def _stirling(z: float) -> float:
    """What Stirling's formula lacks of ln Γ(z), to 1e-13 from z = 100 (DLMF 5.11.1)."""
    return 1 / (12 * z) - 1 / (360 * z**3)
