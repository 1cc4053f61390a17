"""The reference worker's way with settings: find `key = value` statements, and mind whose they are."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from harness.rehearsal.research import follow_notices, look_for
from harness.rehearsal.view import Move, View
from harness.session.messages import Message

_FILE = re.compile(r"(?<![\w./-])[\w./-]+\.toml")
_BLANK = re.compile(r'^(\w+) = ""$', re.MULTILINE)
_KEY = re.compile(r"\b[a-z]+_[a-z_]+\b")
_PATH = re.compile(r"(?<![\w/-])[\w-]+(?:/[\w-]+)+")
_SETTING = re.compile(r'\b(\w+) = "?(\w[\w-]*)')
NOW = "now"  # Sorts after every date.
_DATE = re.compile(r"\d{4}-\d\d-\d\dT")


class Setting(NamedTuple):
    key: str
    value: str
    about: str
    """The path on its line, or else in the heading above it. Empty if it arrived with neither."""
    date: str
    """When a journal entry said it; `NOW` for a note, which states what is true today."""


@lru_cache(maxsize=256)
def _settings(text: str) -> list[Setting]:
    found, heading = [], ""
    for line in text.split("\n"):
        if line.startswith("#"):
            heading = path[0] if (path := _PATH.search(line)) else ""
        elif " = " in line:
            path, date = _PATH.search(line), _DATE.match(line)
            about, day = path[0] if path else heading, date[0] if date else NOW
            found += [Setting(key, value, about, day) for key, value in _SETTING.findall(line)]
    return found


def _about(view: View, key: str) -> Iterator[Setting]:
    return (each for text in view.texts() if key in text for each in _settings(text) if each.key == key)


def _known(view: View, key: str, place: str) -> Setting | None:
    """The newest setting for this place or as a general rule, rather than for a neighbour."""
    neighbours = place.partition("/")[0] + "/"
    sure = [
        s for s in _about(view, key) if s.about == place or (s.about and not s.about.startswith(neighbours))
    ]
    return max(sure, key=lambda setting: setting.date, default=None)


def _answer(view: View, key: str, place: str) -> str:
    """What it knows, unless it slips; or else, sometimes, a value that it saw for somewhere else."""
    if known := _known(view, key, place):
        return view.slipped(known.value, key)
    seen = [setting.value for setting in _about(view, key)]
    guesses = seen and view.tends(view.habits.guesses, "guess", key)
    return view.draws("pick", key).choice(seen) if guesses else ""


def fill_in(view: View) -> Message | None:
    """Fill the empty settings of the TOML file that the task names."""
    named = next((found for found in map(_FILE.search, view.said) if found), None)
    if named is None or not {"read", "write"} <= view.tools.keys():
        return None
    view.task, file, place = named.string, named[0], named[0].rpartition("/")[0]
    if any(step.name == "write" for step in view.steps):
        return view.say(f"I have filled in what I could establish in {file}.")
    opening = [Move("list", {}), Move("read", {"path": "README.md"}), Move("read", {"path": file})]
    if move := view.first_new(opening):
        return move
    text = view.result("read", path=file) or ""
    blanks = _BLANK.findall(text)
    lacking = [key for key in blanks if not (known := _known(view, key, place)) or known.date != NOW]
    if move := view.first_new(follow_notices(view, " ".join([view.task, *blanks]))):
        return move
    if lacking and (move := view.first_new(look_for(view, lacking, place))):
        return move
    filled = _BLANK.sub(lambda blank: f'{blank[1]} = "{_answer(view, blank[1], place)}"', text)
    if filled == text:
        return view.say(f"I could not establish any of the values, so {file} is unchanged.")
    return view.call("write", path=file, content=filled)


def look_up(view: View) -> Message | None:
    """Answer a question about one setting of one place."""
    view.task = view.last_said
    key, place = _KEY.search(view.task), _PATH.search(view.task)
    if not (key and place and "?" in view.task):
        return None
    return view.say(_answer(view, key[0], place[0]) or "I do not know.")
