"""Why a cell stalled: what became of the key that its next stage needed."""

from collections.abc import Iterator, Sequence

from harness.analysis.context import Context, context_before, message_text
from harness.canonical import Json
from harness.matching import ANY_SCRIPT
from harness.text import some

_STANDING = {
    "raw": "still in the context",
    "brief": "in a brief or a summary",
    "recoverable": "out of the context, but recoverable",
    "absent": "nowhere in the context, and not recoverable",
}


def story(events: Sequence[Json]) -> Iterator[str]:
    """Sentences for `harness show`. There are none unless the last `progress` event names a key."""
    last = [event for event in events if event["type"] == "progress"][-1]
    if not isinstance(key := last.get("needs"), str):
        return
    yield f"Stopped at stage {last['step']} of {last['steps']}. The next needed the key {key}."
    messages = (event for event in events if event["type"] == "message")
    stating = [m for m in messages if ANY_SCRIPT.stands(ANY_SCRIPT.fold(key), message_text(m, ANY_SCRIPT))]
    if places := [f"#{m['id']} ({m.get('tool') or m.get('channel') or m['origin']})" for m in stating]:
        yield f"It was stated in {some(places)}."
    if (at := _last_removal(events, {message["id"] for message in stating})) is not None:
        yield (
            f"The edit on line {at + 1} of events.jsonl, by {events[at]['channel']} ({events[at]['action']}), "
            "took the last copy out of the context."
        )
    if requests := [at for at, e in enumerate(events) if e["type"] == "request" and "ids" not in e]:
        request = events[requests[-1]]
        (carriage,) = context_before(events, requests[-1]).carriage([key], ANY_SCRIPT)
        yield (
            f"At the last request ({request['messages']} messages, digest {request['sha256'][:12]}) "
            f"it was {_STANDING[carriage]}."
        )


def _last_removal(events: Sequence[Json], ids: set[int]) -> int | None:
    """The index of the edit after which none of these messages was ever in the context, if an edit did that."""
    context, removal = Context(), None
    for at, event in enumerate(events):
        had_one = not ids.isdisjoint(context.ids)
        context.follow(event)
        if not ids.isdisjoint(context.ids):
            removal = None
        elif had_one and event["type"] == "edit":
            removal = at
    return removal
