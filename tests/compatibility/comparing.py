"""What commit 6ae85c0 said, and how today's answers are held to it."""

import json
import math


def expected(stored, name):
    return json.loads((stored / "expected" / f"{name}.json").read_text())


def differences(then, now, place=""):
    """Each stored value that is now missing or different. An object may have gained fields; a list must match."""
    if isinstance(then, dict) and isinstance(now, dict):
        missing = [f"{place}.{key} is missing" for key in then if key not in now]
        parts = [(then[key], now[key], f"{place}.{key}") for key in then if key in now]
        return missing + [found for part in parts for found in differences(*part)]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        parts = [(item, now[index], f"{place}[{index}]") for index, item in enumerate(then)]
        return [found for part in parts for found in differences(*part)]
    return [] if _same(then, now) else [f"{place} was {then!r}, and is now {now!r}"]


def _same(then, now):
    """The last digits of a float belong to the library and the processor."""
    if {type(then), type(now)} <= {int, float}:
        return math.isclose(then, now, rel_tol=1e-9, abs_tol=1e-12)
    return type(then) is type(now) and then == now
