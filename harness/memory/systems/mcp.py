"""Any MCP server as a memory system: one of its tools ingests, and one searches. See docs/reference/mcp.md."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field, JsonValue, model_validator

from harness.canonical import Json
from harness.errors import Refused
from harness.memory.mcp_loading import batched, blanks_in, check_batch, filled
from harness.memory.mcp_options import Seconds, ServerOptions, Variable
from harness.memory.mcp_results import Result
from harness.memory.systems.mcp_hits import ResultList, Unreadable
from harness.memory.systems.system import Connection, Document, Hit, MemorySystem
from harness.models.gateway import LoopbackGateway, Refusal
from harness.protocol.base import FieldError, Spec, Text, blanks
from harness.session.endings import Ended
from harness.text import choices

if TYPE_CHECKING:
    from harness.memory.mcp_server import McpServer

HISTORY_FILE = ".harness-history"
MAX_QUOTED = 500
_GATEWAY = {"OPENAI_BASE_URL": "$base_url", "OPENAI_API_KEY": "$key"}
_NO_MODEL = Refusal("no model is served while the harness reads the server's version")

Word = Annotated[Text, blanks("state", "here", "base_url", "key")]


class Ingest(Spec):
    tool: str
    arguments: dict[str, JsonValue]
    batch: str | None = None
    """A list among the arguments. Neighbouring documents whose other arguments are equal share a call."""

    @model_validator(mode="after")
    def _has_usable_blanks(self) -> Self:
        if "text" not in blanks_in(self.arguments, ("id", "text", "date", "session", "history")):
            raise FieldError(("arguments",), "must hold $text, or the server is given nothing to remember")
        check_batch(self.arguments, self.batch)
        return self


class Search(Spec):
    tool: str
    arguments: dict[str, JsonValue]
    results: ResultList | None = None
    """Where the hits are in a JSON result. Without this, each text block is one."""
    nothing: Annotated[str, Field(min_length=1)] | None = None
    """How the server's answer begins when it has found nothing, if it says so in words."""

    @model_validator(mode="after")
    def _has_usable_blanks(self) -> Self:
        if "query" not in blanks_in(self.arguments, ("query", "k", "history")):
            raise FieldError(("arguments",), "must hold $query, or the server is never told the question")
        return self


class McpSystem(MemorySystem):
    class Options(ServerOptions):
        command: Annotated[list[Word], Field(min_length=1)] | None = None
        env: dict[Variable, Word] = {}
        seconds: Seconds = 600.0
        """For each call, with the time that its own model calls take."""
        ingest: Ingest
        search: Search

        @model_validator(mode="after")
        def _keeps_things_apart(self) -> Self:
            for name, call in (("ingest", self.ingest), ("search", self.search)):
                if self.url and "history" not in blanks_in(call.arguments):
                    raise FieldError(
                        (name, "arguments"),
                        "must hold $history, since a server at a url keeps every history in one store; "
                        "put it where the server takes a user or a namespace",
                    )
            if "OPENAI_API_KEY" in self.pass_env and "OPENAI_BASE_URL" not in [*self.env, *self.pass_env]:
                raise FieldError(
                    ("pass_env",),
                    "names OPENAI_API_KEY, which the gateway would refuse; remove it, so that the server's "
                    "calls are metered, or set OPENAI_BASE_URL in env",
                )
            return self

    options: Options
    _server: McpServer | None = None

    def __init__(self, options: Any, kind: str = "") -> None:
        super().__init__(options, kind)
        results = self.options.search.results
        self.cites = results is not None and results.source is not None

    def programs(self) -> list[str]:
        return self.options.programs()

    def hosts(self) -> list[str]:
        return self.options.hosts()

    def version(self) -> str:
        """A server is started just to ask it, in an empty folder."""
        try:
            with LoopbackGateway(lambda _: _NO_MODEL) as gateway:
                values = Connection(gateway.base_url, gateway.key)._asdict()
                with closing(self.options.start(None, values, _GATEWAY)) as server:
                    self._check_tools(server)
                    return server.version
        except Ended as failure:
            raise Refused(
                f"{failure}. Check that it is installed or running, and the system's options"
            ) from None

    def open(self) -> None:
        self._history = _history_name(self.folder)
        values = {"history": self._history} | (self.connect()._asdict() if self.options.command else {})
        self._server = self.options.start(self.folder, values, _GATEWAY)
        self._check_tools(self._server)

    def ingest(self, documents: Sequence[Document]) -> None:
        ingest = self.options.ingest
        each = (
            filled(ingest.arguments, asdict(document) | {"history": self._history}) for document in documents
        )
        for _, arguments in batched(each, ingest.batch):
            self._call(ingest.tool, arguments)

    def search(self, query: str, k: int) -> Sequence[Hit]:
        search = self.options.search
        result = self._call(
            search.tool, filled(search.arguments, {"query": query, "k": k, "history": self._history})
        )
        said = "\n".join(result.texts).strip()
        if search.nothing and said.startswith(search.nothing):
            return []
        try:
            hits = search.results.hits(result) if search.results else _blocks(result)
        except Unreadable as error:
            quoted = result.shown(str, whole=True)[:MAX_QUOTED]
            raise Ended(
                "tool_error", f"the result of the MCP server's {search.tool} {error}. It was: {quoted}"
            ) from None
        return [hit for hit in hits if hit.text.strip()][:k]

    def close(self) -> None:
        if self._server:
            self._server.close()

    def _check_tools(self, server: McpServer) -> None:
        found = server.schemas(empty_cursor_continues=True)
        for name in (self.options.ingest.tool, self.options.search.tool):
            if name not in found:
                raise Refused(
                    f"the MCP server {self.options.name} has no tool {name}; {choices(name, found)}"
                )

    def _call(self, tool: str, arguments: Json) -> Result:
        assert self._server is not None
        result = self._server.call(tool, arguments)
        if result.error:
            raise Ended(
                "tool_error", f"the MCP server's {tool} failed: {' '.join(result.texts)[:MAX_QUOTED]}"
            )
        return result


def _blocks(result: Result) -> list[Hit]:
    data = result.structured
    has_data = any(data.values()) if isinstance(data, dict) else bool(data)
    if has_data and not "".join(result.texts).strip():
        raise Unreadable("holds data but no text; say where the hits are, in search.results")
    return [Hit(text) for text in result.texts]


def _history_name(folder: Path) -> str:
    """Drawn at the ingest, and copied with the state. No other ingest has it, even in another run or attempt."""
    file = folder / HISTORY_FILE
    if not file.exists():
        file.write_text(f"h{secrets.token_hex(12)}")
    return file.read_text()
