"""What every way of shedding shares: one budget, one trigger, and the messages that must stay together."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from harness.canonical import canonical
from harness.protocol.base import FieldError, Spec, added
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

ANNOUNCEMENT = (
    "<window>\nThis conversation is kept within {budget} tokens, at about four characters each. When it "
    "passes {high} tokens, its oldest turns are {fate}, which leaves about {low} tokens. The prompts stay. So does "
    "the latest turn, with its results, if it has at most {latest} tokens. One reply may have {reply} tokens."
    "\n</window>"
)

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
    latest: Share | None = added(None)
    """The latest turn is spared only if it fits this share, or the fresh one. With null, whatever its size."""
    announce: bool = added(False)
    """Tell the worker these sizes as each session starts."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not self.fresh < self.low < self.high:
            raise FieldError(("low",), f"must lie between fresh ({self.fresh}) and high ({self.high})")
        return self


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
    fate: str
    """What the announcement says becomes of the older messages."""

    @property
    def wording(self) -> Mapping[str, str]:  # type: ignore[override]
        return {"window": ANNOUNCEMENT, "fate": self.fate} if self.options.announce else {}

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
        self._announcement = self._announce(profile.max_output) if self.options.announce else None

    def _announce(self, reply: int) -> LoggedMessage:
        options = self.options
        spared = max(options.fresh, 1 if options.latest is None else options.latest) if options.fresh else 0
        text = self.say(
            "window",
            budget=self.budget,
            high=int(options.high * self.budget),
            low=int(options.low * self.budget),
            fate=self.say("fate"),
            latest=int(spared * self.budget),
            reply=reply,
        )
        return self.session.notice(text, self.kind)

    def pinned(self, logged: LoggedMessage) -> bool:
        """The system message, the prompts and the announcement are the task itself, and are never shed."""
        return logged.origin in ("system", "prompt") or logged is self._announcement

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
        latest = max(turns, default=0)
        return min(older, latest) if self._spares(context[latest:]) else older

    def _spares(self, latest_turn: list[LoggedMessage]) -> bool:
        if not self.options.fresh:
            return False
        size = self.tokens(logged for logged in latest_turn if not self.pinned(logged))
        return self.options.latest is None or size <= self.options.latest * self.budget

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
