import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.session.scorer import KEY_VARIABLE, URL_VARIABLE


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append({"path": self.path, "key": self.headers["authorization"], "body": body})
        answer = self.server.answer(body)
        status, content = answer if isinstance(answer, tuple) else (200, [json.dumps(answer).encode()])
        self.send_response(status)
        self.end_headers()
        for piece in content:
            self.wfile.write(piece)

    def log_message(self, *_): ...


class _Server(ThreadingHTTPServer):
    def handle_error(self, *_):
        """The client hangs up on a reply that never ends."""


@pytest.fixture(autouse=True)
def _no_scorer_of_the_users(monkeypatch):
    for name in (URL_VARIABLE, KEY_VARIABLE):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server(_no_scorer_of_the_users, monkeypatch):
    """A scorer on loopback. Set `answer`: from a request's body to JSON, or to a status and pieces of bytes."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv(URL_VARIABLE, f"http://127.0.0.1:{server.server_port}/v1")
        yield server
        server.shutdown()
