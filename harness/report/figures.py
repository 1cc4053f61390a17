"""Which figures a report has, and their files. `KINDS` holds the function that draws each kind."""

import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import matplotlib
from matplotlib.figure import Figure as Canvas

from harness.canonical import Json
from harness.protocol.presentation import Figure
from harness.report import plots, shedding, words
from harness.report.drawing import GREY, STYLE, WIDTH, Drawn, Nothing
from harness.report.evidence import Evidence
from harness.report.gates import gates

KINDS: dict[str, Callable[[Canvas, Evidence, Figure], Drawn]] = {
    "forest": plots.forest,
    "dots": plots.dots,
    "tradeoff": plots.tradeoff,
    "crossover": plots.crossover,
    "factorial": plots.factorial,
    "standout": plots.standout,
    "timeline": shedding.timeline,
    "carriage": shedding.carriage,
    "gates": gates,
}
_UNDATED: dict[str, Json] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@dataclass(frozen=True)
class Plate:
    name: str
    caption: str
    files: dict[str, bytes] = field(default_factory=dict)
    """By extension. Empty if the figure could not be drawn, and then the caption says why."""
    slider: Json | None = None
    warning: str = ""


def plates(evidence: Evidence) -> list[Plate]:
    chosen = evidence.protocol.figures or _sensible(evidence)
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph |Matplotlib currently does not support|constrained_layout")
        return [_plate(f"{index}-{figure.kind}", evidence, figure) for index, figure in enumerate(chosen, 1)]


def _sensible(evidence: Evidence) -> Iterator[Figure]:
    protocol = evidence.protocol
    if protocol.claims:
        yield Figure(kind="forest")
    if protocol.measures:
        yield Figure(kind="dots")
    if "tokens" in protocol.measures and evidence.measures[0] != "tokens":
        yield Figure(kind="tradeoff")
    if any(claim.factorial for claim in protocol.claims.values()):
        yield Figure(kind="factorial")
    elif any(arm.levels for arm in protocol.arms.values()):
        yield Figure(kind="crossover")
    if any("standout" in channel for arm in protocol.arms.values() for channel in arm.channels):
        yield Figure(kind="standout")


def _plate(name: str, evidence: Evidence, figure: Figure) -> Plate:
    """A figure that fails is said to have failed. It must not cost a finished study its report."""
    try:
        if figure.kind not in KINDS:
            raise Nothing("this version of the harness has no such figure")
        canvas = Canvas(figsize=(WIDTH, 3.4), layout="constrained")
        drawn = KINDS[figure.kind](canvas, evidence, figure)
        if evidence.protocol.rehearsal:
            canvas.supxlabel(words.REHEARSAL, x=0.995, ha="right", size=8, color=GREY, style="italic")
        files = {kind: _saved(canvas, kind) for kind in _UNDATED}
        caption = f"{figure.caption} {drawn.caption}".strip()
        return Plate(name, caption, files, drawn.slider and drawn.slider(), drawn.warning)
    except Nothing as reason:
        return Plate(name, f"The {figure.kind} figure has nothing to show: {reason}.")
    except Exception as error:
        return Plate(name, f"The {figure.kind} figure could not be drawn ({type(error).__name__}).")


def _saved(canvas: Canvas, kind: str) -> bytes:
    file = io.BytesIO()
    canvas.savefig(file, format=kind, dpi=200, metadata=_UNDATED[kind])
    canvas.set_layout_engine("none")  # Laid out once, so that every format has the same geometry.
    return file.getvalue()
