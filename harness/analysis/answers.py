"""Reading answers and finding values in text, in linear time, by ASCII rules that any language shares."""

import re
import string
from bisect import bisect_left
from typing import Any

from harness.matching import ASCII_WORD, places, stands

_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_CLEAN = str.maketrans(string.ascii_uppercase + "\t", string.ascii_lowercase + " ", "*`\"'")
_LINE = re.compile(r"^([^:=\n]*+)[:=](.*)", re.MULTILINE)
_BULLET = re.compile(r"\A(?:[-+>•]|[0-9]++[.)]) ")
_COMMENT = re.compile(r"[ \t]#|\A#(?:[ \t]|\Z)")


def lower(text: Any) -> str:
    """Lowercases A to Z alone. What is not text becomes empty."""
    if not isinstance(text, str):
        return ""
    return text.lower() if text.isascii() else text.translate(_LOWER)


def clean(text: str) -> str:
    """In lower case, with single spaces, and without quotes or Markdown's emphasis."""
    return " ".join(filter(None, text.translate(_CLEAN).split(" ")))


def tidy(text: str) -> str:
    """As `clean`, and without closing punctuation."""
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


def states(text: str, value: str, scope: str = "", within: int | None = None) -> bool:
    """Whether the value is a whole token of the text; given `within`, with its scope that close before it."""
    if within is None:
        return stands(value, text, ASCII_WORD)
    scopes = list(places(scope, text, ASCII_WORD))
    for place in places(value, text, ASCII_WORD):
        first = bisect_left(scopes, place - within)
        if first < len(scopes) and scopes[first] + len(scope) <= place:
            return True
    return False
