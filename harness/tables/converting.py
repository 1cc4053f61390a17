"""Records from one or more files as one tidy table, which has only the columns that the import uses."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.errors import BadInput
from harness.inputs.table import Table, TableRow, fold
from harness.tables.defaults import with_defaults
from harness.tables.layout import Layout
from harness.tables.logs.records import ARM, ERROR, Log
from harness.tables.originals import Original
from harness.text import some

Logs = Mapping[Original, Log]


@dataclass
class ConvertedTable(Table):
    """The user has never seen its lines, so a message names the places that they came from."""

    places: dict[int, str] = field(default_factory=dict)

    def where(self, line: int) -> str:
        return self.places[line]

    def listed(self, lines: Iterable[int]) -> str:
        return some([self.places[line] for line in sorted(lines)], 4)


def convert(logs: Logs, layout: Layout) -> tuple[Table, Layout]:
    """The table, and the layout with its defaults filled in."""
    table = ConvertedTable(Path(some([str(original.path) for original in logs], 3)), b"")
    for original, log in logs.items():
        _name_arms(original, log)
        table.notes += [f"{original.name}: {note}" for note in log.notes]
        if log.separator not in (None, ","):
            table.separator = log.separator  # In such a file, a point may group thousands.
    layout = _completed(replace(layout, arm=layout.arm or ARM), logs, table)
    names = list({fold(name): name for name in layout.columns}.values())
    # A failed sample lacks columns, and so may a whole log of them. Any other file must have every column.
    everywhere = _head(table.path, logs.values())
    rows, errors = [], Counter[str]()
    for original, log in logs.items():
        head = everywhere if log.harness else _head(original.path, [log])
        spelt = {name: head.head[head.column(name)] for name in names}
        for record in log.records:
            place = f"{original.name} {record.place}".strip()
            row = {name: record.fields.get(key, "") for name, key in spelt.items()}
            if log.harness and (error := record.fields.get(ERROR)):
                errors[error] += 1
                row |= dict.fromkeys(layout.outcomes, "")
                row.setdefault(ERROR, error)
            rows.append({"original": place} | row)
            table.places[len(rows)] = place
            table.add(TableRow(len(rows), [row[name] for name in names]))
    table.head = names
    table.data = "".join(json.dumps(row) + "\n" for row in rows).encode()
    if errors:
        causes = some([f"{error} ({count:,})" for error, count in errors.most_common()], 4)
        table.notes.append(f"Failed: {errors.total():,} of {len(rows):,} samples: {causes}.")
    return table, layout


def _name_arms(original: Original, log: Log) -> None:
    for record in log.records:
        if original.arm:
            record.fields[ARM] = original.arm
        else:
            record.fields.setdefault(ARM, original.name.removesuffix(original.path.suffix))


def _completed(layout: Layout, logs: Logs, table: Table) -> Layout:
    harness, *others = {log.harness for log in logs.values()}
    if harness is None or others:
        if not layout.outcome:
            raise BadInput(f"{table.path}: say which column has the results, with --outcome COL")
        return layout
    completed = with_defaults(layout, harness, list(logs.values()), _head(table.path, logs.values()))
    clustered = f" --cluster {completed.cluster}" if completed.cluster else ""
    options = f"--outcome {completed.outcome} --pair {','.join(completed.pair)}{clustered}"
    table.notes.append(f"Read as {harness.name}'s results, with {options}.")
    return completed


def _head(path: Path, logs: Iterable[Log]) -> Table:
    """A table with no rows, in which to look up a column's name."""
    names = {name: None for log in logs for record in log.records for name in record.fields}
    return Table(path, b"", list(names))
