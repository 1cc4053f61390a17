"""Reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009) of the sparse and the dense ranking."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import Field

from harness.memory.retrieval.dense import Dense
from harness.memory.retrieval.retriever import Index, ranked
from harness.memory.retrieval.sparse import Sparse


def fuse(rankings: Sequence[Mapping[str, float]], k: int) -> dict[str, float]:
    """Sums of 1 / (k + rank), scaled so that first place in every ranking scores 1. Ties share a rank."""
    total: dict[str, float] = defaultdict(float)
    for scores in rankings:
        ranks: dict[float, int] = {}
        for place, (name, score) in enumerate(ranked(scores), 1):
            total[name] += (k + 1) / (k + ranks.setdefault(score, place))
    return {name: round(score / len(rankings), 9) for name, score in total.items()}


class Hybrid(Dense):
    class Options(Dense.Options, Sparse.Options):
        k: Annotated[int, Field(ge=0)] = 60
        """The larger it is, the less a first place outweighs the next."""

    options: Options

    def index(self, documents: Mapping[str, str]) -> Index:
        indexes = Sparse(self.options).index(documents), super().index(documents)
        return lambda query: fuse([index(query) for index in indexes], self.options.k)
