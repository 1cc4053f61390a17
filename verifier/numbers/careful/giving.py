"""Giving a value: whether an answer is the expected value in another dress."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal

from verifier.numbers.careful.endings import DOUBTS, is_ending
from verifier.numbers.careful.folding import LETTER, outline, words_of

MAX_WRAPPINGS = 4  # How many leads and brackets may be taken off an answer.

_ONES = words_of("one two three four five six seven eight nine")
_TEENS = words_of("ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
_TENS = words_of("twenty thirty forty fifty sixty seventy eighty ninety")
_SMALL = ["zero", *_ONES, *_TEENS]
_WORTH = dict(zip(_SMALL, range(20), strict=True)) | dict(zip(_TENS, range(20, 100, 10), strict=True))
_IN_WORDS = re.compile(
    rf"(?<!{LETTER}|[_-])"
    rf"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_ONES)}))?|{'|'.join(_SMALL)})"
    rf"(?!{LETTER}|[_-])"
)
_IN_GROUPS = re.compile(rf"(?<!{LETTER}|[.,])[0-9]{{1,3}}(?:(?:,[0-9]{{3}})+|(?: [0-9]{{3}})+)(?!,?[0-9])")
_ARTICLE = re.compile(r"\A(?:the|an|a) (?=..)")
_LEADS = ("the ", "answer is ", "it is ", "its ", "option ", "choice ")

_QUANTITY = re.compile(
    r"(?P<sign>[$€£¥])?(?P<number>-?(?P<whole>[0-9]+)(?:\.(?P<fraction>[0-9]+))?)(?:(?P<gap> ?)(?P<unit>%|[a-z]+))?"
)
_SUFFIXES = {"%", *words_of("st nd rd th ms s kb mb gb tb")}
_MULTIPLES = words_of("dozen hundred thousand million billion trillion")
_NOT_UNITS = DOUBTS.union(
    words_of("k m b bn plus more less not"), _MULTIPLES, (f"{word}s" for word in _MULTIPLES)
)


def gives(answer: str, expected: str) -> bool:
    """Both are plain and tidied."""
    return _gives(_in_digits(answer), _ARTICLE.sub("", _in_digits(expected)), MAX_WRAPPINGS)


def _in_digits(text: str) -> str:
    text = _rewrite(
        text, _IN_WORDS, lambda number: str(sum(map(_WORTH.__getitem__, re.split("[- ]", number))))
    )
    return _rewrite(text, _IN_GROUPS, lambda number: re.sub("[, ]", "", number))


def _rewrite(text: str, pattern: re.Pattern[str], change: Callable[[str], str]) -> str:
    pieces, done = [], 0
    for match in pattern.finditer(outline(text)):
        pieces += [text[done : match.start()], change(match[0])]
        done = match.end()
    return "".join(pieces) + text[done:]


def _gives(answer: str, value: str, wrappings: int) -> bool:
    if answer.startswith(value) and is_ending(answer[len(value) :], value):  # 1
        return True
    if any(is_ending(rest, value) for rest in _after_an_equal_quantity(answer, value)):  # 2
        return True
    if not wrappings:
        return False
    for lead in (*_LEADS, "a ", "an ") if len(value) > 1 else _LEADS:  # 3
        if answer.startswith(lead) and _gives(answer[len(lead) :], value, wrappings - 1):
            return True
    return any(  # 4
        _gives(inside.strip(" "), value, wrappings - 1) and is_ending(rest, value)
        for inside, rest in _bracketed(answer)
    )


def _bracketed(answer: str) -> Iterator[tuple[str, str]]:
    """Each reading of an answer as something in brackets, and the rest."""
    for opener, closer in (("(", ")"), ("[", "]"), ("<", ">"), ("__", "__"), ("_", "_")):
        if answer.startswith(opener):
            after = answer[len(opener) :]
            inside, closed, rest = after.rpartition(closer) if opener == closer else after.partition(closer)
            if closed:
                yield inside, rest
            if closed == ")":
                yield inside, ")" + rest


def _after_an_equal_quantity(answer: str, value: str) -> Iterator[str]:
    """The rest of an answer that begins with the value's quantity: after its unit, and before it."""
    wanted, given = _QUANTITY.fullmatch(value), _QUANTITY.match(answer)
    if not wanted or not given or _is_a_label(wanted):
        return
    signs = {wanted["sign"], given["sign"]} - {None}
    if len(signs) > 1 or Decimal(wanted["number"]) != Decimal(given["number"]):
        return
    if given["unit"] and _unit_fits(wanted["unit"], given["unit"], after_a_space=bool(given["gap"])):
        yield answer[given.end() :]
    if wanted["unit"] in (None, "%"):
        yield answer[given.end("number") :]


def _is_a_label(quantity: re.Match[str]) -> bool:
    """As `007` and `3.10` are."""
    whole, fraction = quantity["whole"], quantity["fraction"] or ""
    if len(whole) > 1 and whole.startswith("0"):
        return True
    return not (quantity["sign"] or quantity["unit"]) and fraction.endswith("0") and bool(fraction.strip("0"))


def _unit_fits(wanted: str | None, given: str, *, after_a_space: bool) -> bool:
    if wanted is None:
        return given in _SUFFIXES or (after_a_space and given not in _NOT_UNITS)
    return given == wanted or (wanted, given) == ("%", "percent")
