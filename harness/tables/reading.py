"""A table as people save it, read as rows of text. What is left out is noted, and what is unclear is refused."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from harness.errors import BadInput
from harness.tables.spreadsheets import unguarded
from harness.text import MAX_FILE_BYTES, choices, decode, read_bytes

MAX_ROWS = 200_000
MAX_COLUMNS = 1_000
MAX_FIELDS = 20_000_000
MAX_TITLE_LINES = 50

_CODE_PAGES = [*(f"cp{n}" for n in (*range(1250, 1259), 874, 932, 949, 950)), "gbk"]
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_CODE_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]")
_JSON_START = re.compile(r'(?:\s|(?:#|//).*)*+(\[\s*)?\{\s*"')
_BETWEEN_OBJECTS = re.compile(r"(?:[\s,\[\]\ufeff]|(?:#|//).*)*+")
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
    """None for JSON."""
    notes: list[str] = field(default_factory=list)

    def column(self, name: str) -> int:
        """The column with this very name, or else with this name in another case or spacing."""
        found = [index for index, head in enumerate(self.head) if head == name]
        found = found or [index for index, head in enumerate(self.head) if fold(head) == fold(name)]
        if not found:
            known = [head[:40] for head in self.head if head][:50]
            raise BadInput(f"{self.path}: there is no column {name!r}; {choices(name, known)}")
        if len(found) > 1:
            places = f"columns {found[0] + 1} and {found[1] + 1}"
            raise BadInput(f"{self.path}: {places} are both named {name!r}; rename one")
        return found[0]

    def texts(self, name: str) -> dict[int, str]:
        """A column's text, by line."""
        index = self.column(name)
        return {line: fields[index] if index < len(fields) else "" for line, fields in self.rows}

    def fault(self, line: int, message: str) -> BadInput:
        return BadInput(f"{self.path}:{line}: {message}")

    def add(self, row: TableRow) -> None:
        for size, limit, unit, remedy in (
            (len(self.rows) + 1, MAX_ROWS, "rows", "split the table"),
            (len(self.rows) * len(row.fields), MAX_FIELDS, "fields", "remove some columns"),
        ):
            if size > limit:
                raise self.fault(row.line, f"this is past the limit of {limit:,} {unit}; {remedy}")
        self.rows.append(row)


def fold(text: str) -> str:
    """The form in which names are compared: letter case and the way words are joined do not matter."""
    return re.sub(r"[\s_]+|(?<=\w)-", " ", unicodedata.normalize("NFKC", text).casefold()).strip()


def listed(lines: Iterable[int]) -> str:
    numbers = sorted(lines)
    more = f" and {len(numbers) - 10:,} more" if len(numbers) > 10 else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:10]))}{more}"


def read_table(path: Path, columns: Sequence[str], words: Sequence[str], encoding: str | None) -> Table:
    """The header is the line that names `columns`. Those and other expected `words` tell code pages apart."""
    table = Table(path, read_bytes(path))
    if table.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b")):
        raise BadInput(f"{path} is a workbook or an archive, not text; save the table as CSV")
    text = re.sub(r"\r\r?\n|\r", "\n", _decode(table, encoding, [*columns, *words])).strip("\ufeff\x1a")
    text = _CODE_FENCE.sub("", text)
    if not text.strip():
        raise BadInput(f"{path} is empty; give a table with a header and a row for each cell")
    if _JSON_START.match(text):
        _read_objects(table, text)
    else:
        _read_separated(table, text, columns)
    if not table.rows:
        raise BadInput(f"{path} has a header but no rows; add a row for each cell")
    return table


def _decode(table: Table, encoding: str | None, words: Sequence[str]) -> str:
    try:
        return decode(table.data, encoding)
    except LookupError:
        raise BadInput(f"--encoding {encoding} is not known; give one such as utf-8 or cp1252") from None
    except UnicodeError:
        if encoding or not (found := _code_page(table.data, words)):
            remedy = "save it as UTF-8, or give its --encoding"
            raise BadInput(f"{table.path} is not {encoding or 'readable'} text; {remedy}") from None
    table.notes.append(f"Read as {found}. If a name looks wrong, give --encoding.")
    return decode(table.data, found)


def _code_page(data: bytes, words: Sequence[str]) -> str | None:
    """A table is too little prose to detect well, so expected words count first, then the commonest page."""
    from charset_normalizer import from_bytes

    def merit(reading: Any) -> tuple[int, bool]:
        text = str(reading).casefold()
        # Western words seldom have three accented letters in a row.
        western = "cp1252" in reading.could_be_from_charset and not re.search(rb"[\x80-\xff]{3}", data)
        return sum(word.casefold() in text for word in words), western

    best = max(from_bytes(data, cp_isolation=_CODE_PAGES), key=merit, default=None)
    if best is None:
        return None
    return "cp1252" if "cp1252" in best.could_be_from_charset else best.encoding


def _clean(text: str) -> str:
    visible = _INVISIBLE.sub("", text).replace("\xa0", " ")
    return unguarded(unicodedata.normalize("NFC", visible).strip()).strip()


def _check_width(table: Table, line: int, width: int) -> None:
    if width > MAX_COLUMNS:
        raise table.fault(line, f"this is past the limit of {MAX_COLUMNS:,} columns; remove those not needed")


def _read_separated(table: Table, text: str, columns: Sequence[str]) -> None:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))
    lines = io.StringIO(text).readlines()
    declared = _SEP_LINE.fullmatch(lines[0])
    start, table.separator = _find_header(lines, declared[1] if declared else ",;\t|", columns)
    rows = _rows(table, lines, start)
    table.head = next(rows, TableRow(0, [])).fields
    for name in columns:
        table.column(name)  # A missing column explains more than any fault in the rows would.
    titles = range(1 if declared else 0, start)
    skipped = [index + 1 for index in titles if not _is_blank(table, lines[index])]
    for row in rows:
        if row.fields == table.head:
            skipped.append(row.line)
        elif len(row.fields) > len(table.head):
            remedy = f"name its column, or put quotes around any value that holds {table.separator!r}"
            raise table.fault(row.line, f"{row.fields[-1][:40]!r} stands under no header; {remedy}")
        else:
            table.add(row)
    while table.rows and _ends_in_footer(table, lines):
        skipped.append(table.rows.pop().line)
    if skipped:
        table.notes.append(f"Left out {listed(skipped)}, as titles, repeated headers, totals or footnotes.")


def _is_blank(table: Table, line: str) -> bool:
    return not line.strip(f'{table.separator}" \n')


def _find_header(lines: Sequence[str], separators: str, columns: Sequence[str]) -> tuple[int, str]:
    """The first line, and the separator, that name the most of the columns; failing that, the widest.

    pandas would sniff only the first line, which may be a title, and it does not say which line a row came from.
    """
    wanted = set(map(fold, columns))

    def merit(candidate: tuple[int, str]) -> tuple[int, int]:
        start, separator = candidate
        top = (line[: 2**18] for line in islice(lines, start, start + 5))
        fields = next(csv.reader(top, delimiter=separator, skipinitialspace=True), [])[: MAX_COLUMNS + 1]
        named = len(wanted & {fold(_clean(each)) for each in fields})
        return named, 0 if named else sum(map(bool, fields))

    starts = range(min(len(lines), MAX_TITLE_LINES + 1))
    return max(((start, separator) for start in starts for separator in separators), key=merit)


def _rows(table: Table, lines: Sequence[str], start: int) -> Iterator[TableRow]:
    """Each row that is not blank, less its trailing blanks. Strict, as a stray quote would swallow rows."""
    reader = csv.reader(lines[start:], delimiter=table.separator or ",", skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for fields in reader:
            while fields and not fields[-1].strip():
                fields.pop()
            _check_width(table, line, len(fields))
            if fields:
                yield TableRow(line, [_clean(each) for each in fields])
            line = start + reader.line_num + 1
    except csv.Error:
        remedy = 'end the value with a quote just before the separator, and write a quote inside it as ""'
        raise table.fault(line, f"a quoted value is not closed properly; {remedy}") from None


def _ends_in_footer(table: Table, lines: Sequence[str]) -> bool:
    """Whether the last row is a total, or a remark in one field that a blank line sets apart."""
    last = table.rows[-1]
    first, *rest = [each for each in last.fields if each] or [""]
    above = next((row for row in reversed(table.rows[-10:]) if sum(map(bool, row.fields)) > 1), None)
    between = lines[above.line : last.line - 1] if above else []
    remark = not rest and any(_is_blank(table, line) for line in between)
    # A word that other rows have too is a name in the data, such as an arm called `mean`.
    return (
        bool(remark or _TOTAL.fullmatch(fold(first))) and sum(first in row.fields for row in table.rows) == 1
    )


def _read_objects(table: Table, text: str) -> None:
    """JSON objects in a row, whether as JSON Lines or as an array. Numbers keep their spelling."""
    decoder = json.JSONDecoder(object_pairs_hook=_unique, parse_float=str, parse_int=str, parse_constant=str)
    columns: dict[str, int] = {}
    start, end, line = 0, 0, 1
    while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
            if not isinstance(value, dict):
                raise ValueError("it is a lone value")
            named = _unique(_flattened(value))
        except (ValueError, RecursionError) as error:
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
            raise table.fault(line, f"this is not a usable JSON object ({cause}); mend the line") from None
        if table.rows and table.rows[-1].line == line:
            remedy = "start each on its own line, as `jq -c '.[]'` does for an array"
            raise table.fault(line, f"several objects start here, and a row is known by its line; {remedy}")
        fields = {columns.setdefault(_clean(name), len(columns)): item for name, item in named.items()}
        _check_width(table, line, len(columns))
        table.add(TableRow(line, [fields.get(index, "") for index in range(max(fields, default=-1) + 1)]))
    table.head = list(columns)


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key[:40]!r} is repeated")
        found[key] = value
    return found


def _flattened(value: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """A nested field is a column such as `scores.accuracy`."""
    for key, item in value.items():
        if isinstance(item, dict):
            yield from _flattened(item, f"{prefix}{key}.")
        elif isinstance(item, str):
            yield prefix + key, _clean(item)
        else:
            yield prefix + key, "" if item is None else json.dumps(item)
