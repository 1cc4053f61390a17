"""The look that all figures share, and the few strokes that several of them use."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter

from harness.analysis.estimators import estimate
from harness.canonical import Json
from harness.protocol.presentation import Figure
from harness.report.evidence import Evidence
from harness.text import printable

WIDTH = 6.0
"""Inches: the text width of a paper."""
INK, GREY, FAINT = "#1d2126", "#666c73", "#e6e6e3"
BLUE, VERMILION = "#0072b2", "#d55e00"
_COLOURS = (BLUE, VERMILION, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
"""Okabe and Ito's palette, without its yellow. Colour never carries a meaning alone."""
_MARKERS = "os^Dv<>PX"
MOST_VECTOR_DOTS = 1_500
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "grid.color": FAINT,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "prereg-harness",
    "pdf.fonttype": 42,
}


class NothingToShow(Exception):
    """The deposit has nothing for this figure to show. The message says what is lacking."""


class Drawn(NamedTuple):
    caption: str
    slider: Callable[[], Json] | None = None
    """What the page's slider needs. It is called once the figure is laid out."""
    warning: str = ""
    """A finding of the figure that no claim carries, and that the first screen must not hide."""


def short(name: str, most: int = 28) -> str:
    """A name on one line, fit for XML. A long one loses its middle, as names tend to differ at the ends."""
    line = re.sub("[\ufffe\uffff]", "\ufffd", " ".join(printable(name).split()))
    return line if len(line) <= most else f"{line[: most // 2]}…{line[1 - most // 2 :]}"


def look(index: int) -> Json:
    """A series' colour and marker. The pair does not repeat for 63 series."""
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def arms_of(evidence: Evidence, figure: Figure) -> list[str]:
    return list(dict.fromkeys(figure.arms or evidence.protocol.arms))


def measure_of(evidence: Evidence, figure: Figure) -> str:
    """The figure's measure, or else the first claim's. Some cell must have a value for it."""
    measure = figure.measure or next(iter(evidence.measures), None)
    if measure is None or not any(evidence.values(arm, measure) for arm in arms_of(evidence, figure)):
        raise NothingToShow("no cell has a value")
    return measure


def axis_label(evidence: Evidence, measure: str) -> str:
    estimated = evidence.protocol.rehearsal and evidence.protocol.measures[measure].sum == "tokens"
    return short(evidence.label(measure), 48) + (" (estimated)" if estimated else "")


def rows_of(axes: Axes, names: Sequence[str]) -> None:
    """A named row for each, from the top."""
    axes.set_yticks(range(len(names)), [short(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def plain_ticks() -> FuncFormatter:
    return FuncFormatter(lambda value, _: f"{value:,.10g}".replace("-", "−"))


def legend(canvas: Canvas, handles: Sequence[Any], names: Sequence[str]) -> None:
    """Above the axes, in room of its own."""
    labels = [short(name, 22) for name in names]
    columns = max(1, min(len(labels), 76 // (max(map(len, labels)) + 7)))
    canvas.set_figheight(canvas.get_figheight() + 0.2 * math.ceil(len(labels) / columns))
    canvas.legend(
        handles, labels, loc="outside upper center", ncols=columns, handletextpad=0.4, columnspacing=1.4
    )


def scattered(count: int) -> list[float]:
    """Offsets across a row, evenly mixed and always the same."""
    return [((0.5 + index * 0.6180339887) % 1 - 0.5) * 0.6 for index in range(count)]


def packed(samples: Sequence[Sequence[float]]) -> list[list[tuple[float, float]]] | None:
    """For few distinct values, a place for each dot such that ties form a block that can be counted."""
    levels = sorted({value for sample in samples for value in sample})
    counts = [Counter(sample) for sample in samples]
    most = max(count for tally in counts for count in tally.values())
    span = levels[-1] - levels[0] or 1.0
    gap = min((b - a for a, b in pairwise(levels)), default=span)
    if gap < span / 12:
        return None
    depth = max(3, math.ceil(math.sqrt(most / 3)))
    step = min(span / 46, 0.7 * gap / math.ceil(most / depth))

    def place(value: float, index: int, count: int) -> tuple[float, float]:
        """A block is `depth` dots high, and centred on its value and on its row."""
        column, row = divmod(index, depth)
        columns, rows = math.ceil(count / depth), min(count, depth)
        return value + (column - (columns - 1) / 2) * step, (row - (rows - 1) / 2) * 0.6 / depth

    return [
        [place(value, i, count) for value, count in tally.items() for i in range(count)] for tally in counts
    ]


def mean_and_reach(evidence: Evidence, arm: str, measure: str) -> tuple[float, float, float]:
    """An arm's mean, and how far its interval reaches below and above. NaN, which draws nothing, if empty."""
    if not (values := evidence.values(arm, measure)):
        return math.nan, 0, 0
    level = evidence.protocol.analysis.level
    if evidence.protocol.measures[measure].limits == (0, 1) and set(values) <= {0, 1}:
        found = estimate("wilson", successes=int(sum(values)), n=len(values), level=level)
    else:
        found = estimate("mean", values=values, level=level)
    mean = found["estimate"]
    if found["low"] is None:
        return mean, 0, 0
    return mean, max(0, mean - found["low"]), max(0, found["high"] - mean)
