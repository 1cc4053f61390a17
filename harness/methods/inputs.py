"""The types of an estimator's parameters. Each carries the check that `harness.estimate` makes of a value."""

from collections.abc import Callable, Hashable, Sequence, Sized
from functools import partial
from typing import Annotated, Any

from harness.errors import BadInput
from harness.numerals import is_number

Check = Callable[[str, Any], Any]
"""From a parameter's name and value to the value to use. Raises `BadInput`."""


def require(holds: bool, name: str, value: Any, what: str) -> None:
    if not holds:
        raise BadInput(f"{name} is {value!r:.60}; it must be {what}")


def require_same_length(**lists: Sized) -> None:
    (first, n), (second, m) = ((name, len(items)) for name, items in lists.items())
    if n != m:
        raise BadInput(f"{first} has {n} items and {second} has {m}; give one of each for every unit")


def count(name: str, value: Any, least: int = 0, most: int = 10**9) -> int:
    whole = is_number(value) and value == int(value) and least <= value <= most
    require(whole, name, value, f"a whole number from {least} to {most:,}")
    return int(value)


def number(what: str, holds: Callable[[float], bool] = is_number) -> Check:
    def check(name: str, value: Any) -> float:
        require(is_number(value) and holds(value), name, value, what)
        return float(value)

    return check


def list_of(check_item: Check) -> Check:
    def check(name: str, value: Any) -> list[Any]:
        require(isinstance(value, list) and bool(value), name, value, "a list that is not empty")
        return [check_item(f"{name}[{index}]", item) for index, item in enumerate(value)]

    return check


def _label(name: str, value: Any) -> Any:
    require(isinstance(value, str) or is_number(value), name, value, "text or a number")
    return value


def _successes_and_n(name: str, value: Any) -> list[int]:
    require(isinstance(value, list) and len(value) == 2, name, value, "[successes, n]")
    n = count(f"{name}[1]", value[1], least=1)
    return [count(f"{name}[0]", value[0], most=n), n]


_probability = number("a number from 0 to 1", lambda value: 0 <= value <= 1)

Count = Annotated[int, count]
Trials = Annotated[int, partial(count, least=1)]
SuccessesAndN = Annotated[Sequence[int], _successes_and_n]
Level = Annotated[float, number("above 0 and below 1", lambda value: 0 < value < 1 - 1e-15)]
Margin = Annotated[float, number("a number above 0", lambda value: value > 0)]
Probability = Annotated[float, _probability]
Probabilities = Annotated[Sequence[float], list_of(_probability)]
Values = Annotated[Sequence[float], list_of(number("a finite number, of magnitude at most 1e100"))]
Labels = Annotated[Sequence[Hashable], list_of(_label)]
