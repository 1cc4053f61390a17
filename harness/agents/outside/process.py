"""One run of an agent in the sandbox, seen from outside as its requests and then its exit."""

import json
import secrets
import selectors
import shutil
import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Self

from harness.agents.outside.gateway import MODEL, Gateway, Refusal, Request
from harness.agents.outside.programs import Program
from harness.errors import Refused
from harness.session.sandbox import Outcome, Room, Sandbox, SandboxError, checkout
from harness.session.workspace import ROOT

HOME = "/home/agent"
DOOR = "/run/agent"
PORT = 8377
HOME_ROOM = Room(file_bytes=128 * 2**20, total_bytes=256 * 2**20, entries=20_000)
MAX_SOCKET_PATH = 103
SECONDS_TO_STOP = 30
_NO_LIMIT = 1e7
"""The owner keeps time, so that waiting for the model is not counted against the agent."""


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    environment: Mapping[str, str]
    home: Mapping[str, bytes]
    """Files to put in its HOME."""
    prompt: str


@dataclass(frozen=True)
class Exit:
    code: int | None
    """None if it was stopped."""
    output: str
    """The end of what it printed."""
    trouble: str
    files: dict[str, bytes]
    home: dict[str, bytes]


class Process:
    """Leaving the block ends every process and thread of it, and erases its folders."""

    def __init__(self, sandbox: Sandbox, programs: Sequence[Program]) -> None:
        self._sandbox, self._programs, self._stack = sandbox, programs, ExitStack()
        self._events = SimpleQueue[Request | None]()
        self._gateway = Gateway(secrets.token_hex(16), self._events.put)
        self._requests: list[Request] = []
        self._ended: Outcome | Exception | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def start(
        self, files: Mapping[str, bytes], home: Mapping[str, bytes], job: Callable[[dict[str, str]], Job]
    ) -> None:
        """`job` is given what is known only now: the `url`, `key`, `model` and `home` that the agent sees."""
        sandbox, stack = self._sandbox, self._stack
        self._tree, self._home, door = (stack.enter_context(checkout(each)) for each in (files, home, {}))
        port, seen_home = PORT if sandbox.isolated else _free_port(), sandbox.seen(HOME, self._home.root)
        url, seen_door = f"http://127.0.0.1:{port}/v1", sandbox.seen(DOOR, door.root)
        given = job({"url": url, "key": self._gateway.key, "model": MODEL, "home": seen_home})
        self._given = given.home
        for path, data in given.home.items():
            (self._home.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self._home.root / path).write_bytes(data)
        self._furnish(door.root, given, port)
        line = [
            "/bin/sh",
            "-c",
            'relay=$(command -v python3); PATH="$1/bin:$PATH" exec "$relay" -IS "$1/relay.py"',
        ]

        def run() -> None:
            try:
                self._ended = sandbox.run(
                    [*line, "sh", seen_door],
                    self._tree.root,
                    seconds=_NO_LIMIT,
                    readable={DOOR: door.root} | {each.inside: each.root for each in self._programs},
                    writable={HOME: self._home.root},
                    environment={**given.environment, "HOME": seen_home},
                )
            except Exception as error:
                self._ended = error
            self._events.put(None)

        self._listen(door.root)
        self._runner = threading.Thread(target=run, daemon=True)
        self._runner.start()
        stack.callback(self._stop)

    def _furnish(self, door: Path, job: Job, port: int) -> None:
        shutil.copyfile(Path(__file__).with_name("relay.py"), door / "relay.py")
        (door / "job.json").write_text(json.dumps({"command": job.command, "port": port}))
        (door / "prompt").write_bytes(job.prompt.encode(errors="replace"))
        (door / "bin").mkdir()
        for each in self._programs:
            seen = Path(self._sandbox.seen(each.inside, each.root), each.file.relative_to(each.root))
            (door / "bin" / each.name).symlink_to(seen)

    def _listen(self, door: Path) -> None:
        """The relay queues at the tether, which accepts nobody. Closing it tells the relay to end the sandbox."""
        if len(bytes(door / "gateway")) > MAX_SOCKET_PATH:
            raise Refused(f"{door} is too long a path for a socket; set TMPDIR to a shorter one")
        listener, self._tether = (
            self._stack.enter_context(socket.create_server(str(door / name), family=socket.AF_UNIX))
            for name in ("gateway", "tether")
        )
        bell, ringer = map(self._stack.enter_context, socket.socketpair())

        def serve() -> None:
            with selectors.DefaultSelector() as selector:
                for each in (listener, bell):
                    selector.register(each, selectors.EVENT_READ)
                while all(key.fileobj is listener for key, _ in selector.select()):
                    self._gateway.process_request(*listener.accept())

        (server := threading.Thread(target=serve, daemon=True)).start()
        self._stack.callback(server.join)
        self._stack.callback(ringer.send, b".")

    def next(self, seconds: float) -> Request | None:
        """Its next request. None if it has exited, or has made none in time."""
        try:
            request = self._events.get(timeout=seconds)
        except Empty:
            return None
        self._requests = [*self._requests[-1:], request] if request else self._requests
        return request

    def finish(self) -> Exit:
        """Stop it if need be. Its folders are read only now, when nothing can change them."""
        stopped, trouble = self._ended is None, self._gateway.trouble
        self._stop()
        if not isinstance(self._ended, Outcome):
            raise self._ended or SandboxError("the agent could not be stopped")
        home = {
            path: data for path, data in self._home.check_in(HOME_ROOM)[0].items() if path not in self._given
        }
        output = self.portable(self._ended.out.text + self._ended.err.text).strip()
        return Exit(None if stopped else self._ended.code, output, trouble, self._tree.check_in()[0], home)

    def portable(self, text: str) -> str:
        """The text with each path as it would be under bubblewrap."""
        if not self._sandbox.isolated:
            places = {each.root: each.inside for each in self._programs}
            for outside, inside in (places | {self._tree.root: ROOT, self._home.root: HOME}).items():
                text = text.replace(str(outside), inside)
        return text

    def _stop(self) -> None:
        self._tether.close()
        self._runner.join(SECONDS_TO_STOP)
        while not self._events.empty():
            self._requests += filter(None, [self._events.get()])
        for request in self._requests:
            request.answers.put(Refusal("the session is over"))


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])
