"""A table as people save it, as rows of text. What is left out is noted, and what is unclear is refused."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from harness.errors import BadInput
from harness.text import choices

MAX_ROWS = 200_000
MAX_COLUMNS = 1_000
MAX_FIELDS = 20_000_000
MAX_TITLE_LINES = 50

Columns = Sequence[Sequence[str]]
"""The columns that a table must have, each as the names that it may go by."""

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]")
_TOTAL = re.compile(r"(grand )?(totals?|totale|totaal|sum|summe|gesamt|average|mean|итого|合計|合计):?")


class TableRow(NamedTuple):
    line: int
    """Where it starts in the file, from 1. This names the row in messages and in the deposit."""
    fields: Sequence[str]


@dataclass
class Table:
    path: Path
    data: bytes
    """The file as it was read."""
    head: Sequence[str] = ()
    rows: list[TableRow] = field(default_factory=list)
    """A row may be shorter than the head."""
    separator: str | None = None
    """None for JSON and for a workbook."""
    unit: Literal["line", "row", "record"] = "line"
    """What a row's `line` counts: a sheet has rows, and JSON objects that share a line are numbered in turn."""
    shared_line: int | None = None
    """The first line on which several JSON objects start."""
    unclear: dict[tuple[int, int], str] = field(default_factory=dict)
    """Why a field cannot be trusted, by line and column. That matters only if its column is used."""
    notes: list[str] = field(default_factory=list)

    def named(self, names: Sequence[str]) -> list[int]:
        """The columns that have one of these names, in any case or spacing."""
        wanted = set(map(fold, names))
        return [index for index, head in enumerate(self.head) if fold(head) in wanted]

    def column(self, name: str) -> int:
        """The column with this very name, or else with this name in another case or spacing."""
        found = [index for index, head in enumerate(self.head) if head == name] or self.named([name])
        if not found:
            raise self.lacks([name])
        if len(found) > 1:
            places = f"columns {found[0] + 1} and {found[1] + 1}"
            raise BadInput(f"{self.path}: {places} are both named {name!r}; rename one")
        return found[0]

    def lacks(self, names: Sequence[str]) -> BadInput:
        known = [head[:40] for head in self.head if head][:50]
        if len(names) == 1:
            return BadInput(f"{self.path}: there is no column {names[0]!r}; {choices(names[0], known)}")
        return BadInput(
            f"{self.path}: there is no {names[0]} column among {', '.join(map(repr, known)) or 'its names'}; "
            f"name it one of {', '.join(names)}"
        )

    def texts(self, name: str) -> dict[int, str]:
        """A column's text, by line."""
        return self.texts_at(self.column(name))

    def texts_at(self, index: int) -> dict[int, str]:
        for line, _ in self.rows:
            if cause := self.unclear.get((line, index)):
                raise self.fault(line, f"{self.head[index]} {cause}")
        return {line: fields[index] if index < len(fields) else "" for line, fields in self.rows}

    def where(self, line: int) -> str:
        return f"{self.path}:{line}" if self.unit == "line" else f"{self.path}, {self.unit} {line}"

    def listed(self, lines: Iterable[int]) -> str:
        return listed(lines, self.unit)

    def fault(self, line: int, message: str) -> BadInput:
        return BadInput(f"{self.where(line)}: {message}")

    def check_width(self, line: int, width: int) -> None:
        if width > MAX_COLUMNS:
            raise self.fault(
                line, f"this is past the limit of {MAX_COLUMNS:,} columns; remove those not needed"
            )

    def add(self, row: TableRow) -> None:
        for size, limit, unit, remedy in (
            (len(self.rows) + 1, MAX_ROWS, "rows", "split the table"),
            (len(self.rows) * len(row.fields), MAX_FIELDS, "fields", "remove some columns"),
        ):
            if size > limit:
                raise self.fault(row.line, f"this is past the limit of {limit:,} {unit}; {remedy}")
        self.rows.append(row)

    def add_body(self, rows: Iterable[TableRow], titles: Iterable[int]) -> None:
        """Take the rows under the header, in which a blank row has no fields. `titles` are the lines above it."""
        skipped, set_apart, after_blank = list(titles), set[int](), False
        for row in rows:
            if not row.fields:
                after_blank = True
            elif row.fields == self.head:
                skipped.append(row.line)
            else:
                self.add(row)
                after_blank = after_blank and sum(map(bool, row.fields)) == 1
                if after_blank:
                    set_apart.add(row.line)
        while self.rows and self._ends_in_footer(set_apart):
            skipped.append(self.rows.pop().line)
        if skipped:
            lines = listed(skipped, self.unit)
            self.notes.append(f"Left out {lines}, as titles, repeated headers, totals or footnotes.")

    def _ends_in_footer(self, set_apart: set[int]) -> bool:
        """Whether the last row is a total, or a remark in one field that a blank row sets apart."""
        last = self.rows[-1]
        filled = [each for each in last.fields if each]
        if any(each.endswith(("?", "？")) for each in filled):
            return False
        total = _TOTAL.fullmatch(fold(filled[0])) and not any(map(_is_sentence, filled))
        # A word that other rows have too is a name in the data, such as an arm called `mean`.
        return (
            bool(total or last.line in set_apart) and sum(filled[0] in row.fields for row in self.rows) == 1
        )


def _is_sentence(text: str) -> bool:
    return len(text.split()) > 3 or text.endswith("。")


def fold(text: str) -> str:
    """The form in which names are compared: letter case and the way words are joined do not matter."""
    return re.sub(r"[\s_]+|(?<=\w)-", " ", unicodedata.normalize("NFKC", text).casefold()).strip()


def clean(text: str) -> str:
    """Text without what nobody sees: padding, colour codes, and the difference between two ways to store an accent."""
    visible = _INVISIBLE.sub("", text).replace("\xa0", " ").replace("\r\n", "\n")
    return unicodedata.normalize("NFC", visible).strip()


def trimmed(fields: list[str]) -> list[str]:
    """A row less its trailing blanks."""
    while fields and not fields[-1]:
        fields.pop()
    return fields


def columns_named(fields: Iterable[str], columns: Columns) -> int:
    """How many of the columns these fields name. The row that names the most is the header."""
    names = {fold(clean(each)) for each in fields}
    return sum(any(fold(name) in names for name in column) for column in columns)


def listed(lines: Iterable[int], unit: str = "line") -> str:
    numbers = sorted(lines)
    more = f" and {len(numbers) - 10:,} more" if len(numbers) > 10 else ""
    return f"{unit}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:10]))}{more}"
