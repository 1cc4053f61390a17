"""BM25 (Robertson and Zaragoza, 2009), scaled by the most that the query could score."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import groupby, pairwise
from typing import Literal

from harness.memory.retrieval.retriever import Index, Retriever
from harness.protocol.base import Spec, added
from harness.words import UNSPACED, fold, is_letter, stem, words

K1, B = 1.5, 0.75
STOPWORDS = frozenset(
    """about after again against because been before being between both cannot could does doing down during
    each from further have having here into itself just more most once only other over same should some such
    than that their them then there these they this those through under until very were what when where which
    while will with would your""".split()  # noqa: SIM905
)
_COMMONEST = STOPWORDS | frozenset(
    """a an and are as at be but by did do for had has he her him his how i if in is it its me my no not of on or
    our s she so t the to us was we who why you""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[a-z0-9][a-z0-9_]{2,}[a-z0-9]")


def ascii_terms(text: str) -> list[str]:
    """Words of four or more letters, digits and inner underscores, less stopwords. No stemming."""
    return [word for word in _WORD.findall(text.lower()) if word not in STOPWORDS]


def terms(text: str) -> list[str]:
    """As `ascii_terms`, and any other word of two or more letters.

    A script with no spaces gives each character and each pair of neighbours, which needs no dictionary.
    """
    if (text := fold(text)).isascii():
        return ascii_terms(text)
    found: list[str] = []
    for run in UNSPACED.findall(text):
        found += [*run, *map("".join, pairwise(run))]
    for is_word, letters in groupby(UNSPACED.sub(" ", text), lambda each: each == "_" or is_letter(each)):
        if is_word and len(word := "".join(letters).strip("_")) > 1:
            found += ascii_terms(word) if word.isascii() else [word]
    return found


def stems(text: str) -> list[str]:
    """As search engines index English: words of any length, less the commonest, as their stems."""
    found: list[str] = []
    for word in words(fold(text)):
        if not word.isascii():
            found += terms(word)
        elif word not in _COMMONEST:
            found.append(stem(word))
    return found


class Sparse(Retriever):
    class Options(Spec):
        words: Literal["ascii", "any_script", "stemmed"] = added("ascii")
        """Which words are indexed."""

    options: Options

    def index(self, documents: Mapping[str, str]) -> Index:
        terms_of = {"ascii": ascii_terms, "any_script": terms, "stemmed": stems}[self.options.words]
        names, lengths = list(documents), []
        postings: dict[str, array[int]] = defaultdict(lambda: array("I"))  # Document, times, document, …
        for number, text in enumerate(documents.values()):
            lengths.append(len(found := terms_of(text)))
            for term, times in Counter(found).items():
                postings[term].extend((number, times))
        mean_length = sum(lengths) / max(len(lengths), 1) or 1
        dampings = [K1 * (1 - B + B * length / mean_length) for length in lengths]

        def scores(query: str) -> dict[str, float]:
            raw: dict[int, float] = defaultdict(float)
            most = 0.0
            for term in sorted(postings.keys() & terms_of(query)):
                holders, counts = postings[term][::2], postings[term][1::2]
                idf = math.log(1 + (len(names) - len(holders) + 0.5) / (len(holders) + 0.5))
                most += idf
                for number, times in zip(holders, counts, strict=True):
                    raw[number] += idf * (times / (times + dampings[number]))
            # Rounded, so that a last-bit difference between platforms cannot reorder a tie or spoil a replay.
            return {names[number]: round(score / most, 9) for number, score in raw.items()}

        return scores
