"""A JSON schema as Anthropic's structured output takes it."""

import json
from typing import Any

from harness.canonical import Json

_MAPS_OF_SCHEMAS = ("properties", "$defs", "definitions")
_LISTS_OF_SCHEMAS = ("anyOf", "oneOf", "allOf")
_TAKEN = ("type", "enum", "const", "$ref", "title", "description", "required", "additionalProperties")
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid")


def for_anthropic(schema: Any) -> Any:
    """Objects are closed, and a limit that the API refuses, such as `minimum`, is told in the description.

    An object that is meant to be open stays so, and is refused. Closing it would silently allow only `{}`.
    """
    if not isinstance(schema, dict):
        return schema
    taken: Json = {}
    told: Json = {}
    for name, value in schema.items():
        if name in _MAPS_OF_SCHEMAS and isinstance(value, dict):
            taken[name] = {key: for_anthropic(inner) for key, inner in value.items()}
        elif name in _LISTS_OF_SCHEMAS and isinstance(value, list):
            taken["anyOf" if name == "oneOf" else name] = list(map(for_anthropic, value))
        elif name == "items":
            taken[name] = for_anthropic(value)
        elif _is_taken(name, value):
            taken[name] = value
        else:
            told[name] = value
    if "properties" in taken:
        taken.setdefault("additionalProperties", False)
    if told and "$ref" not in taken:
        limits = json.dumps(told, ensure_ascii=False)
        taken["description"] = f"{taken.get('description', '')}\n\n{limits}".strip()
    return taken


def _is_taken(name: str, value: Any) -> bool:
    if name == "format":
        return value in _FORMATS
    if name == "minItems":
        return value in (0, 1)
    return name in _TAKEN
