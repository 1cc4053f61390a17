"""Forms: what an agent's request had around its texts, taken off at the gateway and put back for the provider.

The texts themselves always come from the context, so a provider is sent nothing but what the log holds.
"""

from collections.abc import Collection, Sequence
from copy import copy

from harness.canonical import Json
from harness.session.envelope import Envelope
from harness.session.messages import Message, ToolSchema

TEXT_TYPES = ("text", "input_text", "output_text")
CACHE = "cache_control"
_STEERING = ("tool_choice", "parallel_tool_calls", "response_format", "format")
"""Here a request's own value wins over the profile's, as it does when the request is translated."""


def others(fields: Json, known: Collection[str]) -> Json:
    """The rest of the fields. A cache mark loses its `ttl`: a profile has one price for a cache write."""
    kept = {name: value for name, value in fields.items() if name not in known and value is not None}
    if isinstance(kept.get(CACHE), dict):
        kept[CACHE] = others(kept[CACHE], ["ttl"])
    return kept


def joined(parts: Sequence[Json]) -> tuple[str, Json]:
    """Text parts as one text, and a form with each part's length in place of its text."""
    shapes = [others(part, ()) | {"text": len(part["text"])} for part in parts]
    return "\n".join(part["text"] for part in parts), {"parts": shapes} if shapes else {}


def parted(content: str, form: Json) -> str | list[Json]:
    """The inverse of `joined`. A text that the harness has cut or changed goes whole into the last part."""
    if not (shapes := form.get("parts")):
        return content
    parts, start = [], 0
    for shape in shapes:
        parts.append(shape | {"text": content[start : start + shape["text"]]})
        start += shape["text"] + 1
    return parts if "\n".join(part["text"] for part in parts) == content else [shapes[-1] | {"text": content}]


def schema_fields(tool: ToolSchema, parameters: str = "parameters") -> Json:
    """An agent's tool, without the fields that the agent left out."""
    fields = {"name": tool.name, "description": tool.description, parameters: tool.parameters}
    return {name: value for name, value in fields.items() if value}


def overruled(agents: Json, profiles: Json, depth: int = 1) -> Json:
    """The agent's fields, but the profile's wherever both have one. Objects at the top are merged."""
    fields = dict(agents)
    for name, value in profiles.items():
        if name in _STEERING and name in agents:
            continue
        merges = depth and isinstance(value, dict) and isinstance(agents.get(name), dict)
        same_kind = merges and agents[name].get("type") == value.get("type")
        fields[name] = overruled(agents[name], value, depth - 1) if same_kind else value
    return fields


class Formed:
    """A request's messages, each of which keeps its form when they are put in another order."""

    def __init__(self, messages: Sequence[Message], envelope: Envelope) -> None:
        self.messages = [copy(message) for message in messages]
        """Copies, so that each has an identity of its own."""
        self._forms = {id(each): envelope.messages.get(str(at), {}) for at, each in enumerate(self.messages)}

    def form(self, message: Message) -> Json:
        """Empty for a message that the agent did not write."""
        form: Json = self._forms.get(id(message), {})
        return form
