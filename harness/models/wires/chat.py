"""The chat-completions wire: the gateway's side, the client's side, and the codec that they share."""

import json
from collections.abc import Sequence
from dataclasses import replace

from harness.canonical import Json
from harness.models.asked import Asked
from harness.models.untrusted import load, obj, objects, text
from harness.models.wires import carried, outcomes
from harness.models.wires.base import Encoder, Wire, as_text, sendable
from harness.models.wires.deltas import CALL_FIELDS, decode_call, joined_message
from harness.models.wires.forms import Formed, others, parted, schema_fields
from harness.models.wires.served import MODEL, Served
from harness.protocol.worker import Profile
from harness.session.envelope import Envelope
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
"""The standard's own fields. Any other is the server's, and is carried back to it."""
_SETTINGS = ("response_format", "tool_choice", "parallel_tool_calls")


class ServedChat(Served):
    wire = "chat"
    passed_fields = (
        *_SETTINGS,
        *("temperature", "top_p", "top_k", "min_p", "seed", "stop"),
        *("frequency_penalty", "presence_penalty", "logit_bias", "reasoning_effort", "verbosity"),
        *("prompt_cache_key", "safety_identifier", "user"),
    )

    def read(self) -> Asked:
        body = self.body
        if body.get("n") not in (None, 1):
            self.unsupported.append(
                "the gateway gives one reply for each request; leave out n, and ask again for more"
            )
        for fields in objects(body.get("messages")):
            content, form = self.one_text(fields.get("content"))
            message = decode_message(fields | {"content": content})
            if message.role != "assistant" and (own := _own_fields(fields)):
                form["message"] = own
            self.add(replace(message, reasoning=()), form)
        if body.get("functions"):
            self.leave_out_tool()
        for tool in objects(body.get("tools")):
            if tool.get("type", "function") != "function":
                self.leave_out_tool()
                continue
            function = others(obj(tool.get("function")), ("name", "description", "parameters"))
            self.offer(decode_tool(tool), others(tool, ["type"]) | {"function": function})
        return self.asked({name: body.get(name) for name in _SETTINGS})

    def answer(self, reply: Reply) -> Json | str:
        whole = encode_reply(replace(reply, message=replace(reply.message, reasoning=()), served=MODEL))
        if not self.body.get("stream"):
            return whole
        (choice,) = whole["choices"]
        delta = choice["message"]
        for index, call in enumerate(delta.get("tool_calls", ())):
            call["index"] = index
        chunk = whole | {"object": "chat.completion.chunk", "usage": None}
        chunks = [
            chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
            chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
        ]
        if obj(self.body.get("stream_options")).get("include_usage"):
            chunks.append(chunk | {"choices": [], "usage": whole["usage"]})
        return "".join(f"data: {each}\n\n" for each in (*map(json.dumps, chunks), "[DONE]"))


def _own_fields(fields: Json) -> Json:
    """What `encode_message` would not write again, such as a `name`."""
    return others(fields, _MESSAGE_FIELDS) | (
        {"role": "developer"} if fields.get("role") == "developer" else {}
    )


class Chat(Wire):
    route = "/chat/completions"
    served = ServedChat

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

    def passed(self, messages: Sequence[Message], tools: Sequence[ToolSchema], envelope: Envelope) -> Json:
        formed, written = Formed(messages, envelope), []
        for message in self.laid_out(formed.messages):
            fields, form = encode_message(sendable(message)), formed.form(message)
            if isinstance(fields["content"], str):
                fields["content"] = parted(fields["content"], form)
            written.append(fields | form.get("message", {}))
        offered = [_passed_tool(tool, envelope.tools.get(tool.name)) for tool in tools]
        return (
            self.passed_fields(tools, envelope)
            | {"messages": written}
            | ({"tools": offered} if tools else {})
        )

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
        return body | {"choices": [{"message": joined_message(deltas), "finish_reason": finish}]}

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


def _passed_tool(tool: ToolSchema, form: Json | None) -> Json:
    if form is None:
        return encode_tool(tool)
    return {"type": "function"} | form | {"function": schema_fields(tool) | form["function"]}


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
        for call, carried_back in zip(fields["tool_calls"], kept.get("tool_calls", ()), strict=False):
            call.update(carried_back)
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
    if any(of_calls := [carried.other_fields(call, CALL_FIELDS) for call in calls]):
        kept["tool_calls"] = of_calls
    if any(part.get("type", "text") != "text" for part in parts):  # Mistral puts its thinking among the text.
        kept["content"] = [carried.without_text(part) for part in parts]
    return Message(
        _ROLES.get(text(fields.get("role")), "user"),
        text(fields.get("content")) or carried.text_of(parts) or text(fields.get("refusal")),
        tuple(map(decode_call, calls)),
        call_id=text(fields.get("tool_call_id")) or None,
        reasoning=(kept,) if kept else (),
    )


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
