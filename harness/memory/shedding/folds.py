"""Folds: how each is named, titled and briefed, and how its messages are checked on their way back."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from harness.canonical import canonical, sha256
from harness.session.endings import Ended
from harness.session.interfaces import Channel
from harness.session.messages import Message
from harness.session.session import LoggedMessage
from harness.session.tools import ToolError

TITLE = 60
WORDING = {
    "brief": '<fold id="{name}">\n{brief}\n</fold>',
    "gap": "\n[…]\n",
    "call": "{name}({arguments})",
    "group": "folds {first} to {last}",
    "entry": "{name}: {title}",
    "unknown": "There is no fold {name}.",
    "hidden": "The brief of {name} is not in the conversation: it is open already, or inside another fold.",
}


@dataclass(frozen=True)
class Fold:
    name: str
    title: str
    parts: list[LoggedMessage]
    """Whole batches, or the briefs of other folds."""
    brief: LoggedMessage
    depth: int
    words: str
    """The brief as the worker wrote it. Empty if it was made by rule."""


class Folds(dict[str, Fold]):
    """Every fold that one session has made, by name."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self._say, self._numbers = channel, channel.say, count(1)
        self.by_brief: dict[int, Fold] = {}

    def new_name(self) -> str:
        return f"f{next(self._numbers)}"

    def named(self, name: str) -> Fold:
        if name.strip() not in self:
            raise ToolError(self._say("unknown", name=name))
        return self[name.strip()]

    def place_of(self, fold: Fold) -> int:
        """Where its brief stands in the context."""
        for at, logged in enumerate(self._channel.session.context):
            if logged is fold.brief:
                return at
        raise ToolError(self._say("hidden", name=fold.name))

    def depth(self, logged: LoggedMessage) -> int:
        return self.by_brief[logged.id].depth if logged.id in self.by_brief else 0

    def make(self, parts: list[LoggedMessage], name: str = "", words: str = "") -> LoggedMessage:
        """A fold's brief, logged but not yet in the context. It takes the place of any fold with that name."""
        channel, name = self._channel, name or self.new_name()
        holds = [logged.id for logged in parts] if channel.options.recovery else None
        message = Message("user", self._say("brief", name=name, brief=words or self._two_ends(parts)))
        brief = channel.session.add(message, "notice", aside=True, channel=channel.kind, holds=holds)
        title = _first_line(words) if words else self.title(parts)
        fold = Fold(name, title, parts, brief, 1 + max(map(self.depth, parts)), words)
        self[name] = self.by_brief[brief.id] = fold
        return brief

    def _two_ends(self, parts: list[LoggedMessage]) -> str:
        """The start and the end of the text, with the titles of any folds inside."""
        texts = (
            self.entry(self.by_brief[part.id]) if self.depth(part) else self.text(part) for part in parts
        )
        text, gap, most = "\n".join(texts), self._say("gap"), self._channel.options.brief
        half = (most - len(gap)) // 2
        return text if len(text) <= most else text[:half] + gap + text[-half:]

    def title(self, parts: Sequence[LoggedMessage]) -> str:
        if inner := [self.by_brief[part.id] for part in parts if self.depth(part)]:
            return self._say("group", first=inner[0].name, last=inner[-1].name)
        return _first_line(max(map(self.text, parts), key=len))

    def entry(self, fold: Fold) -> str:
        return self._say("entry", name=fold.name, title=fold.title)

    def text(self, logged: LoggedMessage) -> str:
        calls = (self._say("call", name=call.name, arguments=call.arguments) for call in logged.message.calls)
        return "\n".join(filter(None, (logged.message.content, *calls)))

    def checked_parts(self, fold: Fold) -> list[LoggedMessage]:
        """A fold's parts, once each has been matched to the digest of its line in the event log."""
        log = self._channel.session.cell.log
        events = {event["id"]: event for event in log.events if event["type"] == "message"}
        for logged in fold.parts:
            line = canonical(events[logged.id] | {"content": logged.message.content})
            if sha256(line) != logged.line.digest:
                raise Ended(
                    "tool_error", f"message {logged.id} in fold {fold.name} does not match its digest"
                )
        return fold.parts


def _first_line(text: str) -> str:
    return text.lstrip()[:TITLE].partition("\n")[0]
