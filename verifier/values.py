"""Strict JSON, digests and times, as the conventions of the deposit format define them."""

import hashlib
import json
import math
import re
from datetime import datetime
from typing import Any

from verifier.faults import Fault, Refused, brief

Object = dict[str, Any]

FORMATS = (1, 2)
MAX_DEPTH = 64
MAX_ARGUMENT_DEPTH = 32
NULL = type(None)
NUMBER = (int, float)

_TOO_DEEP = f"JSON is nested past the limit of {MAX_DEPTH} levels"
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", re.ASCII)
_TYPE_NAMES = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
    NULL: "null",
}


def _unique(pairs: list[tuple[str, Any]]) -> Object:
    value = dict(pairs)
    if len(value) < len(pairs):
        repeated = next(key for key, _ in pairs if value.pop(key, pairs) is pairs)
        raise Refused(f"the JSON key {brief(repeated)} is repeated")
    return value


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise Refused(f"the JSON number {brief(text)} is not finite")
    return number


_decode = json.JSONDecoder(object_pairs_hook=_unique, parse_float=_finite, parse_constant=_finite).raw_decode
_decode_loosely = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode
canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False).encode


def _too_deep(value: Any, limit: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        children = (child for node in level for child in (node.values() if type(node) is dict else node))
        if not (level := [child for child in children if type(child) in (dict, list)]):
            return False
    return True


def parse(data: bytes) -> Any:
    """Parse JSON. Broken text is a Fault; what readers could read differently, or choke on, is Refused."""
    try:
        value, end = _decode(text := data.decode().strip(" \t\r\n"))
        if end < len(text):
            raise ValueError(f"more follows the value, at character {end}")
    except RecursionError:
        raise Refused(_TOO_DEEP) from None
    except ValueError as error:
        raise Fault(f"is not valid JSON ({str(error)[:100]})") from None
    if text.count("{") + text.count("[") > MAX_DEPTH and _too_deep(value, MAX_DEPTH):
        raise Refused(_TOO_DEEP)
    return value


def parse_object(data: bytes) -> Object:
    value = parse(data)
    if type(value) is not dict:
        raise Fault("is not a JSON object")
    return value


def parse_versioned(data: bytes) -> Object:
    """Parse an object that declares its format, and refuse any format but ours."""
    value = parse_object(data)
    declared = value.get("format")
    if not any(same(declared, known) for known in FORMATS):
        raise Refused(f"format {brief(declared)} is unknown; this verifier reads formats 1 and 2")
    return value


def parse_arguments(text: str) -> Object | None:
    """A tool call's arguments as the model wrote them, or None if they are malformed."""
    try:
        value = _decode_loosely(text.strip() or "{}")
    except (ValueError, RecursionError, Refused):
        return None
    deep = text.count("{") + text.count("[") > MAX_ARGUMENT_DEPTH and _too_deep(value, MAX_ARGUMENT_DEPTH)
    return value if type(value) is dict and not deep else None


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(value: Any) -> str:
    return sha256(canonical(value).encode())


def same(a: Any, b: Any) -> bool:
    """Equality of JSON values, in which `1`, `1.0` and `true` all differ."""
    if type(a) is not type(b) or a != b:
        return False
    if type(a) is dict:
        return all(map(same, a.values(), map(b.get, a)))
    return type(a) is not list or all(map(same, a, b))


def close(a: float | None, b: float | None) -> bool:
    """Equality of sums of money, which two programs may add up in different orders."""
    return a == b or (a is not None and b is not None and math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12))


def need(value: Any, /, **fields: type | tuple[type, ...]) -> None:
    """Raise a Fault unless the value is an object that has these fields, with these types."""
    if type(value) is not dict:
        raise Fault(f"{brief(value)} stands where an object should")
    for name, kinds in fields.items():
        kind = type(value.get(name, ...))
        if kind is not kinds and not (isinstance(kinds, tuple) and kind in kinds):
            wanted = " or ".join(_TYPE_NAMES[k] for k in (kinds if isinstance(kinds, tuple) else [kinds]))
            found = brief(value[name]) if name in value else "missing"
            raise Fault(f"`{name}` is {found}; it must be {wanted}")


def moment(text: Any) -> datetime:
    if not (isinstance(text, str) and _TIME.fullmatch(text)):
        raise Fault(f"{brief(text)} is not a time such as 2027-01-31T09:30:00.000000Z")
    return datetime.fromisoformat(text)


def is_number(value: Any) -> bool:
    """Whether a measure or an estimator takes the value as a number."""
    return isinstance(value, NUMBER) and type(value) is not bool and abs(value) <= 1e100
