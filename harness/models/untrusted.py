"""Reading what a server sent, on the assumption that any part of it has the wrong type."""

import json
import re
from typing import Any

from harness.canonical import Json

MARK = "[key]"


def load(text: str) -> Any:
    """The JSON value, or None if there is none."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def obj(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def well_formed(string: str) -> str:
    """Join surrogate pairs that a stream split, and replace lone halves, which UTF-8 cannot carry."""
    if string.isascii():
        return string
    return string.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class Scrubber:
    """Makes every string in a value well formed, and takes keys out of it, escaped or not."""

    def __init__(self, *keys: str) -> None:
        patterns = ["".join(map(_spellings, key)) for key in sorted(keys, key=len, reverse=True) if key]
        self._key = re.compile("|".join(patterns)) if patterns else None

    def __call__(self, value: Any) -> Any:
        if isinstance(value, str):
            return well_formed(self._key.sub(MARK, value) if self._key else value)
        if isinstance(value, dict):
            return {self(name): self(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self(item) for item in value]
        return value


def _spellings(character: str) -> str:
    """A pattern for one character: as it is, in a URL, or in JSON, even JSON within JSON."""
    code = f"{ord(character):02x}"
    slashes = r"\\{0,7}" if character in '/"\\' else ""
    return rf"(?:{slashes}{re.escape(character)}|\\{{1,8}}u00(?i:{code})|%(?i:{code}))"
