"""What a client of the gateway asks for, whichever wire it speaks, and how it is refused."""

from dataclasses import dataclass, replace

from harness.canonical import Json
from harness.session.envelope import Envelope
from harness.session.messages import Message, ToolSchema, after_system


@dataclass(frozen=True)
class Asked:
    """All that counts of a request. Its model and its output cap are never read."""

    messages: list[Message]
    """For embeddings, one user message for each text."""
    tools: list[ToolSchema]
    settings: Json
    """Those of `response_format`, `tool_choice`, `parallel_tool_calls` and `dimensions` that it gave, in the
    words of chat completions."""
    embedding: bool = False
    envelope: Envelope | None = None
    aside: bool = False
    """Whether it is known to stand outside the client's conversation, as a sub-agent's request does."""

    def translated(self) -> "Asked":
        """Without all that only its own wire can carry."""
        messages = [replace(message, reasoning=()) for message in self.messages]
        if (
            self.envelope and self.envelope.wire != "chat"
        ):  # Many chat templates refuse a late system message.
            for at in range(after_system(messages), len(messages)):
                if messages[at].role == "system":
                    messages[at] = replace(messages[at], role="user")
        return replace(self, messages=messages, envelope=None)


@dataclass(frozen=True)
class Refusal:
    message: str
    status: int = 400
    code: str = "invalid_request"
    """OpenAI's word for it."""


OVERFLOW = Refusal("Your input exceeds the context window of this model.", code="context_length_exceeded")


class Unacceptable(Exception):
    """A request that the gateway refuses by itself."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.refusal = Refusal(message, status)
