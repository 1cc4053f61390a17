"""Whether an answer gives the expected value. See "Giving a value" in docs/format/grading.md."""

import re

from harness.analysis.grading.numbers import Quantity, in_digits
from harness.analysis.grading.remarks import is_ending

MAX_LAYERS = 4

_ARTICLE = re.compile(r"\A(?:the|an?) (?=..)")
_LEADS = ("the ", "answer is ", "it is ", "its ", "option ", "choice ")
_WRAPPERS = {"(": ")", "[": "]", "<": ">", "__": "__", "_": "_"}


def gives(answer: str, expected: str) -> bool:
    return _gives(in_digits(answer), _ARTICLE.sub("", in_digits(expected)), MAX_LAYERS)


def _gives(answer: str, value: str, layers: int) -> bool:
    rests = [answer[len(value) :]] if answer.startswith(value) else []
    if quantity := Quantity.of(value):
        rests += quantity.rests(answer)
    if any(is_ending(rest, value) for rest in rests):
        return True
    return layers > 0 and any(_gives(inner, value, layers - 1) for inner in _peeled(answer, value))


def _peeled(answer: str, value: str) -> list[str]:
    """What is left once a lead, or a pair of marks around the value, is taken off."""
    leads = (*_LEADS, "a ", "an ") if len(value) > 1 else _LEADS  # `a b` is two choices.
    inners = [answer.removeprefix(lead) for lead in leads if answer.startswith(lead)]
    for opener, closer in _WRAPPERS.items():
        if answer.startswith(opener):
            inside = answer.removeprefix(opener)
            inner, closed, rest = inside.rpartition(closer) if opener == closer else inside.partition(closer)
            if closed and (is_ending(rest, value) or (closer == ")" and is_ending(closer + rest, value))):
                inners.append(inner.strip(" "))
    return inners
