"""A Markdown table, rewritten as lines of `key: answer`. See "Statements" in docs/format/grading.md."""

from collections.abc import Iterator
from itertools import groupby

from harness.analysis.grading.keys import Sought, key_of

MAX_HEADING = 100
_ANSWER_COLUMNS = (("answer",), ("value",))


def without_tables(lines: list[str], sought: Sought) -> Iterator[str]:
    for is_table, run in groupby(lines, key=lambda line: line.startswith("|")):
        rows = list(run)
        yield from _table(rows, sought) if is_table else rows


def _table(rows: list[str], sought: Sought) -> Iterator[str]:
    has_header = len(rows) > 2 and _is_rule(rows[1])
    header = _cells(rows[0]) if has_header else []
    body = [_cells(row) for row in rows[has_header:] if not _is_rule(row)]
    column = next((at for at, name in enumerate(header) if at and key_of(name) in _ANSWER_COLUMNS), None)
    heading = [name for name in header[:1] if len(name) <= MAX_HEADING]
    for cells in body:
        first = cells[0] if sought.named(cells[0]) else " ".join([*heading, cells[0]])
        rest = cells[1:] if column is None or column >= len(cells) else [cells[column]]
        yield f"{first}: {'. '.join(rest)}".rstrip()
    if len(body) == 1:
        for name, cell in zip(header, body[0], strict=False):
            if sought.named(name):
                yield f"{name}: {cell}".rstrip()


def _is_rule(row: str) -> bool:
    return not row.strip("|-: ")


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.removeprefix("|").removesuffix("|").split("|")]
