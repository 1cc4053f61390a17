"""Words in any script, for grading, search and the leak audit alike. See "Folding" in docs/format/grading.md."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]+"
)
"""Text in a script that puts no space between words, or none before a particle."""

MOST_SIGNS = 200
"""Normalising takes quadratic time in a run of marks, so a longer run is cut."""

_SIGNS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f])++")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff]|(?<=i)\u0307")
_TYPED = str.maketrans(
    {
        character: typed
        for characters, typed in (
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
)
_ASCII_WORD = re.compile("[A-Za-z0-9]+")


def fold(text: str) -> str:
    """One spelling for texts that differ only in case, in Unicode form or in typography."""
    if text.isascii():
        return text.lower()
    text = _SIGNS.sub(lambda run: run[0][:MOST_SIGNS], text)
    folded = unicodedata.normalize("NFKC", text.replace("\uff08", " \uff08")).casefold()
    return _INVISIBLE.sub("", folded).translate(_TYPED)


def is_letter(character: str) -> bool:
    """Numerals count, and so do marks, without which a Hindi or Thai word falls apart."""
    return unicodedata.category(character)[0] in "LMN"


def runs(text: str) -> Iterator[tuple[bool, str]]:
    """The words and what lies between them, each with whether it is a word."""
    return ((is_word, "".join(run)) for is_word, run in groupby(text, is_letter))


def words(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text)
    return [run for is_word, run in runs(text) if is_word]


@lru_cache(maxsize=2**17)
def stem(word: str) -> str:
    """By Porter's algorithm (1980), in NLTK's variant, which is the one that LoCoMo's scores use."""
    return str(_stemmer().stem(word))


@cache
def _stemmer() -> Any:
    from nltk.stem.porter import PorterStemmer  # It is slow to import.

    return PorterStemmer()
