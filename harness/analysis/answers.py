"""Reading answers and finding values in text, in linear time, by ASCII rules that any language shares."""

import re
import string
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_CLEAN = str.maketrans(string.ascii_uppercase + "\t", string.ascii_lowercase + " ", "*`\"'")
_WORD = frozenset(string.ascii_letters + string.digits + "_-")
_LINE = re.compile(r"^([^:=\n]*+)[:=](.*)", re.MULTILINE)
_BULLET = re.compile(r"\A(?:[-+>•]|[0-9]++[.)]) ")
_COMMENT = re.compile(r"[ \t]#|\A#(?:[ \t]|\Z)")


def lower(text: Any) -> str:
    """Lowercases A to Z alone. What is not text becomes empty."""
    if not isinstance(text, str):
        return ""
    return text.lower() if text.isascii() else text.translate(_LOWER)


def clean(text: str) -> str:
    return " ".join(filter(None, text.translate(_CLEAN).split(" ")))


def tidy(text: str) -> str:
    return clean(text).rstrip(" ,.;")


def read_answers(text: Any) -> dict[str, str]:
    """Each key's first answer, from lines such as `key: answer` and `key = "answer"`."""
    answers: dict[str, str] = {}
    for left, right in _LINE.findall(lower(text).replace("\r", "\n")):
        answer = _COMMENT.split(right.strip(" \t"), maxsplit=1)[0]
        answers.setdefault(_BULLET.sub("", clean(left)), tidy(answer))
    return answers


def outcome(answer: str, expected: str) -> str:
    if answer in ("", "unknown"):
        return "unanswered"
    return "correct" if answer == tidy(expected) else "wrong"


def _places(token: str, text: str) -> Iterator[int]:
    start = text.find(token) if token else -1
    while start >= 0:
        end = start + len(token)
        if text[start - 1 : start] not in _WORD and text[end : end + 1] not in _WORD:
            yield start
        start = text.find(token, start + 1)


def stands(value: str, text: str, scope: str, within: int | None) -> bool:
    """Whether the value is a whole token of the text; given `within`, with its scope that close before it."""
    if within is None:
        return next(_places(value, text), None) is not None
    places = list(_places(value, text))
    scopes = list(_places(scope, text)) if places else []
    for place in places:
        first = bisect_left(scopes, place - within)
        if first < len(scopes) and scopes[first] + len(scope) <= place:
            return True
    return False
