"""The server that outside agents and memory systems take for OpenAI's API.

It holds no provider's key and calls no model: whoever starts it answers each request.
"""

import json
import os
import re
import secrets
import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Self
from urllib.request import getproxies_environment

from harness.canonical import Json
from harness.errors import Refused
from harness.models import answers
from harness.models.answers import MODEL
from harness.models.asked import (
    Asked,
    Refusal,
    Unacceptable,
    less_the_unsupported,
    read_body,
    read_chat,
    read_embeddings,
)
from harness.models.endpoints import EMBEDDINGS
from harness.models.wires.chat import Chat
from harness.session.model import Reply

__all__ = ["CLOSED", "MODEL", "Answer", "Asked", "LoopbackGateway", "Refusal", "UnixGateway"]

MAX_REQUEST_BYTES = 16 * 2**20
MAX_SOCKET_PATH = 103
BACKLOG = 128
LOOPBACK = "127.0.0.1"
WRONG_KEY = Refusal("the key is not the one that the gateway gave out", 401, "invalid_api_key")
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

    def read_chat(self, body: Json) -> Asked:
        return read_chat(body)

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
            _Exchange(connection, self)


class UnixGateway(Gateway):
    """For an agent in a sandbox. `trouble` is what went wrong with the latest request: it may exit 0 regardless."""

    def __init__(self, path: Path, answer: Answer) -> None:
        if len(bytes(path)) > MAX_SOCKET_PATH:
            raise Refused(f"{path.parent} is too long a path for a socket; set TMPDIR to a shorter one")
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(path))
        listener.listen(BACKLOG)
        super().__init__(listener, answer)

    def read_chat(self, body: Json) -> Asked:
        """An agent cannot be told what to leave out, so what the gateway cannot pass on is dropped."""
        return read_chat(less_the_unsupported(body))

    def note(self, trouble: str, *, own: bool) -> None:
        self.trouble = trouble


class LoopbackGateway(Gateway):
    """For a memory system. `trouble` is why the gateway itself first refused a POST that had the right key."""

    def __init__(self, answer: Answer) -> None:
        _keep_loopback_from_proxies()
        listener = socket.create_server((LOOPBACK, 0), backlog=BACKLOG)
        super().__init__(listener, answer)
        self.base_url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/v1"

    def note(self, trouble: str, *, own: bool) -> None:
        if own and not self.trouble:
            self.trouble = trouble


def _keep_loopback_from_proxies() -> None:
    """OpenAI's SDK, like most clients, would send even a loopback request to HTTP_PROXY."""
    proxies = getproxies_environment()
    exempt = [host.strip() for host in proxies.get("no", "").split(",") if host.strip()]
    if proxies.keys() & {"http", "all"} and not {LOOPBACK, "*"} & set(exempt):
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join([*exempt, LOOPBACK])


class _Exchange(BaseHTTPRequestHandler):
    """One request a connection. Each response says so, and a client that keeps connections opens another."""

    protocol_version = "HTTP/1.1"

    def __init__(self, connection: socket.socket, gateway: Gateway) -> None:
        self._gateway = gateway
        super().__init__(connection, ("", 0), gateway)  # type: ignore[arg-type]

    def handle(self) -> None:
        self.handle_one_request()

    def log_message(self, format: str, *args: object) -> None:
        pass

    @property
    def _route(self) -> str:
        return self.path.partition("?")[0]

    def do_GET(self) -> None:
        model = {"id": MODEL, "object": "model", "created": 0, "owned_by": "harness"}
        if self._route.endswith("/models"):
            self._send(200, {"object": "list", "data": [model]})
        else:
            self._refuse(Refusal("the gateway has no such page", 404))

    def do_POST(self) -> None:
        has_key = self.headers.get("authorization") == f"Bearer {self._gateway.key}"
        try:
            content = self._content()  # Hanging up on an unread body would lose the response.
            response = self._response(content) if has_key else WRONG_KEY
        except Unacceptable as error:
            self._gateway.note(error.refusal.message, own=has_key)
            return self._refuse(error.refusal)
        if isinstance(response, Refusal):
            self._gateway.note(response.message, own=False)
            return self._refuse(response)
        self._gateway.note("", own=False)
        try:
            self._send(200, response)
        except OSError:
            self._gateway.note("it hung up before the reply came", own=False)

    def _response(self, content: bytes) -> Json | list[Json] | Refusal:
        if not self._route.endswith((Chat.route, EMBEDDINGS)):
            message = f"the gateway speaks only chat completions and embeddings, not {self.path[:100]}"
            raise Unacceptable(message, 404)
        body = read_body(content)
        asked = self._gateway.read_chat(body) if self._route.endswith(Chat.route) else read_embeddings(body)
        try:
            answer = self._gateway.answer(asked)
            if isinstance(answer, Refusal):
                return answer
            return answers.embeddings(answer, body) if asked.embedding else answers.completion(answer, body)
        except Exception as error:  # A dropped connection would be retried, and paid for again.
            raise Unacceptable(
                f"the harness failed to answer ({type(error).__name__}: {error})", 500
            ) from None

    def _content(self) -> bytes:
        if self.headers.get("transfer-encoding", "").lower() == "chunked":
            return self._chunks()
        length = self.headers.get("content-length", "")
        if not re.fullmatch("[0-9]{1,12}", length):
            raise Unacceptable("a request needs a content-length, or a chunked body", 411)
        return self._read(int(length), 0)

    def _chunks(self) -> bytes:
        content = bytearray()
        while size := re.match(b"[0-9A-Fa-f]{1,12}", self.rfile.readline(1024)):
            chunk = self._read(int(size[0], 16), len(content))
            self.rfile.readline(1024)
            if not chunk:
                return bytes(content)
            content += chunk
        raise Unacceptable("the request's chunked body broke off")

    def _read(self, size: int, so_far: int) -> bytes:
        if so_far + size > MAX_REQUEST_BYTES:
            raise Unacceptable(f"a request may be at most {MAX_REQUEST_BYTES // 2**20} MiB", 413)
        return self.rfile.read(size)

    def _refuse(self, refusal: Refusal) -> None:
        error = {"message": refusal.message, "type": "invalid_request_error", "code": refusal.code}
        self._send(refusal.status, {"error": error})

    def _send(self, status: int, value: Json | list[Json]) -> None:
        if isinstance(value, list):
            kind = "text/event-stream"
            text = "".join(f"data: {each}\n\n" for each in (*map(json.dumps, value), "[DONE]"))
        else:
            kind, text = "application/json", json.dumps(value)
        headers = {"connection": "close", "content-type": kind, "content-length": str(len(text))}
        if status != 200:
            headers["x-should-retry"] = "false"  # The harness has already retried whatever is worth it.
        lines = [f"HTTP/1.1 {status} {self.responses.get(status, ['Error'])[0]}"]
        lines += [f"{name}: {header}" for name, header in headers.items()]
        self.wfile.write("\r\n".join([*lines, "", text]).encode())
