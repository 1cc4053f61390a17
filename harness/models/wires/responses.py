"""OpenAI's Responses wire: the gateway's side, and the client's side.

Nothing is stored on either server, so each request carries the whole history.
"""

import secrets
from collections.abc import Iterator, Sequence
from itertools import groupby

from harness.canonical import Json
from harness.models.asked import Asked, Unacceptable
from harness.models.untrusted import load, obj, objects, text
from harness.models.wires import outcomes
from harness.models.wires.base import (
    Wire,
    as_text,
    chosen_tool,
    format_type,
    json_schema,
    results_first,
    sendable,
)
from harness.models.wires.forms import Formed, others
from harness.models.wires.items import as_written, decode_assistant, encode, encode_call
from harness.models.wires.namespaces import encode_tool, flat_name, regrouped
from harness.models.wires.served import MODEL, Served, named_events, one_function
from harness.protocol.worker import Profile
from harness.session.envelope import Envelope
from harness.session.messages import Message, Role, ToolSchema
from harness.session.model import Reply, Usage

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
_CUT_SHORT = {"length": "max_output_tokens", "refusal": "content_filter"}
_SUBAGENT = "x-openai-subagent"
"""Codex sends this header for its background agents, such as the one that consolidates its memory."""


def needs_chat(profile: Profile) -> bool:
    """Whether a profile was written for chat completions, with a setting that this wire would refuse."""
    chat_fields = profile.output_cap_field or _CHAT_ONLY & profile.extra_body.keys()
    return bool(chat_fields) or profile.max_output < SMALLEST_CAP


class ServedResponses(Served):
    wire = "responses"
    passed_fields = (
        *("temperature", "top_p", "reasoning", "text", "tool_choice", "parallel_tool_calls"),
        *("prompt_cache_key", "safety_identifier", "user", "metadata", "client_metadata"),
    )

    def read(self) -> Asked:
        body, given = self.body, self.body.get("input")
        items = [{"role": "user", "content": given}] if isinstance(given, str) else objects(given)
        stored = any(body.get(name) for name in ("previous_response_id", "conversation", "prompt"))
        if stored or any(item.get("type") == "item_reference" for item in items):
            raise Unacceptable(
                "the gateway stores nothing; set store to false, and send the whole history in input"
            )
        if instructions := text(body.get("instructions")):
            self.add(Message("system", instructions), {"instructions": True})
        for is_reply, neighbours in groupby(items, _is_of_reply):
            if is_reply:
                self.add(decode_assistant([*map(_in_parts, neighbours)]), {})
                continue
            for item in neighbours:
                self._read_item(item)
        self._namespaced: dict[str, Json] = {}
        """By flat name, the `namespace` and `name` that the client knows a tool by."""
        for tool in objects(body.get("tools")):
            group = others(tool, ["tools"]) if tool.get("type") == "namespace" else {}
            for function in objects(tool.get("tools")) if group else [tool]:
                self._read_tool(function, group)
        return self.asked(_settings_of(body), aside=_SUBAGENT in self.headers)

    def _read_item(self, item: Json) -> None:
        kind = item.get("type") or "message"
        if kind == "function_call_output":
            result, form = self.one_text(item.get("output"))
            form["item"] = others(item, ("type", "call_id", "output"))
            self.add(Message("tool", result, call_id=text(item.get("call_id"))), form)
        elif kind == "message":
            self._read_message(item)
        else:
            self.leave_out_part(kind)

    def _read_message(self, item: Json) -> None:
        """Each part is a message, so that a prompt is known among whatever the agent puts around it."""
        content = item.get("content")
        role: Role = "system" if item.get("role") in ("system", "developer") else "user"
        form = {"item": others(item, ["content"])}
        if isinstance(content, str):
            self.add(Message(role, content), form)
        for at, part in enumerate(self.text_parts(content)):
            self.add(Message(role, part["text"]), form | {"part": others(part, ["text"]), "follows": at > 0})

    def _read_tool(self, tool: Json, group: Json) -> None:
        if tool.get("type") != "function":
            self.leave_out_tool()
            return
        known_by = {"namespace": group.get("name"), "name": tool.get("name")}
        schema = ToolSchema(flat_name(known_by), text(tool.get("description")), obj(tool.get("parameters")))
        form = {"tool": others(tool, ("description", "parameters"))}
        if group:
            form["namespace"], self._namespaced[schema.name] = group, known_by
        self.offer(schema, form)

    def answer(self, reply: Reply) -> Json | str:
        message, reason, name = reply.message, _CUT_SHORT.get(reply.stop), secrets.token_hex(12)
        items = [item for item in message.reasoning if item.get("type") == "reasoning"]
        if message.content:
            part = {"type": "output_text", "text": message.content, "annotations": []}
            fields = {"type": "message", "role": "assistant", "content": [part]}
            items.append(fields | {"id": f"msg_{name}", "status": "completed"})
        for at, call in enumerate(message.calls):
            fields = encode_call(call) | self._namespaced.get(call.name, {})
            items.append(fields | {"id": f"fc_{name}{at}", "status": "completed"})
        whole: Json = {
            "id": f"resp_{name}",
            "object": "response",
            "created_at": 0,
            "model": MODEL,
            "error": None,
        }
        whole |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "output": items}
        whole["status"] = "incomplete" if reason else "completed"
        whole["incomplete_details"] = {"reason": reason} if reason else None
        whole["usage"] = _encode_usage(reply.usage) if reply.usage else None
        if not self.body.get("stream"):
            return whole
        begun: Json = whole | {
            "status": "in_progress",
            "output": [],
            "usage": None,
            "incomplete_details": None,
        }
        events: list[Json] = [{"type": "response.created", "response": begun}]
        events += [
            event | {"output_index": at} for at, item in enumerate(items) for event in _item_events(item)
        ]
        events.append({"type": f"response.{whole['status']}", "response": whole})
        return named_events(event | {"sequence_number": at} for at, event in enumerate(events))


def _is_of_reply(item: Json) -> bool:
    return item.get("role") == "assistant" or item.get("type") in ("reasoning", "function_call")


def _in_parts(item: Json) -> Json:
    if isinstance(content := item.get("content"), str):
        item = item | {"content": [{"type": "output_text", "text": content, "annotations": []}]}
    return {"type": "message"} | item


def _settings_of(body: Json) -> Json:
    choice, form = body.get("tool_choice"), obj(obj(body.get("text")).get("format"))
    if obj(choice).get("type") == "function":
        choice = one_function(flat_name(obj(choice)))
    if form.get("type") == "json_schema":
        form = {"type": "json_schema", "json_schema": others(form, ["type"])}
    return {
        "tool_choice": choice,
        "parallel_tool_calls": body.get("parallel_tool_calls"),
        "response_format": form or None,
    }


def _encode_usage(usage: Usage) -> Json:
    return {
        "input_tokens": usage.tokens - usage.output,
        "input_tokens_details": {"cached_tokens": usage.cached, "cache_write_tokens": usage.cache_write},
        "output_tokens": usage.output,
        "output_tokens_details": {"reasoning_tokens": usage.reasoning},
        "total_tokens": usage.tokens,
    }


def _item_events(item: Json) -> Iterator[Json]:
    empty: dict[str, Json] = {"message": {"content": []}, "function_call": {"arguments": ""}}
    yield {"type": "response.output_item.added", "item": item | empty.get(item["type"], {})}
    if item["type"] == "message":
        (part,), place = item["content"], {"item_id": item["id"], "content_index": 0}
        yield place | {"type": "response.content_part.added", "part": part | {"text": ""}}
        yield place | {"type": "response.output_text.delta", "delta": part["text"], "logprobs": []}
        yield place | {"type": "response.output_text.done", "text": part["text"], "logprobs": []}
        yield place | {"type": "response.content_part.done", "part": part}
    elif item["type"] == "function_call":
        kind, place = "response.function_call_arguments", {"item_id": item["id"]}
        yield place | {"type": f"{kind}.delta", "delta": item["arguments"]}
        yield place | {"type": f"{kind}.done", "name": item["name"], "arguments": item["arguments"]}
    yield {"type": "response.output_item.done", "item": item}


class Responses(Wire):
    route = "/responses"
    served = ServedResponses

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
        items = [item for message in self.laid_out(messages) for item in encode(sendable(message))]
        offered = {"tools": [*map(encode_tool, tools)]} if tools else {}
        return as_text(self.settings(tools, asked) | {"input": items} | offered)

    def passed(self, messages: Sequence[Message], tools: Sequence[ToolSchema], envelope: Envelope) -> Json:
        formed = Formed(messages, envelope)
        ordered = self.laid_out(formed.messages) if self.strict_roles else results_first(formed.messages)
        offered = {"tools": regrouped(tools, envelope.tools)} if tools else {}
        return self.passed_fields(tools, envelope) | as_written(ordered, formed.form) | offered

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
