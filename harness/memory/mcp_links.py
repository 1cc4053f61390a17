"""The two ways to an MCP server: a program's stdio, and streamable HTTP. Importing this needs the `mcp` extra."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any, Protocol

import httpx2
from mcp import MCPError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from harness.memory import mcp_keeper
from harness.memory.mcp_keeper import MAX_BYTES
from harness.memory.mcp_loading import filled

SECONDS_TO_END = 5
"""For the request that ends an HTTP session. `McpServer` times every other."""
_START_KEEPER = "import sys; sys.path.append(sys.argv[1]); from harness.memory.mcp_keeper import main; main()"


class Link(Protocol):
    def streams(self) -> AbstractAsyncContextManager[Any]:
        """The SDK's transport."""

    def broke(self, error: MCPError) -> bool:
        """Whether an error comes from a failure of the server, and is not its answer to one request."""

    def account(self) -> str:
        """Once the streams are closed: a line on why the server failed, if known, and then its last output."""

    def close(self) -> None: ...


class StdioLink:
    """A server of our own, which a keeper process starts and ends."""

    def __init__(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        secrets: Mapping[str, str],
        values: Mapping[str, str],
        state: Path | None,
    ) -> None:
        self._scratch = os.path.realpath(tempfile.mkdtemp(prefix="harness-mcp-"))
        self.state = os.path.realpath(state or self._scratch)
        self._report = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        command, env = filled(
            [list(command), dict(env)], {**values, "state": self.state, "here": str(Path.cwd())}
        )
        usual = {"PATH": os.getenv("PATH", os.defpath), "HOME": self.state, "TMPDIR": self._scratch}
        self._orders = {
            "command": command,
            "env": {**usual, **env, **secrets},
            "state": self.state,
            "scratch": self._scratch,
        }

    def streams(self) -> AbstractAsyncContextManager[Any]:
        arguments = ["-I", "-S", "-c", _START_KEEPER, str(Path(__file__).parents[2])]
        orders = {mcp_keeper.ORDERS: json.dumps(self._orders)}
        return stdio_client(
            StdioServerParameters(command=sys.executable, args=arguments, env=orders), self._report
        )

    def broke(self, error: MCPError) -> bool:
        return os.fstat(self._report.fileno()).st_size > 0  # The keeper reports before it hangs up.

    def account(self) -> str:
        self._report.seek(0)
        return self._report.read()

    def close(self) -> None:
        self._report.close()
        shutil.rmtree(self._scratch, ignore_errors=True)


class HttpLink:
    """A server that is already running. The SDK follows no redirect to another origin, so nor does the token."""

    def __init__(self, url: str, token: str | None, *, proxied: bool) -> None:
        self._url, self._proxied = url, proxied
        self._headers = {"accept-encoding": "identity"} | (
            {"authorization": f"Bearer {token}"} if token else {}
        )
        self._fault = ""
        """What was wrong with the response to the latest POST."""

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        async with (
            httpx2.AsyncClient(
                headers=self._headers,
                trust_env=self._proxied,
                timeout=None,
                event_hooks={"request": [self._sending], "response": [self._received]},
            ) as client,
            streamable_http_client(
                self._url, http_client=client, max_sse_event_size=MAX_BYTES, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams

    async def _sending(self, request: httpx2.Request) -> None:
        if request.method == "DELETE":
            request.extensions["timeout"] = httpx2.Timeout(SECONDS_TO_END).as_dict()

    async def _received(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            answered = response.is_success or response.status_code == 400  # as for arguments that are wrong
            self._fault = "" if answered else f"answered with HTTP {response.status_code}"
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _Bounded(response.stream, self._report)

    def _report(self, fault: str) -> None:
        self._fault = fault

    def broke(self, error: MCPError) -> bool:
        return bool(self._fault) or isinstance(error, ConnectionClosedError)

    def account(self) -> str:
        return self._fault

    def close(self) -> None:
        pass


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, report: Callable[[str], None]) -> None:
        self._stream, self._report = stream, report

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_BYTES:
                self._report(fault := f"sent a message of over {MAX_BYTES // 2**20} MiB")
                raise httpx2.ReadError(fault)
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
