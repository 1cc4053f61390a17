"""Bounded reads of a regular file, with a mark that tells one state of the file from another."""

import os
import stat
from typing import NamedTuple

from verifier.faults import Problem, Refused
from verifier.values import FilePath, Object, parse_object, sha256

MAX_BYTES = 16 * 2**20

# The path can be swapped for a link or a pipe after it has been looked at.
_GUARDS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class Mark(NamedTuple):
    """The status shows a change that was undone; the digest shows one too quick for the file's clock."""

    status: tuple[int, ...]
    digest: str


def read(path: FilePath) -> tuple[bytes, Mark]:
    """The file's bytes and mark. Anything but a steady, regular file within the limit is Refused."""
    try:
        before = os.lstat(path)
        if stat.S_ISLNK(before.st_mode):
            raise Refused(f"{path}: is a symbolic link; give the file itself")
        if not stat.S_ISREG(before.st_mode):
            raise Refused(f"{path}: is not a regular file")
        if before.st_size > MAX_BYTES:
            raise Refused(f"{path}: has {before.st_size:,} bytes, past the limit of 16 MiB")
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _GUARDS)) as file:
            data = file.read(before.st_size + 1)
            after = os.fstat(file.fileno())
    except (OSError, ValueError) as error:
        raise Refused(f"{path}: cannot be read ({getattr(error, 'strerror', None) or error})") from None
    if _status(after) != _status(before) or len(data) != before.st_size:
        raise Refused(f"{path}: changed while it was being read; try again once it is written")
    return data, Mark(_status(before), sha256(data))


def load(path: FilePath) -> tuple[Object, Mark]:
    """The JSON object in a file, and the mark of the very bytes that were parsed."""
    data, mark = read(path)
    try:
        return parse_object(data), mark
    except (Problem, Refused) as error:
        raise Refused(f"{path}: {error}") from None


def _status(found: os.stat_result) -> tuple[int, ...]:
    return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
