"""Anthropic's Messages wire: the gateway's side, and the client's side."""

import json
import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from harness.canonical import Json
from harness.models.asked import OVERFLOW, Asked, Refusal
from harness.models.untrusted import load, obj, objects, text
from harness.models.wires import outcomes
from harness.models.wires.base import Wire, as_text, chosen_tool, format_type, json_schema
from harness.models.wires.forms import CACHE, Formed, others, schema_fields
from harness.models.wires.schemas import for_anthropic
from harness.models.wires.served import MODEL, Served, named_events, one_function
from harness.models.wires.turns import PREFIX, THINKING, Prompt, decode_assistant, encode_call
from harness.session.envelope import Envelope
from harness.session.messages import Message, Role, ToolSchema, after_system
from harness.session.model import Reply, Usage

LONGEST_UNSTREAMED = 21_333
"""Anthropic's SDK insists on a stream for a larger output cap, as the reply could take over ten minutes."""
JSON_ONLY = "Reply with one JSON object and nothing else: no code fence, and no words before or after it."
"""Stands for the format `json_object`, which the API lacks."""

_TOOL_CHOICES = {"none": "none", "auto": "auto", "required": "any"}
_STOPS = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "refusal": "refusal"}
_ERRORS = {401: "authentication_error", 404: "not_found_error", 413: "request_too_large", 500: "api_error"}
_DELTAS = {"text": "text_delta", "thinking": "thinking_delta", "signature": "signature_delta"}
_BETAS = "anthropic-beta"


class ServedMessages(Served):
    wire = "messages"
    passed_fields = (
        *("temperature", "top_p", "top_k", "stop_sequences", "thinking", "output_config"),
        *("tool_choice", "metadata", CACHE, "context_management"),
    )

    def read(self) -> Asked:
        body = self.body
        if body.get("system"):
            self._read_turn("system", body["system"])
        for turn in objects(body.get("messages")):
            if turn.get("role") == "assistant":
                self._read_reply(turn.get("content"))
            else:
                self._read_turn("system" if turn.get("role") == "system" else "user", turn.get("content"))
        for tool in objects(body.get("tools")):
            if tool.get("type") in (None, "custom"):
                schema = ToolSchema(
                    text(tool.get("name")), text(tool.get("description")), obj(tool.get("input_schema"))
                )
                self.offer(schema, others(tool, ("name", "description", "input_schema")))
            else:
                self.leave_out_tool()
        if any(
            edit.get("keep") != "all" for edit in objects(obj(body.get("context_management")).get("edits"))
        ):
            self.body = others(body, ["context_management"])  # The model would read less than the log says.
        betas = re.findall(r"[A-Za-z0-9_.-]+", self.headers.get(_BETAS, ""))
        return self.asked(_settings_of(body), headers={_BETAS: ",".join(betas)} if betas else None)

    def _read_turn(self, role: Role, content: Any) -> None:
        """Each block is a message, so that a prompt is known among whatever the agent puts around it."""
        if isinstance(content, str):
            self.add(Message(role, content), {"block": {}, "string": True})
        for block in objects(content):
            if block.get("type") == "tool_result":
                result, form = self.one_text(block.get("content"))
                failed, call_id = block.get("is_error") is True, text(block.get("tool_use_id"))
                form["block"] = others(block, ("type", "tool_use_id", "content"))
                self.add(Message("tool", result, call_id=call_id, error=failed), form)
                continue
            for part in self.text_parts([block]):
                self.add(Message(role, part["text"]), {"block": others(part, ("type", "text"))})

    def _read_reply(self, content: Any) -> None:
        if isinstance(content, str):
            self.add(Message("assistant", content), {"block": {}, "string": True})
            return
        blocks, form = [], {}
        for block in objects(content):
            if block.get("type") not in ("text", "tool_use", *THINKING):
                self.leave_out_part(block.get("type"))
                continue
            blocks.append(others(block, [CACHE]))
            if block.get(CACHE):
                form = {"block": others({CACHE: block[CACHE]}, ())}
        self.add(decode_assistant(blocks), form)

    def answer(self, reply: Reply) -> Json | str:
        message, usage = reply.message, reply.usage or Usage()
        blocks = [block for block in message.reasoning if block.get("type") in THINKING]
        blocks += [{"type": "text", "text": message.content}] if message.content else []
        blocks += map(encode_call, message.calls)
        counts = {"input_tokens": usage.input, "output_tokens": usage.output}
        counts |= {"cache_read_input_tokens": usage.cached, "cache_creation_input_tokens": usage.cache_write}
        # Claude Code takes replies with the same id for one.
        whole = {"id": f"msg_{secrets.token_hex(12)}", "type": "message", "role": "assistant", "model": MODEL}
        end = {"stop_reason": _STOPS[reply.stop], "stop_sequence": None}
        if not self.body.get("stream"):
            return whole | end | {"content": blocks, "usage": counts}
        start = whole | dict.fromkeys(end) | {"content": [], "usage": counts | {"output_tokens": 0}}
        events = [event | {"index": at} for at, block in enumerate(blocks) for event in _block_events(block)]
        last = {"type": "message_delta", "delta": end, "usage": counts}
        return named_events(
            [{"type": "message_start", "message": start}, *events, last, {"type": "message_stop"}]
        )

    @staticmethod
    def refusal(refusal: Refusal) -> Json:
        """Clients know an overflow by these words."""
        words = "prompt is too long" if refusal.code == OVERFLOW.code else refusal.message
        kind = _ERRORS.get(refusal.status, "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": words}}


def _settings_of(body: Json) -> Json:
    choice, form = obj(body.get("tool_choice")), obj(obj(body.get("output_config")).get("format"))
    settings: Json = {}
    if choice.get("type") == "tool":
        settings["tool_choice"] = one_function(choice.get("name"))
    elif choice:
        settings["tool_choice"] = "required" if choice.get("type") == "any" else choice.get("type")
    if "disable_parallel_tool_use" in choice:
        settings["parallel_tool_calls"] = not choice["disable_parallel_tool_use"]
    if form:
        schema = {"name": "response", "schema": form.get("schema")}
        settings["response_format"] = {"type": "json_schema", "json_schema": schema}
    return settings


def _block_events(block: Json) -> Iterator[Json]:
    deltas = [{"type": kind, name: block[name]} for name, kind in _DELTAS.items() if name in block]
    empty: Json = {name: "" for name in _DELTAS if name in block}
    if "input" in block:
        deltas, empty = (
            [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}],
            {"input": {}},
        )
    yield {"type": "content_block_start", "content_block": block | empty}
    yield from ({"type": "content_block_delta", "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop"}


class Messages(Wire):
    route = "/messages"
    served = ServedMessages
    call_id = re.compile(r"[A-Za-z0-9_-]+")

    def own_settings(self) -> Json:
        profile = self.profile
        stream = profile.stream or profile.max_output > LONGEST_UNSTREAMED
        effort = {"output_config": {"effort": profile.reasoning_effort}} if profile.reasoning_effort else {}
        return {"max_tokens": profile.max_output, "stream": stream, **self.sampling(), **effort}

    def steered(self, fields: Json, asked: Json) -> Json:
        fields = dict(fields)
        if asked.keys() & {"tool_choice", "parallel_tool_calls"}:
            fields["tool_choice"] = _tool_choice(obj(fields.get("tool_choice")), asked)
        if kind := format_type(asked):
            config = dict(obj(fields.pop("output_config", None)))
            config.pop("format", None)
            if kind == "json_schema":
                config["format"] = {"type": kind, "schema": for_anthropic(json_schema(asked).get("schema"))}
            if config:
                fields["output_config"] = config
        return fields

    def unenforced(self, asked: Json) -> list[str]:
        return ["response_format"] if format_type(asked) == "json_object" else []

    def instructed(self, messages: Sequence[Message], asked: Json) -> Sequence[Message]:
        if format_type(asked) != "json_object":
            return messages
        start = after_system(messages)
        return [*messages[:start], Message("system", JSON_ONLY), *messages[start:]]

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def request(self, messages: Sequence[Message], tools: Sequence[ToolSchema], asked: Json) -> str:
        prompt, settings = Prompt(messages, tools), self.settings(tools, asked)
        if self.profile.prompt_cache and "cache_control" not in settings:
            prompt.mark_for_caching()
        fields = {"system": prompt.system, "tools": prompt.tools, "messages": prompt.turns}
        return as_text(settings | {name: value for name, value in fields.items() if value})

    def passed(self, messages: Sequence[Message], tools: Sequence[ToolSchema], envelope: Envelope) -> Json:
        if not self.profile.prompt_cache:
            envelope = Envelope(**_uncached(vars(envelope)))
        formed, body = Formed(messages, envelope), self.passed_fields(tools, envelope)
        prompt = Prompt(formed.messages, tools, formed.form)
        budget = obj(body.get("thinking")).get("budget_tokens")
        if isinstance(budget, int) and budget >= self.profile.max_output:  # The API would refuse it.
            body["thinking"] = body["thinking"] | {"budget_tokens": self.profile.max_output - 1}
        offered = [
            schema_fields(tool, "input_schema") | envelope.tools[tool.name]
            if tool.name in envelope.tools
            else plain
            for tool, plain in zip(tools, prompt.tools, strict=True)
        ]
        turns = [turn | {"content": prompt.as_written(turn["content"])} for turn in prompt.turns]
        fields = {"system": prompt.as_written(prompt.system), "tools": offered, "messages": turns}
        return body | {name: value for name, value in fields.items() if value}

    def bound(self, reply: Message, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Message:
        if not any(block.get("type") in THINKING for block in reply.reasoning):
            return reply
        prefix = {"type": PREFIX, "sha256": Prompt(messages, tools).digest}
        return replace(reply, reasoning=(*reply.reasoning, prefix))

    def assemble(self, events: list[str]) -> Json:
        body: Json = {}
        usage: Json = {}
        blocks: dict[int, Json] = {}
        for event in map(load, events):
            if not isinstance(event, dict):
                break
            kind, index = event.get("type"), event.get("index")
            if kind == "error":
                return event
            if kind == "message_start":
                body = obj(event.get("message"))
                usage = obj(body.get("usage")) | {"output_tokens": None}  # not yet the final count
            elif kind == "content_block_start" and isinstance(index, int):
                blocks[index] = obj(event.get("content_block"))
            elif kind == "content_block_delta" and isinstance(index, int) and index in blocks:
                _extend(blocks[index], obj(event.get("delta")))
            elif kind == "message_delta":
                body["stop_reason"] = obj(event.get("delta")).get("stop_reason")
                usage |= {name: n for name, n in obj(event.get("usage")).items() if n is not None}
            elif kind == "message_stop":
                return body | {"content": list(blocks.values()), "usage": usage}
        return {}

    def reply(self, body: Json) -> Reply | None:
        reason = text(body.get("stop_reason"))
        if not (reason or isinstance(body.get("content"), list)):
            return None
        message = decode_assistant(objects(body.get("content")))
        return outcomes.finished(message, reason, _usage(obj(body.get("usage"))), body)


def _uncached(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _uncached(item) for name, item in value.items() if name != CACHE}
    return [_uncached(item) for item in value] if isinstance(value, list) else value


def _tool_choice(profiles: Json, asked: Json) -> Json:
    """One field holds both `tool_choice` and `parallel_tool_calls`. The profile's stands for any not asked."""
    choice = {"type": "auto"} | profiles
    if name := chosen_tool(asked):
        choice |= {"type": "tool", "name": name}
    elif "tool_choice" in asked:
        choice.pop("name", None)
        choice["type"] = _TOOL_CHOICES[asked["tool_choice"]]
    if choice["type"] == "none":
        return {"type": "none"}
    if "parallel_tool_calls" in asked:
        return choice | {"disable_parallel_tool_use": not asked["parallel_tool_calls"]}
    return choice


def _extend(block: Json, delta: Json) -> None:
    for name in ("text", "thinking", "signature", "partial_json"):
        if name in delta:
            block[name] = text(block.get(name)) + text(delta[name])


def _usage(fields: Json) -> Usage | None:
    """On this wire the cache counts are beside `input_tokens`, not within it."""
    return outcomes.believed(
        fields.get("input_tokens"),
        outcomes.optional(fields, "cache_read_input_tokens"),
        outcomes.optional(fields, "cache_creation_input_tokens"),
        fields.get("output_tokens"),
        outcomes.optional(obj(fields.get("output_tokens_details")), "thinking_tokens"),
    )
