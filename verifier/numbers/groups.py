"""Which cells a group holds, and which a claim is about ("Groups" in docs/format/statistics.md)."""

from typing import Any

from verifier.faults import Problem, quote
from verifier.numbers.conditions import holds
from verifier.numbers.samples import CellRow, RowsByArm
from verifier.values import Object


def read_groups(protocol: Object) -> Object:
    """Each group's WHERE, by its name."""
    groups: Object = protocol.get("groups") or {}
    for name, where in groups.items():
        if any(map(_reads_gold, where.values())):
            raise Problem(f"group {name} tests `gold` or `among`, but a group may read only labels")
    return groups


def _reads_gold(condition: Any) -> bool:
    if type(condition) is not dict:
        return False
    return "gold" in condition or "among" in condition or _reads_gold(condition.get("not"))


def groups_of(labels: dict[str, str], groups: Object) -> frozenset[str]:
    return frozenset(
        name
        for name, where in groups.items()
        if all(holds(labels.get(label), condition, {}) for label, condition in where.items())
    )


def rows_of_group(group: str, rows: RowsByArm) -> RowsByArm:
    return {arm: [row for row in own if group in row.groups] for arm, own in rows.items()}


def rows_of_claim(protocol: Object, claim: Object, rows: RowsByArm) -> RowsByArm:
    """The study as a claim sees it: only the cells of its group, and those whose verdict was lost as missing."""
    if (group := claim.get("group")) is not None:
        if group not in read_groups(protocol):
            raise Problem(f"its group {quote(group)} is not among the protocol's `groups`")
        rows = rows_of_group(group, rows)
    if protocol["measures"][claim["measure"]].get("of") is None:
        return rows
    return {arm: [_missing_without(claim["measure"], row) for row in own] for arm, own in rows.items()}


def _missing_without(measure: str, row: CellRow) -> CellRow:
    return row if row.grades and measure in row.grades else row._replace(grades=None)
