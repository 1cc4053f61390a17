"""What a file holds once it is unpacked: compressed streams, zip files, and git's objects and packs."""

import hashlib
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

MAX_UNPACKED = 64 * 2**20
MAX_DEPTH = 4
_PACKED = re.compile(
    rb"\x1f\x8b|\x78[\x01\x5e\x9c\xda]|BZh[1-9]|\xfd7zXZ|PK\x03\x04|PACK\0|.{257}ustar", re.DOTALL
)
_GIT_KINDS = {1: b"commit", 2: b"tree", 3: b"blob", 4: b"tag"}


class TooLarge(Exception):
    """More than `MAX_UNPACKED` bytes came out."""


def layers(data: bytes) -> list[bytes]:
    """The bytes themselves, and all that can be unpacked from them. A damaged archive gives what it can."""
    if not _PACKED.match(data):
        return [data]
    found, size = [(data, 0)], 0
    for outer, depth in found:
        if depth < MAX_DEPTH and _PACKED.match(outer):
            for inner in _salvaged(outer):
                if (size := size + len(inner) + 64) > MAX_UNPACKED:
                    raise TooLarge
                found.append((inner, depth + 1))
    return [each for each, _ in found]


def _salvaged(data: bytes) -> Iterator[bytes]:
    with suppress(Exception):  # Each format has errors of its own, and the bytes are anyone's.
        yield from _unpack(data)


def _unpack(data: bytes) -> Iterator[bytes]:
    import bz2
    import lzma
    import tarfile
    import zipfile

    if data.startswith(b"PACK\0"):
        yield from _git_pack(data)
    elif data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(data)) as bundle:
            yield from (bundle.open(entry).read(MAX_UNPACKED) for entry in bundle.infolist())
    elif data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
            yield from (
                f.read(MAX_UNPACKED) for entry in tar if entry.isfile() and (f := tar.extractfile(entry))
            )
    else:
        while data:
            kinds: dict[bytes, Any] = {b"B": bz2.BZ2Decompressor, b"\xfd": lzma.LZMADecompressor}
            stream = kinds[data[:1]]() if data[:1] in kinds else zlib.decompressobj(zlib.MAX_WBITS | 32)
            yield stream.decompress(data, MAX_UNPACKED)
            data = stream.unused_data


def _git_pack(pack: bytes) -> Iterator[bytes]:
    """Each object. One stored as a change to another is put together, since a value may lie across the join."""
    objects: dict[int | bytes, tuple[int, bytes]] = {}
    reader = io.BytesIO(pack)
    for _ in range(int.from_bytes(reader.read(12)[8:])):
        start, base = reader.tell(), None
        kind = _number(reader)[0] >> 4 & 7
        if kind == 6:
            back = -1
            for byte in _number(reader):
                back = (back + 1) << 7 | byte & 127
            base = objects.get(start - back)
        elif kind == 7:
            base = objects.get(reader.read(20))
        body = _inflate(reader)
        if base:
            kind, body = base[0], _patched(base[1], io.BytesIO(body))
        if kind in _GIT_KINDS:
            name = hashlib.sha1(b"%b %d\0%b" % (_GIT_KINDS[kind], len(body), body), usedforsecurity=False)
            objects[start] = objects[name.digest()] = kind, body
        yield body


def _number(reader: io.BytesIO) -> bytes:
    """The bytes of a number in which a high bit means that more follow."""
    digits = reader.read(1)
    while digits[-1] & 128 and len(digits) < 10 and (more := reader.read(1)):
        digits += more
    return digits


def _inflate(reader: io.BytesIO) -> bytes:
    stream, body = zlib.decompressobj(), bytearray()
    while not stream.eof and len(body) <= MAX_UNPACKED and (chunk := reader.read(4096)):
        body += stream.decompress(chunk)
    reader.seek(-len(stream.unused_data), io.SEEK_CUR)
    return bytes(body)


def _patched(base: bytes, delta: io.BytesIO) -> bytes:
    """After two sizes, each step either copies from the base or inserts its own bytes."""
    _number(delta), _number(delta)
    result = bytearray()
    while len(result) <= MAX_UNPACKED and (step := delta.read(1)):
        if step[0] & 128:
            given = b"".join(delta.read(1) if step[0] >> bit & 1 else b"\0" for bit in range(7))
            offset, size = int.from_bytes(given[:4], "little"), int.from_bytes(given[4:], "little") or 2**16
            result += base[offset : offset + size]
        else:
            result += delta.read(step[0])
    return bytes(result)
