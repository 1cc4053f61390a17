"""What a client of the gateway asks for, read from a request to OpenAI's API."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from harness.canonical import Json
from harness.models.untrusted import Scrubber, load, obj, objects, text
from harness.models.wires import chat
from harness.session.messages import Message, ToolSchema, storable

MAX_DEPTH = 48


@dataclass(frozen=True)
class Asked:
    """All that counts of a request. Its model, output cap and sampling settings are never read."""

    messages: list[Message]
    """For embeddings, one user message for each text."""
    tools: list[ToolSchema]
    settings: Json
    """Those of `response_format`, `tool_choice`, `parallel_tool_calls` and `dimensions` that it gave."""
    embedding: bool = False


@dataclass(frozen=True)
class Refusal:
    message: str
    status: int = 400
    code: str = "invalid_request"


class Unacceptable(Exception):
    """A request that the gateway refuses by itself."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.refusal = Refusal(message, status)


def read_body(content: bytes) -> Json:
    body = load(content.decode(errors="replace"))
    if not (isinstance(body, dict) and storable(body, depth=MAX_DEPTH)):
        raise Unacceptable(
            f"the body must be a JSON object, with finite numbers and at most {MAX_DEPTH} levels"
        )
    return obj(Scrubber("")(body))


def read_chat(body: Json) -> Asked:
    messages, tools = objects(body.get("messages")), objects(body.get("tools"))
    if not messages:
        raise Unacceptable("the body must be a JSON object with messages")
    if body.get("n") not in (None, 1):
        raise Unacceptable(
            "the gateway gives one reply for each request; leave out n, and ask again for more"
        )
    if body.get("functions") or any(tool.get("type", "function") != "function" for tool in tools):
        raise Unacceptable(
            "the gateway takes only functions as tools; list them in `tools`, with type function"
        )
    settings = _settings(body, "response_format", "tool_choice", "parallel_tool_calls")
    return Asked(list(map(_message, messages)), list(map(chat.decode_tool, tools)), settings)


def less_the_unsupported(body: Json) -> Json:
    """A request without whatever `read_chat` would refuse."""
    passed_over = [
        "n",
        "functions",
        *(name for name, (fits, _) in _SETTINGS.items() if not fits(body.get(name))),
    ]
    messages = [
        each | {"content": [part for part in objects(each["content"]) if part.get("type", "text") == "text"]}
        if isinstance(each.get("content"), list)
        else each
        for each in objects(body.get("messages"))
    ]
    tools = [each for each in objects(body.get("tools")) if each.get("type", "function") == "function"]
    return {name: value for name, value in body.items() if name not in passed_over} | {
        "messages": messages,
        "tools": tools,
    }


def read_embeddings(body: Json) -> Asked:
    given = body.get("input")
    texts = given if isinstance(given, list) else [given]
    if any(isinstance(each, int | list) for each in texts):
        raise Unacceptable(
            "the gateway embeds texts, not token ids; send the texts "
            "(in LangChain, set check_embedding_ctx_length=False)"
        )
    if not texts or not all(isinstance(each, str) for each in texts):
        raise Unacceptable("input must be a text, or a list of one or more texts")
    if body.get("encoding_format") not in (None, "float", "base64"):
        raise Unacceptable("encoding_format must be float or base64")
    return Asked(
        [Message("user", text(each)) for each in texts], [], _settings(body, "dimensions"), embedding=True
    )


def _message(fields: Json) -> Message:
    if isinstance(fields.get("content"), list):
        fields = fields | {"content": "\n".join(map(_text_of_part, objects(fields["content"])))}
    return replace(chat.decode_message(fields), reasoning=())


def _text_of_part(part: Json) -> str:
    kind = text(part.get("type")) or "text"
    if kind not in ("text", "refusal"):
        raise Unacceptable(f"the gateway takes only text, and a message holds a part of type {kind[:40]}")
    return text(part.get(kind))


def _settings(body: Json, *names: str) -> Json:
    settings = {name: body[name] for name in names if body.get(name) is not None}
    for name, value in settings.items():
        is_valid, expected = _SETTINGS[name]
        if not is_valid(value):
            raise Unacceptable(f"{name} must be {expected}")
    return settings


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
