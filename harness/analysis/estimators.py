"""The estimator menu by name, with its input checked. docs/statistics.md defines each method.

The t methods, Wilson, Newcombe, McNemar, Holm and the log odds are written out on scipy.special: every run ends
in an analysis, and scipy.stats and statsmodels take far longer to load. Tests hold each to those libraries.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from harness.analysis import families, rates, scores
from harness.analysis.conditions import is_number
from harness.canonical import Json
from harness.errors import BadInput
from harness.protocol.claims import CORNERS, METHODS
from harness.text import choices

_MENU: tuple[Callable[..., Json], ...] = (
    scores.mean,
    scores.median,
    scores.cluster_mean,
    scores.paired_t,
    scores.paired_normal,
    scores.tost_paired,
    scores.sign_flip,
    scores.welch_t,
    scores.permutation,
    rates.wilson,
    rates.risk_difference,
    rates.paired_risk_difference,
    rates.factorial_log_odds,
    rates.power_fisher,
    families.adjust,
)
ESTIMATORS = {estimator.__name__: estimator for estimator in _MENU}
MOST_TRIALS = {"power_fisher": 2_000, "risk_difference": 10**6}
"""The largest arm for the methods that list every table."""


def estimate(method: str, **given: Any) -> Json:
    """Applies one method. An undefined number is None, beside a `reason`; bad input raises `BadInput`.

    >>> estimate("sign_flip", a=[5, 4, 5], b=[3, 3, 2])
    {'estimate': 2.0, 'p': 0.25}
    """
    if str(method) not in ESTIMATORS:
        raise BadInput(f"there is no method {method!r}; {choices(method, ESTIMATORS)}")
    signature = inspect.signature(ESTIMATORS[method])
    try:
        signature.bind(**given)
    except TypeError as error:
        raise BadInput(f"{method}: {error}; it takes {', '.join(signature.parameters)}") from None
    try:
        checked = {name: _read(method, name, _plain(value)) for name, value in given.items()}
        _check_together(method, checked)
    except BadInput as error:
        raise BadInput(f"{method}: {error}") from None
    return ESTIMATORS[method](**checked)


def _plain(value: Any) -> Any:
    """Arrays, series, tuples and numpy's scalars as Python's own lists and numbers."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set | frozenset):
        return [item.tolist() if hasattr(item, "tolist") else item for item in value]
    return value


def _need(holds: bool, name: str, value: Any, what: str) -> None:
    if not holds:
        raise BadInput(f"{name} is {value!r:.60}; it must be {what}")


def _count(name: str, value: Any, least: int = 0, most: int = 10**9) -> int:
    whole = is_number(value) and value == int(value) and least <= value <= most
    _need(whole, name, value, f"a whole number from {least} to {most:,}")
    return int(value)


def _probability(name: str, value: Any) -> float:
    _need(is_number(value) and 0 <= value <= 1, name, value, "a number from 0 to 1")
    return float(value)


def _score(name: str, value: Any) -> float:
    _need(is_number(value), name, value, "a finite number, of magnitude at most 1e100")
    return float(value)


def _label(name: str, value: Any) -> Any:
    _need(isinstance(value, str) or is_number(value), name, value, "text or a number")
    return value


def _read(method: str, name: str, value: Any) -> Any:
    """One input, checked by its name, which means the same in every method."""
    lists = {"a": _score, "b": _score, "values": _score, "p": _probability, "clusters": _label}
    if name in lists:
        _need(isinstance(value, list) and bool(value), name, value, "a list that is not empty")
        return [lists[name](f"{name}[{index}]", item) for index, item in enumerate(value)]
    if name in CORNERS and method == "factorial_log_odds":
        _need(isinstance(value, list) and len(value) == 2, name, value, "[successes, n]")
        n = _count(f"{name}[1]", value[1], least=1)
        return [_count(f"{name}[0]", value[0], most=n), n]
    match name:
        case "level" | "alpha":
            _need(is_number(value) and 0 < value < 1 - 1e-15, name, value, "above 0 and below 1")
        case "margin":
            _need(is_number(value) and value > 0, name, value, "a number above 0")
        case "procedure":
            _need(value in ("holm", "bonferroni"), name, value, "holm or bonferroni")
        case "p_a" | "p_b":
            return _probability(name, value)
        case "n" | "a_n" | "b_n":
            return _count(name, value, least=1, most=MOST_TRIALS.get(method, 10**9))
        case _:
            return _count(name, value)
    return value


def _check_together(method: str, given: Json) -> None:
    for prefix in ("", "a_", "b_"):
        if (name := prefix + "successes") in given:
            _count(name, given[name], most=given[prefix + "n"])
    if method == "paired_risk_difference" and not any(given[corner] for corner in CORNERS):
        raise BadInput("all four counts are 0; give at least one pair")
    paired = "a" in given and METHODS[method].design == "paired"
    first, second = ("a", "b") if paired else ("values", "clusters")
    if second in given and len(given[first]) != len(given[second]):
        lengths = f"{first} has {len(given[first])} items and {second} has {len(given[second])}"
        raise BadInput(f"{lengths}; give one of each for every unit")
