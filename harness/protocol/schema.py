"""A JSON Schema of protocols as people write them, shorthand and includes too, for editors."""

import ast
import inspect
import textwrap
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from harness.canonical import Json
from harness.protocol.arms import PRESETS
from harness.protocol.model import Protocol
from harness.protocol.parts import BUILT_IN, find

_INCLUDE = {
    "type": "object",
    "properties": {"include": {"type": "string"}},
    "required": ["include"],
    "additionalProperties": False,
}
_PLUG_IN = {"type": "string", "pattern": "^[\\w.]+:[\\w.]+$"}
_PARTS = {
    ("Protocol", "workload"): "workload",
    ("Worker", "agent"): "agent",
    ("SystemOptions", "system"): "system",
}


def schema() -> Json:
    options = {(group, kind): find(group, kind).Options for group in BUILT_IN for kind in BUILT_IN[group]}
    models = [(model, "validation") for model in dict.fromkeys([Protocol, *options.values()])]
    references, whole = models_json_schema(models, schema_generator=_Described)  # type: ignore[arg-type]
    definitions: Json = whole["$defs"]
    for name, definition in definitions.items():
        for field, body in definition.get("properties", {}).items():
            is_inner = field in ("retriever", "scorer", "system") and name != "Worker"
            part = _PARTS.get((name, field), field if is_inner else None)
            forms = [_reference(part)] if part else [body]
            if field == "seed":
                forms.append({"type": "integer"})
            if field == "answer" or (name, field) in (("Atom", "value"), ("Atom", "stale")):
                forms.append({"type": ["number", "boolean"]})
            if (name, field) == ("Arm", "model"):
                forms.append({"type": "string", "pattern": "./."})
            definition["properties"][field] = _or_included(body.get("description"), *forms)
    for group, kinds in BUILT_IN.items():
        bodies = {
            kind: definitions[references[options[group, kind], "validation"]["$ref"].split("/")[-1]]
            for kind in kinds
        }
        forms = [_of_kind({"const": kind}, body) for kind, body in bodies.items()]
        words = [*kinds, *(PRESETS if group == "channel" else ())]
        definitions[group] = {
            "anyOf": [{"enum": words}, _PLUG_IN, *forms, _of_kind(_PLUG_IN, {"type": "object"})]
        }
    channels = {"type": "array", "items": _reference("channel")}
    definitions["Arm"]["properties"]["channels"] = channels
    definitions["Arm"] = {
        "anyOf": [{"enum": [*PRESETS, *BUILT_IN["channel"]]}, _PLUG_IN, channels, definitions["Arm"]]
    }
    return {"$schema": GenerateJsonSchema.schema_dialect, **definitions.pop("Protocol"), "$defs": definitions}


def _reference(name: str) -> Json:
    return {"$ref": f"#/$defs/{name}"}


def _or_included(description: str | None, *forms: Json) -> Json:
    return {"anyOf": [*forms, _INCLUDE]} | ({"description": description} if description else {})


def _of_kind(kind: Json, options: Json) -> Json:
    properties = {"kind": kind, **options.get("properties", {})}
    return options | {"properties": properties, "required": ["kind", *options.get("required", ())]}


class _Described(GenerateJsonSchema):
    """Takes each field's description from the string under it. Doing so on import would slow every command."""

    def model_schema(self, schema: Any) -> Json:
        result = super().model_schema(schema)
        for owner in (base for base in schema["cls"].__mro__ if base.__module__.startswith("harness.")):
            (definition,) = ast.parse(textwrap.dedent(inspect.getsource(owner))).body
            for statements in pairwise(getattr(definition, "body", ())):
                match statements:
                    case ast.AnnAssign(ast.Name(field)), ast.Expr(ast.Constant(str(text))):
                        result.get("properties", {}).get(field, {}).setdefault("description", text)
        return result
