"""From a table's rows to cells: choosing rows, pairing them, and combining those of one cell."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.errors import BadInput
from harness.inputs.table import Table, fold, listed
from harness.numerals import LARGEST
from harness.protocol.model import MAX_CELLS
from harness.tables.values import MARKS, all_truths, outcomes, truth, whole_as_int
from harness.text import choices

MAX_ARMS = 100
MAX_LABEL = 200
COMBINE: dict[str, Callable[[list[float]], float]] = {
    "all": min,
    "any": max,
    "sum": math.fsum,
    "mean": statistics.fmean,
    "median": statistics.median,
}
Labels = dict[int, str]
Outcomes = dict[int, float | None]
"""Like `Labels`, by line."""


@dataclass(frozen=True)
class Layout:
    """What the user says of a table. Each field is the option of the same name."""

    arm: str
    outcome: str
    baseline: str
    pair: Sequence[str]
    cluster: str | None
    where: Sequence[str]
    combine: str | None
    decimal: str | None
    encoding: str | None

    def __post_init__(self) -> None:
        if self.combine not in (None, *COMBINE):
            raise BadInput(f"--combine is {self.combine!r}; {choices(self.combine, COMBINE)}")
        if self.combine and not self.pair:
            raise BadInput("--combine needs --pair, whose columns say which rows of an arm make one cell")
        if self.decimal not in (None, *MARKS):
            raise BadInput(f"--decimal is {self.decimal!r}; give a point or a comma")
        for condition in self.where:
            if "=" not in condition:
                raise BadInput(f"--where is {condition!r}; write it as COL=VALUE")
        if not all(name.strip() for name in self.columns):
            raise BadInput("a column's name is blank; give the name that the table's header has")

    @property
    def conditions(self) -> list[tuple[str, str]]:
        parts = (condition.partition("=") for condition in self.where)
        return [(name.strip(), value.strip()) for name, _, value in parts]

    @property
    def keys(self) -> list[str]:
        return [*self.pair, *([] if self.cluster is None else [self.cluster])]

    @property
    def columns(self) -> list[str]:
        return [self.arm, self.outcome, *self.keys, *(name for name, _ in self.conditions)]


class ImportedCell(NamedTuple):
    arm: str
    repetition: int
    task: str
    value: float | None
    lines: list[int]


class ImportedCells(NamedTuple):
    cells: list[ImportedCell]
    baseline: str
    """As the table spells it."""
    binary: bool
    bounded: bool
    """Whether a cell can score only from 0 to 1."""


def cells_of(table: Table, layout: Layout) -> ImportedCells:
    """The cells, in the table's order. Whatever the user should know goes into the table's notes."""
    _check_roles(table, layout)
    _select(table, layout)
    arms = _group_names(table, layout.arm)
    baseline = _baseline(table, layout, list(dict.fromkeys(arms.values())))
    values = outcomes(table, layout.outcome, layout.decimal)
    scores = [line for line, value in values.items() if value not in (0, 1, None)]
    if scores and layout.combine in ("all", "any"):
        remedy = f"--combine {layout.combine} needs true or false, so use sum, mean or median"
        raise table.fault(scores[0], f"{layout.outcome} is {values[scores[0]]}; {remedy}")
    cells = (_paired_cells if layout.pair else _independent_cells)(table, layout, arms, values)
    if len(cells) > MAX_CELLS:
        raise BadInput(f"{table.path} makes {len(cells):,} cells; the limit is {MAX_CELLS:,}, so split it")
    if layout.pair:
        _check_pairs(table, layout, cells, baseline)
    if blank := [line for line, value in values.items() if value is None]:
        missing = sum(cell.value is None for cell in cells)
        if missing == len(cells):
            raise BadInput(f"{table.path}: every cell lacks its {layout.outcome}; choose another --outcome")
        table.notes.append(
            f"Missing: {missing:,} of {len(cells):,} cells, as {layout.outcome} has no value on {listed(blank)}. "
            "They count as lost, never as zero."
        )
    bounded = not scores and layout.combine != "sum"
    return ImportedCells(cells, baseline, bounded and layout.combine in (None, "all", "any"), bounded)


def _check_roles(table: Table, layout: Layout) -> None:
    arm, outcome, *keys = map(table.column, (layout.arm, layout.outcome, *layout.keys))
    if arm == outcome or {arm, outcome} & set(keys):
        raise BadInput("--arm and --outcome each need a column that is not used for another role")


def _select(table: Table, layout: Layout) -> None:
    """Keep the rows that have, in each column that `--where` names, one of the values given for it."""
    kept: dict[int, set[int]] = defaultdict(set)
    for name, value in layout.conditions:
        texts = table.texts(name)
        known = set(texts.values())
        meaning = truth if truth(value) is not None and all_truths(known) else fold
        alike = {text for text in known if meaning(text) == meaning(value)}
        if not alike:
            remedy = choices(value, sorted(text[:40] for text in known)[:50])
            raise BadInput(f"{table.path}: no row has {name} = {value!r}; {remedy}")
        kept[table.column(name)] |= {line for line, text in texts.items() if text in alike}
    if kept:
        before = len(table.rows)
        table.rows = [row for row in table.rows if all(row.line in lines for lines in kept.values())]
        if not table.rows:
            raise BadInput(f"{table.path}: no row meets every --where at once; remove one")
        table.notes.append(f"--where left out {before - len(table.rows):,} of {before:,} rows.")


def _labels(table: Table, column: str) -> Labels:
    texts = table.texts(column)
    if blank := [line for line, text in texts.items() if not text]:
        raise BadInput(f"{table.path}: {column} is blank on {listed(blank)}; fill it in, or remove the row")
    for line, text in texts.items():
        if len(text) > MAX_LABEL:
            raise table.fault(line, f"{column} is past the limit of {MAX_LABEL} characters; use a short name")
    return texts


def _group_names(table: Table, column: str) -> Labels:
    """Labels that group rows. A stray spelling joins the usual one; two common ones may be two groups."""
    texts = _labels(table, column)
    lines: dict[str, list[int]] = defaultdict(list)
    for line, text in texts.items():
        lines[text].append(line)
    spellings: dict[str, str] = {}
    for text in sorted(lines, key=lambda text: -len(lines[text])):
        usual = spellings.setdefault(fold(text), text)
        if usual == text:
            continue
        if 2 * len(lines[text]) > len(lines[usual]):
            remedy = "spell them alike if they are one, or else name them apart"
            other = f"{usual!r} on line {lines[usual][0]}"
            raise table.fault(lines[text][0], f"{column} is {text!r} here, but {other}; {remedy}")
        table.notes.append(f"Read {column} {text!r} as {usual!r} on {listed(lines[text])}.")
        texts |= dict.fromkeys(lines[text], usual)
    return texts


def _baseline(table: Table, layout: Layout, arms: list[str]) -> str:
    if len(arms) > MAX_ARMS:
        raise BadInput(
            f"{table.path}: {layout.arm} names {len(arms):,} arms; the limit is {MAX_ARMS}. Check --arm"
        )
    for arm in arms:
        if fold(arm) == fold(layout.baseline):
            return arm
    raise BadInput(f"{table.path}: there is no arm {layout.baseline!r}; {choices(layout.baseline, arms)}")


def _independent_cells(table: Table, layout: Layout, arms: Labels, values: Outcomes) -> list[ImportedCell]:
    tasks = _group_names(table, layout.cluster) if layout.cluster else {}
    cells, counts, copies = [], defaultdict[str, int](int), defaultdict(list)
    for row, (line, fields) in enumerate(table.rows, 1):
        counts[arms[line]] += 1
        copies[tuple(fields)].append(line)
        cells.append(
            ImportedCell(arms[line], counts[arms[line]], tasks.get(line, f"row {row}"), values[line], [line])
        )
    repeated = [line for lines in copies.values() for line in lines[1:]]
    if repeated and len(table.head) > 2 + bool(tasks):
        table.notes.append(
            f"An earlier row is repeated in every column on {listed(repeated)}. "
            "Each counts as a cell of its own; remove any that is a copy."
        )
    return cells


def _paired_cells(table: Table, layout: Layout, arms: Labels, values: Outcomes) -> list[ImportedCell]:
    columns = [_labels(table, name) for name in layout.pair]
    clusters = _group_names(table, layout.cluster) if layout.cluster else {}
    repetitions: dict[tuple[str, ...], int] = {}
    first_lines: dict[tuple[str, ...], int] = {}
    groups: dict[tuple[str, tuple[str, ...]], list[int]] = defaultdict(list)
    for line, arm in arms.items():
        key = tuple(column[line] for column in columns)
        repetitions.setdefault(key, len(repetitions) + 1)
        first = first_lines.setdefault(key, line)
        if clusters.get(line) != clusters.get(first):
            raise table.fault(
                line,
                f"{layout.cluster} is {clusters[line]!r}, but {clusters[first]!r} on line {first} of the same pair; "
                f"a pair lies in one cluster, so add {layout.cluster} to --pair",
            )
        groups[arm, key].append(line)
    if not layout.combine and (repeated := [(key, lines) for key, lines in groups.items() if len(lines) > 1]):
        (arm, key), lines = repeated[0]
        raise BadInput(
            f"{table.path}: {listed(lines)} are all arm {arm} at {' / '.join(key)} (cells with several rows: "
            f"{len(repeated):,}). Remove the copies, add a column to --pair, choose rows with --where COL=VALUE, "
            f"or merge them with --combine {'|'.join(COMBINE)}"
        )
    if layout.combine:
        table.notes.append(f"--combine {layout.combine} made {len(groups):,} cells of {len(arms):,} rows.")
    cells = []
    for (arm, key), lines in groups.items():
        task = clusters.get(lines[0], " / ".join(key))
        cells.append(
            ImportedCell(arm, repetitions[key], task, _combined(table, layout, values, lines), lines)
        )
    return cells


def _combined(table: Table, layout: Layout, values: Outcomes, lines: list[int]) -> float | None:
    """Missing if any row is: what the other rows add up to is not the cell's value."""
    known = [value for line in lines if (value := values[line]) is not None]
    if len(known) < len(lines):
        return None
    value = COMBINE[layout.combine](known) if layout.combine else known[0]
    if abs(value) > LARGEST:
        raise table.fault(
            lines[0], f"this cell adds up to more than the limit of {LARGEST}; use a larger unit"
        )
    return whole_as_int(value)


def _check_pairs(table: Table, layout: Layout, cells: list[ImportedCell], baseline: str) -> None:
    arms: dict[str, dict[int, list[int]]] = defaultdict(dict)
    for cell in cells:
        arms[cell.arm][cell.repetition] = cell.lines
    base = arms.pop(baseline)
    for arm, own in arms.items():
        if not (shared := own.keys() & base.keys()):
            raise BadInput(
                f"{table.path}: {arm!r} ({listed(line for lines in own.values() for line in lines)}) shares no "
                f"{', '.join(layout.pair)} with {baseline}; correct --pair, or omit it if the arms are independent"
            )
        if alone := [line for side in (own, base) for n in side.keys() - shared for line in side[n]]:
            table.notes.append(
                f"Unpaired between {arm} and {baseline}: {listed(alone)}. Such a row counts for its arm, but not in "
                "that contrast. Add its partner, with a blank outcome if it was lost, or omit --pair."
            )
        if uneven := [line for n in shared if len(own[n]) != len(base[n]) for line in own[n] + base[n]]:
            table.notes.append(
                f"Paired cells of {arm} and {baseline} combine different numbers of rows: {listed(uneven)}. "
                "If a row is absent, add it with a blank outcome; if one is a copy, remove it."
            )
