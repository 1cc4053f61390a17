"""A Model that embeds each message's text, through a provider's OpenAI-compatible route."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from harness.canonical import Json
from harness.models.endpoints import Endpoint
from harness.models.failures import failure
from harness.models.service import BASE_BYTES, Service, json_body
from harness.models.transport import Response
from harness.models.untrusted import obj, objects
from harness.models.wires import outcomes
from harness.models.wires.base import as_text, bearer, with_extra_body
from harness.protocol.worker import Profile
from harness.session.messages import Message, ToolSchema
from harness.session.model import Fault, Reply

BYTES_PER_VECTOR = 1 << 18
"""Room for 8,192 numbers, each on an indented line of its own."""
LARGEST_NUMBER = 3e38
"""The gateway passes vectors on as 32-bit floats."""


class Embedder:
    def __init__(self, profile: Profile, endpoint: Endpoint, key: str) -> None:
        self._fields = with_extra_body(
            {"model": profile.name, "encoding_format": "float"}, profile.extra_body
        )
        self._service = Service(profile, endpoint, key, bearer)

    def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        return self.complete_with(messages, tools, {})

    def complete_with(
        self, messages: Sequence[Message], tools: Sequence[ToolSchema], settings: Json
    ) -> Reply:
        body = self._fields | {"input": [message.content for message in messages]}
        if "dimensions" in settings:
            body["dimensions"] = settings["dimensions"]
        max_bytes = BASE_BYTES + BYTES_PER_VECTOR * len(messages)
        return self._service.call(as_text(body), max_bytes, partial(self._read, len(messages)))

    def close(self) -> None:
        self._service.close()

    def _read(self, count: int, response: Response) -> Reply:
        raw = response.text
        body = json_body(raw)
        if failed := failure(response.status, body, raw):
            raise self._service.fault(failed, response)
        vectors = _in_input_order(objects(body.get("data")))
        if len(vectors) != count:
            raise Fault(
                "transient", f"the server sent {len(vectors)} vectors for {count} texts", billable=True
            )
        if not all(map(_is_vector, vectors)) or len(set(map(len, vectors))) > 1:
            detail = "the server's vectors are not lists of finite numbers, all of one length"
            raise Fault("transient", detail, billable=True)
        tokens = outcomes.optional(obj(body.get("usage")), "prompt_tokens", "total_tokens")
        reply = outcomes.finished(
            Message("assistant", ""), "stop", outcomes.believed(tokens, 0, 0, 0, 0), body
        )
        return replace(reply, vectors=vectors)


def _in_input_order(items: list[Json]) -> list[Any]:
    """Gemini leaves out an index of 0, and some servers leave out all of them."""
    indices = [item.get("index") or 0 for item in items]
    if not any(indices):
        return [item.get("embedding") for item in items]
    if not all(type(index) is int for index in indices) or sorted(indices) != list(range(len(items))):
        raise Fault("transient", "the server's vectors are not numbered as the texts were", billable=True)
    return [item.get("embedding") for item in sorted(items, key=lambda item: item.get("index") or 0)]


def _is_vector(value: Any) -> bool:
    if not (isinstance(value, list) and value):
        return False
    return all(type(number) in (int, float) and abs(number) <= LARGEST_NUMBER for number in value)
