"""A cell while it runs: one arm's channels and one worker, on one task instance."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from harness.canonical import Json, canonical, sha256
from harness.deposit.event_log import EventLog
from harness.deposit.events import FileEvent, RecordedEvent
from harness.protocol.formats import Rules
from harness.protocol.worker import Memory
from harness.session.audit import Audit
from harness.session.endings import Ended, Halt
from harness.session.interfaces import Agent, Channel, Instance, Workload
from harness.session.knowledge import Knowledge
from harness.session.meter import Meter
from harness.session.outside import Ingested, Outside, SystemCall
from harness.session.sandbox import Sandbox
from harness.session.session import MAX_CHARACTERS, Session
from harness.session.tools import Tool
from harness.session.workspace import Workspace


@dataclass(frozen=True)
class InstanceView:
    """A task instance without its gold."""

    prompts: Mapping[str, str]
    files: Mapping[str, bytes]
    knowledge: Knowledge
    task: str
    date: str


@dataclass
class CellContext:
    """All that a session, and so a channel or an agent, has of its cell. The gold is not here."""

    instance: InstanceView
    knowledge: Knowledge
    """The store as it now stands. It outlives a session, and lies outside every workspace."""
    channels: Sequence[Channel]
    agent: Agent
    system: str
    meter: Meter
    log: EventLog
    _outside: Outside
    memory: Memory
    """What the study allows every memory system."""
    message_ids: Iterator[int] = field(default_factory=lambda: count(1))

    @property
    def sandbox(self) -> Sandbox:
        """Use it only inside `recorded`: a replay has none."""
        if self._outside.sandbox is None:
            raise Ended("tool_error", "there is no sandbox; a part that runs code must set runs_code")
        return self._outside.sandbox

    @property
    def ingested(self) -> Ingested:
        if self._outside.ingested is None:
            raise Halt("this cell has no ingest")
        return self._outside.ingested

    def calls_to_replay(self) -> list[SystemCall]:
        """The model calls that went into the next `recorded` result. There are none outside a replay."""
        return self._outside.calls_for_next_result()

    def recorded(self, kind: str, request: Json, compute: Callable[[], Any]) -> Any:
        """The JSON result of something outside the harness. A replay reads it from the log, and calls nothing."""
        result = canonical(self._outside.result(kind, request, compute))
        self.log.record(RecordedEvent(kind=kind, request=request, result=json.loads(result)))
        return json.loads(result)


class Cell:
    """A cell as its workload has it: with the gold, and the means to open sessions."""

    def __init__(
        self,
        instance: Instance,
        channels: Sequence[Channel],
        agent: Agent,
        system: str,
        meter: Meter,
        log: EventLog,
        outside: Outside | None = None,
        rules: Rules | None = None,
        memory: Memory | None = None,
    ) -> None:
        outside = outside or Outside()
        view = InstanceView(
            instance.prompts, instance.files, instance.knowledge, instance.task, instance.date
        )
        self.context = CellContext(
            view, instance.knowledge, channels, agent, system, meter, log, outside, memory or Memory()
        )
        self.instance, self.meter, self.log, self.recorded = instance, meter, log, self.context.recorded
        self.earlier = outside.earlier
        """By cell, the sealed logs that the workload asked for with `reads_controls`."""
        self._audit = Audit(
            instance.gold, log, instance.files, any_script=not rules or rules.audit == "any_script"
        )

    @property
    def knowledge(self) -> Knowledge:
        return self.context.knowledge

    @knowledge.setter
    def knowledge(self, knowledge: Knowledge) -> None:
        self.context.knowledge = knowledge

    @property
    def sandbox(self) -> Sandbox:
        return self.context.sandbox

    def play(self, workload: Workload) -> None:
        with ExitStack() as stack:
            for channel in self.context.channels:
                stack.callback(channel.close)
            workload.play(self)

    @contextmanager
    def session(self, name: str, workspace: Workspace, tools: Sequence[Tool] = ()) -> Iterator[Session]:
        """A fresh conversation. Its changes to the work tree are logged even if the worker fails."""
        before_channels = dict(workspace.files)
        self._audit.check(name, before_channels)
        session = Session(self.context, name, workspace, tools)
        before_worker = dict(workspace.files)
        try:
            yield session
        except Ended:
            _log_changes(session, before_worker)
            raise
        finally:
            self._audit.wrote(before_channels, workspace.files)
        _log_changes(session, before_worker)


def _log_changes(session: Session, before: dict[str, bytes]) -> None:
    """Measures read these, so they are whole if they can be, and the largest are the first to be cut."""
    workspace, room = session.workspace, MAX_CHARACTERS
    contents: dict[str, str | None] = dict.fromkeys(workspace.changes(before))
    present = [path for path in contents if path in workspace.files]
    for path in sorted(present, key=lambda path: len(workspace.files[path])):
        contents[path] = text = session.cut(workspace.text(path), room)
        room = max(0, room - len(text))
    for path, content in contents.items():
        digest = None if content is None else sha256(content.encode())
        session.record(FileEvent(path=path, sha256=digest, content=content))
