"""One running MCP server, behind plain blocking calls. Importing this needs the `mcp` extra."""

import json
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent import futures
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from anyio.from_thread import start_blocking_portal
from mcp import ClientSession, MCPError, StdioServerParameters, stdio_client
from mcp.types import CallToolResult, PaginatedRequestParams, TextContent

from harness.canonical import Json
from harness.clock import countdown
from harness.memory import mcp_keeper
from harness.memory.mcp_loading import filled, map_strings
from harness.session.endings import Ended
from harness.session.messages import ToolSchema

T = TypeVar("T")

MAX_PAGES = 100
LAST_WORDS = 400
SHORTEST_SECRET = 8
"""A shorter value, such as `1`, would be masked wherever it stood by chance."""
_START_KEEPER = "import sys; sys.path.append(sys.argv[1]); from harness.memory.mcp_keeper import main; main()"

logging.getLogger("mcp").addHandler(logging.NullHandler())  # Faults are reported once, as end states.


class McpServer:
    """Any failure of the server itself closes it, and raises `Ended` as a `tool_error`."""

    def __init__(
        self, command: Sequence[str], env: Mapping[str, str], secrets: Mapping[str, str], seconds: float
    ) -> None:
        self._name, self._seconds = command[0], seconds
        with ExitStack() as stack:
            state = os.path.realpath(tempfile.mkdtemp(prefix="harness-mcp-"))
            stack.callback(shutil.rmtree, state, ignore_errors=True)
            self._masks = _masks(secrets) | {state: "$state"}
            self._report = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            self._link = link = stack.enter_context(ExitStack())
            """The connection alone. Closing it ends the keeper, and leaves its report to be read."""
            self._portal = portal = link.enter_context(start_blocking_portal())
            transport = stdio_client(_keeper(command, env, secrets, state), self._report)
            streams = link.enter_context(portal.wrap_async_context_manager(transport))
            client = ClientSession(*streams, validate_tool_results=False)
            self._client = link.enter_context(portal.wrap_async_context_manager(client))
            self._stack = stack.pop_all()
        try:
            found = self._ask("initialize", self._client.initialize).server_info
        except BaseException:
            self.close()
            raise
        self.version = self._masked(f"{found.name} {found.version}")[:200]

    def close(self) -> None:
        self._stack.close()

    def schemas(self) -> dict[str, ToolSchema]:
        found, page = dict[str, ToolSchema](), None
        for _ in range(MAX_PAGES):
            listed = self._ask("tools/list", lambda: self._client.list_tools(params=page))  # noqa: B023
            for tool in listed.tools:
                description, schema = self._masked([tool.description or "", tool.input_schema])
                found[tool.name] = ToolSchema(tool.name, description, schema)
            if not listed.next_cursor:
                return found
            page = PaginatedRequestParams(cursor=listed.next_cursor)
        raise self._failure("tools/list", f"listed over {MAX_PAGES} pages of tools")

    def call(self, tool: str, arguments: Json, left_out: Callable[[str], str]) -> tuple[str, bool]:
        """The result as text, and whether it is the tool's own error. `left_out` marks what is not text."""
        encodable = json.loads(json.dumps(arguments, ensure_ascii=False).encode(errors="replace"))

        async def request() -> CallToolResult:
            try:
                return await self._client.call_tool(tool, encodable)
            except MCPError as error:
                if os.fstat(self._report.fileno()).st_size:  # The keeper reports before it hangs up.
                    raise
                return CallToolResult(content=[TextContent(text=error.message)], is_error=True)

        result = self._ask(tool, request)
        texts = [
            getattr(getattr(block, "resource", block), "text", left_out(block.type))
            for block in result.content
        ]
        if not texts and result.structured_content is not None:
            texts = [json.dumps(result.structured_content, ensure_ascii=False)]
        return self._masked("\n".join(texts)), result.is_error

    def _ask(self, what: str, request: Callable[[], Awaitable[T]]) -> T:
        try:
            answer = self._portal.start_task_soon(request)
            for left in countdown(self._seconds):
                if futures.wait([answer], left).done:
                    return answer.result()
            answer.cancel()
            raise TimeoutError
        except TimeoutError:
            raise self._failure(what, f"gave no answer within {self._seconds:g} seconds") from None
        except Exception as error:
            said = " ".join(self._masked(str(error)).split())[:LAST_WORDS]
            raise self._failure(what, f"gave an answer that cannot be used ({said})") from None

    def _failure(self, what: str, seen: str) -> Ended:
        """The keeper's account comes first, since it knows the cause."""
        self._link.close()
        self._report.seek(0)
        fault, _, tail = self._masked(self._report.read()).partition("\n")
        self.close()
        words = " ".join("".join(c if c.isprintable() else " " for c in tail).split())[-LAST_WORDS:]
        detail = f"at {what}, the MCP server {self._name} {fault or seen}"
        return Ended("tool_error", f"{detail}; its last output was: {words}" if words else detail)

    def _masked(self, value: Any) -> Any:
        """Deposits are published, and a worker should see the same text in every run."""

        def masked(text: str) -> str:
            for secret in sorted(self._masks, key=len, reverse=True):
                text = text.replace(secret, self._masks[secret])
            return text

        return map_strings(masked, value)


def _masks(secrets: Mapping[str, str]) -> dict[str, str]:
    """What stands for each secret, as it is and as JSON would quote it."""
    long = {name: value for name, value in secrets.items() if len(value) >= SHORTEST_SECRET}
    return {form: f"${name}" for name, value in long.items() for form in (value, json.dumps(value)[1:-1])}


def _keeper(
    command: Sequence[str], env: Mapping[str, str], secrets: Mapping[str, str], state: str
) -> StdioServerParameters:
    command, env = filled([list(command), dict(env)], {"state": state, "here": str(Path.cwd())})
    variables = {"PATH": os.getenv("PATH", os.defpath), "HOME": state, "TMPDIR": state, **env, **secrets}
    orders = json.dumps({"command": command, "env": variables, "state": state})
    arguments = ["-I", "-S", "-c", _START_KEEPER, str(Path(__file__).parents[2])]
    return StdioServerParameters(command=sys.executable, args=arguments, env={mcp_keeper.ORDERS: orders})
