"""Lines that reach the worker unasked. Channels stage them, and each turn's go out in one message."""

import re
from dataclasses import dataclass

from harness.deposit.events import SurfacingEvent
from harness.session.interfaces import Channel
from harness.session.knowledge import Article
from harness.session.session import Session

TAIL = 120
"""How much of the end of a delivered text must still be in the context for it to count as present."""
SHORTEST_EXPIRING = 24
"""A shorter text could be found by chance, so it is not looked for, and always counts as present."""


def fingerprint(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text.lower()).strip()


@dataclass(frozen=True)
class StagedLine:
    text: str
    channel: str
    score: float | None


class NoticeQueue:
    """What one session has waiting, and what it has already been given."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.staged: dict[str, StagedLine] = {}
        self.delivered: dict[str, tuple[str, int]] = {}
        """By address: the text that last reached the worker, and how many context edits came before it."""

    def saw(self, address: str, text: str) -> None:
        """The worker has this text of an article, so a line that was waiting for it is not needed."""
        self.staged.pop(address, None)
        self.delivered[address] = text, self._session.edits

    def present(self, address: str) -> bool:
        """Whether what was delivered of an article is still in the context."""
        if address not in self.delivered:
            return False
        text, edits = self.delivered[address]
        if edits == self._session.edits or len(tail := fingerprint(text)[-TAIL:]) < SHORTEST_EXPIRING:
            return True
        messages = [logged.message for logged in self._session.context]
        texts = (part for each in messages for part in (each.content, *(c.arguments for c in each.calls)))
        context = fingerprint(" ".join(texts))
        return tail in context and fingerprint(address) in context

    def deliver(self, frame: str) -> None:
        """Touched articles in the order of touch, then ranked ones from the top."""
        lines = sorted(
            self.staged.items(), key=lambda item: (item[1].score is not None, -(item[1].score or 0))
        )
        if lines:
            self._session.notice(frame.format(lines="\n".join(line.text for _, line in lines)))
        for address, line in lines:
            self._session.record(SurfacingEvent(channel=line.channel, address=address, score=line.score))
            self.saw(address, line.text)


class Surfacing(Channel):
    """A channel that stages lines in the session's queue."""

    wording = {
        "frame": "<project-notes>\nThese notes may bear on your work:\n{lines}\n</project-notes>",
        "capsule": "{address} (updated {updated}): {capsule}",
        "pointer": "{address} (updated {updated}): read this note for what applies",
        "name": "{address}",
    }

    @property
    def queue(self) -> NoticeQueue:
        return self.session.shared(NoticeQueue)

    def stage(self, article: Article, form: str = "capsule", score: float | None = None) -> None:
        form = "pointer" if form == "capsule" and not article.capsule else form
        text = self.say(form, address=article.address, updated=article.updated, capsule=article.capsule)
        self.queue.staged[article.address] = StagedLine(text, self.kind, score)

    def before_request(self) -> None:
        self.queue.deliver(self.wording["frame"])
