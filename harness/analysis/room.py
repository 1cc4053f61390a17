"""Whether a claim's arms have room to differ, judged on the cells of a rehearsal."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from harness.analysis.rows import CellRow, seen_by
from harness.protocol.model import Protocol

NEAR = 0.05
"""A mean within this share of a measure's range from one end is at that end."""
Lack = Literal["no values", "ceiling", "floor", "tied"]


@dataclass(frozen=True)
class Room:
    means: dict[str, float | None]
    """By arm, in the claim's order."""
    lack: Lack | None
    """Why the arms cannot differ. None if they do, or if the claim is about one arm."""


def room(protocol: Protocol, name: str, rows: Sequence[CellRow]) -> Room:
    claim = protocol.claims[name]
    measure = protocol.measures[claim.measure]
    values: dict[str, dict[int, float]] = {arm: {} for arm in claim.arms}
    for row in seen_by(rows, protocol.groups[claim.group] if claim.group else None, measure.of):
        if row.arm in values and (value := row.value(claim.measure)) is not None:
            values[row.arm][row.repetition] = value
    means = {arm: fmean(cells.values()) if cells else None for arm, cells in values.items()}
    return Room(means, _lack(list(values.values()), measure.limits))


def _lack(arms: list[dict[int, float]], limits: tuple[float, float] | None) -> Lack | None:
    if not all(arms):
        return "no values"
    if len(arms) == 1:
        return None
    means = [fmean(cells.values()) for cells in arms]
    if limits:
        low, high = limits
        if min(means) >= high - NEAR * (high - low):
            return "ceiling"
        if max(means) <= low + NEAR * (high - low):
            return "floor"
    return "tied" if all(cells == arms[0] for cells in arms) else None
