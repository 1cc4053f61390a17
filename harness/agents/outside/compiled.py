"""What the presets for Codex and Claude Code share: each is one pinned binary, which npm installs behind a launcher."""

from functools import cached_property
from typing import Annotated, ClassVar

from pydantic import Field, JsonValue

from harness.agents.outside.agent import CommandAgent
from harness.agents.outside.options import AgentOptions
from harness.agents.outside.programs import Program, file_sha256
from harness.canonical import Json
from harness.errors import Refused


class CompiledOptions(AgentOptions):
    idle_seconds: Annotated[float, Field(gt=0, le=86_400)] = 900.0
    """The longest that it may go without calling the model. Its own commands may take ten minutes."""
    pass_through: bool = True
    context_files: bool = True
    """Let it read the work tree's own instructions and skills."""
    settings: dict[str, JsonValue] = {}
    """More of its own settings."""


class CompiledAgent(CommandAgent):
    """The binary is run directly, so what the lock binds is what runs, and Node is not needed."""

    title: ClassVar[str]
    package: ClassVar[str]
    binary: ClassVar[str]
    """A pattern for it, within the dependency that npm installs for this kind of machine."""

    @property
    def remedy(self) -> str:  # type: ignore[override]
        return f"run `npm install --global {self.package}@{self.options.version}`"

    @cached_property
    def installed(self) -> list[Program]:
        program = Program.find(self.spec.command[0], self.remedy).binary(self.binary)
        if not program.is_binary:
            raise Refused(
                f"{program.file} is a script, and {self.title}'s binary is not beside it; {self.remedy}"
            )
        return [program]

    @cached_property
    def identity(self) -> Json:
        (program,), version = self.installed, self.options.version
        said = self.printed_by([program.name, "--version"])
        if version not in said.split():
            raise Refused(
                f"the protocol pins {self.title} {version}, but {program.file} is {said!r}; {self.remedy}"
            )
        return {"version": version, "sha256": file_sha256(program.file)}


def as_template(text: str) -> str:
    """A template that has no blanks."""
    return text.replace("$", "$$")
