"""A work tree on disk, for as long as a command needs it."""

import errno
import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from harness.session.workspace import ROOT, Workspace

CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"})
LONGEST_FOLDER = 1024 - 256
"""Any name within such a folder still makes a path that every system accepts."""
_BAD_NAME = (errno.ENAMETOOLONG, errno.EILSEQ, errno.EINVAL, errno.EEXIST, errno.EISDIR, errno.ENOTDIR)


@dataclass(frozen=True)
class Room:
    """How much may be checked in. Files that a command left as they were always fit."""

    file_bytes: int = 2**20
    total_bytes: int = 8 * 2**20
    entries: int = 5000


@dataclass(frozen=True)
class Surroundings:
    """What a tree's commands need besides the tree."""

    workdir: str = ROOT
    """Where they start. The tree is there as well as at its usual place."""
    readable: Mapping[str, Path] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)


class Tree:
    surroundings = Surroundings()

    def __init__(self, root: Path, files: Mapping[str, bytes]) -> None:
        self.root, self._before = root, dict(files)
        root.mkdir()
        self._unwritable = {path: data for path, data in files.items() if not self._put(path, data)}
        """Files with names that this disk cannot hold. No command sees them, and they come back unchanged."""

    def _put(self, path: str, data: bytes) -> bool:
        target = self.root / path
        if path.startswith("/") or ".." in path.split("/"):
            return False
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as file:
                file.write(data)
        except (OSError, ValueError) as error:
            if isinstance(error, OSError) and error.errno not in _BAD_NAME:
                raise
            return False
        if data.startswith(b"#!"):
            target.chmod(0o755)
        return True

    def check_in(self, room: Room = Room()) -> tuple[dict[str, bytes], list[str]]:
        """The regular files now in the tree, and the paths left out: links, devices and what does not fit.

        A file that is left out keeps the content that it was checked out with.
        """
        files, left_out, free = dict(self._unwritable), [], room.total_bytes
        for path, status in self._walk(room.entries + 2 * len(self._before)):
            old = self._before.get(path)
            fits = stat.S_ISREG(status.st_mode) and status.st_size <= max(room.file_bytes, len(old or b""))
            data = read_file(self.root / path, status.st_size) if fits else None
            if data is not None and (data == old or len(data) <= free):
                files[path] = data
                free -= 0 if data == old else len(data)
            else:
                left_out.append(path)
                if old is not None:
                    files[path] = old
        for path in left_out:  # It may have been a folder.
            files |= {name: data for name, data in self._before.items() if name.startswith(f"{path}/")}
        return dict(sorted(files.items())), sorted(left_out)

    def _walk(self, most: int) -> Iterator[tuple[str, os.stat_result]]:
        """Everything but the folders that were entered, in order, without following a link.

        New caches are passed over. So is all that is new after `most` entries, for which "…" stands.
        """
        marked = False
        folders = [""] if self.root.is_dir() and not self.root.is_symlink() else []
        while folders:
            folder = folders.pop(0)
            (self.root / folder).chmod(0o700)
            for entry in sorted((self.root / folder).iterdir()):
                path, status, most = folder + entry.name, entry.lstat(), most - 1
                if (entry.name in CACHES or most < 0) and not self._was_checked_out(path):
                    if entry.name not in CACHES and not marked:
                        marked = True
                        yield "…", self.root.lstat()
                elif stat.S_ISDIR(status.st_mode) and len(os.fsencode(entry)) < LONGEST_FOLDER:
                    folders.append(f"{path}/")
                else:
                    yield path, status

    def _was_checked_out(self, path: str) -> bool:
        return path in self._before or any(name.startswith(f"{path}/") for name in self._before)


def read_file(path: Path, size: int) -> bytes:
    """A regular file that a command made. It follows no link."""
    if not os.access(path, os.R_OK):
        path.chmod(0o600)
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(size)


@contextmanager
def checkout(files: Mapping[str, bytes]) -> Iterator[Tree]:
    """The files in a fresh private folder, with nothing beside them. It is erased afterwards."""
    with scratch_folder() as scratch:
        yield Tree(scratch / "workspace", files)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    scratch = Path(tempfile.mkdtemp(prefix="prereg-harness-")).resolve()
    try:
        yield scratch
    finally:
        erase(scratch)


def erase(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):  # A command made a folder unreadable, or nested them too deep.
        command = 'chmod -R u+rwx "$1"; rm -rf "$1"'
        subprocess.run(["/bin/sh", "-c", command, "sh", folder], capture_output=True, check=False)


def patch(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> dict[str, str | None]:
    """What a command changed, in a form that can be recorded: any bytes as text, and None for a deletion."""
    changes = Workspace(after).changes(before).items()
    return {path: None if data is None else data.decode(errors="surrogateescape") for path, data in changes}


def apply_patch(changes: Mapping[str, str | None], workspace: Workspace) -> None:
    for path, text in sorted(changes.items()):
        if text is None:
            workspace.files.pop(path, None)
        else:
            workspace.files[path] = text.encode(errors="surrogateescape")
