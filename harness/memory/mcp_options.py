"""How a protocol names an MCP server, and what the user must agree to give it. This needs no `mcp` extra."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from harness.errors import BadInput, Refused
from harness.models.endpoints import Address, parse
from harness.protocol.base import FieldError, Spec, Text, added, blanks

if TYPE_CHECKING:
    from harness.memory.mcp_server import McpServer

CONSENT = "HARNESS_PASS_ENV"
"""The variable in which the user, and never a protocol, lists what a server may be given."""
_NEEDS_EXTRA = (
    "an MCP server needs the mcp extra. In a checkout of prereg-harness, run: pip install '.[mcp]'; "
    "or, with its git URL: pip install 'prereg-harness[mcp] @ git+URL'"
)


def _is_an_address(url: str) -> str:
    try:
        parse(url, "url")
    except BadInput:
        raise ValueError(
            "write it like https://HOST/mcp, with no password or query; a token goes in the variable "
            "that token_env names"
        ) from None
    return url.strip()


Word = Annotated[Text, blanks("state", "here")]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Seconds = Annotated[float, Field(gt=0, le=3600)]


class ServerOptions(Spec):
    command: Annotated[list[Word], Field(min_length=1)] | None = None
    env: dict[Variable, Word] = {}
    pass_env: list[Variable] = []
    """The user's own variables that the server needs. The user must agree to each."""
    url: Annotated[str, AfterValidator(_is_an_address)] | None = added(None)
    """A server that is already running, and speaks streamable HTTP."""
    token_env: Variable | None = added(None)
    """The user's own variable that holds the bearer token for `url`. The user must agree to it."""
    seconds: Seconds = 60.0
    """How long the server may take to start, and to answer each call."""
    calls_models: bool = added(True)
    """Say false if the server uses no model of its own. Otherwise a claim about its cost may be withheld."""

    @model_validator(mode="after")
    def _names_one_server(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise FieldError((), "needs either a `command` that starts the server or its `url`, and not both")
        if self.url and (self.env or self.pass_env):
            place = "env" if self.env else "pass_env"
            raise FieldError((place,), "cannot reach a server at a url; to send it a token, use token_env")
        if self.token_env and not self.url:
            raise FieldError(("token_env",), "is for a server at a url; to give one a variable, use pass_env")
        if self.token_env and self.address.origin.startswith("http:") and not self.address.loopback:
            raise FieldError(("url",), "would carry the token unencrypted; use https")
        return self

    @property
    def address(self) -> Address:
        return parse(self.url or "", "url")

    @property
    def name(self) -> str:
        """For messages."""
        return self.command[0] if self.command else self.address.origin

    @property
    def asks_for(self) -> list[str]:
        return [self.token_env] if self.token_env else self.pass_env

    def programs(self) -> list[str]:
        settings = [f"{name}={value}" for name, value in self.env.items()]
        words = [*settings, *self.command] if self.command else ["at", self.url or ""]
        line = " ".join(w if re.fullmatch(r"[\w$@=:./-]+", w) else shlex.quote(w) for w in words)
        given = f" (asks for your {', '.join(self.asks_for)})" if self.asks_for else ""
        return [f"MCP server {line}{given}"]

    def hosts(self) -> list[str]:
        return [self.address.host] if self.url and not self.address.loopback else []

    def start(
        self, state: Path | None = None, values: Mapping[str, str] = {}, variables: Mapping[str, str] = {}
    ) -> McpServer:
        """`state` is kept; without one, the server gets a folder that goes when it does.

        `values` fill more blanks, and are masked wherever the server repeats them. `variables` yield to `env`.
        """
        try:
            from harness.memory.mcp_links import HttpLink, StdioLink
            from harness.memory.mcp_server import McpServer
        except ImportError:
            raise Refused(_NEEDS_EXTRA) from None
        secrets = self._granted()
        if self.command:
            link = StdioLink(self.command, {**variables, **self.env}, secrets, values, state)
            return McpServer(self.name, link, {**secrets, **values, "state": link.state}, self.seconds)
        token = secrets[self.token_env].strip() if self.token_env else None
        if token is not None and not re.fullmatch(r"[!-~]+", token):
            raise Refused(
                f"{self.token_env} is empty, or holds a space or a character outside ASCII; set it again"
            )
        remote = HttpLink(self.url or "", token, proxied=not self.address.loopback)
        return McpServer(self.name, remote, {**values, self.token_env or "": token or ""}, self.seconds)

    def _granted(self) -> dict[str, str]:
        names, agreed = self.asks_for, os.environ.get(CONSENT, "").replace(",", " ").split()
        if refused := [name for name in names if name not in agreed]:
            to = f"the MCP server at {self.name}" if self.url else "an MCP server"
            raise Refused(
                f"the protocol would give your {', '.join(refused)} to {to}. If you trust the server that "
                f"`harness plan` names, set {CONSENT}={','.join(names)} and repeat the command"
            )
        if unset := [name for name in names if name not in os.environ]:
            raise Refused(f"an MCP server needs {', '.join(unset)}, which is not set; set it")
        return {name: os.environ[name] for name in names}
