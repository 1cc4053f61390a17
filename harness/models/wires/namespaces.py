"""Responses can group tools in a namespace. No other wire can, so each has one flat name within the harness."""

from collections.abc import Sequence

from harness.canonical import Json, sha256
from harness.models.untrusted import text
from harness.models.wires.forms import schema_fields
from harness.session.messages import ToolSchema

LONGEST_NAME = 64


def flat_name(fields: Json) -> str:
    """Of a call or a `tool_choice`, which has a `name` and may have a `namespace`."""
    name, namespace = text(fields.get("name")), text(fields.get("namespace"))
    if namespace in ("", "functions"):  # The latter is where OpenAI puts a tool that is in none.
        return name
    whole = f"{namespace}__{name}"
    return (
        whole if len(whole) <= LONGEST_NAME else f"{whole[: LONGEST_NAME - 9]}_{sha256(whole.encode())[:8]}"
    )


def encode_tool(tool: ToolSchema) -> Json:
    """A strict tool, which is this wire's default, would make every optional argument required."""
    return {"type": "function", **tool.as_json(), "strict": False}


def regrouped(tools: Sequence[ToolSchema], forms: Json) -> list[Json]:
    """The tools as an agent listed them, each in its `namespace` under its own name. Others are added plainly."""
    listed: list[Json] = []
    groups: dict[str, Json] = {}
    for tool in tools:
        if (form := forms.get(tool.name)) is None:
            listed.append(encode_tool(tool))
        elif "namespace" not in form:
            listed.append(schema_fields(tool) | form["tool"])
        else:
            if (name := text(form["namespace"].get("name"))) not in groups:
                groups[name] = form["namespace"] | {"tools": []}
                listed.append(groups[name])
            groups[name]["tools"].append(schema_fields(tool) | form["tool"])
    return listed
