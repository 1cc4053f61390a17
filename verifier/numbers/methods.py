"""The methods of docs/format/statistics.md: a function for each estimator, and at the end a record for each method.

A new method needs its record in `METHODS`, and any estimator that is new. No other file names a method.
"""

import math
import statistics
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import islice, takewhile
from statistics import fmean
from typing import Any, Literal, NamedTuple

from verifier.numbers import exact, inversion
from verifier.numbers.distributions import beta_critical, beta_tail, t_critical, t_tail
from verifier.values import Object, is_number

Values = Sequence[float]
Samples = list[list[float]]  # The values of each arm.
Share = Sequence[int]  # Successes, and n.
Estimator = Callable[..., Object]

LEVEL = 0.95
FACTORIAL_ARMS = ("neither", "a_only", "b_only", "both")
TERMS = {
    "a": (-0.5, 0.5, -0.5, 0.5),
    "b": (-0.5, -0.5, 0.5, 0.5),
    "interaction": (1, -1, -1, 1),
    "a_minus_b": (0, 1, -1, 0),
}


def estimate(method: str, **input: Any) -> Object:
    """Apply one estimator. An undefined output is None, beside a `reason`; bad input raises ValueError."""
    if method not in _ESTIMATORS:
        raise ValueError(f"{method!r} is not a method; choose from {', '.join(sorted(_ESTIMATORS))}")
    try:
        for name in input.keys() & {"level", "alpha"}:
            _require(is_number(input[name]) and 0 < input[name] < 1, f"{name} must lie between 0 and 1")
        return _ESTIMATORS[method](**input)
    except TypeError as error:
        raise ValueError(f"{method}: {error}") from None


def at_most(p: float, threshold: float) -> bool:
    """Whether a p-value meets a threshold, allowing for rounding when it lies exactly on it."""
    return p <= threshold * (1 + 1e-9)


def grouped(values: Values, labels: Iterable[Hashable]) -> list[list[float]]:
    """The values of each label, in order of first appearance."""
    groups: dict[Hashable, list[float]] = {}
    for value, label in zip(values, labels, strict=True):
        groups.setdefault(label, []).append(value)
    return list(groups.values())


def mean(values: Values, level: float = LEVEL) -> Object:
    return _without_p(_one_sample_t(_numbers(values), level))


def median(values: Values, level: float = LEVEL) -> Object:
    ordered = sorted(_numbers(values))
    j = sum(1 for _ in takewhile(lambda p: at_most(2 * p, 1 - level), exact.fair_binomial(len(ordered))))
    if not j:
        return _undefined(statistics.median(ordered), "too_few", "low", "high")
    return {"estimate": statistics.median(ordered), "low": ordered[j - 1], "high": ordered[-j]}


def wilson(successes: int, n: int, level: float = LEVEL) -> Object:
    x, n = _share(successes, n)
    z = t_critical(level, math.inf)
    centre, reach, total = x + z * z / 2, z * math.sqrt(x * (n - x) / n + z * z / 4), n + z * z
    low, high = (centre - reach) / total, (centre + reach) / total
    return {"estimate": x / n, "low": low if x else 0.0, "high": high if x < n else 1.0}


def cluster_mean(values: Values, clusters: Sequence[Hashable], level: float = LEVEL) -> Object:
    values = _numbers(values)
    _require(len(values) == len(clusters), "each value needs one cluster")
    centre, groups = fmean(values), grouped(values, clusters)
    if (g := len(groups)) == 1:
        return _undefined(centre, "too_few", "se", "low", "high")
    squares = math.fsum(math.fsum(y - centre for y in group) ** 2 for group in groups)
    se = math.sqrt(g / (g - 1) * squares) / len(values)
    if not se or _constant([fmean(group) for group in groups]):
        return _undefined(centre, "constant", "low", "high") | {"se": 0.0}
    return _without_p(_t(centre, se, g - 1, level)) | {"se": se}


def paired_t(a: Values, b: Values, level: float = LEVEL) -> Object:
    return _one_sample_t(_differences(a, b), level)


def paired_normal(a: Values, b: Values, level: float = LEVEL) -> Object:
    d = _differences(a, b)
    if reason := _degenerate(d):
        return _undefined(fmean(d), reason, "low", "high")
    return _without_p(_t(fmean(d), math.sqrt(_squared_error(d)), math.inf, level))


def tost_paired(a: Values, b: Values, margin: float) -> Object:
    d = _differences(a, b)
    _require(is_number(margin) and margin > 0, "margin must be a positive number")
    if reason := _degenerate(d):
        return _undefined(fmean(d), reason, "p")
    centre, se = fmean(d), math.sqrt(_squared_error(d))
    return {"estimate": centre, "p": t_tail((margin - abs(centre)) / se, len(d) - 1)}


def tost_bounded(a: Values, b: Values, margin: float, span: float, level: float = LEVEL) -> Object:
    d = _differences(a, b)
    _require(is_number(margin) and margin > 0, "margin must be a positive number")
    _require(is_number(span) and span > 0, "span must be a positive number")
    _require(max(map(abs, d)) <= span * (1 + 1e-9), "no pair can differ by more than span")
    high, p_above = _upper_side(d, margin, span, level)
    minus_low, p_below = _upper_side([-each for each in d], margin, span, level)
    return {"estimate": fmean(d), "low": -minus_low, "high": high, "p": max(p_above, p_below)}


def _upper_side(d: Values, margin: float, span: float, level: float) -> tuple[float, float]:
    """The upper limit of the mean difference, and the p of its being at least the margin."""
    least = min(d)
    if least >= span * (1 - 1e-12):
        return float(span), float(span >= margin)
    width = span - least
    x = [(each - least) / width for each in d] + [1.0]
    centre = fmean(x)
    variance = math.fsum((each - centre) ** 2 for each in x) / (len(x) * (len(x) + 1))
    size = centre * (1 - centre) / variance - 1
    shape = centre * size, (1 - centre) * size
    limit = least + width * beta_critical((1 - level) / 2, *shape)
    return limit, beta_tail((margin - least) / width, *shape)


def welch_t(a: Values, b: Values, level: float = LEVEL) -> Object:
    a, b = _numbers(a), _numbers(b)
    centre = fmean(a) - fmean(b)
    if reason := _degenerate(a, b):
        return _undefined(centre, reason, "low", "high", "p")
    va, vb = _squared_error(a), _squared_error(b)
    df = 1 / ((va / (va + vb)) ** 2 / (len(a) - 1) + (vb / (va + vb)) ** 2 / (len(b) - 1))
    return _t(centre, math.sqrt(va + vb), df, level)


def sign_flip(a: Values, b: Values) -> Object:
    a, b = _numbers(a), _numbers(b)
    return {"estimate": fmean(_differences(a, b))} | exact.sign_flip_p(a, b)


def permutation(a: Values, b: Values) -> Object:
    a, b = _numbers(a), _numbers(b)
    return {"estimate": fmean(a) - fmean(b)} | exact.permutation_p(a, b)


def risk_difference(a_successes: int, a_n: int, b_successes: int, b_n: int, level: float = LEVEL) -> Object:
    (x, a_n), (y, b_n) = _share(a_successes, a_n), _share(b_successes, b_n)
    interval = _newcombe(wilson(x, a_n, level), wilson(y, b_n, level), phi=0)
    return interval | {"p": exact.fisher_ps(a_n, b_n, x + y)[x]}


def paired_risk_difference(both: int, a_only: int, b_only: int, neither: int, level: float = LEVEL) -> Object:
    e, f, g, h = map(_count, (both, a_only, b_only, neither))
    n, cross, product = e + f + g + h, e * h - f * g, (e + f) * (g + h) * (e + g) * (f + h)
    phi = (max(cross - n / 2, 0) if cross > 0 else cross) / math.sqrt(product) if product else 0
    tail = next(islice(exact.fair_binomial(f + g), min(f, g), None))
    return _newcombe(wilson(e + f, n, level), wilson(e + g, n, level), phi) | {"p": min(1.0, 2 * tail)}


def factorial_log_odds(
    neither: Share, a_only: Share, b_only: Share, both: Share, level: float = LEVEL
) -> Object:
    shares = [_share(*arm) for arm in (neither, a_only, b_only, both)]
    extra = 0.5 if any(x in (0, n) for x, n in shares) else 0
    counts = [(x + extra, n - x + extra) for x, n in shares]

    def term(weights: Values) -> Object:
        arms = list(zip(weights, counts, strict=True))
        se = math.sqrt(sum(c * c * (1 / s + 1 / f) for c, (s, f) in arms))
        return _t(math.fsum(c * math.log(s / f) for c, (s, f) in arms), se, math.inf, level)

    return {name: term(weights) for name, weights in TERMS.items()}


def adjust(p: Values, procedure: str) -> Object:
    return {"p": adjust_by(p, procedure, float)}


def adjust_by(p: Values, procedure: str, multiplier: Callable[[int], float]) -> list[float]:
    """`multiplier` gives what a p-value is multiplied by, where it shares alpha among so many tests."""
    p = _probabilities(p)
    _require(procedure in ("bonferroni", "holm"), "procedure must be bonferroni or holm")
    adjusted, highest = list(p), 0.0
    for rank, index in enumerate(sorted(range(len(p)), key=p.__getitem__)):
        sharing = len(p) - rank if procedure == "holm" else len(p)
        highest = max(highest, multiplier(sharing) * p[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def power_fisher(p_a: float, p_b: float, n: int, alpha: float = 0.05) -> Object:
    _, n = _share(0, n)
    a, b = (_binomial(n, rate) for rate in _probabilities([p_a, p_b]))
    tables = (
        (x, total - x, p) for total in range(2 * n + 1) for x, p in exact.fisher_ps(n, n, total).items()
    )
    return {"power": min(1.0, math.fsum(a[x] * b[y] for x, y, p in tables if at_most(p, alpha)))}


def _binomial(n: int, rate: float) -> list[float]:
    if rate in (0, 1):
        return [float(x == n * rate) for x in range(n + 1)]
    hit, miss = math.log(rate), math.log1p(-rate)
    return [math.exp(exact.log_choose(n, x) + x * hit + (n - x) * miss) for x in range(n + 1)]


def _one_sample_t(values: Values, level: float) -> Object:
    if reason := _degenerate(values):
        return _undefined(fmean(values), reason, "low", "high", "p")
    return _t(fmean(values), math.sqrt(_squared_error(values)), len(values) - 1, level)


def _t(centre: float, se: float, df: float, level: float) -> Object:
    """A t interval and test. With infinite `df` they are the normal ones."""
    reach, p = t_critical(level, df) * se, 2 * t_tail(abs(centre) / se, df)
    return {"estimate": centre, "low": centre - reach, "high": centre + reach, "p": p}


def _newcombe(a: Object, b: Object, phi: float) -> Object:
    def reach(s: float, t: float) -> float:
        return math.sqrt(max(0, s * s - 2 * phi * s * t + t * t))

    pa, pb = a["estimate"], b["estimate"]
    low, high = pa - pb - reach(pa - a["low"], b["high"] - pb), pa - pb + reach(a["high"] - pa, pb - b["low"])
    return {"estimate": pa - pb, "low": low, "high": high}


def _squared_error(values: Values) -> float:
    """The squared standard error of the mean, s²/n."""
    centre = fmean(values)
    return math.fsum((value - centre) ** 2 for value in values) / (len(values) - 1) / len(values)


def _constant(values: Values) -> bool:
    return max(values) - min(values) <= 1e-12 * max(map(abs, values))


def _degenerate(*samples: Values) -> str | None:
    if min(map(len, samples)) < 2:
        return "too_few"
    return "constant" if all(map(_constant, samples)) or not any(map(_squared_error, samples)) else None


def _undefined(centre: float, reason: str, *outputs: str) -> Object:
    return {"estimate": centre, **dict.fromkeys(outputs), "reason": reason}


def _without_p(result: Object) -> Object:
    return {name: value for name, value in result.items() if name != "p"}


def _require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


def _numbers(values: Iterable[Any]) -> list[float]:
    numbers = list(values)
    _require(numbers and all(map(is_number, numbers)), "a sample needs one or more finite numbers")
    return [float(number) for number in numbers]


def _probabilities(values: Iterable[Any]) -> list[float]:
    numbers = _numbers(values)
    _require(0 <= min(numbers) <= max(numbers) <= 1, "a probability must be from 0 to 1")
    return numbers


def _differences(a: Values, b: Values) -> list[float]:
    a, b = _numbers(a), _numbers(b)
    _require(len(a) == len(b), "paired samples must have the same length")
    return [x - y for x, y in zip(a, b, strict=True)]


def _count(value: Any) -> int:
    _require(is_number(value) and value >= 0 and value == int(value), "a count must be a whole number from 0")
    return int(value)


def _share(successes: Any, n: Any) -> tuple[int, int]:
    _require(_count(successes) <= _count(n) and n > 0, "n must be at least 1, and at least the successes")
    return int(successes), int(n)


def _shares(samples: Samples) -> Sequence[Any]:
    return [(values.count(1), len(values)) for values in samples]


def _successes_and_sizes(samples: Samples) -> Sequence[Any]:
    return [count for share in _shares(samples) for count in share]


def _pair_counts(samples: Samples) -> Sequence[Any]:
    """`both`, `a_only`, `b_only` and `neither`."""
    pairs = list(zip(*samples, strict=True))
    return [pairs.count(pair) for pair in ((1, 1), (1, 0), (0, 1), (0, 0))]


class MethodInput(NamedTuple):
    """What step 6 of "From cells to a test" applies a method to."""

    samples: Samples
    sums: (
        Samples  # What a randomisation test moves about: the samples, or with `weight: cell` each task's sum.
    )
    sizes: list[int]  # How many values are in each of the first side's sums.
    tasks: list[str]  # Of the first arm's cells.
    margin: float | None
    span: float | None  # The width of the claim's range.
    term: str | None


def _invert_sign_flip(given: MethodInput, alpha: float) -> inversion.Limits:
    a, b = given.sums
    return inversion.sign_flip_limits(a, b, given.sizes, alpha)


def _invert_permutation(given: MethodInput, alpha: float) -> inversion.Limits:
    a, b = given.sums
    return inversion.permutation_limits(a, b, alpha)


class ClaimMethod(NamedTuple):
    design: Literal["one arm", "paired", "independent", "factorial"]
    interval: Estimator  # Gives the estimate and its limits.
    p: Estimator | None = None
    inputs: Callable[[Samples], Sequence[Any]] = list  # The estimators' arguments: by default, the samples.
    binary: bool = False
    exact_p: bool = False  # p is counted, so it may disagree with the interval.
    clustered: bool = False  # The estimator also takes each value's task, and makes that the unit.
    equivalence: bool = False  # p is about the claim's margin.
    bounded: bool = False  # It rests on the range: the estimator also takes the margin and the span.
    weighs_cells: bool = True  # It can take `weight: cell`.
    with_cluster: str | None = None  # The method that takes a binary one's place under `cluster`.
    invert: Callable[[MethodInput, float], inversion.Limits] | None = None  # Only for a randomisation test.

    def apply(self, given: MethodInput, level: float) -> Object:
        output = self.estimate(given, level)
        if self.p and self.p is not self.interval:
            inputs = self.inputs(given.sums if self.invert else given.samples)
            tested = self.p(*inputs, margin=given.margin) if self.equivalence else self.p(*inputs)
            output |= {name: value for name, value in tested.items() if name != "estimate"}
        return output

    def estimate(self, given: MethodInput, level: float) -> Object:
        """The output of the estimator that gives the interval."""
        inputs = list(self.inputs(given.samples))
        if self.clustered:
            inputs += [given.tasks]
        if self.bounded:
            inputs += [given.margin, given.span]
        output = self.interval(*inputs, level=level)
        if self.design == "factorial" and given.term:
            output = output[given.term]
        return output


def method_applied(claim: Object) -> ClaimMethod:
    """The method of step 6, which under `cluster` may not be the one that the claim names."""
    named = METHODS[claim["method"]]
    return METHODS[named.with_cluster] if claim["cluster"] and named.with_cluster else named


METHODS = {
    "mean": ClaimMethod("one arm", mean),
    "median": ClaimMethod("one arm", median, weighs_cells=False),
    "cluster_mean": ClaimMethod("one arm", cluster_mean, clustered=True),
    "wilson": ClaimMethod("one arm", wilson, inputs=_successes_and_sizes, binary=True, with_cluster="mean"),
    "sign_flip": ClaimMethod("paired", paired_t, p=sign_flip, exact_p=True, invert=_invert_sign_flip),
    "paired_t": ClaimMethod("paired", paired_t, p=paired_t),
    "paired_risk_difference": ClaimMethod(
        "paired",
        paired_risk_difference,
        p=paired_risk_difference,
        inputs=_pair_counts,
        binary=True,
        exact_p=True,
        with_cluster="sign_flip",
    ),
    "paired_normal": ClaimMethod("paired", paired_normal),
    "tost_paired": ClaimMethod("paired", paired_t, p=tost_paired, equivalence=True),
    "tost_bounded": ClaimMethod(
        "paired", tost_bounded, p=tost_bounded, equivalence=True, bounded=True, weighs_cells=False
    ),
    "permutation": ClaimMethod(
        "independent", welch_t, p=permutation, exact_p=True, weighs_cells=False, invert=_invert_permutation
    ),
    "welch_t": ClaimMethod("independent", welch_t, p=welch_t),
    "risk_difference": ClaimMethod(
        "independent",
        risk_difference,
        p=risk_difference,
        inputs=_successes_and_sizes,
        binary=True,
        exact_p=True,
        with_cluster="welch_t",
    ),
    "factorial_log_odds": ClaimMethod(
        "factorial", factorial_log_odds, factorial_log_odds, _shares, binary=True
    ),
}
_ESTIMATORS: dict[str, Estimator] = {"adjust": adjust, "power_fisher": power_fisher}
_ESTIMATORS |= {f.__name__: f for method in METHODS.values() for f in (method.interval, method.p) if f}
