"""A protocol's values as their author wrote them, before anything has decided what they mean.

Most take their usual meaning. A workload may read some of its options in its own way: see `WrittenOptions`.
"""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from harness.canonical import Json
from harness.errors import BadInput
from harness.inputs.folders import Folder
from harness.protocol.base import Place, Spec, added
from harness.text import read_text

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})")
_DECIMAL = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*|(?=[eE]))|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_ESCAPED = re.compile("[\x00-\x09\x0b-\x1f\x85\u2028\u2029]")
_DOUBTFUL_COMMENT = re.compile(r"[ \t]+#\d| #(?! +[^\s\d])")
"""As in `Issue #42`, `Room # 12` or `colour #fff`: no way to begin a comment, and a usual way to go on with a value."""


class Scalar(NamedTuple):
    """One value. Without quotes, YAML may take it for a number, or cut it short."""

    text: str
    here: str
    quoted: bool
    comment: str
    """The comment that follows it, from the space before the `#`."""
    unused_anchor: str
    """The `&name` that it begins with, if no alias refers to that."""

    @property
    def meaning(self) -> Any:
        """Only `true` and `false` are booleans, and only plain decimals are numbers."""
        if self.quoted:
            return self.text
        if self.text.lower() in _WORDS:
            return _WORDS[self.text.lower()]
        if _INTEGER.fullmatch(self.text):
            return int(self.text)
        return float(self.text) if _DECIMAL.fullmatch(self.text) else self.text


@dataclass(frozen=True)
class Included:
    """`{include: PATH}`, for a folder or for a file that is not YAML. Nothing is read until it is needed."""

    path: Path
    folder: Folder | None

    def __str__(self) -> str:
        return os.path.normpath(self.path)

    @cached_property
    def meaning(self) -> str | dict[str, str]:
        """A file's text, or a folder's text files as a mapping from path to text."""
        if self.folder is None:
            return read_text(self.path).rstrip("\n")
        return {name: read_text(file) for name, file in self.folder.files.items()}


def meaning(value: Any) -> Any:
    """A written value as plain data."""
    if isinstance(value, Scalar | Included):
        return value.meaning
    if isinstance(value, dict):
        return {key: meaning(item) for key, item in value.items()}
    return [meaning(item) for item in value] if isinstance(value, list) else value


def may_go_on(comment: str) -> bool:
    """Whether what YAML takes for a comment may well be the rest of the value before it."""
    return bool(_DOUBTFUL_COMMENT.match(comment))


def as_typed(value: Any, _: Place) -> Any:
    """A value as the text that was typed, or a refusal where YAML would drop part of it."""
    if not isinstance(value, Scalar) or value.quoted:
        return value
    if may_go_on(value.comment):
        raise BadInput(
            f"{value.here}: YAML would drop the end of `{(value.text + value.comment).strip()}` as a comment; "
            "put the whole value in quotes, or begin a comment with two spaces, # and a space"
        )
    if value.unused_anchor:
        raise BadInput(
            f"{value.here}: YAML would drop the start of `{value.unused_anchor} {value.text}` as an anchor; "
            "put the whole value in quotes"
        )
    return value if value.meaning is None else value.text


def gold_as_typed(value: Any, place: Place) -> Any:
    r"""As `as_typed`, and a refusal of `"C:\temp"`, in which YAML reads `\t` as a tab."""
    if isinstance(value, Scalar) and (escaped := _ESCAPED.search(value.text)):
        raise BadInput(
            f"{value.here}: this value holds the control character {escaped[0]!r}, as a backslash between "
            "double quotes gives; put the value in single quotes"
        )
    return as_typed(value, place)


class GoldOptions(Spec):
    """For a workload whose gold is typed in YAML."""

    gold: Literal["as_yaml", "as_typed"] = added("as_yaml")
    """Whether unquoted gold means what YAML makes of it, or is kept as it was typed."""


@dataclass(frozen=True)
class WrittenOptions:
    """A workload's options where a protocol gives them: under `workload`, or for one arm or level."""

    values: Json
    place: Place
    inherited: Mapping[str, Any]
    """What holds for the options that are not given here."""
    lines: dict[Place, str]
    """Where each place was written, for messages."""
    remarks: list[str]
    """For the user: what was read, what was left out, and what was guessed."""
    folder: Path
    """The protocol's."""

    def option(self, name: str) -> Any:
        return meaning(self.values.get(name, self.inherited.get(name)))

    def reread(self, pattern: str, reader: Callable[[Any, Place], Any]) -> None:
        reread(self.values, pattern, reader, self.place)

    def remark(self, place: Place, summary: str, details: list[str]) -> None:
        self.remarks.append("\n  ".join([f"{place[-1]}: {summary}", *details]))


def reread(value: Any, pattern: str, reader: Callable[[Any, Place], Any], place: Place = ()) -> None:
    """Replace each written value at a pattern such as `questions.*.answer` with what the reader makes of it."""
    step, _, rest = pattern.partition(".")
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    for key in keys:
        if step not in ("*", key):
            continue
        if rest:
            reread(value[key], rest, reader, (*place, key))
        else:
            value[key] = reader(value[key], (*place, key))
