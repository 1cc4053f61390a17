"""Results in plain words, for the page, the figures and the exports alike."""

from collections import Counter

from harness.canonical import Json
from harness.numerals import number
from harness.protocol.acts import IN_WORDS
from harness.protocol.model import Protocol

REHEARSAL = "Rehearsal: not evidence about a language model"
DESCRIPTIVE = "descriptive"
"""Stands for the verdict of a claim that expects nothing."""

FLAGS = {
    "ceiling": "Most cells of an arm have the top score, which can hide a difference.",
    "floor": "Most cells of an arm have the bottom score, which can hide a difference.",
    "out_of_range": "A cell’s value is outside the range that the protocol gave its measure.",
    "missing_cells": "Some cells were lost or withdrawn.",
    "differential_attrition": "The arms lost different shares of their cells, which can bias the comparison.",
    "unbounded": "No bound can be put on what the missing cells would have changed.",
    "flips": "The missing cells could change the verdict.",
    "null_values": "The measure has no value in some graded cells, so those are left out.",
    "unpaired_cells": "Some repetitions were planned for only one arm, so those are left out.",
    "few_clusters": "An arm has fewer than ten tasks, so the interval may be too narrow.",
    "shared_tasks": "Cells share tasks, so the interval holds for these tasks only.",
    "monte_carlo": "The p-value comes from random draws with a fixed seed, not from every arrangement.",
    "p_interval_disagree": "The unadjusted p-value and the interval disagree. The verdict follows the test.",
}
REASONS = {
    "no_data": "an arm has no usable cell",
    "too_few": "there are too few cells",
    "constant": "the values do not vary",
    "not_binary": "a value is neither 0 nor 1",
    "not_positive": "a value is not positive, so it has no logarithm",
    "repeated_repetition": "two cells of one arm share a repetition, so they cannot be paired",
    "out_of_range": "a value is outside the measure’s range",
    "overflow": "the ratio is too large to write",
}
ENDINGS = {
    "gave_up": "the worker stopped with the work undone",
    "no_progress": "three reminders in a row changed nothing",
    "turn_limit": "the cell ran out of turns",
    "token_limit": "the cell ran out of tokens",
    "time_limit": "the cell ran out of time",
    "truncated": "a reply met the output cap",
    "malformed": "three turns in a row had no usable call",
    "overflow": "the context or the event log was full",
    "refused": "the model declined",
    "rule_broken": "the worker broke a rule of the workload",
}
"""The ways in which a graded cell can fail to complete."""
STOPS = {
    "efficacy": "The study stopped early, with its claims decided.",
    "futility": "The study stopped early, as it was unlikely to decide all its claims.",
    "end": "The study could have stopped early, and did not.",
}
AFTER_A_STOP = {
    "efficacy": "An estimate at an early stop is biased upward in size. The verdicts allow for the looks.",
    "futility": "That shows no absence of an effect. The estimate of a decided claim is biased upward in size.",
    "end": "The verdicts and their intervals allow for the looks.",
}
_TERMS = {
    "a": "effect of adding {a_only}",
    "b": "effect of adding {b_only}",
    "interaction": "({both} minus {b_only}) minus ({a_only} minus {neither})",
    "a_minus_b": "{a_only} minus {b_only}",
}


def level(protocol: Protocol) -> str:
    return f"{protocol.analysis.level * 100:g}%"


def percent(share: float) -> str:
    return f"{share * 100:.{3 if share < 0.999 else 6}g}%"


def tests_made(protocol: Protocol, entries: list[Json]) -> str:
    """How some claims are grouped, since that decides how strict each test is."""
    tested = [protocol.claims[entry["id"]] for entry in entries if entry["expect"]]
    counts = Counter(claim.family for claim in tested for _ in claim.comparisons)
    parts = [f"{count} adjusted together as “{family}”" for family, count in counts.items() if family]
    parts += [f"{counts[None]} in no family"] if counts[None] else []
    return (
        f"The study makes {counts.total()} confirmatory tests: {', '.join(parts)}."
        if counts.total() > 1
        else ""
    )


def contrast(protocol: Protocol, entry: Json) -> str:
    """What a claim's estimate is an estimate of, such as `push minus bare`."""
    group = f", in {entry['group']}" if "group" in entry else ""
    return _contrast(protocol, entry) + group


def _contrast(protocol: Protocol, entry: Json) -> str:
    claim, log = protocol.claims[entry["id"]], entry["scale"] == "log"
    if claim.factorial:
        unit = ", in log odds" if claim.kind.binary else ", as a ratio" if log else ""
        return _TERMS[claim.factorial.term].format_map(claim.factorial.model_dump()) + unit
    arm = f"{entry['arm']} (the best of {len(claim.best_of)})" if claim.best_of else entry["arm"]
    if claim.baseline is not None:
        return f"ratio of {arm} to {claim.baseline}" if log else f"{arm} minus {claim.baseline}"
    return f"{'geometric mean' if log else claim.kind.centre} in {arm}"


def null_value(entry: Json) -> float | None:
    """What the estimate is held against."""
    if entry["baseline"] is None and entry["term"] is None:
        return None if entry["against"] is None else float(entry["against"])
    return 1.0 if entry["scale"] == "log" else 0.0


def expectation(entry: Json) -> str:
    """The rule that a claim was registered with, to follow `expected to be`."""
    if entry["expect"] == "equivalent":
        return f"within {'a factor of ' if entry['scale'] == 'log' else '±'}{number(entry['margin'])}"
    side = {"higher": "above", "lower": "below", "different": "other than"}[entry["expect"]]
    return f"{side} {null_value(entry) or 0:g}"


def reason(protocol: Protocol, entry: Json) -> str:
    """Why no more can be computed. A paired claim's values may vary while their differences do not."""
    if entry["reason"] == "constant" and protocol.claims[entry["id"]].kind.design == "paired":
        return f"every pair has the same {'ratio' if entry['scale'] == 'log' else 'difference'}"
    return REASONS.get(entry["reason"], str(entry["reason"]))


TRIAL_ANSWERS = {"gold": "gold answers", "specific": "specific wrong answers", "vague": "vague wrong answers"}


def trial_in_words(judge: str, trial: Json) -> str:
    counts = [
        f"{count['passed']:,} of {count['tried']:,} {TRIAL_ANSWERS.get(kind, f'{kind} answers')}"
        for kind, count in trial.items()
        if kind != "unreadable"
    ]
    unreadable = (
        f" It gave no verdict {trial['unreadable']['tried']:,} times." if "unreadable" in trial else ""
    )
    name = "the judge" if judge == "judge" else f"the judge {judge}"
    return f"In its trial, {name} accepted {', '.join(counts) or 'nothing'}.{unreadable}"


def error_rate(kind: str, count: Json) -> str:
    errors = count["tried"] - count["passed"] if kind == "gold" else count["passed"]
    return "" if kind == "unreadable" else f"{errors / count['tried']:.0%}"


def waived(protocol: Protocol, plugin: str) -> str:
    """What `verify` lets a plug-in do."""
    if protocol.rules.plugins == "excused":
        return "This lock waives every rule of conduct for its arms."
    if acts := protocol.may.get(plugin):
        return f"It may {'; '.join(IN_WORDS[act] for act in acts)}. Those rules of conduct are waived for its arms."
    return "It declares no act, so every rule of conduct holds."
