"""Check 11, "Endings". The end state decides whether a cell counts, and whether it runs again."""

from collections.abc import Iterator

from verifier.integrity.launches import GRADED
from verifier.logs.events import CellLog
from verifier.values import Object

_STOPS = {"truncated": "length", "refused": "refusal"}
_METERED = ("usage", "fault", "charge", "reuse")


def contradictions(log: CellLog) -> Iterator[str]:
    """Each way in which a log contradicts its end state."""
    state = log.events[-1]["state"]
    metered = [event for _, event in log.of(*_METERED)]
    if log.arm.worker is None:
        values = [event["value"] for _, event in log.of("observation")]
        if state != ("grader_error" if None in values else "completed") or len(values) != 1:
            yield "an imported cell has one value, and is lost exactly when that is blank"
    elif state in GRADED:
        yield from _of_graded(log, state, metered, log.arm.worker["limits"])
    elif state == "provider_error" and (not metered or metered[-1]["type"] == "usage"):
        yield "its last call did not fail"


def _of_graded(log: CellLog, state: str, metered: list[Object], limits: Object) -> Iterator[str]:
    turns = [event for event in metered if event["type"] == "usage" and event["purpose"] == "work"]
    if metered and metered[-1]["type"] == "fault" and metered[-1]["kind"] != "overflow":
        yield "its last call failed"
    if len(turns) > limits["turns"] or sum(turn["tokens"] for turn in turns[:-1]) >= limits["tokens"]:
        yield "it went on past a limit of the protocol"
    if state.endswith("_limit") and not _met_limit(log, state, metered, limits):
        yield "it did not meet that limit"
    if state in _STOPS and not any(event.get("stop") == _STOPS[state] for event in metered):
        yield "no reply stopped in that way"
    if state == "completed" and any(turn["stop"] in _STOPS.values() for turn in turns):
        yield "a reply was cut short or refused"
    never_converses = not turns and (metered or log.arm.workload["kind"] == "trace")
    excused = log.arm.agent is not None or never_converses or log.auxiliary is not None
    if state in ("completed", "gave_up") and not excused and not worker_finished(log.events):
        yield "its conversation did not finish"


def _met_limit(log: CellLog, state: str, metered: list[Object], limits: Object) -> bool:
    if state == "turn_limit":
        return bool(len(metered) >= limits["turns"])
    if state == "token_limit":
        return bool(sum(event["tokens"] for event in metered) >= limits["tokens"])
    seconds = sum(event.get("seconds", 0) + 0.001 for event in metered)  # Each is rounded.
    return log.arm.agent is not None or seconds >= limits["seconds"]


def was_finished(log: CellLog) -> bool:
    """Whether an attempt had done all its work, whatever state it then ended in."""
    if log.kind == "ingest":
        return any(event["type"] == "ingest" for event in log.events)
    if log.kind == "verdict":
        return any(event["type"] == "check" and event.get("stage") == "answer" for event in log.events)
    return worker_finished(log.events)


def worker_finished(events: list[Object]) -> bool:
    """Whether the worker had the last word: a reply that calls no tool, and no work or fault after it."""
    for event in reversed(events):
        kind = event["type"]
        if kind in ("session", "fault") or (kind == "request" and event.get("purpose") == "work"):
            return False
        if kind == "message" and event["origin"] == "model" and not event.get("aside"):
            return not event.get("calls")
    return False
