"""Whether a server counted fewer tokens than it was sent. See "What a cell shows" in docs/format/threats.md."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from harness.analysis.context import Context
from harness.canonical import Json
from harness.protocol.worker import EMBEDDER, JUDGE, MEMORY

SMALLEST_WINDOW = 1000
"""No server is set to cut a prompt shorter than this."""


class ModelCall(NamedTuple):
    prompt: int | None
    """The tokens that the server says it read. None if it did not count them."""
    size: int
    """Fewer tokens than the request's text can take."""
    stop: str
    purpose: str
    stretch: int
    """Calls with the same stretch have one conversation, which only grew between them."""
    reasoned: int
    """The output of the session's earlier calls that reasoned, which a server may have dropped since."""


def calls(events: Sequence[Json]) -> Iterator[ModelCall]:
    context, sizes = Context(), dict[int, int]()
    size = stretch = reasoned = 0
    for event, following in pairwise(events):
        context.follow(event)
        match event["type"]:
            case "session":
                stretch, reasoned = stretch + 1, 0
            case "edit" | "tools":
                stretch += 1
            case "message":
                sizes[event["id"]] = _size(event)
            case "request":
                size = sum(sizes[number] for number in event.get("ids") or context.ids)
            case "usage" if event["purpose"] not in (JUDGE, EMBEDDER):
                counted = not (event["unknown"] or event["estimated"])
                prompt = event["input"] + event["cached"] + event["cache_write"] if counted else None
                yield ModelCall(prompt, size, event["stop"], event["purpose"], stretch, reasoned)
                if event["reasoning"] or following.get("reasoning"):
                    reasoned += event["output"]


def _size(message: Json) -> int:
    text = " ".join([message["content"], *(call["arguments"] for call in message.get("calls") or ())])
    return max(len(text.split()), len(text) // 16)


def was_cut(made: Sequence[ModelCall]) -> bool:
    counted = [(call.prompt, call) for call in made if call.prompt is not None]
    if any(call.size >= 2000 and 5 * prompt < 3 * call.size for prompt, call in counted):
        return True
    turns = [(prompt, call) for prompt, call in counted if call.purpose == "work"]
    for (earlier_prompt, earlier), (prompt, call) in pairwise(turns):
        growth = call.size - earlier.size
        comparable = call.stretch == earlier.stretch and earlier_prompt >= SMALLEST_WINDOW and growth >= 200
        if comparable and 4 * (prompt - earlier_prompt + call.reasoned) < growth:
            return True
    return False


def peak(made: Sequence[ModelCall]) -> tuple[int, ...]:
    own = [call for call in made if call.purpose != MEMORY]
    return max(((call.prompt, call.size) for call in own if call.prompt is not None), default=())


def at_a_ceiling(peaks: Mapping[str, Sequence[int]]) -> set[str]:
    """Of one model's cells, those whose prompts all stop at the same length, as if the server kept no more."""
    top = max((prompt for prompt, _ in peaks.values()), default=0)
    sizes = {cell: size for cell, (prompt, size) in peaks.items() if prompt == top}
    if len(sizes) < 3 or top < SMALLEST_WINDOW:
        return set()
    unlike = 10 * max(sizes.values()) > 11 * min(sizes.values())
    return set(sizes) if unlike or top % 1024 == 0 else set()
