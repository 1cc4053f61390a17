"""A recorded trace of turns, played over a store with no model: what would the channels have surfaced?"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Annotated, Self

from pydantic import Field, JsonValue, model_validator

from harness.canonical import digest
from harness.deposit.events import TurnEvent
from harness.draws import Draws
from harness.protocol.base import FieldError, Spec
from harness.protocol.written import WrittenOptions
from harness.session.cell import Cell
from harness.session.interfaces import Instance, Workload
from harness.session.knowledge import Knowledge, articles_in, as_files
from harness.session.messages import Call, Message
from harness.session.session import Session
from harness.session.tools import ToolError
from harness.session.workspace import Workspace
from harness.workloads import notes
from harness.workloads.decisions import vocabulary
from harness.workloads.decisions.corpus import CorpusSpec, compiled

TURNS_PER_PROMPT = 5


class TracedCall(Spec):
    name: str
    arguments: dict[str, JsonValue] = {}


class TracedTurn(Spec):
    prompt: str | None = None
    """What the user said just before this turn, if anything."""
    calls: list[TracedCall] = []


class Trace(Workload):
    class Options(notes.NoteOptions):
        corpus: CorpusSpec | None = None
        """A generated store."""
        store: dict[str, str] | None = None
        """Or your own."""
        turns: Annotated[list[TracedTurn], Field(min_length=1)] | None = None
        """Your own trace. Without one, each repetition generates `length` turns."""
        length: Annotated[int, Field(ge=1, le=10_000)] = 52
        files: list[str] = []
        """The paths that existed. Articles that govern one are left to touch, and are not ranked."""

        @model_validator(mode="after")
        def _one_store(self) -> Self:
            if (self.corpus is None) == (self.store is None):
                raise FieldError((), "needs exactly one of corpus and store")
            if self.store is not None:
                self.check_notes("store", self.store)
            return self

    options: Options

    @classmethod
    def read_options(cls, written: WrittenOptions) -> None:
        written.reread("store", partial(notes.read_notes, written))

    @cached_property
    def _knowledge(self) -> Knowledge:
        options = self.options
        return (
            compiled(options.corpus, "full") if options.corpus else options.knowledge_of(options.store or {})
        )

    def corpus(self) -> Mapping[str, bytes]:
        return as_files(self._knowledge, self._folder)

    def store(self) -> str:
        return articles_in(self._folder)

    @cached_property
    def _folder(self) -> str:
        return f"store-{digest([self.options.model_dump(include={'corpus', 'store'})])[:8]}"

    def instance(self, seed: str, repetition: int) -> Instance:
        turns = self.options.turns or list(_generated(Draws(seed, "trace", repetition), self.options.length))
        return Instance(
            prompts={f"turn-{number}": turn.prompt for number, turn in enumerate(turns, 1) if turn.prompt},
            gold={"turns": [turn.model_dump() for turn in turns]},  # As gold, the lock binds the whole trace.
            files=dict.fromkeys(self.options.files, b""),
            knowledge=self._knowledge,
            task="trace" if self.options.turns else f"trace-{repetition}",
        )

    def play(self, cell: Cell) -> None:
        with cell.session("trace", Workspace(cell.instance.files)) as session:
            for number, turn in enumerate(cell.instance.gold["turns"], 1):
                session.record(TurnEvent(number=number, calls=turn["calls"]))
                _play_turn(session, TracedTurn.model_validate(turn))


def _play_turn(session: Session, turn: TracedTurn) -> None:
    """Channels see each call as they would live. Only their own tools really run."""
    channels = session.cell.channels
    if turn.prompt:
        session.add(Message("user", turn.prompt), "prompt")
        for channel in channels:
            channel.after_prompt(turn.prompt)
    calls = tuple(Call("traced", each.name, json.dumps(each.arguments)) for each in turn.calls)
    for call, traced in zip(calls, turn.calls, strict=True):
        if call.name in session.tools:
            with suppress(ToolError):
                session.tools[call.name].run(traced.arguments)
        else:
            for channel in channels:
                channel.before_tool(call, traced.arguments)
    for channel in channels:
        channel.after_turn(calls)
    for channel in channels:
        channel.before_request()


def _generated(draws: Draws, length: int) -> Iterator[TracedTurn]:
    """Ordinary work on the generated project: a request now and then, and reads and greps between."""
    words = " ".join(vocabulary.BACKGROUND + vocabulary.CHATTER).replace("{", "").replace("}", "").split()
    for number in range(length):
        area, name = draws.choice(vocabulary.AREAS), draws.choice(vocabulary.COMPONENTS)
        request = (
            f"The {area} {name} may soon {draws.choice(vocabulary.TOPICS).work}. Look at what that involves."
        )
        read = TracedCall(name="read", arguments={"path": f"src/{area}/{name}.py"})
        grep = TracedCall(name="grep", arguments={"pattern": f"{draws.choice(words)} {draws.choice(words)}"})
        yield TracedTurn(
            prompt=None if number % TURNS_PER_PROMPT else request, calls=[draws.choice([read, grep])]
        )
