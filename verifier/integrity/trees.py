"""Read the files of a folder or a zip in place, refusing whatever is unsafe or past a limit."""

import os
import stat
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from verifier.faults import Problem, Refused, quote

MIB = 2**20
MAX_FILES = 1_000_000
MAX_FILE_BYTES = 256 * MIB
MAX_ZIP_RATIO = 200
ZIP_ALLOWANCE = 64 * MIB


@dataclass(frozen=True)
class FileTree:
    """Regular files by relative path. Only listed paths are ever opened."""

    sizes: dict[str, int]
    opener: Callable[[str], IO[bytes]]

    def read(self, path: str) -> bytes:
        try:
            with self.opener(path) as file:
                return file.read(self.sizes[path] + 1)
        except Exception as error:  # A damaged zip raises errors of many unrelated classes.
            raise Problem(f"could not be read ({error})") from None


def escapes(path: str) -> bool:
    """Whether a path could, on some system, name a file outside its tree or a second name for one inside."""
    return any(mark in path for mark in "\\:\0") or not {"", ".", ".."}.isdisjoint(path.split("/"))


@contextmanager
def open_tree(path: Path) -> Iterator[FileTree]:
    """Open a folder, or the one folder that a zip holds."""
    try:
        if path.is_dir():
            yield _folder(str(path))
        elif path.is_file():
            with path.open("rb") as file:
                yield _top_folder(unzip(file, path.stat().st_size))
        else:
            raise Refused("there is no such folder or zip")
    except OSError as error:
        raise Refused(f"could not be read ({error})") from None


def unzip(file: IO[bytes], size: int) -> FileTree:
    """List a zip of `size` bytes. Nothing is unpacked until its directory has passed every limit."""
    try:
        archive = zipfile.ZipFile(file)
    except Exception as error:
        raise Refused(f"is not a readable zip ({error})") from None
    sizes: dict[str, int] = {}
    for entry in archive.infolist():
        name = entry.orig_filename
        if escapes(name.removesuffix("/")):
            raise Refused(f"the path {quote(name)} leaves the zip's folder")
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
    return FileTree(sizes, archive.open)


def _top_folder(tree: FileTree) -> FileTree:
    top = next(iter(tree.sizes), "").partition("/")[0] + "/"
    if not all(name.startswith(top) for name in tree.sizes):
        raise Refused("the zip must hold one folder and nothing beside it")
    sizes = {name.removeprefix(top): size for name, size in tree.sizes.items()}
    return FileTree(sizes, lambda name: tree.opener(top + name))


def _folder(root: str) -> FileTree:
    sizes: dict[str, int] = {}
    pending = [""]
    while pending:
        prefix = pending.pop()
        with os.scandir(f"{root}/{prefix}") as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append(f"{prefix}{entry.name}/")
                elif entry.is_file(follow_symlinks=False):
                    _add_file(sizes, prefix + entry.name, entry.stat(follow_symlinks=False).st_size)
                else:
                    raise Refused(f"{prefix}{entry.name}: is a link or a special file")
    return FileTree(sizes, lambda name: open(f"{root}/{name}", "rb"))  # noqa: PTH123 (Path is far slower)


def _add_file(sizes: dict[str, int], name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Refused(f"{name}: is past the limit of {MAX_FILE_BYTES // MIB} MiB for one file")
    if len(sizes) == MAX_FILES:
        raise Refused(f"holds more than the limit of {MAX_FILES:,} files")
    sizes[name] = size
