"""An outcome column's text as numbers, in whatever locale it was saved."""

import re
from collections.abc import Iterable
from decimal import Decimal

from harness.inputs.table import Table
from harness.numerals import LARGEST

_TRUTHS = (
    "true/false t/f yes/no y/n 1/0 pass/fail passed/failed success/failure correct/incorrect ja/nein oui/non "
    "wahr/falsch vrai/faux verdadero/falso verdadeiro/falso vero/falso waar/onwaar sant/falskt sand/falsk "
    "sann/usann tosi/epätosi prawda/fałsz pravda/nepravda igaz/hamis doğru/yanliş истина/ложь істина/хибність"
)
TRUTH = {word: value for pair in _TRUTHS.split() for word, value in zip(pair.split("/"), (1, 0), strict=True)}
"""Spreadsheets save TRUE and FALSE in the user's language."""
_MISSING = {"", "na", "n/a", "#n/a", "#nv", "nan", "<na>", "null", "none", "-", "–", "—", "."}
_ASCII_FORMS = {0x2212: "-", 0x2009: " ", 0x202F: " "} | {
    wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)
}
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")
_CURRENCY = re.compile(r"[$€£¥₹]")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?=[.,]?\d)(\d*|[1-9]\d{{0,2}}([{groups}]\d{{2,3}})*[{groups}]\d{{3}})([{mark}]\d*)?(e[+-]?\d{{1,3}})?"
    )
    for mark, groups in ((".", ", '’"), (",", ". '’"))
}
"""By decimal mark: a sign, digits that may be grouped in twos or threes, a fraction and an exponent."""
MARKS = tuple(_NUMBER)


def truth(text: str) -> int | None:
    return TRUTH.get(text.lower())


def all_truths(texts: Iterable[str]) -> bool:
    """Whether a column is one of true and false. In any other, `F` and `N` are just two names."""
    return all(truth(text) is not None or text.lower() in _MISSING for text in texts)


def outcomes(table: Table, column: str, decimal: str | None) -> dict[int, float | None]:
    """The value on each line, or None where it is missing. The whole column decides the decimal mark."""
    texts = table.texts(column)
    first_line = {text: line for line, text in reversed(texts.items()) if text.lower() not in _MISSING}
    readings = [
        {text: _number(text, mark) for text in first_line} for mark in ([decimal] if decimal else MARKS)
    ]
    best = min(readings, key=lambda reading: list(reading.values()).count(None))
    if unread := [text for text in first_line if best[text] is None]:
        text = min(unread, key=first_line.__getitem__)
        remedy = "write a number, TRUE or FALSE, or leave it blank if it is missing"
        if any(_number(text, mark) is not None for mark in MARKS):
            remedy = "its decimal mark is not that of the column; use one mark throughout"
        raise table.fault(first_line[text], f"{column} is {text[:40]!r}; {remedy}")
    if len(signs := {sign for text in first_line for sign in _CURRENCY.findall(text)}) > 1:
        line = min(line for text, line in first_line.items() if max(signs) in text)
        raise table.fault(line, f"{column} mixes {' and '.join(sorted(signs))}; use one currency")
    rivals = [reading for reading in readings if reading != best and None not in reading.values()]
    unclear = [text for rival in rivals for text in first_line if rival[text] != best[text]]
    # A file that separates fields with commas, like JSON, does not group thousands with points.
    if unclear and (table.separator not in (",", None) or any("," in text for text in unclear)):
        text = min(unclear, key=first_line.__getitem__)
        raise table.fault(
            first_line[text],
            f"{column} is {text!r}, which may be {best[text]} or {rivals[0][text]}; "
            "add --decimal . for the first, or --decimal , for the second",
        )
    return {line: best.get(text) for line, text in texts.items()}


def _number(text: str, mark: str) -> float | None:
    if (value := truth(text)) is not None:
        return value
    text = _CURRENCY.sub("", text.translate(_ASCII_FORMS).lower(), count=1).strip()
    if negative := _NEGATIVE.fullmatch(text):
        text = f"-{(negative[1] or negative[2]).strip()}"
    digits = text.removeprefix("'").removesuffix("%").strip()
    if len(digits) > 400 or not _NUMBER[mark].fullmatch(digits):
        return None
    exact = Decimal(re.sub(rf"[^\de+{mark}-]", "", digits).replace(",", "."))
    number = float(exact.scaleb(-2) if text.endswith("%") else exact)
    return None if abs(number) > LARGEST else whole_as_int(number)


def whole_as_int(number: float) -> float:
    """A whole number as an integer, so that `1`, `1.0` and `TRUE` are stored alike."""
    return int(number) if abs(number) < 2**53 and number == int(number) else number
