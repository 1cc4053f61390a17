"""Strict JSON, digests and times, as the conventions of the deposit format define them, and a memo for such work."""

import hashlib
import json
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Hashable
from datetime import datetime
from typing import Any, TypeVar

from verifier.faults import Problem, Refused, quote

Object = dict[str, Any]
FilePath = str | os.PathLike[str]

FORMATS = (1, 2)
MAX_DEPTH = 64
MAX_ARGUMENT_DEPTH = 32
NULL = type(None)
NUMBER = (int, float)
MAX_REMEMBERED = 2**21  # Characters or bytes, in the arguments that one function's memo holds.

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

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


class _Memo(dict[K, V]):
    def __init__(self, work: Callable[[K], V]) -> None:
        self.work, self.size = work, 0

    def __missing__(self, argument: K) -> V:
        result, size = self.work(argument), _size(argument)
        if self.size + size > MAX_REMEMBERED:
            self.clear()
            self.size = 0
        if size <= MAX_REMEMBERED:
            self[argument] = result
            self.size += size
        return result


def _size(argument: Any) -> int:
    return 50 + (sum(map(_size, argument)) if type(argument) is tuple else len(argument))


def remembered(work: Callable[[K], V]) -> Callable[[K], V]:
    """A pure function of text, bytes or a tuple of them, which does not work out a recent argument again.

    Cells repeat many of each other's lines and answers. The results are shared, so nothing may change one.
    """
    return _Memo(work).__getitem__


def _unique(pairs: list[tuple[str, Any]]) -> Object:
    value = dict(pairs)
    if len(value) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise Refused(f"the JSON key {quote(repeated)} is repeated")
    return value


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise Refused(f"the JSON number {quote(text)} is not finite")
    return number


_decode = json.JSONDecoder(object_pairs_hook=_unique, parse_float=_finite, parse_constant=_finite).raw_decode
_decode_loosely = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode
canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False).encode


def _too_deep(text: str, value: Any, limit: int) -> bool:
    is_flat = "[" not in text and text.find("{", 1) < 0
    if is_flat or text.count("{") + text.count("[") <= limit:  # Far quicker than the walk below.
        return False
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        children = (child for node in level for child in (node.values() if type(node) is dict else node))
        if not (level := [child for child in children if type(child) in (dict, list)]):
            return False
    return True


def parse_object(data: bytes) -> Object:
    """Parse JSON. Broken text is a Problem; what readers could read differently, or choke on, is Refused."""
    try:
        text = data.decode().strip(" \t\r\n")
        value, end = _decode(text)
        if end < len(text):
            raise ValueError(f"more follows the value, at character {end}")
    except RecursionError:
        raise Refused(_TOO_DEEP) from None
    except ValueError as error:
        raise Problem(f"is not valid JSON ({str(error)[:100]})") from None
    if _too_deep(text, value, MAX_DEPTH):
        raise Refused(_TOO_DEEP)
    if type(value) is not dict:
        raise Problem("is not a JSON object")
    return value


def parse_versioned(data: bytes) -> Object:
    """Parse an object that declares its format, and refuse any format but ours."""
    value = parse_object(data)
    declared = value.get("format")
    if not any(same(declared, known) for known in FORMATS):
        raise Refused(f"format {quote(declared)} is unknown; this verifier reads formats 1 and 2")
    return value


@remembered
def parse_arguments(text: str) -> Object | None:
    """A tool call's arguments as the model wrote them, or None if they are malformed."""
    try:
        value = _decode_loosely(text.strip() or "{}")
    except (ValueError, RecursionError, Refused):
        return None
    return value if type(value) is dict and not _too_deep(text, value, MAX_ARGUMENT_DEPTH) else None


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


def nearly_equal(a: float | None, b: float | None) -> bool:
    """Equality of sums, such as of money, which two programs may add up in different orders."""
    return a == b or (a is not None and b is not None and math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12))


def need(value: Any, /, **fields: type | tuple[type, ...]) -> None:
    """Raise a Problem unless the value is an object that has these fields, with these types."""
    if type(value) is not dict:
        raise Problem(f"{quote(value)} stands where an object should")
    for name, kinds in fields.items():
        kind = type(value.get(name, ...))
        if kind is not kinds and not (isinstance(kinds, tuple) and kind in kinds):
            wanted = " or ".join(_TYPE_NAMES[k] for k in (kinds if isinstance(kinds, tuple) else [kinds]))
            found = quote(value[name]) if name in value else "missing"
            raise Problem(f"`{name}` is {found}; it must be {wanted}")


def parse_time(text: Any) -> datetime:
    if not (isinstance(text, str) and _TIME.fullmatch(text)):
        raise Problem(f"{quote(text)} is not a time such as 2027-01-31T09:30:00.000000Z")
    return datetime.fromisoformat(text)


def is_number(value: Any) -> bool:
    """Whether a measure or an estimator takes the value as a number."""
    return isinstance(value, NUMBER) and type(value) is not bool and abs(value) <= 1e100
