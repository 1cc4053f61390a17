"""Tools: methods that a model may call."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from harness.canonical import Json
from harness.protocol.parts import Part
from harness.session.messages import ToolSchema

F = TypeVar("F", bound=Callable[..., str])
_TYPES = {str: "string", int: "integer"}


class ToolError(Exception):
    """The model asked for something that cannot be done. It is told why, and carries on."""


class BadArguments(ToolError):
    """The call does not fit the tool's schema."""


@dataclass(frozen=True, slots=True)
class Tool:
    schema: ToolSchema
    run: Callable[[Json], str]
    channel: str | None = None
    """The kind of the channel that offers it. None for the workload's own tools."""


def tool(description: str, /, **arguments: str) -> Callable[[F], F]:
    """Offer a method as a tool, with a description of each argument. Arguments are `str` or `int`."""

    def mark(method: F) -> F:
        parameters = list(inspect.signature(method, eval_str=True).parameters.values())[1:]
        method.schema = ToolSchema(  # type: ignore[attr-defined]
            method.__name__.rstrip("_"),
            description,
            {
                "type": "object",
                "properties": {
                    p.name: {"type": _TYPES[p.annotation], "description": arguments[p.name]}
                    for p in parameters
                },
                "required": [p.name for p in parameters if p.default is p.empty],
            },
        )
        return method

    return mark


class Toolbox(Part):
    """A part that may offer tools."""

    def tools(self) -> list[Tool]:
        owner: Any = type(self)
        methods = [getattr(self, name) for name in _tool_names(owner)]
        return [Tool(method.schema, partial(_call, method)) for method in methods]


@cache
def _tool_names(owner: Any) -> list[str]:
    names = dict.fromkeys(name for base in reversed(owner.__mro__) for name in vars(base))
    return [name for name in names if isinstance(getattr(getattr(owner, name), "schema", None), ToolSchema)]


def _call(method: Any, given: Json) -> str:
    """Call a tool's method. Null and invented arguments are dropped, and a quoted integer is read."""
    parameters = method.schema.parameters
    arguments = {name: given[name] for name in parameters["properties"] if given.get(name) is not None}
    for name, spec in parameters["properties"].items():
        value = arguments.get(name)
        if value is None and name not in parameters["required"]:
            continue
        if spec["type"] == "integer" and isinstance(value, str) and value.isdecimal() and len(value) < 19:
            arguments[name] = int(value)
        elif _TYPES.get(type(value)) != spec["type"]:
            raise BadArguments(f"{name} ({spec['type']})")
    result: str = method(**arguments)
    return result
