"""A process's requests and exit as JSON, for the cell's recording. Each message is written down once."""

import json
from dataclasses import asdict

from harness.agents.outside.process import Exit
from harness.canonical import Json
from harness.models.gateway import Asked
from harness.session.messages import Call, Message, ToolSchema
from harness.session.sandbox import patch


class Steps:
    """One session's recording. A request lists new messages, and runs `[start, stop]` of earlier ones."""

    def __init__(self) -> None:
        self._numbers: dict[Message, int] = {}
        self._messages: list[Message] = []
        self._tools: list[ToolSchema] = []

    def write(self, request: Asked) -> Json:
        items: list[Json | list[int]] = []
        for message in request.messages:
            if (number := self._numbers.get(message)) is None:
                calls = [asdict(call) for call in message.calls]
                fields = {"content": message.content, "calls": calls, "call_id": message.call_id}
                items.append({"role": message.role, **fields})
            elif items and isinstance(last := items[-1], list) and last[1] == number:
                last[1] += 1
            else:
                items.append([number, number + 1])
        # As text, since canonical JSON would reorder each tool's arguments, and a format's fields.
        tools = json.dumps([tool.as_json() for tool in request.tools]) if request.tools else None
        step = {"messages": items, "tools": "same" if tools and request.tools == self._tools else tools}
        return step | ({"settings": json.dumps(request.settings)} if request.settings else {})

    def read(self, step: Json) -> Asked:
        messages = []
        for item in step["messages"]:
            if isinstance(item, list):
                messages += self._messages[item[0] : item[1]]
                continue
            calls = tuple(Call(**call) for call in item["calls"])
            messages.append(message := Message(item["role"], item["content"], calls, item["call_id"]))
            self._numbers[message] = len(self._messages)
            self._messages.append(message)
        if step["tools"] and step["tools"] != "same":
            self._tools = [ToolSchema(**tool) for tool in json.loads(step["tools"])]
        return Asked(messages, self._tools if step["tools"] else [], json.loads(step.get("settings", "{}")))


def write_exit(exit: Exit, before: dict[str, bytes]) -> Json:
    output = "" if exit.code == 0 and not exit.trouble else exit.output
    changes = patch(before, exit.files)
    return {"code": exit.code, "trouble": exit.trouble, "output": output, "changes": changes}
