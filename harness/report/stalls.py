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


def failing(evidence: Evidence, *, but: str = "") -> dict[str, Counter[str]]:
    """The arms in which most graded cells failed to complete, with how they ended. One ending can be excused."""
    found = {}
    for arm, rows in evidence.rows.items():
        graded = [row for row in rows if not row.missing]
        ends = Counter(
            end for row in graded for end in row.states[-1:] if end in words.ENDINGS and end != but
        )
        if 2 * ends.total() > len(graded):
            found[arm] = ends
    return found


def endings(arms: dict[str, Counter[str]]) -> str:
    """Why the cells of failing arms ended, the commonest cause first."""
    return ", or ".join(words.ENDINGS[end] for end, _ in sum(arms.values(), Counter[str]()).most_common())


def unfinished(evidence: Evidence) -> Iterator[tuple[str, str]]:
    if arms := failing(evidence):
        cells = [f"{ends.total():,} of {len(evidence.graded(arm)):,} in {arm}" for arm, ends in arms.items()]
        yield (
            "What finished work would have scored.",
            f"In some arms most cells did not complete, as {endings(arms)}: {words.some(cells)}. "
            "They are graded as they stood, so a score there may reflect how the cell ended.",
        )


def unscored(evidence: Evidence) -> Iterator[tuple[str, str]]:
    """A caveat for each `only_if` that left graded cells without a value. Controls have other work to do."""
    gated: dict[str, list[str]] = defaultdict(list)
    for name in evidence.measures:
        if conditions := evidence.protocol.measures[name].only_if:
            gated[" and ".join(f"“{evidence.label(each)}”" for each in conditions)].append(name)
    for condition, names in gated.items():
        compared = {arm for claim in evidence.claims if claim["measure"] in names for arm in claim["arms"]}
        lacking = Counter(
            arm
            for arm, rows in evidence.rows.items()
            if arm in compared or arm not in evidence.protocol.controls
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
