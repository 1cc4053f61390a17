"""Putting a streamed chat completion together from its deltas."""

from typing import Any

from harness.canonical import Json
from harness.models.untrusted import load, obj, objects, text
from harness.models.wires import carried
from harness.models.wires.base import argument_text
from harness.session.messages import Call

CALL_FIELDS = ("index", "id", "type", "function")
"""The standard's own fields. Any other is the server's, and is carried back to it."""


def decode_call(call: Json) -> Call:
    """A whole call, or a piece of one."""
    fields = obj(call.get("function"))
    return Call(text(call.get("id")), text(fields.get("name")), argument_text(fields.get("arguments")))


def joined_message(deltas: list[Json]) -> Json:
    """The message that an unstreamed reply would have had."""
    pieces: dict[str, list[Any]] = {}
    for delta in deltas:
        for name, value in delta.items():
            if value is not None:
                pieces.setdefault(name, []).append(value)
    contents = pieces.pop("content", [])
    message = {name: _joined(values) for name, values in pieces.items()}
    if all(isinstance(content, str) for content in contents):
        message["content"] = "".join(contents)
    else:
        lists = ([{"type": "text", "text": each}] if text(each) else objects(each) for each in contents)
        message["content"] = [part for parts in lists for part in parts]
    message["tool_calls"] = _join_calls(objects(message.get("tool_calls")))
    if "reasoning_details" in message:
        message["reasoning_details"] = _join_details(objects(message["reasoning_details"]))
    return message


def _joined(values: list[Any]) -> Any:
    """One field's pieces. Texts and lists add up, objects merge, and of anything else the last stands."""
    if all(isinstance(value, str) for value in values):
        return "".join(values)
    if any(isinstance(value, list) for value in values):
        return [item for value in values if isinstance(value, list) for item in value]
    if all(isinstance(value, dict) for value in values):
        names = dict.fromkeys(name for value in values for name in value)
        return {name: _joined([value[name] for value in values if name in value]) for name in names}
    return values[-1]


def _join_calls(parts: list[Json]) -> list[Json]:
    """Parts belong together by index. Some servers number every call 0, so a new id begins a new call."""
    calls: list[Json] = []
    latest: dict[int | None, Json] = {}
    for part in parts:
        piece = decode_call(part)
        index = part["index"] if isinstance(part.get("index"), int) else None
        call = latest.get(index)
        if call is None or (piece.name and call["function"]["name"] and _begins_anew(piece, call)):
            call = latest[index] = {"id": "", "function": {"name": "", "arguments": ""}}
            calls.append(call)
        call["id"] = call["id"] or piece.id
        call["function"]["name"] = call["function"]["name"] or piece.name
        call["function"]["arguments"] += piece.arguments
        call.update(carried.other_fields(part, CALL_FIELDS))
    return calls


def _begins_anew(piece: Call, call: Json) -> bool:
    if piece.id and piece.id != call["id"]:
        return True
    return piece.arguments.startswith("{") and isinstance(load(call["function"]["arguments"]), dict)


def _join_details(parts: list[Json]) -> list[Json]:
    """OpenRouter streams a block's text in pieces, and its signature last."""
    blocks: list[Json] = []
    for part in parts:
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(text(part.get("type")))
        last = blocks[-1] if blocks else {}
        same = all(last.get(name) == part.get(name) for name in ("type", "index"))
        if field and same and not (last.get("signature") and part.get(field)):
            joined = text(last.get(field)) + text(part.get(field))
            last |= {name: value for name, value in part.items() if value} | {field: joined}
        else:
            blocks.append(dict(part))
    return blocks
