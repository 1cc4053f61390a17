"""The fields that version 2 adds to a bundle, from a cell's gold and log. See docs/reference/release.md."""

import re
from collections.abc import Iterator

from harness.analysis.context import context_before
from harness.canonical import Json, sha256
from harness.deposit.events import SourceEvent

TOP_RANKS = 20

_MEMORY = re.compile(r"^\[(\w+)\] ", re.MULTILINE)
_QUOTE = re.compile(r"^> \[(\w+)\] \((.*)", re.MULTILINE)


def expected(gold: Json) -> Json:
    """A piece of evidence is a turn, which is its one source."""
    return {
        turn: [{"source_id": turn, "text_sha256": source["text_sha256"]}]
        for turn, source in sorted(gold["sources"].items())
    }


def observed(events: list[Json], gold: Json, stages: dict[str, list[str]]) -> Json:
    shown = _before_the_reader(events)
    searches = [e["hits"] for e in events if e["type"] == "memory" and e["action"] == "recall"]
    memories = _MEMORY.findall(shown)
    certifiable = memories == stages["rendered"] and _is_one_order(stages["ranked"], memories, searches)
    ranks = {memory: rank for rank, memory in enumerate(stages["ranked"], 1)} if certifiable else {}
    quoted = set(_quotations(shown))
    witnesses = [
        {
            "source_id": read.source,
            "text_sha256": read.text_sha256,
            "session_id": gold["vars"]["history_sha256"],
            "event_sequence": gold["sources"][read.source]["position"],
            "belief_id": read.memory,
            "anchor_rank": ranks.get(read.memory),
            "rendered": (read.source, read.text_sha256) in quoted,
        }
        for read in SourceEvent.among(events)
        if read.source in gold["sources"]
    ]
    useful = {*gold["sources"], *(witness["belief_id"] for witness in witnesses if witness["rendered"])}
    return {
        "recovered_sources": witnesses,
        "rendered_noise_items": len(set(stages["rendered"]) - useful),
        "global_rank_certifiable": certifiable,
    }


def _before_the_reader(events: list[Json]) -> str:
    """The notices and tool results that are still in the context as the cell ends."""
    context = context_before(events, len(events))
    messages = (context.messages[number] for number in context.ids)
    return "\n".join(message["content"] for message in messages if message["origin"] in ("notice", "tool"))


def _quotations(shown: str) -> Iterator[tuple[str, str]]:
    """Each quoted turn with the digest of its text. A date may hold a bracket too, so each one is tried as its end."""
    for turn, rest in _QUOTE.findall(shown):
        for end in re.finditer(r"\) ", rest):
            yield turn, sha256(rest[end.end() :].encode(errors="replace"))


def _is_one_order(ranked: list[str], shown: list[str], searches: list[list[str]]) -> bool:
    """Whether the ranking is what the reader has, in order, and then the other hits by their best rank."""
    best: dict[str, int] = {}
    for hits in searches:
        for rank, hit in enumerate(hits):
            best[hit] = min(rank, best.get(hit, rank))
    due = sorted(rank for hit, rank in best.items() if hit not in shown)[: TOP_RANKS - len(shown)]
    return ranked[: len(shown)] == shown and [best.get(hit) for hit in ranked[len(shown) :]] == due
