"""Which figures a report has, and their files."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pkgutil import resolve_name

import matplotlib
from matplotlib.figure import Figure as Canvas

from harness.canonical import Json
from harness.protocol.presentation import FIGURE_OF_OPTION, FIGURES, Figure
from harness.report import words
from harness.report.drawing import GREY, STYLE, WIDTH, Drawn, NothingToShow
from harness.report.evidence import Evidence

_UNDATED: dict[str, Json] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@dataclass(frozen=True)
class Plate:
    """A figure as the page prints it: drawn, saved and captioned."""

    name: str
    caption: str
    files: dict[str, bytes] = field(default_factory=dict)
    """By extension. Empty if the figure could not be drawn, and then the caption says why."""
    slider: Json | None = None
    warning: str = ""


def plates(evidence: Evidence) -> list[Plate]:
    chosen = evidence.protocol.figures or _default_figures(evidence)
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph |Matplotlib currently does not support|constrained_layout")
        return [_plate(f"{index}-{figure.kind}", evidence, figure) for index, figure in enumerate(chosen, 1)]


def _default_figures(evidence: Evidence) -> Iterator[Figure]:
    protocol = evidence.protocol
    if protocol.claims:
        yield Figure(kind="forest")
    if protocol.measures:
        yield Figure(kind="dots")
    if evidence.cost and (scores := [name for name in evidence.scores if name != evidence.cost]):
        yield Figure(kind="tradeoff", measure=scores[0])
    if any(claim.factorial for claim in protocol.claims.values()):
        yield Figure(kind="factorial")
    elif any(arm.levels for arm in protocol.arms.values()):
        yield Figure(kind="crossover")
    options = {option for arm in protocol.arms.values() for channel in arm.channels for option in channel}
    yield from (Figure(kind=kind) for option, kind in FIGURE_OF_OPTION.items() if option in options)


def _plate(name: str, evidence: Evidence, figure: Figure) -> Plate:
    """A figure that fails is said to have failed. It must not cost a finished study its report."""
    try:
        canvas = Canvas(figsize=(WIDTH, 3.4), layout="constrained")
        drawn: Drawn = resolve_name(FIGURES[figure.kind])(canvas, evidence, figure)
        if evidence.protocol.rehearsal:
            canvas.supxlabel(words.REHEARSAL, x=0.995, ha="right", size=8, color=GREY, style="italic")
        files = {kind: _saved(canvas, kind) for kind in _UNDATED}
        caption = f"{figure.caption} {drawn.caption}".strip()
        return Plate(name, caption, files, drawn.slider and drawn.slider(), drawn.warning)
    except NothingToShow as reason:
        return Plate(name, f"The {figure.kind} figure has nothing to show: {reason}.")
    except Exception as error:
        return Plate(name, f"The {figure.kind} figure could not be drawn ({type(error).__name__}).")


def _saved(canvas: Canvas, kind: str) -> bytes:
    file = io.BytesIO()
    canvas.savefig(file, format=kind, dpi=200, metadata=_UNDATED[kind])
    canvas.set_layout_engine("none")  # Laid out once, so that every format has the same geometry.
    return file.getvalue()
