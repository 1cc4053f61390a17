"""From a table's rows to cells: choosing rows, pairing them, and combining those of one cell."""

from collections import defaultdict
from typing import NamedTuple

from harness.errors import BadInput
from harness.inputs.table import Table, fold
from harness.numerals import LARGEST
from harness.protocol.model import MAX_CELLS
from harness.tables.layout import COMBINE, Layout
from harness.tables.values import all_truths, outcomes, truth, whole_as_int
from harness.text import choices

MAX_ARMS = 100
MAX_LABEL = 200
Labels = dict[int, str]
Outcomes = dict[int, float | None]
"""Like `Labels`, by line."""


class _CellRows(NamedTuple):
    arm: str
    repetition: int
    task: str
    lines: list[int]


class ImportedCell(NamedTuple):
    arm: str
    repetition: int
    task: str
    lines: list[int]
    value: float | None
    """Of the first outcome. Without it the cell is lost."""
    others: list[float | None]
    labels: dict[str, str]


class ImportedCells(NamedTuple):
    cells: list[ImportedCell]
    baseline: str
    """As the table spells it."""
    binary: list[str]
    bounded: list[str]
    """The outcomes on which a cell can score only from 0 to 1."""


def cells_of(table: Table, layout: Layout) -> ImportedCells:
    """The cells, in the table's order. Whatever the user should know goes into the table's notes."""
    layout.check_design()
    _check_roles(table, layout)
    _select(table, layout)
    arms = _group_names(table, layout.arm)
    baseline = _baseline(table, layout, list(dict.fromkeys(arms.values())))
    values = {name: outcomes(table, name, layout.decimal) for name in layout.outcomes}
    truths = [name for name in values if _is_true_or_false(table, layout, name, values[name])]
    labels = {name: _by(table, name) for name in layout.by}
    found = (_paired_rows if layout.pair else _independent_rows)(table, layout, arms)
    if len(found) > MAX_CELLS:
        raise BadInput(f"{table.path} makes {len(found):,} cells; the limit is {MAX_CELLS:,}, so split it")
    if layout.pair:
        _check_pairs(table, layout, found, baseline)
    cells = []
    for rows in found:
        value, *others = (_combined(table, layout, each, rows.lines) for each in values.values())
        own = {name: text for name, texts in labels.items() if (text := texts[rows.lines[0]])}
        cells.append(ImportedCell(*rows, value, others, own))
    _note_missing(table, layout, cells, values)
    binary = truths if layout.combine in (None, "all", "any") else []
    return ImportedCells(cells, baseline, binary, [] if layout.combine == "sum" else truths)


def _is_true_or_false(table: Table, layout: Layout, outcome: str, values: Outcomes) -> bool:
    scores = [line for line, value in values.items() if value not in (0, 1, None)]
    if scores and layout.combine in ("all", "any"):
        remedy = f"--combine {layout.combine} needs true or false, so use sum, mean or median"
        raise table.fault(scores[0], f"{outcome} is {values[scores[0]]}; {remedy}")
    return not scores


def _note_missing(
    table: Table, layout: Layout, cells: list[ImportedCell], values: dict[str, Outcomes]
) -> None:
    graded = [cell for cell in cells if cell.value is not None]
    if not graded:
        raise BadInput(f"{table.path}: every cell lacks its {layout.outcome}; choose another --outcome")
    if blank := [line for line, value in values[layout.outcome].items() if value is None]:
        table.notes.append(
            f"Missing: {len(cells) - len(graded):,} of {len(cells):,} cells, as {layout.outcome} has no value on "
            f"{table.listed(blank)}. They count as lost{' for every outcome' * (len(values) > 1)}, never as zero."
        )
    for index, name in enumerate(layout.other_outcomes):
        lacking = [cell for cell in graded if cell.others[index] is None]
        if len(lacking) == len(graded):
            raise BadInput(f"{table.path}: every cell lacks its {name}; choose another --outcome")
        if blank := [line for cell in lacking for line in cell.lines if values[name][line] is None]:
            table.notes.append(
                f"{name} has no value on {table.listed(blank)}. Its claims leave those cells out. "
                "To have bounds for them, make it the first --outcome."
            )


def _check_roles(table: Table, layout: Layout) -> None:
    own = [table.column(name) for name in (layout.arm, *layout.outcomes)]
    if len(set(own)) < len(own) or set(own) & set(map(table.column, layout.keys)):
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
    texts = _short_texts(table, column)
    if blank := [line for line, text in texts.items() if not text]:
        remedy = "fill it in, or remove the row"
        raise BadInput(f"{table.path}: {column} is blank on {table.listed(blank)}; {remedy}")
    return texts


def _by(table: Table, column: str) -> Labels:
    texts = _short_texts(table, column)
    if blank := [line for line, text in texts.items() if not text]:
        table.notes.append(
            f"{column} is blank on {table.listed(blank)}. Those rows are in none of its groups."
        )
    return texts


def _short_texts(table: Table, column: str) -> Labels:
    texts = table.texts(column)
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
            other = f"{usual!r} on {table.listed(lines[usual][:1])}"
            raise table.fault(lines[text][0], f"{column} is {text!r} here, but {other}; {remedy}")
        table.notes.append(f"Read {column} {text!r} as {usual!r} on {table.listed(lines[text])}.")
        texts |= dict.fromkeys(lines[text], usual)
    return texts


def _baseline(table: Table, layout: Layout, arms: list[str]) -> str:
    if len(arms) > MAX_ARMS:
        raise BadInput(
            f"{table.path}: {layout.arm} names {len(arms):,} arms; the limit is {MAX_ARMS}. Check --arm"
        )
    if not layout.baseline:
        if len(arms) > 1:
            table.notes.append(f"The baseline is the first arm, {arms[0]}; --baseline chooses another.")
        return arms[0]
    for arm in arms:
        if fold(arm) == fold(layout.baseline):
            return arm
    raise BadInput(f"{table.path}: there is no arm {layout.baseline!r}; {choices(layout.baseline, arms)}")


def _independent_rows(table: Table, layout: Layout, arms: Labels) -> list[_CellRows]:
    tasks = _group_names(table, layout.cluster) if layout.cluster else {}
    cells, counts, copies = [], defaultdict[str, int](int), defaultdict(list)
    for row, (line, fields) in enumerate(table.rows, 1):
        counts[arms[line]] += 1
        copies[tuple(fields)].append(line)
        cells.append(_CellRows(arms[line], counts[arms[line]], tasks.get(line, f"row {row}"), [line]))
    repeated = [line for lines in copies.values() for line in lines[1:]]
    if repeated and len(table.head) > 1 + len(layout.outcomes) + len(layout.by) + bool(tasks):
        table.notes.append(
            f"An earlier row is repeated in every column on {table.listed(repeated)}. "
            "Each counts as a cell of its own; remove any that is a copy."
        )
    return cells


def _paired_rows(table: Table, layout: Layout, arms: Labels) -> list[_CellRows]:
    columns = [_labels(table, name) for name in layout.pair]
    clusters = _group_names(table, layout.cluster) if layout.cluster else {}
    shared = {name: table.texts(name) for name in (*layout.same, *layout.by)}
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
                f"{layout.cluster} is {clusters[line]!r}, but {clusters[first]!r} on {table.listed([first])} "
                f"of the same pair; a pair lies in one cluster, so add {layout.cluster} to --pair",
            )
        for name, texts in shared.items():
            if texts[line] != texts[first]:
                raise table.fault(
                    line,
                    f"{name} is {texts[line][:80]!r}, but {texts[first][:80]!r} on {table.listed([first])} "
                    "of the same pair; pair only rows that are about the same thing, with another --pair",
                )
        groups[arm, key].append(line)
    if not layout.combine and (repeated := [(key, lines) for key, lines in groups.items() if len(lines) > 1]):
        (arm, key), lines = repeated[0]
        raise BadInput(
            f"{table.path}: {table.listed(lines)} are all arm {arm} at {' / '.join(key)} "
            f"(cells with several rows: {len(repeated):,}). Remove the copies, add a column to --pair, "
            f"choose rows with --where COL=VALUE, merge them with --combine {'|'.join(COMBINE)}, "
            "or give each arm's file as NAME=FILE"
        )
    if layout.combine:
        table.notes.append(f"--combine {layout.combine} made {len(groups):,} cells of {len(arms):,} rows.")
    cells = []
    for (arm, key), lines in groups.items():
        task = clusters.get(lines[0], " / ".join(key))
        cells.append(_CellRows(arm, repetitions[key], task, lines))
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


def _check_pairs(table: Table, layout: Layout, cells: list[_CellRows], baseline: str) -> None:
    arms: dict[str, dict[int, list[int]]] = defaultdict(dict)
    for cell in cells:
        arms[cell.arm][cell.repetition] = cell.lines
    base = arms.pop(baseline)
    for arm, own in arms.items():
        if not (shared := own.keys() & base.keys()):
            raise BadInput(
                f"{table.path}: {arm!r} ({table.listed(line for lines in own.values() for line in lines)}) shares no "
                f"{', '.join(layout.pair)} with {baseline}; correct --pair, or omit it if the arms are independent"
            )
        if alone := [line for side in (own, base) for n in side.keys() - shared for line in side[n]]:
            table.notes.append(
                f"Unpaired between {arm} and {baseline}: {table.listed(alone)}. "
                "Such a row counts for its arm, but not in that contrast. "
                "Add its partner, with a blank outcome if it was lost, or omit --pair."
            )
        if uneven := [line for n in shared if len(own[n]) != len(base[n]) for line in own[n] + base[n]]:
            table.notes.append(
                f"Paired cells of {arm} and {baseline} combine different numbers of rows: {table.listed(uneven)}. "
                "If a row is absent, add it with a blank outcome; if one is a copy, remove it."
            )
