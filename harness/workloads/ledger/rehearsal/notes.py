"""The diligent worker's notes: where the work stands, and as much of what it has seen as its window will keep."""

import re
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from harness.rehearsal.view import View
from harness.session.messages import CHARACTERS_PER_TOKEN, Message
from harness.workloads.ledger.rehearsal.answers import QUESTION
from harness.workloads.ledger.rehearsal.facts import Facts, merged, most_important, read, written

NOTES, SEARCH = "Notes\n", "Reading back\n"
"""How its two kinds of message to itself begin."""
UNTOLD_ROOM = 4000
"""The characters of notes in each message, when it has not been told the size of its window."""
MARGIN = 800
"""The characters that it leaves for the calls that go with its notes, and their results."""
_WINDOW = re.compile(
    r"<window>\n.*?within (\d+) .*?passes (\d+) .*?at most (\d+) .*?may have (\d+) ", re.DOTALL
)
_HEADING = re.compile(r"^Stage \d+.*", re.MULTILINE)
_ENDING = re.compile(r"^(?:NEXT_KEY: \w+|END)$(?!\n\[…)", re.MULTILINE)
_TASK = re.compile(r"^Task [\w-]+: follow .*", re.MULTILINE)


class Position(NamedTuple):
    """What is left to do at a stage."""

    ending: str
    """The line with the key, or END. Empty if the text has none."""
    lines: str
    """Any task or questions, and the ending, in a form that it can read again."""


@lru_cache(maxsize=512)
def _position(text: str) -> Position:
    ending = "".join(_ENDING.findall(text)[-1:])
    if text.startswith("<fold"):  # Its start may be of an earlier stage than its end.
        return Position(ending, ending)
    questions = [] if "\n=== " in text else [f"To do {id}, {asked}" for id, asked in QUESTION.findall(text)]
    return Position(ending, "\n".join([*_TASK.findall(text)[-1:], *questions, ending]))


class Window(NamedTuple):
    """What it was told, in characters."""

    budget: int
    high: int
    latest: int
    reply: int


class Notebook:
    def __init__(self, view: View) -> None:
        self.view = view
        names = {call.id: call.name for message in view.messages for call in message.calls}
        self._own = [
            message.content
            for message in view.messages
            if names.get(message.call_id or "", "repo_stage") in ("repo_stage", "ledger_record")
            and not (message.content.startswith("<fold") and SEARCH in message.content)
        ]
        """All but what it looked up, or read back out of its order."""

    @cached_property
    def position(self) -> Position:
        latest = Position("", "")
        for seen in map(_position, self._own):
            if seen.ending and (seen.ending != latest.ending or len(seen.lines) > len(latest.lines)):
                latest = seen
        return latest

    @cached_property
    def facts(self) -> Facts:
        """A brief has a gap, so its heading may not be that of the lines below."""
        texts = (_HEADING.sub("", text) if text.startswith("<fold") else text for text in self._own)
        return merged(read(text).facts for text in texts if not text.startswith(SEARCH))

    def write(self, room: int, backwards: bool = False) -> str:
        head = f"{NOTES}{self.position.lines}\n"
        return head + written(most_important(self.facts, room - len(head), backwards))

    def before(self, move: Message, is_search: bool = False) -> Message:
        """The move, with notes in it or before it if it could bring on a shedding. A search always does."""
        window, view = self._window(), self.view
        if window is None or not {"fold_protect", "list"} & view.tools.keys():
            return move if is_search else replace(move, content=f"{self.write(UNTOLD_ROOM)}\n{move.content}")
        if self._has_notes_of_this_stage():
            return move
        can_protect = "fold_protect" in view.tools
        room = min(window.reply, window.budget // 4 if can_protect else window.latest) - MARGIN
        longest = max((len(step.result) for step in view.steps), default=0)
        left = 0 if is_search else window.high - self._size()
        if room <= 0 or left > max(room, 2 * longest):
            return move
        notes = self.write(room)
        # Notes that are longer than any result can wait until they bring the shedding on, and so outlast it.
        are_long = len(notes) > longest
        if left > (len(notes) if are_long else 2 * longest):
            return move
        beside_a_result = min(room, window.latest - longest - MARGIN)
        if not (are_long or can_protect or is_search) and beside_a_result > len(notes) // 2:
            return replace(move, content=f"{self.write(beside_a_result)}\n{move.content}")
        calls = self._protecting() if can_protect else [view.call("list")]
        return Message("assistant", notes, tuple(each.calls[0] for each in calls))

    def _has_notes_of_this_stage(self) -> bool:
        notes = (text for text in self._own if text.startswith(NOTES))
        return any(_position(text).ending == self.position.ending for text in notes)

    def _protecting(self) -> list[Message]:
        """The new notes take over the pin of the old, which are marked so that it never reads them back."""
        view = self.view
        pinned = re.findall(r"^Protected (\w+)", view.result("fold_protect") or "")
        calls = [view.call("fold_unprotect", id=name) for name in pinned]
        calls += [view.call("fold_mark", first=name, brief="Superseded notes") for name in pinned]
        return [*calls, view.call("fold_protect")]

    def _window(self) -> Window | None:
        told = next(
            filter(None, (_WINDOW.match(message.content) for message in self.view.messages[:3])), None
        )
        return Window(*(int(tokens) * CHARACTERS_PER_TOKEN for tokens in told.groups())) if told else None

    def _size(self) -> int:
        texts = [message.content for message in self.view.messages]
        texts += [call.name + call.arguments for message in self.view.messages for call in message.calls]
        texts += [f"{tool.name}{tool.description}{tool.parameters}" for tool in self.view.tools.values()]
        return len("".join(texts).encode(errors="replace"))
