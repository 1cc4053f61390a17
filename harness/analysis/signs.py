"""What one graded cell shows of the threats to a claim. See "What a cell shows" in docs/format/threats.md."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from harness.analysis.context import Context
from harness.analysis.measures import GradedCell
from harness.analysis.prompts import calls, peak, was_cut
from harness.canonical import Json, canonical
from harness.protocol.measures import Measure
from harness.protocol.worker import JUDGE
from harness.words import fold

SEEDING_WORKLOADS = ("decisions", "lookup", "ledger", "chain")
_DRAWN = re.compile(r"[^ ]{4,}[0-9a-f]{4}")
_CALL_MARKS = ("<tool_call>", "[TOOL_CALLS]", "<|python_tag|>")
_NAMED_IN_JSON = re.compile(r'"name"\s*+:\s*+"([^"]*+)"')
_NAMED_IN_A_CALL = re.compile(
    r'<function=([^<>]*+)>|<invoke name="([^"]*+)">|to=functions\.([\w-]++)'
    r"|^[ \[`]*+([\w-]++)\((?:[{)]|[A-Za-z_]++=)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Signs:
    cut: bool = False
    truncated: bool = False
    unparsed: bool = False
    empty_handed: bool = False
    peak: Sequence[int] = ()
    """The prompt and the size of its largest counted call."""
    blank: Sequence[str] = ()
    unpriced: Sequence[str] = ()
    unshown: Sequence[str] = ()
    """Each of these three names the measures for which the cell is so."""
    answers: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each measure of right answers, how many facts had each outcome."""

    def as_json(self) -> Json:
        return {name: value for name, value in vars(self).items() if value}


def signs_of(cell: GradedCell, workload: str) -> Signs:
    """`workload` is the kind of the cell's."""
    made = list(calls(cell.events))
    scored = {name: measure for name, measure in cell.measures.items() if cell.grades[name] is not None}
    matches = {name: measure for name, measure in scored.items() if measure.match is not None}
    finished = cell.events[-1].get("state") in ("completed", "gave_up")
    right = {name: _seeded(cell, workload, _counted_right(cell, m)) for name, m in scored.items()}
    seeded = set[str]().union(*right.values())
    unshown = _unshown(seeded, cell.events) | _out_of_sight(seeded, cell.events)
    cut_short = sum(call.stop == "length" for call in made)
    searches = cell.taken({"type": "retrieval"})
    return Signs(
        cut=was_cut(made),
        truncated=2 * cut_short > len(made) if cell.taken({"type": "ingest"}) else cut_short > 0,
        empty_handed=bool(searches) and all(each.get("found") == 0 for each in searches),
        unparsed=_left_a_call_as_text(cell.events),
        peak=peak(made),
        blank=[
            name
            for name, measure in matches.items()
            if finished and measure.outcome in ("correct", "wrong") and cell.is_blank(measure)
        ],
        unpriced=cell.unpriced,
        unshown=[name for name, values in right.items() if values & unshown],
        answers={
            name: dict(Counter(cell.matched(measure).values()))
            for name, measure in matches.items()
            if measure.counts_right_answers
        },
    )


def _left_a_call_as_text(events: Sequence[Json]) -> bool:
    tools: set[str] = set()
    for event in events:
        if event["type"] in ("session", "tools"):
            tools = {schema["name"] for schema in event["tools"]}
        elif tools and _is_reply(event) and not (event.get("aside") or event.get("calls")):
            text = event["content"]
            named = {name for names in _NAMED_IN_A_CALL.findall(text) for name in names}
            if '"arguments"' in text or '"parameters"' in text:
                named.update(_NAMED_IN_JSON.findall(text))
            if named & tools or any(mark in text for mark in _CALL_MARKS):
                return True
    return False


def _is_reply(event: Json) -> bool:
    return bool(event["type"] == "message" and event["origin"] == "model")


def _counted_right(cell: GradedCell, measure: Measure) -> list[str]:
    """The facts that the measure gives the worker credit for knowing."""
    if measure.find is not None:
        is_the_workers = all(e["type"] == "file" or _is_reply(e) for e in cell.taken(measure.where))
        return cell.found(measure) if is_the_workers else []
    if measure.outcome != "correct" or (measure.match is not None and measure.recorded):
        return []
    facts = cell.facts
    return [
        name for name in cell.counted(measure) if facts[name][measure.against] == facts[name].get("value")
    ]


def _seeded(cell: GradedCell, workload: str, names: Iterable[str]) -> set[str]:
    """The values of those facts that nobody could guess."""
    facts = (cell.facts[name] for name in names)
    draws = workload in SEEDING_WORKLOADS
    return {f["value"] for f in facts if f.get("seeded") is True or (draws and _DRAWN.fullmatch(f["value"]))}


def _unshown(values: set[str], events: Sequence[Json]) -> set[str]:
    """Those that the worker was the first to write, or that came too late for any request."""
    if not values:
        return set()
    waiting, unshown = {value: fold(value) for value in values}, set[str]()
    for event in _before_requests(events):
        for text in map(fold, _texts(event)) if waiting else ():
            for value in [value for value, folded in waiting.items() if folded in text]:
                del waiting[value]
                if _is_reply(event):
                    unshown.add(value)
    return unshown | waiting.keys()


def _out_of_sight(values: set[str], events: Sequence[Json]) -> set[str]:
    """Those that the worker wrote in answer to a request that no longer held them, as after a shedding."""
    restarts = sum(event["type"] in ("session", "edit") for event in events)
    if not values or (restarts < 2 and not any(e["type"] == "message" and e.get("aside") for e in events)):
        return set()
    folded = {value: fold(value) for value in values}
    context, held, found = Context(), dict[int, set[str]](), set[str]()
    in_tools, in_request, sides = set[str](), set[str](), list[int]()
    for event in events:
        texts = list(map(fold, _texts(event)))
        holds = {value for value in values if any(folded[value] in text for text in texts)}
        if event["type"] in ("session", "tools"):
            in_tools = holds
        elif event["type"] == "request" and event["purpose"] == JUDGE:
            held |= {number: set() for number in sides}  # The judge is told the gold, and may repeat it.
            in_request, sides = values, []
        elif event["type"] == "request":
            in_request = in_tools.union(*(held[number] for number in event.get("ids", context.ids)))
            sides = []
        elif event["type"] == "message":
            held[event["id"]] = values if event.get("reasoning") else holds  # Reasoning may be encrypted.
            if event["origin"] == "side":
                sides.append(event["id"])
            elif _is_reply(event):
                found |= holds - in_request
        context.follow(event)
    return found


def _before_requests(events: Sequence[Json]) -> Iterator[Json]:
    """The events that some request follows, less what was put to a judge, who is told the gold."""
    pending: list[Json] = []
    for event in events:
        if event["type"] != "request":
            pending.append(event)
            continue
        yield from (each for each in pending if event["purpose"] != JUDGE or each.get("origin") != "side")
        pending = []


def _texts(event: Json) -> Iterator[str]:
    if event["type"] in ("session", "tools"):
        yield canonical(event["tools"]).decode()
    elif event["type"] == "message":
        yield event["content"]
        yield from (call["arguments"] for call in event.get("calls") or ())
