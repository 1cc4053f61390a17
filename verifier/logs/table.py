"""Check 11, "Imported cells": observations against the kept table, as far as that is plainly written."""

import csv
import io
import json
import math
import re
import statistics
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from verifier.faults import quote
from verifier.integrity.plan import PlannedCell
from verifier.logs.events import Breaches, CellLog
from verifier.values import Object, nearly_equal

Rows = dict[int, dict[str, str]]  # By line, then by column.

_NOT_PLAIN = "imported values that were not compared with the table, as it is not plain"
_WORDS = {"true": 1, "yes": 1, "pass": 1, "false": 0, "no": 0, "fail": 0, "": None, "na": None, "null": None}
_COMBINE: dict[str | None, Callable[[Any], float]] = {
    None: math.fsum,
    "sum": math.fsum,
    "all": all,
    "any": any,
    "mean": statistics.fmean,
    "median": statistics.median,
}


class ImportedTable:
    def __init__(self, data: bytes, protocol: Object) -> None:
        self.options, self.arms = protocol["workload"], protocol["arms"]
        self.rows = _read(data, [self.options["arm"], self.options["outcome"]])
        self.cited: set[int] = set()  # The lines that cells came from.
        self._others = {  # Their columns, by their keys in an observation.
            f"outcome_{n}": name for n, name in enumerate(self.options.get("other_outcomes", []), 2)
        }
        self._numbers = {
            name: self._plain_number(name) for name in (self.options["outcome"], *self._others.values())
        }
        self._labels: dict[tuple[str | None, ...], object] = {}  # The repetition or task of rows that agree.

    def _plain_number(self, column: str) -> re.Pattern[str]:
        """Where a point may part thousands, only a whole number is plain."""
        texts = [row.get(_column(column), "") for row in self.rows.values()]
        ambiguous = self.options["decimal"] == "," or any("," in t or t.count(".") > 1 for t in texts)
        return re.compile("-?[0-9]+" if ambiguous else r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")

    def check(self, log: CellLog) -> Breaches:
        for number, event in enumerate(log.events, 1):
            if event["type"] == "observation":
                yield from ((number, text) for text in self._problems(log, event))

    def _problems(self, log: CellLog, observation: Object) -> Iterator[str]:
        lines = observation["lines"]
        if not lines or len(set(lines) - self.cited) < len(lines):
            yield "comes from no line of the table, or from one that is already used"
        self.cited.update(lines)
        others = observation.get("others", {})
        if others.keys() != self._others.keys():
            yield "does not have one value in `others` for each of the `other_outcomes`"
            return
        if not log.cell.labels.keys() <= set(self.options.get("by", [])):
            yield "its cell has a label that is no column of `by`"
        if not self.rows:
            log.unchecked[_NOT_PLAIN] += 1
            return
        if not self.rows.keys() >= set(lines):
            yield "comes from a line that is no row of the table"
            return
        rows = [self.rows[line] for line in lines]
        yield from self._misplaced(log.cell, rows)
        yield from self._mislabelled(log, rows)
        yield from self._miscounted(log, rows, self.options["outcome"], observation["value"])
        for key, column in self._others.items():
            yield from (f"`{key}` {text}" for text in self._miscounted(log, rows, column, others[key]))

    def _miscounted(self, log: CellLog, rows: list[dict[str, str]], column: str, value: Any) -> Iterator[str]:
        texts = [row[_column(column)].lower() for row in rows if _column(column) in row]
        is_plain = all(text in _WORDS or self._numbers[column].fullmatch(text) for text in texts)
        if len(texts) < len(rows) or not is_plain:
            log.unchecked[_NOT_PLAIN] += 1
            return
        values = [_WORDS[text] if text in _WORDS else float(text) for text in texts]
        due = None if None in values else float(_COMBINE[self.options["combine"]](values))
        if not nearly_equal(value, due):
            yield f"is {quote(value)}, but the table gives {quote(due)}"

    def _mislabelled(self, log: CellLog, rows: list[dict[str, str]]) -> Iterator[str]:
        for name in self.options.get("by", []):
            label = log.cell.labels.get(name)
            for text in dict.fromkeys(row.get(_column(name)) for row in rows):
                if text is None or not _is_plain_text(text):
                    log.unchecked[_NOT_PLAIN] += 1
                elif label != (text or None):
                    yield f"its label {quote(name)} is {quote(label)}, but the table gives {quote(text)}"

    def _misplaced(self, cell: PlannedCell, rows: list[dict[str, str]]) -> Iterator[str]:
        pair = self.options["pair"] or []
        cluster = [self.options["cluster"]] if self.options["cluster"] else []
        for row in rows:
            arm = row[_column(self.options["arm"])]
            if arm in self.arms and arm != cell.arm:
                yield f"comes from a row of arm {quote(arm)}"
            for label, own, columns in (("repetition", cell.repetition, pair), ("task", cell.task, cluster)):
                key = label, *(row.get(_column(name)) for name in columns)
                if columns and None not in key and self._labels.setdefault(key, own) != own:
                    yield f"its `{label}` is not that of the other cells whose rows have {quote(key[1:])}"


def _is_plain_text(text: str) -> bool:
    """An importer may tidy any other: hidden characters, a loose accent, or the apostrophe that guards a formula."""
    return text.isprintable() and unicodedata.is_normalized("NFC", text) and not text.startswith("'")


@lru_cache(maxsize=1024)
def _column(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()


def _read(data: bytes, needed: list[str]) -> Rows:
    """A UTF-8 table with one row a line, whose header comes first. Any other gives no rows."""
    for separator in (None, ",", ";", "\t", "|"):
        with suppress(ValueError, csv.Error, RecursionError):
            text = data.decode("utf-8-sig")
            rows = _separated(text, separator) if separator else _json_lines(text)
            if rows and all(_column(name) in row for row in rows.values() for name in needed):
                return rows
    return {}


def _separated(text: str, separator: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    header, *rows = reader
    if reader.line_num != len(rows) + 1:
        return {}
    return {line: _row(header, row) for line, row in enumerate(rows, 2) if any(row)}


def _json_lines(text: str) -> Rows:
    rows = {}
    for line, written in enumerate(text.split("\n"), 1):
        if written.strip():
            if type(row := json.loads(written, parse_float=str, parse_int=str)) is not dict:
                return {}
            rows[line] = _row(list(row), list(map(_as_text, row.values())))
    return rows


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if type(value) is str else json.dumps(value)


def _row(names: list[str], fields: list[str]) -> dict[str, str]:
    row = {_column(name): text.strip() for name, text in zip(names, fields, strict=True)}
    if len(row) < len(names):
        raise ValueError("two columns have one name")
    return row
