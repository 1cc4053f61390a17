"""What every way of shedding shares: one budget, one trigger, and the messages that must stay together."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from harness.canonical import canonical
from harness.protocol.base import FieldError, Spec
from harness.session.endings import Ended
from harness.session.interfaces import Channel
from harness.session.messages import tokens_in
from harness.session.session import LoggedMessage

MESSAGE_TOKENS = 4
"""Allowed for the markup around each message."""
MAX_OVERFLOWS = 3
"""How often one request is shed and sent again after the provider has refused it."""
AFTER_OVERFLOW = 0.75
"""The estimate was too low, so the budget becomes this share of the request that was refused."""

Share = Annotated[float, Field(ge=0, le=1)]


class WindowOptions(Spec):
    budget: Annotated[int, Field(ge=500)] | None = None
    """The most estimated tokens in a request. Never more than the model's window less its output cap."""
    high: Share = 0.8
    """Shed once a request passes this share of the budget."""
    low: Share = 0.2
    """Shed toward this share."""
    fresh: Share = 0.02
    """The newest share stays as it is, and so does the latest turn. With 0, neither is spared."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not self.fresh < self.low < self.high:
            raise FieldError(("low",), f"must lie between fresh ({self.fresh}) and high ({self.high})")
        return self


def pinned(logged: LoggedMessage) -> bool:
    """The system message and the prompts are the task itself, and are never shed."""
    return logged.origin in ("system", "prompt")


def batches(messages: Iterable[LoggedMessage]) -> list[list[LoggedMessage]]:
    """The units of shedding: a message together with the results of its calls."""
    found: list[list[LoggedMessage]] = []
    for logged in messages:
        if logged.message.role == "tool" and found:
            found[-1].append(logged)
        else:
            found.append([logged])
    return found


class Shedding(Channel):
    """Keeps each request within the budget. A subclass says only what becomes of the older messages."""

    options: WindowOptions

    def relieve(self, older: int) -> None:
        """Shorten the first `older` messages of the context, which end at the end of a batch."""
        raise NotImplementedError

    def start(self) -> None:
        profile = self.session.cell.meter.profile
        self.room = profile.context_window - profile.max_output
        self.budget = min(self.room, self.options.budget or self.room)
        self._schemas: tuple[object, int] = None, 0
        """The tools that were last weighed, and their tokens. An outside agent offers its own later."""
        self._tokens: dict[int, int] = {}
        self._overflows = 0

    def shed(self, overflowed: bool) -> bool:
        self._overflows = self._overflows + 1 if overflowed else 0
        if self._overflows > MAX_OVERFLOWS:
            return False
        if overflowed:
            self.budget = int(self.size * AFTER_OVERFLOW)
        edits = self.session.edits
        if self.size > self.options.high * self.budget:
            self.relieve(self._count_older())
        if self.size > self.budget:
            self.relieve(len(self.session.context))
        if self.size > self.budget and not overflowed:
            raise Ended("overflow", f"{self.size} tokens cannot be shed, and the budget is {self.budget}")
        return self.session.edits > edits

    @property
    def size(self) -> int:
        """The estimated tokens of the next request."""
        if (schemas := self.session.schemas) is not self._schemas[0]:
            self._schemas = schemas, tokens_in(len(canonical([each.as_json() for each in schemas])))
        return self._schemas[1] + self.tokens(self.session.context)

    @property
    def excess(self) -> float:
        return self.size - self.options.low * self.budget

    def tokens(self, messages: Iterable[LoggedMessage]) -> int:
        return sum(self._tokens.get(logged.id) or self._estimate(logged) for logged in messages)

    def rewrite(self, action: str, context: Sequence[LoggedMessage]) -> None:
        """Make this the context in one edit, which leaves the unchanged start and end alone."""
        old, new = self.session.context, list(context)
        start = _common_start(old, new)
        end = _common_start(old[start:][::-1], new[start:][::-1])
        remove, insert = old[start : len(old) - end], new[start : len(new) - end]
        if remove or insert:
            self.session.edit(self.kind, action, remove, insert, start)

    def _count_older(self) -> int:
        """How many messages come before the fresh ones."""
        context, spare = self.session.context, self.options.fresh * self.budget
        older = len(context)
        for batch in reversed(batches(context)):
            if (spare := spare - self.tokens(batch)) < 0:
                break
            older -= len(batch)
        turns = [at for at, logged in enumerate(context) if logged.message.role == "assistant"]
        return min(older, max(turns, default=0)) if self.options.fresh else older

    def _estimate(self, logged: LoggedMessage) -> int:
        message = logged.message
        texts = [message.content, *(call.name + call.arguments for call in message.calls)]
        size = len("".join([*texts, *map(str, message.reasoning)]).encode(errors="replace"))
        self._tokens[logged.id] = tokens = tokens_in(size) + MESSAGE_TOKENS
        return tokens


def _common_start(first: Sequence[LoggedMessage], second: Sequence[LoggedMessage]) -> int:
    """The length of the start that two lists have in common."""
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a is not b)
    return next(differing, min(len(first), len(second)))
