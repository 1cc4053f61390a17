"""The reference worker's way with a question in prose: find the sentence most like it, and pick out a value."""

import re

from harness.rehearsal.research import follow_notices, look_for
from harness.rehearsal.view import Move, View, words
from harness.session.messages import Message

_ASKS = "`answer: VALUE`"
_PATH = re.compile(r"(?<![\w./-])[\w-]+(?:/[\w-]+)*\.[a-z]{1,4}\b")
_SENTENCE_END = re.compile(r"\n|(?<=[.;])\s")
_VALUE = re.compile(r"`([^`\n]+)`|(?<![\w/-])(?!\d{4}-\d\d-\d\d)([\w-]*\d[\w-]*)")
SHARED_WORDS = 2
"""A sentence must share this many words with the question to be taken as its answer."""


def answer(view: View) -> Message | None:
    view.task = next((text for text in reversed(view.said) if _ASKS in text), "")
    if not view.task:
        return None
    question = view.task.partition("\n\n")[0]
    paths = _PATH.findall(question)
    opening = [Move("list", {}), *(Move("read", {"path": path}) for path in paths)]
    if move := view.first_new([*opening, *follow_notices(view, question)]):
        return move
    value = _best(view, question)
    if not value and (move := view.first_new(look_for(view, [question], paths[0] if paths else ""))):
        return move
    return view.say(f"answer: {value or 'unknown'}")


def _best(view: View, question: str) -> str:
    about, most_shared, best = words(_PATH.sub("", question)), SHARED_WORDS - 1, ""
    sentences = (each for text in view.texts() if text != view.task for each in _SENTENCE_END.split(text))
    for sentence in sentences:
        found = (quoted or bare for quoted, bare in _VALUE.findall(sentence))
        values = [value for value in found if value not in question]
        if values and (shared := len(words(sentence) & about)) > most_shared:
            most_shared, best = shared, values[-1]
    return view.slipped(best)
