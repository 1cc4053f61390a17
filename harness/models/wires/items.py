"""A conversation as the items of OpenAI's Responses."""

from collections.abc import Callable, Sequence

from harness.canonical import Json
from harness.models.untrusted import text
from harness.models.wires import carried
from harness.models.wires.base import argument_text, sendable
from harness.models.wires.forms import parted
from harness.models.wires.namespaces import flat_name
from harness.session.messages import Call, Message

_CALL_FIELDS = ("call_id", "name", "arguments")
_OWN_NAME = "name_in_namespace"


def as_written(messages: Sequence[Message], form_of: Callable[[Message], Json]) -> Json:
    """The `input` and any `instructions`, with the messages that were parts of one item together again."""
    fields: Json = {}
    for at, message in enumerate(messages):
        if form_of(message).get(
            "instructions"
        ):  # The protocol's system message may stand before the agent's.
            fields["instructions"] = "\n\n".join(each.content for each in messages[: at + 1])
            messages = messages[at + 1 :]
            break
        if message.role != "system":
            break
    items: list[Json] = []
    for message in messages:
        form = form_of(message)
        if "item" not in form:
            items += encode(sendable(message))
        elif message.role == "tool":
            items.append(encode(message)[0] | form["item"] | {"output": parted(message.content, form)})
        elif "part" not in form:
            items.append(form["item"] | {"content": message.content})
        else:
            last = items[-1] if items else {}
            if not (
                form["follows"] and isinstance(last.get("content"), list) and last | form["item"] == last
            ):
                items.append(form["item"] | {"content": []})
            items[-1]["content"].append(form["part"] | {"text": message.content})
    return fields | {"input": items}


def encode(message: Message) -> list[Json]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.call_id, "output": message.content}]
    if message.role != "assistant":
        return [{"role": message.role, "content": message.content}]
    kept = (item for item in message.reasoning if "type" in item)
    items, other_text, other_calls = carried.refilled(kept, message, "function_call", encode_call)
    for item in items:
        if _OWN_NAME in item:
            item["name"] = item.pop(_OWN_NAME)
    items += [{"role": "assistant", "content": other_text}] if other_text else []
    items += map(encode_call, other_calls)
    while items and items[-1].get("type") == "reasoning":  # It is refused without the item that it led to.
        items.pop()
    return items


def encode_call(call: Call) -> Json:
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}


def decode_assistant(items: list[Json]) -> Message:
    calls, kept = [], []
    for item in items:
        if item.get("type") == "function_call":
            arguments = argument_text(item.get("arguments"))
            calls.append(Call(text(item.get("call_id")), flat_name(item), arguments))
            own_name = {_OWN_NAME: text(item.get("name"))} if item.get("namespace") else {}
            kept.append(carried.other_fields(item, _CALL_FIELDS) | own_name)
        else:
            kept.append(carried.without_text(item))
    return Message("assistant", carried.text_of(items), tuple(calls), reasoning=tuple(kept))
