"""What a cell shows: the signs in one graded cell from which threats are worked out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from verifier.numbers.measures import GradedCell, is_cost
from verifier.numbers.messages import as_text, is_reply, text_of
from verifier.numbers.threats.prompts import Call, is_call, read_prompts
from verifier.numbers.threats.shown import SeededFacts
from verifier.values import Object

_CALL_MARKERS = ("<tool_call>", "[TOOL_CALLS]", "<|python_tag|>")


@dataclass
class CellSigns:
    of_replies: set[str]
    """Which of `cut`, `truncated` and `unparsed` the cell is."""
    by_measure: dict[str, set[str]]
    """Which of `blank`, `unpriced` and `unshown` it is for each measure, and `unmetered` for an MCP server's calls."""
    peak: Call | None
    answers: dict[str, Counter[str]]
    """How many facts had each outcome, for each `match` of correct answers that is not null."""
    empty_handed: bool = False
    """Whether it searched a memory system, and every search found nothing."""

    def for_measures(self, measures: Iterable[str]) -> set[str]:
        own = self.of_replies | _present({"empty_handed": self.empty_handed})
        return own.union(*(self.by_measure.get(name, ()) for name in measures))


def read_signs(cell: GradedCell, protocol: Object, arm_name: str) -> CellSigns:
    usages = cell.of_type("usage").values()
    prompts = read_prompts(cell.events)
    of_replies = {
        "cut": prompts.cut,
        "truncated": any(usage.get("stop") == "length" and is_call(usage) for usage in usages),
        "unparsed": _is_unparsed(cell),
    }
    arm = protocol["arms"][arm_name]
    by_measure = defaultdict(set, {name: {"unpriced"} for name in cell.unpriced})
    if any(map(_is_unmetered, arm["channels"])):
        for name, measure in cell.measures.items():
            if is_cost(measure):
                by_measure[name].add("unmetered")
    seeded = SeededFacts(cell, (protocol["workload"] | arm["workload"])["kind"])
    answers = {}
    for name, counted in cell.counted.items():
        measure = cell.measures[name]
        if _is_blank(measure, cell):
            by_measure[name].add("blank")
        if counted and any(map(seeded.is_unshown, _counted_as_right(counted, measure, cell))):
            by_measure[name].add("unshown")
        if counts_correct_answers(measure):
            answers[name] = Counter(cell.outcomes(measure).values())
    return CellSigns(_present(of_replies), dict(by_measure), prompts.peak, answers, _is_empty_handed(cell))


def signs_of_ingest(events: list[Object]) -> set[str]:
    """What an ingest passes on to each cell that shares it. An embedder's `usage` is no call here."""
    capped = [event.get("stop") == "length" for event in events if is_call(event)]
    return _present({"cut": read_prompts(events).cut, "truncated": 2 * sum(capped) > len(capped)})


def _is_empty_handed(cell: GradedCell) -> bool:
    found = [event.get("found") for event in cell.of_type("retrieval").values()]
    return bool(found) and all(count == 0 for count in found)


def _is_unmetered(channel: Object) -> bool:
    """Whether the channel has an MCP server that could call a model by some way other than the harness."""
    if channel["kind"] == "memory":
        system = channel["system"]
        has_a_way = system["kind"] == "mcp" and bool(system.get("url") or system.get("pass_env"))
        return has_a_way and system.get("calls_models") is not False
    return channel["kind"] == "mcp" and channel.get("calls_models") is not False


def _present(signs: dict[str, bool]) -> set[str]:
    return {sign for sign, is_present in signs.items() if is_present}


def counts_correct_answers(measure: Object) -> bool:
    return measure.get("match") is not None and measure["outcome"] == "correct"


def _is_unparsed(cell: GradedCell) -> bool:
    tools: list[Object] = []
    for event in cell.events:
        if event["type"] in ("session", "tools"):
            tools = event["tools"]
        elif (
            event.get("origin") == "model"
            and tools
            and is_reply(event)
            and not (event.get("aside") or event.get("calls"))
        ):
            names = [as_text(tool.get("name")) for tool in tools if type(tool) is dict]
            if _holds_a_call(text_of(event), names):
                return True
    return False


def _holds_a_call(text: str, tool_names: list[str]) -> bool:
    if any(marker in text for marker in _CALL_MARKERS):
        return True
    if tool_names and not any(name in text for name in tool_names):  # Each form below holds a name.
        return False
    name = f"(?:{'|'.join(map(re.escape, tool_names))})"
    forms = [
        f'<function={name}>|<invoke name="{name}">|to=functions\\.{name}',
        rf"(?<![^\n\r])[ \[`]*{name}\((?:[{{)]|[A-Za-z_]+=)",
    ]
    if '"arguments"' in text or '"parameters"' in text:
        forms.append(rf'"name"\s*:\s*"{name}"')
    return any(re.search(form, text) for form in forms)


def _is_blank(measure: Object, cell: GradedCell) -> bool:
    if measure.get("match") is None or measure["outcome"] not in ("correct", "wrong"):
        return False
    if cell.events[-1].get("state") not in ("completed", "gave_up"):
        return False
    answers = cell.answers(measure)
    values = ((key, fact.get("value")) for key, fact in cell.facts.items())
    outcomes = (answers.outcome(key, value) for key, value in values if type(value) is str)
    return next(outcomes, None) == "unformed" and all(outcome == "unformed" for outcome in outcomes)


def _counted_as_right(counted: list[str], measure: Object, cell: GradedCell) -> list[Object]:
    """The facts whose own value the measure credits the worker with."""
    facts = [cell.facts[key] for key in counted]
    if measure.get("find") is not None:
        searched = cell.select(measure["where"]).values()
        return facts if all(event["type"] == "file" or is_reply(event) for event in searched) else []
    if measure.get("outcome") != "correct" or (measure.get("match") is not None and measure.get("recorded")):
        return []
    return [fact for fact in facts if fact[measure["against"]] == fact.get("value")]
