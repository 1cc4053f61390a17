"""Why a cell stalled: what became of the key that its next stage needed."""

from collections.abc import Iterator, Sequence

from harness.analysis.context import Context, context_before, message_text
from harness.canonical import Json
from harness.matching import ANY_SCRIPT
from harness.report.transcript import Story
from harness.text import some

_STANDING = {
    "raw": "still in the context",
    "brief": "in a brief or a summary",
    "recoverable": "out of the context, but recoverable",
    "absent": "nowhere in the context, and not recoverable",
}


def story(events: Sequence[Json]) -> Story | None:
    """There is none unless the last `progress` event names a key."""
    last = next((event for event in reversed(events) if event["type"] == "progress"), {})
    if not isinstance(key := last.get("needs"), str):
        return None
    lines = [f"Stopped at stage {last['step']} of {last['steps']}. The next needed the key {key}."]
    messages = (event for event in events if event["type"] == "message")
    stating = [m for m in messages if ANY_SCRIPT.stands(ANY_SCRIPT.fold(key), message_text(m, ANY_SCRIPT))]
    if places := [f"#{m['id']} ({m.get('tool') or m.get('channel') or m['origin']})" for m in stating]:
        lines.append(f"It was stated in {some(places)}.")
    ids = {message["id"] for message in stating}
    requests = [at for at, event in enumerate(events) if event["type"] == "request"]
    work = [at for at in requests if "ids" not in events[at]]
    headline, lost_at = "", None
    if (removal := _last_removal(events, ids)) is not None:
        lines += _how_it_went(events, removal, ids)
        if (lost_at := next((at for at in work if at > removal), None)) is not None:
            number = requests.index(lost_at) + 1
            headline = f"key lost at request {number}"
            lines.append(f"Request {number}, on line {lost_at + 1}, was the first without it.")
    if work:
        request = events[work[-1]]
        (carriage,) = context_before(events, work[-1]).carriage([key], ANY_SCRIPT)
        lines.append(
            f"At the last request ({request['messages']} messages, digest {request['sha256'][:12]}) "
            f"it was {_STANDING[carriage]}."
        )
        if carriage != "absent":
            headline = f"key {_STANDING[carriage]}"
    return Story(headline, lines, lost_at)


def _how_it_went(events: Sequence[Json], removal: int, ids: set[int]) -> Iterator[str]:
    """The edit that took the key, and who had been shown it by then."""
    yield (
        f"The edit on line {removal + 1} of events.jsonl, by {events[removal]['channel']} "
        f"({events[removal]['action']}), took the last copy out of the context."
    )
    context, worker_saw, request = Context(), False, {}
    for event in events[:removal]:
        context.follow(event)
        if event["type"] == "request":
            request = event
            worker_saw = worker_saw or ("ids" not in event and not ids.isdisjoint(context.ids))
    if not worker_saw:
        yield "The worker had not yet been shown it."
    if request.get("purpose") == "summary":
        shown = not ids.isdisjoint(request["ids"])
        yield "The summariser was shown it, and left it out." if shown else "The summariser was not shown it."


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
