"""The options of the `command` agent, some of which its presets share."""

from typing import Annotated

from pydantic import AfterValidator, Field

from harness.protocol.base import Spec, added, blanks
from harness.session.workspace import PlainPath

_BLANKS = ("url", "key", "model", "home", "prompt", "system", "system_json", "context_window", "max_output")
Filled = Annotated[str, blanks(*_BLANKS)]
Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]


def _starts_with_a_program(command: list[str]) -> list[str]:
    if not command or not command[0] or set(command[0]) & set("/$"):
        raise ValueError("it must begin with the name of a program on PATH, as in [python3, $home/agent.py]")
    return command


class AgentOptions(Spec):
    """What `command` and its presets have in common."""

    replaces: list[str] = ["read", "list", "grep", "write", "edit", "bash"]
    """The workload's tools that give way to the agent's own. The gateway answers the rest."""
    idle_seconds: Annotated[float, Field(gt=0, le=86_400)] = 300.0
    """The longest that it may go without calling the model."""
    bind_prompt: bool = True
    """Have the lock bind its system prompt. Turn this off if that holds the date, or the like."""
    pass_through: bool = added(False)
    """Send a provider that speaks the agent's wire each request as the agent wrote it, and not rebuilt."""


class OwnMemory(Spec):
    """How to switch on an agent's own memory, for an arm that has the `agent_memory` channel."""

    folder: PlainPath
    """Where in its HOME it keeps that, and nothing else."""
    environment: dict[Name, Filled] = {}
    """Variables that are set over its others."""


class CommandOptions(AgentOptions):
    command: Annotated[list[Filled], AfterValidator(_starts_with_a_program)]
    needs: list[Name] = []
    """More programs on PATH that it runs, such as its interpreter."""
    version: Annotated[list[str], AfterValidator(_starts_with_a_program)] | None = None
    """A command whose output the lock binds, in place of the program's digest."""
    environment: dict[Name, Filled] = {}
    files: dict[PlainPath, str] = {}
    """Put in its HOME as they are."""
    templates: dict[PlainPath, Filled] = {}
    """Put in its HOME with their blanks filled in."""
    extension: list[Annotated[str, blanks("path")]] | None = None
    """Arguments that load the extension at `$path`."""
    resumes: bool = False
    """Whether it carries on its conversation when run again in the same HOME. If not, the gateway does."""
    side_calls: list[Annotated[str, Field(min_length=1)]] = added([])
    """How the last message begins in a request that is outside its conversation, though it offers tools."""
    tidies_calls: bool = added(False)
    """Whether it stores a reply's calls with their arguments tidied. That is then no edit of the context."""
    memory: OwnMemory | None = added(None)
