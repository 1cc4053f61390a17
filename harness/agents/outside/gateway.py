"""The chat-completions server that an agent talks to. It holds no provider's key, and calls no model."""

import json
import secrets
import socketserver
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from queue import SimpleQueue
from typing import Self

from harness.canonical import Json
from harness.errors import Refused
from harness.models.untrusted import Scrubber, load, obj, objects
from harness.models.wires import chat
from harness.session.messages import Message, ToolSchema, storable
from harness.session.model import Reply

MODEL = "worker"
"""The only model name that an agent is told, so that its prompt is the same whichever model answers."""
MAX_REQUEST_BYTES = 16 * 2**20
MAX_SOCKET_PATH = 103


@dataclass(frozen=True)
class Refusal:
    message: str
    status: int = 400
    code: str = "invalid_request"


@dataclass
class AgentRequest:
    """All that counts of a request. Its model, output cap and sampling settings are never read."""

    messages: list[Message]
    tools: list[ToolSchema]
    answers: SimpleQueue[Reply | Refusal] = field(default_factory=SimpleQueue)


class Gateway(socketserver.ThreadingUnixStreamServer):
    """Within a `with` block, it listens on a Unix socket and gives each request to `take`."""

    daemon_threads, request_queue_size = True, 128

    def __init__(self, path: Path, take: Callable[[AgentRequest], None]) -> None:
        if len(bytes(path)) > MAX_SOCKET_PATH:
            raise Refused(f"{path.parent} is too long a path for a socket; set TMPDIR to a shorter one")
        super().__init__(str(path), _Exchange)
        self.key, self.take = secrets.token_hex(16), take
        self.trouble = ""
        """What went wrong with the latest request, if anything. An agent may exit 0 regardless."""

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Exchange(BaseHTTPRequestHandler):
    """One request a connection."""

    server: Gateway
    protocol_version = "HTTP/1.1"

    def handle(self) -> None:
        with suppress(OSError):
            self.handle_one_request()

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        if self.path.endswith("/models"):
            self._send(200, {"object": "list", "data": [{"id": MODEL, "object": "model"}]})
        else:
            self._send(404, {"error": {"code": 404}})

    def do_POST(self) -> None:
        body = self._body()
        if isinstance(body, Refusal):
            return self._refuse(body)
        messages = [replace(chat.decode_message(each), reasoning=()) for each in objects(body["messages"])]
        request = AgentRequest(messages, [chat.decode_tool(each) for each in objects(body.get("tools"))])
        self.server.take(request)
        if isinstance(answer := request.answers.get(), Refusal):
            return self._refuse(answer)
        whole = chat.encode_reply(replace(answer, served=MODEL))
        self.server.trouble = ""
        try:
            self._send(200, _chunks(whole) if body.get("stream") else whole)
        except OSError:
            self.server.trouble = "it hung up before the reply came"

    def _body(self) -> Json | Refusal:
        length = self.headers.get("content-length", "")
        if not (length.isdecimal() and len(length) < 12 and int(length) <= MAX_REQUEST_BYTES):
            return Refusal(
                f"a request needs a content-length, of at most {MAX_REQUEST_BYTES // 2**20} MiB", 413
            )
        body = obj(load(self.rfile.read(int(length)).decode(errors="replace")))
        if self.headers.get("authorization") != f"Bearer {self.server.key}":
            return Refusal("the key is not the one that the agent was given", 401)
        if not self.path.partition("?")[0].endswith("/chat/completions"):
            return Refusal(f"the gateway speaks only chat completions, not {self.path[:100]}", 404)
        if not (objects(body.get("messages")) and storable(body, depth=48)):
            return Refusal(
                "the body must be a JSON object with messages, finite numbers and at most 48 levels"
            )
        return obj(Scrubber("")(body))

    def _refuse(self, refusal: Refusal) -> None:
        self.server.trouble = refusal.message
        error = {"message": refusal.message, "type": "invalid_request_error", "code": refusal.code}
        self._send(refusal.status, {"error": error})

    def _send(self, status: int, value: Json | list[Json]) -> None:
        if isinstance(value, list):
            kind = "text/event-stream"
            text = "".join(f"data: {each}\n\n" for each in (*map(json.dumps, value), "[DONE]"))
        else:
            kind, text = "application/json", json.dumps(value)
        head = (
            f"HTTP/1.1 {status} {self.responses[status][0]}\r\nconnection: close\r\ncontent-type: {kind}\r\n"
        )
        self.wfile.write(f"{head}content-length: {len(text)}\r\n\r\n{text}".encode())


def _chunks(whole: Json) -> list[Json]:
    """A reply is metered and logged before the agent sees any of it, so its stream comes all at once."""
    (choice,) = whole["choices"]
    delta = choice["message"]
    for index, call in enumerate(delta.get("tool_calls", ())):
        call["index"] = index
    chunk = whole | {"object": "chat.completion.chunk", "usage": None}
    return [
        chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
        chunk | {"choices": [], "usage": whole["usage"]},
    ]
