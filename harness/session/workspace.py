"""A worker's work tree. It is held in memory, so no path or link can lead out of it."""

import posixpath
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Annotated, Any, TypeVar

from pydantic import Field

T = TypeVar("T")

ROOT = "/workspace"
"""The fixed absolute path by which a worker may know its tree."""
PlainPath = Annotated[str, Field(pattern=r"^(\.?\w[\w.@+-]*/)*\.?\w[\w.@+-]*$", max_length=200)]
"""A path, given in a protocol, that stays within its folder."""
_DERIVING = threading.RLock()


def relative(path: str) -> str | None:
    """A path from the tree's root, which is `""`; None if it leads outside."""
    full = posixpath.normpath(posixpath.join(ROOT, path.strip().replace("\\", "/")))
    return full[len(ROOT) + 1 :] if full == ROOT or full.startswith(ROOT + "/") else None


def parents(path: str) -> Iterable[str]:
    """Each folder above a path, nearest first, ending with the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path


@lru_cache(maxsize=8)
def _folders(paths: tuple[str, ...]) -> frozenset[str]:
    return frozenset(folder for path in paths for folder in parents(path)) | {""}


def _under(paths: Iterable[str], path: str) -> list[str]:
    prefix = f"{path}/" if path else ""
    return sorted(name for name in paths if name == path or name.startswith(prefix))


@lru_cache(maxsize=8)
def _listing(paths: tuple[str, ...], folder: str) -> tuple[str, ...]:
    start = len(folder) + 1 if folder and folder in _folders(paths) else 0
    names = (name[start:].partition("/") for name in _under(paths, folder))
    return tuple(dict.fromkeys(head + slash for head, slash, _ in names))


@lru_cache(maxsize=4)
def _decoded(data: bytes) -> str:
    """Cached, since a long file is read a window at a time."""
    return data.decode(errors="replace")


class SharedFiles(dict[str, bytes]):
    """Starting files that many task instances have in common. Never change them: they are digested and indexed once."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__(files)
        self._derived: dict[Hashable, Any] = {}

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        """Something computed from these files once. Cells that start together wait for the first."""
        with _DERIVING:
            if key not in self._derived:
                self._derived[key] = make()
        value: T = self._derived[key]
        return value


class Workspace:
    workdir = ROOT
    """Another absolute path by which a worker may know it."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = dict(files)

    @property
    def folders(self) -> frozenset[str]:
        return _folders(tuple(self.files))

    def exists(self, path: str) -> bool:
        return path in self.files or path in self.folders

    def under(self, path: str) -> list[str]:
        """The file at a path, or every file below it, in order."""
        return _under(self.files, path)

    def listing(self, folder: str) -> tuple[str, ...]:
        """The names in a folder, in order. Those of folders end in a slash."""
        return _listing(tuple(self.files), folder)

    def text(self, path: str) -> str:
        return _decoded(self.files[path])

    def put(self, path: str, text: str) -> None:
        self.files[path] = text.encode(errors="replace")

    def changes(self, before: Mapping[str, bytes]) -> dict[str, bytes | None]:
        """Each file that differs from an earlier state, by path; None for one that is gone."""
        if self.files == before:
            return {}
        changed = {path for path, _ in self.files.items() ^ before.items()}
        return {path: self.files.get(path) for path in sorted(changed)}
