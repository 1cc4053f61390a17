"""The `command` agent: any program that speaks one of the gateway's wires."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from string import Template
from typing import Any, NamedTuple, Self

from harness.agents.outside import steps
from harness.agents.outside.conversation import WORDING, Conversation
from harness.agents.outside.options import CommandOptions
from harness.agents.outside.process import Invocation, Process
from harness.agents.outside.programs import Program
from harness.agents.outside.run import Run
from harness.canonical import Json, canonical
from harness.errors import BadInput, Refused
from harness.models.gateway import CLOSED, MODEL
from harness.protocol.worker import Profile, Worker
from harness.session.endings import Ended
from harness.session.interfaces import Agent, Channel
from harness.session.sandbox import Sandbox, SandboxError
from harness.session.session import Session

PROBE = "Say that you are ready."


class Setup(NamedTuple):
    """All that an arm decides of how the agent is started."""

    system: str
    model: Profile
    extensions: dict[str, str]
    entry_points: list[str]
    remembers: bool

    @classmethod
    def of(cls, system: str, model: Profile, channels: Sequence[Channel]) -> Self:
        extensions = {name: text for channel in channels for name, text in channel.extensions().items()}
        entry_points = [name for channel in channels for name in channel.entry_points()]
        remembers = any(channel.agent_memory() is not None for channel in channels)
        return cls(system, model, extensions, entry_points, remembers)


class CommandAgent(Agent):
    Options: Any = CommandOptions
    wording = WORDING
    runs_code = makes_calls = True
    remedy = "install it, or add its folder to PATH"
    no_memory = "say where the agent keeps its own memory, in its option `memory`"
    """Why an arm cannot have `agent_memory`, if the spec has no `memory`."""

    @cached_property
    def spec(self) -> CommandOptions:
        """A preset works this out from its own options."""
        assert isinstance(self.options, CommandOptions)
        return self.options

    def model_name(self, model: Profile) -> str:
        """What the agent is told that its model is called."""
        return MODEL

    def arguments(self, run: int) -> list[str]:
        """More of them, for its first run in a session or for a later one."""
        return []

    def programs(self) -> list[str]:
        needs = [f"(with {', '.join(self.spec.needs)})"] if self.spec.needs else []
        commands = filter(None, (self.spec.command + needs, self.spec.version))
        return [f"agent {' '.join(command)}" for command in commands]

    def prepare(self) -> None:
        self.identity  # noqa: B018  Reading it finds the programs, or refuses.

    @cached_property
    def installed(self) -> list[Program]:
        names = [self.spec.command[0], *self.spec.needs, *(self.spec.version or ())[:1]]
        return [Program.find(name, self.remedy) for name in dict.fromkeys(names)]

    @cached_property
    def identity(self) -> Json:
        """What the lock binds of the program itself."""
        if self.spec.version is None:
            return {"sha256": self.installed[0].sha256()}
        return {"version": self.printed_by(self.spec.version)}

    def printed_by(self, command: Sequence[str]) -> str:
        invocation = Invocation(command, environment={}, home={}, prompt="")
        with ExitStack() as stack:
            process = Process(stack, Sandbox.best(), self.installed, lambda _: invocation)
            process.next_request(self.spec.idle_seconds)  # Waits for it to exit.
            exit = process.finish()
        if exit.code != 0:
            raise Refused(f"`{' '.join(command)}` failed ({exit.output}); mend the agent's version")
        return exit.output

    def bound(self, worker: Worker, channels: Sequence[Channel], tools: Mapping[str, bool]) -> Json:
        setup = Setup.of(worker.system, worker.model, channels)
        if setup.remembers and self.spec.memory is None:
            raise BadInput(f"an arm has agent_memory; {self.no_memory}")
        if setup.extensions and self.spec.extension is None:
            raise BadInput(
                "an arm has an extension; give the agent the arguments that load one, in `extension`"
            )
        told = self.model_name(setup.model), setup.model.context_window, setup.model.max_output
        if (
            key := canonical([*told, setup.extensions, setup.entry_points, setup.remembers])
        ) not in self._openings:
            self._openings[key] = self._opening(setup)
        opening = self._openings[key]
        for name in opening["tools"].keys() & tools.keys():
            if tools[name] or name not in self.spec.replaces:
                remedy = "rename one" if tools[name] else "add it to the agent's `replaces`"
                raise BadInput(f"the agent has a tool named {name}, and so has the harness; {remedy}")
        return {"program": self.identity, **opening}

    @cached_property
    def _openings(self) -> dict[bytes, Json]:
        """By what the agent is told, so that it is started once for all the arms that tell it the same."""
        return {}

    def _opening(self, setup: Setup) -> Json:
        """Its system prompt and tools, from its first request in an empty folder. No model is called."""
        self.prepare()
        invoke = partial(self._invocation, PROBE, setup, 1)
        with ExitStack() as stack:
            process = Process(stack, Sandbox.best(), self.installed, invoke)
            while (request := process.next_request(max(30, self.spec.idle_seconds))) and request.aside:
                process.answer(CLOSED)
            if request is None:
                _, detail = self._failure(steps.write_exit(process.finish(), {}), called=False) or ("", "")
                raise Refused(f"{detail}\nIt must send its requests to $url, with $key as its key")
            system = [each.content for each in request.translated().messages if each.role == "system"]
            tools = {tool.name: tool.as_json() for tool in request.tools}
            opening = {"system": system if self.spec.bind_prompt else [], "tools": tools}
            return dict(json.loads(process.portable(json.dumps(opening))))

    def _invocation(self, prompt: str, setup: Setup, run: int, seen: dict[str, str]) -> Invocation:
        spec, values = self.spec, seen | setup.model.model_dump(include={"context_window", "max_output"})
        values |= {"model": self.model_name(setup.model), "prompt": prompt, "system": setup.system}
        values["system_json"] = json.dumps(setup.system, ensure_ascii=False)

        def fill(text: str, **more: str) -> str:
            return Template(text).substitute(values, **more)

        loaded = [f"{seen['home']}/extensions/{name}" for name in setup.entry_points]
        command = [*map(fill, spec.command), *self.arguments(run)]
        command += [fill(each, path=path) for path in loaded for each in spec.extension or ()]
        environment = {"OPENAI_BASE_URL": seen["url"], "OPENAI_API_KEY": seen["key"]}
        switch = spec.memory.environment if spec.memory and setup.remembers else {}
        environment |= {name: fill(text) for name, text in (spec.environment | switch).items()}
        home = spec.files | {path: fill(text) for path, text in spec.templates.items()}
        home |= {f"extensions/{name}": text for name, text in setup.extensions.items()}
        return Invocation(command, environment, home, prompt)

    def work(self, session: Session) -> str:
        cell, conversation = session.cell, session.shared(Conversation)
        prompt = conversation.begin(self.spec)
        setup = Setup.of(cell.system, cell.meter.profile, cell.channels)
        invoke = partial(self._invocation, prompt, setup, conversation.runs)
        try:
            with ExitStack() as stack:
                exit = Run(stack, self.spec, lambda: self.installed, conversation, invoke).play()
        except SandboxError as error:
            raise Ended("tool_error", f"agent: {error}") from None
        conversation.answer_calls()
        if conversation.overflows:
            raise Ended("overflow", "the context overflowed, and the agent did not shorten it")
        if conversation.side_call_was_cut and exit["code"]:
            raise Ended("truncated", "the reply to a side call met the output cap, and the agent gave up")
        if failure := self._failure(exit, called=conversation.answer is not None):
            raise Ended(*failure)
        return conversation.answer or ""

    def _failure(self, exit: Json, called: bool) -> tuple[str, str] | None:
        """The end state and its reason. Once it has called the model, a long silence is the worker's own doing."""
        state = "time_limit" if exit["code"] is None and called else "crashed"
        if exit["code"] is None:
            reason = f"did not call the model for {self.spec.idle_seconds:g} seconds"
        elif exit["trouble"]:
            reason = f"exited with status {exit['code']} after a request that failed ({exit['trouble']})"
        elif exit["code"]:
            reason = f"exited with status {exit['code']}"
        elif not called:
            reason = "exited without calling the model"
        else:
            return None
        output = f": {exit['output']}" if exit["output"] else ""
        return state, f"the agent {self.spec.command[0]} {reason}{output}"
