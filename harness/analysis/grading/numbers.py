"""Numbers, however they are written. See "Giving a value" in docs/format/grading.md."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from harness.analysis.grading.remarks import DOUBTS
from harness.words import is_letter

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_WORTH = {word: worth for worth, word in enumerate(_SMALL)} | {w: 20 + 10 * at for at, w in enumerate(_TENS)}
_SPELT = re.compile(
    rf"(?<![\w-])(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])}))?|{'|'.join(_SMALL)})(?![\w-])"
)
_GROUPED = re.compile(r"(?<![0-9.,])[0-9]{1,3}(?:(?:,[0-9]{3}(?![0-9]))++|(?: [0-9]{3}(?![0-9]))++)")
_ANOTHER_GROUP = re.compile(r",[0-9]")
_QUANTITY = re.compile(r"([$€£¥]?)(-?[0-9]++(?:\.[0-9]++)?+)(?:( ?)(%|[a-z]++))?")
_LABEL = re.compile(r"-?0[0-9]")
_VERSION = re.compile(r"-?[0-9]++\.0*+[1-9][0-9]*+(?<=0)")
_ATTACHED_UNITS = frozenset(["%", "st", "nd", "rd", "th", "ms", "s", "kb", "mb", "gb", "tb"])
_MULTIPLES = ("dozen", "hundred", "thousand", "million", "billion", "trillion")
_NOT_UNITS = {*DOUBTS, *_MULTIPLES, *(f"{each}s" for each in _MULTIPLES)}
_NOT_UNITS |= {"k", "m", "b", "bn", "plus", "more", "less", "not"}


def in_digits(text: str) -> str:
    """With `twenty-one` as 21, and `4,183` as 4183."""
    return _GROUPED.sub(_ungrouped, _SPELT.sub(_unspelt, text))


def _unspelt(number: re.Match[str]) -> str:
    return str(sum(_WORTH[word] for word in re.split("[- ]", number[0])))


def _ungrouped(number: re.Match[str]) -> str:
    text, (start, end) = number.string, number.span()
    if (start and is_letter(text[start - 1])) or _ANOTHER_GROUP.match(text, end):
        return number[0]
    return re.sub("[, ]", "", number[0])


class Quantity(NamedTuple):
    currency: str
    number: Decimal
    unit: str

    @classmethod
    def of(cls, value: str) -> "Quantity | None":
        """None unless the whole value is one. `007` and the version `3.10` are labels."""
        found = _QUANTITY.fullmatch(value)
        if not found or _LABEL.match(found[2]) or _VERSION.fullmatch(value):
            return None
        return cls(found[1], Decimal(found[2]), found[4] or "")

    def rests(self, answer: str) -> Iterator[str]:
        """What may be left of an answer once this quantity is taken from its start."""
        found = _QUANTITY.match(answer)
        if not found or Decimal(found[2]) != self.number:
            return
        currency, _, space, unit = found.groups("")
        if currency and self.currency and currency != self.currency:
            return
        if self.unit in ("", "%"):
            yield answer[found.end(2) :]
        if unit and self._takes(unit, spaced=bool(space)):
            yield answer[found.end() :]

    def _takes(self, unit: str, spaced: bool) -> bool:
        if self.unit:
            return unit == self.unit or (self.unit, unit) == ("%", "percent")
        return unit in _ATTACHED_UNITS or (spaced and unit not in _NOT_UNITS)
