"""What a deposit's ingests cost, and how its judges did. See "In claims.json" in docs/format/auxiliary-cells.md."""

import math

from harness.canonical import Json
from harness.deposit.events import CheckEvent
from harness.deposit.folder import Deposit
from harness.deposit.ingests import Ingest, dollars


def results(deposit: Deposit) -> Json:
    found = {
        "ingests": {arm: _ingests(deposit, arm) for arm in deposit.protocol.arms_with_systems},
        "judges": {judge: _judge(deposit, judge) for judge in deposit.protocol.judged_by},
    }
    return {name: table for name, table in found.items() if table}


def _ingests(deposit: Deposit, arm: str) -> Json:
    planned = [name for name in deposit.auxiliary.sharing if deposit.launchable[name]["arm"] == arm]
    graded = [Ingest.read(deposit, name) for name in planned if _is_graded(deposit, name)]
    calls = [call for ingest in graded for call in ingest.calls]
    return {
        "planned": len(planned),
        "graded": len(graded),
        "calls": len(calls),
        "truncated": sum(call.stop == "length" for call in calls),
        "unknown": sum(call.unknown for call in calls),
        "tokens": sum(call.tokens for call in calls),
        "usd": dollars(calls),
        "seconds": math.fsum(ingest.event.seconds for ingest in graded),
    }


def _judge(deposit: Deposit, judge: str) -> Json:
    (trial,) = (each.id for each in deposit.auxiliary.of_kind("trial") if each.judge == judge)
    standings = [
        deposit.standing(each.id) for each in deposit.auxiliary.of_kind("verdict") if each.judge == judge
    ]
    return {
        "due": len(standings) - standings.count("withdrawn"),
        "graded": standings.count("graded"),
        "trial": trial_of(deposit, trial) if _is_graded(deposit, trial) else {},
    }


def trial_of(deposit: Deposit, trial: str) -> Json:
    counts: Json = {}
    for check in CheckEvent.among(deposit.events(deposit.last_attempt(trial))):
        count = counts.setdefault(check.name, {"tried": 0, "passed": 0})
        count["tried"] += 1
        count["passed"] += check.passed
    return counts


def _is_graded(deposit: Deposit, cell: str) -> bool:
    """Even if it is no longer needed."""
    return deposit.launches.standing(cell, deposit.protocol.attempts) == "graded"
