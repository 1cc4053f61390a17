"""The ways that work is cut short."""


class Ended(Exception):
    """This attempt is over, in a named state that is either graded or lost."""

    def __init__(self, state: str, detail: str = "") -> None:
        super().__init__(detail or state)
        self.state, self.detail = state, detail


class Halt(Exception):
    """The whole run must pause. The attempt is recorded as `stopped` or `interrupted`, and is not counted."""

    def __init__(self, reason: str, state: str = "stopped") -> None:
        super().__init__(reason)
        self.state = state
