"""Writing that survives a kill, a power cut or a full disk."""

import fcntl
import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from harness.canonical import Json, canonical, sha256
from harness.deposit.copies import LINE_ENDS_CHANGED
from harness.errors import Refused

DRAFT = ".draft"
"""Ends the name of whatever is still being written."""
_durable = ContextVar("durable", default=True)


class DiskError(Refused):
    """The deposit could not be written. This is never a cell's fault, so it uses no attempt."""

    def __init__(self, path: Path, cause: OSError) -> None:
        super().__init__(
            f"{path} could not be written: {cause.strerror or cause}. Mend that, then repeat the command"
        )


@contextmanager
def unsynced() -> Iterator[None]:
    """In this thread alone, do not wait for the disk. Only for work that costs nothing to repeat."""
    token = _durable.set(False)
    try:
        yield
    finally:
        _durable.reset(token)


def _sync(descriptor: int) -> None:
    if _durable.get():
        os.fsync(descriptor)


def write(path: Path, data: bytes) -> None:
    """Put a file on the disk. A reader may see it half written."""
    try:
        with path.open("wb") as file:
            file.write(data)
            file.flush()
            _sync(file.fileno())
    except OSError as error:
        raise DiskError(path, error) from None


def replace(path: Path, data: bytes) -> None:
    """Put a file on the disk whole, or leave what was there."""
    draft = path.with_name(path.name + DRAFT)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        write(draft, data)
        draft.replace(path)
        sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Make a folder, and hold it against other runners. The system lets go when the process dies, however it dies."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise Refused(f"{folder} cannot be a folder, as a file is in the way; choose another --out") from None
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refused(f"another runner is working in {folder}; see `harness status {folder}`") from None
        yield
    finally:
        os.close(descriptor)


def whole_lines(path: Path) -> Iterator[bytes]:
    """Each line that was written to its end.

    A kill can leave a torn one after them. A power cut can leave zeros, and nothing after those was ever synced.
    """
    if path.exists():
        with path.open("rb") as file:
            for line in file:
                if not line.endswith(b"\n") or b"\0" in line:
                    return
                yield line[:-1]


def whole_size(path: Path) -> int:
    return sum(len(line) + 1 for line in whole_lines(path))


def is_torn(path: Path) -> bool:
    return whole_size(path) < path.stat().st_size


def entries(path: Path) -> Iterator[Json]:
    for number, line in enumerate(whole_lines(path), 1):
        yield _entry(line, path, number)


def chain(path: Path, anchor: str) -> Iterator[Json]:
    """The entries of a `ChainedLog`, which must exist."""
    if not path.is_file():
        raise Refused(f"{path} is missing; restore it from a copy")
    previous = anchor
    for number, line in enumerate(whole_lines(path), 1):
        entry = _entry(line, path, number)
        if entry.get("previous") != previous:
            raise Refused(f"{path}:{number}: the chain is broken here; restore the file from a copy")
        previous = sha256(line)
        yield entry


def _entry(line: bytes, path: Path, number: int) -> Json:
    if line.endswith(b"\r"):
        raise Refused(f"{path} {LINE_ENDS_CHANGED}")
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        entry = None
    if not isinstance(entry, dict):
        raise Refused(f"{path}:{number}: this line is damaged; restore the file from a copy")
    return entry


class Lines:
    """An append-only JSON Lines file. After one failed write it takes no more, so only its last line can tear."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = whole_size(path)
        self._pending: list[bytes] = []
        self._failure: OSError | None = None
        self._file = path.open("ab", buffering=0)
        self._file.truncate(self.size)

    def add(self, entry: Json) -> bytes:
        line = canonical(entry)
        self._pending += line, b"\n"
        self.size += len(line) + 1
        return line

    def flush(self) -> None:
        """Hand what was added to the system, where it outlasts a kill."""
        data, self._pending = b"".join(self._pending), []
        while data:
            data = data[self._attempt(self._file.write, data) :]

    def sync(self) -> None:
        """Put what was flushed on the disk, where it outlasts a power cut."""
        self._attempt(lambda file: _sync(file.fileno()), self._file)

    def _attempt(self, action: Callable[[Any], Any], argument: object) -> Any:
        try:
            if self._failure:
                raise self._failure
            return action(argument)
        except OSError as error:
            self._failure = error
            raise DiskError(self.path, error) from None

    def close(self) -> None:
        self._failure = self._failure or OSError(0, "the run has ended")
        self._file.close()


class ChainedLog:
    """A log in which each entry names the digest of the one before. Threads may share it. `chain` reads one."""

    def __init__(self, path: Path, anchor: str) -> None:
        self._head = anchor
        for line in whole_lines(path):
            self._head = sha256(line)
        self._lines = Lines(path)
        self._guard = threading.Lock()

    def append(self, entry: Json) -> None:
        with self._guard:
            self._head = sha256(self._lines.add({**entry, "previous": self._head}))
            self._lines.flush()

    def sync(self) -> None:
        """Wait for the disk, while other threads go on appending."""
        self._lines.sync()

    def close(self) -> None:
        with self._guard:
            self._lines.close()
