"""The scripted workers' way with settings: find `key = value` statements, and mind whose they are."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from harness.rehearsal.research import follow_notices, go_to_sections, look_for, whole_lines
from harness.rehearsal.view import Move, View, words
from harness.session.messages import Message

_FILE = re.compile(r"(?<![\w./-])[\w./-]+\.toml")
_BLANK = re.compile(r'^(\w+) = ""$', re.MULTILINE)
_KEY = re.compile(r"\b[a-z]+_[a-z_]+\b")
_PATH = re.compile(r"(?<![\w/-])[\w-]+(?:/[\w-]+)+")
_SETTING = re.compile(r'\b(\w+) = "?(\w[\w-]*)')
_RULE = re.compile(r'\bthat (.{1,200}?) must set (\w+) = "?(\w[\w-]*)')
_NEW_WORK = re.compile(r"\bwill (?:also )?([^,.\n]+)")
_SMALL_WORDS = {"that", "from", "into", "with"}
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


def _about(texts: Sequence[str], key: str) -> Iterator[Setting]:
    return (each for text in texts if key in text for each in _settings(text) if each.key == key)


def _known(texts: Sequence[str], key: str, place: str) -> Setting | None:
    """The newest setting for this place or as a general rule, rather than for a neighbour."""
    neighbours = place.partition("/")[0] + "/"
    sure = [
        s for s in _about(texts, key) if s.about == place or (s.about and not s.about.startswith(neighbours))
    ]
    return max(sure, key=lambda setting: setting.date, default=None)


def _answer(view: View, texts: Sequence[str], key: str, place: str) -> str:
    """What it knows, unless it slips; or else, sometimes, a value that it saw for somewhere else."""
    if known := _known(texts, key, place):
        return view.slipped(known.value, key)
    seen = [setting.value for setting in _about(texts, key)]
    guesses = seen and view.tends(view.habits.guesses, "guess", key)
    return view.draws("pick", key).choice(seen) if guesses else ""


def _rules_for(work: str, texts: Sequence[str]) -> dict[str, str]:
    """The settings of each rule whose condition shares two words with the work."""
    about = words(work) - _SMALL_WORDS
    rules = (rule for text in texts if " must set " in text for rule in _RULE.findall(text))
    return {key: value for condition, key, value in rules if len(words(condition) & about) >= 2}


def fill_in(view: View) -> Message | None:
    """The reference worker reads each result by itself, and looks only where its habits lead it."""
    return _fill_in(view, View.texts, first_look=lambda place, wanted: [])


def fill_in_diligently(view: View) -> Message | None:
    """The diligent worker goes first to the place's own note or section, and lists the other notes."""

    def first_look(place: str, wanted: list[str]) -> list[Move]:
        notes = [Move("memory_read", {"path": place}), Move("memory_map", {})]
        return [*notes, *go_to_sections(view, place, wanted)]

    return _fill_in(view, whole_lines, first_look)


def _fill_in(
    view: View, taken_in: Callable[[View], Iterable[str]], first_look: Callable[[str, list[str]], list[Move]]
) -> Message | None:
    """Fill the empty settings of the TOML file that the task names, and add any that its new work calls for."""
    named = next((found for found in map(_FILE.search, view.said) if found), None)
    if named is None or not {"read", "write"} <= view.tools.keys():
        return None
    view.task, file, place = named.string, named[0], named[0].rpartition("/")[0]
    if any(step.name == "write" for step in view.steps):
        return view.say(f"I have filled in what I could establish in {file}.")
    opening = [Move("list", {}), Move("read", {"path": "README.md"}), Move("read", {"path": file})]
    if move := view.first_new(opening):
        return move

    text, texts = view.result("read", path=file) or "", list(taken_in(view))
    blanks = _BLANK.findall(text)
    may_need_more = "further settings" in (view.result("read", path="README.md") or "")
    rules = {work: _rules_for(work, texts) for work in _NEW_WORK.findall(view.task) if may_need_more}
    lacking = [key for key in blanks if not (known := _known(texts, key, place)) or known.date != NOW]
    wanted = lacking + [work for work, settings in rules.items() if not settings]
    if move := view.first_new(follow_notices(view, " ".join([view.task, *blanks]))):
        return move
    if wanted and (move := view.first_new([*first_look(place, wanted), *look_for(view, wanted, place)])):
        return move

    filled = _BLANK.sub(lambda blank: f'{blank[1]} = "{_answer(view, texts, blank[1], place)}"', text)
    further = {
        key: value for settings in rules.values() for key, value in settings.items() if key not in blanks
    }
    filled += "".join(f'{key} = "{view.slipped(value, key)}"\n' for key, value in further.items())
    if filled == text:
        return view.say(f"I could not establish any of the values, so {file} is unchanged.")
    return view.call("write", path=file, content=filled)


def look_up(view: View) -> Message | None:
    """Answer a question about one setting of one place."""
    view.task = view.last_said
    key, place = _KEY.search(view.task), _PATH.search(view.task)
    if not (key and place and "?" in view.task):
        return None
    return view.say(_answer(view, list(view.texts()), key[0], place[0]) or "I do not know.")
