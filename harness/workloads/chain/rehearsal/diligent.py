"""The diligent worker on a chain. It looks round in the same way before every task, whatever a script's blanks ask."""

import re
from collections.abc import Iterator, Sequence

from harness.rehearsal.research import look_for
from harness.rehearsal.view import Move, View
from harness.session.messages import Message
from harness.workloads.chain.rehearsal.reading import answers, known, note_on, questions
from harness.workloads.chain.rehearsal.script import Script

NOTES = "NOTES.md"
_FILE = re.compile(r"(?<![\w/.-])[\w-]+(?:/[\w-]+)+\.\w+")
_FUNCTION = re.compile(r"\b[a-z]+(?:_[a-z]+)+\b")
_ADDRESS = re.compile(r"^([\w./-]+)(?:: | \(updated |$)", re.MULTILINE)


def do_ticket(view: View) -> Message | None:
    """Look round, edit, run the tests and keep notes. If a check-back teaches it something, it edits again."""
    if not (script := Script.given(view)):
        return None
    view.task = view.last_said
    files = dict.fromkeys(_FILE.findall(view.task))
    functions = list(dict.fromkeys(_FUNCTION.findall(view.task)))
    looking = [*_look_round(view, [*files, *functions]), *(Move("read", {"path": path}) for path in files)]
    looking += [Move("grep", {"pattern": "|".join(functions)})] if functions else []
    if move := view.first_new(looking):
        return move
    writes = script.writes(view, known(view, script.blanks))
    return view.first_new([*writes, *script.test_runs, *_keep_notes(view)]) or view.say(script.report)


def answer_questions(view: View) -> Message | None:
    view.task = view.last_said
    if not (asked := questions(view.task)):
        return None
    move = view.first_new(_look_round(view, list(asked.values())))
    return move or view.say(answers(asked, known(view, asked)))


def _look_round(view: View, subjects: Sequence[str]) -> Iterator[Move]:
    """The repository's documents, every note that is listed or named to it, and a search for each subject."""
    yield Move("list", {})
    yield Move("read", {"path": "README.md"})
    yield Move("memory_map", {})
    for address in [*_listed(view), *_ADDRESS.findall("\n".join(view.noticed))]:
        yield Move("memory_read", {"path": address})
    yield from look_for(view, subjects, "")


def _listed(view: View) -> list[str]:
    return _ADDRESS.findall(view.result("memory_map") or "")


def _keep_notes(view: View) -> Iterator[Move]:
    """Each paragraph that gives a value goes in its memory, or, if it has none, in a file. Nothing is written over."""
    notes = list(filter(None, map(note_on, view.task.split("\n\n"))))
    if "memory_write" in view.tools:
        taken = _listed(view)
        for note in notes:
            if note["path"] in taken:
                note |= {"path": f"rules/{view.draws(note['body']).hex(6)}", "scope": "rule"}
            taken.append(note["path"])
            yield Move("memory_write", note)
    elif notes:
        earlier = view.result("read", path=NOTES) or ""
        yield Move(
            "write", {"path": NOTES, "content": earlier + "".join(f"{note['body']}\n\n" for note in notes)}
        )
