"""Admission for a running service."""

import threading
from pathlib import Path

from verifier.admission import files
from verifier.admission.decision import decide
from verifier.faults import Refused
from verifier.values import FilePath, Object


class Binding:
    """Holds while an admitted bundle file stays untouched. Threads may share one.

    Once the file changes, disappears or cannot be read, admission is withdrawn, and the old bytes do
    not bring it back: only `revalidate` does. `reasons` says why it does not hold.
    """

    def __init__(self, path: FilePath, identity: Object | FilePath) -> None:
        self._path = Path(path).absolute()
        self._identity = dict(identity) if isinstance(identity, dict) else Path(identity).absolute()
        self._lock = threading.Lock()
        self._admitted: files.Mark | None = None
        self.reasons: tuple[str, ...] = ()
        self.revalidate()

    def holds(self) -> bool:
        """Whether admission holds now. It hashes the file, but parses and recomputes nothing."""
        with self._lock:
            if self._admitted and (change := self._change()):
                self._admitted, self.reasons = None, (f"admission was withdrawn: {change}",)
            return self._admitted is not None

    __bool__ = holds  # Otherwise `if binding:` would admit everything.

    def revalidate(self) -> Object:
        """Judge the file afresh, and return what `admit` would."""
        with self._lock:
            self._admitted = None
            result, mark = decide(self._path, self._identity)
            self._admitted, self.reasons = mark if result["ok"] else None, tuple(result["reasons"])
            return result

    def _change(self) -> str | None:
        try:
            return None if files.read(self._path)[1] == self._admitted else f"{self._path}: has changed"
        except Refused as error:
            return str(error)
