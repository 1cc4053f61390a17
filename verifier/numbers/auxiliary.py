"""The `ingests` and `judges` of claims.json ("In claims.json" in docs/format/auxiliary-cells.md)."""

import math
from typing import NamedTuple

from verifier.integrity.deposit import OpenDeposit
from verifier.numbers.compare import Keyed
from verifier.values import Object

TrialCounts = dict[str, dict[str, int]]  # By the name of a check, how many were `tried` and `passed`.


class GradedIngest(NamedTuple):
    """What is kept of an ingest's log."""

    state: str
    calls: int
    truncated: int
    unknown: int
    tokens: int
    usd: float | None
    seconds: float
    signs: set[str]  # Which of `cut` and `truncated` it makes the cells that share it.


def ingests_by_arm(deposit: OpenDeposit, graded: dict[str, GradedIngest]) -> Keyed:
    planned: dict[str, list[str]] = {}
    for name in deposit.auxiliary.sharers:
        planned.setdefault(deposit.cell(name).arm, []).append(name)
    return Keyed(
        (arm, {"planned": len(names)} | _totals([graded[name] for name in names if name in graded]))
        for arm, names in sorted(planned.items())
    )


def _totals(ingests: list[GradedIngest]) -> Object:
    paying = [ingest for ingest in ingests if ingest.calls]
    prices = [ingest.usd for ingest in paying if ingest.usd is not None]
    return {
        "graded": len(ingests),
        "calls": sum(ingest.calls for ingest in ingests),
        "truncated": sum(ingest.truncated for ingest in ingests),
        "unknown": sum(ingest.unknown for ingest in ingests),
        "tokens": sum(ingest.tokens for ingest in ingests),
        "usd": math.fsum(prices) if paying and len(prices) == len(paying) else None,
        "seconds": math.fsum(ingest.seconds for ingest in ingests),
    }


def judges_by_name(deposit: OpenDeposit, trials: dict[str, TrialCounts]) -> Keyed:
    """`trials` has the counts of each graded trial, by its id."""
    launches, judges = deposit.launches, Keyed()
    for judge, trial in deposit.auxiliary.trial_of.items():
        judges[judge] = {"due": 0, "graded": 0, "trial": Keyed(trials.get(trial, {}))}
    excused = deposit.history.withdrawn | launches.saved
    for name, cell in deposit.auxiliary.by_id.items():
        if cell.kind == "verdict" and cell.judge and launches.is_due(cell, excused):
            judges[cell.judge]["due"] += 1
            judges[cell.judge]["graded"] += launches.fate(name) == "graded"
    return judges
