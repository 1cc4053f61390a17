"""The inert surface: the memory tools as a worker sees them, with nothing behind them."""

from functools import partial

from harness.canonical import Json
from harness.deposit.events import MemoryEvent
from harness.memory.addresses import Addresses
from harness.memory.search import Search
from harness.session.interfaces import Channel
from harness.session.tools import Tool


class Inert(Channel):
    """Prices the mere presence of a memory system. It stores nothing and returns nothing."""

    wording = {
        "memory_read": "No note covers that path.",
        "memory_map": "There are no notes here.",
        "memory_write": "Saved.",
        "memory_journal": "Logged.",
        "memory_search": "Nothing matches.",
    }

    def tools(self) -> list[Tool]:
        schemas = [tool.schema for real in (Addresses, Search) for tool in real(None).tools()]
        return [Tool(schema, partial(self._answer, schema.name)) for schema in schemas]

    def _answer(self, name: str, arguments: Json) -> str:
        self.log_event(MemoryEvent(action=name.removeprefix("memory_")))
        return self.say(name)
