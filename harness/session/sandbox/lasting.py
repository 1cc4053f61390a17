"""A work tree that stays on disk for a whole task, with its links, modes, history and build products.

The workspace in memory stays the record: its changes are written out before each command, and read back after.
So the file tools, the channels and a replay work as they do without a disk.
"""

import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from harness.session.sandbox.trees import (
    CACHES,
    LONGEST_FOLDER,
    Room,
    Surroundings,
    Tree,
    checkout,
    erase,
    read_file,
)
from harness.session.workspace import ROOT, Workspace

Kind = Literal["file", "executable", "link"]
"""A link's content is its target, as in git."""
_HISTORY = (".git/HEAD", ".git/packed-refs", ".git/refs/")


def put(root: Path, path: str, data: bytes | None, kind: Kind = "file") -> None:
    """Write or remove a file in a tree that a worker has had. No link is followed: one in the way is replaced."""
    folder = root
    *parents, name = path.split("/")
    for parent in parents:
        folder /= parent
        if folder.is_symlink() or not folder.is_dir():
            if data is None:
                return
            folder.unlink(missing_ok=True)
            folder.mkdir()
        elif not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            folder.chmod(0o755)
    target = folder / name
    if target.is_dir() and not target.is_symlink():
        erase(target)
    target.unlink(missing_ok=True)
    if data is not None and kind == "link":
        target.symlink_to(os.fsdecode(data))
    elif data is not None:
        target.write_bytes(data)
        target.chmod(0o755 if kind == "executable" else 0o644)


def kind_of(status: os.stat_result) -> Kind | None:
    if stat.S_ISLNK(status.st_mode):
        return "link"
    if stat.S_ISREG(status.st_mode):
        return "executable" if status.st_mode & stat.S_IXUSR else "file"
    return None


def content_of(file: Path, status: os.stat_result) -> bytes:
    return os.fsencode(file.readlink()) if kind_of(status) == "link" else read_file(file, status.st_size)


def walk(root: Path, passed_over: Callable[[str], bool]) -> Iterator[tuple[str, os.stat_result]]:
    """Everything but folders, in order, without following a link."""
    folders = [""]
    while folders:
        folder = folders.pop()
        if not os.access(root / folder, os.R_OK | os.X_OK):
            (root / folder).chmod(0o755)
        for entry in sorted((root / folder).iterdir()):
            path = folder + entry.name
            if passed_over(path):
                continue
            if stat.S_ISDIR((status := entry.lstat()).st_mode) and len(os.fsencode(entry)) < LONGEST_FOLDER:
                folders.append(f"{path}/")
            else:
                yield path, status


class LastingTree(Tree):
    """`root` already holds `files`, and may hold more, such as what a set-up built."""

    def __init__(self, root: Path, files: Mapping[str, bytes], surroundings: Surroundings) -> None:
        self.root, self.surroundings = root, surroundings
        self.kinds: dict[str, Kind] = {}
        """Of the workspace's files."""
        self.is_whole = True
        """Whether all that has changed on disk is in the workspace too, so that the log can rebuild it."""
        self._files = dict(files)
        self._others: dict[str, tuple[int, int]] = {}
        """When each other entry last changed, and its size."""
        self._room_used = self._entries_used = 0
        self.take_stock()

    def take_stock(self) -> None:
        """Take what is on disk for the start, from which changes are counted."""
        for path, status in self._entries():
            if path in self._files:
                self.kinds[path] = kind_of(status) or "file"
            else:
                self._others[path] = status.st_ctime_ns, status.st_size

    def write_out(self, files: Mapping[str, bytes], kinds: Mapping[str, Kind] | None = None) -> None:
        """Bring the disk up to date. Without `kinds`, a script stays or becomes executable."""
        changes = Workspace(files).changes(self._files)
        for path, data in sorted(changes.items(), key=lambda change: change[1] is not None):
            is_script = self.kinds.pop(path, None) == "executable" or (data or b"").startswith(b"#!")
            self._put_known(path, data, "executable" if is_script else "file")
        for path, data in files.items() if kinds is not None else ():
            if (kind := (kinds or {}).get(path, "file")) != self.kinds.get(path):
                self._put_known(path, data, kind)
        self._files = dict(files)

    def _put_known(self, path: str, data: bytes | None, kind: Kind) -> None:
        self._others.pop(path, None)
        put(self.root, path, data, kind)
        if data is not None:
            self.kinds[path] = kind

    def check_in(self, room: Room = Room()) -> tuple[dict[str, bytes], list[str]]:
        """What does not fit stays on disk, so nothing is left out for the worker."""
        files, kinds, others = {}, {}, {}
        for path, status in self._entries():
            mark, kind = (status.st_ctime_ns, status.st_size), kind_of(status)
            if path not in self._files and self._others.get(path) == mark:
                others[path] = mark
            elif kind and self._fits(path, status.st_size, room):
                files[path], kinds[path] = content_of(self.root / path, status), kind
            else:
                others[path], self.is_whole = mark, False
        if self._others.keys() - others.keys() - files.keys():
            self.is_whole = False
        self._files, self.kinds, self._others = files, kinds, others
        return dict(sorted(files.items())), []

    def _fits(self, path: str, size: int, room: Room) -> bool:
        """New files share one room for the whole task, so that no build can fill the log."""
        if path in self._files:
            return size <= max(room.file_bytes, 2 * len(self._files[path]))
        is_too_much = self._room_used + size > room.total_bytes or self._entries_used == room.entries
        if is_too_much or size > room.file_bytes or path.startswith(".git/"):
            return False
        self._room_used, self._entries_used = self._room_used + size, self._entries_used + 1
        return True

    def _entries(self) -> Iterator[tuple[str, os.stat_result]]:
        def passed_over(path: str) -> bool:
            if path.startswith(".git/"):
                return not f"{path}/".startswith(_HISTORY)
            return path.rpartition("/")[2] in CACHES and not Workspace(self._files).exists(path)

        return walk(self.root, passed_over)


class LastingWorkspace(Workspace):
    """`lay_out` puts its tree on disk. That happens when a command first needs it, and so never in a replay."""

    def __init__(
        self, files: Mapping[str, bytes], lay_out: Callable[[], LastingTree], workdir: str = ROOT
    ) -> None:
        super().__init__(files)
        self.workdir, self._lay_out = workdir, lay_out
        self._tree: LastingTree | None = None

    def tree(self) -> LastingTree:
        self._tree = self._tree or self._lay_out()
        self._tree.write_out(self.files)
        return self._tree


@contextmanager
def on_disk(workspace: Workspace) -> Iterator[Tree]:
    """The workspace's lasting tree, or else a checkout that is erased afterwards."""
    if isinstance(workspace, LastingWorkspace):
        yield workspace.tree()
    else:
        with checkout(workspace.files) as tree:
            yield tree
