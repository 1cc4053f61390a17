"""The server's side of each wire, for the stand-in: what it refuses, and how it writes a reply."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from harness.models.wires import chat
from harness.models.wires.items import decode_assistant as decode_items
from harness.models.wires.turns import THINKING, decode_assistant
from harness.session.messages import Call, Message, ToolSchema


class Raw(NamedTuple):
    status: int | None
    """None sends the body alone, with no status line or headers, and hangs up."""
    headers: dict
    body: bytes | Iterable[bytes]
    """An iterable is sent piece by piece, and then the connection is closed."""


def raw(status, value, headers=None):
    return Raw(status, {"content-type": "application/json", **(headers or {})}, json.dumps(value).encode())


def stream(*events):
    lines = (
        (f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else "")
        + f"data: {event if event == '[DONE]' else json.dumps(event)}\n\n"
        for event in events
    )
    return Raw(200, {"content-type": "text/event-stream"}, "".join(lines).encode(errors="replace"))


class Invalid(Exception):
    """The real API would answer 400."""


def require(condition, message):
    if not condition:
        raise Invalid(message)


def check_calls(messages):
    """Each call is answered once, before anything else is said."""
    waiting, seen = set(), set()
    for message in messages:
        if message.role == "tool":
            require(message.call_id in waiting, f"tool result {message.call_id} follows no call to it")
            waiting.remove(message.call_id)
            continue
        require(not waiting, f"tool calls {sorted(waiting)} have no result immediately after")
        for call in message.calls:
            require(call.id and call.id not in seen, "tool call ids must be unique")
            require(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", call.name), "a tool name does not match the pattern")
            require(call.arguments and call.parsed() is not None, "failed to parse tool call arguments")
            waiting.add(call.id)
            seen.add(call.id)
    require(not waiting, f"tool calls {sorted(waiting)} have no result")


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _text(content):
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content)


class _Format:
    def aside(self, path, content):
        """The response to a request that asks for no reply."""


class _Chat(_Format):
    path = "/v1/chat/completions"

    def read(self, body):
        require(body.get("tools") != [], "tools must not be empty")
        for message in body["messages"]:
            require(message.get("content") is not None or message.get("tool_calls"), "content is null")
        messages = [chat.decode_message(message) for message in body["messages"]]
        return messages, [chat.decode_tool(tool) for tool in body.get("tools", [])]

    def write(self, reply, request):
        body = chat.encode_reply(reply)
        if not request.get("stream"):
            return raw(200, body)
        (choice,), usage = body.pop("choices"), body.pop("usage")
        message = choice["message"]
        calls, (first, rest) = message.pop("tool_calls", []), _halves(message["content"] or "")
        deltas = [message | {"content": first}, {"content": rest}]
        for index, call in enumerate(calls):
            first, rest = _halves(call["function"]["arguments"])
            call["function"]["arguments"] = first
            deltas.append({"tool_calls": [call | {"index": index}]})
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": rest}}]})
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
        body["object"] = "chat.completion.chunk"
        chunks = [body | {"choices": [choice]} for choice in choices]
        if request.get("stream_options", {}).get("include_usage"):
            chunks.append(body | {"choices": [], "usage": usage})
        return stream(*chunks, "[DONE]")


class _Anthropic(_Format):
    path = "/v1/messages"
    stops = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "refusal": "refusal"}

    def read(self, body):
        require("max_tokens" in body, "max_tokens: field required")
        require(body["messages"][0]["role"] == "user", "the first message must be the user's")
        roles = " ".join(turn["role"] for turn in body["messages"])
        require(not roles.endswith("assistant"), "the last message must be the user's")
        require(not re.search("assistant system|system user", roles), "a system turn is out of place")
        require(json.dumps(body).count('"cache_control":') <= 4, "at most 4 blocks may have cache_control")
        messages = [Message("system", block["text"]) for block in self._blocks(body.get("system", []))]
        for turn in body["messages"]:
            blocks = self._blocks(turn["content"])
            require(
                blocks and turn["role"] in ("user", "assistant", "system"),
                "a message is empty or has no role",
            )
            if turn["role"] == "assistant":
                require(blocks[-1]["type"] not in THINKING, "the final block cannot be thinking")
                thoughts = tuple(block for block in blocks if block["type"] in THINKING)
                messages.append(replace(decode_assistant(blocks), reasoning=thoughts))
            elif turn["role"] == "system":
                messages += [Message("system", block["text"]) for block in blocks]
            else:
                messages += map(self._user, blocks)
        tools = body.get("tools", [])
        return messages, [ToolSchema(t["name"], t.get("description", ""), t["input_schema"]) for t in tools]

    def _blocks(self, content):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for block in blocks:
            require(block["type"] != "text" or block["text"].strip(), "text blocks must not be blank")
            if block["type"] == "tool_use":
                require(isinstance(block["input"], dict), "tool_use.input must be an object")
                require(
                    re.fullmatch(r"[A-Za-z0-9_-]+", block["id"]), "tool_use.id does not match the pattern"
                )
        return blocks

    def _user(self, block):
        if block["type"] == "text":
            return Message("user", block["text"])
        failed = block.get("is_error", False)
        require(block["content"] or not failed, "content cannot be empty if is_error is true")
        return Message("tool", _text(block["content"]), call_id=block["tool_use_id"], error=failed)

    def write(self, reply, request):
        message, usage = reply.message, reply.usage
        blocks = [
            *message.reasoning,
            *([{"type": "text", "text": message.content}] if message.content else []),
        ]
        counts = usage and {
            "input_tokens": usage.input,
            "cache_read_input_tokens": usage.cached,
            "cache_creation_input_tokens": usage.cache_write,
            "output_tokens": usage.output,
            "output_tokens_details": {"thinking_tokens": usage.reasoning},
        }
        body = {"id": "msg_0", "type": "message", "role": "assistant", "model": reply.served, "usage": counts}
        end = {"stop_reason": self.stops[reply.stop]}
        if not request.get("stream"):
            blocks += [
                self._use(call, call.arguments if call.parsed() is None else call.parsed())
                for call in message.calls
            ]
            return raw(200, body | end | {"content": blocks})
        start = body | {"content": [], "usage": counts and counts | {"output_tokens": 1}}
        events = [{"type": "message_start", "message": start}, {"type": "ping"}]
        for index, block in enumerate([*blocks, *message.calls]):
            events += [event | {"index": index} for event in self._pieces(block)]
        final = usage and {"output_tokens": usage.output}
        return stream(
            *events, {"type": "message_delta", "delta": end, "usage": final}, {"type": "message_stop"}
        )

    def _use(self, call, arguments):
        return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}

    def _pieces(self, block):
        if isinstance(block, Call):
            texts, block = {"partial_json": block.arguments}, self._use(block, {})
        else:
            texts = {name: block[name] for name in ("text", "thinking", "signature") if name in block}
            block = block | dict.fromkeys(texts, "")
        yield {"type": "content_block_start", "content_block": block}
        for name, whole in texts.items():
            kind = f"{name.replace('partial', 'input')}_delta"
            for half in _halves(whole):
                yield {"type": "content_block_delta", "delta": {"type": kind, name: half}}
        yield {"type": "content_block_stop"}


class _Responses(_Format):
    path = "/v1/responses"
    cut_short = {"length": "max_output_tokens", "refusal": "content_filter"}

    def read(self, body):
        require(body["store"] is False, "this account stores nothing")
        messages, said = [Message("system", body["instructions"])] if "instructions" in body else [], []
        for item in [*body["input"], None]:
            if item and (
                item.get("role") not in ("system", "developer", "user")
                and item.get("type") != "function_call_output"
            ):
                plain = isinstance(item.get("content"), str)
                said.append({"type": "message", "content": [{"text": item["content"]}]} if plain else item)
                continue
            if said:
                require(said[-1]["type"] != "reasoning", "a reasoning item lacks its required following item")
                message = decode_items(said)
                thoughts = tuple(each for each in said if each["type"] == "reasoning")
                messages.append(Message("assistant", message.content, message.calls, reasoning=thoughts))
                said = []
            if item and item.get("type") == "function_call_output":
                messages.append(Message("tool", _text(item["output"]), call_id=item["call_id"]))
            elif item:
                messages.append(Message(item["role"].replace("developer", "system"), _text(item["content"])))
        tools = []
        for tool in body.get("tools", []):
            prefix = f"{tool['name']}__" if "tools" in tool else ""
            tools += [
                ToolSchema(prefix + t["name"], t.get("description", ""), t["parameters"])
                for t in tool.get("tools", [tool])
            ]
        return messages, tools

    def write(self, reply, request):
        message, usage, reason = reply.message, reply.usage, self.cut_short.get(reply.stop)
        items = list(message.reasoning)
        if message.content:
            part = {"type": "output_text", "text": message.content, "annotations": []}
            items.append(
                {
                    "type": "message",
                    "id": "msg_0",
                    "role": "assistant",
                    "status": "completed",
                    "content": [part],
                }
            )
        items += [
            {
                "type": "function_call",
                "id": f"fc_{at}",
                "call_id": call.id,
                "arguments": call.arguments,
                **self._name(call.name, request),
            }
            for at, call in enumerate(message.calls)
        ]
        body = {"id": "resp_0", "object": "response", "created_at": 0, "model": reply.served, "output": items}
        body |= {
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
        }
        body |= {
            "error": None,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": request.get("tools", []),
        }
        body["usage"] = usage and {
            "input_tokens": usage.tokens - usage.output,
            "input_tokens_details": {"cached_tokens": usage.cached, "cache_write_tokens": usage.cache_write},
            "output_tokens": usage.output,
            "output_tokens_details": {"reasoning_tokens": usage.reasoning},
            "total_tokens": usage.tokens,
        }
        if not request.get("stream"):
            return raw(200, body)
        events = [{"type": "response.created", "response": body | {"status": "in_progress", "output": []}}]
        events += [
            {"type": "response.output_item.done", "output_index": at, "item": i} for at, i in enumerate(items)
        ]
        events.append({"type": f"response.{body['status']}", "response": body})
        return stream(*(event | {"sequence_number": at} for at, event in enumerate(events)))

    def _name(self, name, request):
        """A handler knows a tool in a namespace as `NAMESPACE__NAME`."""
        namespace, _, inner = name.partition("__")
        grouped = any(t["type"] == "namespace" and t["name"] == namespace for t in request.get("tools", []))
        return {"namespace": namespace, "name": inner} if grouped else {"name": name}


class _Binding(_Anthropic):
    """As current Claude models do, it thinks before every reply, and signs the thought with all that came before."""

    def read(self, body):
        for at, turn in enumerate(body["messages"]):
            for block in (block for block in self._blocks(turn["content"]) if block["type"] == "thinking"):
                signature = self._signature(body | {"messages": body["messages"][:at]})
                require(block["signature"] == signature, "The block is bound to a different conversation.")
        return super().read(body)

    def write(self, reply, request):
        thought = {"type": "thinking", "thinking": "", "signature": self._signature(request)}
        return super().write(replace(reply, message=replace(reply.message, reasoning=(thought,))), request)

    def _signature(self, body):
        turns = [turn | {"content": self._blocks(turn["content"])} for turn in body["messages"]]
        prefix = json.dumps([body.get("system"), body.get("tools"), turns])
        return hashlib.sha256(
            prefix.replace(', "cache_control": {"type": "ephemeral"}', "").encode()
        ).hexdigest()


class _Ollama(_Format):
    path = "/api/chat"
    version, context, name = "0.24.0", 4096, "paid"

    def aside(self, path, content):
        if path == "/api/version":
            return raw(200, {"version": self.version})
        if path == "/api/show":
            return raw(200, {"modelfile": f"# A comment\nFROM /models/blobs/sha256-{'ab' * 32}\nTEMPLATE x"})
        if path == "/api/ps":
            return raw(
                200,
                {"models": [{"name": f"{self.name}:latest", "context_length": self.context}]},
            )
        if (body := json.loads(content))["model"] != self.name:
            return raw(404, {"error": f"model '{body['model']}' not found"})
        return None if body["messages"] else raw(200, {"done": True, "done_reason": "load"})

    def read(self, body):
        require(body["truncate"] is body["shift"] is False, "the prompt could be cut")
        return list(map(chat.decode_message, body["messages"])), list(
            map(chat.decode_tool, body.get("tools", []))
        )

    def write(self, reply, request):
        calls = [
            {"function": {"name": call.name, "arguments": call.parsed()}} for call in reply.message.calls
        ]
        message = {"role": "assistant", "content": reply.message.content, "tool_calls": calls}
        counts = {"prompt_eval_count": reply.usage.input, "eval_count": reply.usage.output}
        reason = "length" if reply.stop == "length" else "stop"
        return raw(
            200, {"model": reply.served, "message": message, "done": True, "done_reason": reason, **counts}
        )


FORMATS = {
    "ollama": _Ollama,
    "openai": _Chat,
    "responses": _Responses,
    "anthropic": _Anthropic,
    "binding": _Binding,
}
