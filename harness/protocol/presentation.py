"""What a protocol asks its report to show. None of it changes a number."""

from collections.abc import Collection
from typing import Literal

from harness.protocol.base import FieldError, Place, Spec
from harness.text import choices

FIGURES = {
    "forest": "harness.report.plots:forest",
    "dots": "harness.report.plots:dots",
    "tradeoff": "harness.report.plots:tradeoff",
    "crossover": "harness.report.plots:crossover",
    "factorial": "harness.report.plots:factorial",
    "standout": "harness.memory.recommend_figure:standout",
    "timeline": "harness.workloads.ledger.figures:timeline",
    "carriage": "harness.workloads.ledger.figures:carriage",
    "gates": "harness.release.figure:gates",
}
"""The function that draws each kind of figure. It is imported only when that figure is drawn."""
FIGURE_OF_OPTION = {"standout": "standout"}
"""A report that lists no figures also gets these, each if some channel has that option."""


class Figure(Spec):
    kind: Literal[tuple(FIGURES)]  # type: ignore[valid-type]
    measure: str | None = None
    """By default, the first claim's. A `forest` keeps only the claims about it."""
    against: str | None = None
    """The measure on the other axis of a `tradeoff`: by default, `tokens`."""
    factor: str | None = None
    """The factor along the axis of a `crossover`."""
    arms: list[str] | None = None
    """Which arms, in which order. For a `factorial`: neither, A only, B only, both."""
    caption: str = ""

    def check(self, place: Place, measures: Collection[str], arms: Collection[str]) -> None:
        named = [("measure", self.measure, measures), ("against", self.against, measures)]
        for field, name, known in named + [("arms", arm, arms) for arm in self.arms or ()]:
            if name is not None and name not in known:
                raise FieldError(
                    (*place, field), f"names {name}, which is not defined; {choices(name, known)}"
                )
        if self.kind == "factorial" and self.arms and len(self.arms) != 4:
            raise FieldError((*place, "arms"), "must name four arms: neither, A only, B only and both")


class Published(Spec):
    """Someone else's result, shown apart from the study's own and never used in its analysis."""

    credit: str
    url: str | None = None
    results: list[str]
