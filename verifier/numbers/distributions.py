"""Student's t distribution. With infinite degrees of freedom it is the normal one."""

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


def _beta(a: float, b: float, x: float, y: float) -> float:
    """I_x(a, b), where y is 1 − x computed without cancellation. The continued fraction is DLMF 8.17.22."""
    if x == 0:
        return 0.0
    if x * (a + b + 2) > a + 1 and y * (a + b + 2) <= b + 1:
        return 1 - _beta(b, a, y, x)
    front = a * math.log(x) + b * math.log(y) + math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 100_000):
        m = step // 2
        term = x * (-(a + m) * (a + b + m) if step % 2 else m * (b - m)) / ((a + step - 1) * (a + step))
        upper = (1 + term / upper) or 1e-300
        lower = 1 / ((1 + term * lower) or 1e-300)
        fraction *= upper * lower
        if abs(upper * lower - 1) < 1e-15:
            break
    return math.exp(front) / (a * fraction)
