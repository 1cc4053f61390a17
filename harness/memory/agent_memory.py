"""An outside agent's own memory, switched on and carried from each session of a cell to the next."""

from collections.abc import Mapping
from functools import cached_property

from harness.deposit.events import AgentMemoryEvent
from harness.session.interfaces import Channel


class AgentMemory(Channel):
    """Each cell builds its own channels, so each begins with nothing."""

    spans_sessions = True

    @cached_property
    def _files(self) -> dict[str, str]:
        return {}

    def agent_memory(self) -> Mapping[str, str]:
        return self._files

    def start(self) -> None:
        for path, content in sorted(self._files.items()):
            self.log_event(AgentMemoryEvent(action="carried", path=path, content=content))

    def keep_agent_memory(self, changes: Mapping[str, str | None]) -> None:
        for path, content in sorted(changes.items()):
            if content is None:
                del self._files[path]
            else:
                self._files[path] = content
            self.log_event(
                AgentMemoryEvent(
                    action="deleted" if content is None else "written", path=path, content=content
                )
            )
