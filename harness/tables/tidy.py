"""A deposit as tidy tables: a row for each planned cell, and a row for each claim."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from harness.analysis.rows import rows
from harness.deposit.folder import Deposit

_CELL = ("cell", "arm", "repetition", "task", "standing", "state", "attempts", "rehearsal")
_CLAIM = (
    *("statement", "status", "verdict", "measure", "method", "arm", "baseline", "term", "expect", "against"),
    *("margin", "scale", "family", "tests", "n", "estimate", "low", "high", "p", "p_adjusted", "reason"),
)


class Tidy(NamedTuple):
    head: list[str]
    rows: list[list[Any]]


def cells(deposit: Deposit) -> Tidy:
    """In launch order. A cell that was not graded has no value for any measure."""
    protocol = deposit.protocol
    factors = sorted({factor for arm in protocol.arms.values() for factor in arm.levels})
    measures = _apart(protocol.measures, _CELL, "measure_")
    head = [*_CELL[:2], *_apart(factors, [*_CELL, *measures], "level_"), *_CELL[2:], *measures]
    return Tidy(
        head,
        [
            [
                *(row.cell, row.arm, *map(protocol.arms[row.arm].levels.get, factors)),
                *(row.repetition, row.task, row.standing, row.states[-1] if row.states else None),
                *(len(row.states), protocol.rehearsal, *map(row.value, protocol.measures)),
            ]
            for row in rows(deposit)
        ],
    )


def claims(deposit: Deposit) -> Tidy:
    return Tidy(
        ["claim", *_CLAIM, "bound_low", "bound_high", "flags", "rehearsal"],
        [
            [
                *(claim[key] for key in ("id", *_CLAIM)),
                *((claim["bounds"] or {}).get(end) for end in ("low", "high")),
                *(" ".join(claim["flags"]), deposit.protocol.rehearsal),
            ]
            for claim in deposit.results["claims"]
        ],
    )


def _apart(names: Iterable[str], taken: Iterable[str], prefix: str) -> list[str]:
    """The names, with a prefix on any that another column has taken."""
    names, taken = list(names), set(taken)
    for index, name in enumerate(names):
        while name in taken or name in names[:index] + names[index + 1 :]:
            name = prefix + name
        names[index] = name
    return names


TABLES: dict[str, Callable[[Deposit], Tidy]] = {"cells": cells, "claims": claims}
