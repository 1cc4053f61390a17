"""An attempt's events as something to read, on the page or in a terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, NamedTuple

from harness.canonical import Json
from harness.report.events import as_text, in_words, reasoning_in

STORIES = {"progress": "harness.workloads.ledger.stalls:story"}
"""By a kind of event, the function that tells what became of a cell whose log has one."""
_SPEAKERS = {"model": "worker", "tool": "result", "side": "side call"}
_CHANGES = re.compile("write|edit|patch", re.IGNORECASE)
"""In the name of a tool that changes a file or a note."""
_IMPLIED = ("cell", "request", "tool")
"""Events that only repeat what the messages and the heading say."""


@dataclass
class TranscriptItem:
    kind: str
    """A message's origin, or else the event's type."""
    head: str
    body: str = ""
    marks: list[str] = field(default_factory=list)
    """What memory did with it, such as a later edit."""
    surfaced: dict[int, str] = field(default_factory=dict)
    """The channel that surfaced a line of the body, by the line's index."""
    message: bool = False
    whole: bool = False
    """Whether it is never cut short, as a summary is not: all that the worker has of its past is in it."""
    landmark: str = ""
    """Its line in the transcript's outline, if it has one."""

    def lines(self, characters: int | None = None) -> Iterator[tuple[str, str | None]]:
        """Each line of the body, or of its start, with the channel that surfaced it."""
        for index, line in enumerate(self.body[:characters].split("\n") if self.body else ()):
            yield line, self.surfaced.get(index)


class Story(NamedTuple):
    """Why a cell stopped short."""

    headline: str
    lines: list[str]
    at: int | None
    """The index of the event that it turns on, which a transcript marks with the headline."""


def stories(events: Sequence[Json]) -> list[Story]:
    kinds = {event["type"] for event in events}
    told = (resolve_name(name)(events) for kind, name in STORIES.items() if kind in kinds)
    return list(filter(None, told))


def transcript(events: Iterable[Json], told: Sequence[Story] = ()) -> list[TranscriptItem]:
    """An event of a type that is not known here is shown by its fields."""
    items: list[TranscriptItem] = []
    messages: dict[str, TranscriptItem] = {}
    latest = None
    for index, event in enumerate(events):
        items += [
            TranscriptItem("story", story.headline, landmark=story.headline)
            for story in told
            if story.at == index
        ]
        match event:
            case {"type": "message"}:
                latest = messages[str(event.get("id"))] = _message(event)
                items.append(latest)
            case {"type": "surfacing", "address": str(address), "channel": channel}:
                if not (latest and _surface(latest, address, str(channel))):
                    items += _other(event)
            case {"type": "edit", "remove": list(removed), "insert": list(inserted)}:
                by = f"{event.get('channel') or 'the agent'} ({event.get('action')})"
                for ids, mark in (removed, f"later removed by {by}"), (inserted, f"put in by {by}"):
                    for name in messages.keys() & map(str, ids):
                        messages[name].marks.append(mark)
                for name in messages.keys() & map(str, inserted):
                    messages[name].whole |= messages[name].kind != "tool"
                head = f"context edit by {by}: out {_ids(removed)}; in {_ids(inserted)}"
                landmark = (
                    ""
                    if event.get("action") == "system"
                    else f"context edit after #{next(reversed(messages), 0)}"
                )
                items.append(TranscriptItem("edit", head, landmark=landmark))
            case {"type": "session" | "tools" as kind, "tools": list(tools)}:
                names = ", ".join(str(tool.get("name")) for tool in tools) or "none"
                opening = (
                    f"session {event.get('session')}, with" if kind == "session" else "the agent now offers"
                )
                landmark = f"session {event.get('session')}" if kind == "session" else ""
                items.append(TranscriptItem("session", f"{opening} tools: {names}", landmark=landmark))
            case {"type": "file", "content": str(content)}:
                head = f"file left at {event.get('path')}"
                items.append(TranscriptItem("file", head, content, message=True, landmark=head))
            case {"type": "agent_memory", "content": str(content)}:
                head = f"the agent's own memory, {event.get('action')}: {event.get('path')}"
                items.append(TranscriptItem("file", head, content, message=True, landmark=head))
            case _ if event["type"] not in _IMPLIED:
                items += _other(event)
    if answers := [
        item for item in items if item.kind == "model" and "outside the context" not in item.marks
    ]:
        answers[-1].landmark, answers[-1].whole = "final answer", True
    return items


def _message(event: Json) -> TranscriptItem:
    origin, calls = str(event.get("origin")), event.get("calls") or ()
    source = event.get("tool") or event.get("channel")
    head = f"#{event.get('id')} {_SPEAKERS.get(origin, origin)}" + (f" from {source}" if source else "")
    parts = (
        [f"[reasoning] {reasoning_in(event['reasoning']) or '(encrypted)'}"] if event.get("reasoning") else []
    )
    parts += [as_text(event["content"])] if event.get("content") else []
    parts += [f"→ {call.get('name')} {call.get('arguments')}" for call in calls]
    marks = [mark for key, mark in (("error", "error"), ("aside", "outside the context")) if event.get(key)]
    writes = [str(call.get("name")) for call in calls if _CHANGES.search(str(call.get("name")))]
    is_summary = origin == "model" and bool(event.get("aside"))
    return TranscriptItem(
        origin, head, "\n".join(parts), marks, message=True, whole=is_summary, landmark=", ".join(writes)
    )


def _surface(item: TranscriptItem, address: str, channel: str) -> bool:
    """Mark the line of a message that names an address: preferably one whose first word it is."""
    lines = {index: line for index, (line, by) in enumerate(item.lines()) if address in line and not by}
    if not lines:
        return False
    opening = (index for index, line in lines.items() if line.partition(" ")[0].rstrip(":") == address)
    item.surfaced[next(opening, min(lines))] = channel
    return True


def _other(event: Json) -> list[TranscriptItem]:
    head, body = in_words(event)
    return [TranscriptItem(str(event["type"]), head, body)] if head else []


def _ids(ids: list[Any]) -> str:
    return ", ".join(f"#{each}" for each in ids) or "nothing"
