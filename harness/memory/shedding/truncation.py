"""Truncation: the oldest messages go, and nothing stands in for them."""

from harness.memory.shedding.window import Shedding, WindowOptions, batches
from harness.session.session import LoggedMessage


class Truncation(Shedding):
    class Options(WindowOptions):
        pass

    fate = "dropped"

    def relieve(self, older: int) -> None:
        context, excess = self.session.context, self.excess
        kept: list[LoggedMessage] = []
        for batch in batches(context[:older]):
            if excess > 0 and not self.pinned(batch[0]):
                excess -= self.tokens(batch)
            else:
                kept += batch
        self.rewrite("truncate", kept + context[older:])
