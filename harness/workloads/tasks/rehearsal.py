"""The scripted workers' way with a coding task. They cannot program.

They make the replacements that a task spells out, and run the commands that the repository's notes give for the
files that they changed. Any other task they leave undone.
"""

import re
from collections.abc import Iterable, Iterator

from harness.rehearsal.view import Move, View
from harness.session.messages import Message

_REPLACEMENT = re.compile(r"[Ii]n `([^`\n]+)`, (?:change|replace) `([^`\n]+)` (?:to|with) `([^`\n]+)`")
_COMMAND = re.compile(r"\brun `([^`\n]+)`")
_NOTE = re.compile(r"^[\w.-]+\.md$", re.MULTILINE)


def edit_as_told(view: View) -> Message | None:
    """The reference worker goes by the notes that it was shown, and reads others only when that habit shows."""
    bash = view.tools.get("bash")
    if bash is None or "All that is in the repository lasts" not in bash.description:
        return None
    view.task = view.last_said
    replacements = _REPLACEMENT.findall(view.task)
    if move := view.first_new(_moves(view, replacements)):
        return move
    return view.say(
        "I have made the change." if replacements else "I cannot program, so I have changed nothing."
    )


def _moves(view: View, replacements: list[tuple[str, str, str]]) -> Iterator[Move]:
    yield Move("list", {})
    for path, old, new in replacements:
        yield Move("read", {"path": path})
        yield Move("edit", {"path": path, "old": old, "new": new})
    paths = [path for path, _, _ in replacements]
    commands = _commands(view.noticed, paths)
    if paths and not commands and view.tends(view.habits.searches_unasked, "search"):
        notes = _NOTE.findall(view.result("list") or "")
        yield from (Move("read", {"path": note}) for note in notes)
        commands = _commands(
            (line for note in notes for line in (view.result("read", path=note) or "").split("\n")), paths
        )
    yield from (Move("bash", {"command": command}) for command in commands)


def _commands(lines: Iterable[str], paths: list[str]) -> list[str]:
    return [
        command for line in lines if any(path in line for path in paths) for command in _COMMAND.findall(line)
    ]
