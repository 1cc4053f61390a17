"""The chat-completions wire. Each `encode_` has its `decode_`, so a server can use them as well."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from harness.canonical import Json
from harness.protocol.worker import Profile
from harness.session.messages import Call, Message, Role, ToolSchema, storable
from harness.session.model import Reply, Stop, Usage
from harness.workers.providers import wire
from harness.workers.providers.outside import load, obj, objects, text

REASONING = ("reasoning", "reasoning_content", "reasoning_details")
"""Servers differ in where they put reasoning. It goes back under the name that it came by."""
_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "tool": "tool",
}
_ONLY_PYTHON_PARSES = re.compile(r"\\u[dD]|NaN|Infinity")


class ChatWire:
    call_id = re.compile(r"[!-~]+")

    def __init__(self, profile: Profile, host: str) -> None:
        # OpenAI's reasoning models refuse the old name for the cap, and Ollama ignores the new one.
        new_name = host.endswith((".openai.com", ".azure.com"))
        cap = profile.output_cap_field or ("max_completion_tokens" if new_name else "max_tokens")
        own: Json = {cap: profile.max_output}
        if profile.stream:
            own["stream_options"] = {"include_usage": True}
        if effort := profile.reasoning_effort:
            routed = profile.provider == "openrouter"
            own |= {"reasoning": {"effort": effort}} if routed else {"reasoning_effort": effort}
        self._settings = wire.settings(profile, own)
        self._messages = wire.Encoder(lambda message: encode_message(_sendable(message)))
        self._tools = wire.Encoder(encode_tool)
        if profile.provider == "openrouter":
            self._settings.setdefault("transforms", [])  # or it may cut the middle out of a long context

    def headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def request(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> str:
        left_out = () if tools else ("tool_choice", "parallel_tool_calls")
        settings = wire.as_text(
            {name: value for name, value in self._settings.items() if name not in left_out}
        )
        offered = f',"tools":{self._tools(tools)}' if tools else ""
        return f'{settings[:-1]},"messages":{self._messages(wire.results_first(messages))}{offered}}}'

    def assemble(self, events: list[str]) -> Json:
        return decode_stream(events)

    def reply(self, body: Json) -> Reply | None:
        return decode_reply(body)


def _sendable(message: Message) -> Message:
    """Servers parse the calls in a history to lay them out, and fail on any that they cannot."""
    if not message.calls:
        return message
    calls = (Call(call.id, wire.tool_name(call.name), _strict(call)) for call in message.calls)
    return replace(message, calls=tuple(calls))


def _strict(call: Call) -> str:
    parsed = call.parsed()
    if not parsed or _ONLY_PYTHON_PARSES.search(call.arguments):
        return json.dumps(parsed or {}, ensure_ascii=False)
    return call.arguments.strip()


def encode_tool(tool: ToolSchema) -> Json:
    return {"type": "function", "function": tool.as_json()}


def decode_tool(tool: Json) -> ToolSchema:
    fields = obj(tool.get("function"))
    return ToolSchema(
        text(fields.get("name")), text(fields.get("description")), obj(fields.get("parameters"))
    )


def encode_message(message: Message) -> Json:
    """The wire has no place for a tool result's `error` flag: only its text says that it failed."""
    fields: Json = {"role": message.role, "content": message.content}
    if message.role == "tool":
        fields["tool_call_id"] = message.call_id
    if message.calls:
        fields["content"] = message.content or None
        fields["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
    for block in message.reasoning:
        fields |= {name: block[name] for name in REASONING if name in block}
    return fields


def decode_message(fields: Json) -> Message:
    calls = objects(fields.get("tool_calls"))
    if not calls and obj(fields.get("function_call")):
        calls = [{"function": fields["function_call"]}]
    reasoning = {name: fields[name] for name in REASONING if fields.get(name) and storable([fields[name]])}
    return Message(
        _ROLES.get(text(fields.get("role")), "user"),
        _content(fields.get("content")) or text(fields.get("refusal")),
        tuple(map(_decode_call, calls)),
        call_id=text(fields.get("tool_call_id")) or None,
        reasoning=(reasoning,) if reasoning else (),
    )


def _content(value: Any) -> str:
    return text(value) or "".join(text(part.get("text")) for part in objects(value))


def _decode_call(call: Json) -> Call:
    fields = obj(call.get("function"))
    return Call(text(call.get("id")), text(fields.get("name")), wire.argument_text(fields.get("arguments")))


def encode_usage(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.tokens - usage.output,
        "completion_tokens": usage.output,
        "total_tokens": usage.tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached, "cache_write_tokens": usage.cache_write},
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
    }


def decode_usage(fields: Json) -> Usage | None:
    """This wire counts cached tokens within the prompt's, so they are taken out."""
    prompt, details = fields.get("prompt_tokens"), obj(fields.get("prompt_tokens_details"))
    cached, written = wire.optional(details, "cached_tokens"), wire.optional(details, "cache_write_tokens")
    if not wire.are_counts(prompt, cached, written):
        return None
    reasoning = wire.optional(obj(fields.get("completion_tokens_details")), "reasoning_tokens")
    uncached = prompt - cached - written
    return wire.believed(uncached, cached, written, fields.get("completion_tokens"), reasoning)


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


def decode_reply(body: Json) -> Reply | None:
    choice = first_choice(body)
    fields, finish = choice.get("message"), choice.get("finish_reason")
    if not isinstance(fields, dict) or finish in ("error", "abort"):
        return None
    message = decode_message(fields | {"role": "assistant", "tool_call_id": None})
    stop: Stop = "tool_calls" if message.calls else "stop"
    if finish in ("length", "model_length"):
        stop = "length"
    elif finish == "content_filter" or text(fields.get("refusal")):
        stop = "refusal"
    return Reply(message, stop, decode_usage(obj(body.get("usage"))), text(body.get("model")))


def first_choice(body: Json) -> Json:
    return next(iter(objects(body.get("choices"))), {})


def decode_stream(events: list[str]) -> Json:
    """Add up the chunks into the body that an unstreamed request would have had."""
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
        body |= {name: chunk[name] for name in ("model", "usage") if chunk.get(name)}
        deltas += objects([choice.get("delta")])
        finish = choice.get("finish_reason") or finish
    if not finish:
        return {}
    message: Json = {
        name: "".join(_content(delta.get(name)) for delta in deltas)
        for name in ("content", "refusal", "reasoning", "reasoning_content")
    }
    for name, join in (("tool_calls", _join_calls), ("reasoning_details", _join_details)):
        message[name] = join([part for delta in deltas for part in objects(delta.get(name))])
    return body | {"choices": [{"message": message, "finish_reason": finish}]}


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
