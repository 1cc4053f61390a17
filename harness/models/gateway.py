"""The server that outside agents and memory systems take for OpenAI's API, or for Anthropic's.

It holds no provider's key and calls no model: whoever starts it answers each request.
"""

import os
import secrets
import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.request import getproxies_environment

from harness.errors import Refused
from harness.models.asked import Asked, Refusal, Unacceptable
from harness.models.exchange import Exchange
from harness.models.wires.served import MODEL, Served
from harness.session.model import Reply

__all__ = ["CLOSED", "MODEL", "Answer", "Asked", "LoopbackGateway", "Refusal", "UnixGateway"]

MAX_SOCKET_PATH = 103
BACKLOG = 128
LOOPBACK = "127.0.0.1"
CLOSED = Refusal("the session is over")

Answer = Callable[[Asked], Reply | Refusal]
"""Is called on the gateway's threads, one for each request."""


class Gateway:
    """Serves within a `with` block. Leaving it starts no more answers, and does not wait for those under way."""

    def __init__(self, listener: socket.socket, answer: Answer) -> None:
        self.key = secrets.token_hex(16)
        self.trouble = ""
        self._listener, self._answer, self._closed = listener, answer, False

    def __enter__(self) -> Self:
        self._stop, stopped = socket.socketpair()
        self._thread = threading.Thread(target=self._accept, args=(stopped,), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        with self._stop:
            self._stop.shutdown(socket.SHUT_WR)
            self._thread.join()

    def read(self, request: Served) -> Asked:
        raise NotImplementedError

    def answer(self, asked: Asked) -> Reply | Refusal:
        return CLOSED if self._closed else self._answer(asked)

    def note(self, trouble: str, *, own: bool) -> None:
        """How a POST went. `own`: it had the right key, and the gateway refused it by itself."""
        raise NotImplementedError

    def _accept(self, stopped: socket.socket) -> None:
        self._listener.setblocking(False)
        with self._listener, stopped, selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            selector.register(stopped, selectors.EVENT_READ)
            while selector.select() and not self._closed:
                with suppress(OSError):
                    connection, _ = self._listener.accept()
                    threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):
            connection.setblocking(True)
            Exchange(connection, self)


class UnixGateway(Gateway):
    """For an agent in a sandbox. `trouble` is what went wrong with the latest request: it may exit 0 regardless."""

    def __init__(self, path: Path, answer: Answer) -> None:
        if len(bytes(path)) > MAX_SOCKET_PATH:
            raise Refused(f"{path.parent} is too long a path for a socket; set TMPDIR to a shorter one")
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(path))
        listener.listen(BACKLOG)
        super().__init__(listener, answer)

    def read(self, request: Served) -> Asked:
        """An agent cannot be told what to leave out, so what the gateway cannot pass on is dropped."""
        return request.read()

    def note(self, trouble: str, *, own: bool) -> None:
        self.trouble = trouble


class LoopbackGateway(Gateway):
    """For a memory system. `trouble` is why the gateway itself first refused a POST that had the right key."""

    def __init__(self, answer: Answer) -> None:
        _keep_loopback_from_proxies()
        listener = socket.create_server((LOOPBACK, 0), backlog=BACKLOG)
        super().__init__(listener, answer)
        self.base_url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/v1"

    def read(self, request: Served) -> Asked:
        asked = request.read()
        if request.unsupported:
            raise Unacceptable(request.unsupported[0])
        return asked.translated()

    def note(self, trouble: str, *, own: bool) -> None:
        if own and not self.trouble:
            self.trouble = trouble


def _keep_loopback_from_proxies() -> None:
    """OpenAI's SDK, like most clients, would send even a loopback request to HTTP_PROXY."""
    proxies = getproxies_environment()
    exempt = [host.strip() for host in proxies.get("no", "").split(",") if host.strip()]
    if proxies.keys() & {"http", "all"} and not {LOOPBACK, "*"} & set(exempt):
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join([*exempt, LOOPBACK])
