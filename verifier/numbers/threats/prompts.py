"""Whether a server cut a prompt: the tokens that it reported, against the size of what it was sent."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from verifier.numbers.messages import arguments_of, edited, is_reply, text_of
from verifier.values import Object, is_number


class Call(NamedTuple):
    """A counted call. The greatest of a cell's, apart from those of its memory system, is its peak."""

    prompt: int
    size: int


class Prompts(NamedTuple):
    cut: bool
    peak: Call | None


def is_call(event: Object) -> bool:
    return event["type"] == "usage" and event.get("purpose") not in ("judge", "embedder")


def _is_counted(event: Object) -> bool:
    return is_call(event) and not (event.get("unknown") or event.get("estimated"))


def read_prompts(events: list[Object]) -> Prompts:
    if not any(_is_counted(event) for event in events if event["type"] == "usage"):
        return Prompts(cut=False, peak=None)
    cut, calls = False, []
    earlier: Call | None = (
        None  # The last counted work call, unless the context has done more than grow since.
    )
    allowance = 0
    for event, following, size in zip(events, [*events[1:], events[-1]], _request_sizes(events), strict=True):
        if event["type"] == "session":
            earlier, allowance = None, 0
        elif event["type"] in ("edit", "tools"):
            earlier = None
        elif _is_counted(event):
            call = Call(event["input"] + event["cached"] + event["cache_write"], size)
            if event["purpose"] != "memory":
                calls.append(call)
            cut |= call.size >= 2000 and call.prompt < Fraction(6, 10) * call.size
            if event["purpose"] == "work":
                cut |= earlier is not None and _stopped_growing(earlier, call, allowance)
                earlier = call
        if is_call(event) and _has_reasoning(event, following):
            allowance += event["output"]
    return Prompts(cut, max(calls, default=None))


def _stopped_growing(earlier: Call, later: Call, allowance: int) -> bool:
    growth = later.size - earlier.size
    due = Fraction(growth, 4) - allowance
    return earlier.prompt >= 1000 and growth >= 200 and later.prompt - earlier.prompt < due


def _has_reasoning(usage: Object, following: Object) -> bool:
    counted = is_number(usage.get("reasoning")) and usage["reasoning"] > 0
    return counted or (is_reply(following) and bool(following.get("reasoning")))


def _request_sizes(events: list[Object]) -> Iterator[int]:
    """At each event, the size of the latest request."""
    sizes: dict[int, int] = {}  # By message id.
    context: list[int] = []
    of_context = of_request = 0
    for event in events:
        if event["type"] == "session":
            context, of_context = [], 0
        elif event["type"] == "message":
            text = " ".join([text_of(event), *arguments_of(event)])
            sizes[event["id"]] = size = max(len(text.split()), len(text) // 16)
            if not event.get("aside"):
                context.append(event["id"])
                of_context += size
        elif event["type"] == "edit":
            context = edited(context, event)
            of_context = sum(sizes[number] for number in context)
        elif event["type"] == "request":
            side = event.get("ids")
            of_request = of_context if side is None else sum(sizes[number] for number in side)
        yield of_request


def cut_from_cell_to_cell(peaks: dict[str, Call]) -> list[str]:
    """Of one model's cells, by id, those whose prompts all stop at the same ceiling."""
    ceiling = max(peak.prompt for peak in peaks.values())
    sizes = {cell: peak.size for cell, peak in peaks.items() if peak.prompt == ceiling}
    sizes_differ = max(sizes.values()) > Fraction(11, 10) * min(sizes.values())
    return (
        list(sizes) if len(sizes) >= 3 and ceiling >= 1000 and (ceiling % 1024 == 0 or sizes_differ) else []
    )
