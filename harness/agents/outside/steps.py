"""A process's requests and exit as JSON, for the cell's recording. Each message is written down once."""

import json
from collections.abc import Hashable
from dataclasses import asdict, replace

from harness.agents.outside.process import Exit
from harness.canonical import Json, canonical
from harness.models.gateway import Asked
from harness.session.envelope import Envelope
from harness.session.messages import Call, Message, ToolSchema
from harness.session.sandbox import patch


class Steps:
    """One session's recording. A request lists new messages, and runs `[start, stop]` of earlier ones."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._messages: list[Message] = []
        self._tools: list[ToolSchema] = []
        self._envelope = Envelope()

    def write(self, request: Asked) -> Json:
        items: list[Json | list[int]] = []
        for message in request.messages:
            if (number := self._numbers.get(_identity(message))) is None:
                items.append(_written(message))
            elif items and isinstance(last := items[-1], list) and last[1] == number:
                last[1] += 1
            else:
                items.append([number, number + 1])
        # As text, since canonical JSON would reorder each tool's arguments, and a format's fields.
        tools = json.dumps([tool.as_json() for tool in request.tools]) if request.tools else None
        step = {"messages": items, "tools": "same" if tools and request.tools == self._tools else tools}
        more = {
            "settings": request.settings and json.dumps(request.settings),
            "envelope": request.envelope and json.dumps(request.envelope.since(self._envelope)),
            "aside": request.aside,
        }
        return step | {name: value for name, value in more.items() if value}

    def read(self, step: Json) -> Asked:
        messages = []
        for item in step["messages"]:
            if isinstance(item, list):
                messages += self._messages[item[0] : item[1]]
                continue
            messages.append(message := _read(item))
            self._numbers[_identity(message)] = len(self._messages)
            self._messages.append(message)
        if step["tools"] and step["tools"] != "same":
            self._tools = [ToolSchema(**tool) for tool in json.loads(step["tools"])]
        envelope = None
        if "envelope" in step:
            envelope = self._envelope = self._envelope.after(json.loads(step["envelope"]))
        tools, settings = self._tools if step["tools"] else [], json.loads(step.get("settings", "{}"))
        return Asked(messages, tools, settings, envelope=envelope, aside=step.get("aside", False))


def _identity(message: Message) -> Hashable:
    return (replace(message, reasoning=()), canonical(message.reasoning)) if message.reasoning else message


def _written(message: Message) -> Json:
    calls = [asdict(call) for call in message.calls]
    fields = {"role": message.role, "content": message.content, "calls": calls, "call_id": message.call_id}
    more = {"error": message.error, "reasoning": message.reasoning}
    return fields | {name: value for name, value in more.items() if value}


def _read(item: Json) -> Message:
    calls, reasoning = tuple(Call(**call) for call in item["calls"]), tuple(item.get("reasoning", ()))
    return Message(item["role"], item["content"], calls, item["call_id"], item.get("error", False), reasoning)


def write_exit(exit: Exit, before: dict[str, bytes]) -> Json:
    output = "" if exit.code == 0 and not exit.trouble else exit.output
    changes = patch(before, exit.files)
    return {"code": exit.code, "trouble": exit.trouble, "output": output, "changes": changes}
