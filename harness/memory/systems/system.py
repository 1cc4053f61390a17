"""The interface of a memory system: it takes in a history once, and is searched for each question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from harness.protocol.parts import Part


@dataclass(frozen=True)
class Document:
    """One piece of a history, such as a turn of a conversation with its speaker's name before it."""

    id: str
    text: str
    date: str
    """As the history has it, in any form."""
    session: str
    """Neighbours with the same session belong together."""


@dataclass(frozen=True)
class Hit:
    text: str
    sources: Sequence[str] = ()
    """The ids of the documents that it came from."""


class Connection(NamedTuple):
    """Where a client of OpenAI's API reaches the study's models."""

    base_url: str
    key: str


class MemorySystem(Part):
    """One is built for an ingest, and a fresh one for each question. A replay opens none."""

    cites = False
    """Whether its hits name their sources. Only then is evidence recall measured."""
    needs_embedder = False
    """Whether it asks for embeddings, so that the protocol must name `memory.embedder`."""

    folder: Path
    """For all of its state. It is empty before an ingest. Each question gets a copy, at another path."""
    connect: Callable[[], Connection]
    """The way to a model that is capped, logged and priced. Any model name will do in a request."""

    def version(self) -> str:
        """For the lock. A run refuses any other."""
        raise NotImplementedError

    def open(self) -> None:
        """`folder` and `connect` are ready."""

    def ingest(self, documents: Sequence[Document]) -> None:
        """Oldest first. Return when they can be searched."""
        raise NotImplementedError

    def search(self, query: str, k: int) -> Sequence[Hit | str]:
        """At most `k`, best first."""
        raise NotImplementedError

    def close(self) -> None:
        """Leave everything on disk. This is called even if `open` failed."""
