"""The flat file: all of the knowledge as one document."""

from collections.abc import Mapping
from typing import Literal

from harness.errors import BadInput
from harness.protocol.base import Spec, added
from harness.session.interfaces import Channel, StoreUse


class FlatFile(Channel):
    class Options(Spec):
        path: str = "AGENTS.md"
        delivery: Literal["file", "inline"] = "file"
        """A file in the workspace, for the worker to read; or the whole text, ahead of the prompt."""
        of: Literal["document", "journal"] = added("document")
        """The workload's document, or every entry of its journal, such as the turns of a history."""

    options: Options
    unlogged = ("evidence",)

    @property
    def wording(self) -> Mapping[str, str]:  # type: ignore[override]
        wording = {"pointer": "The team keeps its notes on this project in {path}.", "inline": "{document}"}
        return wording | ({"entry": "[{name}] ({logged}) {body}"} if self.options.of == "journal" else {})

    def store_use(self) -> StoreUse:
        return StoreUse((self.options.of,), at_start=True, remedy="for a history, set `of: journal`")

    @property
    def _text(self) -> str:
        knowledge = self.session.cell.knowledge
        if self.options.of == "document":
            return knowledge.document
        return "\n".join(
            self.say("entry", name=e.name, logged=e.logged, body=e.body) for e in knowledge.journal
        )

    def start(self) -> None:
        """A later session finds the file as the worker left it."""
        if self.options.delivery != "file":
            return
        path, cell = self.options.path, self.session.cell
        data = cell.knowledge.derived(
            (self.kind, self.options.of), lambda: self._text.encode(errors="replace")
        )
        if data and path in cell.instance.files:
            raise BadInput(
                f"the work tree already has {path}, so flat_file cannot put the knowledge there; "
                "give the channel another `path`"
            )
        self.session.workspace.files.setdefault(path, data)

    def opening(self) -> str:
        if self.options.delivery == "inline":
            return self.say("inline", document=self._text)
        return self.say("pointer", path=self.options.path)
