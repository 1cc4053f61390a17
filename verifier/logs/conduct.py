"""Where a sound log tells two stories, by the rules under "Conduct" in docs/deposit.md.

Each rule takes a graded attempt's events and its arm, and yields a line number and a fault for each contradiction.
"""

import re
from collections import Counter
from collections.abc import Iterator

from verifier.faults import brief
from verifier.logs.arms import Arm
from verifier.values import Object

Faults = Iterator[tuple[int, str]]


def replies(events: list[Object], arm: Arm) -> Faults:
    """A model speaks only in answer to a request, and every answer is paid for and logged."""
    request: Object | None = None  # The one that awaits its reply.
    paid = False
    for number, event in enumerate(events, 1):
        kind = event["type"]
        said = kind == "message" and event["origin"] == "model"
        if said != paid:
            yield number, "is a model's message with no `usage`" if said else "stands where a reply is due"
        elif said and request and bool(event.get("aside")) != _is_side(request):
            yield number, "is `aside` though it answers a work request, or the reverse"
        if said:
            request = None
        elif kind == "request":
            request = event
            if _is_side(event) == (event["purpose"] == "work"):
                yield number, "has `ids` though its purpose is work, or the reverse"
        elif kind == "usage" and not (request and request["purpose"] == event["purpose"]):
            yield number, f"is the usage of no request whose purpose is {brief(event['purpose'])}"
        paid = kind == "usage"


def _is_side(request: Object) -> bool:
    return request.get("ids") is not None


def results(events: list[Object], arm: Arm) -> Faults:
    """Each call is run before the worker's next turn, and its result is the next event."""
    waiting = 0
    for number, event in enumerate(events, 1):
        kind = event["type"]
        if kind == "tool":
            waiting -= 1
            result = events[number]
            told = result.get("origin"), result.get("call_id"), bool(result.get("error"))
            if told != ("tool", event["call_id"], event["error"]):
                yield number, f"the use of tool {brief(event['name'])} is not followed by its result"
        elif kind == "message":
            if event["origin"] == "tool" and events[number - 2]["type"] != "tool":
                yield number, "is the result of no `tool` event"
            elif event["origin"] == "model" and not event.get("aside"):
                if waiting > 0 and arm.agent is None:
                    yield number, "follows a reply whose calls were not all run"
                waiting = len(event.get("calls") or ())
        elif kind == "session":
            waiting = 0


def openings(events: list[Object], arm: Arm) -> Faults:
    """Each session is audited first, and offers all of its arm's tools."""
    audited = None
    for number, event in enumerate(events, 1):
        if event["type"] == "audit":
            audited = event["before"]
        elif event["type"] == "session":
            if audited != event["session"]:
                yield number, f"session {brief(event['session'])} has no audit before it"
            audited = None
            lacking = arm.tools.keys() - {schema["name"] for schema in event["tools"]}
            if lacking and arm.agent is None:
                yield number, f"does not offer {brief(min(lacking))}, which its arm has in the lock"


def verdicts(events: list[Object], arm: Arm) -> Faults:
    """A check repeats what its grader returned, or what its judge replied."""
    unlogged: Counter[tuple[str, str, bool]] = Counter()
    for number, event in enumerate(events, 1):
        if event["type"] == "recorded" and event["kind"] == "grader":
            stage = event["request"]["stage"]
            unlogged.update((stage, name, reason is None) for name, reason in event["result"].items())
        elif event["type"] != "check":
            continue
        elif event["by"] != "judge":
            unlogged[verdict := (event["stage"], event["name"], event["passed"])] -= 1
            if unlogged[verdict] < 0:
                yield number, f"check {brief(event['name'])} is not a verdict that the grader returned"
        elif event["stage"] != "judge":
            reply = events[number - 2]
            contrary = r"\W*no\b" if event["passed"] else r"\W*yes\b"
            if reply.get("origin") != "model" or re.match(contrary, reply["content"], re.IGNORECASE):
                yield number, f"check {brief(event['name'])} is not the verdict in a judge's reply before it"
    for _, name, _ in +unlogged:
        yield len(events), f"the grader's verdict on {brief(name)} has no `check` event"
