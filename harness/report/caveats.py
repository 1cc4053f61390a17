"""What a study does not show, worked out from its design and from what became of its cells."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from harness.report.evidence import Evidence
from harness.report.words import ENDINGS
from harness.text import some


def caveats(evidence: Evidence) -> Iterator[tuple[str, str]]:
    """Each as a short heading and a sentence or two."""
    yield from _scope(evidence)
    yield from _unfinished(evidence)
    yield from _unscored(evidence)
    yield from _strength(evidence)
    yield (
        "That nothing was left out.",
        "Digests show that a deposit is consistent. A hidden rerun or a consistent fabrication would pass, "
        "so compare the lock digest with one that was registered in public before the run.",
    )


def _scope(evidence: Evidence) -> Iterator[tuple[str, str]]:
    protocol = evidence.protocol
    if evidence.mode == "imported" or protocol.worker is None:
        yield "How the values arose.", "They come from a table, with no transcript to grade again."
        return
    if not evidence.called:
        yield (
            "Anything about a language model.",
            "No worker was called. The results show what each channel delivers.",
        )
    elif protocol.rehearsal:
        role = " as the worker" if protocol.other_models else ""
        yield (
            f"Anything about a language model{role}.",
            "A scripted worker is a program with fixed habits. Its results show that the study runs, "
            "and what each channel delivers.",
        )
    else:
        names = " and ".join(model.name for model in protocol.models.values())
        yield (
            "Other models.",
            f"No model but {names} was run, with one set of settings.",
        )
    scorers = [channel.get("scorer") for arm in protocol.arms.values() for channel in arm.channels]
    if {"kind": "lexical"} in scorers:
        yield "What a model would rank.", "The lexical scorer is a rehearsal: it only counts shared words."
    corpora = sum(path.is_dir() for path in evidence.deposit.data.glob("corpus/*"))
    corpus = {0: "", 1: ", on one corpus"}.get(corpora, f", on {corpora} corpora")
    yield "Other work.", f"Every cell comes from the {protocol.workload.get('kind')} workload{corpus}."
    if any(run.get("sandbox") == "none" for run in evidence.deposit.launches.runs):
        yield (
            "That the worker kept to its work tree.",
            "Code ran without a sandbox, so it could have read the graders, the gold and other cells.",
        )
    judges = [each.label for each in protocol.judges.values()]
    judged_in_cell = any(protocol.workload_of(arm).get("judge") for arm in protocol.arms)
    if protocol.judge or judged_in_cell or "judge" in protocol.judged_by:
        judges.insert(0, protocol.judge.label if protocol.judge else "the worker itself")
    if judge := " and ".join(judges):
        yield (
            "That a person would agree.",
            f"Measures that count a judge’s verdicts are model-judged, by {judge}.",
        )
    if evidence.mode == "smoke":
        yield "A finding.", "A smoke run has one cell for each arm. It only checks that the study works."
    if protocol.replicates and protocol.replicates.run_id is None:
        yield "That this was the only try.", "This replication was not registered beforehand."


def failing_arms(evidence: Evidence, *, excused: str = "") -> dict[str, Counter[str]]:
    """The arms in which most graded cells failed to complete, with how they ended. One ending can be excused."""
    found = {}
    for arm, rows in evidence.rows.items():
        graded = [row for row in rows if not row.missing]
        ends = Counter(end for row in graded for end in row.states[-1:] if end in ENDINGS and end != excused)
        if 2 * ends.total() > len(graded):
            found[arm] = ends
    return found


def endings(arms: dict[str, Counter[str]]) -> str:
    """Why the cells of failing arms ended, the commonest cause first."""
    return ", or ".join(ENDINGS[end] for end, _ in sum(arms.values(), Counter[str]()).most_common())


def _unfinished(evidence: Evidence) -> Iterator[tuple[str, str]]:
    if arms := failing_arms(evidence):
        cells = [f"{ends.total():,} of {len(evidence.graded(arm)):,} in {arm}" for arm, ends in arms.items()]
        yield (
            "What finished work would have scored.",
            f"In some arms most cells did not complete, as {endings(arms)}: {some(cells)}. "
            "They are graded as they stood, so a score there may reflect how the cell ended.",
        )


def _unscored(evidence: Evidence) -> Iterator[tuple[str, str]]:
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
            scores = some([f"“{evidence.label(name)}”" for name in names])
            yield (
                "A score for every cell.",
                f"A cell has a value for {scores} only if it meets the condition on {condition}. "
                f"These graded cells have none: {some(cells)}. They are left out, not scored as zero, "
                "so a comparison covers only the cells that got that far.",
            )


def _strength(evidence: Evidence) -> Iterator[tuple[str, str]]:
    flow = evidence.results["flow"]
    compared = {arm for claim in evidence.claims for arm in claim["arms"]} or flow
    sizes = sorted({flow[arm]["planned"] for arm in compared})
    size = f"{sizes[0]:,}" if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}"
    cells = "cell" if sizes == [1] else "cells"
    yield (
        "Small differences.",
        f"With {size} {cells} planned for each arm compared, any value inside an interval remains plausible.",
    )
    if names := [claim["id"] for claim in evidence.claims if claim["verdict"] == "inconclusive"]:
        yield (
            "That an effect is absent.",
            f"Inconclusive means undecided, which is the case for {_claims(evidence, names)}.",
        )
    if names := [claim["id"] for claim in evidence.claims if {"ceiling", "floor"} & set(claim["flags"])]:
        yield (
            "Differences beyond the scale.",
            f"An arm sits at the ceiling or the floor in {_claims(evidence, names)}.",
        )
    if names := [arm for arm, counts in flow.items() if counts["graded"] < counts["planned"]]:
        left_out = evidence.protocol.analysis.missing == "complete_pairs"
        rule = "are left out" if left_out else "take the lowest score, where the measure has one"
        yield (
            "What the missing cells would have scored.",
            f"Cells are missing from {some(names)}. They {rule}.",
        )
    if names := [claim["id"] for claim in evidence.claims if evidence.protocol.claims[claim["id"]].best_of]:
        yield (
            "The size of the best arm’s lead.",
            f"Choosing the best arm flatters the estimate in {_claims(evidence, names)}.",
        )


def _claims(evidence: Evidence, names: list[str]) -> str:
    """The names with the word claim before them, as an id can also be an arm's name or a plain word."""
    if len(names) == 1:
        return f"the claim {names[0]}"
    return "every claim" if len(names) == len(evidence.claims) else f"the claims {some(names)}"
