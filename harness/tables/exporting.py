"""A verified deposit as text for other tools."""

import csv
import io
import json
from pathlib import Path
from pkgutil import resolve_name

from harness.deposit import disk
from harness.errors import BadInput, Refused
from harness.tables.inspect_log import inspect_log
from harness.tables.loading import opened
from harness.tables.spreadsheets import guarded
from harness.tables.tidy import TABLES, TidyTable
from harness.text import choices, real_path

PAPERS = ("markdown", "latex", "macros")
"""Functions of `harness.report.papers`, which lay out the claims."""
SUMMARIES = {"markdown": "markdown_summaries", "latex": "latex_summaries"}
"""Those that lay out the arms' means."""
INSPECT = "inspect"


def _csv(table: TidyTable) -> str:
    """All text is quoted, and numbers are not, so that a reader can tell `007` from 7."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for row in (table.head, *table.rows):
        writer.writerow(guarded(value) if isinstance(value, str) else value for value in row)
    return text.getvalue()


def _jsonl(table: TidyTable) -> str:
    return "".join(json.dumps(dict(zip(table.head, row, strict=True))) + "\n" for row in table.rows)


WRITERS = {"csv": _csv, "jsonl": _jsonl}


def export(root: Path, format: str, table: str | None) -> str:
    if format == INSPECT:
        raise BadInput("--format inspect writes a zip; name it with --out, as in --out logs/study.eval")
    if format not in (*WRITERS, *PAPERS):
        raise BadInput(f"--format is {format!r}; {choices(format, [*WRITERS, *PAPERS, INSPECT])}")
    if table and table not in TABLES:
        raise BadInput(f"--table is {table!r}; {choices(table, TABLES)}")
    if format in WRITERS:
        return WRITERS[format](TABLES[table or "cells"](opened(root)))
    function = format
    if table == "summaries" and format in SUMMARIES:
        function = SUMMARIES[format]
    elif table not in (None, "claims"):
        raise BadInput(f"--format {format} cannot give --table {table}; use csv or jsonl")
    return str(resolve_name(f"harness.report.papers:{function}")(opened(root)))


def save(root: Path, format: str, table: str | None, out: Path) -> None:
    """Export to a file. A CSV that needs one gets the byte-order mark by which Excel knows UTF-8."""
    target = real_path(out)
    if target.is_relative_to(real_path(root)) or any((up / "bagit.txt").exists() for up in target.parents):
        raise Refused(f"{out} is inside a deposit, which must not change; give another --out")
    if target.exists() and not target.is_file():
        raise BadInput(f"{out} is not a file; name one, or omit --out to write to standard output")
    if format == INSPECT:
        if table or out.suffix != ".eval":
            raise BadInput("--format inspect takes no --table, and Inspect needs an --out that ends in .eval")
        disk.replace(target, inspect_log(opened(root)))
        return
    text = export(root, format, table)
    encoding = "utf-8-sig" if format == "csv" and not text.isascii() else "utf-8"
    disk.replace(target, text.encode(encoding, "backslashreplace"))
