"""From the files that an import is given to the one table that its deposit keeps."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from harness.canonical import Json, sha256
from harness.errors import BadInput
from harness.inputs.table import Table, fold
from harness.tables.converting import convert
from harness.tables.layout import Layout
from harness.tables.logs.documents import documents
from harness.tables.logs.lm_eval import LM_EVAL
from harness.tables.logs.nested import RowFinder
from harness.tables.logs.recognising import read_log
from harness.tables.logs.records import Log, Record
from harness.tables.originals import Original, find_originals
from harness.tables.reading import read_table
from harness.tables.values import TRUTH
from harness.text import MAX_FILE_BYTES, StrPath, choices, read_bytes, some

MAX_LOG_BYTES = 2**30
_LOG_SUFFIXES = (".eval", ".json", ".jsonl")


class Source(NamedTuple):
    table: Table
    layout: Layout
    title: str
    name: str
    file_name: str
    """The table's, in the corpus."""
    conversion: Json
    """What the protocol records of a conversion. Empty if there was none."""


def read_source(
    files: Sequence[StrPath], layout: Layout, rows: Sequence[str], rename: Sequence[str]
) -> Source:
    notes: list[str] = []
    originals = find_originals(files, notes.append)
    paths, new_names = _paths_by_arm(rows, originals), _new_names(rename)
    if layout.arm and any(original.arm for original in originals):
        raise BadInput("NAME=FILE and --arm both name the arms; use one of them")
    is_alone = len(originals) == 1 and not (originals[0].arm or rename)
    logs: dict[Original, Log] = {}
    digests = {}
    for original in originals:
        path = original.path
        data = read_bytes(path, MAX_LOG_BYTES if path.suffix in _LOG_SUFFIXES else MAX_FILE_BYTES)
        digests[original.name] = sha256(data)
        log = _read_log(path, data, paths.get(original.arm, paths.get(None)), layout.encoding)
        # One file of lm-eval's samples is also a plain table, and has several arms only by a column of its own.
        if log is None or (is_alone and layout.arm and log.harness == LM_EVAL):
            table = _read_plain(path, data, layout, new_names)
            if is_alone and not layout.arm:
                raise BadInput(f"{path}: say which column names the arms, with --arm COL")
            if is_alone and not table.shared_line:
                suffix = path.suffix if re.fullmatch(r"\.[A-Za-z0-9]{1,8}", path.suffix) else ""
                return Source(table, layout, path.name, _slug(path.stem), _slug(path.stem) + suffix, {})
            log = _as_log(table)
        if not log.records:
            raise BadInput(f"{path} holds no results; leave it out")
        logs[original] = log
    _rename(logs, new_names)
    table, layout = convert(logs, layout)
    table.notes[:0] = notes
    name = _slug(" ".join(dict.fromkeys(original.arm or original.path.stem for original in originals)))
    conversion = {"originals_sha256": digests, "rows": list(rows), "rename": list(rename)}
    return Source(table, layout, some(list(digests), 3), name, "table.jsonl", conversion)


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[A-Za-z0-9]+", text))[:100] or "table"


def _paths_by_arm(rows: Sequence[str], originals: Sequence[Original]) -> dict[str | None, str]:
    """Under None is the path for every file that has none of its own."""
    arms = {original.arm for original in originals if original.arm}
    paths: dict[str | None, str] = {}
    for text in rows:
        arm, path = text.split("=", 1) if "=" in text else (None, text)
        if arm is not None and arm not in arms:
            remedy = choices(arm, arms) if arms else f"give its file as {arm}=FILE"
            raise BadInput(f"--rows {text} is for a file named {arm!r}, and there is none; {remedy}")
        if paths.setdefault(arm, path) != path:
            raise BadInput("--rows is given twice for one file; write each as NAME=PATH, for its NAME=FILE")
    return paths


def _new_names(rename: Sequence[str]) -> dict[str, str]:
    names = {}
    for text in rename:
        old, _, new = map(str.strip, text.partition("="))
        if not (old and new):
            raise BadInput(f"--rename is {text!r}; write it as OLD=NEW")
        names[old] = new
    return names


def _read_log(path: Path, data: bytes, rows: str | None, encoding: str | None) -> Log | None:
    try:
        if rows is None:
            return read_log(path, data)
        finder = RowFinder(path, rows)
        values = [value for _, value in documents(path, data, encoding)]
        if not values:
            raise BadInput(f"{path} is empty; save it again")
        return finder.read(values[0] if len(values) == 1 else values)
    except RecursionError:
        raise BadInput(f"{path} is nested too deeply to read; flatten it") from None


def _read_plain(path: Path, data: bytes, layout: Layout, new_names: Mapping[str, str]) -> Table:
    if len(data) > MAX_FILE_BYTES:
        raise BadInput(f"{path}: the file is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    columns = [
        [name, *(old for old, new in new_names.items() if fold(new) == fold(name))] for name in layout.columns
    ]
    try:
        if not layout.outcome:
            raise BadInput(
                f"{path} is no known harness's log; say which column has the results, with --outcome COL"
            )
        table = read_table(Table(path, data), columns, [layout.baseline, *TRUTH], layout.encoding)
        for names in columns:
            table.column(next((name for name in names if table.named([name])), names[0]))
    except BadInput as error:
        if path.suffix != ".json":
            raise
        raise BadInput(f"{error}. If the rows are nested, give their path with --rows") from None
    return table


def _as_log(table: Table) -> Log:
    records = [
        Record(f"{table.unit} {line}", dict(zip(table.head, fields, strict=False)))
        for line, fields in table.rows
    ]
    for name in table.head:  # A row may be shorter than the head.
        records[0].fields.setdefault(name, "")
    return Log(records, notes=table.notes, separator=table.separator)


def _rename(logs: Mapping[Original, Log], new_names: Mapping[str, str]) -> None:
    for old, new in new_names.items():
        is_used = False
        for original, log in logs.items():
            names = {name for record in log.records for name in record.fields}
            spellings = {old} & names or {name for name in names if fold(name) == fold(old)}
            if spellings and new in names - spellings:
                raise BadInput(f"{original.path} has both {old} and {new}; give --rename another new name")
            is_used = is_used or bool(spellings)
            log.outcomes = [new if name in spellings else name for name in log.outcomes]
            for record in log.records:
                for name in spellings & record.fields.keys():
                    record.fields[new] = record.fields.pop(name)
        if not is_used:
            raise BadInput(f"--rename {old}={new}: no file has a column {old!r}; correct it, or leave it out")
