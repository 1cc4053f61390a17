"""One or two tiny requests before any cell, which show whether a server takes this study's requests.

A wrong key, setting or wire then stops the run at no cost in cells. And some chat templates drop tools without
a word, so that a study would measure nothing. The prompt never names the tool: only a model that was shown the
schema can call it.
"""

from collections.abc import Callable, Sequence

from harness.session.messages import Message, ToolSchema
from harness.session.model import Reply

MESSAGES = (Message("user", "Read the file notes.txt. Use your tool."),)
TOOLS = (
    ToolSchema(
        "read_file",
        "Read a file.",
        {
            "type": "object",
            "properties": {"path": {"type": "string", "description": "The file's path."}},
            "required": ["path"],
        },
    ),
)
Ask = Callable[[Sequence[Message], Sequence[ToolSchema]], Reply]


def probe(ask: Ask, system: str, *, tools: bool) -> str | None:
    """A warning for the user, if there is cause for one. Whatever `ask` raises means that the study cannot run."""
    opening = [Message("system", system), *MESSAGES] if system else list(MESSAGES)
    reply = ask(opening, TOOLS if tools else ())
    if not tools:
        silent = reply.stop == "length" and not reply.message.content.strip()
        return "the model used up max_output before it wrote anything; raise it" if silent else None
    if reply.message.calls:  # Servers refuse some things only in a history: a reply's reasoning, or a notice.
        results = [Message("tool", "It is empty.", call_id=call.id) for call in reply.message.calls]
        ask([*opening, reply.message, *results, Message("user", "Say that you are done.")], TOOLS)
    return tool_warning(reply)


def tool_warning(reply: Reply) -> str | None:
    """None if the tool was called."""
    name = TOOLS[0].name
    if any(call.name == name for call in reply.message.calls):
        return None
    if name in reply.message.content:
        return (
            "the model saw a test tool, but its call came back as plain text; turn on the server's "
            "tool-call parser (llama-server: --jinja; vLLM: --enable-auto-tool-choice --tool-call-parser)"
        )
    advice = "check that the model supports tools and that the server's chat template shows them"
    if reply.stop == "length":
        return f"the model used up max_output before it called a test tool; raise it, and {advice}"
    return f"the model did not call a test tool when asked to, so the server may be dropping tools; {advice}"
