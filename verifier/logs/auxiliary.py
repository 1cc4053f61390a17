"""Check 11 for auxiliary cells, and for what a judge was asked ("Logs" in docs/format/auxiliary-cells.md)."""

from verifier.logs.events import Breaches, CellLog
from verifier.numbers.auxiliary import TrialCounts
from verifier.numbers.messages import is_reply, text_of
from verifier.values import Object, need


def side_calls_only(log: CellLog) -> Breaches:
    """An auxiliary cell has one session, in which no worker takes part."""
    log.only_event("session")
    for number, event in enumerate(log.events, 1):
        kind = event["type"]
        if kind in ("session", "tools") and event["tools"]:
            yield number, "offers tools in an auxiliary cell"
        elif kind == "message" and event["origin"] in ("system", "prompt"):
            yield number, f"is a `{event['origin']}` message in an auxiliary cell"
        elif kind in ("request", "usage"):
            if event["purpose"] == "work":
                yield number, "is a work call in an auxiliary cell"
            elif log.kind != "ingest" and event["purpose"] != "judge":
                yield number, f"is a call in a {log.kind}, but its purpose is not `judge`"


def trial(log: CellLog) -> Breaches:
    """Each of the judge's replies has one check, so that none is left out of the counts."""
    for number, event in enumerate(log.events, 1):
        if is_reply(event) and log.events[number]["type"] != "check":
            yield number, "is a reply in a trial, but no `check` follows it"
        elif event["type"] == "check":
            need(event, by=str, stage=str, name=str, passed=bool)
            stage = "judge" if event["name"] == "unreadable" else "trial"
            if (event["by"], event["stage"]) != ("judge", stage):
                yield number, f"is a trial's check, so it must be `by` judge with the `stage` {stage}"
            if not is_reply(log.events[number - 2]):
                yield number, "is a trial's check, but follows no reply"


def trial_counts(log: CellLog) -> TrialCounts:
    counts: TrialCounts = {}
    for event in log.events:
        if event["type"] == "check":
            count = counts.setdefault(event["name"], {"tried": 0, "passed": 0})
            count["tried"] += 1
            count["passed"] += event["passed"]
    return dict(sorted(counts.items()))


def answer_of(events: list[Object]) -> str:
    """What a verdict on this log must judge."""
    return next((text_of(e) for e in reversed(events) if is_reply(e) and not e.get("aside")), "")


def verdict(log: CellLog, answer: str, gold: Object) -> Breaches:
    """The judge was asked about the origin's own answer and gold. No answer fails without a call."""
    line, check = log.only_event("check")
    need(check, by=str, stage=str, name=str, passed=bool)
    if (check["by"], check["stage"], check["name"]) != ("judge", "answer", "answer"):
        yield line, "is a verdict's check, so it must be `by` judge with the `stage` and `name` answer"
    requests = {number: event for number, event in enumerate(log.events, 1) if event["type"] == "request"}
    if not answer.strip():
        if requests or check["passed"]:
            yield line, "its origin gave no answer, so the verdict must fail without a call"
        return
    asked = [event for event in log.events if event["type"] == "message" and event["origin"] == "side"]
    if len(asked) != 1 or not is_reply(log.events[line - 2]):
        yield line, "its origin gave an answer, so it must follow a judge's reply to one `side` message"
        return
    for number, request in requests.items():
        if asked[0]["id"] not in (request.get("ids") or ()):
            yield number, "does not send the judge the verdict's `side` message"
    for what, text in _to_be_judged(answer, gold).items():
        if text not in asked[0]["content"]:
            yield log.events.index(asked[0]) + 1, f"what the judge was asked does not hold {what}"


def _to_be_judged(answer: str, gold: Object) -> dict[str, str]:
    """Each text that the judge must be shown, by what it is."""
    due = {"the answer that its origin gave": answer}
    for key, fact in (gold.get("facts") or {}).items():
        if type(fact.get("value")) is str:
            due[f"the gold's value for {key}"] = fact["value"]
    return due
