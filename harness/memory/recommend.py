"""Recommendation: rank the articles that touch cannot reach, and offer the best when they stand out."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from harness.canonical import canonical
from harness.deposit.events import RankingEvent
from harness.memory.notices import Surfacing
from harness.memory.retrieval.retriever import Index, ranked
from harness.memory.store import residue
from harness.protocol.base import Spec
from harness.protocol.parts import RetrieverSpec, build
from harness.session.interfaces import StoreUse
from harness.session.messages import Call

OFFERS = 3
CALL_CHARACTERS = 200
PROMPT_CHARACTERS = 1500
_ELISION = " ... "
_SUBJECTS = ("path", "file_path", "pattern", "query", "command", "description")


def query(calls: Sequence[Call], prompts: Sequence[str]) -> str:
    """What the worker is doing: this turn's calls, then the user's messages, each newest first."""
    parts = []
    for call in reversed(calls):
        values = map((call.parsed() or {}).get, _SUBJECTS)
        subject = next((value for value in values if isinstance(value, str) and value.strip()), "")
        parts.append(f"{call.name} {subject[:CALL_CHARACTERS]}")
    room = PROMPT_CHARACTERS
    for prompt in reversed(prompts):
        if len(prompt) > room:
            half = (room - len(_ELISION)) // 2
            parts += [prompt[:half] + _ELISION + prompt[-half:]] if half > 0 else []
            break
        parts.append(prompt)
        room -= len(prompt)
    return "\n".join(parts)


def standout(eligible: Sequence[float], consumed: float = 0.0) -> float:
    """The best score over the crowd: the fourth best, or the best already delivered if that is higher."""
    crowd = max(eligible[OFFERS] if len(eligible) > OFFERS else 0.0, consumed)
    if not eligible:
        return 0.0
    return round(eligible[0] / crowd, 9) if crowd else math.inf


class Recommend(Surfacing):
    class Options(Spec):
        line: Literal["capsule", "name"] = "capsule"
        standout: float = 1.4
        """The ratio that a ranking must reach. With a `threshold` the default is 1."""
        threshold: Annotated[float, Field(ge=0)] | None = None
        """An absolute score that each offered article must reach."""
        consumed_floor: bool = True
        on_prompt: bool = False
        """Also rank as soon as a prompt arrives, for tasks without tools."""
        retriever: RetrieverSpec = Field(default="sparse", validate_default=True)

        @model_validator(mode="before")
        @classmethod
        def _threshold_replaces_standout(cls, data: Any) -> Any:
            has_threshold = isinstance(data, dict) and data.get("threshold") is not None
            return {"standout": 1} | data if has_threshold else data

        @field_validator("standout")
        @classmethod
        def _at_least_one(cls, ratio: float) -> float:
            if ratio < 1:
                raise ValueError("it must be at least 1 (1 turns the cutoff off)")
            return ratio

    options: Options
    unlogged = ("evidence",)

    def store_use(self) -> StoreUse:
        return StoreUse(("articles",), after_tools=not self.options.on_prompt)

    def start(self) -> None:
        self._last_query: str | None = None

    def after_prompt(self, prompt: str) -> None:
        if self.options.on_prompt:
            self._rank(())

    def after_turn(self, calls: tuple[Call, ...]) -> None:
        self._rank(calls)

    def _rank(self, calls: Sequence[Call]) -> None:
        prompts = [
            logged.message.content
            for logged in self.session.context
            if logged.origin in ("prompt", "reminder")
        ]
        text, options, queue = query(calls, prompts), self.options, self.queue
        if text == self._last_query:
            return
        self._last_query = text
        scores = ranked(self._index()(text))
        given = queue.staged.keys() | queue.delivered.keys()
        eligible = [(address, score) for address, score in scores if address not in given]
        consumed = max((score for address, score in scores if address in given), default=0.0)
        floored = options.consumed_floor and options.standout > 1
        ratio = standout([score for _, score in eligible], consumed if floored else 0.0)
        best = eligible[:OFFERS] if ratio >= options.standout else []
        offers = [(address, score) for address, score in best if score >= (options.threshold or 0)]
        self.log_event(
            RankingEvent(
                options={"standout": options.standout, "threshold": options.threshold, "line": options.line},
                standout=None if ratio == math.inf else ratio,
                top=eligible[0][1] if eligible else 0.0,
                responders=len(scores),
                eligible=len(eligible),
                passed=bool(offers),
                offered=[address for address, _ in offers],
            )
        )
        for address, score in offers:
            self.stage(self.session.cell.knowledge.articles[address], options.line, score)

    def _index(self) -> Index:
        knowledge, retriever = self.session.cell.knowledge, self.options.retriever
        addresses = residue(knowledge, self.session.workspace)
        index: Index = knowledge.derived(
            (canonical(retriever), addresses),
            lambda: build("retriever", retriever).index({a: knowledge.articles[a].text for a in addresses}),
        )
        return index
