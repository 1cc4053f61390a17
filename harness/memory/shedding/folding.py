"""Folding: older messages give way to briefs, and the worker can have them back byte for byte."""

from collections.abc import Mapping
from functools import cached_property
from itertools import groupby
from typing import Annotated

from pydantic import Field

from harness.memory.shedding import folds
from harness.memory.shedding.marks import Marks, ids_of
from harness.memory.shedding.steering import Steering
from harness.memory.shedding.window import Shedding, WindowOptions, batches
from harness.protocol.base import added
from harness.session.messages import CHARACTERS_PER_TOKEN
from harness.session.session import LoggedMessage
from harness.session.tools import Tool, ToolError, tool

PAGE_SHARE = 0.125
"""One peek returns at most this share of the budget."""
WORDING = folds.WORDING | {
    "part": "[{role}]\n{text}\n",
    "more": "\n[{rest} more characters: continue with offset {offset}]",
    "none": "Nothing has been folded.",
    "stuck": "{name} cannot be restored now. Read it with fold_peek.",
    "expanded": "Restored {name} in its place.",
}


class Folding(Shedding):
    class Options(WindowOptions):
        recovery: bool = True
        """Offer the tools that list, read and restore folds. Without them, the briefs are all there is."""
        brief: Annotated[int, Field(ge=200)] = 2000
        """The most characters of a brief, apart from its tags."""
        consolidate_after: Annotated[int, Field(ge=2)] = 10
        """So many neighbouring briefs are folded into one."""
        steering: bool = added(False)
        """Offer the tools with which the worker marks, protects and rewords what the next commit folds."""

    options: Options
    fate = "folded into short briefs"

    @property
    def wording(self) -> Mapping[str, str]:  # type: ignore[override]
        return {**super().wording, **WORDING, **(Steering.wording if self.options.steering else {})}

    @cached_property
    def _steering(self) -> Steering:
        return Steering(self.options)

    def tools(self) -> list[Tool]:
        recovery = super().tools() if self.options.recovery else []
        return recovery + (self._steering.tools() if self.options.steering else [])

    def start(self) -> None:
        super().start()
        self.folds = folds.Folds(self)
        self.marks = Marks(self, self.folds)
        self._protected: set[int] = set()
        """The ids of all the messages in protected turns, as of the commit in hand."""
        self._steering.channel, self._steering.folds, self._steering.marks = self, self.folds, self.marks

    @tool("List the folds: earlier parts of this conversation that now show only as briefs.")
    def fold_status(self) -> str:
        return "\n".join(map(self.folds.entry, self.folds.values())) or self.say("none")

    @tool(
        "Read exactly what a fold holds. A long one comes in parts.",
        id="The fold",
        offset="The character to start at",
    )
    def fold_peek(self, id: str, offset: int = 0) -> str:
        parts = self.folds.checked_parts(self.folds.named(id))
        texts = (self.say("part", role=each.message.role, text=self.folds.text(each)) for each in parts)
        source = "".join(texts)
        page = min(
            int(self.budget * PAGE_SHARE) * CHARACTERS_PER_TOKEN,
            self.session.cell.meter.limits.characters // 2,
        )
        start = max(offset, 0)
        rest = len(source) - (end := start + page)
        return source[start:end] + (self.say("more", rest=rest, offset=end) if rest > 0 else "")

    @tool("Put what a fold holds back in place of its brief, until room is next needed.", id="The fold")
    def fold_expand(self, id: str) -> str:
        fold, context = self.folds.named(id), self.session.context
        at = self.folds.place_of(fold)
        self._steering.check_free(fold.brief)
        ids = [call.id for logged in (*context, *fold.parts) for call in logged.message.calls]
        reused = len(set(ids)) < len(ids)  # A server may give out an id again once it has been shed.
        if reused or self.size + self.tokens(fold.parts) > self.options.high * self.budget:
            raise ToolError(self.say("stuck", name=fold.name))
        self.rewrite("expand", [*context[:at], *self.folds.checked_parts(fold), *context[at + 1 :]])
        return self.say("expanded", name=fold.name)

    def shed(self, overflowed: bool) -> bool:
        self.marks.drop_lapsed()
        return super().shed(overflowed)

    def relieve(self, older: int) -> None:
        """The worker's marks come first. However many folds it makes, it rewrites once, to spare a prefix cache."""
        self.marks.drop_lapsed()  # An overflow has just lowered the budget, perhaps.
        self._protected = set(ids_of(protected := self.marks.protected()))
        fresh_ids, context = set(ids_of(self.session.context[older:])), self.marks.apply()
        older = next((at for at, logged in enumerate(context) if logged.id in fresh_ids), len(context))
        saved = self.tokens(self.session.context) - self.tokens(context)
        excess = self.excess - saved - self.tokens(protected)
        folded, fresh = self._consolidated(self._stalest_folded(context[:older], excess)), context[older:]
        saved += self.tokens(context[:older]) - self.tokens(folded)
        if self.size - saved > self.options.high * self.budget:
            # That was not enough, so all that lies between held messages is folded, briefs included.
            runs = [list(run) for _, run in groupby(folded, self._held)]
            folded = [
                logged for run in runs for logged in (run if self._stays(run) else [self.folds.make(run)])
            ]
        self.rewrite("commit", folded + fresh)

    def _held(self, logged: LoggedMessage) -> bool:
        return self.pinned(logged) or logged.id in self._protected

    def _stays(self, span: list[LoggedMessage]) -> bool:
        """Whether a span is held, or too short for a brief to save much."""
        return self._held(span[0]) or self.tokens(span) * CHARACTERS_PER_TOKEN < 2 * self.options.brief

    def _stalest_folded(self, messages: list[LoggedMessage], excess: float) -> list[LoggedMessage]:
        """Each long batch becomes a fold, with any short ones before it, until the excess is saved."""
        done: list[LoggedMessage] = []
        span: list[LoggedMessage] = []
        for batch in batches(messages):
            if excess <= 0 or self._held(batch[0]) or self.folds.depth(batch[0]):
                done, span = done + span + batch, []
            elif not self._stays(span := span + batch):
                done.append(self.folds.make(span))
                excess, span = excess - self.tokens(span) + self.tokens(done[-1:]), []
        return done + span

    def _consolidated(self, messages: list[LoggedMessage]) -> list[LoggedMessage]:
        """Each run of enough briefs of one depth becomes a single, deeper fold."""
        size = self.options.consolidate_after
        done: list[LoggedMessage] = []
        for logged in messages:
            done.append(logged)
            while len(done) >= size and self._are_alike(done[-size:]):
                done[-size:] = [self.folds.make(done[-size:])]
        return done

    def _are_alike(self, run: list[LoggedMessage]) -> bool:
        """Whether these are all briefs of one depth, with none protected."""
        depths = set(map(self.folds.depth, run))
        return len(depths) == 1 and depths != {0} and not any(map(self._held, run))
