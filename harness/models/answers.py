"""A reply as the gateway sends it, in the form that the request's body asked for."""

import base64
import struct
from collections.abc import Sequence
from dataclasses import replace

from harness.canonical import Json
from harness.models.untrusted import obj
from harness.models.wires import chat
from harness.session.model import Reply

MODEL = "worker"
"""The only model name that a client is told, so that its prompts are the same whichever model answers."""


def completion(reply: Reply, body: Json) -> Json | list[Json]:
    """A list is a stream. A reply is metered and logged before the client sees it, so that comes all at once."""
    whole = chat.encode_reply(replace(reply, message=replace(reply.message, reasoning=()), served=MODEL))
    if not body.get("stream"):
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
    if obj(body.get("stream_options")).get("include_usage"):
        chunks.append(chunk | {"choices": [], "usage": whole["usage"]})
    return chunks


def embeddings(reply: Reply, body: Json) -> Json:
    encode = _packed if body.get("encoding_format") == "base64" else list
    data = [
        {"object": "embedding", "index": index, "embedding": encode(vector)}
        for index, vector in enumerate(reply.vectors)
    ]
    tokens = reply.usage.tokens if reply.usage else 0
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return {"object": "list", "data": data, "model": MODEL, "usage": usage}


def _packed(vector: Sequence[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
