"""Folding: one spelling for text that reads the same, and what its letters and words are."""

import re
from functools import lru_cache
from unicodedata import category, normalize

from verifier.values import remembered

MAX_SIGNS = 200  # In one run. Normalising takes quadratic time to put a run of marks in order.

_SIGNS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f])+")  # Outside ASCII, `\w` is categories L and N.
_DELETED = re.compile("[\u00ad\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff]|(?<=i)\u0307")
_REPLACED = {
    ord(character): replacement
    for characters, replacement in (
        ("\u2010\u2011\u2012\u2013\u2212", "-"),
        ("\u2014\u2015", " - "),
        ("\u2018\u2019\u201a\u201b\u2032\u02bc", "'"),
        ("\u201c\u201d\u201e\u201f\u00ab\u00bb\u300c\u300d\u300e\u300f", '"'),
        ("\u3002", "."),
        ("\u3001", ","),
        ("\u2044", "/"),
    )
    for character in characters
}
_UNSPACED = (
    (0x0E00, 0x0EFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x3040, 0x30FF),
    (0x3400, 0x9FFF),
    (0xAC00, 0xD7AF),
    (0x20000, 0x3FFFF),
)

LETTER = "[0-9A-Za-z]"
"""The pattern of any letter, in the `outline` of a text."""
WORD = re.compile(f"{LETTER}+")


@remembered
def fold(text: str) -> str:
    if text.isascii():  # Of all the steps, only case folding changes ASCII.
        return text.lower()
    text = _SIGNS.sub(lambda run: run[0][:MAX_SIGNS], text)
    text = normalize("NFKC", text.replace("\uff08", " \uff08")).casefold()
    return _DELETED.sub("", text).translate(_REPLACED)


def is_letter(character: str) -> bool:
    return category(character)[0] in "LMN"


def outline(text: str) -> str:
    """The text with `A` for each letter outside ASCII, since Python's patterns have no class for marks.

    Positions are kept. Folded text has no `A` of its own.
    """
    if text.isascii():
        return text
    return text.translate({ord(each): "A" for each in set(text) if is_letter(each) and not each.isascii()})


def runs_of(pattern: re.Pattern[str], text: str) -> list[str]:
    """Each part of the text whose outline matches the pattern."""
    if text.isascii():
        return pattern.findall(text)
    return [text[match.start() : match.end()] for match in pattern.finditer(outline(text))]


def words_of(text: str) -> list[str]:
    return runs_of(WORD, text)


def has_letter(text: str) -> bool:
    return any(map(is_letter, text))


@lru_cache(maxsize=4096)
def joined(own: str, neighbour: str) -> bool:
    """Whether a string, whose character at this end is `own`, is joined to the character beside it."""
    return (is_letter(neighbour) or neighbour in "_-") and not (_is_unspaced(own) or _is_unspaced(neighbour))


def _is_unspaced(character: str) -> bool:
    code = ord(character)
    return code >= _UNSPACED[0][0] and is_letter(character) and any(a <= code <= b for a, b in _UNSPACED)
