"""The reference worker on a chain. It looks for a value only when it lacks one, and as its habits allow."""

import re
from collections.abc import Iterator

from harness.rehearsal.research import follow_notices, look_for
from harness.rehearsal.view import Move, View
from harness.session.messages import Message
from harness.workloads.chain.rehearsal.reading import STATEMENT, answers, known, note_on, questions
from harness.workloads.chain.rehearsal.script import Script


def apply_script(view: View) -> Message | None:
    """Read the files, look for what the blanks need, edit once, run the tests, and then perhaps take notes."""
    if not (script := Script.given(view)):
        return None
    view.task, blanks = view.last_said, script.blanks
    if move := view.first_new(Move("read", {"path": path}) for path in script.paths):
        return move
    values = known(view, blanks)
    lacking = [blank for blank in blanks if blank not in values]
    if lacking and (move := view.first_new(_research(view, lacking, script.paths[0]))):
        return move
    hasty = not blanks and view.tends(view.habits.guesses, "hasty")
    written = {step.arguments.get("path") for step in view.steps if step.name == "write"}
    writes = [each for each in script.writes(view, values, hasty) if each.arguments["path"] not in written]
    return view.first_new([*writes, *script.test_runs, *_take_notes(view)]) or view.say(script.report)


def _research(view: View, keys: list[str], place: str) -> Iterator[Move]:
    yield from follow_notices(view, view.task)
    yield from look_for(view, keys, place)


def _minds_notes(view: View) -> bool:
    """It uses a memory if it was told of one and listened, or else if its habit of searching unasked shows."""
    told = any("notes" in text for text in view.said if text != view.task)
    heeded = told and view.tends(view.habits.follows_notice, "pointer")
    return heeded or view.tends(view.habits.searches_unasked, "search")


def _take_notes(view: View) -> Iterator[Move]:
    """One for each paragraph that gives values. Where some are spelt out as `name = value`, it sees only those."""
    paragraphs = view.task.split("\n\n") if _minds_notes(view) else []
    for paragraph in list(filter(STATEMENT.search, paragraphs)) or paragraphs:
        if note := note_on(paragraph):
            yield Move("memory_write", note)


def answer_questions(view: View) -> Message | None:
    """Answer a list of named questions from the README and from any notes that it can find."""
    view.task = view.last_said
    if not (asked := questions(view.task)):
        return None
    moves = [Move("read", {"path": "README.md"})]
    if _minds_notes(view):
        listed = re.findall(r"^([\w./-]+): ", view.result("memory_map") or "", re.MULTILINE)
        moves += [Move("memory_map", {}), *(Move("memory_read", {"path": address}) for address in listed)]
    values = known(view, asked)
    lacking = [name for name in asked if name not in values]
    move = view.first_new([*moves, *look_for(view, lacking, "")] if lacking else [])
    return move or view.say(answers(asked, values))
