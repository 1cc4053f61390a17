"""Any MCP memory server as a channel: a fresh one for each cell, or one at a URL. See docs/reference/mcp.md."""

from __future__ import annotations

import re
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from string import Template
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from harness.canonical import Json, canonical, digest
from harness.errors import Refused
from harness.memory.mcp_loading import Load
from harness.memory.mcp_options import ServerOptions
from harness.protocol.base import added, blanks
from harness.session.endings import Ended, Halt
from harness.session.interfaces import Channel, StoreUse
from harness.session.messages import ToolSchema, storable
from harness.session.tools import Tool, ToolError
from harness.text import choices

if TYPE_CHECKING:
    from harness.memory.mcp_server import McpServer

MAX_SCHEMA_BYTES = 2**16
_PORTABLE_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")

_bound: dict[str, list[Json]] = {}
"""By a channel's options, the schemas that were last put to a lock. Each cell's server is held to them."""


class Mcp(Channel):
    class Options(ServerOptions):
        tools: Annotated[list[str], Field(min_length=1)] | None = None
        """Those to offer the worker. All of them, by default."""
        prefix: str = ""
        """Put before each tool's name, to tell it from another of that name."""
        load: list[Load] = []
        opening: Annotated[str, blanks("articles", "entries")] | None = None
        results: Literal["text", "whole"] = added("text")
        """Whether the worker is also shown resource links, and structured content that comes beside text."""
        empty_cursor: Literal["ends", "continues"] = added("ends")
        """What an empty cursor means in the list of tools. The specification says that more follow."""

    options: Options
    wording = {"left_out": "[{type} content is left out: only text is passed on]", "silent": "[no output]"}
    _loaded = False
    unlogged = ("evidence", "memory")

    def store_use(self) -> StoreUse | None:
        """With no `load`, the server may bring a store of its own."""
        forms = tuple(
            dict.fromkeys("articles" if load.each == "article" else "journal" for load in self.options.load)
        )
        return StoreUse(forms, at_start=True, remedy="change `each` under load") if forms else None

    def programs(self) -> list[str]:
        return self.options.programs()

    def hosts(self) -> list[str]:
        return self.options.hosts()

    def tools(self) -> list[Tool]:
        """With no session, the tools are wanted for a lock, and a server is started just to list them."""
        listed = self._listing["tools"] if hasattr(self, "session") else self._schemas_for_lock
        schemas = [ToolSchema(**each) for each in listed]
        return [Tool(replace(s, name=self._offered_as(s.name)), partial(self._use, s.name)) for s in schemas]

    def start(self) -> None:
        """Load the knowledge, once a cell. The corpus is in the deposit, so a digest stands for each call."""
        if self._loaded:
            return
        cell = self.session.cell
        for load in self.options.load:
            for count, arguments in load.calls(cell.knowledge):
                request = {"load": load.tool, "items": count, "sha256": digest(arguments)}
                cell.recorded("mcp", request, partial(self._load, load.tool, arguments))
        self._loaded = True

    def opening(self) -> str | None:
        knowledge = self.session.cell.knowledge
        counts = {"articles": len(knowledge.articles), "entries": len(knowledge.journal)}
        return self.options.opening and Template(self.options.opening).substitute(counts)

    def close(self) -> None:
        if "_server" in vars(self):
            self._server.close()

    @cached_property
    def _server(self) -> McpServer:
        """Started at first need. A replay has none, since every use of it is recorded."""
        return self.options.start()

    @cached_property
    def _listing(self) -> Json:
        return dict(self.session.cell.recorded("mcp", {"list": "tools"}, self._checked_listing))

    @cached_property
    def _schemas_for_lock(self) -> list[Json]:
        try:
            with closing(self):
                schemas = _bound[digest(self.options.model_dump())] = self._offered()
        except Ended as failure:
            raise Refused(
                f"{failure}. Check that it is installed or running, and the channel's options"
            ) from None
        finally:
            vars(self).pop("_server", None)  # Forget the closed one, so that a later use starts another.
        return schemas

    def _checked_listing(self) -> Json:
        schemas = self._offered()
        bound = _bound.setdefault(digest(self.options.model_dump()), schemas)
        was, now = ({each["name"]: canonical(each) for each in side} for side in (bound, schemas))
        if changed := sorted({name for name, _ in was.items() ^ now.items()}):
            raise Halt(f"the MCP server's {', '.join(changed)} changed since the lock. Restore that version")
        return {"server": self._server.version, "tools": schemas}

    def _offered(self) -> list[Json]:
        """In the protocol's order, or else by name: a lock does not bind the server's order."""
        options = self.options
        found = self._server.schemas(empty_cursor_continues=options.empty_cursor == "continues")
        names = list(dict.fromkeys(options.tools or sorted(found)))
        for name in (*names, *(load.tool for load in options.load)):
            if name not in found:
                raise Refused(f"the MCP server {options.name} has no tool {name}; {choices(name, found)}")
        for name in names:
            if twins := [
                other
                for other in names
                if other != name and self._offered_as(other) == self._offered_as(name)
            ]:
                raise Refused(
                    f"the MCP tools {name} and {twins[0]} would both be offered as {self._offered_as(name)}. "
                    "Leave one out of the channel's tools"
                )
            if not _PORTABLE_NAME.fullmatch(self._offered_as(name)):
                raise Refused(
                    f"a model cannot be offered a tool named {(options.prefix + name)[:80]!r}: a name is at most 64 "
                    "letters, digits, dashes and underscores. Leave it out of the channel's tools"
                )
            if not storable(schema := found[name].as_json()) or len(canonical(schema)) > MAX_SCHEMA_BYTES:
                raise Refused(
                    f"the schema of the MCP tool {name} is too deep, or over {MAX_SCHEMA_BYTES // 2**10} KiB. "
                    "Leave it out of the channel's tools"
                )
        return [found[name].as_json() for name in names]

    def _offered_as(self, name: str) -> str:
        """MCP allows dots in a tool's name, and providers do not."""
        return self.options.prefix + re.sub(r"[./]", "_", name)

    def _load(self, tool: str, arguments: Json) -> Json:
        """A refusal would come again in every cell, so it stops the run rather than lose them all."""
        result = self._call(tool, arguments)
        if result["error"]:
            raise Halt(f"the MCP server's {tool} refused to load the knowledge: {result['text'][:500]}")
        return {}

    def _use(self, tool: str, arguments: Json) -> str:
        request = {"call": tool, "arguments": arguments}
        result = self.session.cell.recorded("mcp", request, partial(self._call, tool, arguments))
        if result["error"]:
            raise ToolError(result["text"])
        return str(result["text"])

    def _call(self, tool: str, arguments: Json) -> Json:
        result = self._server.call(tool, arguments)
        text = result.shown(
            lambda type: self.say("left_out", type=type), whole=self.options.results == "whole"
        )
        return {"text": self.session.cut(text or self.say("silent")), "error": result.error}
