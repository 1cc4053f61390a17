"""A cell while it runs: one arm's channels and one worker, on one task instance."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count

from harness.canonical import sha256
from harness.deposit.events import EventLog
from harness.session.endings import Ended
from harness.session.interfaces import Agent, Channel, Instance, Workload
from harness.session.meter import Meter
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
    ) -> None:
        self.instance, self.channels, self.agent = instance, channels, agent
        self.system, self.meter, self.log = system, meter, log
        self.knowledge = instance.knowledge
        """The store as it now stands. It outlives a session, and lies outside every workspace."""
        self.message_ids = count(1)

    def play(self, workload: Workload) -> None:
        with ExitStack() as stack:
            for channel in self.channels:
                stack.callback(channel.close)
            workload.play(self)

    @contextmanager
    def session(self, name: str, workspace: Workspace, tools: Sequence[Tool] = ()) -> Iterator[Session]:
        """A fresh conversation. Its changes to the work tree are logged even if the worker fails."""
        session = Session(self, name, workspace, tools)
        before = dict(workspace.files)
        try:
            yield session
        except Ended:
            _log_changes(session, before)
            raise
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
