"""The `standout` figure: the rankings that the `recommend` channel made, with a slider for its cutoff."""

import math
from bisect import bisect_left

from matplotlib.figure import Figure as Canvas

from harness.canonical import Json
from harness.protocol.presentation import Figure
from harness.report import drawing
from harness.report.drawing import BLUE, GREY, Drawn, NothingToShow
from harness.report.evidence import Evidence


def standout(canvas: Canvas, evidence: Evidence, figure: Figure) -> Drawn:
    found = {arm: _rankings(evidence, arm) for arm in drawing.arms_of(evidence, figure)}
    if not (rankings := {arm: each for arm, each in found.items() if each}):
        raise NothingToShow("no ranking was made")
    ratios = [ratio for each in rankings.values() for ratio, _ in each]
    cutoffs = [
        c["standout"] for arm in rankings for c in evidence.protocol.arms[arm].channels if "standout" in c
    ]
    widest = max(2, *cutoffs, min(max(ratios), 4))
    top = min(5, math.ceil(widest * 2) / 2)  # The axis ends here, and larger ratios are drawn at its end.
    canvas.set_figheight(min(0.9 + 0.36 * len(rankings), 40))
    axes, handles = canvas.subplots(), []
    for passed, marker, colour in (True, "o", BLUE), (False, "x", GREY):
        points = [
            (min(ratio, top), row + offset)
            for row, each in enumerate(rankings.values())
            for (ratio, offered), offset in zip(each, drawing.scattered(len(each)), strict=True)
            if offered == passed
        ]
        xs, ys, many = [x for x, _ in points], [y for _, y in points], len(ratios) > drawing.MOST_VECTOR_DOTS
        handles += axes.plot(xs, ys, marker, color=colour, ms=3, mew=0.6, alpha=0.7, rasterized=many)
    left, right = min(1, *ratios) - top / 60, top + top / 60
    axes.set(xlim=(left, right), xlabel="Standout ratio")
    axes.xaxis.set_major_formatter(
        lambda value, _: f"≥ {value:g}" if top <= value < max(ratios) else f"{value:g}"
    )
    drawing.rows_of(axes, list(rankings))
    drawing.legend(canvas, handles, ["offered", "held back"])

    def slider() -> Json:
        box, steps = axes.get_position(), [step / 100 for step in range(100, round(top * 100) + 1)]
        ordered = {arm: sorted(ratio for ratio, _ in each) for arm, each in rankings.items()}
        start = min((cutoff for cutoff in cutoffs if 1 < cutoff <= top), default=1)
        return {
            "top": top,
            "start": round(start * 100) / 100,
            "box": [round(100 * edge, 2) for edge in (box.x0, box.width, 1 - box.y1, box.height)],
            "limits": [left, right],
            "arms": {
                a: (len(r), [len(r) - bisect_left(r, step) for step in steps]) for a, r in ordered.items()
            },
        }

    return Drawn(
        "Every ranking that had a candidate, at the ratio by which its best candidate stood out.", slider
    )


def _rankings(evidence: Evidence, arm: str) -> list[tuple[float, bool]]:
    """The ratio of each ranking that had a candidate, and whether anything was offered."""
    return [
        (math.inf if event["standout"] is None else event["standout"], bool(event["passed"]))
        for event in evidence.events(evidence.graded(arm), "type", "ranking")
        if event["eligible"]
    ]
