"""Check-back: the worker is asked whether its work obeys the notes on what it touched."""

from collections.abc import Mapping
from typing import Literal

from harness.canonical import Json
from harness.deposit.events import SurfacingEvent
from harness.memory.store import address_of
from harness.memory.touch import touched
from harness.protocol.base import Spec, added
from harness.session.interfaces import Channel
from harness.session.messages import Call

_WORDING = {
    "write": {
        "line": "This note governs something that you worked on in this session. Check that your work obeys {address}."
    },
    "end": {
        "frame": "<check-back>\nThese notes govern what you worked on in this session:\n{addresses}\n"
        "Check that your work obeys them, and update any that is out of date. Then give your final reply again.\n"
        "</check-back>"
    },
}


class CheckBack(Channel):
    """It asks once for each article in a session. What governs an asset is settled then, since the note may be new."""

    class Options(Spec):
        at: Literal["write", "end"] = added("write")
        """In the result of writing such a note, or when the worker stops, having changed a file."""

    options: Options

    @property
    def wording(self) -> Mapping[str, str]:  # type: ignore[override]
        return _WORDING[self.options.at]

    def start(self) -> None:
        self._calls: list[Json] = []
        self._asked: set[str] = set()

    def after_prompt(self, prompt: str) -> None:
        self._files = dict(self.session.workspace.files) if self.options.at == "end" else {}

    def before_tool(self, call: Call, arguments: Json) -> None:
        self._calls.append(arguments)

    def after_tool(self, call: Call, arguments: Json, result: str) -> str:
        path = arguments.get("path")
        if self.options.at != "write" or call.name != "memory_write" or not isinstance(path, str):
            return result
        address = address_of(path, self.session.cell.knowledge, self.session.workspace)
        if address not in self._unasked(self._calls):
            return result
        self._ask_about(address)
        return f"{result}\n{self.say('line', address=address)}"

    def before_finish(self) -> str | None:
        """A worker that only answered questions has no work to check, and its answer must stay its last word."""
        if self.options.at != "end" or not (changed := self.session.workspace.changes(self._files)):
            return None
        addresses = self._unasked([*self._calls, *changed])
        for address in addresses:
            self._ask_about(address)
        return self.say("frame", addresses="\n".join(addresses)) if addresses else None

    def _unasked(self, mentions: object) -> list[str]:
        addresses = dict.fromkeys(article.address for article in touched(mentions, self.session))
        return [address for address in addresses if address not in self._asked]

    def _ask_about(self, address: str) -> None:
        self._asked.add(address)
        self.log_event(SurfacingEvent(address=address, score=None))
