"""The file tools that a workload can offer over a workspace."""

from typing import Annotated, Literal

from pydantic import Field

from harness.matching import ANY_SCRIPT, SPACED_SCRIPTS, Matcher
from harness.protocol.base import Spec, added
from harness.session.tools import Tool, Toolbox, ToolError, tool
from harness.session.workspace import ROOT, Workspace, parents, relative

MAX_MATCHES = 50
MAX_LINE = 300
MAX_FILE = 2**20

ToolName = Literal["read", "list", "grep", "write", "edit"]


class FileOptions(Spec):
    tools: list[ToolName] = ["read", "list", "grep", "write", "edit"]
    read_window: Annotated[int, Field(ge=200)] = 16_000
    """How many characters one `read` returns."""
    words: Literal["spaced_scripts", "any_script"] = added("spaced_scripts")
    """Whether text in files is compared in lower case, or folded as grading folds it."""
    grep_offsets: bool = added(False)
    """Whether `grep` gives each line's offset too, so that `read` can go straight there."""

    @property
    def matcher(self) -> Matcher:
        return ANY_SCRIPT if self.words == "any_script" else SPACED_SCRIPTS


class Files(Toolbox):
    options: FileOptions
    wording = {
        "outside": "{path} is outside the repository.",
        "no_file": "There is no file {path}.",
        "no_folder": "There is nothing at {path}.",
        "more": "\n[{rest} more characters: continue with offset {offset}]",
        "no_match": "No matches.",
        "more_matches": "[{rest} more matches]",
        "blocked": "{path} cannot be a file: a folder or another file is in the way.",
        "too_large": "A file may hold at most {limit} characters.",
        "written": "Wrote {path}.",
        "not_once": "The old text occurs {times} times in {path}; it must occur exactly once.",
    }

    def __init__(self, options: FileOptions, workspace: Workspace | None = None) -> None:
        super().__init__(options, "files")
        self.workspace = workspace or Workspace({})

    def tools(self) -> list[Tool]:
        return [each for each in super().tools() if each.schema.name in self.options.tools]

    @tool("Read a text file. A long one comes in parts.", path="The file", offset="The character to start at")
    def read(self, path: str, offset: int = 0) -> str:
        text, start = self.workspace.text(self._file(path)), max(offset, 0)
        end = start + self.options.read_window
        more = self.say("more", rest=len(text) - end, offset=end) if end < len(text) else ""
        return text[start:end] + more

    @tool("List a folder.", path="The folder; the repository's root by default")
    def list_(self, path: str = "") -> str:
        return "\n".join(self.workspace.listing(self._existing(path)))

    @tool(
        "Find the lines that contain some text, in any letter case.",
        pattern="Plain text, not a regular expression; separate alternatives with |",
        path="The file or folder to search; everything by default",
    )
    def grep(self, pattern: str, path: str = "") -> str:
        fold = self.options.matcher.fold
        wanted = [text for text in map(fold, pattern.split("|")) if text]

        def matches(text: str) -> bool:
            folded = fold(text)
            return any(each in folded for each in wanted)

        found = []
        for name in self.workspace.under(self._existing(path)):
            text = self.workspace.text(name)
            # ASCII is quick to fold whole, which rules out most files.
            if not text.isascii() or matches(text):
                offset = 0
                for number, line in enumerate(text.split("\n"), 1):
                    if matches(line):
                        place = f"{number} (offset {offset})" if self.options.grep_offsets else number
                        found.append(f"{name}:{place}: {line[:MAX_LINE]}")
                    offset += len(line) + 1
        if len(found) > MAX_MATCHES:
            found[MAX_MATCHES:] = [self.say("more_matches", rest=len(found) - MAX_MATCHES)]
        return "\n".join(found) or self.say("no_match")

    @tool("Create or replace a file.", path="The file", content="Its whole new text")
    def write(self, path: str, content: str) -> str:
        name = self._inside(path)
        if name in self.workspace.folders or any(parent in self.workspace.files for parent in parents(name)):
            raise ToolError(self.say("blocked", path=path))
        if len(content) > MAX_FILE:
            raise ToolError(self.say("too_large", limit=MAX_FILE))
        self.workspace.put(name, content)
        return self.say("written", path=name)

    @tool(
        "Replace one passage of a file.", path="The file", old="Text that occurs once", new="Its replacement"
    )
    def edit(self, path: str, old: str, new: str) -> str:
        text = self.workspace.text(self._file(path))
        if (times := text.count(old)) != 1:
            raise ToolError(self.say("not_once", times=times, path=path))
        return self.write(path, text.replace(old, new))

    def _inside(self, path: str) -> str:
        workdir = self.workspace.workdir
        name = relative(ROOT + path.removeprefix(workdir) if f"{path}/".startswith(f"{workdir}/") else path)
        if name is None or len(name) > 1024 or "\0" in name:
            raise ToolError(self.say("outside", path=path))
        return name

    def _file(self, path: str) -> str:
        if (name := self._inside(path)) not in self.workspace.files:
            raise ToolError(self.say("no_file", path=path))
        return name

    def _existing(self, path: str) -> str:
        if not self.workspace.exists(name := self._inside(path)):
            raise ToolError(self.say("no_folder", path=path))
        return name
