"""The tools with which a worker steers folding. None changes the context, and none brings a commit about."""

from dataclasses import replace
from typing import Any

from harness.deposit.events import SteerEvent
from harness.memory.shedding.folds import Folds
from harness.memory.shedding.marks import Mark, Marks, ids_of, start_of
from harness.memory.shedding.window import Shedding, batches
from harness.session.session import LoggedMessage
from harness.session.tools import Tool, Toolbox, ToolError, tool

Turn = list[LoggedMessage]
"""A batch, or a brief."""
_NEED_RECOVERY = ("fold_refold", "fold_reboundary")


class Steering(Toolbox):
    channel: Shedding
    folds: Folds
    marks: Marks
    wording = {
        "turn": "{name} ({tokens} tokens{state}): {title}",
        "is_marked": ", marked as {name}",
        "is_protected": ", protected",
        "is_fixed": ", never folded",
        "totals": "{size} tokens in all; the next commit comes past {high}. Protected: {used} of at most {limit}. "
        "A brief may have {brief} characters.",
        "closed": "What a fold holds cannot be seen again.",
        "no_turn": "There is no turn {name} here. fold_turns lists them.",
        "backwards": "{first} comes after {last}.",
        "fixed": "{name} is never folded.",
        "under_way": "This turn is not over, so it cannot be folded yet.",
        "claimed": "{name} is marked as {mark}. Unmark that first.",
        "held": "{name} is protected. Unprotect it first.",
        "long": "A brief has 1 to {limit} characters.",
        "marked": "{name} is marked. Nothing changes until the next commit.",
        "no_mark": "There is no mark {name}.",
        "unmarked": "Unmarked {name}.",
        "full": "That would protect {used} tokens, and the limit is {limit}.",
        "protected": "Protected {name}.",
        "not_protected": "{name} is not protected.",
        "unprotected": "Unprotected {name}.",
        "not_open": "What {name} holds does not stand open in the conversation.",
        "apart": "The new boundaries must take in some of {name}.",
    }

    def tools(self) -> list[Tool]:
        offered = super().tools()
        return [each for each in offered if self.options.recovery or each.schema.name not in _NEED_RECOVERY]

    @tool("List the turns and briefs of this conversation, with their ids.", id="List those inside this fold")
    def fold_turns(self, id: str = "") -> str:
        channel = self.channel
        if id and not self.options.recovery:
            raise ToolError(self.say("closed"))
        turns = batches(self.folds.named(id).parts if id else channel.session.context)
        totals = self.say(
            "totals",
            size=channel.size,
            high=int(self.options.high * channel.budget),
            used=channel.tokens(self.marks.protected()),
            limit=self.marks.pin_limit,
            brief=self.options.brief,
        )
        return "\n".join([*map(self._line, turns), totals])

    @tool(
        "Mark some turns to become one fold at the next commit, which comes only when room is needed.",
        first="The first turn or brief",
        last="The last; by default, the first",
        brief="What will stand in their place; by default, their start and end",
    )
    def fold_mark(self, first: str, last: str = "", brief: str = "") -> str:
        span = self._between(first, last or first, self.channel.session.context)
        self._check_foldable(span)
        words = self._words(brief) if brief else ""
        return self._add("mark", Mark(self.folds.new_name(), span, span, words))

    @tool("Take back a mark.", id="The mark")
    def fold_unmark(self, id: str) -> str:
        if (mark := self.marks.pending.pop(id.strip(), None)) is None:
            raise ToolError(self.say("no_mark", name=id))
        self._log("unmark", mark.name, mark.span)
        return self.say("unmarked", name=mark.name)

    @tool(
        "Keep a turn or brief from being folded. All of these may take a quarter of the window.",
        id="By default, this very turn",
    )
    def fold_protect(self, id: str = "") -> str:
        context, marks = self.channel.session.context, self.marks
        turn = self._between(id, id, context) if id else batches(context)[-1]
        self.check_free(turn[0])
        if (used := self.channel.tokens([*marks.protected(), *turn])) > marks.pin_limit:
            raise ToolError(self.say("full", used=used, limit=marks.pin_limit))
        marks.pins[turn[0].id] = name = self._name(turn[0])
        self._log("protect", name, turn[:1])
        return self.say("protected", name=name)

    @tool("Let a protected turn or brief be folded again.", id="The turn or brief")
    def fold_unprotect(self, id: str) -> str:
        turn = self._between(id, id, self.channel.session.context)
        if (name := self.marks.pins.pop(turn[0].id, None)) is None:
            raise ToolError(self.say("not_protected", name=id))
        self._log("unprotect", name, turn[:1])
        return self.say("unprotected", name=name)

    @tool(
        "Give a fold or a mark your own brief, from the next commit.", id="The fold or mark", brief="The text"
    )
    def fold_rebrief(self, id: str, brief: str) -> str:
        words = self._words(brief)
        if mark := self.marks.pending.get(id.strip()):
            return self._add("rebrief", replace(mark, words=words))
        fold = self.folds.named(id)
        self.folds.place_of(fold)
        self.check_free(fold.brief)
        return self._add("rebrief", Mark(fold.name, [fold.brief], fold.parts, words))

    @tool("Mark a fold that you expanded to close again at the next commit.", id="The fold")
    def fold_refold(self, id: str) -> str:
        fold = self.folds.named(id)
        if start_of(fold.parts, self.channel.session.context) is None:
            raise ToolError(self.say("not_open", name=fold.name))
        self._check_foldable(fold.parts)
        return self._add("refold", Mark(fold.name, fold.parts, fold.parts, fold.words))

    @tool(
        "Move the ends of a fold, from the next commit. What it gives up is folded apart.",
        id="The fold",
        first="Its new first turn: one inside it, or before it",
        last="Its new last turn: one inside it, or after it",
    )
    def fold_reboundary(self, id: str, first: str, last: str) -> str:
        fold, context = self.folds.named(id), self.channel.session.context
        at = self.folds.place_of(fold)
        opened = [*context[:at], *fold.parts, *context[at + 1 :]]
        parts = self._between(first, last, opened)
        start = ids_of(opened).index(parts[0].id)
        end, old_end = start + len(parts), at + len(fold.parts)
        if end <= at or start >= old_end:
            raise ToolError(self.say("apart", name=fold.name))
        span = [*opened[start:at], fold.brief, *opened[old_end:end]]
        self._check_foldable(span)
        mark = Mark(fold.name, span, parts, fold.words, opened[at:start], opened[end:old_end])
        return self._add("reboundary", mark)

    def check_free(self, logged: LoggedMessage) -> None:
        name = self._name(logged)
        if logged.id in self.marks.pins:
            raise ToolError(self.say("held", name=name))
        if mark := self.marks.mark_on(logged):
            raise ToolError(self.say("claimed", name=name, mark=mark.name))
        if self.channel.pinned(logged):
            raise ToolError(self.say("fixed", name=name))

    def _check_foldable(self, span: list[LoggedMessage]) -> None:
        for turn in batches(span):
            self.check_free(turn[0])
        if span[-1] is self.channel.session.context[-1]:
            raise ToolError(self.say("under_way"))

    def _between(self, first: str, last: str, messages: list[LoggedMessage]) -> list[LoggedMessage]:
        """The whole turns from one that is named to another."""
        turns = batches(messages)
        places = {self._name(turn[0]): at for at, turn in enumerate(turns)}
        for name in (first, last):
            if name.strip() not in places:
                raise ToolError(self.say("no_turn", name=name))
        start, end = places[first.strip()], places[last.strip()]
        if start > end:
            raise ToolError(self.say("backwards", first=first, last=last))
        return [logged for turn in turns[start : end + 1] for logged in turn]

    def _name(self, logged: LoggedMessage) -> str:
        return self.folds.by_brief[logged.id].name if self.folds.depth(logged) else f"m{logged.id}"

    def _line(self, turn: Turn) -> str:
        first, state = turn[0], ""
        if first.id in self.marks.pins:
            state = self.say("is_protected")
        elif mark := self.marks.mark_on(first):
            state = self.say("is_marked", name=mark.name)
        elif self.channel.pinned(first):
            state = self.say("is_fixed")
        title = self.folds.by_brief[first.id].title if self.folds.depth(first) else self.folds.title(turn)
        return self.say(
            "turn", name=self._name(first), tokens=self.channel.tokens(turn), state=state, title=title
        )

    def _words(self, brief: str) -> str:
        if not 1 <= len(brief.strip()) <= self.options.brief:
            raise ToolError(self.say("long", limit=self.options.brief))
        return brief.strip()

    def _add(self, action: str, mark: Mark) -> str:
        self.marks.pending[mark.name] = mark
        self._log(action, mark.name, mark.span)
        return self.say("marked", name=mark.name)

    def _log(self, action: Any, name: str, messages: list[LoggedMessage]) -> None:
        self.channel.log_event(SteerEvent(action=action, name=name, ids=ids_of(messages)))
