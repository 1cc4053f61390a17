"""The reference worker's way with a question about past conversations, and with marking a reply to one."""

import re

from harness.rehearsal.view import View, words
from harness.session.messages import Message

_QUESTION = re.compile(r"^Question: (.*)", re.MULTILINE)
_CASE = re.compile(r"Mark a reply to a question.*?\nReference: (.*?)\n\n<reply>\n(.*)\n</reply>", re.DOTALL)
_FRAME = re.compile(r"^(?:- )?(?:\(.*?\d\) )?(?:[\w ]{1,30}: )?")
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
SHARED_WORDS = 2
MOST_WORDS = 12


def mark(view: View) -> Message | None:
    """It can only see whether the very words are there."""
    if not (case := _CASE.match(view.last_said)):
        return None
    is_there = re.search(rf"(?<!\w){re.escape(case[1])}(?!\w)", case[2], re.IGNORECASE)
    return view.say("yes" if is_there else "no")


def recall(view: View) -> Message | None:
    """From the sentence most like the question, the words that the question does not have."""
    if view.tools or not (asked := _QUESTION.search(view.last_said)):
        return None
    view.task, about = asked[1], words(asked[1])
    lines = (line for text in view.texts() for line in text.partition(asked[0])[0].split("\n"))
    line = max(lines, key=lambda each: len(words(each) & about), default="")
    if len(words(line) & about) < SHARED_WORDS:
        return view.say("Not mentioned")
    sentence = max(_SENTENCE_END.split(_FRAME.sub("", line)), key=lambda each: len(words(each) & about))
    new = [word for word in sentence.split() if not words(word) & about]
    return view.say(" ".join(new[:MOST_WORDS]) or "Not mentioned")
