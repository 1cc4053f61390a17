"""The built-in tool loop."""

from collections.abc import Callable

from harness.canonical import Json
from harness.session.endings import Ended
from harness.session.envelope import Envelope
from harness.session.interfaces import Agent
from harness.session.messages import Call
from harness.session.model import Reply
from harness.session.session import Session

MAX_MALFORMED_TURNS = 3


class Loop(Agent):
    def work(self, session: Session) -> str:
        turns = Turns(session)
        while (message := turns.reply().message).calls:
            turns.answer(message.calls, session.run_tool)
        return message.content


class Turns:
    """The rules of a turn, which are the same whoever runs the tools."""

    def __init__(self, session: Session) -> None:
        self._session, self._malformed = session, 0

    def reply(self, settings: Json | None = None, envelope: Envelope | None = None) -> Reply:
        reply = self._session.reply(settings, envelope)
        if reply.stop == "length":
            raise Ended("truncated", "a reply met the output cap")
        if reply.stop == "refusal":
            raise Ended("refused")
        return reply

    def answer(self, calls: tuple[Call, ...], run: Callable[[Call], bool]) -> None:
        """`run` answers one call, and says whether it was well formed."""
        well_formed = [run(call) for call in calls]
        self._malformed = 0 if any(well_formed) else self._malformed + 1
        if self._malformed == MAX_MALFORMED_TURNS:
            raise Ended("malformed", f"{self._malformed} turns in a row had no usable call")
        for channel in self._session.cell.channels:
            channel.after_turn(calls)
