"""Where a scripted worker looks when it lacks something. Every step depends on a habit, never on the arm."""

import re
from collections.abc import Iterator, Sequence

from harness.rehearsal.view import Move, View, next_offset, words

_DOCUMENT = re.compile(r"(?<![\w./-])[\w./-]+\.md\b")
_ADDRESS = re.compile(r"[\w.-]+(?:/[\w.-]+)+|[\w.-]+-\d+")
_HEADING = re.compile(r"\(offset (\d+)\): #")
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


def go_to_sections(view: View, place: str, wanted: Sequence[str]) -> Iterator[Move]:
    """Search each document that it was pointed to for the place and the longer words, then read the place's section."""
    longer = "|".join(word for each in wanted for word in each.split() if " " in each and len(word) > 5)
    for document in _DOCUMENT.findall(" ".join(text for text in view.said if len(text) < 1000)):
        if document != "README.md":
            search = Move("grep", {"pattern": place, "path": document})
            yield search
            for offset in _HEADING.findall(view.result("grep", **search.arguments) or ""):
                yield Move("read", {"path": document, "offset": int(offset)})
            if longer:
                yield Move("grep", {"pattern": longer, "path": document})


def whole_lines(view: View) -> Iterator[str]:
    """Everything that it has taken in, with each run of pages put together, and no line that a page's end cut."""
    pages = {
        (step.arguments["path"], step.arguments.get("offset", 0)): step.result
        for step in view.steps
        if step.name == "read"
    }
    yield from (text for text in view.texts() if text not in pages.values())
    while pages:
        path, offset = min(pages)
        text = ""
        while page := pages.pop((path, offset), ""):
            following = next_offset(page)
            if following is None:
                text += f"{page}\n"
                break
            text, offset = text + page.rpartition("\n")[0], following
        yield text.rpartition("\n")[0]
