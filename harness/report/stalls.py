"""Cells that stopped short, in words: what became of the text that one needed, and which scores they lack."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from harness.analysis.carriage import stall
from harness.canonical import Json
from harness.report import words
from harness.report.evidence import Evidence

_STANDING = {
    "raw": "still in the context",
    "brief": "in a brief or a summary",
    "recoverable": "out of the context, but recoverable",
    "absent": "nowhere in the context, and not recoverable",
}


def story(events: Sequence[Json]) -> Iterator[str]:
    """Nothing, unless the cell was last given a step whose successor it never got."""
    if (found := stall(events)) is None:
        return
    yield f"Stopped at stage {found.step} of {found.steps}. The next needed the key {found.needs}."
    places = [
        f"#{each['id']} ({each.get('tool') or each.get('channel') or each['origin']})"
        for each in found.stated
    ]
    if places:
        yield f"It was stated in {words.some(places)}."
    if found.removed:
        line, edit = found.removed
        yield (
            f"The edit on line {line} of events.jsonl, by {edit['channel']} ({edit['action']}), "
            "took the last copy out of the context."
        )
    if request := found.request:
        yield (
            f"At the last request ({request['messages']} messages, digest {request['sha256'][:12]}) "
            f"it was {_STANDING[found.carriage]}."
        )


def unscored(evidence: Evidence) -> Iterator[tuple[str, str]]:
    """A caveat for each `only_if` that left graded cells without a value."""
    gated: dict[str, list[str]] = defaultdict(list)
    for name in evidence.measures:
        if conditions := evidence.protocol.measures[name].only_if:
            gated[" and ".join(f"“{evidence.label(each)}”" for each in conditions)].append(name)
    for condition, names in gated.items():
        lacking = Counter(
            arm
            for arm, rows in evidence.rows.items()
            for row in rows
            if not row.missing and all(row.value(name) is None for name in names)
        )
        if lacking:
            cells = [f"{count} of {len(evidence.graded(arm))} in {arm}" for arm, count in lacking.items()]
            scores = words.some([f"“{evidence.label(name)}”" for name in names])
            yield (
                "A score for every cell.",
                f"A cell has a value for {scores} only if it meets the condition on {condition}. "
                f"These graded cells have none: {words.some(cells)}. They are left out, not scored as zero, "
                "so a comparison covers only the cells that got that far.",
            )
