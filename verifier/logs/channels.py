"""What the channels' events say, against the arm's options and what the worker was shown.

Measures count these events, and arms often differ in nothing else, so they also tell one arm's log from another's.
"""

from verifier.faults import brief
from verifier.logs.arms import Arm
from verifier.logs.conduct import Faults
from verifier.values import Object

_ACTIONS = {
    "read": "addresses",
    "map": "addresses",
    "write": "addresses",
    "journal": "addresses",
    "search": "search",
}
_TOOLS = {f"memory_{action}": (channel, action) for action, channel in _ACTIONS.items()}
_ROUNDING = 1e-6


def uses(events: list[Object], arm: Arm) -> Faults:
    """A memory tool that succeeds logs one `memory` event, and nothing else logs one for its channel."""
    logged: list[Object] = []
    for number, event in enumerate(events, 1):
        if event["type"] == "memory" and event["channel"] in ("addresses", "search"):
            logged.append(event)
        elif event["type"] in ("tool", "end"):
            use = _TOOLS.get(event.get("name", ""))
            due = [use] if use and use[0] in arm.channels else []
            found = [(memory["channel"], memory["action"]) for memory in logged]
            if found != due and (found or not event["error"]):
                yield number, "the `memory` events before it are not those of the tools that were used"
            elif found == [("addresses", "read")] and not _quotes(events[number], logged[0].get("address")):
                yield number, f"did not return the note {brief(logged[0]['address'])} that was read"
            logged = []


def _quotes(message: Object, address: str | None) -> bool:
    return address is None or address in message["content"]


def surfacings(events: list[Object], arm: Arm) -> Faults:
    """Exactly what a ranking offers is surfaced, and each surfaced line is in a notice, in the arm's form."""
    offered: list[str] = []
    notice = ""
    for number, event in enumerate(events, 1):
        kind = event["type"]
        if kind == "message":
            notice = event["content"] if event["origin"] == "notice" else ""
        elif kind == "surfacing" and event["channel"] in ("touch", "recommend"):
            address = event["address"]
            if address not in notice and arm.is_whole(notice):
                yield number, f"surfaces {brief(address)}, which the notice before it does not name"
            if event["channel"] == "recommend":
                if address not in offered:
                    yield number, f"surfaces {brief(address)}, which no ranking offered"
                    continue
                offered.remove(address)
                bare = f"\n{address}\n" in notice
                if bare != (arm.channels["recommend"]["line"] == "name") and arm.is_whole(notice):
                    yield number, f"the line for {brief(address)} is not of the form that the lock gives"
        elif kind == "ranking":
            offered += event["offered"]
            if not _obeys(event, arm.channels["recommend"]):
                yield number, "the ranking does not follow the cutoff that the lock gives"
        elif kind in ("request", "end") and offered:
            yield number, f"a ranking offered {brief(offered[0])}, which was not surfaced"
            offered = []


def _obeys(ranking: Object, options: Object) -> bool:
    if ranking["passed"] != bool(ranking["offered"]):
        return False
    cutoff, standout = options["standout"], ranking["standout"]
    if ranking["passed"]:
        return bool(standout is None or cutoff == 1 or standout >= cutoff - _ROUNDING)
    excused = options["threshold"] is not None or not ranking["eligible"]
    return bool(excused or (standout is not None and standout < cutoff + _ROUNDING))


def traces(events: list[Object], arm: Arm) -> Faults:
    """A channel that acts unasked leaves its mark. Without one, the log is that of an arm which lacks it."""
    silent = (arm.channels.keys() & {"orientation", "recommend"}) - {event.get("channel") for event in events}
    used_tool = False
    for number, event in enumerate(events if silent else (), 1):
        used_tool = event["type"] == "tool" or (used_tool and event["type"] != "session")
        if event["type"] == "request" and event["purpose"] == "work":
            if "orientation" in silent:
                yield number, "follows no notice from `orientation`, which its arm has in the lock"
                return
            if used_tool:
                yield number, "follows no ranking from `recommend`, which its arm has in the lock"
                return


def renderings(events: list[Object], arm: Arm) -> Faults:
    """The memories that count as rendered are the hits that the reader was shown."""
    if "recall" not in arm.channels:
        return
    hits = {hit for event in events if event.get("channel") == "recall" for hit in event.get("hits", ())}
    texts = [event["content"] for event in events if event.get("origin") in ("notice", "tool")]
    shown = {hit for hit in hits if any(f"\n[{hit}] " in f"\n{text}" for text in texts)}
    for number, event in enumerate(events, 1):
        rendered = event["type"] == "evidence" and event["stage"] == "rendered"
        if rendered and set(event["content"].split()) != shown and all(map(arm.is_whole, texts)):
            yield number, "the memories that count as rendered are not those that the reader was shown"
