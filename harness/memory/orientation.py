"""The orientation line: one message, as a session starts, that says a store exists."""

from typing import Literal

from harness.protocol.base import Spec
from harness.session.interfaces import Channel


class Orientation(Channel):
    class Options(Spec):
        about: Literal["articles", "journal"] = "articles"

    options: Options
    wording = {
        "articles": "This project has {count} notes, filed by path. Read the note on a path before you work "
        "there, update it afterwards, and journal any exact values.",
        "journal": "This project has a journal of {count} entries. Search it before you decide anything.",
        "empty": "This project has no notes yet. Check for one before you work on a path, write down what you "
        "learn afterwards, and journal any exact values.",
    }

    def opening(self) -> str:
        count = len(getattr(self.session.cell.knowledge, self.options.about))
        return self.say(self.options.about if count else "empty", count=count)
