"""How large an arm's requests get, found by a rehearsal that spends nothing and runs no outside program."""

from collections.abc import Callable, Sequence
from typing import Any

from harness import models
from harness.canonical import Json
from harness.deposit.event_log import EventLog
from harness.runner.attempt import play
from harness.runner.jobs import Job
from harness.runner.study import Study
from harness.session.endings import Halt
from harness.session.messages import Message, ToolSchema, estimated_tokens
from harness.session.meter import FreeWallet, Route
from harness.session.model import Reply
from harness.session.outside import Outside


def request_sizes(study: Study, arm: str) -> list[int]:
    """The estimated tokens of each request of the arm's first cell, up to the first that needs an outside program."""
    profile = study.protocol.model_of(arm).model_copy(update={"provider": "reference"})
    worker = _Measuring(models.connect(profile, None).complete)
    play(study, Job(arm, 1), Route(worker, profile), FreeWallet(), EventLog(), outside=_Nowhere())
    return worker.sizes


class _Measuring:
    def __init__(self, complete: Callable[[Sequence[Message], Sequence[ToolSchema]], Reply]) -> None:
        self._complete = complete
        self.sizes: list[int] = []

    def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        self.sizes.append(estimated_tokens(messages, tools))
        return self._complete(messages, tools)

    def close(self) -> None:
        pass


class _Nowhere(Outside):
    def result(self, kind: str, request: Json, compute: Callable[[], Any]) -> Any:
        raise Halt("this rehearsal goes no further")
