"""What the worker has asked of the next commit: the spans to fold, and the turns to leave alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.deposit.events import SteerEvent
from harness.memory.shedding.folds import Folds
from harness.memory.shedding.window import Shedding, batches
from harness.session.session import LoggedMessage

PIN_SHARE = 0.25
"""The most of the budget that protected turns may take."""


@dataclass(frozen=True)
class Mark:
    """A fold that the next commit will make."""

    name: str
    span: list[LoggedMessage]
    """The run of the context that it will replace. No other mark or pin shares a message with it."""
    parts: list[LoggedMessage]
    words: str = ""
    before: list[LoggedMessage] = field(default_factory=list)
    after: list[LoggedMessage] = field(default_factory=list)
    """What a new boundary leaves out of the old fold, at each end."""


class Marks:
    def __init__(self, channel: Shedding, folds: Folds) -> None:
        self._channel, self._folds = channel, folds
        self.pending: dict[str, Mark] = {}
        self.pins: dict[int, str] = {}
        """The name of each protected turn, by the id of its first message. The oldest pin comes first."""

    @property
    def pin_limit(self) -> int:
        return int(PIN_SHARE * self._channel.budget)

    def protected(self) -> list[LoggedMessage]:
        turns = batches(self._channel.session.context) if self.pins else []
        return [logged for turn in turns if turn[0].id in self.pins for logged in turn]

    def mark_on(self, logged: LoggedMessage) -> Mark | None:
        return next((mark for mark in self.pending.values() if logged.id in ids_of(mark.span)), None)

    def drop_lapsed(self) -> None:
        """A pin can outgrow the limit as results join its turn or the budget falls; then the newest go first.

        An outside agent may also edit a marked span or a protected turn away.
        """
        channel, context = self._channel, self._channel.session.context
        for first in sorted(self.pins.keys() - ids_of(context)):
            channel.log_event(SteerEvent(action="lapse", name=self.pins.pop(first), ids=[first]))
        while channel.tokens(self.protected()) > self.pin_limit:
            first, name = self.pins.popitem()
            channel.log_event(SteerEvent(action="lapse", name=name, ids=[first]))
        for mark in [mark for mark in self.pending.values() if start_of(mark.span, context) is None]:
            del self.pending[mark.name]
            channel.log_event(SteerEvent(action="lapse", name=mark.name, ids=ids_of(mark.span)))

    def apply(self) -> list[LoggedMessage]:
        """The context with every pending fold made. The caller commits it."""
        context = list(self._channel.session.context)
        for mark in self.pending.values():
            at = start_of(mark.span, context)
            assert at is not None, "lapsed marks were dropped"
            context[at : at + len(mark.span)] = [
                *self._kept_folded(mark.before),
                self._folds.make(mark.parts, mark.name, mark.words),
                *self._kept_folded(mark.after),
            ]
        self.pending.clear()
        return context

    def _kept_folded(self, left_out: list[LoggedMessage]) -> list[LoggedMessage]:
        """So that a new boundary never brings text back into a window that is full."""
        return left_out if all(map(self._folds.depth, left_out)) else [self._folds.make(left_out)]


def ids_of(messages: Sequence[LoggedMessage]) -> list[int]:
    return [logged.id for logged in messages]


def start_of(span: Sequence[LoggedMessage], context: Sequence[LoggedMessage]) -> int | None:
    """Where a run of messages stands unbroken in the context, if it does."""
    ids = ids_of(context)
    if span[0].id not in ids:
        return None
    at = ids.index(span[0].id)
    return at if ids[at : at + len(span)] == ids_of(span) else None
