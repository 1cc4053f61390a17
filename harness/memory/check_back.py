"""Check-back: on writing a note about something that it touched, the worker is asked whether that obeys it."""

from harness.canonical import Json
from harness.deposit.events import SurfacingEvent
from harness.memory.store import address_of
from harness.memory.touch import touched
from harness.session.interfaces import Channel
from harness.session.messages import Call


class CheckBack(Channel):
    wording = {
        "line": "This note governs something that you worked on in this session. Check that your work obeys {address}."
    }

    def start(self) -> None:
        self._calls: list[Json] = []
        self._asked: set[str] = set()

    def before_tool(self, call: Call, arguments: Json) -> None:
        self._calls.append(arguments)

    def after_tool(self, call: Call, arguments: Json, result: str) -> str:
        """Once for each article in a session. What governs an asset is settled now, since the note may be new."""
        if call.name != "memory_write" or not isinstance(path := arguments.get("path"), str):
            return result
        address = address_of(path, self.session.cell.knowledge, self.session.workspace)
        worked_on = (article.address for article in touched(self._calls, self.session))
        if address in self._asked or address not in worked_on:
            return result
        self._asked.add(address)
        self.log_event(SurfacingEvent(address=address, score=None))
        return f"{result}\n{self.say('line', address=address)}"
