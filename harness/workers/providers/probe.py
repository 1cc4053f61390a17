"""One tiny request that shows whether a server passes tools to its model.

Some chat templates drop them without a word, and a study would then measure nothing. The prompt never
names the tool, so only a model that was shown the schema can call it.
"""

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


def judge(reply: Reply) -> str | None:
    """None if the tool was called; otherwise a warning for the user."""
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
