"""Ollama's own chat wire. Unlike its OpenAI-compatible route, it can be told never to cut a prompt."""

from collections.abc import Sequence

from harness.canonical import Json
from harness.errors import BadInput
from harness.models.untrusted import obj, text
from harness.models.wires import chat, outcomes
from harness.models.wires.base import Wire, as_text, chosen_tool, format_type, json_schema, sendable
from harness.session.messages import Message, ToolSchema
from harness.session.model import Reply


class Ollama(Wire):
    route = "/api/chat"

    def own_settings(self) -> Json:
        profile = self.profile
        if "num_predict" in obj(profile.extra_body.get("options")):
            raise BadInput("the profile's extra_body sets options.num_predict; remove it, and set max_output")
        own: Json = {"stream": False, "truncate": False, "shift": False}
        if effort := profile.reasoning_effort:
            own["think"] = False if effort == "none" else effort
        return own | {"options": {"num_predict": profile.max_output, **self.sampling()}}

    def steered(self, fields: Json, asked: Json) -> Json:
        match format_type(asked):
            case "json_schema":
                return fields | {"format": json_schema(asked).get("schema")}
            case "json_object":
                return fields | {"format": "json"}
            case "text":
                return {name: value for name, value in fields.items() if name != "format"}
        return fields

    def unenforced(self, asked: Json) -> list[str]:
        """Ollama cannot be made to call a tool, or to call only one."""
        wanted = {
            "tool_choice": asked.get("tool_choice", "auto") not in ("auto", "none"),
            "parallel_tool_calls": asked.get("parallel_tool_calls") is False,
        }
        return [name for name, is_wanted in wanted.items() if is_wanted]

    def request(self, messages: Sequence[Message], tools: Sequence[ToolSchema], asked: Json) -> str:
        tools = _allowed(tools, asked)
        names = {call.id: call.name for message in messages for call in message.calls}
        encoded = [_encode(sendable(message), names) for message in self.laid_out(messages)]
        offered = {"tools": [chat.encode_tool(tool) for tool in tools]} if tools else {}
        return as_text(self.settings(tools, asked) | {"messages": encoded} | offered)

    def reply(self, body: Json) -> Reply | None:
        if body.get("done") is not True or not isinstance(body.get("message"), dict):
            return None
        message = chat.decode_message(body["message"] | {"role": "assistant"})
        usage = outcomes.believed(body.get("prompt_eval_count"), 0, 0, body.get("eval_count", 0), 0)
        return outcomes.finished(message, text(body.get("done_reason")), usage, body)


def _allowed(tools: Sequence[ToolSchema], asked: Json) -> Sequence[ToolSchema]:
    """The API has no `tool_choice`, so a tool that may not be called is not offered."""
    if name := chosen_tool(asked):
        return [tool for tool in tools if tool.name == name]
    return () if asked.get("tool_choice") == "none" else tools


def _encode(message: Message, names: dict[str, str]) -> Json:
    """As on chat completions, but a call's arguments are an object, and a result names its tool."""
    fields = chat.encode_message(message)
    fields["content"] = message.content
    for call, encoded in zip(message.calls, fields.get("tool_calls", ()), strict=True):
        encoded["function"]["arguments"] = call.parsed()
    if message.call_id in names:
        fields["tool_name"] = names[message.call_id]
    return fields
