"""The relevance hint: a scorer ranks the index, and the worker decides what to read."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from harness.canonical import Json
from harness.deposit.events import ChargeEvent, HintEvent, SurfacingEvent
from harness.deposit.spend import Charge
from harness.draws import Draws
from harness.memory.relevance.index import MAX_ENTRIES, MemoryIndex, address_in_words
from harness.memory.relevance.questions import WORDING, Framing, questions, ranking
from harness.protocol.base import Spec
from harness.protocol.parts import ScorerSpec, build
from harness.session.interfaces import Channel, StoreUse
from harness.session.scorer import Scorer, ScorerFailed
from harness.session.tools import Tool, ToolError, tool

SHORTEST_PROMPT = 30
PROMPT_CHARACTERS = 2000

Trigger = Literal["cold_start", "compaction", "tool"]
Seconds = Annotated[float, Field(gt=0, le=3600)] | None


class Budgets(Spec):
    """Seconds for each trigger. Null turns one off."""

    cold_start: Seconds = 45.0
    compaction: Seconds = 120.0
    tool: Seconds = 45.0


class Relevance(Channel):
    class Options(Spec):
        scorer: ScorerSpec
        index: MemoryIndex | None = None
        """Without one, each article is described by the words of its address."""
        triggers: Budgets = Budgets()
        rows: Annotated[int, Field(ge=1)] = 10
        """In a hint that comes unasked. The tool gives every row."""
        shuffle: bool = False
        """A control: the same scores in the same form, dealt to the ids at random."""

    options: Options
    unlogged = ("evidence",)

    def store_use(self) -> StoreUse:
        return StoreUse(("articles",))

    @cached_property
    def scorer(self) -> Scorer:
        scorer: Scorer = build("scorer", self.options.scorer)
        return scorer

    @property
    def wording(self) -> Mapping[str, str]:  # type: ignore[override]
        return {
            "hint": "<memory_relevance>\nHow likely each note is to help. Only you decide what to read; "
            "up to {floor} is noise.\n{rows}\n</memory_relevance>",
            "row": "{address}: {score:.3f}",
            "failed": "There is no ranking: {failure}.",
            **{f"question.{key}": text for key, text in WORDING.items()},
            **{f"scorer.{key}": text for key, text in self.scorer.wording.items()},
        }

    def tools(self) -> list[Tool]:
        return super().tools() if self.options.triggers.tool else []

    def start(self) -> None:
        self._first_prompt_due = True

    def after_prompt(self, prompt: str) -> None:
        answered = any(logged.origin == "model" for logged in self.session.context)
        if (
            self._first_prompt_due
            and not answered
            and len(text := prompt.strip()) >= SHORTEST_PROMPT
            and text[0] != "/"
        ):
            self._first_prompt_due = False
            self._offer("cold_start", text[:PROMPT_CHARACTERS], "request")

    def after_shed(self) -> None:
        """A compaction's summary is the last thing that the model wrote before the edit."""
        events = self.session.cell.log.events
        if next((e["action"] for e in reversed(events) if e["type"] == "edit"), None) == "compact":
            summary = next(e["content"] for e in reversed(events) if e.get("origin") == "model")
            if summary.strip():
                self._offer("compaction", summary, "session")

    @tool(
        "Rank the project's notes by how likely each is to help with a question. It opens none of them.",
        question="What you need to know",
    )
    def memory_relevance(self, question: str) -> str:
        try:
            return self._hint(self._rank("tool", question, "request"))
        except ScorerFailed as failed:
            raise ToolError(self.say("failed", failure=failed.reason)) from None

    def _offer(self, trigger: Trigger, state: str, framing: Framing) -> None:
        if getattr(self.options.triggers, trigger) is None:
            return
        try:
            rows = self._rank(trigger, state, framing)[: self.options.rows]
        except ScorerFailed:
            return
        self.session.notice(self._hint(rows), channel=self.kind)
        for address, score in rows:
            self.log_event(SurfacingEvent(address=address, score=score))

    def _hint(self, rows: list[tuple[str, float]]) -> str:
        lines = (self.say("row", address=address, score=score) for address, score in rows)
        return self.say("hint", floor=self.scorer.floor, rows="\n".join(lines))

    def _rank(self, trigger: Trigger, state: str, framing: Framing) -> list[tuple[str, float]]:
        """Whatever the outcome, it is a `hint` event."""
        described = self._described()
        if 1 <= len(described) <= MAX_ENTRIES:
            result = self._score(state, described, framing, getattr(self.options.triggers, trigger))
        else:
            result = {"scores": {}, "failure": f"the index must name 1 to {MAX_ENTRIES} of the notes"}
        scores, failure = result["scores"], result["failure"]
        self.log_event(
            HintEvent(
                trigger=trigger,
                scorer=self.scorer.kind,
                rehearsal=self.scorer.rehearsal,
                asked=len(described),
                scored=len(scores),
                skipped=failure is not None,
                failure=failure,
            )
        )
        if failure is not None:
            raise ScorerFailed(failure)
        rows = ranking(scores)
        if self.options.shuffle:
            dealt = Draws("shuffle", self.session.cell.instance.task, state).shuffled(sorted(scores))
            return [(address, score) for address, (_, score) in zip(dealt, rows, strict=True)]
        return rows

    def _described(self) -> dict[str, str]:
        """Only the addresses are taken from the store, so no content can reach a scorer from here."""
        addresses = self.session.cell.knowledge.articles.keys()
        if self.options.index is None:
            return {address: address_in_words(address) for address in sorted(addresses)}
        return {entry["id"]: entry["desc_en"] for entry in self.options.index if entry["id"] in addresses}

    def _score(self, state: str, described: dict[str, str], framing: Framing, seconds: float) -> Json:
        """Recorded, so that a replay needs no scorer; and metered, if it may cost something."""
        cell, asked = self.session.cell, questions(described, framing)

        def ask() -> Json:
            scoring = self.scorer.ask(state, asked, seconds)
            timed = () if self.scorer.rehearsal else ("seconds",)  # A rehearsal's logs repeat exactly.
            return {name: getattr(scoring, name) for name in ("scores", "failure", "tokens", "usd", *timed)}

        request = {"state": state, "framing": framing, "descriptions": described}
        if most := self.scorer.ceiling(state, asked):
            cell.meter.reserve(most)
        result: Json = cell.recorded("scorer", request, ask)
        if most:
            tokens = most.tokens if result["tokens"] is None else result["tokens"]
            usd = most.usd if result["usd"] is None else result["usd"]
            if most.usd is None and not usd:
                usd = None  # A scorer with no prices that reports no cost has an unknown one.
            charged = cell.meter.charged(Charge(tokens, usd))
            cell.meter.settle(ChargeEvent(**charged, session=self.session.name, channel=self.kind))
        return result
