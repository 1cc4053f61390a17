"""Check 11 for the channels: what their events say, against the arm's options and what the worker was shown.

Measures count these events, and arms often differ in nothing else, so they also tell one arm's log from another's.
"""

from verifier.faults import quote
from verifier.logs.events import Breaches, CellLog
from verifier.values import Object

_TOOLS = {f"memory_{action}": ("addresses", action) for action in ("read", "map", "write", "journal")}
_TOOLS["memory_search"] = ("search", "search")  # Each tool's channel, and the action of its `memory` event.
_ROUNDING = 1e-6


def memory(log: CellLog) -> Breaches:
    """A memory tool that succeeds logs one `memory` event, and nothing else logs one for its channel."""
    logged: list[Object] = []
    for number, event in log.of("memory", "tool", "end"):
        if event["type"] == "memory" and event["channel"] in ("addresses", "search"):
            logged.append(event)
        elif event["type"] in ("tool", "end"):
            use = _TOOLS.get(event.get("name", ""))
            due = [use] if use and use[0] in log.arm.channels else []
            found = [(each["channel"], each["action"]) for each in logged]
            if found != due and (found or not event["error"]):
                yield number, "the `memory` events before it are not those of the tools that were used"
            elif found == [("addresses", "read")]:
                address = logged[0].get("address")
                is_rewritten = "rewrite_results" in log.arm.may
                if address is not None and address not in log.events[number]["content"] and not is_rewritten:
                    yield number, f"did not return the note {quote(address)} that was read"
            logged = []


def surfacings(log: CellLog) -> Breaches:
    """Exactly what a ranking offers is surfaced, and each surfaced line is in a notice, in the arm's form."""
    offered: list[str] = []
    notice = ""
    for number, event in enumerate(log.events, 1):
        kind = event["type"]
        if kind == "message":
            notice = event["content"] if event["origin"] == "notice" else ""
        elif kind == "surfacing" and event["channel"] in ("touch", "recommend"):
            address = event["address"]
            if address not in notice and log.arm.is_whole(notice):
                yield number, f"surfaces {quote(address)}, which the notice before it does not name"
            if event["channel"] == "recommend":
                if address not in offered:
                    yield number, f"surfaces {quote(address)}, which no ranking offered"
                    continue
                offered.remove(address)
                bare = f"\n{address}\n" in notice
                if bare != (log.arm.channels["recommend"]["line"] == "name") and log.arm.is_whole(notice):
                    yield number, f"the line for {quote(address)} is not of the form that the lock gives"
        elif kind == "ranking":
            offered += event["offered"]
            if not _obeys_cutoff(event, log.arm.channels["recommend"]):
                yield number, "the ranking does not follow the cutoff that the lock gives"
        elif kind in ("request", "end") and offered:
            yield number, f"a ranking offered {quote(offered[0])}, which was not surfaced"
            offered = []


def _obeys_cutoff(ranking: Object, options: Object) -> bool:
    if ranking["passed"] != bool(ranking["offered"]):
        return False
    cutoff, standout = options["standout"], ranking["standout"]
    if ranking["passed"]:
        return bool(standout is None or cutoff == 1 or standout >= cutoff - _ROUNDING)
    excused = options["threshold"] is not None or not ranking["eligible"]
    return bool(excused or (standout is not None and standout < cutoff + _ROUNDING))


def marks(log: CellLog) -> Breaches:
    """A channel that acts unasked leaves its mark. Without one, the log is that of an arm which lacks it."""
    present = log.arm.channels.keys() & {"orientation", "recommend"}
    silent = {kind for kind in present if not any(event.get("channel") == kind for event in log.events)}
    if not silent:
        return
    used_tool = False
    for number, event in enumerate(log.events, 1):
        if event["type"] in ("tool", "session"):
            used_tool = event["type"] == "tool"
        elif event["type"] == "request" and event["purpose"] == "work":
            if "orientation" in silent:
                yield number, "follows no notice from `orientation`, which its arm has in the lock"
                return
            if used_tool:
                yield number, "follows no ranking from `recommend`, which its arm has in the lock"
                return


def recall(log: CellLog) -> Breaches:
    """The memories that count as rendered are the hits that the reader was shown."""
    if "recall" not in log.arm.channels:
        return
    hits = {hit for e in log.events if e.get("channel") == "recall" for hit in e.get("hits", ())}
    texts = [event["content"] for event in log.events if event.get("origin") in ("notice", "tool")]
    shown = {hit for hit in hits if any(f"\n[{hit}] " in f"\n{text}" for text in texts)}
    for number, event in enumerate(log.events, 1):
        rendered = event["type"] == "evidence" and event["stage"] == "rendered"
        if rendered and set(event["content"].split()) != shown and all(map(log.arm.is_whole, texts)):
            yield number, "the memories that count as rendered are not those that the reader was shown"


def quotations(log: CellLog) -> Breaches:
    """The turns that count as quoted are the sources that the reader was shown."""
    if "recall" not in log.arm.channels:
        return
    texts = [event["content"] for event in log.events if event.get("origin") in ("notice", "tool")]
    read = {event["source"] for event in log.events if event["type"] == "source"}
    shown = {turn for turn in read if any(f"\n> [{turn}] " in f"\n{text}" for text in texts)}
    listed = [event for event in log.events if event["type"] == "evidence" and event["stage"] == "quoted"]
    counted = {turn for event in listed for turn in event["content"].split()}
    if counted != shown and all(map(log.arm.is_whole, texts)):
        yield len(log.events), "the turns that count as quoted are not those that the reader was shown"


def agent_memory(log: CellLog) -> Breaches:
    """A session starts with just what the cell's earlier sessions left in the agent's own memory."""
    left: dict[str, str] = {}
    due: dict[str, str] = {}  # What has yet to be carried into the session under way.
    for number, event in enumerate(log.events, 1):
        if event["type"] == "session":
            due = dict(left)
        elif event["type"] == "request" and due:
            yield number, f"comes before {quote(min(due))} was carried into its session"
            due = {}
        elif event["type"] != "agent_memory":
            continue
        elif "agent_memory" not in log.arm.channels:
            yield number, f"is of the agent's own memory, which arm {log.cell.arm} does not have"
        elif event["action"] == "written":
            left[event["path"]] = event["content"]
        elif event["action"] == "deleted":
            left.pop(event["path"], None)
        elif event["path"] not in due or due.pop(event["path"]) != event["content"]:
            yield number, f"carries {quote(event['path'])}, which no earlier session of this cell left so"


RULES = (memory, surfacings, marks, recall, quotations, agent_memory)
