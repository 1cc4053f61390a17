"""One run of an agent, step by step. In a replay the steps come from the recording, and nothing starts."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

from harness.agents.outside import steps
from harness.agents.outside.conversation import Conversation
from harness.agents.outside.options import CommandOptions
from harness.agents.outside.process import Invoke, Process
from harness.agents.outside.programs import Program
from harness.canonical import Json
from harness.models.gateway import Asked
from harness.session.endings import Ended
from harness.session.sandbox import apply_patch, on_disk

MAX_MEMORY_BYTES = 2**20


class Run:
    def __init__(
        self,
        stack: ExitStack,
        spec: CommandOptions,
        programs: Callable[[], Sequence[Program]],
        conversation: Conversation,
        invoke: Invoke,
    ) -> None:
        """`programs` is called only if the agent has to start."""
        self._stack, self._spec, self._programs, self._invoke = stack, spec, programs, invoke
        self._conversation, self._session = conversation, conversation.session
        self._files = dict(self._session.workspace.files)
        self._process: Process | None = None
        keepers = (each for each in self._session.cell.channels if each.agent_memory() is not None)
        self._keeper = next(keepers, None)
        """The channel that carries the agent's own memory, if the arm has one."""
        self._memory = dict(self._keeper.agent_memory() or {}) if self._keeper else {}
        self._folder = f"{spec.memory.folder}/" if spec.memory else ""

    def play(self) -> Json:
        """Answer its requests until it exits, and return that last step. Its edits are kept however it ends."""
        try:
            while "messages" in (step := self._step(stop=False)):
                answer = self._conversation.respond(self._conversation.steps.read(step))
                if self._process:
                    self._process.answer(answer)
        except Ended:
            with suppress(Ended):
                self._keep(self._step(stop=True))
            raise
        self._keep(step)
        return step

    def _keep(self, exit: Json) -> None:
        apply_patch(exit["changes"], self._session.workspace)
        if self._keeper:
            self._keeper.keep_agent_memory(exit["memory"])

    def _step(self, stop: bool) -> Json:
        asked = {"run": self._conversation.runs, "stop": stop}
        return dict(self._session.cell.recorded("agent", asked, lambda: self._live_step(stop)))

    def _live_step(self, stop: bool) -> Json:
        conversation = self._conversation
        self._process = self._process or self._start()
        if not stop and (request := self._process.next_request(self._spec.idle_seconds)):
            return conversation.steps.write(self._as_it_will_be_sent(request))
        exit = self._process.finish()
        conversation.home = exit.home
        step = steps.write_exit(exit, self._files)
        return step | {"memory": self._memory_changes(exit.home)} if self._keeper else step

    def _start(self) -> Process:
        home = self._conversation.home
        if self._keeper:
            home = {path: data for path, data in home.items() if not path.startswith(self._folder)}
            home |= {self._folder + path: text.encode() for path, text in self._memory.items()}
        tree = self._stack.enter_context(on_disk(self._session.workspace))
        return Process(self._stack, self._session.cell.sandbox, self._programs(), self._invoke, tree, home)

    def _as_it_will_be_sent(self, asked: Asked) -> Asked:
        """Settled before the step is recorded, since a replay does not know the provider's wire."""
        asked = replace(asked, aside=self._conversation.is_side_call(asked))
        same_wire = asked.envelope and asked.envelope.wire == self._session.cell.meter.wire
        return asked if same_wire and self._spec.pass_through else asked.translated()

    def _memory_changes(self, home: Mapping[str, bytes]) -> dict[str, str | None]:
        """Path to text, or None for a file that has gone. If not all fit, the largest are left out."""
        now, room = {}, MAX_MEMORY_BYTES
        for path in sorted(
            (path for path in home if path.startswith(self._folder)), key=lambda p: len(home[p])
        ):
            if (room := room - len(home[path])) >= 0 and path.isprintable():
                now[path.removeprefix(self._folder)] = home[path].decode(errors="replace")
        return {
            path: now.get(path) for path in {*now, *self._memory} if now.get(path) != self._memory.get(path)
        }
