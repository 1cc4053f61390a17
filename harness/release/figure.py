"""The figure of a release's numeric gates."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from harness.canonical import Json
from harness.errors import BadInput
from harness.protocol.presentation import Figure
from harness.release.observations import collect
from harness.report.drawing import BLUE, FAINT, GREY, INK, VERMILION, Drawn, NothingToShow, rows_of
from harness.report.evidence import Evidence
from verifier.admission.gates import show


def gates(canvas: Canvas, evidence: Evidence, figure: Figure) -> Drawn:
    """A row for each gate. Their units differ, so the bar is the share of its places that hold."""
    try:
        found = collect(evidence.deposit).quality()["gates"]
    except BadInput as reason:
        raise NothingToShow(str(reason)) from None
    canvas.set_figheight(0.9 + 0.21 * len(found))
    axes = canvas.subplots()
    for row, gate in enumerate(found):
        _gate(axes, row, gate)
    axes.set_xlim(0, 2.4)  # The bars end at 1, and the columns of text take the rest.
    axes.spines["bottom"].set_bounds(0, 1)
    axes.set_xticks([0, 0.5, 1], ["0", "50%", "100%"])
    rows_of(axes, [gate["name"] for gate in found])
    for x, head in ((1, "Share of places that hold"), (1.5, "Worst"), (2.04, "Required")):
        axes.text(x, -1.1, head, ha="right", va="center", color=GREY, size=8.5)
    failed = sum(not gate["ok"] for gate in found)
    return Drawn(
        f"The numeric gates of a release: {failed} of {len(found)} fail. A gate holds each of its places (a group "
        "of scenarios, or one observation) to a bound, and one place that breaks it is enough to refuse. "
        "Admission also needs two reviews and eleven gate reports, which no run can supply.",
        warning=f"The release fails {failed} of its {len(found)} numeric gates." if failed else "",
    )


def _gate(axes: Axes, row: int, gate: Json) -> None:
    known, colour = gate["figure"] is not None, BLUE if gate["ok"] else VERMILION
    held = 1 - gate["failed"] / gate["checked"] if known else 0
    axes.barh(row, 1, 0.56, color=VERMILION if gate["failed"] else FAINT)
    held = min(held, 0.98) if gate["failed"] else held  # One failure in thousands must still show.
    axes.barh(row, held, 0.56, color=BLUE if gate["ok"] else "#a9cde2")
    worst = show(gate["figure"], gate["required"])[:10] if known else "none"
    bound = f"{'≥' if gate['bound'] == 'at least' else '≤'} {gate['required']:,g}"
    for x, text, ink in (
        (1.5, worst, INK),
        (2.04, bound, GREY),
        (2.4, "holds" if gate["ok"] else "fails", colour),
    ):
        axes.text(x, row, text.replace("-", "−"), ha="right", va="center", color=ink, size=8.5)
