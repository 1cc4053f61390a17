"""The gateway's side of a wire: it reads one request, and writes the answer. This is what all wires share."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, ClassVar

from harness.canonical import Json
from harness.models.asked import Asked, Refusal, Unacceptable
from harness.models.untrusted import obj, objects, text
from harness.models.wires.forms import TEXT_TYPES, joined, others
from harness.session.envelope import Envelope
from harness.session.messages import Message, ToolSchema
from harness.session.model import Reply

MODEL = "worker"
"""The model's name in every answer, so that a client's prompts are the same whichever model answers."""


class Served:
    wire: ClassVar[str]
    passed_fields: ClassVar[Collection[str]] = ()
    """The fields that may reach a provider. Others could change the price, or what the model reads or can reach."""

    def __init__(self, body: Json, headers: Mapping[str, str]) -> None:
        """`headers` has their names in lower case."""
        self.body, self.headers = body, headers
        self.unsupported: list[str] = []
        """Why `read` left each thing out. A client that could do without it is refused instead."""
        self._messages: list[Message] = []
        self._tools: list[ToolSchema] = []
        self._message_forms: Json = {}
        self._tool_forms: Json = {}

    def read(self) -> Asked:
        raise NotImplementedError

    def answer(self, reply: Reply) -> Json | str:
        """A body, or the text of a stream. A reply is metered and logged first, so a stream comes all at once."""
        raise NotImplementedError

    @staticmethod
    def refusal(refusal: Refusal) -> Json:
        """In OpenAI's words."""
        kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
        return {"error": {"message": refusal.message, "type": kind, "param": None, "code": refusal.code}}

    def add(self, message: Message, form: Json) -> None:
        if form:
            self._message_forms[str(len(self._messages))] = form
        self._messages.append(message)

    def offer(self, tool: ToolSchema, form: Json) -> None:
        self._tool_forms[tool.name] = form
        self._tools.append(tool)

    def leave_out_tool(self) -> None:
        self.unsupported.append(
            "the gateway takes only functions as tools; list each in `tools`, with its schema"
        )

    def leave_out_part(self, kind: Any) -> None:
        self.unsupported.append(
            f"the gateway takes only text, and a message holds a part of type {str(kind)[:40]}"
        )

    def text_parts(self, content: Any) -> list[Json]:
        parts = []
        for part in objects(content):
            kind = part.get("type") or "text"
            if kind == "refusal":
                parts.append({"type": "text", "text": text(part.get("refusal"))})
            elif kind in TEXT_TYPES:
                parts.append(part | {"text": text(part.get("text"))})
            else:
                self.leave_out_part(kind)
        return parts

    def one_text(self, content: Any) -> tuple[str, Json]:
        """Content that becomes one message, and the part of its form from which `forms.parted` restores it."""
        return joined(self.text_parts(content)) if isinstance(content, list) else (text(content), {})

    def valid(self, settings: Json) -> Json:
        """Those of some settings, in the words of chat completions, that are given and make sense."""
        kept = {}
        for name, value in settings.items():
            is_valid, expected = _SETTINGS[name]
            if value is not None and is_valid(value):
                kept[name] = value
            elif value is not None:
                self.unsupported.append(f"{name} must be {expected}")
        return kept

    def asked(self, settings: Json, *, headers: Json | None = None, aside: bool = False) -> Asked:
        """What has been read."""
        if not self._messages:
            raise Unacceptable(next(iter(self.unsupported), "the body must be a JSON object with messages"))
        valid = self.valid(settings)
        invalid = settings.keys() - valid.keys()
        unread = [name for name in self.body if name not in self.passed_fields]
        fields = others(self.body, [*unread, *(name for name in invalid if settings[name] is not None)])
        envelope = Envelope(self.wire, fields, headers or {}, self._tool_forms, self._message_forms)
        return Asked(self._messages, self._tools, valid, envelope=envelope, aside=aside)


def named_events(events: Iterable[Json]) -> str:
    """A stream in which each event is named after its type."""
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def one_function(name: Any) -> Json:
    """The `tool_choice` of chat completions that names it."""
    return {"type": "function", "function": {"name": name}}


def _is_format(value: Any) -> bool:
    if obj(value).get("type") == "json_schema":
        return isinstance(obj(value.get("json_schema")).get("schema"), dict)
    return obj(value).get("type") in ("text", "json_object")


def _is_tool_choice(value: Any) -> bool:
    if obj(value).get("type") == "function":
        return bool(text(obj(value.get("function")).get("name")))
    return value in ("none", "auto", "required")


_SETTINGS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "response_format": (_is_format, "of type text, json_object, or json_schema with a schema"),
    "tool_choice": (_is_tool_choice, "none, auto, required, or one function by name"),
    "parallel_tool_calls": (lambda value: isinstance(value, bool), "true or false"),
    "dimensions": (lambda value: type(value) is int and value > 0, "a whole number above 0"),
}
