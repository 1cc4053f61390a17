"""Check 11, "Store": what a channel handed over is in the arm's own store, which the deposit holds.

It tells apart the logs of two arms that differ only in their store, such as a real one and its decoy.
"""

from collections.abc import Iterator

from verifier.faults import quote
from verifier.logs.events import Breaches, CellLog
from verifier.values import Object


def store(log: CellLog) -> Breaches:
    if (articles := log.arm.articles) is None:
        return
    written: set[str] = set()
    for number, event, text, field, addresses in _deliveries(log, written):
        for address in addresses:
            if address in written:
                continue
            if address not in articles:
                yield number, f"names the note {quote(address)}, which is not in its arm's store"
            elif field and articles[address][field] not in text and log.arm.is_whole(text):
                yield number, f"{event['channel']} did not give {quote(address)} as its arm's store has it"


def _deliveries(log: CellLog, written: set[str]) -> Iterator[tuple[int, Object, str, str | None, list[str]]]:
    """Each event that names notes, with the message that carried them, and which field of each it must hold.

    Addresses that the worker has written to are added to `written` as they come.
    """
    is_rewritten = "rewrite_results" in log.arm.may
    notice = ""
    for number, event in enumerate(log.events, 1):
        kind, channel = event["type"], event.get("channel")
        if kind == "message":
            notice = event["content"]
        elif kind == "surfacing" and channel in ("touch", "recommend"):
            is_bare = log.arm.channels[channel].get("line") == "name"
            yield number, event, notice, None if is_bare else "capsule", [event["address"]]
        elif kind != "memory" or channel not in ("addresses", "search"):
            continue
        elif event["action"] == "write":
            written.add(event["address"])
        elif event["action"] == "read" and event.get("address") is not None:
            yield number, event, _result(log, number), None if is_rewritten else "body", [event["address"]]
        elif event["action"] == "search":
            hits = [hit for hit in event["hits"] if not hit.startswith("journal:")]
            yield number, event, _result(log, number), None if is_rewritten else "capsule", hits


def _result(log: CellLog, number: int) -> str:
    later = (log.events[at] for at in range(number, len(log.events)))
    return next((str(event["content"]) for event in later if event.get("origin") == "tool"), "")
