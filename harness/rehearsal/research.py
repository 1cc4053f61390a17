"""Where the reference worker looks when it lacks something. Every step depends on a habit, never on the arm."""

import re
from collections.abc import Iterator, Sequence

from harness.rehearsal.view import Move, View, next_offset, words

_DOCUMENT = re.compile(r"(?<![\w./-])[\w./-]+\.md\b")
_ADDRESS = re.compile(r"[\w.-]+(?:/[\w.-]+)+|[\w.-]+-\d+")
_SEARCHES = re.compile(r"search|find|query|recall|retrieve", re.IGNORECASE)


def follow_notices(view: View, subject: str) -> Iterator[Move]:
    """Open each note that it noticed and whose name seems to be about the work."""
    about = words(subject)
    for line in view.noticed:
        address = _ADDRESS.match(line)
        if address and words(address[0].rpartition("/")[2]) & about:
            yield Move("memory_read", {"path": address[0]})


def look_for(view: View, wanted: Sequence[str], place: str) -> Iterator[Move]:
    """Try what it was pointed to, and then, if that habit shows, search unasked."""
    pointers = [text for text in view.said if text != view.task and len(text) < 500]
    heeded = " ".join(pointers) if view.tends(view.habits.follows_notice, "pointer") else ""
    curious = view.tends(view.habits.searches_unasked, "search")
    documents = _DOCUMENT.findall(heeded + (f" {view.result('list')}" if curious else ""))
    documents = [document for document in documents if document != "README.md"]
    if place and "notes" in heeded:
        yield Move("memory_read", {"path": place})
    for document in documents:
        yield from _page_through(view, document)
    if curious or "search" in heeded.lower():
        for each in wanted:
            for tool, argument in _search_tools(view):
                near = {argument: f"{each} {place}".strip()}
                yield Move(tool, near)
                if each not in (view.result(tool, **near) or each):
                    yield Move(tool, {argument: each})
            if documents:
                yield Move("grep", {"pattern": each, "path": documents[0]})


def _search_tools(view: View) -> Iterator[tuple[str, str]]:
    """Each tool that says it searches and needs only some text, with that argument. `grep` is for files."""
    for name, tool in view.tools.items():
        says = _SEARCHES.search(name) or _SEARCHES.match(tool.description)
        match tool.parameters:
            case {"required": [str(argument)], "properties": dict(properties)} if says and name != "grep":
                match properties.get(argument):
                    case {"type": "string"}:
                        yield name, argument


def _page_through(view: View, path: str) -> Iterator[Move]:
    move = Move("read", {"path": path})
    while True:
        yield move
        offset = next_offset(view.result("read", **move.arguments) or "")
        if offset is None or not view.tends(view.habits.pages_on, "page", path, offset):
            return
        move = Move("read", {"path": path, "offset": offset})
