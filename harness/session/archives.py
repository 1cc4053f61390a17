"""What a file holds once it is unpacked: compressed streams, zip files, and git's objects and packs."""

import bz2
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from harness.session.sandbox import Sandbox, checkout

MAX_UNPACKED = 64 * 2**20
MAX_DEPTH = 4
_PACKED = re.compile(
    rb"\x1f\x8b|\x78[\x01\x5e\x9c\xda]|BZh[1-9]|\xfd7zXZ|PK\x03\x04|PACK\0|.{257}ustar", re.DOTALL
)
GIT_SECONDS = 60
# With -r, git keeps what it can of a damaged pack.
_PRINT_PACK = (
    "git init -q --bare . && { git unpack-objects -q -r <pack; git cat-file --batch-all-objects --batch; }"
)


class TooLarge(Exception):
    """More than `MAX_UNPACKED` bytes came out."""


class NoGit(Exception):
    """There is a pack to read, and git is missing or failed."""


def is_packed(data: bytes) -> bool:
    return bool(_PACKED.match(data))


def layers(data: bytes) -> list[bytes]:
    """The bytes themselves, and all that can be unpacked from them. A damaged archive gives what it can."""
    if not is_packed(data):
        return [data]
    found, size = [(data, 0)], 0
    for outer, depth in found:  # The list grows as it is read.
        if depth < MAX_DEPTH and is_packed(outer):
            for inner in _git_objects(outer) if outer.startswith(b"PACK\0") else _salvaged(outer):
                size += len(inner) + 64  # So that a flood of empty members meets the limit too.
                if size > MAX_UNPACKED:
                    raise TooLarge
                found.append((inner, depth + 1))
    return [each for each, _ in found]


def _salvaged(data: bytes) -> Iterator[bytes]:
    with suppress(Exception):  # Each format has errors of its own, and the bytes are anyone's.
        yield from _unpack(data)


def _unpack(data: bytes) -> Iterator[bytes]:
    if data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(data)) as bundle:
            yield from (bundle.open(entry).read(MAX_UNPACKED) for entry in bundle.infolist())
    elif data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
            for entry in tar:
                if entry.isfile() and (file := tar.extractfile(entry)):
                    yield file.read(MAX_UNPACKED)
    else:
        while data:  # One stream may follow another.
            kinds: dict[bytes, Any] = {b"B": bz2.BZ2Decompressor, b"\xfd": lzma.LZMADecompressor}
            stream = kinds[data[:1]]() if data[:1] in kinds else zlib.decompressobj(zlib.MAX_WBITS | 32)
            yield stream.decompress(data, MAX_UNPACKED)
            data = stream.unused_data


def _git_objects(pack: bytes) -> Iterator[bytes]:
    """Each object of a pack. A worker may have written it, so git reads it in the sandbox."""
    try:
        with checkout({"pack": pack}) as tree:
            ran = Sandbox.best().run(
                ["/bin/sh", "-c", _PRINT_PACK],
                tree.root,
                seconds=GIT_SECONDS,
                output=MAX_UNPACKED,
                stop=lambda printed: printed > MAX_UNPACKED,
            )
    except OSError as error:
        raise NoGit(error) from None
    if ran.code is None or ran.out.cut or "out of memory" in ran.err.text.lower():
        raise TooLarge
    if ran.code:
        raise NoGit(ran.err.text.strip()[-200:])
    printed = io.BytesIO(ran.out.head)
    while heading := printed.readline().split():  # The object's name, kind and size.
        yield printed.read(int(heading[2]))
        printed.readline()
