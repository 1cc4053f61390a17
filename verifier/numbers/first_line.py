"""`rules.answers: first_line`, by "Text" in docs/format/measures.md: the first line with a fact's id answers it."""

import re
from collections.abc import Iterable
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

from verifier.numbers.messages import lines_of, text_of
from verifier.values import Object

_TO_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_JOINING = frozenset(ascii_letters + digits + "_-")
_DRESS = re.compile("[*`\"']")
_SEPARATOR = re.compile("[:=]")
_BULLET = re.compile(r"\A(?:[-+>•]|[0-9]+[.)]) ")


class FirstLineAnswers:
    """What some candidates answer. There is at least one. Other facts' ids make no difference here."""

    def __init__(self, candidates: list[Object], fact_ids: Iterable[str]) -> None:
        self._right_parts: dict[str, str] = {}  # Of the first line that has each key.
        for candidate in candidates:
            for line in lines_of(text_of(candidate)):
                if separator := _SEPARATOR.search(line):
                    key = _BULLET.sub("", _clean(line[: separator.start()]))
                    self._right_parts.setdefault(key, line[separator.end() :])

    def outcome(self, fact_id: str, expected: str) -> str:
        right = self._right_parts.get(_clean(fact_id))
        return "unformed" if right is None else outcome_of_record(_without_comment(right), expected)


def outcome_of_record(record: str, expected: str) -> str:
    """A record is an answer from which no comment is cut."""
    answer = _tidy(record)
    if answer in ("", "unknown"):
        return "unanswered"
    return "correct" if answer == _tidy(expected) else "wrong"


def lowercase(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_TO_LOWER)


def joined(own: str, neighbour: str) -> bool:
    return neighbour in _JOINING


def _without_comment(right: str) -> str:
    right = right.replace("\t", " ").strip(" ")
    return "" if right[:2] in ("#", "# ") else right.partition(" #")[0]


def _clean(text: str) -> str:
    pieces = _DRESS.sub("", lowercase(text)).replace("\t", " ").split(" ")
    return " ".join(filter(None, pieces))


def _tidy(text: str) -> str:
    return _clean(text).rstrip(" ,.;")
