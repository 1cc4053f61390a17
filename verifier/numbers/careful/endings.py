"""Endings, and standing by the answer: what may follow a value without taking it back."""

import re
from collections.abc import Iterator

from verifier.numbers.careful.folding import LETTER, WORD, outline, words_of
from verifier.numbers.careful.plain import tidy

MAX_REMARKS = 4
DOUBTS = frozenset(
    words_of("""or either maybe perhaps possibly probably likely might could guess guessing guessed think believe assume
    assuming unsure uncertain unclear unknown unverified unconfirmed alternative alternatively otherwise but however
    though although unless if wrong incorrect false outdated obsolete actually wait correction sorry mean meant real""")
)

_LINKS = "as|because|since|per|according|based|from|see|which|this|that|it|i|not"
_BEFORE_A_BRACKET = re.compile(r"[.,; -]* ([(\[])")
_BEFORE_A_COMMENT = re.compile(r" #(?: |\Z)")
_BEFORE_A_LINK = re.compile(rf"(?:[.,;]| -) (?=(?:{_LINKS})(?!{LETTER})|{LETTER}+:)")
_BEFORE_A_SENTENCE = re.compile(rf"(?:\.| -) (?=(?:the|a|an)(?!{LETTER}))")
_BEFORE_A_REASON = re.compile(rf" (?=(?:because|according)(?!{LETTER}))")
_BEFORE_A_CHOICES_TEXT = re.compile(r"(?:[).:]| -) ")

_NEGATION = re.compile(
    r" (?:not|never|isnt|wasnt|cannot|cant)(?= )"
    r"(?: (?:be|the|really|entirely)(?= )| an?(?= .))*"  # A last `a` or `an` is no article: "b, not a".
)
_NOT_TO_BE_DENIED = words_of("""sure certain confident confirm confirmed verify verified correct right true it this that
    answer current valid known found""")
_END_OF_AN_ITEM = re.compile("[,;.] ")
_CHOICE = re.compile("[a-z]")
_LABEL_OF_A_CHOICE = re.compile(r"(?<![^ (])([a-z])[).:] ")
_DIGIT = re.compile("[0-9]")


def is_ending(rest: str, value: str, remarks: int = MAX_REMARKS) -> bool:
    if not tidy(rest):
        return True
    if not remarks:
        return False
    if opening := _BEFORE_A_BRACKET.match(rest):
        remark, _, after = rest[opening.end() :].partition(")" if opening[1] == "(" else "]")
        if _stands_by(remark, value) and is_ending(after, value, remarks - 1):
            return True
    return any(_stands_by(rest[start:], value) for start in _starts_of_a_remark(rest, value))


def _starts_of_a_remark(rest: str, value: str) -> Iterator[int]:
    """By each row of the doc's table after the first. These remarks run to the end."""
    outlined = outline(rest)
    if opening := _BEFORE_A_COMMENT.match(rest):
        yield opening.end()
    if opening := _BEFORE_A_LINK.match(outlined):
        yield opening.end()
    if (opening := _BEFORE_A_SENTENCE.match(outlined)) and len(words_of(rest)) >= 3:
        yield opening.end()
    if opening := _BEFORE_A_REASON.match(outlined):
        yield opening.end()
    if (opening := _BEFORE_A_CHOICES_TEXT.match(rest)) and _CHOICE.fullmatch(value):
        yield opening.end()


def _stands_by(remark: str, value: str) -> bool:
    words = words_of(remark)
    return not (_doubts(remark, words) or _denies(words, value) or _offers_another(remark, value))


def _doubts(remark: str, words: list[str]) -> bool:
    return "?" in remark or not DOUBTS.isdisjoint(words) or words[:1] in (["and"], ["also"], ["no"])


def _denies(words: list[str], value: str) -> bool:
    spaced = _between_spaces(words)
    denied = (_between_spaces(words_of(value)), *(f" {word} " for word in _NOT_TO_BE_DENIED))
    ends = (negation.end() for negation in _NEGATION.finditer(spaced))
    return any(end == len(spaced) - 1 or spaced.startswith(denied, end) for end in ends)


def _between_spaces(words: list[str]) -> str:
    return " " + "".join(f"{word} " for word in words)


def _offers_another(remark: str, value: str) -> bool:
    is_choice = _CHOICE.fullmatch(value)
    if is_choice and any(label != value for label in _LABEL_OF_A_CHOICE.findall(remark)):
        return True
    first_item = tidy(_END_OF_AN_ITEM.split(remark, maxsplit=1)[0])
    return bool(is_choice or _DIGIT.search(value)) and _shape(first_item) == _shape(value)


def _shape(text: str) -> str:
    return WORD.sub(_shape_of_word, outline(text))


def _shape_of_word(word: re.Match[str]) -> str:
    if _DIGIT.search(word[0]):
        return "0"
    return "x" if len(word[0]) == 1 else "w"
