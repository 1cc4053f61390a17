"""Fields and conditions, as docs/format/measures.md defines them. Nothing here raises, whatever an event holds."""

from collections.abc import Hashable, Mapping
from typing import Any

from harness.numerals import is_number


def field(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def identity(value: Any) -> Hashable | None:
    """A key that equal scalars share, and that keeps true apart from 1. None for null, lists and objects."""
    return (isinstance(value, bool), value) if isinstance(value, str | int | float) else None


def holds(condition: Any, value: Any, variables: Mapping[str, Any]) -> bool:
    if isinstance(condition, dict):
        return all(_passes(test, operand, value, variables) for test, operand in condition.items())
    return bool(value == condition) and isinstance(value, bool) == isinstance(condition, bool)


def _passes(test: str, operand: Any, value: Any, variables: Mapping[str, Any]) -> bool:
    match test:
        case "in":
            return any(holds(item, value, variables) for item in operand)
        case "not":
            return not holds(operand, value, variables)
        case "contains":
            sought = operand if isinstance(operand, list) else [operand]
            return isinstance(value, str | list) and any(each in value for each in sought)
        case "among":
            names = variables.get(operand)
            return isinstance(value, str) and isinstance(names, list) and value in names
        case "at_least":
            return is_number(value) and bool(value >= operand)
        case "at_most":
            return is_number(value) and bool(value <= operand)
        case _:
            return identity(value) is not None and identity(value) == identity(variables.get(operand))


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else ""
