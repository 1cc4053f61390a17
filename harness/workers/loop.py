"""The built-in tool loop."""

from harness.session.endings import Ended
from harness.session.interfaces import Agent
from harness.session.session import Session

MAX_MALFORMED_TURNS = 3


class Loop(Agent):
    def work(self, session: Session) -> str:
        malformed = 0
        while True:
            reply = session.reply()
            calls = reply.message.calls
            if reply.stop == "length":
                raise Ended("truncated", "a reply met the output cap")
            if reply.stop == "refusal":
                raise Ended("refused")
            if not calls:
                return reply.message.content
            well_formed = [session.run_tool(call) for call in calls]
            malformed = 0 if any(well_formed) else malformed + 1
            if malformed == MAX_MALFORMED_TURNS:
                raise Ended("malformed", f"{malformed} turns in a row had no usable call")
            for channel in session.cell.channels:
                channel.after_turn(calls)
