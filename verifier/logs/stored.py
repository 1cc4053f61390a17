"""The corpus files that messages name in place of their text ("Stored messages" in docs/format/deposit.md)."""

from verifier.faults import Problem, quote
from verifier.integrity.bag import Bag
from verifier.integrity.provenance import CORPUS
from verifier.integrity.trees import MIB
from verifier.values import Object, need

KEPT_CHARACTERS = 8 * MIB


class StoredTexts:
    """Reads each file through the bag, and keeps those last used, since many cells show the same one."""

    def __init__(self, bag: Bag, corpus: dict[str, str]) -> None:
        self._bag, self._corpus = bag, corpus
        self._kept: dict[str, str] = {}  # By path, from the least recently used.
        self._characters = 0

    def text_of(self, message: Object) -> str:
        need(message, stored=str)
        if message["origin"] != "notice" or "content" in message:
            raise Problem("has `stored`, which only a notice may have, and only in place of `content`")
        name = message["stored"]
        if name in self._kept:
            text = self._kept.pop(name)
        else:
            text = self._read(name)
            self._characters += len(text)
        while self._kept and self._characters > KEPT_CHARACTERS:
            self._characters -= len(self._kept.pop(next(iter(self._kept))))
        self._kept[name] = text
        return text

    def _read(self, name: str) -> str:
        if name not in self._corpus:
            raise Problem(f"is stored as {quote(name)}, which is not in the plan's corpus")
        try:
            text = self._bag.read(CORPUS + name).decode()
        except UnicodeDecodeError:
            raise Problem(f"is stored as {quote(name)}, which is not UTF-8") from None
        except Problem as problem:
            raise Problem(f"is stored as {quote(name)}, which {problem}") from None
        if self._bag.digests[CORPUS + name] != self._corpus[name]:
            raise Problem(f"is stored as {quote(name)}, which is not the file that the lock froze")
        return text
