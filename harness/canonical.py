"""Canonical JSON and SHA-256: the one way that anything is written down and named."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False).encode


def canonical(value: Any) -> bytes:
    """Sorted keys, no spaces and ASCII only, so that any string at all can be stored."""
    return _encode(value).encode()


def readable(value: Any) -> bytes:
    """The same value laid out for people. Digests are never taken of this form."""
    return json.dumps(value, indent=1, allow_nan=False).encode() + b"\n"


def outlined(value: Any, depth: int) -> str:
    """A large value laid out for people: a line for each item down to this depth, and no more lines below."""
    if depth == 0 or not value or not isinstance(value, dict | list):
        return json.dumps(value, separators=(",", ":"), allow_nan=False)
    if isinstance(value, list):
        return "[\n" + ",\n".join(outlined(item, depth - 1) for item in value) + "\n]"
    lines = (f"{json.dumps(key)}: {outlined(item, depth - 1)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + "\n}"


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(value: Any) -> str:
    return sha256(canonical(value))


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
