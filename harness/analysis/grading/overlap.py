"""LoCoMo's F1 (Maharana and others, 2024). See "F1" in docs/format/measures.md."""

import re
import string
from collections import Counter
from statistics import fmean

from harness.words import stem

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_DROPPED = re.compile(r"\b(?:a|an|the|and)\b")
_ABSTENTIONS = ("no information available", "not mentioned")


def f1(reply: str, value: str, scoring: object = None) -> float:
    if scoring == "abstains":
        return float(any(words in reply.lower() for words in _ABSTENTIONS))
    if scoring == "parts":
        said = [tokens(part) for part in set(reply.split(","))]
        return fmean(max(_overlap(each, wanted) for each in said) for wanted in map(tokens, value.split(",")))
    return _overlap(tokens(reply), tokens(value.partition(";")[0] if scoring == "first_part" else value))


def tokens(text: str) -> Counter[str]:
    return Counter(map(stem, _DROPPED.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()))


def _overlap(said: Counter[str], wanted: Counter[str]) -> float:
    shared = (wanted & said).total()
    return 2 * shared / (said.total() + wanted.total()) if shared else 0.0
