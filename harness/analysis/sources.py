"""Where a simulation's made-up studies come from: a claim's stated assumptions, or a pilot's cells."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from harness.analysis.comparison import UsedCell, obstacle, samples_of
from harness.analysis.simulation import MadeUp, Source
from harness.methods.record import Samples
from harness.protocol.claims import Claim

Limits = tuple[float, float] | None


class Design(NamedTuple):
    """How a claim's cells and tasks follow from the study's repetitions."""

    share: float = 1.0
    """Of the repetitions, those that the claim is about."""
    tasks: int | None = None
    """None if every repetition has a task of its own."""

    def cells(self, repetitions: int) -> int:
        return max(1, round(repetitions * self.share))

    def units(self, claim: Claim, repetitions: int) -> int:
        cells = self.cells(repetitions)
        return min(cells, self.tasks or cells) if claim.clustered else cells


def stated_rates(claim: Claim, design: Design, rates: Sequence[float]) -> Source:
    """Each arm's cells are independent."""
    return _independent(claim, design, [lambda draws, n, rate=rate: draws.random(n) < rate for rate in rates])


def stated_scores(claim: Claim, design: Design, effect: float, sd: float, span: float, whole: bool) -> Source:
    """`effect` is on the scale of the test. Where a measure counts, `whole` keeps the ties that counting brings."""
    null = claim.against or 0.0
    centre = effect + (math.log(null) if null and claim.scale == "log" else null)

    def around(mean: float) -> Callable[[Any, int], Any]:
        if not whole:
            return lambda draws, n: draws.normal(mean, sd, n)
        values, chances = _whole_numbers(mean, sd)
        return lambda draws, n: draws.choice(values, n, p=chances)

    if claim.kind.design == "paired":
        differences = around(centre)
        arms = [
            lambda draws, n: differences(draws, n).clip(-span, span),
            lambda draws, n: 0 * draws.random(n),
        ]
    else:
        arms = [around(centre), around(0.0)][: len(claim.comparisons[0])]
    return _independent(claim, design, arms, span)


def _independent(
    claim: Claim, design: Design, arms: Sequence[Callable[[Any, int], Any]], span: float = math.inf
) -> Source:
    term = claim.factorial.term if claim.factorial else ""

    def source(draws: Any, repetitions: int) -> MadeUp:
        values = [arm(draws, design.units(claim, repetitions)).astype(float).tolist() for arm in arms]

        def by_then(size: int) -> Samples:
            units = design.units(claim, size)
            sides = [each[:units] for each in values]
            if claim.kind.design == "paired":
                sides = [list(side) for side in zip(*sorted(zip(*sides, strict=True)), strict=True)]
            tasks = list(map(str, range(units))) if claim.kind.clusters_itself else []
            return Samples(sides, tasks=tasks, margin=claim.scaled_margin, term=term, span=span)

        return by_then

    return source


@cache
def _whole_numbers(mean: float, sd: float) -> tuple[Any, Any]:
    """The most even spread over whole numbers that has this mean and, as nearly as they allow, this sd."""
    import numpy as np
    from scipy.optimize import least_squares
    from scipy.special import softmax

    values = np.arange(math.floor(mean - 6 * sd), math.ceil(mean + 6 * sd) + 1)
    scores = (values - mean) / sd

    def chances(shape: Any) -> Any:
        return softmax(shape[0] * scores - shape[1] * scores**2)

    fit = least_squares(
        lambda shape: [100 * chances(shape) @ scores, chances(shape) @ scores**2 - 1], [0, 0.5]
    )
    return values, chances(fit.x)


def resampled(claim: Claim, design: Design, used: Sequence[Sequence[UsedCell]], limits: Limits) -> Source:
    """A pilot's cells, drawn with replacement: pairs together, and where tasks are the unit, a task first."""
    sides = (
        [list(zip(*used, strict=True))]
        if claim.kind.design == "paired"
        else [[(c,) for c in arm] for arm in used]
    )
    by_task: list[dict[str, list[tuple[UsedCell, ...]]]] = [defaultdict(list) for _ in sides]
    for side, tasks in zip(sides, by_task, strict=True):
        for cells in side:
            tasks[cells[0].task if claim.clustered else ""].append(cells)

    def source(draws: Any, repetitions: int) -> MadeUp:
        n, arms = design.cells(repetitions), list[list[UsedCell]]()
        count = design.units(claim, repetitions) if claim.clustered else 1
        for pools in ([*tasks.values()] for tasks in by_task):
            chosen = [pools[each] for each in draws.integers(len(pools), size=count)]
            places = draws.random(n).tolist()
            drawn = [chosen[i % count][int(place * len(chosen[i % count]))] for i, place in enumerate(places)]
            for arm in zip(*drawn, strict=True):
                arms.append([UsedCell(i, str(i % count), cell.value) for i, cell in enumerate(arm)])

        def by_then(size: int) -> Samples | None:
            cells = [arm[: design.cells(size)] for arm in arms]
            return None if obstacle(claim, cells, limits) else samples_of(claim, cells, 0.95, limits)

        return by_then

    return source
