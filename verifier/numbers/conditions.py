"""Fields and conditions, as docs/format/measures.md defines them. `variables` is always the gold's `vars`."""

from collections.abc import Hashable
from typing import Any

from verifier.faults import Problem, quote
from verifier.values import Object, is_number

Selection = dict[int, Object]  # Events in order, by their positions in the log.


def field_value(event: Object, field: str) -> Any:
    """The value at a path of keys joined by dots, or None where it leads nowhere."""
    if "." not in field:
        return event.get(field)
    value: Any = event
    for key in field.split("."):
        value = value.get(key) if type(value) is dict else None
    return value


def scalar_key(value: Any) -> Hashable:
    """A key that equal scalars share; None for null and for what is not a scalar."""
    return None if value is None or type(value) in (list, dict) else (type(value) is bool, value)


def select(events: Selection, where: Object, variables: Object) -> Selection:
    """The events that meet a WHERE."""
    for field, wanted in where.items():
        if "." not in field and (texts := _texts_that_meet(wanted, variables)):
            events = {at: event for at, event in events.items() if event.get(field) in texts}
        else:
            events = {at: e for at, e in events.items() if holds(field_value(e, field), wanted, variables)}
    return events


def _texts_that_meet(condition: Any, variables: Object) -> list[str] | None:
    """The commonest conditions only name some texts, and nothing but text equals text."""
    named = [condition]
    if type(condition) is dict and len(condition) == 1:
        if type(condition.get("gold")) is str and type(variables) is dict:
            named = [variables.get(condition["gold"])]
        elif type(condition.get("in")) is list:
            named = condition["in"]
    return named if set(map(type, named)) == {str} else None


def holds(value: Any, condition: Any, variables: Object) -> bool:
    if type(condition) is dict:
        return all(_passes(value, test, condition[test], variables) for test in condition)
    return _equal(value, condition)


def _passes(value: Any, test: str, operand: Any, variables: Object) -> bool:
    match test:
        case "in":
            return any(_equal(value, item) for item in operand)
        case "not":
            return not holds(value, operand, variables)
        case "contains":
            texts = operand if type(operand) is list else [operand]
            return type(value) in (str, list) and any(text in value for text in texts)
        case "at_least":
            return is_number(value) and value >= operand
        case "at_most":
            return is_number(value) and value <= operand
        case "gold":
            return value is not None and _equal(value, variables.get(operand))
        case "among":
            return type(value) is str and type(names := variables.get(operand)) is list and value in names
    raise Problem(f"{quote(test)} is not a test that this verifier knows")


def _equal(a: Any, b: Any) -> bool:
    return bool(a == b) and type(a) not in (list, dict) and (type(a) is bool) == (type(b) is bool)
