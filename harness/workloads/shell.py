"""The `bash` tool: one command at a time, in the sandbox, over a workspace."""

from typing import Annotated

from pydantic import Field

from harness.canonical import Json
from harness.protocol.base import Spec
from harness.session.cell import Cell
from harness.session.sandbox import SandboxError, Stream, apply_patch, on_disk, patch
from harness.session.tools import Toolbox, ToolError, tool
from harness.session.workspace import ROOT, Workspace

MAX_COMMAND_BYTES = 100_000
MAX_NAMED = 10


class ShellOptions(Spec):
    command_seconds: Annotated[float, Field(gt=0, le=3600)] = 60.0
    command_output: Annotated[int, Field(ge=200, le=2**20)] = 16_000
    """How many bytes of a command's output the worker sees."""


class Shell(Toolbox):
    options: ShellOptions
    wording = {
        "bad_command": "A command may hold at most {limit} bytes, and no NUL.",
        "cut": "[cut here: the whole output had {size} bytes]",
        "not_text": "[bytes that are not UTF-8 are shown as \ufffd]",
        "status": "[exit status {code}]",
        "timed_out": "[stopped after {seconds:g} seconds]",
        "left_out": "[not kept, being no regular file or past the size limits: {paths}]",
        "silent": "[no output]",
    }

    def __init__(
        self, options: ShellOptions, cell: Cell | None = None, workspace: Workspace | None = None
    ) -> None:
        super().__init__(options, "shell")
        self._cell, self._workspace = cell, workspace or Workspace({})

    @tool(
        "Run a bash command in the repository's root, with no network. Only regular files in the repository "
        "last until the next command: empty folders, links and processes do not.",
        command="The command",
    )
    def bash(self, command: str) -> str:
        command = command.encode(errors="replace").decode()
        if "\0" in command or len(command.encode()) > MAX_COMMAND_BYTES:
            raise ToolError(self.say("bad_command", limit=MAX_COMMAND_BYTES))
        assert self._cell is not None, "a shell without a cell only shows its schema"
        cell = self._cell
        result = cell.recorded("bash", {"command": command}, lambda: self._run(cell, command))
        apply_patch(result["changes"], self._workspace)
        return str(result["output"])

    def _run(self, cell: Cell, command: str) -> Json:
        options, before = self.options, self._workspace.files
        with on_disk(self._workspace) as tree:
            line = ["/bin/sh", "-c", 'exec bash -c "$1" 2>&1', "sh", command]
            ran = cell.sandbox.run(
                line,
                tree.root,
                seconds=options.command_seconds,
                output=options.command_output,
                surroundings=tree.surroundings,
            )
            if cell.sandbox.isolated and not tree.root.is_dir():
                raise SandboxError("the work tree was removed from outside the sandbox")
            after, left_out = tree.check_in()
        lines = [ran.out.text.replace(str(tree.root), ROOT).removesuffix("\n"), *self._marks(ran.out)]
        if ran.code != 0:
            state = "timed_out" if ran.code is None else "status"
            lines.append(self.say(state, code=ran.code, seconds=options.command_seconds))
        if left_out:
            lines.append(self.say("left_out", paths=", ".join(left_out[:MAX_NAMED])))
        output = "\n".join(filter(None, lines)).encode(errors="replace").decode()
        return {"output": output or self.say("silent"), "code": ran.code, "changes": patch(before, after)}

    def _marks(self, out: Stream) -> list[str]:
        marks = [self.say("cut", size=out.size)] if out.cut else []
        mangled = out.text.count("\ufffd") > out.head.count("\ufffd".encode())
        return marks + ([self.say("not_text")] if mangled else [])


class LastingShell(Shell):
    """For a work tree that stays on disk."""

    @tool(
        "Run a bash command in the repository's root, with no network. All that is in the repository lasts until "
        "the next command. Processes, variables and other folders do not.",
        command="The command",
    )
    def bash(self, command: str) -> str:
        return super().bash(command)
