"""One run of an agent in the sandbox, seen from outside as its requests and then its exit."""

import json
import shutil
import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

from harness.agents.outside.programs import Program
from harness.clock import countdown
from harness.models.gateway import CLOSED, Asked, Refusal, UnixGateway
from harness.session.model import Reply
from harness.session.sandbox import Outcome, Room, Sandbox, SandboxError, Tree, checkout
from harness.session.workspace import ROOT

HOME = "/home/agent"
RELAY_FOLDER = "/run/agent"
"""Holds the relay, what it is to start, links to the agent's programs, and the gateway's socket."""
PORT = 8377
HOME_ROOM = Room(file_bytes=128 * 2**20, total_bytes=256 * 2**20, entries=20_000)
MAX_OUTPUT_BYTES = 64 * 2**20
SECONDS_TO_STOP = 30
# The relay's own Python is found first, since the agent's programs may include another.
_START_RELAY = 'python=$(command -v python3); PATH="$1/bin:$PATH" exec "$python" -IS "$1/relay.py"'


@dataclass(frozen=True)
class Invocation:
    command: Sequence[str]
    environment: Mapping[str, str]
    home: Mapping[str, str]
    """Files to put in its HOME."""
    prompt: str


Invoke = Callable[[dict[str, str]], Invocation]
"""Is given what is known only as an agent starts: the `url`, `key` and `home` that it sees."""


@dataclass(frozen=True)
class Exit:
    code: int | None
    """None if it was stopped."""
    output: str
    """The end of what it printed."""
    trouble: str
    """What went wrong with its last request, if anything."""
    files: dict[str, bytes]
    home: dict[str, bytes]


class _Request(NamedTuple):
    asked: Asked
    answers: SimpleQueue[Reply | Refusal]


class Process:
    """A running agent. Closing the `stack` ends its processes and threads, and erases its folders."""

    def __init__(
        self,
        stack: ExitStack,
        sandbox: Sandbox,
        programs: Sequence[Program],
        invoke: Invoke,
        tree: Tree | None = None,
        home: Mapping[str, bytes] = {},
    ) -> None:
        self._sandbox, self._programs = sandbox, programs
        self._tree = tree or stack.enter_context(checkout({}))
        self._home = stack.enter_context(checkout(home))
        self._relay_folder = stack.enter_context(checkout({})).root
        self._waiting = SimpleQueue[_Request | None]()
        """Requests that `next_request` has yet to return, and None once the agent has exited."""
        self._latest: _Request | None = None
        self._gateway = stack.enter_context(
            UnixGateway(self._relay_folder / "gateway", self._wait_for_answer)
        )
        self._stopping = threading.Event()
        self._ended: Outcome | Exception | None = None

        port = PORT if sandbox.isolated else _free_port()
        url, seen_home = f"http://127.0.0.1:{port}/v1", sandbox.seen(HOME, self._home.root)
        self._invocation = invoke({"url": url, "key": self._gateway.key, "home": seen_home})
        self._write_files(port)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        stack.callback(self._stop)

    def _write_files(self, port: int) -> None:
        folder, invocation = self._relay_folder, self._invocation
        for path, text in invocation.home.items():
            (self._home.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self._home.root / path).write_bytes(text.encode(errors="replace"))
        shutil.copyfile(Path(__file__).with_name("relay.py"), folder / "relay.py")
        (folder / "launch.json").write_text(json.dumps({"command": invocation.command, "port": port}))
        (folder / "prompt").write_bytes(invocation.prompt.encode(errors="replace"))
        (folder / "bin").mkdir()
        for each in self._programs:
            seen = Path(self._sandbox.seen(each.inside, each.root), each.file.relative_to(each.root))
            (folder / "bin" / each.name).symlink_to(seen)

    def _run(self) -> None:
        sandbox, home = self._sandbox, self._home.root
        try:
            self._ended = sandbox.run(
                ["/bin/sh", "-c", _START_RELAY, "sh", sandbox.seen(RELAY_FOLDER, self._relay_folder)],
                self._tree.root,
                seconds=inf,  # `next_request` keeps time, so that waiting for the model does not count.
                readable={RELAY_FOLDER: self._relay_folder} | {p.inside: p.root for p in self._programs},
                writable={HOME: home},
                environment={**self._invocation.environment, "HOME": sandbox.seen(HOME, home)},
                stop=lambda printed: self._stopping.is_set() or printed > MAX_OUTPUT_BYTES,
                surroundings=self._tree.surroundings,
            )
        except Exception as error:
            self._ended = error
        self._waiting.put(None)

    def _wait_for_answer(self, asked: Asked) -> Reply | Refusal:
        """On the gateway's threads. The session takes the requests one at a time, on its own thread."""
        if asked.embedding:
            return Refusal("an agent is served no embeddings", 404)
        self._waiting.put(request := _Request(asked, SimpleQueue()))
        return request.answers.get()

    def next_request(self, seconds: float) -> Asked | None:
        """None if the agent has exited, or has made no request in time."""
        for left in countdown(seconds):
            with suppress(Empty):
                self._latest = self._waiting.get(timeout=left)
                return self._latest.asked if self._latest else None
        return None

    def answer(self, answer: Reply | Refusal) -> None:
        """Answer the request that `next_request` last returned."""
        if self._latest:
            self._latest.answers.put(answer)

    def finish(self) -> Exit:
        """Stop it if need be. Its folders are read only now, when nothing can change them."""
        stopped, trouble = self._ended is None, self._gateway.trouble
        self._stop()
        if not isinstance(self._ended, Outcome):
            raise self._ended or SandboxError("the agent could not be stopped")
        code, printed = None if stopped else self._ended.code, self._ended.err
        output = self.portable(printed.tail.decode(errors="replace")).strip()
        if printed.size > MAX_OUTPUT_BYTES:
            code, output = 1, f"it printed more than {MAX_OUTPUT_BYTES // 2**20} MiB"
        home, _ = self._home.check_in(HOME_ROOM)
        own = {path: data for path, data in home.items() if path not in self._invocation.home}
        return Exit(code, output, trouble, self._tree.check_in()[0], own)

    def portable(self, text: str) -> str:
        """The text with each path as it would be under bubblewrap."""
        if not self._sandbox.isolated:
            places = {each.root: each.inside for each in self._programs}
            for outside, inside in (places | {self._tree.root: ROOT, self._home.root: HOME}).items():
                text = text.replace(str(outside), inside)
        return text

    def _stop(self) -> None:
        """End the agent, and then each gateway thread that still waits for an answer."""
        self._stopping.set()
        for left in countdown(SECONDS_TO_STOP):
            self._thread.join(left)
            if not self._thread.is_alive():
                break
        self.answer(CLOSED)
        while not self._waiting.empty():
            if request := self._waiting.get():
                request.answers.put(CLOSED)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])
