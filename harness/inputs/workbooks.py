"""An xlsx workbook as a table. A cell reads as the sheet shows it; where that is not what it holds, it is unclear."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from harness.errors import BadInput
from harness.inputs.table import (
    MAX_COLUMNS,
    MAX_FIELDS,
    MAX_TITLE_LINES,
    Columns,
    Table,
    TableRow,
    clean,
    columns_named,
    trimmed,
)

MAX_UNPACKED = 64 * 2**20
LAST_ROW = 2**20
DIGITS = 15
"""A spreadsheet keeps this many digits of a number."""

_RETYPE = "format the cell as Text, and type it again"
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_NUMBER_FORMAT = re.compile(
    r"(?P<before>[^0#?]*)(?P<whole>[#0,]+)(?:\.(?P<places>0*)(?P<optional>#*))?(?P<after>[^0#?]*)"
)


class _Unclear(Exception):
    """The words that follow a column's name."""


def read_workbook(table: Table, columns: Columns) -> None:
    """Fill in the table from the one visible sheet that has the columns."""
    table.unit = "row"
    try:
        with zipfile.ZipFile(io.BytesIO(table.data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
                limit = f"the limit of {MAX_UNPACKED // 2**20} MiB"
                raise BadInput(f"{table.path} unpacks to more than {limit}; save the one sheet as CSV")
        with warnings.catch_warnings(
            action="ignore"
        ):  # They are about styles and extensions that we never read.
            _read_sheet(table, columns)
    except BadInput:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        cause = f"{type(error).__name__}: {str(error)[:100]}"
        raise BadInput(f"{table.path} is not an xlsx workbook ({cause}); save it as xlsx or CSV") from None


def _read_sheet(table: Table, columns: Columns) -> None:
    # A workbook opens with either its saved values or its formulas, and only both show a formula with no value.
    values, formulas = (
        openpyxl.load_workbook(io.BytesIO(table.data), read_only=True, data_only=saved, keep_links=False)
        for saved in (True, False)
    )
    sheet, header = _find_header(table, values, columns)
    formulas[sheet.title].reset_dimensions()
    rows = _rows(table, sheet, formulas[sheet.title], header)
    titles = [row.line for row in islice(rows, header - 1) if row.fields]
    table.head = next(rows, TableRow(header, [])).fields
    table.add_body(rows, titles)
    _fill_merged(table, sheet)


def _find_header(table: Table, book: Any, columns: Columns) -> tuple[Any, int]:
    """The sheet, and the first of its rows, that name the most of the columns."""
    found = []
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
            top = islice(sheet.iter_rows(values_only=True), MAX_TITLE_LINES + 1)
            named = [columns_named((str(each) for each in row if each), columns) for row in top] or [0]
            found.append((max(named), sheet, named.index(max(named)) + 1))
    whole = [sheet.title for named, sheet, _ in found if named == len(columns)]
    if len(whole) > 1:
        remedy = "hide or delete all but one, or join them"
        raise BadInput(
            f"{table.path}: the sheets {whole[0]!r} and {whole[1]!r} both have the columns; {remedy}"
        )
    _, sheet, header = max(found, key=lambda each: each[0])
    if len(found) > 1:
        table.notes.append(f"Read only the sheet {sheet.title!r}.")
    return sheet, header


def _rows(table: Table, values: Any, formulas: Any, header: int) -> Iterator[TableRow]:
    """Every row from the first. Below the header, a cell that is under no name is someone's aside."""
    seen = 0
    for line, (cells, sources) in enumerate(zip(values.iter_rows(), formulas.iter_rows(), strict=True), 1):
        seen += len(cells)
        if line > LAST_ROW or seen > MAX_FIELDS:
            raise table.fault(line, f"this is past the limit of {LAST_ROW:,} rows or {MAX_FIELDS:,} cells")
        fields = []
        for index, cell in enumerate(cells[: len(table.head) if line > header else MAX_COLUMNS]):
            try:
                fields.append(clean(_shown(cell, sources[index].data_type == "f")))
            except _Unclear as cause:
                table.unclear[line, index] = str(cause)
                fields.append("#")  # As a spreadsheet marks what it cannot show. The row is not blank.
        yield TableRow(line, trimmed(fields))


def _fill_merged(table: Table, sheet: Any) -> None:
    """A cell that is merged down several rows belongs to each. openpyxl streams a sheet without its merges."""
    with sheet._get_source() as source:
        ranges = [range_boundaries(found.decode()) for found in set(_MERGED.findall(source.read()))]
    last_rows = {(top, left - 1): bottom for left, top, _, bottom in ranges if left and bottom}
    carried: dict[int, tuple[int, str]] = {}
    for number, (line, fields) in enumerate(table.rows if ranges else []):
        filled = [*fields, *[""] * (len(table.head) - len(fields))]
        for index, text in enumerate(filled):
            if (line, index) in last_rows:
                carried[index] = last_rows[line, index], text
            elif index in carried and line <= carried[index][0]:
                filled[index] = carried[index][1]
        table.rows[number] = TableRow(line, filled)


def _shown(cell: Any, is_formula: bool) -> str:
    value = cell.value
    if value is None:
        if is_formula and cell.data_type != "str":
            raise _Unclear(
                "is a formula with no saved value; open the workbook in a spreadsheet, and save it"
            )
        return ""
    if cell.data_type == "e":
        raise _Unclear(f"is the error {value}; mend the cell")
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return str(value).lower()
    pattern = (cell.number_format or "General").split(";")[0]
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.{DIGITS}g}"), pattern)
    return _moment(value, pattern)


def _number(value: Decimal, pattern: str) -> str:
    """With the zeros, separators and signs of its format, since typing `007`, `1,450` or `50%` comes to that."""
    if abs(value) >= 10**DIGITS:
        raise _Unclear(f"is {value}, and a spreadsheet keeps only {DIGITS} digits of a number; {_RETYPE}")
    if pattern.lower() in ("general", "@"):
        return f"{value:f}"
    # Of `[$€-407]` the sign stays. Colours, padding and quotes go.
    bare = re.sub(r'\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|["\\]', r"\1", pattern)
    if not (form := _NUMBER_FORMAT.fullmatch(bare)):
        raise _Unclear(f"is {value:f} in the format {pattern!r}, so what was typed is not known; {_RETYPE}")
    size = (abs(value) * (100 if "%" in bare else 1)).normalize()
    least, needed = len(form["places"] or ""), max(0, -int(size.as_tuple().exponent))
    if needed > least + len(form["optional"] or ""):
        raise _Unclear(f"is {value:f}, which its format {pattern!r} shows rounded; {_RETYPE}")
    whole, point, fraction = f"{size:{',' if ',' in form['whole'] else ''}.{max(least, needed)}f}".partition(
        "."
    )
    digits = whole.zfill(form["whole"].count("0")) + point + fraction
    return f"{'-' if value < 0 else ''}{form['before']}{digits}{form['after']}"


def _moment(value: object, pattern: str) -> str:
    """In ISO 8601, since how a sheet shows a date depends on the computer that opens it."""
    if isinstance(value, datetime.time):
        return value.isoformat("seconds" if value.second or "s" in pattern.lower() else "minutes")
    # A spreadsheet turns `1-2` or `SEPT2` into a date, and then shows it with no year or no day.
    if not (isinstance(value, datetime.date) and {"d", "y"} <= set(pattern.lower())):
        raise _Unclear(f"was turned into the date or time {value}, so what was typed is not known; {_RETYPE}")
    if isinstance(value, datetime.datetime) and value.time() != datetime.time():
        return f"{value:%Y-%m-%d} {_moment(value.time(), pattern)}"
    return f"{value:%Y-%m-%d}"
