"""A worker's work tree. It is held in memory, so no path or link can lead out of it."""

import posixpath
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Annotated

from pydantic import Field

ROOT = "/workspace"
"""The fixed absolute path by which a worker may know its tree."""
PlainPath = Annotated[str, Field(pattern=r"^(\.?\w[\w.@+-]*/)*\.?\w[\w.@+-]*$", max_length=200)]
"""A path, given in a protocol, that stays within its folder."""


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


class Workspace:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = dict(files)

    @property
    def folders(self) -> frozenset[str]:
        return _folders(tuple(self.files))

    def exists(self, path: str) -> bool:
        return path in self.files or path in self.folders

    def under(self, path: str) -> list[str]:
        """The file at a path, or every file below it, in order."""
        prefix = f"{path}/" if path else ""
        return sorted(name for name in self.files if name == path or name.startswith(prefix))

    def text(self, path: str) -> str:
        return self.files[path].decode(errors="replace")

    def put(self, path: str, text: str) -> None:
        self.files[path] = text.encode(errors="replace")

    def changes(self, before: Mapping[str, bytes]) -> dict[str, bytes | None]:
        """Each file that differs from an earlier state, by path; None for one that is gone."""
        changed = {path for path, _ in self.files.items() ^ before.items()}
        return {path: self.files.get(path) for path in sorted(changed)}
