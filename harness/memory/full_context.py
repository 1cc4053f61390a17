"""The full-context baseline: the whole history, ahead of the prompt."""

from harness.protocol.base import Spec
from harness.session.interfaces import Channel, StoreUse
from harness.session.messages import Message


class FullContext(Channel):
    """Nothing is ever cut. The freeze refuses a history that is too long."""

    class Options(Spec):
        beyond_budget: bool = False
        """Let it exceed `memory.context_tokens`, as a ceiling that the other arms are not allowed."""

    options: Options
    unlogged = ("evidence",)

    def store_use(self) -> StoreUse:
        return StoreUse(("document",), at_start=True, remedy="use flat_file with `of: journal`")

    def start(self) -> None:
        knowledge = self.session.cell.knowledge
        self.session.add(
            Message("user", knowledge.document), "notice", channel=self.kind, stored=knowledge.stored
        )
