"""Step 3 of "Statements": the rows of a Markdown table become labelled lines."""

from collections.abc import Iterator
from itertools import groupby

from verifier.numbers.careful.keys import Sought, key_of

MAX_HEADING = 100
"""The header's first cell is repeated in each row, so a longer one would make the text grow quadratically."""

_ANSWER_COLUMNS = (("answer",), ("value",))


def without_tables(lines: list[str], sought: Sought) -> list[str]:
    result: list[str] = []
    for are_rows, group in groupby(lines, key=lambda line: line.startswith("|")):
        run = list(group)
        result += _lines_of_table(run, sought) if are_rows else run
    return result


def _lines_of_table(run: list[str], sought: Sought) -> Iterator[str]:
    header: list[str] = []
    if len(run) >= 3 and _is_rule(run[1]):
        header, run = _cells(run[0]), run[1:]
    rows = [_cells(row) for row in run if not _is_rule(row)]
    column = next((at for at, cell in enumerate(header) if at and key_of(cell) in _ANSWER_COLUMNS), None)
    for cells in rows:
        first = cells[0]
        if header and len(header[0]) <= MAX_HEADING and not sought.named_by(first):
            first = f"{header[0]} {first}"
        rest = cells[column] if column is not None and column < len(cells) else ". ".join(cells[1:])
        yield f"{first}: {rest}"
    if len(rows) == 1:
        for heading, cell in zip(header, rows[0], strict=False):
            if sought.named_by(heading):
                yield f"{heading}: {cell}"


def _cells(row: str) -> list[str]:
    return [cell.strip(" ") for cell in row[1:].removesuffix("|").split("|")]


def _is_rule(row: str) -> bool:
    return not row.strip("|-: ")
