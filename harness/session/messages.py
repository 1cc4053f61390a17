"""What passes between the harness and a model."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from harness.canonical import Json

Role = Literal["system", "user", "assistant", "tool"]
MAX_ARGUMENT_DEPTH = 32
CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call. `arguments` is the model's own text, which may not be JSON at all."""

    id: str
    name: str
    arguments: str

    def parsed(self) -> Json | None:
        """The arguments as an object, or None if they are anything else. Blank text is no arguments."""
        try:
            value = json.loads(self.arguments.strip() or "{}")
        except (ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) and storable(value) else None


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    content: str
    calls: tuple[Call, ...] = ()
    call_id: str | None = None
    """On a tool result: the call that it answers."""
    error: bool = False
    reasoning: tuple[Json, ...] = ()
    """All else that the server sent and expects back, such as signed reasoning. Only its wire reads this."""

    @property
    def characters(self) -> int:
        return len(self.content) + sum(len(call.name) + len(call.arguments) for call in self.calls)


@dataclass(frozen=True, slots=True)
class ToolSchema:
    name: str
    description: str
    parameters: Json
    """A JSON Schema for the arguments."""

    def as_json(self) -> Json:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


def after_system(messages: Sequence[Message]) -> int:
    """The place of the first message that follows the opening system messages."""
    return next((at for at, message in enumerate(messages) if message.role != "system"), len(messages))


def tokens_in(length: int) -> int:
    """The one estimate of tokens, from a length. Shedding measures that in bytes, and all else in characters."""
    return length // CHARACTERS_PER_TOKEN


def estimated_tokens(messages: Sequence[Message], tools: Sequence[ToolSchema]) -> int:
    schemas = sum(len(tool.name + tool.description + str(tool.parameters)) for tool in tools)
    return tokens_in(sum(message.characters for message in messages) + schemas)


def storable(value: Any, depth: int = MAX_ARGUMENT_DEPTH) -> bool:
    """Whether outside JSON can go into an event as it is: finite numbers and bounded nesting."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth > 0 and all(storable(item, depth - 1) for item in items)
    return not isinstance(value, float) or math.isfinite(value)
