"""Reading facts out of a worker's text, for the `match` and `find` measures."""

import re
import string
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

_CLEAN = str.maketrans(string.ascii_uppercase + "\t", string.ascii_lowercase + " ", "*`\"'")
_WORD = frozenset(string.ascii_letters + string.digits + "_-")
_SPACES = re.compile(" {2,}")
_LINE = re.compile(r"^([^:=\n]*)[:=](.*)", re.MULTILINE)
_BULLET = re.compile(r"^(?:[-+>•]|[0-9]+[.)]) ")
_COMMENT = re.compile(r"^#(?:[ \t]|$)|[ \t]#")


def lowercase(text: Any) -> str:
    """Only A to Z change, as in bytes. What is not text is empty."""
    if type(text) is not str:
        return ""
    if text.isascii():
        return text.lower()
    return text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")


def clean(text: str) -> str:
    return _SPACES.sub(" ", text.translate(_CLEAN)).strip(" ")


def tidy(text: str) -> str:
    return clean(text).rstrip(" ,.;")


@lru_cache(maxsize=1)  # A cell's measures mostly read the same text.
def answers(text: str) -> dict[str, str]:
    """Each key's answer, from the first line that has the key."""
    found: dict[str, str] = {}
    for left, right in _LINE.findall(text.replace("\r", "\n")):
        answer = _COMMENT.split(right.strip(" \t"), maxsplit=1)[0]
        found.setdefault(_BULLET.sub("", clean(left)), tidy(answer))
    return found


def outcome(answer: str | None, expected: str) -> str:
    if not answer or answer == "unknown":
        return "unanswered"
    return "correct" if answer == tidy(expected) else "wrong"


def appears(text: str, value: str, scope: str = "", within: int | None = None) -> bool:
    """Whether the value stands in the text; with `within`, at most that far after the start of its scope."""
    if within is None:
        return any(True for _ in _places(text, value))
    scopes = list(_places(text, scope))
    for place in _places(text, value):
        nearest = bisect_left(scopes, place - within)
        if nearest < len(scopes) and scopes[nearest] + len(scope) <= place:
            return True
    return False


def _places(text: str, word: str) -> Iterator[int]:
    start = text.find(word) if word else -1
    while start >= 0:
        end = start + len(word)
        if text[max(start - 1, 0) : start] not in _WORD and text[end : end + 1] not in _WORD:
            yield start
        start = text.find(word, start + 1)
