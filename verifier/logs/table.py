"""Imported observations against the table that the deposit keeps, as far as that is plainly written."""

import csv
import io
import json
import math
import re
import statistics
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from verifier.faults import brief
from verifier.values import Object, close

Rows = dict[int, dict[str, str]]  # By line, then by column.

_WORDS = {"true": 1, "yes": 1, "pass": 1, "false": 0, "no": 0, "fail": 0, "": None, "na": None, "null": None}
_COMBINE: dict[str | None, Callable[[Any], float]] = {
    None: math.fsum,
    "sum": math.fsum,
    "all": all,
    "any": any,
    "mean": statistics.fmean,
    "median": statistics.median,
}


class Table:
    """`cited` gathers the lines that cells came from, and `unread` counts the cells that could not be compared."""

    def __init__(self, data: bytes, protocol: Object) -> None:
        self.options, self.arms = protocol["workload"], protocol["arms"]
        self.rows = _read(data, [self.options["arm"], self.options["outcome"]])
        outcomes = [row[_column(self.options["outcome"])] for row in self.rows.values()]
        commas = self.options["decimal"] == "," or any(
            "," in text or text.count(".") > 1 for text in outcomes
        )
        self.number = re.compile("-?[0-9]+" if commas else r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
        self.cited: set[int] = set()
        self.unread = 0
        self._labels: dict[tuple[str | None, ...], object] = {}

    def faults(self, cell: Object, observation: Object) -> Iterator[str]:
        lines = observation["lines"]
        if not lines or len(set(lines) - self.cited) < len(lines):
            yield "comes from no line of the table, or from one that is already used"
        self.cited.update(lines)
        if not self.rows:
            self.unread += 1
        elif not self.rows.keys() >= set(lines):
            yield "comes from a line that is no row of the table"
        else:
            rows = [self.rows[line] for line in lines]
            yield from self._placed(cell, rows)
            yield from self._valued(observation["value"], rows)

    def _placed(self, cell: Object, rows: list[dict[str, str]]) -> Iterator[str]:
        options = self.options
        shared = {"repetition": options["pair"], "task": [options["cluster"]] if options["cluster"] else []}
        for row in rows:
            arm = row[_column(options["arm"])]
            if arm in self.arms and arm != cell["arm"]:
                yield f"comes from a row of arm {brief(arm)}"
            for label, columns in shared.items():
                key = label, *(row.get(_column(name)) for name in columns or ())
                if columns and None not in key and self._labels.setdefault(key, cell[label]) != cell[label]:
                    yield f"its `{label}` is not that of the other cells whose rows have {brief(key[1:])}"

    def _valued(self, value: float | None, rows: list[dict[str, str]]) -> Iterator[str]:
        texts = [row[_column(self.options["outcome"])].lower() for row in rows]
        if not all(text in _WORDS or self.number.fullmatch(text) for text in texts):
            self.unread += 1
            return
        values = [_WORDS[text] if text in _WORDS else float(text) for text in texts]
        due = None if None in values else float(_COMBINE[self.options["combine"]](values))
        if not close(value, due):
            yield f"is {brief(value)}, but the table gives {brief(due)}"


@lru_cache(maxsize=1024)
def _column(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()


def _read(data: bytes, needed: list[str]) -> Rows:
    """A UTF-8 table with one row a line, whose header comes first. Any other gives no rows."""
    for reader in (_json_lines, *map(_separated, ",;\t|")):
        with suppress(ValueError, csv.Error, RecursionError):
            rows = reader(data.decode("utf-8-sig"))
            if rows and all(_column(name) in row for row in rows.values() for name in needed):
                return rows
    return {}


def _separated(separator: str) -> Callable[[str], Rows]:
    def read(text: str) -> Rows:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
        header, *rows = reader
        if reader.line_num != len(rows) + 1:
            return {}
        return {line: _row(header, row) for line, row in enumerate(rows, 2) if any(row)}

    return read


def _json_lines(text: str) -> Rows:
    rows = {}
    for line, written in enumerate(text.split("\n"), 1):
        if written.strip():
            if type(row := json.loads(written)) is not dict:
                return {}
            rows[line] = _row(list(row), [v if type(v) is str else json.dumps(v) for v in row.values()])
    return rows


def _row(names: list[str], fields: list[str]) -> dict[str, str]:
    row = {_column(name): text.strip() for name, text in zip(names, fields, strict=True)}
    if len(row) < len(names):
        raise ValueError("two columns have one name")
    return row
