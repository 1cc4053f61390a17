"""The ledger's figures: when each cell's context was edited, and what reached its answers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from harness.analysis.derived import Sets
from harness.canonical import Json
from harness.deposit.launches import Attempt
from harness.protocol.presentation import Figure
from harness.report import drawing
from harness.report.drawing import BLUE, FAINT, VERMILION, Drawn, NothingToShow, short
from harness.report.evidence import Evidence
from harness.workloads.ledger.stalls import story

MOST_CELLS = 100
"""Shared equally among the arms."""
ROW_INCHES = 0.135
_CARRIAGES: dict[str, tuple[str, Json]] = {
    "raw": ("visible raw", {"marker": "s", "color": BLUE, "ms": 4.4, "mew": 0}),
    "brief": ("in a brief", {"marker": "D", "color": "#009e73", "ms": 3.8, "mew": 0}),
    "recoverable": ("recoverable", {"marker": "o", "color": "#e69f00", "ms": 4.6, "mew": 0}),
    "absent": ("absent", {"marker": "v", "color": "#a4a8ad", "ms": 3.2, "mew": 0}),
}
_MISSED: Json = {"mfc": "white", "mew": 0.7}
_STOPPED: Json = {"marker": "X", "color": VERMILION, "ms": 6, "mew": 0}


def timeline(canvas: Canvas, evidence: Evidence, figure: Figure) -> Drawn:
    cells, omitted = _cells(evidence, figure)
    courses = {
        arm: [_course(evidence.deposit.events(each)) for each in attempts] for arm, attempts in cells.items()
    }
    if not (longest := max((steps for each in courses.values() for _, steps, _ in each), default=0)):
        raise NothingToShow("no cell has a task in steps")
    actions = sorted({action for each in courses.values() for *_, edits in each for action in edits})
    looks: Json = {
        action: drawing.look(2 * index) | {"ms": 3.6, "mew": 0} for index, action in enumerate(actions)
    }
    panels = _panels(canvas, cells)
    for axes, (arm, attempts) in zip(panels, cells.items(), strict=True):
        for row, (attempt, (reached, _, edits)) in enumerate(zip(attempts, courses[arm], strict=True)):
            axes.plot([0, reached], [row, row], color=FAINT, lw=3.2, solid_capstyle="butt")
            for action, places in edits.items():
                axes.plot(places, [row] * len(places), ls="", **looks[action])
            if attempt.state != "completed":
                axes.plot(reached + 1, row, **_STOPPED)
                told = story(list(evidence.deposit.events(attempt)))
                label = ": ".join(filter(None, (attempt.state, told and told.headline)))
                axes.text(reached + 1 + longest / 70, row, label, size=8, va="center")
    panels[-1].set(xlim=(0, longest + 1.5), xlabel="Stage")
    panels[-1].xaxis.set_major_locator(MaxNLocator(9, steps=[1, 2, 4, 8, 10], integer=True))
    stopped = any(attempt.state != "completed" for attempts in cells.values() for attempt in attempts)
    _legend(canvas, looks | ({"stopped short": _STOPPED} if stopped else {}))
    return Drawn(
        "A row for each graded cell, by repetition. Its bar runs to the last stage that it was given, and each mark "
        f"is an edit of its context. Edits between the same two stages are spread across that gap.{omitted}"
    )


def _course(events: Iterable[Json]) -> tuple[int, int, dict[str, list[float]]]:
    """The steps reached, the steps in all, and where each kind of edit fell among them."""
    between: list[list[str]] = [[]]
    steps = 0
    for event in events:
        if event["type"] == "progress":
            between, steps = [*between, []], max(steps, event["steps"], len(between))
        elif event["type"] == "edit":
            between[-1].append(str(event["action"]))
    places = defaultdict(list)
    for step, actions in enumerate(between):
        for index, action in enumerate(actions):
            places[action].append(step + (index + 1) / (len(actions) + 1))
    return len(between) - 1, steps, places


def carriage(canvas: Canvas, evidence: Evidence, figure: Figure) -> Drawn:
    """The facts of a `carriage` measure, of every carriage and not only the one that it counts."""
    measures, sets = evidence.protocol.measures, Sets(evidence.deposit)
    name = figure.measure or next((name for name in measures if measures[name].carriage), "")
    if name not in measures or not measures[name].carriage:
        raise NothingToShow("it needs a carriage measure")
    cells, omitted = _cells(evidence, figure)
    scored = {row.cell for arm in cells for row in evidence.rows[arm] if row.value(name) is not None}
    grids = {}
    for attempt in chain.from_iterable(cells.values()):
        if attempt.cell in scored:
            grids[attempt.cell] = sets.regraded(attempt.cell).carried(measures[name])
    if not (facts := sorted({fact for grid in grids.values() for fact in grid})):
        raise NothingToShow("no cell reached these questions")
    panels = _panels(canvas, cells)
    for axes, attempts in zip(panels, cells.values(), strict=True):
        marks = defaultdict(list)
        for row, attempt in enumerate(attempts):
            if attempt.cell not in grids:
                axes.text(-0.2, row, f"no score ({attempt.state})", size=8, color=VERMILION, va="center")
            for fact, (how, outcome) in grids.get(attempt.cell, {}).items():
                marks[how, outcome == "correct"].append((facts.index(fact), row))
        for (how, correct), places in marks.items():
            axes.plot(*zip(*places, strict=True), ls="", **_CARRIAGES[how][1] | ({} if correct else _MISSED))
    named = range(0, len(facts), len(facts) // 41 + 1)
    panels[-1].set_xticks(named, [short(facts[at], 14) for at in named], rotation=90, size=8)
    panels[-1].set_xlim(-0.7, len(facts) - 0.3)
    _legend(canvas, dict(_CARRIAGES.values()))
    return Drawn(
        "A row for each graded cell, by repetition, and a column for each question. A mark’s shape and colour give "
        "its carriage: where the expected value stood at the request that answered. It was visible raw in an original "
        "message; in a brief, the short text that replaced some messages; recoverable, inside a fold that a tool "
        "could open; or absent. A mark is filled if the answer was correct, and "
        f"hollow if not. Carriage does not show how a value reached the answer.{omitted}"
    )


def _cells(evidence: Evidence, figure: Figure) -> tuple[dict[str, list[Attempt]], str]:
    """The graded cells to draw, by arm, and a sentence about any that there is no room for."""
    graded = {arm: found for arm in drawing.arms_of(evidence, figure) if (found := evidence.graded(arm))}
    if not graded:
        raise NothingToShow("no cell was graded")
    most = max(1, MOST_CELLS // len(graded))
    too_many = any(len(attempts) > most for attempts in graded.values())
    omitted = f" Only the first {most} of each arm are drawn." if too_many else ""
    return {arm: attempts[:most] for arm, attempts in graded.items()}, omitted


def _panels(canvas: Canvas, cells: dict[str, list[Attempt]]) -> Sequence[Axes]:
    rows = [len(attempts) for attempts in cells.values()]
    canvas.set_figheight(0.9 + 0.3 * len(rows) + ROW_INCHES * sum(rows))
    panels: list[Axes] = list(
        canvas.subplots(len(rows), sharex=True, squeeze=False, height_ratios=rows)[:, 0]
    )
    for axes, arm, count in zip(panels, cells, rows, strict=True):
        axes.set_yticks(range(count), [attempt.cell.rpartition("-")[2] for attempt in cells[arm]], size=8)
        axes.set_ylim(count - 0.3, -0.7)
        axes.set_title(short(arm), pad=3)
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.tick_params(bottom=axes is panels[-1], left=False)
    return panels


def _legend(canvas: Canvas, looks: dict[str, Any]) -> None:
    if looks:
        drawing.legend(canvas, [Line2D([], [], ls="", **look) for look in looks.values()], list(looks))
