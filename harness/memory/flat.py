"""The flat file: all of the knowledge as one document."""

from typing import Literal

from harness.errors import BadInput
from harness.protocol.base import Spec
from harness.session.interfaces import Channel


class FlatFile(Channel):
    class Options(Spec):
        path: str = "AGENTS.md"
        delivery: Literal["file", "inline"] = "file"
        """A file in the workspace, for the worker to read; or the whole text, ahead of the prompt."""

    options: Options
    wording = {"pointer": "The team keeps its notes on this project in {path}.", "inline": "{document}"}

    def start(self) -> None:
        """A later session finds the file as the worker left it."""
        if self.options.delivery != "file":
            return
        path, cell = self.options.path, self.session.cell
        if cell.knowledge.document and path in cell.instance.files:
            raise BadInput(
                f"the work tree already has {path}, so flat_file cannot put the knowledge there; "
                "give the channel another `path`"
            )
        if path not in self.session.workspace.files:
            self.session.workspace.put(path, cell.knowledge.document)

    def opening(self) -> str:
        if self.options.delivery == "inline":
            return self.say("inline", document=self.session.cell.knowledge.document)
        return self.say("pointer", path=self.options.path)
