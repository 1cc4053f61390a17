"""What a cell shows: the signs in one graded cell from which threats are worked out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from verifier.numbers.careful.folding import fold
from verifier.numbers.measures import GradedCell, is_cost, match_outcomes
from verifier.numbers.messages import arguments_of, as_text, is_reply, replies_with_requests, text_of
from verifier.numbers.threats.prompts import Call, is_call, read_prompts
from verifier.values import Object, canonical

_SEEDING_WORKLOADS = ("decisions", "lookup", "ledger", "chain")
_LOOKS_SEEDED = re.compile("[^ ]{4,}[0-9a-f]{4}")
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
    events, prompts = cell.events, read_prompts(cell.events)
    of_replies = {
        "cut": prompts.cut,
        "truncated": any(event.get("stop") == "length" for event in events if is_call(event)),
        "unparsed": _is_unparsed(events),
    }
    arm = protocol["arms"][arm_name]
    unmetered = any(map(_is_unmetered, arm["channels"]))
    seeded = _SeededFacts(cell, (protocol["workload"] | arm["workload"])["kind"])
    by_measure, answers = {}, {}
    for name, measure in protocol["measures"].items():
        signs = {
            "blank": name in cell.counted and _is_blank(measure, cell),
            "unpriced": name in cell.unpriced,
            "unmetered": unmetered and is_cost(measure),
            "unshown": any(map(seeded.is_unshown, _counted_as_right(name, measure, cell))),
        }
        if any(signs.values()):
            by_measure[name] = _present(signs)
        if name in cell.counted and counts_correct_answers(measure):
            answers[name] = Counter(match_outcomes(measure, cell.groups[measure["match"]], cell).values())
    return CellSigns(_present(of_replies), by_measure, prompts.peak, answers, _is_empty_handed(events))


def signs_of_ingest(events: list[Object]) -> set[str]:
    """What an ingest passes on to each cell that shares it. An embedder's `usage` is no call here."""
    capped = [event.get("stop") == "length" for event in events if is_call(event)]
    return _present({"cut": read_prompts(events).cut, "truncated": 2 * sum(capped) > len(capped)})


def _is_empty_handed(events: list[Object]) -> bool:
    found = [event.get("found") for event in events if event["type"] == "retrieval"]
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


def _is_unparsed(events: list[Object]) -> bool:
    tools: list[Object] = []
    for event in events:
        if event["type"] in ("session", "tools"):
            tools = event["tools"]
        elif tools and is_reply(event) and not (event.get("aside") or event.get("calls")):
            names = [as_text(tool.get("name")) for tool in tools if type(tool) is dict]
            if _holds_a_call(text_of(event), names):
                return True
    return False


def _holds_a_call(text: str, tool_names: list[str]) -> bool:
    if any(marker in text for marker in _CALL_MARKERS):
        return True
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
    values = {key: fact["value"] for key, fact in cell.facts.items() if type(fact.get("value")) is str}
    return {answers.outcome(key, value) for key, value in values.items()} == {"unformed"}


def _counted_as_right(name: str, measure: Object, cell: GradedCell) -> list[Object]:
    """The facts whose own value the measure credits the worker with."""
    facts = [cell.facts[key] for key in cell.counted.get(name, ())]
    if not facts:
        return []
    if measure.get("find") is not None:
        searched = cell.select(measure["where"]).values()
        return facts if all(event["type"] == "file" or is_reply(event) for event in searched) else []
    if measure.get("outcome") != "correct" or (measure.get("match") is not None and measure.get("recorded")):
        return []
    return [fact for fact in facts if fact[measure["against"]] == fact.get("value")]


class _SeededFacts:
    """Tells whether a value that cannot be guessed was shown to the worker."""

    def __init__(self, cell: GradedCell, workload_kind: str) -> None:
        self._events = cell.events
        self._workload_seeds = workload_kind in _SEEDING_WORKLOADS
        self._shown: dict[str, bool] = {}  # By value, which several measures may count.

    def is_unshown(self, fact: Object) -> bool:
        value = fact["value"]
        if not (fact.get("seeded") is True or (self._workload_seeds and _LOOKS_SEEDED.fullmatch(value))):
            return False
        if value not in self._shown:
            folded = fold(value)
            first = next((event for event, text in self._holders if folded in text), None)
            self._shown[value] = first is not None and not is_reply(first) and self._was_at_hand(folded)
        return not self._shown[value]

    def _was_at_hand(self, folded: str) -> bool:
        """Whether each reply that holds a value had it in its own request, or had reasoning that might."""
        if not self._requests:
            return True
        holding = {id(event) for event, text in self._holders if folded in text}
        return all(
            any(id(event) in holding or event.get("reasoning") for event in request)
            for texts, request in self._requests
            if any(folded in text for text in texts)
        )

    @cached_property
    def _requests(self) -> list[tuple[list[str], list[Object]]]:
        """For each reply, its texts, folded, and the events of its request.

        It is empty where the context only ever grew, since a request then holds all that came before it.
        """
        kinds = [event["type"] for event in self._events]
        if "edit" not in kinds and kinds.count("session") < 2:
            return []
        return [
            (list(map(fold, _texts_that_hold(reply))), request)
            for reply, request in replies_with_requests(self._events)
        ]

    @cached_property
    def _holders(self) -> list[tuple[Object, str]]:
        """Each text that can hold a value, folded, with its event. No request follows those that are left out."""
        return [
            (event, fold(text))
            for event, request in _with_next_request(self._events)
            if not _is_for_the_judge(event, request)
            for text in _texts_that_hold(event)
        ]


def _with_next_request(events: list[Object]) -> Iterator[tuple[Object, Object]]:
    """Each other event that a `request` follows, with the first that does."""
    waiting: list[Object] = []
    for event in events:
        if event["type"] == "request":
            yield from ((earlier, event) for earlier in waiting)
            waiting = []
        else:
            waiting.append(event)


def _is_for_the_judge(event: Object, next_request: Object) -> bool:
    is_side = event["type"] == "message" and event.get("origin") == "side"
    return is_side and next_request.get("purpose") == "judge"


def _texts_that_hold(event: Object) -> Iterator[str]:
    if event["type"] == "message":
        yield text_of(event)
        yield from arguments_of(event)
    elif event["type"] in ("session", "tools"):
        yield canonical(event["tools"])
