"""The harness's own retrievers as memory systems. They keep each document as it is, and call no model."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar, Literal

from harness.canonical import Json, canonical
from harness.memory.retrieval.dense import Dense
from harness.memory.retrieval.hybrid import Hybrid
from harness.memory.retrieval.retriever import Index, ranked
from harness.memory.retrieval.sparse import Sparse
from harness.memory.systems.system import Document, Hit, MemorySystem
from harness.protocol.parts import Part, build

_STORE = "documents.json"


class _Retrieving(MemorySystem):
    cites = True
    retriever: ClassVar[str]

    def version(self) -> str:
        return "1"

    def ingest(self, documents: Sequence[Document]) -> None:
        """The index is built here too, so that its time is the ingest's."""
        (self.folder / _STORE).write_bytes(canonical([[each.id, each.date, each.text] for each in documents]))
        self.open()

    def open(self) -> None:
        if (store := self.folder / _STORE).exists():
            self._shown, self._index = _indexed(canonical(self._spec()), store.read_bytes())

    def search(self, query: str, k: int) -> list[Hit]:
        return [Hit(self._shown[name], [name]) for name, _ in ranked(self._index(query))[:k]]

    def _spec(self) -> Json:
        return {"kind": self.retriever, **self.options.model_dump()}

    def _inner(self) -> list[Part]:
        return [build("retriever", self._spec())]


@lru_cache(maxsize=32)
def _indexed(spec: bytes, store: bytes) -> tuple[dict[str, str], Index]:
    """The questions of one history share its index."""
    documents = json.loads(store)
    index = build("retriever", json.loads(spec)).index({name: text for name, _, text in documents})
    return {name: f"({date}) {text}" for name, date, text in documents}, index


class SparseSystem(_Retrieving):
    class Options(Sparse.Options):
        words: Literal["ascii", "any_script", "stemmed"] = "stemmed"

    retriever = "sparse"


class DenseSystem(_Retrieving):
    class Options(Dense.Options):
        pass

    retriever = "dense"


class HybridSystem(_Retrieving):
    class Options(Hybrid.Options):
        words: Literal["ascii", "any_script", "stemmed"] = "stemmed"

    retriever = "hybrid"
