"""A table of results, read for `harness import`."""

from collections.abc import Sequence

from harness.errors import BadInput
from harness.inputs.code_pages import code_page
from harness.inputs.table import Columns, Table, TableRow
from harness.inputs.text_tables import read_text_table
from harness.tables.spreadsheets import guarded, unguarded
from harness.text import decode


def read_table(table: Table, columns: Columns, words: Sequence[str], encoding: str | None) -> Table:
    """The header is the line that names `columns`. Those and other expected `words` tell code pages apart."""
    path = table.path
    if table.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b")):
        raise BadInput(f"{path} is a workbook or an archive, not text; save the table as CSV")
    text = _decode(table, encoding, [*(name for names in columns for name in names), *words])
    # An export guards a name that could run as a formula, so the header may have either form.
    read_text_table(table, text, [list(dict.fromkeys([*names, *map(guarded, names)])) for names in columns])
    if not table.head:
        raise BadInput(f"{path} is empty; give a table with a header and a row for each cell")
    if not table.rows:
        raise BadInput(f"{path} has a header but no rows; add a row for each cell")
    table.head = _unguarded(table.head)
    table.rows = [TableRow(line, _unguarded(fields)) for line, fields in table.rows]
    return table


def _unguarded(fields: Sequence[str]) -> list[str]:
    return [unguarded(text).strip() for text in fields]


def _decode(table: Table, encoding: str | None, words: Sequence[str]) -> str:
    try:
        return decode(table.data, encoding)
    except LookupError:
        raise BadInput(f"--encoding {encoding} is not known; give one such as utf-8 or cp1252") from None
    except UnicodeError:
        if encoding or not (found := code_page(table.data, words)):
            remedy = "save it as UTF-8, or give its --encoding"
            raise BadInput(f"{table.path} is not {encoding or 'readable'} text; {remedy}") from None
    table.notes.append(f"Read as {found}. If a name looks wrong, give --encoding.")
    return decode(table.data, found)
