"""The interface that search and recommendation rank through."""

from collections.abc import Callable, Mapping

from harness.protocol.parts import Part

Index = Callable[[str], Mapping[str, float]]
"""From a query to the score of each document that answers to it at all. Threads share an index."""


class Retriever(Part):
    def index(self, documents: Mapping[str, str]) -> Index:
        raise NotImplementedError


def ranked(scores: Mapping[str, float]) -> list[tuple[str, float]]:
    """Positive scores from the top, with ties in order of name."""
    return sorted(((name, score) for name, score in scores.items() if score > 0), key=lambda x: (-x[1], x[0]))
