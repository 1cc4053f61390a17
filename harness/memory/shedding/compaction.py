"""Compaction: the worker's own model summarises the older messages, and there is no way back to them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from harness.memory.shedding.window import (
    AFTER_OVERFLOW,
    MAX_OVERFLOWS,
    Share,
    Shedding,
    WindowOptions,
    batches,
)
from harness.protocol.base import added
from harness.session.endings import Ended
from harness.session.messages import CHARACTERS_PER_TOKEN, Message, tokens_in
from harness.session.model import Fault
from harness.session.session import LoggedMessage

SUMMARY_SHARE_OF_OUTPUT = 0.75
WORDING = {
    "ask": "Summarise the conversation so far in at most {characters} characters. Your summary will "
    "replace it, so keep whatever is needed to carry on with the work. Reply with the summary alone.",
    "summary": "<summary>\nEarlier messages were replaced by this summary.\n{summary}\n</summary>",
}


class Compaction(Shedding):
    class Options(WindowOptions):
        fresh: Share = 0.08
        clip: Annotated[int, Field(ge=100)] | None = added(None)
        """The summariser is shown only the start of each tool result, of so many characters."""

    options: Options
    makes_calls = True
    fate = "replaced by a summary"
    _summaries = 0

    @property
    def wording(self) -> Mapping[str, str]:  # type: ignore[override]
        return {**super().wording, **WORDING}

    def relieve(self, older: int) -> None:
        context, ask = self.session.context, self._ask()
        room, refusals = self.room - tokens_in(len(ask)), 0
        while (span := self._fitting(context[:older], room)) and not all(map(self.pinned, span)):
            try:
                summary = self._summarise(span, ask)
            except Fault as overflow:
                if (refusals := refusals + 1) > MAX_OVERFLOWS:
                    raise Ended("overflow", f"a summary did not fit: {overflow.detail}") from None
                room = int(self.tokens(span) * AFTER_OVERFLOW)
            else:
                self.rewrite("compact", [*filter(self.pinned, span), summary, *context[len(span) :]])
                return

    def _ask(self) -> str:
        """The summary and the fresh messages together make up the low share."""
        cap = self.session.cell.meter.profile.max_output * SUMMARY_SHARE_OF_OUTPUT
        tokens = int(min(cap, (self.options.low - self.options.fresh) * self.budget))
        return self.say("ask", characters=tokens * CHARACTERS_PER_TOKEN)

    def _fitting(self, messages: list[LoggedMessage], room: int) -> list[LoggedMessage]:
        """The oldest batches that one call can read. The rest wait for the next summary."""
        span: list[LoggedMessage] = []
        for batch in batches(messages):
            if (room := room - self.tokens(batch)) < 0:
                break
            span += batch
        return span

    def _summarise(self, span: list[LoggedMessage], ask: str) -> LoggedMessage:
        session, meter = self.session, self.session.cell.meter
        meter.check_limits()
        if self._summaries >= meter.limits.turns:  # A plan's worst cost allows for one a turn.
            raise Ended("turn_limit", f"the limit is {meter.limits.turns}, and summaries have met it")
        request = session.add(Message("user", ask), "side", aside=True, channel=self.kind)
        reply = session.side_call("summary", [*map(self._as_shown, span), request])
        self._summaries += 1
        if reply.stop == "refusal":
            raise Ended("refused", "the model would not write a summary")
        if reply.stop == "length" and not reply.message.content.strip():
            raise Ended("truncated", "a summary met the output cap before it began")
        longest = int(self.budget * self.options.high / 2) * CHARACTERS_PER_TOKEN
        text = self.say("summary", summary=session.cut(reply.message.content, longest))
        return session.add(Message("user", text), "notice", aside=True, channel=self.kind)

    def _as_shown(self, logged: LoggedMessage) -> LoggedMessage:
        """A clipped result is logged as a message of its own, so that the request can be rebuilt."""
        message, clip = logged.message, self.options.clip
        if clip is None or message.role != "tool" or len(message.content) <= clip:
            return logged
        clipped = replace(message, content=self.session.cut(message.content, clip))
        return self.session.add(clipped, "side", aside=True, channel=self.kind)
