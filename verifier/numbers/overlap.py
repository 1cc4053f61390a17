"""The score of one fact under "F1" in docs/format/measures.md."""

import re
import string
from collections import Counter
from statistics import fmean

from verifier.numbers.stemmer import stem

_WITHOUT_PUNCTUATION = str.maketrans("", "", string.punctuation)
_DROPPED_WORDS = re.compile(r"\b(?:a|an|the|and)\b")
_ABSTENTIONS = ("no information available", "not mentioned")


def f1_score(reply: str, value: str, scoring: object) -> float:
    if scoring == "abstains":
        return float(any(phrase in reply.lower() for phrase in _ABSTENTIONS))
    if scoring == "parts":
        replied = [tokens(part) for part in set(reply.split(","))]
        expected = [tokens(part) for part in value.split(",")]
        return fmean(max(_overlap(part, other) for other in replied) for part in expected)
    if scoring == "first_part":
        value = value.partition(";")[0]
    return _overlap(tokens(reply), tokens(value))


def tokens(text: str) -> Counter[str]:
    bare = text.lower().translate(_WITHOUT_PUNCTUATION)
    return Counter(map(stem, _DROPPED_WORDS.sub(" ", bare).split()))


def _overlap(one: Counter[str], other: Counter[str]) -> float:
    common = (one & other).total()
    return 2 * common / (one.total() + other.total()) if common else 0.0
