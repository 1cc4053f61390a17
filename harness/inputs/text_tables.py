"""A table that was saved as text: with separators, or as JSON."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from harness.inputs.json_tables import is_json, read_objects
from harness.inputs.table import (
    MAX_COLUMNS,
    MAX_TITLE_LINES,
    Columns,
    Table,
    TableRow,
    clean,
    columns_named,
    listed,
    trimmed,
)
from harness.text import MAX_FILE_BYTES

_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_CODE_FENCE = re.compile(r"```\w*")


def read_text_table(table: Table, text: str, columns: Columns) -> None:
    """Fill in the table's head and rows. Blank text leaves it with neither."""
    text = re.sub(r"\r\r?\n|\r", "\n", text).strip("\ufeff\x1a")
    if is_json(text):
        read_objects(table, text, columns)
    elif text.strip():
        _read_separated(table, text, columns)


def _read_separated(table: Table, text: str, columns: Columns) -> None:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))
    lines = io.StringIO(text).readlines()
    declared = _SEP_LINE.fullmatch(lines[0])
    start, table.separator = _find_header(lines, declared[1] if declared else ",;\t|", columns)
    rows = _rows(table, lines, start)
    table.head = next((row.fields for row in rows if row.fields), [])
    for names in columns:
        if not table.named(names):
            raise table.lacks(names)  # A missing column explains more than any fault in the rows would.
    titles = range(1 if declared else 0, start)
    table.add_body(rows, (index + 1 for index in titles if not _is_blank(table, lines[index])))


def _is_blank(table: Table, line: str) -> bool:
    return not line.strip(f'{table.separator}" \n') or bool(_CODE_FENCE.fullmatch(line.strip()))


def _find_header(lines: Sequence[str], separators: str, columns: Columns) -> tuple[int, str]:
    """The first line, and the separator, that name the most of the columns; failing that, the widest.

    pandas would sniff only the first line, which may be a title, and it does not say which line a row came from.
    """

    def merit(candidate: tuple[int, str]) -> tuple[int, int]:
        start, separator = candidate
        top = (line[: 2**18] for line in islice(lines, start, start + 5))
        fields = next(csv.reader(top, delimiter=separator, skipinitialspace=True), [])[: MAX_COLUMNS + 1]
        named = columns_named(fields, columns)
        return named, 0 if named else sum(map(bool, fields))

    starts = range(min(len(lines), MAX_TITLE_LINES + 1))
    return max(((start, separator) for start in starts for separator in separators), key=merit)


def _rows(table: Table, lines: Sequence[str], start: int) -> Iterator[TableRow]:
    """Each row, less its trailing blanks. Strict, as a stray quote would swallow rows."""
    reader = csv.reader(lines[start:], delimiter=table.separator or ",", skipinitialspace=True, strict=True)
    line, widths = start + 1, dict[int, int]()
    try:
        for written in reader:
            fields = trimmed(written.copy())
            table.check_width(line, len(fields))
            fields = [] if _is_blank(table, lines[line - 1]) and len(fields) == 1 else fields
            fields = trimmed([clean(each) for each in fields])
            if table.head and len(fields) > len(table.head):
                remedy = f"name its column, or put quotes around any value that holds {table.separator!r}"
                raise table.fault(line, f"{fields[-1][:40]!r} stands under no header; {remedy}")
            if fields:
                widths[line] = len(written)
            yield TableRow(line, fields)
            line = start + reader.line_num + 1
    except csv.Error:
        remedy = 'end the value with a quote just before the separator, and write a quote inside it as ""'
        raise table.fault(line, f"a quoted value is not closed properly; {remedy}") from None
    _note_wide_rows(table, widths)


def _note_wide_rows(table: Table, widths: dict[int, int]) -> None:
    """A separator inside a value pushes the rest of its row along, which a blank last column would hide."""
    usual = max([len(table.head), *(width for width, _ in Counter(widths.values()).most_common(1))])
    if wide := [line for line, width in widths.items() if width > usual]:
        table.notes.append(
            f"There are more separators than usual on {listed(wide)}. "
            f"If a value there holds {table.separator!r}, put quotes around it."
        )
