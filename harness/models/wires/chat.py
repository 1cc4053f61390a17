"""The chat-completions wire. Each `encode_` has its `decode_`, so a server can use them as well."""

from collections.abc import Sequence
from typing import Any

from harness.canonical import Json
from harness.models.untrusted import load, obj, objects, text
from harness.models.wires import carried, outcomes
from harness.models.wires.base import Encoder, Wire, argument_text, as_text, sendable
from harness.protocol.worker import Profile
from harness.session.messages import Call, Message, Role, ToolSchema
from harness.session.model import Reply, Usage

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "tool": "tool",
}
_MESSAGE_FIELDS = (
    "type",
    "role",
    "content",
    "refusal",
    "annotations",
    "tool_calls",
    "tool_call_id",
    "function_call",
)
_CALL_FIELDS = ("index", "id", "type", "function")
"""The standard's own fields. Any other is the server's, and is carried back to it."""


class Chat(Wire):
    route = "/chat/completions"

    def __init__(self, profile: Profile, host: str) -> None:
        super().__init__(profile, host)
        self._messages = Encoder(lambda message: encode_message(sendable(message)))
        self._tools = Encoder(encode_tool)

    def own_settings(self) -> Json:
        profile = self.profile
        # OpenAI's reasoning models refuse the old name for the cap, and Ollama ignores the new one.
        new_name = profile.provider == "azure" or self.host.endswith((".openai.com", ".azure.com"))
        cap = profile.output_cap_field or ("max_completion_tokens" if new_name else "max_tokens")
        own: Json = {"stream": profile.stream, cap: profile.max_output, **self.sampling()}
        if profile.stream:
            own["stream_options"] = {"include_usage": True}
        if effort := profile.reasoning_effort:
            routed = profile.provider == "openrouter"
            own |= {"reasoning": {"effort": effort}} if routed else {"reasoning_effort": effort}
        return own

    def steered(self, fields: Json, asked: Json) -> Json:
        return fields | asked

    def request(self, messages: Sequence[Message], tools: Sequence[ToolSchema], asked: Json) -> str:
        settings = as_text(self.settings(tools, asked)).removesuffix("}")
        offered = f',"tools":{self._tools(tools)}' if tools else ""
        return f'{settings},"messages":{self._messages(self.laid_out(messages))}{offered}}}'

    def assemble(self, events: list[str]) -> Json:
        body: Json = {}
        deltas: list[Json] = []
        finish = None
        for event in events:
            if event == "[DONE]":
                finish = finish or ("stop" if deltas else None)
                break
            chunk = load(event)
            if not isinstance(chunk, dict):
                return {}
            choice = first_choice(chunk)
            if chunk.get("error") or choice.get("error") or chunk.get("object") == "error":
                return chunk
            body |= {name: value for name, value in chunk.items() if value}
            deltas += objects([choice.get("delta")])
            finish = choice.get("finish_reason") or finish
        if not finish:
            return {}
        return body | {"choices": [{"message": _join_deltas(deltas), "finish_reason": finish}]}

    def reply(self, body: Json) -> Reply | None:
        choice = first_choice(body)
        fields, reason = choice.get("message"), text(choice.get("finish_reason"))
        if not (isinstance(fields, dict) or reason):
            return None
        message = decode_message(obj(fields) | {"role": "assistant", "tool_call_id": None})
        usage = outcomes.openai_usage(obj(body.get("usage")), "prompt_tokens", "completion_tokens")
        refused = text(obj(fields).get("refusal")) and reason in ("", "stop")
        reply = outcomes.finished(message, "refusal" if refused else reason, usage, body)
        return reply if isinstance(fields, dict) or reply.stop != "stop" else None


def encode_tool(tool: ToolSchema) -> Json:
    return {"type": "function", "function": tool.as_json()}


def decode_tool(tool: Json) -> ToolSchema:
    fields = obj(tool.get("function"))
    return ToolSchema(
        text(fields.get("name")), text(fields.get("description")), obj(fields.get("parameters"))
    )


def encode_message(message: Message) -> Json:
    """The wire has no place for a tool result's `error` flag: only its text says that it failed."""
    kept = next((block for block in message.reasoning if "type" not in block), {})
    fields: Json = {
        "role": message.role,
        "content": message.content,
        **carried.other_fields(kept, _MESSAGE_FIELDS),
    }
    if message.role == "tool":
        fields["tool_call_id"] = message.call_id
    if message.calls:
        fields["content"] = message.content or None
        fields["tool_calls"] = [_encode_call(call) for call in message.calls]
        for call, others in zip(fields["tool_calls"], kept.get("tool_calls", ()), strict=False):
            call.update(others)
    if "content" in kept:
        fields["content"] = carried.refilled(kept["content"], message)[0]
    return fields


def _encode_call(call: Call) -> Json:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


def decode_message(fields: Json) -> Message:
    calls, parts = objects(fields.get("tool_calls")), objects(fields.get("content"))
    if not calls and obj(fields.get("function_call")):
        calls = [{"function": fields["function_call"]}]
    kept = carried.other_fields(fields, _MESSAGE_FIELDS)
    if any(of_calls := [carried.other_fields(call, _CALL_FIELDS) for call in calls]):
        kept["tool_calls"] = of_calls
    if any(part.get("type", "text") != "text" for part in parts):  # Mistral puts its thinking among the text.
        kept["content"] = [carried.without_text(part) for part in parts]
    return Message(
        _ROLES.get(text(fields.get("role")), "user"),
        text(fields.get("content")) or carried.text_of(parts) or text(fields.get("refusal")),
        tuple(map(_decode_call, calls)),
        call_id=text(fields.get("tool_call_id")) or None,
        reasoning=(kept,) if kept else (),
    )


def _decode_call(call: Json) -> Call:
    fields = obj(call.get("function"))
    return Call(text(call.get("id")), text(fields.get("name")), argument_text(fields.get("arguments")))


def encode_usage(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.tokens - usage.output,
        "completion_tokens": usage.output,
        "total_tokens": usage.tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached, "cache_write_tokens": usage.cache_write},
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
    }


def encode_reply(reply: Reply) -> Json:
    finish = "content_filter" if reply.stop == "refusal" else reply.stop
    return {
        "id": "chatcmpl-0",
        "object": "chat.completion",
        "created": 0,
        "model": reply.served,
        "choices": [{"index": 0, "message": encode_message(reply.message), "finish_reason": finish}],
        "usage": encode_usage(reply.usage) if reply.usage else None,
    }


def first_choice(body: Json) -> Json:
    return next(iter(objects(body.get("choices"))), {})


def _join_deltas(deltas: list[Json]) -> Json:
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
        piece = _decode_call(part)
        index = part["index"] if isinstance(part.get("index"), int) else None
        call = latest.get(index)
        if call is None or (piece.name and call["function"]["name"] and _begins_anew(piece, call)):
            call = latest[index] = {"id": "", "function": {"name": "", "arguments": ""}}
            calls.append(call)
        call["id"] = call["id"] or piece.id
        call["function"]["name"] = call["function"]["name"] or piece.name
        call["function"]["arguments"] += piece.arguments
        call.update(carried.other_fields(part, _CALL_FIELDS))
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
