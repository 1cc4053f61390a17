"""The flat file: all of the knowledge as one document."""

from typing import Literal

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
        if self.options.delivery == "file" and self.options.path not in self.session.workspace.files:
            self.session.workspace.put(self.options.path, self.session.cell.knowledge.document)

    def opening(self) -> str:
        if self.options.delivery == "inline":
            return self.say("inline", document=self.session.cell.knowledge.document)
        return self.say("pointer", path=self.options.path)
