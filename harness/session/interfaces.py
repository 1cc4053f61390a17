"""The three interfaces that a study varies: workload, channel and agent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from harness.canonical import Json
from harness.deposit.events import Event
from harness.errors import BadInput
from harness.protocol.parts import Part
from harness.protocol.worker import Worker
from harness.session.knowledge import Knowledge
from harness.session.messages import Call
from harness.session.tools import Toolbox

if TYPE_CHECKING:
    from harness.session.cell import Cell
    from harness.session.sandbox import Sandbox
    from harness.session.session import Session


@dataclass(frozen=True)
class Instance:
    """One seeded task. Every arm of a repetition gets the same one."""

    prompts: Mapping[str, str]
    gold: Json
    """`{"facts": …, "vars": …}`, for the measures and the audit. No worker or channel reads it.

    A fact's `sources` lists the files that may hold its value."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    knowledge: Knowledge = field(default_factory=Knowledge)
    task: str = "task"
    """Instances with the same task form one cluster."""
    date: str = "2025-07-01"
    """The logical clock: what the worker's own writes are dated."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """Such as its category, for the protocol's `groups`. No worker or channel reads them."""


class Supply(NamedTuple):
    """What a task instance gives channels to work with."""

    forms: frozenset[str]
    """Those of `articles`, `journal` and `document` that its knowledge has."""
    at_start: bool = True
    """Whether the knowledge is there as the first session starts."""


class StoreUse(NamedTuple):
    """What a channel needs if it is to deliver anything."""

    forms: tuple[str, ...]
    """Any one of these forms of knowledge."""
    at_start: bool = False
    after_tools: bool = False
    remedy: str = "give the workload such notes, or use another channel"


class Workload(Part):
    """Makes task instances from a seed, and leads a worker through one. Cells share it, so it keeps no state."""

    runs_code = False
    """Whether it runs what a worker wrote, and so needs `cell.sandbox`."""
    reads_controls = False
    """Whether it needs `cell.earlier`: the logs of the control cells of the same repetition."""
    seeds_knowledge = False
    """Whether all that there is to remember is in an instance's knowledge, rather than learnt as the cell goes."""

    def corpus(self) -> Mapping[str, bytes]:
        """What all instances are drawn from, by path. The lock binds it and the deposit stores it once."""
        return {}

    def store(self) -> str | None:
        """The file of its corpus that has the articles with which every instance starts, if there is one."""
        return None

    def scripts(self) -> list[str]:
        """The code of its corpus that a run executes in `cell.sandbox`, for `harness plan` to list."""
        return []

    def bound(self) -> Json | None:
        """What the lock binds that only running something can tell, such as a set-up's result. No replay asks."""
        return None

    def toolboxes(self) -> list[Toolbox]:
        """A fresh copy of each toolbox that `play` may offer, for the lock to bind."""
        return []

    def instance(self, seed: str, repetition: int) -> Instance:
        raise NotImplementedError

    def supply(self, instance: Instance) -> Supply | None:
        """For the freeze to refuse a channel that has nothing to deliver. None if that cannot be told."""
        forms = frozenset(
            form for form in ("articles", "journal", "document") if getattr(instance.knowledge, form)
        )
        return Supply(forms) if self.seeds_knowledge else None

    def tasks(self) -> int | None:
        """How many instances it has, if a study must ask each equally often."""
        return None

    def remarks(self) -> list[str]:
        """For `plan` and `freeze` to tell the user what it read."""
        return []

    def restore(self, corpus: Path) -> None:
        """A replay offers the deposit's copy of the corpus, so that no dataset need be at hand."""

    def judge_prompt(self, instance: Instance, answer: str) -> str:
        """What asks a judge for a yes or a no on a sealed answer. It must hold the answer and each gold value."""
        raise NotImplementedError

    def trial_answers(self, instance: Instance) -> Mapping[str, str]:
        """Answers to try a judge on, by kind. `gold` is right, and any other is wrong."""
        return {}

    def judge_calls(self) -> int:
        """The most side calls with the purpose `judge` that one cell makes."""
        return 0

    def check_controls(self, controls: Sequence[Workload]) -> None:
        """Raise `BadInput` if it depends on a control arm that the protocol lacks."""

    def check_instruments(self, sandbox: Sandbox) -> None:
        """Test its graders with no model, before anything is spent, and raise `Refused` if one is unsound."""

    def play(self, cell: Cell) -> None:
        """Open one or more sessions on the cell. Raise `Ended` to name a failure."""
        raise NotImplementedError


class Channel(Toolbox):
    """Carries memory into a session. Each cell builds its own, and every hook is optional."""

    session: Session
    """The session under way. A cell may have several, one after another."""
    makes_calls = False
    """Whether it calls the worker's model itself, at most once a turn, which a plan's cost must allow for."""
    spans_sessions = False
    """Whether all that it delivers comes from the cell's earlier sessions."""
    unlogged: tuple[str, ...] = ()
    """The types of event that would describe its work, but that it does not log. No claim may count them."""

    def store_use(self) -> StoreUse | None:
        """For the freeze to refuse it on a workload where it has nothing to deliver."""
        return None

    def extensions(self) -> Mapping[str, str]:
        """Files for an outside agent to load, by name."""
        return {}

    def entry_points(self) -> Sequence[str]:
        """Those of its extensions' files that the agent is told to load. The rest are there to be imported."""
        return sorted(name for name in self.extensions() if "/" not in name)

    def agent_memory(self) -> Mapping[str, str] | None:
        """The files of an outside agent's own memory, by path. Anything but None switches that memory on."""
        return None

    def keep_agent_memory(self, changes: Mapping[str, str | None]) -> None:
        """The agent has exited, and left these files of its memory changed. None is for one that has gone."""

    def start(self) -> None:
        """A session begins: add files to its workspace, or reset what is kept for one session."""

    def opening(self) -> str | None:
        """Text for the worker to see before a session's first prompt."""
        return None

    def before_prompt(self, query: str) -> None:
        """A prompt is about to be added. `query` is what it asks, without how to reply."""

    def after_prompt(self, prompt: str) -> None:
        """A prompt has been added to the context."""

    def before_tool(self, call: Call, arguments: Json) -> None:
        """One of the workload's tools is about to run."""

    def after_tool(self, call: Call, arguments: Json, result: str) -> str:
        """Any tool has run. Returns the result that the worker will see."""
        return result

    def after_turn(self, calls: tuple[Call, ...]) -> None:
        """Every call of a reply has been answered."""

    def before_request(self) -> None:
        """The last chance to add a notice."""

    def shed(self, overflowed: bool) -> bool:
        """Make the context fit, before each request and again if it overflowed. True if it changed."""
        return False

    def after_shed(self) -> None:
        """The context was made to fit, ahead of a request that is not a retry."""

    def before_finish(self) -> str | None:
        """The worker has answered a prompt. Text that is returned goes to it, and its next answer counts instead."""
        return None

    def close(self) -> None:
        """The cell is over, however it ended."""

    def log_event(self, event: Event) -> None:
        event.channel = self.kind
        self.session.record(event)

    def emit(self, type: str, /, **fields: object) -> None:
        """Log an event of any kind, for measures to count."""
        self.session.emit(type, channel=self.kind, **fields)


class Agent(Part):
    """Drives the model through a session."""

    runs_code = False
    """Whether it runs what a worker wrote, and so needs `cell.sandbox`."""
    makes_calls = False
    """Whether it makes side calls of its own, at most as many as a cell has turns."""

    def bound(self, worker: Worker, channels: Sequence[Channel], tools: Mapping[str, bool]) -> Json | None:
        """What the lock binds of an outside agent in one arm. `tools` says of each if a channel offers it."""
        if any(channel.extensions() for channel in channels):
            raise BadInput(f"the {self.kind} agent loads no extensions; set worker.agent to pi or command")
        if any(channel.agent_memory() is not None for channel in channels):
            raise BadInput(f"the {self.kind} agent has no memory of its own; set worker.agent to claude-code")
        return None

    def work(self, session: Session) -> str:
        """Carry on until the model stops calling tools, and return its last words."""
        raise NotImplementedError
