"""A folder as people keep it: which of its files are text, and why each of the others is left out."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from harness.errors import BadInput
from harness.inputs.code_pages import code_page
from harness.text import decode, is_binary, read_bytes, with_lf

MAX_FILES, MAX_BYTES = 20_000, 64 * 2**20
"""Of text. Attachments do not count."""
MAX_ENTRIES = 100_000

_LEFTOVERS = {"__pycache__", "__MACOSX", "node_modules", "Thumbs.db", "desktop.ini"}


class Folder:
    """`allow` is shown each text file before it is read, and may refuse it. `here` is where the folder is named."""

    def __init__(self, path: Path, here: str, allow: Callable[[Path], None]) -> None:
        self.path, self._here = path, here
        self.files: dict[str, Path] = {}
        """Its text files, by their names from its root."""
        self.left_out: dict[str, list[str]] = defaultdict(list)
        """The names of the others, by reason."""
        self.size = 0
        for count, file in enumerate(self._walk(path), 1):
            if count > MAX_ENTRIES:
                raise self._too_large(f"{MAX_ENTRIES:,} files and folders")
            if file.is_file():
                allow(file)
                self._add(file)

    def _walk(self, folder: Path) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            if path.name[0] == "." or path.name in _LEFTOVERS:
                self.left_out["hidden or generated"].append(self._name(path))
                continue
            yield path
            if path.is_dir() and path.is_symlink():
                remedy = "put a copy in its place, or remove it"
                raise BadInput(f"{self._here}: {path} is a link to a folder; {remedy}")
            if path.is_dir():
                yield from self._walk(path)
            elif not path.is_file():
                self.left_out["broken link or special file"].append(self._name(path))

    def _add(self, file: Path) -> None:
        name = self._name(file)
        if is_binary(file):
            self.left_out["not text"].append(name)
            return
        if name in self.files:
            self.left_out["named as another file is, but for how an accent is stored"].append(name)
        self.files[name] = file
        self.size += file.stat().st_size + len(name)
        if self.size > MAX_BYTES or len(self.files) > MAX_FILES:
            raise self._too_large(f"{MAX_FILES:,} files and {MAX_BYTES // 2**20} MiB of text")

    def _too_large(self, limit: str) -> BadInput:
        return BadInput(f"{self._here}: {self.path} is past the limit of {limit}; include less")

    def _name(self, path: Path) -> str:
        """A file's name as the same text in any locale, and on file systems that store accents apart."""
        name = path.relative_to(self.path).as_posix()
        return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


class Reading:
    """Some of a folder's files as text, with an account of the rest for the user."""

    def __init__(self, folder: Folder, unwanted: Callable[[str, Path], str | None]) -> None:
        """`unwanted` gives the reason to leave a file out, if there is one."""
        self.texts: dict[str, str] = {}
        self.left_out = defaultdict(list, {why: [*names] for why, names in folder.left_out.items()})
        self._guessed: dict[str, list[str]] = defaultdict(list)
        for name, file in folder.files.items():
            if why := unwanted(name, file):
                self.left_out[why].append(name)
            else:
                self._read(name, read_bytes(file))

    def _read(self, name: str, data: bytes) -> None:
        try:
            self.texts[name] = with_lf(decode(data))
        except UnicodeError:
            if page := code_page(data):
                self.texts[name] = with_lf(decode(data, page))
                self._guessed[page].append(name)
            else:
                self.left_out["not text in any known encoding"].append(name)

    def remarks(self) -> list[str]:
        return [f"Left out {each}." for each in _counted(self.left_out)] + [
            f"Guessed the encoding of {each}. If a word looks wrong in the lock, save its file as UTF-8."
            for each in _counted(self._guessed)
        ]


def _counted(groups: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for label, names in sorted(groups.items()):
        more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
        yield f"{len(names):,} ({label}): {', '.join(names[:3])}{more}"
