"""What a wire must do, and the parts of that which are the same on every wire."""

import json
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from harness.canonical import Json
from harness.errors import BadInput
from harness.models.providers import PROVIDERS
from harness.models.untrusted import obj
from harness.models.wires.carried import with_inline_reasoning
from harness.models.wires.forms import overruled
from harness.models.wires.served import Served
from harness.protocol.worker import Profile
from harness.session.envelope import Envelope
from harness.session.messages import Call, Message, ToolSchema
from harness.session.model import Reply

_RESERVED = re.compile(
    r"models?|fallbacks|messages|input|system|instructions|tools|functions"  # what is asked, and of whom
    r"|stream(_options)?|background|previous_response_id|conversation"  # how the reply comes
    r"|max_(\w+_)?tokens|(n|num)_predict"  # each server's names for the cap
    r"|n|n_cmpl|best_of|use_beam_search",  # more than one reply
    re.IGNORECASE,
)
_NEED_TOOLS = ("tool_choice", "parallel_tool_calls")
_ONLY_PYTHON_PARSES = re.compile(r"\\u[dD]|NaN|Infinity")

as_text = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Wire:
    route: ClassVar[str]
    """The end of the path that requests are posted to."""
    call_id: ClassVar[re.Pattern[str]] = re.compile(r"[!-~]+")
    """The call ids that the API takes back."""
    served: ClassVar[type[Served] | None] = None
    """The gateway's side, if agents may speak this wire."""

    def __init__(self, profile: Profile, host: str) -> None:
        self.profile, self.host = profile, host
        self.always_join = True
        """Whether user or system messages in a row become one before any server has refused them."""
        self.strict_roles = False
        """Set once the server has asked for roles that alternate. A user message then joins a tool result too."""
        extra_body = PROVIDERS[profile.provider].defaults | profile.extra_body
        self._settings = with_extra_body({"model": profile.name, **self.own_settings()}, extra_body)

    def own_settings(self) -> Json:
        """The profile's cap, sampling and reasoning effort, in this wire's words."""
        raise NotImplementedError

    def steered(self, fields: Json, asked: Json) -> Json:
        """The profile's fields, overruled by one request's settings in this wire's words."""
        raise NotImplementedError

    def unenforced(self, asked: Json) -> list[str]:
        """The settings that the API has no way to hold a model to."""
        return []

    def instructed(self, messages: Sequence[Message], asked: Json) -> Sequence[Message]:
        """The messages, with words in place of any setting that can only be asked for in words."""
        return messages

    def headers(self, key: str) -> dict[str, str]:
        return bearer(key)

    def request(self, messages: Sequence[Message], tools: Sequence[ToolSchema], asked: Json) -> str:
        """The body, as JSON text. `asked` is this request's own settings, as chat completions has them."""
        raise NotImplementedError

    def passed(self, messages: Sequence[Message], tools: Sequence[ToolSchema], envelope: Envelope) -> Json:
        """The body, as the agent that sent the envelope would have written it. A wire that is `served` has this."""
        raise NotImplementedError

    def passed_fields(self, tools: Sequence[ToolSchema], envelope: Envelope) -> Json:
        """The agent's fields and the profile's."""
        fields = overruled(envelope.fields, self._settings)
        return {name: value for name, value in fields.items() if tools or name not in _NEED_TOOLS}

    def assemble(self, events: list[str]) -> Json:
        """The body that a stream stands for: a reply, an error, or `{}` if the stream broke off."""
        return {}

    def reply(self, body: Json) -> Reply | None:
        """None if the body holds no reply. Raises `Fault` if it says that the server failed part of the way."""
        raise NotImplementedError

    def bound(self, reply: Message, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Message:
        """The reply, with whatever must be remembered of the request that it answers."""
        return reply

    def settings(self, tools: Sequence[ToolSchema], asked: Json) -> Json:
        """A request's fields, less those that servers refuse when no tool is offered."""
        fields = self.steered(self._settings, asked)
        return {name: value for name, value in fields.items() if tools or name not in _NEED_TOOLS}

    def laid_out(self, messages: Sequence[Message]) -> list[Message]:
        """User or system messages in a row become one, since many chat templates refuse them."""
        joins = set()
        if self.always_join or self.strict_roles:
            joins |= {("system", "system"), ("user", "user")}
        if self.strict_roles:
            joins.add(("tool", "user"))
        joined: list[Message] = []
        for message in results_first(messages):
            if joined and (joined[-1].role, message.role) in joins:
                joined[-1] = replace(joined[-1], content=f"{joined[-1].content}\n\n{message.content}")
            else:
                joined.append(message)
        return joined

    def sampling(self) -> Json:
        given = {"temperature": self.profile.temperature, "top_p": self.profile.top_p}
        return {name: value for name, value in given.items() if value is not None}


def format_type(asked: Json) -> str | None:
    """`text`, `json_object` or `json_schema`, or None if the request names no format."""
    return obj(asked.get("response_format")).get("type")


def json_schema(asked: Json) -> Json:
    """The format's `name`, `schema` and so on."""
    return obj(asked["response_format"].get("json_schema"))


def chosen_tool(asked: Json) -> str | None:
    """The one tool that `tool_choice` names, if it does."""
    return obj(obj(asked.get("tool_choice")).get("function")).get("name")


def bearer(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def with_extra_body(own: Json, extra_body: Json) -> Json:
    """`extra_body` may add to the harness's fields, but never change or get round them."""
    fields = dict(own)
    for name, value in extra_body.items():
        ours = fields.get(name)
        joins = isinstance(ours, dict) and isinstance(value, dict) and not ours.keys() & value.keys()
        if _RESERVED.fullmatch(name) or (name in fields and not joins):
            raise BadInput(
                f"the profile's extra_body sets {name!r}, which the harness controls; remove it "
                "(the cap is max_output, and every request asks one model for one reply)"
            )
        fields[name] = obj(ours) | obj(value) if joins else value
    return fields


class Encoder(threading.local):
    """Writes a list as JSON. Each request repeats its thread's last one, so only new items are encoded."""

    def __init__(self, encode: Callable[[Any], Json]) -> None:
        self._encode = encode
        self._last: dict[int, tuple[object, str]] = {}
        """By identity. Holding each item keeps its id from being used again."""

    def __call__(self, items: Sequence[object]) -> str:
        known = [self._last.get(id(item)) or (item, as_text(self._encode(item))) for item in items]
        self._last = dict(zip(map(id, items), known, strict=True))
        return f"[{','.join([text for _, text in known])}]"


def results_first(messages: Sequence[Message]) -> list[Message]:
    """Every API wants tool results straight after their calls, so a notice among them moves behind them."""
    ordered: list[Message] = []
    slot = 0
    for message in messages:
        if message.role == "tool" and slot:
            ordered.insert(slot, message)
            slot += 1
        else:
            ordered.append(message)
            if message.role == "assistant":
                slot = len(ordered)
    return ordered


def sendable(message: Message) -> Message:
    """A reply as it goes back. Servers parse the calls in a history, and fail on any that they cannot."""
    if message.role != "assistant":
        return message
    calls = tuple(Call(call.id, _tool_name(call.name), _parsable(call)) for call in message.calls)
    return replace(with_inline_reasoning(message), calls=calls)


def _tool_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name[:64]) or "_"


def _parsable(call: Call) -> str:
    parsed = call.parsed()
    if not parsed or _ONLY_PYTHON_PARSES.search(call.arguments):
        return json.dumps(parsed or {}, ensure_ascii=False)
    return call.arguments.strip()


def argument_text(value: Any) -> str:
    """Arguments as text, whether they came as text, as a value or not at all."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
