"""What a study does not show, worked out from its design and from what became of its cells."""

from collections.abc import Iterator

from harness.report.evidence import Evidence
from harness.report.stalls import unfinished, unscored
from harness.report.words import some


def caveats(evidence: Evidence) -> Iterator[tuple[str, str]]:
    """Each as a short heading and a sentence or two."""
    yield from _reach(evidence)
    yield from unfinished(evidence)
    yield from unscored(evidence)
    yield from _strength(evidence)
    yield (
        "That nothing was left out.",
        "Digests show that a deposit is consistent. A hidden rerun or a consistent fabrication would pass, "
        "so compare the lock digest with one that was registered in public before the run.",
    )


def _reach(evidence: Evidence) -> Iterator[tuple[str, str]]:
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
        yield (
            "Anything about a language model as the worker."
            if protocol.judge
            else "Anything about a language model.",
            "The reference worker is a program with fixed habits. Its results show that the study runs, "
            "and what each channel delivers.",
        )
    else:
        yield (
            "Other models.",
            f"No model but {' and '.join(protocol.models)} was run, with one set of settings.",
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
    if protocol.judge or any(protocol.workload_of(arm).get("judge") for arm in protocol.arms):
        judge = protocol.judge.label if protocol.judge else "the worker itself"
        yield (
            "That a person would agree.",
            f"Measures that count a judge’s verdicts are model-judged, by {judge}.",
        )
    if evidence.mode == "smoke":
        yield "A finding.", "A smoke run has one cell for each arm. It only checks that the study works."
    if protocol.replicates and protocol.replicates.run_id is None:
        yield "That this was the only try.", "This replication was not registered beforehand."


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
    """LoggedMessage to be claims, as an id can also be an arm's name or a plain word."""
    if not names[1:]:
        return f"the claim {names[0]}"
    return "every claim" if len(names) == len(evidence.claims) else f"the claims {some(names)}"
