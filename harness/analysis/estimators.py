"""`harness.estimate`: one method by name, with its input checked. docs/format/statistics.md defines each."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from harness.analysis.families import adjust
from harness.canonical import Json
from harness.errors import BadInput
from harness.methods import METHODS
from harness.methods.rates import power_fisher
from harness.text import choices

ESTIMATORS: dict[str, Callable[..., Json]] = {
    **{name: method.estimator for name, method in METHODS.items()},
    "adjust": adjust,
    "power_fisher": power_fisher,
}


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
        for name, value in given.items():
            (check,) = signature.parameters[name].annotation.__metadata__
            given[name] = check(name, _plain(value))
        return ESTIMATORS[method](**given)
    except BadInput as error:
        raise BadInput(f"{method}: {error}") from None


def _plain(value: Any) -> Any:
    """Arrays, series, tuples and numpy's scalars as Python's own lists and numbers."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set | frozenset):
        return [item.tolist() if hasattr(item, "tolist") else item for item in value]
    return value
