"""Hold a stated value against a recomputed one, to the tolerance of docs/format/statistics.md."""

from collections.abc import Iterator
from typing import Any

from verifier.faults import quote
from verifier.values import NUMBER, same


class Keyed(dict[str, Any]):
    """An object whose keys are data, such as arm names. Elsewhere an unknown key is a field to ignore."""


def differences(stated: Any, recomputed: Any, path: str = "") -> Iterator[str]:
    """A sentence for each place where the two disagree."""
    if isinstance(recomputed, dict) and isinstance(stated, dict):
        prefix = f"{path}." if path else ""
        for key, value in recomputed.items():
            if key not in stated:
                yield f"`{prefix}{key}` is not stated, but recomputed as {quote(value)}"
            elif stated[key] is not value:  # The very same object, as null or a small count is, agrees.
                yield from differences(stated[key], value, prefix + key)
        if isinstance(recomputed, Keyed):
            extra = (key for key in stated if key not in recomputed)
            yield from (f"`{prefix}{key}` is stated, but does not exist" for key in extra)
    elif not _agree(stated, recomputed):
        yield f"`{path}` is stated as {quote(stated)}, but recomputed as {quote(recomputed)}"


def _agree(stated: Any, recomputed: Any) -> bool:
    if type(stated) in NUMBER and type(recomputed) in NUMBER:
        tolerance = 1e-9 + 1e-7 * abs(recomputed)
        return bool(recomputed - tolerance <= stated <= recomputed + tolerance)
    return same(stated, recomputed)
