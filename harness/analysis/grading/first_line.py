"""Format 1's reading of answers: the first line with the key. See "Match" in docs/format/measures.md."""

import re
from collections.abc import Iterable, Sequence

from harness.analysis.conditions import text_of
from harness.canonical import Json
from harness.matching import ASCII, ascii_lower

_CLEAN = str.maketrans("\t", " ", "*`\"'")
_LINE = re.compile(r"^([^:=\n]*+)[:=](.*)", re.MULTILINE)
_BULLET = re.compile(r"\A(?:[-+>•]|[0-9]++[.)]) ")
_COMMENT = re.compile(r"[ \t]#|\A#(?:[ \t]|\Z)")


class FirstLine:
    matcher = ASCII

    def __init__(self, candidates: Sequence[Json], ids: Iterable[str]) -> None:
        self._answers: dict[str, str] = {}
        for event in candidates:
            for left, right in _LINE.findall(text_of(event.get("content")).replace("\r", "\n")):
                answer = _COMMENT.split(right.strip(" \t"), maxsplit=1)[0]
                self._answers.setdefault(_BULLET.sub("", _clean(left)), answer)

    def given(self, fact: str) -> str | None:
        return self._answers.get(_clean(fact))

    def outcome(self, fact: str, expected: str) -> str:
        answer = self.given(fact)
        return "unformed" if answer is None else self.outcome_of_record(answer, expected)

    @staticmethod
    def outcome_of_record(record: str, expected: str) -> str:
        if (answer := _tidy(record)) in ("", "unknown"):
            return "unanswered"
        return "correct" if answer == _tidy(expected) else "wrong"


def _clean(text: str) -> str:
    """In lower case, with single spaces, and without quotes or Markdown's emphasis."""
    return " ".join(filter(None, ascii_lower(text).translate(_CLEAN).split(" ")))


def _tidy(text: str) -> str:
    return _clean(text).rstrip(" ,.;")
