"""A cell while it runs: one arm's channels and one worker, on one task instance."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any

from harness.canonical import Json, canonical, sha256
from harness.deposit.events import EventLog
from harness.session.audit import Audit
from harness.session.endings import Ended
from harness.session.interfaces import Agent, Channel, Instance, Workload
from harness.session.meter import Meter
from harness.session.outside import Outside
from harness.session.sandbox import Sandbox
from harness.session.session import MAX_CHARACTERS, Session
from harness.session.tools import Tool
from harness.session.workspace import Workspace


class Cell:
    def __init__(
        self,
        instance: Instance,
        channels: Sequence[Channel],
        agent: Agent,
        system: str,
        meter: Meter,
        log: EventLog,
        outside: Outside | None = None,
    ) -> None:
        self.instance, self.channels, self.agent = instance, channels, agent
        self.system, self.meter, self.log = system, meter, log
        self.knowledge = instance.knowledge
        """The store as it now stands. It outlives a session, and lies outside every workspace."""
        self.message_ids = count(1)
        self._outside, self._audit = outside or Outside(), Audit(instance.gold, log, instance.files)

    @property
    def sandbox(self) -> Sandbox:
        """Use it only inside `recorded`: a replay has none."""
        if self._outside.sandbox is None:
            raise Ended("tool_error", "there is no sandbox; a part that runs code must set runs_code")
        return self._outside.sandbox

    def recorded(self, kind: str, request: Json, compute: Callable[[], Any]) -> Any:
        """The JSON result of something outside the harness. A replay reads it from the log, and calls nothing."""
        result = canonical(self._outside.result(kind, request, compute))
        self.log.emit("recorded", kind=kind, request=request, result=json.loads(result))
        return json.loads(result)

    def loan(self, purpose: str, prompt: str) -> Json | None:
        """The reply that a control cell of this repetition got to the same side call."""
        return self._outside.lender(self.log.events[0].get("cell", ""), purpose, prompt)

    def play(self, workload: Workload) -> None:
        with ExitStack() as stack:
            for channel in self.channels:
                stack.callback(channel.close)
            workload.play(self)

    @contextmanager
    def session(self, name: str, workspace: Workspace, tools: Sequence[Tool] = ()) -> Iterator[Session]:
        """A fresh conversation. Its changes to the work tree are logged even if the worker fails."""
        found = dict(workspace.files)
        self._audit.check(name, found)
        session = Session(self, name, workspace, tools)
        before = dict(workspace.files)
        try:
            yield session
        except Ended:
            _log_changes(session, before)
            raise
        finally:
            self._audit.wrote(found, workspace.files)
        _log_changes(session, before)


def _log_changes(session: Session, before: dict[str, bytes]) -> None:
    """Measures read these, so they are whole if they can be, and the largest are the first to be cut."""
    workspace, room = session.workspace, MAX_CHARACTERS
    contents: dict[str, str | None] = dict.fromkeys(workspace.changes(before))
    for path in sorted(filter(workspace.files.__contains__, contents), key=lambda p: len(workspace.files[p])):
        contents[path] = text = session.cut(workspace.text(path), room)
        room = max(0, room - len(text))
    for path, content in contents.items():
        digest = None if content is None else sha256(content.encode())
        session.emit("file", path=path, sha256=digest, content=content)
