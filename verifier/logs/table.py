"""Check 11, "Imported cells": observations against the kept table, as far as that is plainly written."""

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
        outcomes = [row[_column(self.options["outcome"])] for row in self.rows.values()]
        # Where a point may part thousands, only a whole number is plain.
        ambiguous = self.options["decimal"] == "," or any("," in t or t.count(".") > 1 for t in outcomes)
        self._number = re.compile("-?[0-9]+" if ambiguous else r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
        self._labels: dict[tuple[str | None, ...], object] = {}  # The repetition or task of rows that agree.

    def check(self, log: CellLog) -> Breaches:
        for number, event in enumerate(log.events, 1):
            if event["type"] == "observation":
                yield from ((number, text) for text in self._problems(log, event))

    def _problems(self, log: CellLog, observation: Object) -> Iterator[str]:
        lines = observation["lines"]
        if not lines or len(set(lines) - self.cited) < len(lines):
            yield "comes from no line of the table, or from one that is already used"
        self.cited.update(lines)
        if not self.rows:
            log.unchecked[_NOT_PLAIN] += 1
            return
        if not self.rows.keys() >= set(lines):
            yield "comes from a line that is no row of the table"
            return
        rows = [self.rows[line] for line in lines]
        yield from self._misplaced(log.cell, rows)
        texts = [row[_column(self.options["outcome"])].lower() for row in rows]
        if not all(text in _WORDS or self._number.fullmatch(text) for text in texts):
            log.unchecked[_NOT_PLAIN] += 1
            return
        values = [_WORDS[text] if text in _WORDS else float(text) for text in texts]
        due = None if None in values else float(_COMBINE[self.options["combine"]](values))
        if not nearly_equal(observation["value"], due):
            yield f"is {quote(observation['value'])}, but the table gives {quote(due)}"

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
            if type(row := json.loads(written)) is not dict:
                return {}
            rows[line] = _row(list(row), [v if type(v) is str else json.dumps(v) for v in row.values()])
    return rows


def _row(names: list[str], fields: list[str]) -> dict[str, str]:
    row = {_column(name): text.strip() for name, text in zip(names, fields, strict=True)}
    if len(row) < len(names):
        raise ValueError("two columns have one name")
    return row
