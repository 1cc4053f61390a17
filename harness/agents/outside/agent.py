"""The `command` agent: any program that speaks chat completions."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from string import Template
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from harness.agents.outside import steps
from harness.agents.outside.conversation import WORDING, Conversation
from harness.agents.outside.gateway import Refusal, Request
from harness.agents.outside.process import Job, Process
from harness.agents.outside.programs import Program
from harness.canonical import Json, canonical
from harness.errors import BadInput, Refused
from harness.protocol.base import Spec, blanks
from harness.protocol.worker import Profile, Worker
from harness.session.endings import Ended
from harness.session.interfaces import Agent, Channel
from harness.session.model import Reply
from harness.session.sandbox import Sandbox, SandboxError, apply_patch
from harness.session.session import Session
from harness.session.workspace import PlainPath

PROBE = "Say that you are ready."
_BLANKS = ("url", "key", "model", "home", "prompt", "system", "context_window", "max_output")
Filled = Annotated[str, blanks(*_BLANKS)]
Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]


def _named(command: list[str]) -> list[str]:
    if not command or not command[0] or set(command[0]) & set("/$"):
        raise ValueError("it must begin with the name of a program on PATH, as in [python3, $home/agent.py]")
    return command


class Shared(Spec):
    replaces: list[str] = ["read", "list", "grep", "write", "edit", "bash"]
    """The workload's tools that give way to the agent's own. The gateway answers the rest."""
    idle_seconds: Annotated[float, Field(gt=0, le=86_400)] = 300.0
    """The longest that it may go without calling the model."""
    bind_prompt: bool = True
    """Have the lock bind its system prompt. Turn this off if that holds the date, or the like."""


class CommandOptions(Shared):
    command: Annotated[list[Filled], AfterValidator(_named)]
    needs: list[Name] = []
    """More programs on PATH that it runs, such as its interpreter."""
    version: Annotated[list[str], AfterValidator(_named)] | None = None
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


class Command(Agent):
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
        self.identity  # noqa: B018

    @cached_property
    def found(self) -> list[Program]:
        names = [self.spec.command[0], *self.spec.needs, *(self.spec.version or ())[:1]]
        return [Program.find(name, self.remedy) for name in dict.fromkeys(names)]

    @cached_property
    def identity(self) -> Json:
        """What the lock binds of the program itself."""
        if self.spec.version is None:
            return {"sha256": self.found[0].sha256()}
        with Process(Sandbox.best(), self.found) as process:
            process.start({}, {}, lambda _: Job(self.spec.version or (), {}, {}, ""))
            process.next(self.spec.idle_seconds)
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
        if (cached := canonical(extensions)) not in self._openings:
            self._openings[cached] = self._opening(worker, extensions)
        opening = self._openings[cached]
        for name in opening["tools"].keys() & tools.keys():
            if tools[name] or name not in self.spec.replaces:
                remedy = "rename one" if tools[name] else "add it to the agent's `replaces`"
                raise BadInput(f"the agent has a tool named {name}, and so has the harness; {remedy}")
        return {"program": self.identity, **opening}

    @cached_property
    def _openings(self) -> dict[bytes, Json]:
        return {}

    def _opening(self, worker: Worker, extensions: Mapping[str, str]) -> Json:
        """Its system prompt and tools, from its first request in an empty folder. No model is called."""
        self.prepare()
        with Process(Sandbox.best(), self.found) as process:
            process.start({}, {}, self._job(PROBE, worker.system, worker.model, extensions))
            if (request := process.next(max(30, self.spec.idle_seconds))) is None:
                _, detail = self._failure(steps.write_exit(process.finish(), {}), called=False) or ("", "")
                raise Refused(f"{detail}\nIt must send chat completions to $url, with $key as its key")
            system = [each.content for each in request.messages if each.role == "system"]
            tools = {tool.name: tool.as_json() for tool in request.tools}
            opening = {"system": system if self.spec.bind_prompt else [], "tools": tools}
            return dict(json.loads(process.portable(json.dumps(opening))))

    def _job(
        self, prompt: str, system: str, model: Profile, extensions: Mapping[str, str]
    ) -> Callable[[dict[str, str]], Job]:
        def job(known: dict[str, str]) -> Job:
            spec, sizes = self.spec, model.model_dump(include={"context_window", "max_output"})
            values = known | sizes | {"prompt": prompt, "system": system}

            def fill(text: str, **more: str) -> str:
                return Template(text).substitute(values, **more)

            loaded = [f"{known['home']}/extensions/{name}" for name in sorted(extensions) if "/" not in name]
            command = [*map(fill, spec.command)]
            command += [fill(each, path=path) for path in loaded for each in spec.extension or ()]
            environment = {"OPENAI_BASE_URL": known["url"], "OPENAI_API_KEY": known["key"]}
            environment |= {name: fill(text) for name, text in spec.environment.items()}
            home = spec.files | {path: fill(text) for path, text in spec.templates.items()}
            home |= {f"extensions/{name}": text for name, text in extensions.items()}
            return Job(
                command, environment, {p: text.encode(errors="replace") for p, text in home.items()}, prompt
            )

        return job

    def work(self, session: Session) -> str:
        talk = session.shared(Conversation)
        prompt = talk.begin(self.spec.replaces, self.spec.resumes)
        job = self._job(
            prompt, session.cell.system, session.cell.meter.profile, _extensions(session.cell.channels)
        )
        with _Run(self, talk, job) as run:
            try:
                while "messages" in (step := run.step()):
                    run.answer(talk.respond(*talk.steps.read(step)))
            except Ended:
                with suppress(Ended):
                    apply_patch(run.step(stop=True)["changes"], session.workspace)
                raise
        apply_patch(step["changes"], session.workspace)
        talk.settle()
        if talk.overflows:
            raise Ended("overflow", "the context overflowed, and the agent did not shorten it")
        if failure := self._failure(step, called=talk.answer is not None):
            raise Ended(*failure)
        return talk.answer or ""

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
        return state, f"the agent {self.spec.command[0]} {reason}" + (
            exit["output"] and f": {exit['output']}"
        )


class _Run:
    """One run of the agent, step by step. In a replay the steps come from the recording, and nothing starts."""

    def __init__(self, agent: Command, talk: Conversation, job: Callable[[dict[str, str]], Job]) -> None:
        self._agent, self._talk, self._job = agent, talk, job
        self._files = dict(talk.session.workspace.files)
        self._process: Process | None = None
        self._request: Request | None = None

    def __enter__(self) -> "_Run":
        return self

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        if self._process:
            self._process.__exit__()
        if isinstance(error, SandboxError):
            raise Ended("tool_error", f"agent: {error}") from None

    def step(self, stop: bool = False) -> Json:
        given = {"run": self._talk.runs, "stop": stop}
        step: Json = self._talk.session.cell.recorded("agent", given, lambda: self._live(stop))
        return step

    def answer(self, answer: Reply | Refusal) -> None:
        if self._request:
            self._request.answers.put(answer)

    def _live(self, stop: bool) -> Json:
        if self._process is None:
            self._process = Process(self._talk.session.cell.sandbox, self._agent.found)
            self._process.start(self._files, self._talk.home, self._job)
        self._request = None if stop else self._process.next(self._agent.spec.idle_seconds)
        if self._request:
            return self._talk.steps.write(self._request)
        exit = self._process.finish()
        self._talk.home = exit.home
        return steps.write_exit(exit, self._files)


def _extensions(channels: Sequence[Channel]) -> dict[str, str]:
    return {name: text for channel in channels for name, text in channel.extensions().items()}
