"""BM25 (Robertson and Zaragoza, 2009), scaled by the most that the query could score."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from harness.memory.retrieval.retriever import Index, Retriever

K1, B = 1.5, 0.75
STOPWORDS = frozenset(
    """about after again against because been before being between both cannot could does doing down during
    each from further have having here into itself just more most once only other over same should some such
    than that their them then there these they this those through under until very were what when where which
    while will with would your""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[a-z0-9][a-z0-9_]{2,}[a-z0-9]")


def terms(text: str) -> list[str]:
    """Words of four or more letters, digits and inner underscores, less stopwords. No stemming."""
    return [word for word in _WORD.findall(text.lower()) if word not in STOPWORDS]


class Sparse(Retriever):
    def index(self, documents: Mapping[str, str]) -> Index:
        counts = {name: Counter(terms(text)) for name, text in documents.items()}
        mean_length = sum(count.total() for count in counts.values()) / max(len(counts), 1) or 1
        postings: dict[str, list[tuple[str, float]]] = defaultdict(list)
        for name, count in counts.items():
            damping = K1 * (1 - B + B * count.total() / mean_length)
            for term, times in count.items():
                postings[term].append((name, times / (times + damping)))

        def scores(query: str) -> dict[str, float]:
            raw: dict[str, float] = defaultdict(float)
            most = 0.0
            for term in sorted(postings.keys() & terms(query)):
                holders = len(postings[term])
                idf = math.log(1 + (len(documents) - holders + 0.5) / (holders + 0.5))
                most += idf
                for name, weight in postings[term]:
                    raw[name] += idf * weight
            # Rounded, so that a last-bit difference between platforms cannot reorder a tie or spoil a replay.
            return {name: round(score / most, 9) for name, score in raw.items()}

        return scores
