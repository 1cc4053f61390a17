"""One MCP server, behind plain blocking calls. Importing this needs the `mcp` extra."""

import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from concurrent import futures
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

from anyio.from_thread import start_blocking_portal
from mcp import ClientSession, MCPError
from mcp.shared.exceptions import ConnectionClosedError
from mcp.types import CallToolResult, ListToolsResult, PaginatedRequestParams, TextContent

from harness.canonical import Json
from harness.clock import countdown
from harness.memory.mcp_links import Link
from harness.memory.mcp_loading import map_strings
from harness.memory.mcp_results import Result
from harness.session.endings import Ended
from harness.session.messages import ToolSchema

T = TypeVar("T")

MAX_PAGES = 100
LAST_WORDS = 400
SHORTEST_SECRET = 8
"""A shorter value, such as `1`, would be masked wherever it stood by chance."""

logging.getLogger("mcp").addHandler(logging.NullHandler())  # Faults are reported once, as end states.


class McpServer:
    """Any failure of the server itself closes it, and raises `Ended` as a `tool_error`."""

    def __init__(self, name: str, link: Link, masked: Mapping[str, str], seconds: float) -> None:
        """Where the server repeats a value of `masked`, `$NAME` stands for it."""
        self._name, self._link, self._masks, self._seconds = name, link, _masks(masked), seconds
        with ExitStack() as stack:
            stack.callback(link.close)
            self._connection = connection = stack.enter_context(ExitStack())
            """Closing this alone leaves the link's account to be read."""
            self._portal = portal = connection.enter_context(start_blocking_portal())
            streams = connection.enter_context(portal.wrap_async_context_manager(link.streams()))
            client = ClientSession(*streams, validate_tool_results=False)
            self._client = connection.enter_context(portal.wrap_async_context_manager(client))
            self._stack = stack.pop_all()
        try:
            self._ask("initialize", self._greet)
        except BaseException:
            self.close()
            raise
        found = self._client.server_info
        self.version: str = self._masked(f"{found.name} {found.version}" if found else "unnamed")[:200]

    async def _greet(self) -> None:
        """From 2026-07-28 MCP has no `initialize`. It is tried first, since older servers may die of anything else."""
        try:
            await self._client.initialize()
        except MCPError as error:
            if isinstance(error, ConnectionClosedError):
                raise
            try:
                await self._client.discover()
            except MCPError:
                raise error from None

    def close(self) -> None:
        self._stack.close()

    def schemas(self, *, empty_cursor_continues: bool) -> dict[str, ToolSchema]:
        found: dict[str, ToolSchema] = {}
        cursor = None
        for _ in range(MAX_PAGES):
            listed = self._ask("tools/list", partial(self._page, cursor))
            known = len(found)
            for tool in listed.tools:
                description, schema = self._masked([tool.description or "", tool.input_schema])
                found[tool.name] = ToolSchema(tool.name, description, schema)
            if cursor == "" and len(found) == known:  # Some servers mean the end by it, and start again.
                return found
            cursor = listed.next_cursor
            if cursor is None or (cursor == "" and not empty_cursor_continues):
                return found
        raise self._failure("tools/list", f"listed over {MAX_PAGES} pages of tools")

    async def _page(self, cursor: str | None) -> ListToolsResult:
        try:
            page = None if cursor is None else PaginatedRequestParams(cursor=cursor)
            return await self._client.list_tools(params=page)
        except MCPError as error:
            if cursor != "" or self._link.broke(error):
                raise
            return ListToolsResult(tools=[])

    def call(self, tool: str, arguments: Json) -> Result:
        encodable = json.loads(json.dumps(arguments, ensure_ascii=False).encode(errors="replace"))

        async def request() -> CallToolResult:
            try:
                return await self._client.call_tool(tool, encodable)
            except MCPError as error:
                if self._link.broke(error):
                    raise
                return CallToolResult(content=[TextContent(text=error.message)], is_error=True)

        result = self._ask(tool, request)
        blocks = [block.model_dump(mode="json", exclude_none=True) for block in result.content]
        return Result(self._masked(blocks), self._masked(result.structured_content), result.is_error)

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
            hung_up = isinstance(error, ConnectionClosedError)
            seen = "could not be reached" if hung_up else "gave an answer that cannot be used"
            raise self._failure(what, f"{seen} ({said})") from None

    def _failure(self, what: str, seen: str) -> Ended:
        """The link's account comes first, since it knows the cause."""
        self._connection.close()
        fault, _, tail = self._masked(self._link.account()).partition("\n")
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

        return map_strings(masked, value, keys=True)


def _masks(secrets: Mapping[str, str]) -> dict[str, str]:
    """What stands for each secret, as it is and as JSON would quote it."""
    long = {name: value for name, value in secrets.items() if len(value) >= SHORTEST_SECRET}
    return {form: f"${name}" for name, value in long.items() for form in (value, json.dumps(value)[1:-1])}
