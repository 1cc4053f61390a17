"""A call that the arms of a repetition share: a control cell pays for it, and the others reuse its reply."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from harness.canonical import Json
from harness.deposit.events import MessageEvent, ReuseEvent, UsageEvent
from harness.session.messages import Message
from harness.session.outside import Logs
from harness.session.session import Session

_REPEATED = ("purpose", "stop", "input", "cached", "cache_write", "output", "tokens", "usd")


def ask_once(session: Session, controls: Logs, purpose: str, prompt: str) -> tuple[str, str]:
    """The reply to a prompt outside the conversation, and why it stopped. Raises `Fault` if it overflows.

    Where no control cell has the reply, as when the control was lost, this cell makes the call itself.
    """
    asked = session.add(Message("user", prompt), "prompt", aside=True)
    for lender, events in controls.items():
        for their_prompts, usage, content in _side_calls(events):
            if (usage.purpose, their_prompts) == (purpose, [prompt]):
                repeated = {name: getattr(usage, name) for name in _REPEATED}
                session.record(ReuseEvent(asked=asked.id, lender=lender, content=content, **repeated))
                return content, usage.stop
    reply = session.side_call(purpose, [asked])
    return reply.message.content, reply.stop


def _side_calls(events: Sequence[Json]) -> Iterator[tuple[list[str], UsageEvent, str]]:
    """What each answered side call asked, what it used, and its reply."""
    texts = {message.id: message.content for message in MessageEvent.among(events)}
    ids = None
    for event, following in pairwise(events):
        if event["type"] == "request":
            ids = event.get("ids")
        elif event["type"] == "usage" and ids:  # A reply directly follows its usage.
            yield [texts[number] for number in ids], UsageEvent.read(event), following["content"]
