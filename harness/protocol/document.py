"""YAML read without its surprises, and with the file and line of every value.

Only `true` and `false` are booleans, and only plain decimals are numbers: `no` and `010` stay text, and
`1e-3` is a number. Keys are always text, and may not repeat.
"""

import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from harness.errors import BadInput
from harness.inputs.folders import Folder
from harness.protocol.base import Place
from harness.protocol.written import Included, Scalar, meaning
from harness.text import MAX_FILE_BYTES, read_text

MAX_DEPTH = 32
MAX_VALUES = 200_000
"""Counted after aliases are expanded."""
MAX_REPEATED = 16 * 2**20
"""The characters that aliases may add."""
MAX_TEXT = 160 * 2**20
"""Room for two whole folders, which a lock can still hold."""

_COMMENT = re.compile(r"[ \t]+#.{0,60}")
_TOO_MANY = (
    f"with aliases and includes expanded, a file may hold {MAX_VALUES:,} values and nest {MAX_DEPTH} deep"
)


class Document:
    """A YAML file. `{include: PATH}` stands for another file, or for a folder of them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[Place, str] = {(): f"{path}:1"}
        self.spellings: dict[Place, str] = {}
        """How each value was typed, for messages: `3.10` must not be shown as 3.1."""
        folder = path.resolve().parent
        self._root = folder.parent if folder.name == "protocols" else folder
        self.included: list[Path] = []
        self._others: dict[Path, Included] = {}
        self._parsed: dict[Path, yaml.Node | None] = {}
        self._seen: set[yaml.Node] = set()
        self._values = self._size = self._repeated = 0
        self._open: list[Path] = []
        self.written = self._file(path, ())
        """With `Scalar` and `Included` values still in it, which a workload may read in its own way."""

    @cached_property
    def data(self) -> Any:
        """As plain data."""
        return meaning(self.written)

    def locate(self, place: Place) -> tuple[str, Place]:
        """`file:line` for a place, and the steps of it that the author wrote; shorthand leaves some out."""
        found: Place = ()
        for step in place:
            if (*found, step) in self.lines:
                found = (*found, step)
        return self.lines[found], found

    def _file(self, path: Path, place: Place) -> Any:
        real = path.resolve()
        if real not in self._parsed:
            self._parsed[real] = _parse(path)
        self._open.append(real)
        node = self._parsed[real]
        if node is None:
            self.lines[place] = f"{path}:1"
        data = None if node is None else self._value(node, path, place)
        self._open.pop()
        return data

    def _value(self, node: yaml.Node, path: Path, place: Place) -> Any:
        here = f"{path}:{node.start_mark.line + 1}"
        self.lines.setdefault(place, here)
        self._values += 1
        if self._values > MAX_VALUES or len(place) > MAX_DEPTH:
            raise BadInput(f"{here}: {_TOO_MANY}")
        if isinstance(node, _ScalarNode):
            self._count_text(node, here)
            self.spellings[place] = node.value
            return Scalar(node.value, here, bool(node.style), node.comment, node.unused_anchor)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, path, (*place, i)) for i, item in enumerate(node.value)]
        mapping = self._mapping(node, path, place)
        if mapping.keys() == {"include"}:
            return self._include(path.parent / str(meaning(mapping["include"])), here, place)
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
            self._count_text(key, f"{path}:{line}")
            lines[name] = line
            self.lines[*place, name] = f"{path}:{line}"
            mapping[name] = self._value(value, path, (*place, name))
        merged = mapping.pop("<<", [])
        for each in merged if isinstance(merged, list) else [merged]:
            base = each.meaning if isinstance(each, Included) else each
            if not isinstance(base, dict):
                raise BadInput(f"{path}:{lines['<<']}: only a mapping can be merged with <<")
            mapping = base | mapping
        return mapping

    def _include(self, target: Path, here: str, place: Place) -> Any:
        """YAML is read at once, as part of this document."""
        self._allow(target, here)
        real = target.resolve()
        self.included.append(real)
        if target.suffix.lower() in (".yaml", ".yml") and not target.is_dir():
            if real in self._open:
                raise BadInput(f"{here}: {target} includes itself")
            return self._file(target, place)
        if real not in self._others:
            folder = Folder(target, here, lambda file: self._allow(file, here)) if target.is_dir() else None
            self._others[real] = Included(target, folder)
        included = self._others[real]
        self._count(
            included.folder.size if included.folder else min(real.stat().st_size, MAX_FILE_BYTES), here
        )
        return included

    def _count_text(self, node: yaml.Node, here: str) -> None:
        self._count(len(node.value), here)
        self._repeated += len(node.value) if node in self._seen else 0
        self._seen.add(node)
        if self._repeated > MAX_REPEATED:
            raise BadInput(
                f"{here}: aliases and includes repeat this text past the limit of {MAX_REPEATED // 2**20} MiB; "
                "use it less often"
            )

    def _count(self, size: int, here: str) -> None:
        self._size += size
        if self._size > MAX_TEXT:
            raise BadInput(
                f"{here}: with each include counted as often as it is used, this is past the limit of "
                f"{MAX_TEXT // 2**20} MiB of text; include less"
            )

    def _allow(self, target: Path, here: str) -> None:
        """What is included may be sent to a model, so a protocol cannot reach for other files."""
        if "\0" in str(target) or not target.exists():
            raise BadInput(f"{here}: there is no {target} to include; paths start from this file's folder")
        real = target.resolve()
        if not real.is_relative_to(self._root) or any(
            p[0] == "." for p in real.relative_to(self._root).parts
        ):
            raise BadInput(f"{here}: {target} is hidden or outside {self._root}; copy it beside the protocol")


def _parse(path: Path) -> yaml.Node | None:
    text = read_text(path)
    if len(text) > MAX_VALUES:
        _refuse_too_many(path, text)
    try:
        return _Composer(text).get_single_node()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = ", ".join(filter(None, (error.context, error.problem)))
        line = mark.line + 1 if mark else 1
        raise BadInput(f"{path}:{line}: {problem}; {_remedy(problem, text, line)}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise BadInput(f"{path}:{line}: remove the control character {error.character:#04x}") from None


def _refuse_too_many(path: Path, text: str) -> None:
    """libyaml counts a long file's values in a twentieth of the time. Its errors are left to `_Composer` to word."""
    values, open_mappings = 0.0, list[bool]()
    with suppress(yaml.YAMLError):
        for event in yaml.parse(text, yaml.CBaseLoader):
            if isinstance(event, yaml.NodeEvent):
                values += (
                    0.5 if open_mappings and open_mappings[-1] else 1
                )  # A key and its value count as one.
            if isinstance(event, yaml.CollectionStartEvent):
                open_mappings.append(isinstance(event, yaml.MappingStartEvent))
            elif isinstance(event, yaml.CollectionEndEvent):
                open_mappings.pop()
            if values > MAX_VALUES or len(open_mappings) > MAX_DEPTH + 1:
                raise BadInput(f"{path}:{event.start_mark.line + 1 if event.start_mark else 1}: {_TOO_MANY}")


class _ScalarNode(yaml.ScalarNode):
    """With what YAML drops from around a value."""

    comment = ""
    unused_anchor = ""


class _Composer(yaml.SafeLoader):
    """Refuses deep nesting while it parses, and tags, which would otherwise be silently ignored."""

    _depth = 0

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._text = text

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if tag := getattr(event, "tag", None):
            raise yaml.MarkedYAMLError(None, None, f"the tag {tag} is not supported", event.start_mark)
        if self._depth > MAX_DEPTH:
            raise yaml.MarkedYAMLError(None, None, f"nesting is limited to {MAX_DEPTH}", event.start_mark)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(event, yaml.AliasEvent) and isinstance(node, _ScalarNode):
            node.unused_anchor = ""
        return node

    def compose_scalar_node(self, anchor: Any) -> _ScalarNode:
        event = self.get_event()  # type: ignore[no-untyped-call]
        node = _ScalarNode("", event.value, event.start_mark, event.end_mark, event.style)
        if comment := _COMMENT.match(self._text, event.end_mark.index):
            node.comment = comment[0]
        if anchor is not None:
            node.unused_anchor = f"&{anchor}"
            self.anchors[anchor] = node
        return node


def _remedy(problem: str, text: str, line: int) -> str:
    if "\\t" in problem:
        return "indent with spaces"
    if "'`'" in problem:
        return "take out any Markdown fence, and quote a value that starts with `"
    if "undefined alias" in problem:
        return "move it below the & that defines it, or quote a value that starts with *"
    if "alias" in problem or "tag" in problem or "anchor" in problem:
        return "quote a value that starts with *, ! or &"
    for number, words in list(enumerate(text.split("\n"), 1))[max(line - 2, 0) : line]:
        if "\xa0" in words:
            return f"line {number} has a no-break space, so type a plain one there"
    return "check the indentation and the quotes"


def dotted(place: Place) -> str:
    return ".".join(map(str, place))
