"""Rows at a path in any JSON, such as `results.{conversation}.{position}`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from harness.errors import BadInput
from harness.inputs.table import clean
from harness.tables.logs.records import Log, Record, as_fields
from harness.text import choices, some

_STEP = re.compile(r"(?P<before>[^{}*]*)(?:(?P<any>\*|\{(?P<column>[^{}*]+)\})(?P<after>[^{}*]*))?")
Fields = dict[str, str]


class _Row(NamedTuple):
    keys: list[str]
    own: Fields
    inherited: Fields
    """The plain fields of the objects above it."""
    captured: Fields
    """The keys and positions that the path names as columns."""


class RowFinder:
    """Follows one path through one file."""

    def __init__(self, path: Path, rows: str) -> None:
        self._path, self._rows = path, rows
        self._steps: list[re.Match[str]] = []
        self._left_out: list[str] = []
        self._dead_ends: list[str] = []
        for text in rows.split("."):
            if not (text and (step := _STEP.fullmatch(text))):
                remedy = "between dots, write a key, or one {COLUMN} or * with any text around it"
                raise BadInput(f"--rows {rows} has the step {text!r}; {remedy}")
            self._steps.append(step)
        columns = [step["column"] for step in self._steps if step["column"]]
        if len(set(columns)) < len(columns):
            raise BadInput(f"--rows {rows} names a column twice; give each step its own")

    def read(self, whole: Any) -> Log:
        rows = list(self._follow(whole, [], {}, {}))
        own_names = {name for row in rows for name in row.own}
        log = Log([self._record(row, own_names) for row in rows])
        if len(log.records) == len(self._dead_ends):
            cause = self._dead_ends[0] if self._dead_ends else f"it does not fit {some(self._left_out, 3)}"
            raise BadInput(f"{self._path}: --rows {self._rows} leads to no row: {cause}")
        if self._left_out:
            log.notes.append(f"Left out {some(self._left_out)}, which --rows does not fit.")
        return log

    def _follow(self, value: Any, keys: list[str], inherited: Fields, captured: Fields) -> Iterator[_Row]:
        if len(keys) == len(self._steps):
            yield from self._rows_at(value, keys, inherited, captured)
            return
        if not isinstance(value, dict | list | None):
            self._left_out.append(".".join(keys) or "a lone value")
            return
        step = self._steps[len(keys)]
        children = value if isinstance(value, dict) else {str(n): item for n, item in enumerate(value or [])}
        if not step["any"] and isinstance(value, dict):
            plain = {key: item for key, item in value.items() if not isinstance(item, dict | list)}
            inherited = inherited | as_fields(plain)
        if not children or not (step["any"] or step[0] in children):
            # This may be a sample that failed. It stays as a row with no outcome, so that it counts as lost.
            remedy = choices(step[0], list(children)[:20])
            self._dead_ends.append(f"{'.'.join(keys) or 'the top'} has no {step[0]}; {remedy}")
            yield _Row(keys, {}, inherited, captured)
        elif not step["any"]:
            yield from self._follow(children[step[0]], [*keys, step[0]], inherited, captured)
        else:
            pattern = re.compile(f"{re.escape(step['before'])}(.*){re.escape(step['after'])}", re.DOTALL)
            for key, item in children.items():
                if found := pattern.fullmatch(key):
                    column = {step["column"]: clean(found[1])} if step["column"] else {}
                    yield from self._follow(item, [*keys, key], inherited, captured | column)
                else:
                    self._left_out.append(".".join([*keys, key]))

    def _rows_at(self, value: Any, keys: list[str], inherited: Fields, captured: Fields) -> Iterator[_Row]:
        """An object is a row, an array has a row for each item, and any other value is a row's `value`."""
        if isinstance(value, list):
            for position, item in enumerate(value or [None]):
                yield from self._rows_at(item, [*keys, str(position)], inherited, captured)
        else:
            own = as_fields(value if isinstance(value, dict) else {"value": value})
            yield _Row(keys, own, inherited, captured)

    def _record(self, row: _Row, own_names: set[str]) -> Record:
        """A row that lacks a field of its fellows must not inherit it: the `correct` above it may be a total."""
        place = ".".join(row.keys)
        fields = {name: text for name, text in row.inherited.items() if name not in own_names} | row.own
        for name, text in row.captured.items():
            if fields.get(name, text) != text:
                remedy = f"give {{{name}}} another name in --rows"
                raise BadInput(f"{self._path}: {place} has its own field {name}; {remedy}")
        return Record(place, fields | row.captured)
