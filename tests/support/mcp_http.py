"""An MCP memory server on loopback, written with the SDK's own server, over streamable HTTP."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.responses import Response

from tests.support.waiting import until


class Remote:
    def __init__(self, **app_options):
        self.notes, self.tokens = {}, []
        self.instead = None
        """While this is set, it is the response to every POST."""
        self.needs_new_protocol = False
        server = MCPServer("remote", version="2", log_level="CRITICAL")

        @server.tool()
        def keep(text: str, user: str = "") -> str:
            """Keep a note."""
            self.notes.setdefault(user, []).append(text)
            return text

        @server.tool(name="notes.find")
        def find(query: str, user: str = "") -> list[str]:
            """Find notes by a word."""
            return [note for note in self.notes.get(user, ()) if set(query.split()) & set(note.split())]

        self._app = server.streamable_http_app(**app_options)

    async def __call__(self, scope, receive, send):
        app = self._app
        if scope.get("method") == "POST":
            headers = dict(scope["headers"])
            self.tokens.append(headers.get(b"authorization", b"").decode())
            if self.needs_new_protocol and headers.get(b"mcp-protocol-version") != b"2026-07-28":
                app = Response(status_code=400)
            app = self.instead or app
        await app(scope, receive, send)


@contextmanager
def serve_mcp(**app_options):
    remote = Remote(**app_options)
    config = uvicorn.Config(
        remote, log_config=None, interface="asgi3", ws="none", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        remote.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        until(lambda: server.started)
        try:
            yield remote
        finally:
            server.should_exit = True
            thread.join()
