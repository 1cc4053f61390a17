"""The conditions of docs/measures.md, compiled once into functions."""

from collections.abc import Callable, Hashable
from operator import methodcaller
from typing import Any

from verifier.faults import Fault, brief
from verifier.values import Object, is_number

Condition = Callable[[Any, Object], bool]  # Takes a value, and the gold's `vars`.


def scalar_key(value: Any) -> Hashable:
    """A key under which equal scalars meet; None for null and for what is not a scalar."""
    return None if value is None or type(value) in (list, dict) else (type(value) is bool, value)


def getter(field: str) -> Callable[[Any], Any]:
    """A function from an event to the value of a field."""
    keys = field.split(".")
    if len(keys) == 1:
        return methodcaller("get", field)

    def get(value: Any) -> Any:
        for key in keys:
            value = value.get(key) if type(value) is dict else None
        return value

    return get


def where(fields: Object) -> Condition:
    """The condition on an event that each of its fields meets its own."""
    return _all([_on(field, wanted) for field, wanted in fields.items()])


def condition(wanted: Any) -> Condition:
    if type(wanted) is dict:
        return _all([_test(name, operand) for name, operand in wanted.items()])
    return lambda value, _: _equal(value, wanted)


def _test(name: str, operand: Any) -> Condition:
    match name:
        case "in":
            keys = {scalar_key(item) for item in operand if item is not None} - {None}
            return lambda value, _: scalar_key(value) in keys if value is not None else None in operand
        case "not":
            inner = condition(operand)
            return lambda value, gold: not inner(value, gold)
        case "contains":
            texts = operand if type(operand) is list else [operand]
            return lambda value, _: type(value) in (str, list) and any(text in value for text in texts)
        case "at_least":
            return lambda value, _: is_number(value) and value >= operand
        case "at_most":
            return lambda value, _: is_number(value) and value <= operand
        case "among":
            return lambda value, gold: (
                type(value) is str and type(s := gold.get(operand)) is list and value in s
            )
        case "gold":
            return lambda value, gold: value is not None and _equal(value, gold.get(operand))
    raise Fault(f"{brief(name)} is not a test that this verifier knows")


def _equal(a: Any, b: Any) -> bool:
    return bool(a == b) and type(a) not in (list, dict) and (type(a) is bool) == (type(b) is bool)


def _on(field: str, wanted: Any) -> Condition:
    get, inner = getter(field), condition(wanted)
    if type(wanted) is str:  # The commonest condition by far, and only text equals text.
        return lambda event, _: get(event) == wanted
    return lambda event, gold: inner(get(event), gold)


def _all(parts: list[Condition]) -> Condition:
    if len(parts) < 2:
        return parts[0] if parts else lambda value, gold: True
    first, rest = _all(parts[: len(parts) // 2]), _all(parts[len(parts) // 2 :])
    return lambda value, gold: first(value, gold) and rest(value, gold)
