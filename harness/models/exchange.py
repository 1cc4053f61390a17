"""One HTTP request to the gateway, from its bytes to its response."""

import json
import re
import socket
from http.server import BaseHTTPRequestHandler
from typing import TYPE_CHECKING

from harness.canonical import Json
from harness.models.asked import Refusal, Unacceptable
from harness.models.endpoints import EMBEDDINGS
from harness.models.untrusted import Scrubber, load, obj
from harness.models.wires import WIRES
from harness.models.wires.embeddings import ServedEmbeddings
from harness.models.wires.messages import Messages, ServedMessages
from harness.models.wires.served import MODEL, Served
from harness.session.messages import estimated_tokens, storable

if TYPE_CHECKING:
    from harness.models.gateway import Gateway

MAX_REQUEST_BYTES = 16 * 2**20
MAX_DEPTH = 48
WRONG_KEY = Refusal("the key is not the one that the gateway gave out", 401, "invalid_api_key")
COUNT_TOKENS = f"{Messages.route}/count_tokens"
ROUTES: dict[str, type[Served]] = {
    **{wire.route: wire.served for wire in WIRES.values() if wire.served},
    COUNT_TOKENS: ServedMessages,
    EMBEDDINGS: ServedEmbeddings,
}


class Exchange(BaseHTTPRequestHandler):
    """One request a connection. Each response says so, and a client that keeps connections opens another."""

    protocol_version = "HTTP/1.1"

    def __init__(self, connection: socket.socket, gateway: "Gateway") -> None:
        self._gateway, self._is_in_background = gateway, False
        super().__init__(connection, ("", 0), gateway)  # type: ignore[arg-type]

    def handle(self) -> None:
        self.handle_one_request()

    def log_message(self, format: str, *args: object) -> None:
        pass

    @property
    def _route(self) -> str:
        return self.path.partition("?")[0]

    @property
    def _served(self) -> type[Served] | None:
        return next((served for route, served in ROUTES.items() if self._route.endswith(route)), None)

    def do_GET(self) -> None:
        model = {"id": MODEL, "object": "model", "created": 0, "owned_by": "harness"}
        if self._route.endswith("/models"):
            self._send(200, {"object": "list", "data": [model]})
        else:
            self._refuse(Refusal("the gateway has no such page", 404))

    def do_POST(self) -> None:
        key = self._gateway.key
        has_key = self.headers.get("authorization") == f"Bearer {key}" or self.headers.get("x-api-key") == key
        try:
            content = self._content()  # Hanging up on an unread body would lose the response.
            response = self._response(content) if has_key else WRONG_KEY
        except Unacceptable as error:
            self._note(error.refusal.message, own=has_key)
            return self._refuse(error.refusal)
        if isinstance(response, Refusal):
            self._note(response.message)
            return self._refuse(response)
        self._note("")
        try:
            self._send(200, response)
        except OSError:
            self._note("it hung up before the reply came")

    def _note(self, trouble: str, *, own: bool = False) -> None:
        """An agent may well exit without waiting for its background work, so that is no trouble."""
        if own or not self._is_in_background:
            self._gateway.note(trouble, own=own)

    def _response(self, content: bytes) -> Json | str | Refusal:
        if (served := self._served) is None:
            raise Unacceptable(f"the gateway serves only {', '.join(ROUTES)}, not {self.path[:100]}", 404)
        request = served(_read_body(content), {name.lower(): value for name, value in self.headers.items()})
        try:
            asked = self._gateway.read(request)
            self._is_in_background = asked.aside
            if self._route.endswith(COUNT_TOKENS):
                return {"input_tokens": estimated_tokens(asked.messages, asked.tools)}
            answer = self._gateway.answer(asked)
            return answer if isinstance(answer, Refusal) else request.answer(answer)
        except Unacceptable:
            raise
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
        served = self._served or (ServedMessages if "anthropic-version" in self.headers else Served)
        self._send(refusal.status, served.refusal(refusal))

    def _send(self, status: int, value: Json | str) -> None:
        if isinstance(value, str):
            kind, text = "text/event-stream", value
        else:
            kind, text = "application/json", json.dumps(value)
        headers = {"connection": "close", "content-type": kind, "content-length": str(len(text))}
        if status != 200:
            headers["x-should-retry"] = "false"  # The harness has already retried whatever is worth it.
        lines = [f"HTTP/1.1 {status} {self.responses.get(status, ['Error'])[0]}"]
        lines += [f"{name}: {header}" for name, header in headers.items()]
        self.wfile.write("\r\n".join([*lines, "", text]).encode())


def _read_body(content: bytes) -> Json:
    body = load(content.decode(errors="replace"))
    if not (isinstance(body, dict) and storable(body, depth=MAX_DEPTH)):
        raise Unacceptable(
            f"the body must be a JSON object, with finite numbers and at most {MAX_DEPTH} levels"
        )
    return obj(Scrubber("")(body))
