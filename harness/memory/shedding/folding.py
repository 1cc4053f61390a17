"""Folding: older messages give way to briefs, and the worker can have them back byte for byte."""

from dataclasses import dataclass
from itertools import groupby
from typing import Annotated

from pydantic import Field

from harness.canonical import canonical, sha256
from harness.memory.shedding.window import Shedding, WindowOptions, batches, pinned
from harness.session.endings import Ended
from harness.session.messages import CHARACTERS_PER_TOKEN, Message
from harness.session.session import LoggedMessage
from harness.session.tools import Tool, ToolError, tool

PAGE_SHARE = 0.125
"""One peek returns at most this share of the budget."""
TITLE = 60


@dataclass(frozen=True)
class Fold:
    name: str
    title: str
    parts: list[LoggedMessage]
    """Whole batches, or the briefs of other folds."""
    brief: LoggedMessage
    depth: int


class Folding(Shedding):
    class Options(WindowOptions):
        recovery: bool = True
        """Offer the tools that list, read and restore folds. Without them, the briefs are all there is."""
        brief: Annotated[int, Field(ge=200)] = 2000
        """The most characters of a brief, apart from its tags."""
        consolidate_after: Annotated[int, Field(ge=2)] = 10
        """So many neighbouring briefs are folded into one."""

    options: Options
    wording = {
        "brief": '<fold id="{name}">\n{brief}\n</fold>',
        "gap": "\n[…]\n",
        "call": "{name}({arguments})",
        "group": "folds {first} to {last}",
        "entry": "{name}: {title}",
        "part": "[{role}]\n{text}\n",
        "more": "\n[{rest} more characters: continue with offset {offset}]",
        "none": "Nothing has been folded.",
        "unknown": "There is no fold {name}.",
        "hidden": "The brief of {name} is not in the conversation: it is open already, or inside another fold.",
        "stuck": "{name} cannot be restored now. Read it with fold_peek.",
        "expanded": "Restored {name} in its place.",
    }

    def tools(self) -> list[Tool]:
        return super().tools() if self.options.recovery else []

    def start(self) -> None:
        super().start()
        self.folds: dict[str, Fold] = {}
        self._by_brief: dict[int, Fold] = {}

    @tool("List the folds: earlier parts of this conversation that now show only as briefs.")
    def fold_status(self) -> str:
        return "\n".join(map(self._entry, self.folds.values())) or self.say("none")

    @tool(
        "Read exactly what a fold holds. A long one comes in parts.",
        id="The fold",
        offset="The character to start at",
    )
    def fold_peek(self, id: str, offset: int = 0) -> str:
        parts = self._checked_parts(self._fold_named(id))
        source = "".join(self.say("part", role=each.message.role, text=self._text(each)) for each in parts)
        page = min(
            int(self.budget * PAGE_SHARE) * CHARACTERS_PER_TOKEN,
            self.session.cell.meter.limits.characters // 2,
        )
        start = max(offset, 0)
        rest = len(source) - (end := start + page)
        return source[start:end] + (self.say("more", rest=rest, offset=end) if rest > 0 else "")

    @tool("Put what a fold holds back in place of its brief, until room is next needed.", id="The fold")
    def fold_expand(self, id: str) -> str:
        fold, context = self._fold_named(id), self.session.context
        if (at := next((i for i, logged in enumerate(context) if logged is fold.brief), None)) is None:
            raise ToolError(self.say("hidden", name=fold.name))
        ids = [call.id for logged in (*context, *fold.parts) for call in logged.message.calls]
        reused = len(set(ids)) < len(ids)  # A server may give out an id again once it has been shed.
        if reused or self.size + self.tokens(fold.parts) > self.options.high * self.budget:
            raise ToolError(self.say("stuck", name=fold.name))
        self.rewrite("expand", [*context[:at], *self._checked_parts(fold), *context[at + 1 :]])
        return self.say("expanded", name=fold.name)

    def relieve(self, older: int) -> None:
        """However many folds it makes, the context is rewritten once, to spare a prefix cache."""
        context = self.session.context
        folded, fresh = self._consolidated(self._stalest_folded(context[:older])), context[older:]
        if self.size - self.tokens(context[:older]) + self.tokens(folded) > self.options.high * self.budget:
            # That was not enough, so all that lies between pinned messages is folded, briefs included.
            runs = [list(run) for _, run in groupby(folded, pinned)]
            folded = [
                logged for run in runs for logged in (run if self._stays(run) else [self._new_fold(run)])
            ]
        self.rewrite("commit", folded + fresh)

    def _stays(self, span: list[LoggedMessage]) -> bool:
        """Whether a span is pinned, or too short for a brief to save much."""
        return pinned(span[0]) or self.tokens(span) * CHARACTERS_PER_TOKEN < 2 * self.options.brief

    def _stalest_folded(self, messages: list[LoggedMessage]) -> list[LoggedMessage]:
        """Each long batch becomes a fold, with any short ones before it, until enough is saved."""
        excess = self.excess
        done: list[LoggedMessage] = []
        span: list[LoggedMessage] = []
        for batch in batches(messages):
            if excess <= 0 or pinned(batch[0]) or batch[0].id in self._by_brief:
                done, span = done + span + batch, []
            elif not self._stays(span := span + batch):
                done.append(self._new_fold(span))
                excess, span = excess - self.tokens(span) + self.tokens(done[-1:]), []
        return done + span

    def _consolidated(self, messages: list[LoggedMessage]) -> list[LoggedMessage]:
        """Each run of enough briefs of one depth becomes a single, deeper fold."""
        size = self.options.consolidate_after
        done: list[LoggedMessage] = []
        for logged in messages:
            done.append(logged)
            while len(done) >= size and self._depth(done[-1]) and len({*map(self._depth, done[-size:])}) == 1:
                done[-size:] = [self._new_fold(done[-size:])]
        return done

    def _depth(self, logged: LoggedMessage) -> int:
        return self._by_brief[logged.id].depth if logged.id in self._by_brief else 0

    def _new_fold(self, parts: list[LoggedMessage]) -> LoggedMessage:
        """A new fold's brief. It is the two ends of the text, with the titles of any folds inside."""
        inner = [self._by_brief[logged.id] for logged in parts if logged.id in self._by_brief]
        texts = (self._entry(self._by_brief[s.id]) if self._depth(s) else self._text(s) for s in parts)
        text, name = "\n".join(texts), f"f{len(self.folds) + 1}"
        if len(text) > self.options.brief:
            half = (self.options.brief - len(self.wording["gap"])) // 2
            text = text[:half] + self.wording["gap"] + text[-half:]
        if inner:
            title = self.say("group", first=inner[0].name, last=inner[-1].name)
        else:
            title = max(map(self._text, parts), key=len).lstrip()[:TITLE].partition("\n")[0]
        holds = [logged.id for logged in parts] if self.options.recovery else None
        message = Message("user", self.say("brief", name=name, brief=text))
        brief = self.session.add(message, "notice", aside=True, channel=self.kind, holds=holds)
        fold = Fold(name, title, parts, brief, 1 + max(map(self._depth, parts)))
        self.folds[name] = self._by_brief[brief.id] = fold
        return brief

    def _entry(self, fold: Fold) -> str:
        return self.say("entry", name=fold.name, title=fold.title)

    def _text(self, logged: LoggedMessage) -> str:
        calls = (self.say("call", name=call.name, arguments=call.arguments) for call in logged.message.calls)
        return "\n".join(filter(None, (logged.message.content, *calls)))

    def _fold_named(self, name: str) -> Fold:
        if name.strip() not in self.folds:
            raise ToolError(self.say("unknown", name=name))
        return self.folds[name.strip()]

    def _checked_parts(self, fold: Fold) -> list[LoggedMessage]:
        """A fold's parts, once each has been matched to the digest of its line in the event log."""
        events = {event["id"]: event for event in self.session.cell.log.events if event["type"] == "message"}
        for logged in fold.parts:
            line = canonical(events[logged.id] | {"content": logged.message.content})
            if sha256(line) != logged.line.digest:
                raise Ended(
                    "tool_error", f"message {logged.id} in fold {fold.name} does not match its digest"
                )
        return fold.parts
