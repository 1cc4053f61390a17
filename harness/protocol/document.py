"""YAML read without its surprises, and with the file and line of every value.

Only `true` and `false` are booleans, and only plain decimals are numbers: `no` and `010` stay text, and
`1e-3` is a number. Keys are always text, and may not repeat.
"""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from harness.errors import BadInput
from harness.protocol.base import Place
from harness.text import is_binary, read_text

MAX_DEPTH = 32
MAX_VALUES = 200_000
"""Counted after aliases are expanded."""
MAX_FOLDER_FILES, MAX_FOLDER_BYTES = 20_000, 64 * 2**20

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})")
_DECIMAL = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*|(?=[eE]))|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_LEFTOVERS = {"__pycache__", "node_modules", "Thumbs.db", "desktop.ini"}


class Document:
    """A YAML file as plain data. `{include: PATH}` stands for another file, or for a folder of them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[Place, str] = {(): f"{path}:1"}
        folder = path.resolve().parent
        self._root = folder.parent if folder.name == "protocols" else folder
        self.included: list[Path] = []
        self._values = 0
        self._open: list[Path] = []
        self.data = self._file(path, ())

    def locate(self, place: Place) -> tuple[str, Place]:
        """`file:line` for a place, and the steps of it that the author wrote; shorthand leaves some out."""
        found: Place = ()
        for step in place:
            if (*found, step) in self.lines:
                found = (*found, step)
        return self.lines[found], found

    def _file(self, path: Path, place: Place) -> Any:
        text = read_text(path)
        try:
            node = yaml.compose(text, _Composer)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            problem = ", ".join(filter(None, (error.context, error.problem)))
            line = mark.line + 1 if mark else 1
            raise BadInput(f"{path}:{line}: {problem}; {_remedy(problem, text, line)}") from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise BadInput(f"{path}:{line}: remove the control character {error.character:#04x}") from None
        self._open.append(path.resolve())
        data = None if node is None else self._value(node, path, place)
        self._open.pop()
        return data

    def _value(self, node: yaml.Node, path: Path, place: Place) -> Any:
        here = f"{path}:{node.start_mark.line + 1}"
        self.lines.setdefault(place, here)
        self._values += 1
        if self._values > MAX_VALUES or len(place) > MAX_DEPTH:
            raise BadInput(
                f"{here}: with aliases and includes expanded, a file may hold {MAX_VALUES:,} values "
                f"and nest {MAX_DEPTH} deep"
            )
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _scalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, path, (*place, i)) for i, item in enumerate(node.value)]
        mapping = self._mapping(node, path, place)
        if mapping.keys() == {"include"}:
            return self._include(path.parent / str(mapping["include"]), here, place)
        return mapping

    def _mapping(self, node: yaml.Node, path: Path, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = key.value, key.start_mark.line + 1
            if not isinstance(name, str):
                raise BadInput(f"{path}:{line}: a key must be text; quote it")
            if name in lines:
                raise BadInput(
                    f"{path}:{line}: {dotted((*place, name))} is also set on line {lines[name]}; keep one"
                )
            lines[name] = line
            self.lines[*place, name] = f"{path}:{line}"
            mapping[name] = self._value(value, path, (*place, name))
        merged = mapping.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            if not isinstance(base, dict):
                raise BadInput(f"{path}:{lines['<<']}: only a mapping can be merged with <<")
            mapping = base | mapping
        return mapping

    def _include(self, target: Path, here: str, place: Place) -> Any:
        """YAML as data, other files as text, and a folder's text files as a mapping from path to text."""
        self._allow(target, here)
        self.included.append(target.resolve())
        if not target.is_dir():
            if target.suffix.lower() in (".yaml", ".yml"):
                if target.resolve() in self._open:
                    raise BadInput(f"{here}: {target} includes itself")
                return self._file(target, place)
            return read_text(target).rstrip("\n")
        files, size = dict[str, str](), 0
        for file in self._walk(target, here):
            size += file.stat().st_size
            if size > MAX_FOLDER_BYTES or len(files) == MAX_FOLDER_FILES:
                limit = f"{MAX_FOLDER_FILES:,} files and {MAX_FOLDER_BYTES // 2**20} MiB"
                raise BadInput(f"{here}: {target} is past the limit of {limit}; include less")
            if not is_binary(file):
                files[_portable(file.relative_to(target))] = read_text(file)
        return files

    def _walk(self, folder: Path, here: str) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            if path.name[0] == "." or path.name in _LEFTOVERS:
                continue
            if path.is_dir() and path.is_symlink():
                raise BadInput(f"{here}: {path} is a link to a folder; put a copy in its place, or remove it")
            if path.is_dir():
                yield from self._walk(path, here)
            elif path.is_file():
                self._allow(path, here)
                yield path

    def _allow(self, target: Path, here: str) -> None:
        """What is included may be sent to a model, so a protocol cannot reach for other files."""
        if "\0" in str(target) or not target.exists():
            raise BadInput(f"{here}: there is no {target} to include; paths start from this file's folder")
        real = target.resolve()
        if not real.is_relative_to(self._root) or any(
            p[0] == "." for p in real.relative_to(self._root).parts
        ):
            raise BadInput(f"{here}: {target} is hidden or outside {self._root}; copy it beside the protocol")


class _Composer(yaml.SafeLoader):
    """Refuses deep nesting while it parses, and tags, which would otherwise be silently ignored."""

    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if tag := getattr(event, "tag", None):
            raise yaml.MarkedYAMLError(None, None, f"the tag {tag} is not supported", event.start_mark)
        if self._depth > MAX_DEPTH:
            raise yaml.MarkedYAMLError(None, None, f"nesting is limited to {MAX_DEPTH}", event.start_mark)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


def _remedy(problem: str, text: str, line: int) -> str:
    if "\\t" in problem:
        return "indent with spaces"
    if "'`'" in problem:
        return "take out any Markdown fence, and quote a value that starts with `"
    for number, words in list(enumerate(text.split("\n"), 1))[max(line - 2, 0) : line]:
        if "\xa0" in words:
            return f"line {number} has a no-break space, so type a plain one there"
    return "check the indentation and the quotes"


def _portable(name: Path) -> str:
    """A file's name as the same text in any locale, and on file systems that store accents apart."""
    return unicodedata.normalize("NFC", os.fsencode(name.as_posix()).decode(errors="backslashreplace"))


def _scalar(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) else text


def dotted(place: Place) -> str:
    return ".".join(map(str, place))
