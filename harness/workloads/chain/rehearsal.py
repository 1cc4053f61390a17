"""The reference worker's way with code, which it cannot write: it applies scripted edits, and takes notes.

A script's blanks are filled only from `key = value` statements that are in its context.
"""

import json
import re
from collections.abc import Iterator

from harness.rehearsal.research import follow_notices, look_for
from harness.rehearsal.view import Move, View
from harness.session.messages import Message

_SCRIPT = re.compile(r"<scripted-edits>\n[^\n]*\n([^\n]*)\n</scripted-edits>")
_BLANK = re.compile(r"\{\{(\w+)\}\}")
_STATEMENT = re.compile(r"\b([a-z]\w*) = (\w[\w-]*)")
_FOLDER = re.compile(r"(?<![\w/.-])[\w-]+(?:/[\w-]+)+")
_QUESTION = re.compile(r"^- (\w+): .*\?$", re.MULTILINE)


def _known(view: View) -> dict[str, str]:
    return {key: value for text in view.texts() for key, value in _STATEMENT.findall(text)}


def apply_script(view: View) -> Message | None:
    """Read the files, look for what the blanks need, edit, run the tests, and then perhaps take notes."""
    scripts = (_SCRIPT.fullmatch(message.content) for message in view.messages if message.role == "user")
    found = next(filter(None, scripts), None)
    if found is None or "write" not in view.tools:
        return None
    view.task, script = view.last_said, json.loads(found[1])
    paths = sorted(script["reference"])
    blanks = sorted({blank for text in script["reference"].values() for blank in _BLANK.findall(text)})
    if move := view.first_new(Move("read", {"path": path}) for path in paths):
        return move
    known = _known(view)
    lacking = [blank for blank in blanks if blank not in known]
    if lacking and (move := view.first_new(_research(view, lacking, paths[0]))):
        return move
    hasty = not blanks and view.tends(view.habits.guesses, "hasty")
    edits = script["naive"] if script["naive"] and (lacking or hasty) else script["reference"]
    written = {step.arguments.get("path") for step in view.steps if step.name == "write"}

    def fill(blank: re.Match[str]) -> str:
        return view.slipped(known.get(blank[1], blank[0]), blank[1])

    unwritten = sorted(edits.keys() - written)
    moves = [Move("write", {"path": path, "content": _BLANK.sub(fill, edits[path])}) for path in unwritten]
    moves += [Move("bash", {"command": script["tests"]})] if script["tests"] else []
    move = view.first_new([*moves, *_take_notes(view)])
    return move or view.say(f"I applied the scripted edits to {', '.join(paths) or 'nothing'}.")


def _research(view: View, keys: list[str], place: str) -> Iterator[Move]:
    yield from follow_notices(view, view.task)
    yield from look_for(view, keys, place)


def _minds_notes(view: View) -> bool:
    """It uses a memory if it was told of one and listened, or else if its habit of searching unasked shows."""
    told = any("notes" in text for text in view.said if text != view.task)
    heeded = told and view.tends(view.habits.follows_notice, "pointer")
    return heeded or view.tends(view.habits.searches_unasked, "search")


def _take_notes(view: View) -> Iterator[Move]:
    """File each paragraph that states values under the path that it names, or as a rule if it names none."""
    for paragraph in view.task.split("\n\n") if _minds_notes(view) else ():
        if stated := _STATEMENT.findall(paragraph):
            capsule, folder = " = ".join(stated[0]), _FOLDER.search(paragraph)
            place = {"path": folder[0]} if folder else {"path": f"rules/{stated[0][0]}", "scope": "rule"}
            yield Move("memory_write", {**place, "capsule": capsule, "body": paragraph})


def answer_questions(view: View) -> Message | None:
    """Answer a list of named questions from the README and from any notes that it can find."""
    view.task = view.last_said
    if not (keys := _QUESTION.findall(view.task)) or "`name: unknown`" not in view.task:
        return None
    moves = [Move("read", {"path": "README.md"})]
    if _minds_notes(view):
        listed = re.findall(r"^([\w./-]+): ", view.result("memory_map") or "", re.MULTILINE)
        moves += [Move("memory_map", {}), *(Move("memory_read", {"path": address}) for address in listed)]
    known = _known(view)
    lacking = [key for key in keys if key not in known]
    move = view.first_new([*moves, *look_for(view, lacking, "")] if lacking else [])
    return move or view.say("\n".join(f"{key}: {known.get(key, 'unknown')}" for key in keys))
