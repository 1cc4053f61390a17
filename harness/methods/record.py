"""What a statistical method is, and what its functions are given."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from harness.canonical import Json

Design = Literal["one arm", "paired", "independent", "factorial"]
Purpose = Literal["scores", "rates", "clusters", "equivalence", "bounded equivalence"]


class Samples(NamedTuple):
    """A claim's values: already paired, clustered and on the scale that it is tested on."""

    arms: Sequence[Sequence[float]]
    level: float = 0.95
    tasks: Sequence[str] = ()
    """The task of each of the first arm's cells."""
    margin: float = math.inf
    term: str = ""
    span: float = math.inf
    """The width of the measure's range."""
    totals: Sequence[Sequence[float]] = ()
    sizes: Sequence[int] = ()
    """Where tasks are weighted by cell: each side's sum in each task, and how many cells each task has."""

    @property
    def a(self) -> Sequence[float]:
        return self.arms[0]

    @property
    def b(self) -> Sequence[float]:
        return self.arms[1]


class PlannedTest(NamedTuple):
    """A claim's test before any cell has run, with what the plan assumes."""

    sizes: Sequence[int]
    """The units in each sample. Pairs make one sample."""
    alpha: float
    expect: str | None
    direction: int = 1
    """The sign of an effect that would support the claim."""
    effect: float = 0.0
    """The assumed effect, which is positive when it goes in that direction."""
    se: float = 0.0
    """The standard error of a score or of a factorial term."""
    base_rate: float = 0.5
    term: str = ""
    span: float = math.inf
    margin: float = math.inf

    def rate(self, effect: float) -> float:
        """The arm's true rate, if it differs from the base rate by `effect`."""
        return min(1.0, max(0.0, self.base_rate + self.direction * effect))


@dataclass(frozen=True, kw_only=True)
class Method:
    words: str
    """Its name in a report."""
    design: Design
    estimator: Callable[..., Json]
    """What `harness.estimate` calls. Each parameter's annotation, from `inputs`, says how to check it."""
    test: Callable[[Samples], Json]
    """A claim's `estimate`, `low` and `high`, and with `has_p` its `p`. A `reason` explains any that is None."""
    inverted: Callable[[Samples], tuple[float | None, float | None]] | None = None
    """The limits of what its test would not reject, if those are not the `low` and `high` of `test`."""
    least_p: Callable[[PlannedTest], float] = lambda planned: float(min(planned.sizes) < 2)
    """The smallest p that any data could give; without a p-value, the least 1 − level that could decide."""
    power: Callable[[PlannedTest, float], float]
    """The chance of the expected verdict, given the true effect; for equivalence, given the margin."""
    binary: bool = False
    has_p: bool = True
    exact: bool = False
    """Whether p comes from counting and the interval from a formula, so that the two can disagree."""
    equivalence: bool = False
    clusters_itself: bool = False
    by_task: str | None = None
    """For a binary method, the one that takes its place once tasks are the units. Without one it cannot cluster."""
    when_large: str | None = None
    """A quick method that agrees with it on large samples, for simulations."""
    by_cell: bool = True
    """Whether its tasks can be weighted by their cells."""
    needs_range: bool = False
    centre: Literal["mean", "median", "share"] = "mean"
    """What it estimates of an arm. Only a mean has a log scale."""
    default_for: tuple[Purpose, ...] = ()
    """When a claim or an import that names no method takes this one. Locks depend on it, so it never changes."""
