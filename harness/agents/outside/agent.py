"""The `command` agent: any program that speaks chat completions."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from string import Template
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from harness.agents.outside import steps
from harness.agents.outside.conversation import WORDING, Conversation
from harness.agents.outside.process import Invocation, Invoke, Process
from harness.agents.outside.programs import Program
from harness.canonical import Json, canonical
from harness.errors import BadInput, Refused
from harness.protocol.base import Spec, blanks
from harness.protocol.worker import Profile, Worker
from harness.session.endings import Ended
from harness.session.interfaces import Agent, Channel
from harness.session.sandbox import Sandbox, SandboxError, apply_patch, on_disk
from harness.session.session import Session
from harness.session.workspace import PlainPath

PROBE = "Say that you are ready."
_BLANKS = ("url", "key", "model", "home", "prompt", "system", "context_window", "max_output")
Filled = Annotated[str, blanks(*_BLANKS)]
Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]


def _starts_with_a_program(command: list[str]) -> list[str]:
    if not command or not command[0] or set(command[0]) & set("/$"):
        raise ValueError("it must begin with the name of a program on PATH, as in [python3, $home/agent.py]")
    return command


class AgentOptions(Spec):
    """What `command` and its presets have in common."""

    replaces: list[str] = ["read", "list", "grep", "write", "edit", "bash"]
    """The workload's tools that give way to the agent's own. The gateway answers the rest."""
    idle_seconds: Annotated[float, Field(gt=0, le=86_400)] = 300.0
    """The longest that it may go without calling the model."""
    bind_prompt: bool = True
    """Have the lock bind its system prompt. Turn this off if that holds the date, or the like."""


class CommandOptions(AgentOptions):
    command: Annotated[list[Filled], AfterValidator(_starts_with_a_program)]
    needs: list[Name] = []
    """More programs on PATH that it runs, such as its interpreter."""
    version: Annotated[list[str], AfterValidator(_starts_with_a_program)] | None = None
    """A command whose output the lock binds, in place of the program's digest."""
    environment: dict[Name, Filled] = {}
    files: dict[PlainPath, str] = {}
    """Put in its HOME as they are."""
    templates: dict[PlainPath, Filled] = {}
    """Put in its HOME with their blanks filled in."""
    extension: list[Annotated[str, blanks("path")]] | None = None
    """Arguments that load the extension at `$path`."""
    resumes: bool = False
    """Whether it carries on its conversation when run again in the same HOME. If not, the gateway does."""


class CommandAgent(Agent):
    Options: Any = CommandOptions
    wording = WORDING
    runs_code = makes_calls = True
    remedy = "install it, or add its folder to PATH"

    @cached_property
    def spec(self) -> CommandOptions:
        """A preset works this out from its own options."""
        assert isinstance(self.options, CommandOptions)
        return self.options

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
        invocation = Invocation(self.spec.version, environment={}, home={}, prompt="")
        with ExitStack() as stack:
            process = Process(stack, Sandbox.best(), self.installed, lambda _: invocation)
            process.next_request(self.spec.idle_seconds)  # Waits for it to exit.
            exit = process.finish()
        if exit.code != 0:
            raise Refused(f"`{' '.join(self.spec.version)}` failed ({exit.output}); mend the agent's version")
        return {"version": exit.output}

    def bound(self, worker: Worker, channels: Sequence[Channel], tools: Mapping[str, bool]) -> Json:
        extensions = _extensions(channels)
        if extensions and self.spec.extension is None:
            raise BadInput(
                "an arm has an extension; give the agent the arguments that load one, in `extension`"
            )
        if (key := canonical(extensions)) not in self._openings:
            self._openings[key] = self._opening(worker, extensions)
        opening = self._openings[key]
        for name in opening["tools"].keys() & tools.keys():
            if tools[name] or name not in self.spec.replaces:
                remedy = "rename one" if tools[name] else "add it to the agent's `replaces`"
                raise BadInput(f"the agent has a tool named {name}, and so has the harness; {remedy}")
        return {"program": self.identity, **opening}

    @cached_property
    def _openings(self) -> dict[bytes, Json]:
        """By an arm's extensions, so that the agent is started once for all the arms that share them."""
        return {}

    def _opening(self, worker: Worker, extensions: Mapping[str, str]) -> Json:
        """Its system prompt and tools, from its first request in an empty folder. No model is called."""
        self.prepare()
        invoke = partial(self._invocation, PROBE, worker.system, worker.model, extensions)
        with ExitStack() as stack:
            process = Process(stack, Sandbox.best(), self.installed, invoke)
            if (request := process.next_request(max(30, self.spec.idle_seconds))) is None:
                _, detail = self._failure(steps.write_exit(process.finish(), {}), called=False) or ("", "")
                raise Refused(f"{detail}\nIt must send chat completions to $url, with $key as its key")
            system = [each.content for each in request.messages if each.role == "system"]
            tools = {tool.name: tool.as_json() for tool in request.tools}
            opening = {"system": system if self.spec.bind_prompt else [], "tools": tools}
            return dict(json.loads(process.portable(json.dumps(opening))))

    def _invocation(
        self, prompt: str, system: str, model: Profile, extensions: Mapping[str, str], seen: dict[str, str]
    ) -> Invocation:
        sizes = model.model_dump(include={"context_window", "max_output"})
        spec, values = self.spec, seen | sizes | {"prompt": prompt, "system": system}

        def fill(text: str, **more: str) -> str:
            return Template(text).substitute(values, **more)

        loaded = [f"{seen['home']}/extensions/{name}" for name in sorted(extensions) if "/" not in name]
        command = [*map(fill, spec.command)]
        command += [fill(each, path=path) for path in loaded for each in spec.extension or ()]
        environment = {"OPENAI_BASE_URL": seen["url"], "OPENAI_API_KEY": seen["key"]}
        environment |= {name: fill(text) for name, text in spec.environment.items()}
        home = spec.files | {path: fill(text) for path, text in spec.templates.items()}
        home |= {f"extensions/{name}": text for name, text in extensions.items()}
        return Invocation(command, environment, home, prompt)

    def work(self, session: Session) -> str:
        cell, conversation = session.cell, session.shared(Conversation)
        prompt = conversation.begin(self.spec.replaces, self.spec.resumes)
        invoke = partial(
            self._invocation, prompt, cell.system, cell.meter.profile, _extensions(cell.channels)
        )
        try:
            with ExitStack() as stack:
                exit = _Run(stack, self, conversation, invoke).play()
        except SandboxError as error:
            raise Ended("tool_error", f"agent: {error}") from None
        conversation.answer_calls()
        if conversation.overflows:
            raise Ended("overflow", "the context overflowed, and the agent did not shorten it")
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


class _Run:
    """One run of the agent, step by step. In a replay the steps come from the recording, and nothing starts."""

    def __init__(
        self, stack: ExitStack, agent: CommandAgent, conversation: Conversation, invoke: Invoke
    ) -> None:
        self._stack, self._agent, self._conversation, self._invoke = stack, agent, conversation, invoke
        self._session = conversation.session
        self._files = dict(self._session.workspace.files)
        self._process: Process | None = None

    def play(self) -> Json:
        """Answer its requests until it exits, and return that last step. Its edits are kept however it ends."""
        try:
            while "messages" in (step := self._step(stop=False)):
                answer = self._conversation.respond(self._conversation.steps.read(step))
                if self._process:
                    self._process.answer(answer)
        except Ended:
            with suppress(Ended):
                apply_patch(self._step(stop=True)["changes"], self._session.workspace)
            raise
        apply_patch(step["changes"], self._session.workspace)
        return step

    def _step(self, stop: bool) -> Json:
        asked = {"run": self._conversation.runs, "stop": stop}
        return dict(self._session.cell.recorded("agent", asked, lambda: self._live_step(stop)))

    def _live_step(self, stop: bool) -> Json:
        agent, conversation = self._agent, self._conversation
        self._process = self._process or Process(
            self._stack,
            self._session.cell.sandbox,
            agent.installed,
            self._invoke,
            self._stack.enter_context(on_disk(self._session.workspace)),
            conversation.home,
        )
        if not stop and (request := self._process.next_request(agent.spec.idle_seconds)):
            return conversation.steps.write(request)
        exit = self._process.finish()
        conversation.home = exit.home
        return steps.write_exit(exit, self._files)


def _extensions(channels: Sequence[Channel]) -> dict[str, str]:
    return {name: text for channel in channels for name, text in channel.extensions().items()}
