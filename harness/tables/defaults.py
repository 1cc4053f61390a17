"""The options that a known harness's records settle, where the user has not."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from harness.errors import BadInput
from harness.inputs.table import Table, fold
from harness.tables.layout import Layout
from harness.tables.logs.records import ERROR, Harness, Log
from harness.text import some

Rows = list[dict[str, str]]


def with_defaults(layout: Layout, harness: Harness, logs: Sequence[Log], table: Table) -> Layout:
    """`table` has the head of all the logs. Their records gain any column that a default needs."""
    rows = [record.fields for log in logs for record in log.records]
    arm = table.head[table.column(layout.arm)]
    _require_one_variant(layout, harness, logs)
    if not layout.outcome:
        layout = replace(layout, outcome=_only_outcome(logs, table))
    item = [harness.item]
    if _an_arm_has_several_tasks(rows, arm):
        item.insert(0, "task")
    has_repeats = _number_repeats(rows, harness, [arm, *item])
    _fill_in_failed(rows, item, [*layout.by, layout.cluster or ""])
    if layout.pair:
        return layout
    if harness.checksum:
        layout = replace(layout, same=[*layout.same, harness.checksum])
    if layout.combine or not (harness.repeat and has_repeats):
        return replace(layout, pair=item)
    # Repeats of one item are not independent, so the item is the unit.
    unit = "/".join(item)
    for row in rows:
        row[unit] = "/".join(row.get(name, "") for name in item)
    return replace(layout, pair=[*item, harness.repeat], cluster=layout.cluster or unit)


def _only_outcome(logs: Sequence[Log], table: Table) -> str:
    names = list(dict.fromkeys(name for log in logs for name in log.outcomes))
    if not names:
        raise BadInput(
            f"{table.path}: no sample has a score; score them, or name another column with --outcome"
        )
    if len(names) > 1:
        raise BadInput(f"{table.path}: the scores are {some(names, 20)}; choose one or more with --outcome")
    return names[0]


def _require_one_variant(layout: Layout, harness: Harness, logs: Sequence[Log]) -> None:
    column = harness.variant
    if column is None or fold(column) in map(fold, layout.columns):
        return
    for log in logs:
        names = sorted({record.fields.get(column, "") for record in log.records})
        if len(names) > 1:
            remedy = f"choose one, as in --where {column}={names[0]}"
            raise BadInput(
                f"{harness.name} scored each reply once for each {column}: {some(names)}; {remedy}"
            )


def _an_arm_has_several_tasks(rows: Rows, arm: str) -> bool:
    """Then an id is unique only within its task. Otherwise arms may well be tasks of different names."""
    tasks = defaultdict(set)
    for row in rows:
        tasks[row.get(arm)].add(row.get("task"))
    return any(len(names) > 1 for names in tasks.values())


def _number_repeats(rows: Rows, harness: Harness, columns: list[str]) -> bool:
    """Numbers the tries that have no number, and says whether there is more than one."""
    if harness.repeat is None:
        return False
    tries = Counter[tuple[str | None, ...]]()
    for row in rows:
        key = tuple(map(row.get, columns))
        tries[key] += 1
        row.setdefault(harness.repeat, str(tries[key]))
    return len({row[harness.repeat] for row in rows}) > 1


def _fill_in_failed(rows: Rows, item: list[str], columns: list[str]) -> None:
    """A sample that never ran has no metadata, so it takes its cluster and groups from a try that did."""
    wanted = set(map(fold, columns))
    ran = {tuple(map(row.get, item)): row for row in rows if not row.get(ERROR)}
    for row in rows:
        if row.get(ERROR):
            for name, text in ran.get(tuple(map(row.get, item)), {}).items():
                if fold(name) in wanted:
                    row.setdefault(name, text)
