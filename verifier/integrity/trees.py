"""Read the files of a folder or a zip in place, refusing whatever is unsafe or past a limit."""

import os
import stat
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from verifier.faults import Problem, Refused, quote
from verifier.integrity.transit import clutter_folder, is_clutter_file

MIB = 2**20
MAX_FILES = 1_000_000
MAX_FILE_BYTES = 256 * MIB
MAX_ZIP_RATIO = 200
ZIP_ALLOWANCE = 64 * MIB

_NO_NAMES = frozenset({"", ".", ".."})


@dataclass(frozen=True)
class FileTree:
    """Regular files by relative path. Only listed paths are ever opened."""

    sizes: dict[str, int]
    opener: Callable[[str], IO[bytes]]
    passed_over: set[str] = field(default_factory=set)  # Clutter that was not even listed.

    def read(self, path: str) -> bytes:
        try:
            with self.opener(path) as file:
                size, data = self.sizes[path], file.read(self.sizes[path] + 1)
                while len(data) < size and (more := file.read(size + 1 - len(data))):
                    data += more  # With no buffer, one read may give less than there is.
                return data
        except Exception as error:  # A damaged zip raises errors of many unrelated classes.
            raise Problem(f"could not be read ({error})") from None


def escapes(path: str) -> bool:
    """Whether a path could, on some system, name a file outside its tree or a second name for one inside."""
    return "\\" in path or ":" in path or "\0" in path or not _NO_NAMES.isdisjoint(path.split("/"))


@contextmanager
def open_tree(path: Path) -> Iterator[FileTree]:
    """Open a folder, or the one folder that a zip holds."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            yield _folder(str(path))
        elif stat.S_ISREG(status.st_mode):
            with path.open("rb") as file:
                yield _top_folder(unzip(file, status.st_size, _clutter_in_a_zip))
        else:
            raise Refused("is neither a folder nor a zip")
    except FileNotFoundError:
        raise Refused("there is no such folder or zip") from None
    except OSError as error:
        raise Refused(f"could not be read ({error})") from None


def unzip(file: IO[bytes], size: int, clutter: Callable[[str], str | None] = lambda _: None) -> FileTree:
    """List a zip of `size` bytes. Nothing is unpacked until its directory has passed every limit.

    `clutter` says of an entry that is to be passed over what it belongs to.
    """
    try:
        archive = zipfile.ZipFile(file)
    except Exception as error:
        raise Refused(f"is not a readable zip ({error})") from None
    sizes: dict[str, int] = {}
    passed_over = set()
    for entry in archive.infolist():
        name = entry.orig_filename
        if escapes(name.removesuffix("/")):
            raise Refused(f"the path {quote(name)} leaves the zip's folder")
        if found := clutter(name):
            passed_over.add(found)
            continue
        if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise Refused(f"{name}: is a link or a special file")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1:
            raise Refused(f"{name}: is encrypted, or compressed by a method other than deflate")
        if name in sizes:
            raise Refused(f"{name}: is in the zip twice")
        if not name.endswith("/"):
            _add_file(sizes, name, entry.file_size)
    if (unpacked := sum(sizes.values())) > (limit := max(MAX_ZIP_RATIO * size, ZIP_ALLOWANCE)):
        raise Refused(f"the zip unpacks to {unpacked:,} bytes, past the limit of {limit:,} for its size")
    return FileTree(sizes, archive.open, passed_over)


def _clutter_in_a_zip(name: str) -> str | None:
    """Clutter may lie beside the zip's one folder, as Finder's does, or at the top of it."""
    top, slash, below = name.partition("/")
    if not slash and is_clutter_file(top):
        return top
    return clutter_folder(name) or clutter_folder(below)


def _top_folder(tree: FileTree) -> FileTree:
    top = next(iter(tree.sizes), "").partition("/")[0] + "/"
    if not all(name.startswith(top) for name in tree.sizes):
        raise Refused("the zip must hold one folder and nothing beside it")
    sizes = {name.removeprefix(top): size for name, size in tree.sizes.items()}
    return FileTree(sizes, lambda name: tree.opener(top + name), tree.passed_over)


def _folder(root: str) -> FileTree:
    sizes: dict[str, int] = {}
    pending, passed_over = [""], set()
    while pending:
        prefix = pending.pop()
        with os.scandir(f"{root}/{prefix}") as entries:
            for entry in entries:
                if not prefix and clutter_folder(entry.name):
                    passed_over.add(entry.name)
                elif entry.is_dir(follow_symlinks=False):
                    pending.append(f"{prefix}{entry.name}/")
                elif entry.is_file(follow_symlinks=False):
                    _add_file(sizes, prefix + entry.name, entry.stat(follow_symlinks=False).st_size)
                else:
                    raise Refused(f"{prefix}{entry.name}: is a link or a special file")
    return FileTree(sizes, lambda name: open(f"{root}/{name}", "rb", buffering=0), passed_over)  # noqa: PTH123 (Path is far slower)


def _add_file(sizes: dict[str, int], name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Refused(f"{name}: is past the limit of {MAX_FILE_BYTES // MIB} MiB for one file")
    if len(sizes) == MAX_FILES:
        raise Refused(f"holds more than the limit of {MAX_FILES:,} files")
    sizes[name] = size
