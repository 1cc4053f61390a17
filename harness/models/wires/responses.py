"""OpenAI's Responses wire. Nothing is stored on the server, so each request carries the whole history."""

from collections.abc import Sequence

from harness.canonical import Json
from harness.models.untrusted import load, obj, objects, text
from harness.models.wires import carried, outcomes
from harness.models.wires.base import (
    Wire,
    argument_text,
    as_text,
    chosen_tool,
    format_type,
    json_schema,
    sendable,
)
from harness.protocol.worker import Profile
from harness.session.messages import Call, Message, ToolSchema
from harness.session.model import Reply

_CALL_FIELDS = ("call_id", "name", "arguments")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_CHAT_ONLY = {
    "frequency_penalty",
    "logit_bias",
    "logprobs",
    "modalities",
    "prediction",
    "presence_penalty",
    "reasoning_effort",
    "response_format",
    "seed",
    "stop",
    "store",
    "verbosity",
    "web_search_options",
}
SMALLEST_CAP = 16


def needs_chat(profile: Profile) -> bool:
    """Whether a profile was written for chat completions, with a setting that this wire would refuse."""
    chat_fields = profile.output_cap_field or _CHAT_ONLY & profile.extra_body.keys()
    return bool(chat_fields) or profile.max_output < SMALLEST_CAP


class Responses(Wire):
    route = "/responses"

    def own_settings(self) -> Json:
        profile = self.profile
        effort = {"reasoning": {"effort": profile.reasoning_effort}} if profile.reasoning_effort else {}
        stateless = {"store": False, "include": ["reasoning.encrypted_content"]}
        cap = {"max_output_tokens": profile.max_output}
        return {"stream": profile.stream, **cap, **stateless, **self.sampling(), **effort}

    def steered(self, fields: Json, asked: Json) -> Json:
        fields = fields | {
            name: asked[name] for name in ("tool_choice", "parallel_tool_calls") if name in asked
        }
        if name := chosen_tool(asked):
            fields["tool_choice"] = {"type": "function", "name": name}
        if kind := format_type(asked):
            form: Json = {"type": kind}
            if kind == "json_schema":
                given = {name: value for name, value in json_schema(asked).items() if value is not None}
                form = {"name": "response", "strict": False} | given | form
            fields["text"] = obj(fields.get("text")) | {"format": form}
        return fields

    def request(self, messages: Sequence[Message], tools: Sequence[ToolSchema], asked: Json) -> str:
        items = [item for message in self.laid_out(messages) for item in _items(sendable(message))]
        # A strict tool, which is this wire's default, would make every optional argument required.
        schemas = [{"type": "function", **tool.as_json(), "strict": False} for tool in tools]
        return as_text(self.settings(tools, asked) | {"input": items} | ({"tools": schemas} if tools else {}))

    def assemble(self, events: list[str]) -> Json:
        items: list[Json] = []
        for event in map(obj, map(load, events)):
            if event.get("type") == "error":
                return event
            if event.get("type") == "response.output_item.done":
                items.append(obj(event.get("item")))
            elif event.get("type") in _LAST_EVENTS:
                response = obj(event.get("response"))
                return response | {"output": items or response.get("output")}
        return {}

    def reply(self, body: Json) -> Reply | None:
        if not isinstance(body.get("output"), list):
            return None
        items = objects(body["output"])
        reason = text(obj(body.get("incomplete_details")).get("reason")) or text(body.get("status"))
        usage = outcomes.openai_usage(obj(body.get("usage")), "input_tokens", "output_tokens")
        parts = [part for item in items for part in objects(item.get("content"))]
        if refusal := "".join(text(part.get("refusal")) for part in parts):
            return outcomes.finished(Message("assistant", refusal), "refusal", usage, body)
        return outcomes.finished(decode_assistant(items), reason, usage, body)


def _items(message: Message) -> list[Json]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.call_id, "output": message.content}]
    if message.role != "assistant":
        return [{"role": message.role, "content": message.content}]
    kept = (item for item in message.reasoning if "type" in item)
    items, other_text, other_calls = carried.refilled(kept, message, "function_call", _encode_call)
    items += [{"role": "assistant", "content": other_text}] if other_text else []
    items += map(_encode_call, other_calls)
    while items and items[-1].get("type") == "reasoning":  # It is refused without the item that it led to.
        items.pop()
    return items


def _encode_call(call: Call) -> Json:
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}


def decode_assistant(items: list[Json]) -> Message:
    calls, kept = [], []
    for item in items:
        if item.get("type") == "function_call":
            arguments = argument_text(item.get("arguments"))
            calls.append(Call(text(item.get("call_id")), text(item.get("name")), arguments))
            kept.append(carried.other_fields(item, _CALL_FIELDS))
        else:
            kept.append(carried.without_text(item))
    return Message("assistant", carried.text_of(items), tuple(calls), reasoning=tuple(kept))
