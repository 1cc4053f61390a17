"""A loopback stand-in for a model server, in either wire format.

    with serve(model.complete, wire="anthropic") as server:
        ...  # use server.url as the base URL, then look at server.requests

A handler takes `(messages, tools)` and returns a `Reply` or a `Raw` response. A request that the real
API would refuse gets a 400, and never reaches the handler.

What a wire has no place for is lost: `Usage.estimated` on both, a tool result's `error` flag on chat
completions, and on Anthropic's, blank messages and the white space within call arguments.
"""

import json
import re
import socket
import threading
from collections.abc import Iterable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from harness.session.messages import Call, Message, ToolSchema
from harness.session.model import Reply, Usage
from harness.workers.providers import chat
from harness.workers.providers.anthropic import THINKING, decode_assistant

WIRES = ("openai", "anthropic")
USAGE = Usage(input=10, output=5)


class Raw(NamedTuple):
    status: int | None
    """None sends the body alone, with no status line or headers, and hangs up."""
    headers: dict
    body: bytes | Iterable[bytes]
    """An iterable is sent piece by piece, and then the connection is closed."""


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    messages: list = field(default_factory=list)
    tools: list = field(default_factory=list)


def says(content="", *calls, stop=None, usage=USAGE, served="stand-in", reasoning=()):
    """A Reply, briefly."""
    message = Message("assistant", content, calls, reasoning=reasoning)
    return Reply(message, stop or ("tool_calls" if calls else "stop"), usage, served)


def raw(status, value, headers=None):
    return Raw(status, {"content-type": "application/json", **(headers or {})}, json.dumps(value).encode())


def stream(*events):
    lines = (
        (f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else "")
        + f"data: {event if event == '[DONE]' else json.dumps(event)}\n\n"
        for event in events
    )
    return Raw(200, {"content-type": "text/event-stream"}, "".join(lines).encode(errors="replace"))


def error(wire, status, message, kind="invalid_request_error", code=None, headers=None):
    if wire == "anthropic":
        return raw(status, {"type": "error", "error": {"type": kind, "message": message}}, headers)
    return raw(status, {"error": {"message": message, "type": kind, "param": None, "code": code}}, headers)


def rate_limit(wire, retry_after=0):
    headers = {"retry-after": str(retry_after)}
    return error(wire, 429, "Rate limit reached.", "rate_limit_error", "rate_limit_exceeded", headers)


def quota(wire):
    if wire == "anthropic":
        return error(wire, 400, "Your credit balance is too low to access the API.")
    return error(wire, 429, "You exceeded your current quota.", "insufficient_quota", "insufficient_quota")


def bad_key(wire, key=""):
    return error(wire, 401, f"Incorrect API key provided: {key}", "authentication_error", "invalid_api_key")


def overflow(wire):
    if wire == "anthropic":
        return error(wire, 400, "prompt is too long: 210000 tokens > 200000 maximum")
    return error(wire, 400, "Your messages resulted in too many tokens.", code="context_length_exceeded")


def server_error(wire):
    return error(wire, 500, "Internal server error.", "api_error")


class Invalid(Exception):
    """The real API would answer 400."""


def _require(condition, message):
    if not condition:
        raise Invalid(message)


def _check_calls(messages):
    """Each call is answered once, before anything else is said."""
    waiting, seen = set(), set()
    for message in messages:
        if message.role == "tool":
            _require(message.call_id in waiting, f"tool result {message.call_id} follows no call to it")
            waiting.remove(message.call_id)
            continue
        _require(not waiting, f"tool calls {sorted(waiting)} have no result immediately after")
        for call in message.calls:
            _require(call.id and call.id not in seen, "tool call ids must be unique")
            _require(
                re.fullmatch(r"[A-Za-z0-9_-]{1,64}", call.name), "a tool name does not match the pattern"
            )
            _require(call.arguments and call.parsed() is not None, "failed to parse tool call arguments")
            waiting.add(call.id)
            seen.add(call.id)
    _require(not waiting, f"tool calls {sorted(waiting)} have no result")


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


class _Chat:
    path = "/v1/chat/completions"

    def read(self, body):
        _require(body.get("tools") != [], "tools must not be empty")
        for message in body["messages"]:
            _require(message.get("content") is not None or message.get("tool_calls"), "content is null")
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


class _Anthropic:
    path = "/v1/messages"
    stops = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "refusal": "refusal"}

    def read(self, body):
        _require("max_tokens" in body, "max_tokens: field required")
        _require(body["messages"][0]["role"] == "user", "the first message must be the user's")
        _require(body["messages"][-1]["role"] == "user", "the last message must be the user's")
        messages = [Message("system", block["text"]) for block in self._blocks(body.get("system", []))]
        for turn in body["messages"]:
            blocks = self._blocks(turn["content"])
            _require(blocks and turn["role"] in ("user", "assistant"), "a message is empty or has no role")
            if turn["role"] == "assistant":
                _require(blocks[-1]["type"] not in THINKING, "the final block cannot be thinking")
                messages.append(decode_assistant(blocks))
            else:
                messages += map(self._user, blocks)
        tools = body.get("tools", [])
        return messages, [ToolSchema(t["name"], t["description"], t["input_schema"]) for t in tools]

    def _blocks(self, content):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for block in blocks:
            _require(block["type"] != "text" or block["text"].strip(), "text blocks must not be blank")
            if block["type"] == "tool_use":
                _require(isinstance(block["input"], dict), "tool_use.input must be an object")
                _require(
                    re.fullmatch(r"[A-Za-z0-9_-]+", block["id"]), "tool_use.id does not match the pattern"
                )
        return blocks

    def _user(self, block):
        if block["type"] == "text":
            return Message("user", block["text"])
        failed = block.get("is_error", False)
        _require(block["content"] or not failed, "content cannot be empty if is_error is true")
        return Message("tool", block["content"], call_id=block["tool_use_id"], error=failed)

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
            blocks += [self._use(call, call.parsed() or call.arguments) for call in message.calls]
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


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        length = int(self.headers["content-length"])
        content = self.rfile.read(length)
        if len(content) < length:  # the client was killed
            self.close_connection = True
            return
        sent = {name.lower(): value for name, value in self.headers.items()}
        status, headers, body = self.server.answer(self.path, sent, content)
        whole = isinstance(body, bytes)
        headers = ({"content-length": len(body)} if whole else {"connection": "close"}) | headers
        lines = [f"HTTP/1.1 {status} Stand-in", *(f"{name}: {value}" for name, value in headers.items())]
        head = "\r\n".join([*lines, "", ""]).encode() if status else b""
        self.close_connection = not (status and whole and int(headers["content-length"]) == len(body))
        self.wfile.write(head + body if whole else head)
        for piece in () if whole else body:
            self.wfile.write(piece)


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, handler, wire):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.handler, self.wire = handler, wire
        self.format = {"openai": _Chat, "anthropic": _Anthropic}[wire]()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.connections, self.crashes = [], [], []
        self.refused = []
        """Why each request that got the stand-in's own 400 got it."""

    def process_request(self, request, client_address):
        self.connections.append(request)
        super().process_request(request, client_address)

    def answer(self, path, headers, content):
        if path != self.format.path:
            return error(self.wire, 404, "Not found.", "not_found_error")
        try:
            request = Request(path, headers, json.loads(content.decode()))
            self.requests.append(request)
            json.dumps(request.body, ensure_ascii=False, allow_nan=False).encode()  # no NaN or lone surrogate
            _require(request.body["messages"], "messages must not be empty")
            request.messages, request.tools = self.format.read(request.body)
            _check_calls(request.messages)
        except (Invalid, ValueError, KeyError) as problem:
            self.refused.append(str(problem))
            return error(self.wire, 400, str(problem))
        try:
            outcome = self.handler(request.messages, request.tools)
            return self.format.write(outcome, request.body) if isinstance(outcome, Reply) else outcome
        except Exception as crash:
            self.crashes.append(crash)
            return server_error(self.wire)


@contextmanager
def serve(handler, wire="openai"):
    """Serve until the block ends. An exception in the handler is raised then, not lost in a thread."""
    with Server(handler, wire) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            for connection in server.connections:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
    if server.crashes:
        raise server.crashes[0]
