"""One body of knowledge, compiled three ways: a flat document, addressed articles and a journal."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from harness.canonical import canonical, sha256

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Article:
    """What is true now about one address."""

    address: str
    capsule: str
    """A one-line digest."""
    body: str
    updated: str
    rule: bool = False
    """A declared rule governs no single asset."""

    @property
    def text(self) -> str:
        """What a retriever indexes."""
        return f"{self.address}\n{self.capsule}\n{self.body}"


@dataclass(frozen=True, slots=True)
class Entry:
    """Something that happened. The journal only grows."""

    name: str
    logged: str
    subjects: tuple[str, ...]
    body: str

    @property
    def text(self) -> str:
        return f"{' '.join(self.subjects)}\n{self.body}"

    @property
    def body_sha256(self) -> str:
        return sha256(self.body.encode(errors="replace"))


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Immutable, so that cells share it and its indexes. A worker's write makes a new one for that cell."""

    articles: Mapping[str, Article] = field(default_factory=dict)
    journal: tuple[Entry, ...] = ()
    """Oldest first."""
    document: str = ""
    stored: str | None = None
    """A file of the workload's corpus that is exactly the document, so that logs need not repeat it."""
    sources: Mapping[str, tuple[Entry, ...]] = field(default_factory=dict)
    """For an entry of the journal, by name, the messages that it was made from."""
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def history(self, address: str) -> list[Entry]:
        """The entries about an address, oldest first."""

        def by_subject() -> dict[str, list[Entry]]:
            found: dict[str, list[Entry]] = {}
            for entry in self.journal:
                for subject in set(entry.subjects):
                    found.setdefault(subject, []).append(entry)
            return found

        return self.derived("history", by_subject).get(address, [])

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        """Something computed from this knowledge once, such as an index."""
        if key not in self._derived:
            self._derived[key] = make()
        value: T = self._derived[key]
        return value


def as_files(knowledge: Knowledge, folder: str) -> dict[str, bytes]:
    """All three forms, for a workload's corpus."""
    lines = {"articles": knowledge.articles.values(), "journal": knowledge.journal}
    files = {f"{folder}/{name}.jsonl": _lines(items) for name, items in lines.items()}
    return files | {f"{folder}/document.md": knowledge.document.encode(errors="replace")}


def articles_in(folder: str) -> str:
    """Where `as_files` puts the articles."""
    return f"{folder}/articles.jsonl"


def _lines(items: Iterable[Any]) -> bytes:
    return b"".join(
        canonical({name: getattr(item, name) for name in item.__slots__}) + b"\n" for item in items
    )
