"""Check 11, "Store": what a channel handed over is in the arm's own store, which the deposit holds.

It tells apart the logs of two arms that differ only in their store, such as a real one and its decoy.
"""

from verifier.faults import quote
from verifier.logs.events import Breaches, CellLog
from verifier.values import Object


def store(log: CellLog) -> Breaches:
    if (articles := log.arm.articles) is None:
        return
    written: set[str] = set()
    notice = result = ""
    result_line = 0
    for number, event in enumerate(log.events, 1):
        kind = event["type"]
        if kind == "message":
            notice = event["content"]
            continue
        if kind == "surfacing" and event.get("channel") in ("touch", "recommend"):
            is_bare = log.arm.channels[event["channel"]].get("line") == "name"
            addresses, text, field = [event["address"]], notice, None if is_bare else "capsule"
        elif kind == "memory" and event.get("channel") in ("addresses", "search"):
            if event["action"] == "write":
                written.add(event["address"])
            if result_line <= number:
                result_line, result = _next_result(log, number)
            (addresses, field), text = _returned(event), result
            if "rewrite_results" in log.arm.may:
                field = None
        else:
            continue
        for address in addresses:
            if address in written:
                continue
            if address not in articles:
                yield number, f"names the note {quote(address)}, which is not in its arm's store"
            elif field and articles[address][field] not in text and log.arm.is_whole(text):
                yield number, f"{event['channel']} did not give {quote(address)} as its arm's store has it"


def _returned(memory: Object) -> tuple[list[str], str | None]:
    """The notes that a `memory` event names, and which field of each its result must hold."""
    if memory["action"] == "read" and memory.get("address") is not None:
        return [memory["address"]], "body"
    if memory["action"] == "search":
        return [hit for hit in memory["hits"] if not hit.startswith("journal:")], "capsule"
    return [], None


def _next_result(log: CellLog, after: int) -> tuple[int, str]:
    """The line and text of the first tool result after a line. With none, the last line and no text."""
    for at in range(after, len(log.events)):
        if log.events[at].get("origin") == "tool":
            return at + 1, str(log.events[at]["content"])
    return len(log.events), ""
