"""The figures that suit any study. Each draws on a blank canvas, and returns its caption."""

import math
import textwrap
from collections import defaultdict

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from harness.analysis.decisive import shown
from harness.canonical import Json
from harness.numerals import cell_value
from harness.protocol.claims import CORNERS
from harness.protocol.presentation import Figure
from harness.report import drawing, words
from harness.report.drawing import BLUE, FAINT, GREY, INK, VERMILION, Drawn, NothingToShow, short
from harness.report.evidence import Evidence
from harness.text import some

MOST_CLAIMS = 40
_VERDICTS = {"supported": (BLUE, "o"), "equivalent": (BLUE, "s"), "contradicted": (VERMILION, "X")}


def forest(canvas: Canvas, evidence: Evidence, figure: Figure) -> Drawn:
    """A panel for each status, measure and scale, since only those claims share an axis."""
    arms = set(drawing.arms_of(evidence, figure))
    entries = [
        e for e in evidence.claims if figure.measure in (None, e["measure"]) and arms >= e["arms"].keys()
    ]
    panels: dict[tuple[str, str, str], list[Json]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry["status"])[:MOST_CLAIMS]:
        compared = "ratio" if entry["scale"] == "log" else "difference"
        alone = "geometric mean" if entry["scale"] == "log" else "one arm"
        design = evidence.protocol.claims[entry["id"]].kind.design
        unit = {"factorial": "log odds", "one arm": alone}.get(design, compared)
        panels[entry["status"], entry["measure"], unit].append(entry)
    if not any(entry["estimate"] is not None for entry in entries):
        raise NothingToShow("no claim has an estimate")
    heights = [len(panel) for panel in panels.values()]
    canvas.set_figheight(0.2 + 0.72 * len(heights) + 0.25 * sum(heights))
    canvas.set_layout_engine("constrained", h_pad=0.09, hspace=0)
    grid = canvas.subplots(len(panels), squeeze=False, height_ratios=heights)
    for (axes,), ((status, measure, unit), panel) in zip(grid, panels.items(), strict=True):
        apart = "" if status == "confirmatory" else f"{status.capitalize()} · "
        title = textwrap.fill(f"{apart}{short(evidence.label(measure), 72)} · {unit}", 56)
        axes.set_title(title, color=GREY, size=8.5, pad=3)
        canvas.set_figheight(canvas.get_figheight() + 0.15 * title.count("\n"))
        _intervals(axes, [entry | shown(entry, evidence.protocol.analysis.level) for entry in panel])
    band = " A band is a margin of equivalence." if any(entry["margin"] for entry in entries) else ""
    more = f" Only the first {MOST_CLAIMS} claims are drawn." if len(entries) > MOST_CLAIMS else ""
    if evidence.protocol.rules.intervals == "decisive":
        return Drawn(
            "Each claim’s estimate, with the values that its test does not rule out once its family is allowed for. "
            "The vertical stroke is the value that it is tested against. Where there is no line, the test rules "
            f"out nothing.{band}{more}"
        )
    return Drawn(
        f"Each claim’s estimate with its {words.level(evidence.protocol)} interval. The vertical stroke is the value "
        "that it is tested against. Intervals are not adjusted for multiple tests, so one can miss the stroke "
        f"while its claim stays inconclusive.{band}{more}"
    )


def _intervals(axes: Axes, entries: list[Json]) -> None:
    log = entries[0]["scale"] == "log"
    for row, entry in enumerate(entries):
        colour, marker = _VERDICTS.get(entry["verdict"], (GREY, "o"))
        if (null := words.null_value(entry)) is not None:
            axes.plot([null, null], [row - 0.5, row + 0.5], color=INK, lw=0.8)
        if margin := entry["margin"]:
            axes.fill_betweenx([row - 0.4, row + 0.4], 1 / margin if log else -margin, margin, color=FAINT)
        if entry["low"] is not None and entry["high"] is not None:
            axes.plot([entry["low"], entry["high"]], [row, row], color=colour, lw=1.6)
        if entry["estimate"] is not None:
            fill = colour if entry["verdict"] in _VERDICTS else "white"
            axes.plot(entry["estimate"], row, marker=marker, color=colour, mfc=fill, ms=6)
        verdict = entry["verdict"] or words.DESCRIPTIVE
        axes.text(
            1.02, row, verdict, transform=axes.get_yaxis_transform(), va="center", color=colour, size=8.5
        )
    low, high = axes.dataLim.intervalx
    if log and 0 < low * 4 < high:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < low * 100 else (1,), numticks=7))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(drawing.plain_ticks())
    axes.tick_params(axis="x", labelsize=8)
    drawing.rows_of(axes, [entry["id"] for entry in entries])


def dots(canvas: Canvas, evidence: Evidence, figure: Figure) -> Drawn:
    arms, measure = drawing.arms_of(evidence, figure), drawing.measure_of(evidence, figure)
    samples = [evidence.values(arm, measure) for arm in arms]
    blocks = drawing.packed(samples)
    places = blocks or [list(zip(each, drawing.scattered(len(each)), strict=True)) for each in samples]
    xs, ys = zip(*((x, row + y) for row, each in enumerate(places) for x, y in each), strict=True)
    canvas.set_figheight(min(0.9 + 0.36 * len(arms), 40))
    axes, many = canvas.subplots(), len(xs) > drawing.MOST_VECTOR_DOTS
    axes.hlines(range(len(arms)), 0, 1, transform=axes.get_yaxis_transform(), color=FAINT, lw=0.6, zorder=0)
    axes.plot(xs, ys, "o", ms=1.5 if many else 4, mew=0, color=BLUE, alpha=0.75, rasterized=many)
    means = [math.fsum(each) / len(each) if each else math.nan for each in samples]
    axes.plot(means, range(len(arms)), "|", ms=19, mew=1.6, color=INK)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if blocks:
        ticks = {*(v for each in samples for v in each), *(evidence.protocol.measures[measure].limits or ())}
        if max(ticks) - min(ticks) <= 12 and all(tick % 1 == 0 for tick in ticks):
            ticks.update(range(int(min(ticks)), int(max(ticks))))
        axes.set_xticks(sorted(ticks))
    axes.xaxis.set_major_formatter((lambda value, _: cell_value(value)) if blocks else drawing.plain_ticks())
    axes.set_xlabel(drawing.axis_label(evidence, measure))
    drawing.rows_of(axes, arms)
    ties = " Cells with equal values are packed together." if blocks else ""
    return Drawn(f"Each dot is one graded cell, and the stroke is its arm’s mean.{ties}")


def tradeoff(canvas: Canvas, evidence: Evidence, figure: Figure) -> Drawn:
    measure, against = drawing.measure_of(evidence, figure), figure.against or evidence.cost or "tokens"
    chosen = drawing.arms_of(evidence, figure)
    arms = [arm for arm in chosen if evidence.values(arm, measure) and evidence.values(arm, against)]
    if not arms:
        raise NothingToShow(f"no arm has values for both {measure} and {against}")
    axes, handles = canvas.subplots(), []
    points = {}
    for index, arm in enumerate(arms):
        x, left, right = drawing.mean_and_reach(evidence, arm, against)
        y, below, above = drawing.mean_and_reach(evidence, arm, measure)
        points[arm] = x, y
        look = drawing.look(index)
        axes.errorbar(x, y, [[below], [above]], [[left], [right]], color=look["color"], lw=0.8, alpha=0.55)
        handles += axes.plot(x, y, ls="", ms=7, mec="white", mew=0.6, zorder=3, **look)
    axes.set(xlabel=drawing.axis_label(evidence, against), ylabel=drawing.axis_label(evidence, measure))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(drawing.plain_ticks())
    axes.grid(lw=0.6)
    drawing.legend(canvas, handles, arms)
    hidden = "".join(f" The marks of {some(each)} overlap." for each in _overlapping(axes, points))
    measures = evidence.protocol.measures
    best = _frontier(points) if measures[against].is_cost and not measures[measure].is_cost else []
    if best:
        xs, ys = zip(*(points[arm] for arm in best), strict=True)
        right = axes.get_xlim()[1]
        axes.step(
            [*xs, right], [*ys, ys[-1]], where="post", color=GREY, lw=1, ls="--", zorder=1, scalex=False
        )
    frontier = (
        f" The dashed line is the frontier: no arm scores more for less than {some(best)}." if best else ""
    )
    return Drawn(f"Each arm’s mean on both measures, {_descriptive(evidence)}{frontier}{hidden}")


def _frontier(points: dict[str, tuple[float, float]]) -> list[str]:
    """The arms that no other matches on cost and score and beats on one, cheapest first."""
    kept: list[str] = []
    for arm in sorted(points, key=lambda arm: (points[arm][0], -points[arm][1])):
        if not kept or points[arm][1] > points[kept[-1]][1] or points[arm] == points[kept[-1]]:
            kept.append(arm)
    return kept


def _overlapping(axes: Axes, points: dict[str, tuple[float, float]]) -> list[list[str]]:
    """Groups of arms so close that one mark hides much of another."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    mark_width, mark_height = (right - left) / 100, (top - bottom) / 50
    groups: dict[tuple[float, float], list[str]] = defaultdict(list)
    for arm, (x, y) in points.items():
        near = ((a, b) for a, b in groups if abs(x - a) < mark_width and abs(y - b) < mark_height)
        groups[next(near, (x, y))].append(arm)
    return [arms for arms in groups.values() if len(arms) > 1]


def crossover(canvas: Canvas, evidence: Evidence, figure: Figure) -> Drawn:
    levels = {arm: evidence.protocol.arms[arm].levels for arm in drawing.arms_of(evidence, figure)}
    factor = figure.factor or next((name for each in levels.values() for name in each if name != "arm"), "")
    lines: dict[str, dict[str, str]] = defaultdict(dict)
    for arm, each in levels.items():
        if factor in each:
            other_levels = ", ".join(level for name, level in each.items() if name != factor)
            lines[other_levels or factor][each[factor]] = arm
    if not lines:
        raise NothingToShow("no arm has a level of the factor")
    _lines(canvas, evidence, drawing.measure_of(evidence, figure), lines).set_xlabel(short(factor))
    return Drawn(f"Each arm’s mean at each level of {factor}, {_descriptive(evidence)}")


def factorial(canvas: Canvas, evidence: Evidence, figure: Figure) -> Drawn:
    """The four arms are the figure's, in the order of `CORNERS`, or else the first factorial claim's."""
    claims = [claim for claim in evidence.protocol.claims.values() if claim.factorial]
    arms = figure.arms or (claims[0].arms if claims else [])
    if len(arms) != len(CORNERS):
        raise NothingToShow("it needs a factorial claim, or four arms")
    neither, a, b, both = arms
    chosen = figure.model_copy(update={"measure": figure.measure or (claims[0].measure if claims else None)})
    sides = f"without {a}", f"with {a}"
    lines = {
        f"without {b}": dict(zip(sides, (neither, a), strict=True)),
        f"with {b}": dict(zip(sides, (b, both), strict=True)),
    }
    measure = drawing.measure_of(evidence, chosen)
    axes = _lines(canvas, evidence, measure, lines)
    axes.update_datalim([(0, limit) for limit in evidence.protocol.measures[measure].limits or ()])
    axes.autoscale_view(scalex=False)
    return Drawn(f"The four arms’ means ({neither}, {a}, {b} and {both}), {_descriptive(evidence)}")


def _lines(canvas: Canvas, evidence: Evidence, measure: str, lines: dict[str, dict[str, str]]) -> Axes:
    """Each line maps places along the axis to arms. Lines stand a little apart, so that none hides another."""
    places = list(dict.fromkeys(place for line in lines.values() for place in line))
    axes, handles = canvas.subplots(), []
    for index, line in enumerate(lines.values()):
        shift = (index - (len(lines) - 1) / 2) * min(0.04, 0.4 / len(lines))
        xs = [x + shift for x, place in enumerate(places) if place in line]
        means = [drawing.mean_and_reach(evidence, line[place], measure) for place in places if place in line]
        ys, *reach = zip(*means, strict=True)
        handles.append(axes.errorbar(xs, ys, reach, lw=1.4, elinewidth=0.8, **drawing.look(index))[0])
    axes.set_xticks(
        range(len(places)), [short(place, max(6, 64 // len(places))) for place in places], color=INK
    )
    axes.set(xlim=(-0.4, len(places) - 0.6), ylabel=drawing.axis_label(evidence, measure))
    axes.yaxis.set_major_formatter(drawing.plain_ticks())
    axes.grid(axis="y", lw=0.6)
    drawing.legend(canvas, handles, list(lines))
    return axes


def _descriptive(evidence: Evidence) -> str:
    return f"with {words.level(evidence.protocol)} intervals. These describe the arms; only the claims test them."
