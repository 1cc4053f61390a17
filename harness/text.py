"""Text on its way in from a user's file, and on its way out to a terminal."""

import codecs
import difflib
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from harness.errors import BadInput

StrPath = str | os.PathLike[str]

MAX_FILE_BYTES = 16 * 2**20
PDF = b"%PDF-"
_NOT_IN_TEXT = re.compile(rb"[\x00-\x08\x0e-\x19]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    if len(data) > limit:
        raise BadInput(f"{path}: the file is larger than the limit of {limit // 2**20} MiB")
    return data


def real_path(path: Path) -> Path:
    """Where a path leads once links are followed. Nothing need be there yet."""
    real = Path(os.path.realpath(path))
    try:
        real.stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}; give another path") from None
    return real


def decode(data: bytes, encoding: str | None = None, errors: str = "strict") -> str:
    """Bytes as text. With no `encoding`, the first four tell UTF-8, UTF-16 and UTF-32 apart, marked or not.

    A statistical detector would not do: on short files they take valid UTF-8 for something else.
    """
    return data.decode(encoding or json.detect_encoding(data), errors)


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """A Unicode file's text, with LF line ends. No code page is guessed, since a lock would bind the guess."""
    data = read_bytes(path, limit)
    try:
        text = decode(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}:{line}: this is not Unicode text; save the file as UTF-8") from None
    return with_lf(text)


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_binary(path: Path) -> bool:
    """Whether a file is something like an image. Text in a code page is not."""
    with path.open("rb") as file:
        start = file.read(8000)
    try:
        return "\0" in codecs.getincrementaldecoder(json.detect_encoding(start))().decode(start)
    except UnicodeError:
        return start.startswith(PDF) or bool(_NOT_IN_TEXT.search(start))


def printable(text: str) -> str:
    """The text with control characters spelt out, so that it cannot drive a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def choices(wrong: object, known: Iterable[str]) -> str:
    """The remedy for a name that is not known: the nearest one, or else all of them."""
    names = sorted(known)
    unpadded = {
        re.sub(r"(?<!\d)0+(?=\d)", "", name): name for name in names
    }  # r2 is nearer to r02 than to r25.
    if padded := unpadded.get(str(wrong).lower()):
        return f"did you mean {padded}?"
    if close := difflib.get_close_matches(str(wrong).lower(), names, n=1):
        return f"did you mean {close[0]}?"
    return f"choose from {', '.join(names)}" if names else "there is nothing to choose from here"


def some(names: list[str], most: int = 8) -> str:
    *first, last = names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    return f"{', '.join(first)} and {last}" if first else last
