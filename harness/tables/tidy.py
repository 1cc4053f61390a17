"""A deposit as tidy tables: a row for each planned cell, and a row for each claim."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from harness.analysis.rows import rows
from harness.analysis.threats import results_of
from harness.deposit.folder import Deposit

_CELL = ("cell", "arm", "repetition", "task", "standing", "state", "attempts", "rehearsal")
_SUMMARY = ("n", "mean", "median", "min", "max")
_CLAIM = (
    *("statement", "status", "verdict", "measure", "method", "arm", "baseline", "term", "expect", "against"),
    *("margin", "scale", "family", "tests", "n", "estimate", "low", "high", "p", "p_adjusted", "reason"),
)
_CLAIM_NUMBERS = [
    "against",
    "margin",
    "estimate",
    "low",
    "high",
    "p",
    "p_adjusted",
    "bound_low",
    "bound_high",
]


class TidyTable(NamedTuple):
    head: list[str]
    rows: list[list[Any]]
    numbers: list[str]
    """The columns of numbers that may be missing."""


def cells(deposit: Deposit) -> TidyTable:
    """In launch order. A cell that was not graded has no value for any measure."""
    protocol = deposit.protocol
    factors = sorted({factor for arm in protocol.arms.values() for factor in arm.levels})
    measures = _unique_names(protocol.measures, _CELL, "measure_")
    head = [*_CELL[:2], *_unique_names(factors, [*_CELL, *measures], "level_"), *_CELL[2:], *measures]
    labels = sorted({name for cell in deposit.cells.values() for name in cell.get("labels", ())})
    head += _unique_names(labels, head, "label_")
    table = TidyTable(head, [], measures)
    for row in rows(deposit):
        levels = map(protocol.arms[row.arm].levels.get, factors)
        state = row.states[-1] if row.states else None
        about = (row.repetition, row.task, row.standing, state, len(row.states), protocol.rehearsal)
        table.rows.append(
            [
                row.cell,
                row.arm,
                *levels,
                *about,
                *map(row.value, protocol.measures),
                *map(row.labels.get, labels),
            ]
        )
    return table


def claims(deposit: Deposit) -> TidyTable:
    head = ["claim", *_CLAIM, "bound_low", "bound_high", "flags", "rehearsal", "threats", "accepted", "group"]
    decisive = {f"decisive_{key}": key for key in ("low", "high", "level")}
    table = TidyTable([*head, *decisive], [], [*_CLAIM_NUMBERS, *decisive])
    for claim in results_of(deposit)["claims"]:
        bounds = claim["bounds"] or {}
        more = (bounds.get("low"), bounds.get("high"), " ".join(claim["flags"]), deposit.protocol.rehearsal)
        threats = " ".join(claim["threats"]), " ".join(claim["accepted"])
        table.rows.append([claim["id"], *(claim[key] for key in _CLAIM), *more, *threats, claim.get("group")])
        table.rows[-1] += map((claim.get("decisive") or {}).get, decisive.values())
    return table


def summaries(deposit: Deposit) -> TidyTable:
    """Each measure in each arm: over all its cells, where `group` is null, and then in each group."""
    table = TidyTable(["group", "arm", "measure", *_SUMMARY, "rehearsal"], [], list(_SUMMARY[1:]))
    for group, arms in {None: deposit.results["summaries"], **deposit.results.get("groups", {})}.items():
        for arm in deposit.protocol.arms:
            for measure in deposit.protocol.measures:
                numbers = (arms[arm][measure][key] for key in _SUMMARY)
                table.rows.append([group, arm, measure, *numbers, deposit.protocol.rehearsal])
    return table


def _unique_names(names: Iterable[str], taken: Iterable[str], prefix: str) -> list[str]:
    """The names, with a prefix on any that another column has taken."""
    names, taken = list(names), set(taken)
    for index, name in enumerate(names):
        while name in taken or name in names[:index] + names[index + 1 :]:
            name = prefix + name
        names[index] = name
    return names


TABLES: dict[str, Callable[[Deposit], TidyTable]] = {"cells": cells, "claims": claims, "summaries": summaries}
