"""Threats in plain words, for the terminal, the page and the exports alike. See docs/reference/threats.md."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from harness.canonical import Json
from harness.protocol.measures import read_by
from harness.protocol.model import Protocol, Threat
from harness.text import some


class Wording(NamedTuple):
    title: str
    cause: str
    remedy: str


THREATS: dict[Threat, Wording] = {
    "prompt_cut": Wording(
        "The server cut the prompt",
        "It counted far fewer tokens than it was sent, or its count stopped growing, in {cells}.",
        "Serve the model with a longer context, or set context_window to what it has.",
    ),
    "unreadable": Wording(
        "Replies could not be read",
        "A reply was truncated, had no answer in the asked form, or left a tool call in its text, in {cells}.",
        "Raise max_output, reword the prompt, or mend the server’s tool-call parser.",
    ),
    "cost_unknown": Wording(
        "The cost is not known",
        "The server reported no usage, or a memory server could call a model unmetered, in {cells}.",
        "Use a server that reports usage, and set calls_models: false on an MCP server that calls none.",
    ),
    "never_shown": Wording(
        "The answer was never shown",
        "A seeded value is right, though no request held it, in {cells}.",
        "Look for a leak, or for an edited log.",
    ),
    "empty_searches": Wording(
        "The memory found nothing",
        "Every search came back empty in {cells}.",
        "Read one of its ingests with `harness show`, to see whether anything was stored.",
    ),
    "judge_errs": Wording(
        "The judge failed its trial",
        "It often refused the gold, or accepted another question’s answer, and it marked {cells}.",
        "Add a better judge by an amendment, and judge the answers again.",
    ),
    "missing_cells": Wording(
        "Missing cells decide it",
        "Other scores could change the verdict for {cells}.",
        "Run the study anew, with more attempts.",
    ),
}
REPLIES = {
    "cut": "The server cut a prompt",
    "truncated": "A reply was truncated at the output cap",
    "unparsed": "A reply left a tool call in its text",
}
OUTCOMES = {
    "correct": "right",
    "wrong": "wrong",
    "unanswered": "unanswered",
    "unformed": "not in the asked form",
}


class Finding(NamedTuple):
    """One threat, over all the claims that have it."""

    threat: str
    title: str
    text: str


def findings(protocol: Protocol, results: Json) -> Iterator[Finding]:
    threatened = defaultdict(list)
    for entry in results["claims"]:
        for threat in entry["threats"]:
            threatened[threat].append(entry)
    for threat, wording in THREATS.items():
        if entries := threatened[threat]:
            counts = {arm: count for entry in entries for arm, count in entry["affected"][threat].items()}
            cause = wording.cause.format(cells=_cells(counts, results, threat == "missing_cells"))
            claims = some([entry["id"] for entry in entries], 5)
            if threat in protocol.accept:
                outcome = f"The protocol accepted this beforehand for {claims}: “{protocol.accept[threat]}”"
            elif protocol.rules.threats == "withhold":
                outcome = f"The verdict on {claims} is withheld. {wording.remedy}"
            else:
                outcome = f"The verdict on {claims} stands, but may not mean what it says. {wording.remedy}"
            yield Finding(threat, wording.title, f"{cause} {outcome}")


def reply_notes(results: Json) -> Iterator[str]:
    """What became of replies, whether or not it threatens a claim."""
    for sign, what in REPLIES.items():
        if counts := {arm: each[sign] for arm, each in results["replies"].items() if each[sign]}:
            yield f"{what} in {_cells(counts, results)}."


def answer_measures(protocol: Protocol) -> list[str]:
    """The measures of right answers that claims rest on, or the protocol's first if they rest on none."""
    names = [name for name, each in protocol.measures.items() if each.counts_right_answers]
    read = {name for claim in protocol.claims.values() for name in read_by(claim.measure, protocol.measures)}
    return [name for name in names if name in read] or names[:1]


def _cells(counts: dict[str, int], results: Json, planned: bool = False) -> str:
    whole = "planned" if planned else "graded"
    return some([f"{n:,} of {results['flow'][arm][whole]:,} cells of {arm}" for arm, n in counts.items()], 5)


def verdict_with_threats(entry: Json, verdict: str) -> str:
    """For a table with no column for them."""
    names = [f"{threat}, accepted" if threat in entry["accepted"] else threat for threat in entry["threats"]]
    return f"{verdict} ({'; '.join(names)})" if names else verdict
