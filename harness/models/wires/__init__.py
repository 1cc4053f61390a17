"""The wires: each is one way of putting a conversation into JSON, for the client and for the gateway.

A new one is a file, and a line here.
"""

from harness.errors import BadInput
from harness.models.wires.base import Wire
from harness.models.wires.chat import Chat
from harness.models.wires.messages import Messages
from harness.models.wires.ollama import Ollama
from harness.models.wires.responses import Responses
from harness.text import choices

WIRES: dict[str, type[Wire]] = {"chat": Chat, "responses": Responses, "messages": Messages, "ollama": Ollama}


def wire_named(name: str) -> type[Wire]:
    if name not in WIRES:
        raise BadInput(f"the profile's wire is {name}, which is no wire; {choices(name, WIRES)}")
    return WIRES[name]
