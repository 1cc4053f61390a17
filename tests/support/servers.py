"""A loopback stand-in for a model server, on any wire.

    with serve(model.complete, wire="anthropic") as server:
        ...  # use server.url as the base URL, then look at server.requests

A handler takes `(messages, tools)` and returns a `Reply` or a `Raw` response. A request that the real
API would refuse gets a 400, and never reaches the handler. Nor do the harness's probes and pings, which the
server answers itself, unless `probes` is false.

What a wire has no place for is lost: `Usage.estimated` on both, a tool result's `error` flag on chat
completions, and on Anthropic's, blank messages and the white space within call arguments.
"""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness.models import probe
from harness.session.messages import Call, Message
from harness.session.meter import PING
from harness.session.model import Reply, Usage
from tests.support.wires import FORMATS, Invalid, Raw, check_calls, raw, require, stream

__all__ = ["Raw", "raw", "stream"]

WIRES = ("openai", "responses", "anthropic")
PROFILES = {
    "openai": {"provider": "openai"},
    "responses": {"provider": "openai", "wire": "responses"},
    "anthropic": {"provider": "anthropic"},
    "binding": {"provider": "anthropic"},
    "ollama": {"provider": "ollama"},
}
"""What a profile needs, to speak to each stand-in."""
USAGE = Usage(input=10, output=5)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    messages: list = field(default_factory=list)
    tools: list = field(default_factory=list)


def says(content="", *calls, stop=None, usage=USAGE, served="stand-in", reasoning=()):
    """A Reply, briefly."""
    message = Message("assistant", content, calls, reasoning=reasoning)
    return Reply(message, stop or ("tool_calls" if calls else "stop"), usage, served)


def error(wire, status, message, kind="invalid_request_error", code=None, headers=None):
    if wire == "anthropic":
        return raw(status, {"type": "error", "error": {"type": kind, "message": message}}, headers)
    return raw(status, {"error": {"message": message, "type": kind, "param": None, "code": code}}, headers)


def rate_limit(wire, retry_after=0):
    headers = {"retry-after": str(retry_after)}
    return error(wire, 429, "Rate limit reached.", "rate_limit_error", "rate_limit_exceeded", headers)


def quota(wire):
    if wire == "anthropic":
        return error(wire, 400, "Your credit balance is too low to access the API.")
    return error(wire, 429, "You exceeded your current quota.", "insufficient_quota", "insufficient_quota")


def bad_key(wire, key=""):
    return error(wire, 401, f"Incorrect API key provided: {key}", "authentication_error", "invalid_api_key")


def overflow(wire):
    if wire == "anthropic":
        return error(wire, 400, "prompt is too long: 210000 tokens > 200000 maximum")
    return error(wire, 400, "Your messages resulted in too many tokens.", code="context_length_exceeded")


def server_error(wire):
    return error(wire, 500, "Internal server error.", "api_error")


_PROBES = probe.MESSAGES[0].content, PING.content


def answer_probe(messages, tools):
    if tools and not any(message.calls for message in messages):
        return says("", Call("", "read_file", '{"path": "notes.txt"}'))
    return says("Done.")


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self.do_POST()

    def do_POST(self):
        length = int(self.headers["content-length"] or 0)
        content = self.rfile.read(length)
        if len(content) < length:  # the client was killed
            self.close_connection = True
            return
        sent = {name.lower(): value for name, value in self.headers.items()}
        status, headers, body = self.server.answer(self.path, sent, content)
        whole = isinstance(body, bytes)
        headers = ({"content-length": len(body)} if whole else {"connection": "close"}) | headers
        lines = [f"HTTP/1.1 {status} Stand-in", *(f"{name}: {value}" for name, value in headers.items())]
        head = "\r\n".join([*lines, "", ""]).encode() if status else b""
        self.close_connection = not (status and whole and int(headers["content-length"]) == len(body))
        self.wfile.write(head + body if whole else head)
        for piece in () if whole else body:
            self.wfile.write(piece)


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, handler, wire, probes):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.handler, self.wire, self.answers_probes = handler, wire, probes
        self.format = FORMATS[wire]()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.connections, self.crashes = [], [], []
        self.probes = []
        self.outage = None
        """While this is set, it is the response to everything."""
        self.refused = []
        """Why each request that got the stand-in's own 400 got it."""

    def process_request(self, request, client_address):
        self.connections.append(request)
        super().process_request(request, client_address)

    def answer(self, path, headers, content):
        if known := self.format.aside(path, content):
            return known
        if path != self.format.path:
            return error(self.wire, 404, "Not found.", "not_found_error")
        if self.outage:
            return self.outage
        try:
            request = Request(path, headers, json.loads(content.decode()))
            own = self.answers_probes and any(text.encode() in content for text in _PROBES)
            (self.probes if own else self.requests).append(request)
            json.dumps(request.body, ensure_ascii=False, allow_nan=False).encode()  # no NaN or lone surrogate
            request.messages, request.tools = self.format.read(request.body)
            require(request.messages, "messages must not be empty")
            check_calls(request.messages)
        except (Invalid, ValueError, KeyError) as problem:
            self.refused.append(str(problem))
            return error(self.wire, 400, str(problem))
        try:
            outcome = (answer_probe if own else self.handler)(request.messages, request.tools)
            return self.format.write(outcome, request.body) if isinstance(outcome, Reply) else outcome
        except Exception as crash:
            self.crashes.append(crash)
            return server_error(self.wire)


@contextmanager
def serve(handler, wire="openai", *, probes=True):
    """Serve until the block ends. An exception in the handler is raised then, not lost in a thread."""
    with Server(handler, wire, probes) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            for connection in server.connections:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
    if server.crashes:
        raise server.crashes[0]
