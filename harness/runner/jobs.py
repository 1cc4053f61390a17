"""A job: all that an executor needs to play one cell, planned or auxiliary. A run and a replay make it alike."""

from dataclasses import dataclass, field, replace
from functools import cache

from harness.deposit.events import MessageEvent, ShareEvent
from harness.deposit.folder import Deposit
from harness.deposit.ingests import Ingest
from harness.protocol.auxiliary import Kind
from harness.protocol.worker import JUDGE
from harness.runner.study import Study
from harness.session.outside import Ingested, Logs


@dataclass(frozen=True)
class Job:
    arm: str
    repetition: int
    kind: Kind | None = None
    """None for a planned cell."""
    judge: str = JUDGE
    earlier: Logs = field(default_factory=dict)
    ingested: Ingested | None = None
    answer: str = ""
    """For a verdict, the sealed answer."""


class Jobs:
    def __init__(self, deposit: Deposit, study: Study) -> None:
        self._deposit, self._study = deposit, study
        self._share = cache(self._read_share)

    def of(self, cell: str) -> Job:
        deposit, planned = self._deposit, self._deposit.launchable[cell]
        job = Job(planned["arm"], planned["repetition"], judge=deposit.judge_of(cell))
        if auxiliary := deposit.auxiliary.cells.get(cell):
            ingested = Ingested(deposit.states / cell) if auxiliary.kind == "ingest" else None
            answer = self._answer(auxiliary.origin) if auxiliary.kind == "verdict" else ""
            return replace(job, kind=auxiliary.kind, ingested=ingested, answer=answer)
        if self._study.workloads[job.arm].reads_controls:
            job = replace(job, earlier=deposit.control_logs(cell))
        if ingest := deposit.auxiliary.ingest_of.get(cell):
            job = replace(job, ingested=Ingested(deposit.states / ingest, replace(self._share(ingest))))
        return job

    def _read_share(self, ingest: str) -> ShareEvent:
        return Ingest.read(self._deposit, ingest).share(len(self._deposit.auxiliary.sharing[ingest]))

    def _answer(self, cell: str) -> str:
        messages = MessageEvent.among(self._deposit.events(self._deposit.last_attempt(cell)))
        replies = [each.content for each in messages if each.origin == "model" and not each.aside]
        return replies[-1] if replies else ""
