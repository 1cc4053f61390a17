"""What may follow a value without taking it back. See "Endings" in docs/format/grading.md."""

import re

from harness.analysis.grading.plain import tidy
from harness.words import is_letter, runs, words

MAX_REMARKS = 4


def _set_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


DOUBTS = _set_of(
    """or either maybe perhaps possibly probably likely might could guess guessing guessed think believe assume
    assuming unsure uncertain unclear unknown unverified unconfirmed alternative alternatively otherwise but
    however though although unless if wrong incorrect false outdated obsolete actually wait correction sorry mean
    meant real"""
)
_LINKS = _set_of("as because since per according based from see which this that it i not")
_NEGATIONS = _set_of("not never isnt wasnt cannot cant")
_PADDING = _set_of("be the really entirely")
_ASSURANCES = _set_of(
    """sure certain confident confirm confirmed verify verified correct right true it this that answer current
    valid known found"""
)

_BRACKET = re.compile(r"[.,; -]*+(?<= )(?:\(([^)]*+)\)?|\[([^\]]*+)\]?)")
_COMMENT = re.compile(r" #(?: |\Z)")
_PAUSE = re.compile(r"([).,;:]| -) ")
_CHOICE_LABEL = re.compile(r"(?<![^ (])[a-z][).:] ")
_DIGIT = re.compile(r"[0-9]")


def is_ending(rest: str, value: str, remarks: int = MAX_REMARKS) -> bool:
    """Whether the text after a value leaves that as the answer."""
    if not tidy(rest):
        return True
    if not remarks:
        return False
    if bracket := _BRACKET.match(rest):
        remark, after = bracket[1] or bracket[2] or "", rest[bracket.end() :]
        if _stands_by(remark, value) and is_ending(after, value, remarks - 1):
            return True
    unbracketed = _remark(rest, value)
    return unbracketed is not None and _stands_by(unbracketed, value)


def _remark(rest: str, value: str) -> str | None:
    """The remark that runs to the end. After a pause, text that has no sign of being one is another candidate."""
    if comment := _COMMENT.match(rest):
        return rest[comment.end() :]
    if _first_word(rest[1:]) in ("because", "according") and rest[0] == " ":
        return rest[1:]
    if not (pause := _PAUSE.match(rest)):
        return None
    mark, remark = pause[1], rest[pause.end() :]
    first = _first_word(remark)
    linked = first in _LINKS or (first and remark.startswith(f"{first}:"))
    sentence = first in ("the", "a", "an") and len(words(remark)) >= 3
    allowed = (
        (linked and mark in (".", ",", ";", " -"))
        or (sentence and mark in (".", " -"))
        or (_is_choice(value) and mark in (")", ".", ":", " -"))
    )
    return remark if allowed else None


def _first_word(text: str) -> str:
    """Empty unless the text begins with it."""
    return words(text)[0] if text and is_letter(text[0]) else ""


def _is_choice(value: str) -> bool:
    return len(value) == 1 and "a" <= value <= "z"


def _stands_by(remark: str, value: str) -> bool:
    said = words(remark)
    doubts = "?" in remark or not DOUBTS.isdisjoint(said) or said[:1] in (["and"], ["also"], ["no"])
    return not (doubts or _denies(said, words(value)) or _offers_another(remark, value))


def _denies(said: list[str], value: list[str]) -> bool:
    """`not sure` and `not kestrel` take back `kestrel`. `not wren` does not."""
    negated = False
    for at, word in enumerate(said):
        is_article = word in ("a", "an") and at + 1 < len(said)
        if negated and (word in _PADDING or is_article):
            continue
        if negated and (word in _ASSURANCES or said[at : at + len(value)] == value):
            return True
        negated = word in _NEGATIONS
    return negated


def _offers_another(remark: str, value: str) -> bool:
    if _is_choice(value) and _CHOICE_LABEL.search(remark):
        return True
    first_item = tidy(re.split(r"[,;.] ", remark, maxsplit=1)[0])
    return bool(_is_choice(value) or _DIGIT.search(value)) and _shape(first_item) == _shape(value)


def _shape(text: str) -> str:
    return "".join(_word_shape(run) if is_word else run for is_word, run in runs(text))


def _word_shape(word: str) -> str:
    return "0" if _DIGIT.search(word) else "x" if len(word) == 1 else "w"
