"""Where cells are played. The runner keeps the books and the budget; an executor has the model and the tools."""

from dataclasses import dataclass
from typing import Protocol

from harness.canonical import Json, canonical
from harness.deposit.events import EventLog
from harness.runner import instruments
from harness.runner.attempt import play
from harness.runner.study import Study
from harness.session.endings import Ended, Halt
from harness.session.meter import Meter, Route, Wallet
from harness.session.model import Fault
from harness.session.outside import Lend, Outside
from harness.workers import models
from harness.workers.providers import Endpoint, keep_keys_apart, probe


@dataclass(frozen=True)
class Access:
    """What the person running a study allows it. It names a key's variable, and never holds the key."""

    base_url: str | None = None
    key_env: str | None = None
    allow_unsandboxed: bool = False
    judge_base_url: str | None = None
    judge_key_env: str | None = None

    def endpoints(self, study: Study) -> tuple[Endpoint | None, Endpoint | None]:
        """The worker's and the judge's."""
        return (
            models.endpoint(study.worker.model, self.base_url, self.key_env),
            models.judge_endpoint(study.protocol.judge, self.judge_base_url, self.judge_key_env),
        )


class Executor(Protocol):
    """Threads share one. Each job writes events to a log, and ends it with an `end` event."""

    record: Json
    """What the launch log should say of it."""
    hosts: list[str]
    """The machines, besides the models', that its cells will call."""
    slots: int
    """How many cells it runs at once, unless `--jobs` says otherwise."""

    def play(self, cell: Json, wallet: Wallet, log: EventLog, lend: Lend) -> None: ...

    def probe(self, cell: None, wallet: Wallet, log: EventLog, lend: Lend) -> None:
        """Make one call that shows whether the server passes tools on. The end's detail is any warning."""

    def close(self) -> None: ...


class Local:
    """In this process. Building it makes every check that can be made before anything is spent."""

    slots = 1

    def __init__(self, study: Study, access: Access) -> None:
        self._study, judge = study, study.protocol.judge
        where, judge_where = access.endpoints(study)
        if where and judge_where:
            keep_keys_apart(where, judge_where)
        self._sandbox = instruments.prepare(study, allow_unsandboxed=access.allow_unsandboxed)
        self.record: Json = instruments.record(self._sandbox)
        parts = [part for arm in study.protocol.arms for part in study.parts(arm)]
        for part in parts:
            part.prepare()
        self.hosts = sorted({host for part in parts for host in part.hosts()})
        self._model = models.connect(study.worker.model, where)
        self._judge = Route(models.connect(judge, judge_where), judge) if judge else None

    def play(self, cell: Json, wallet: Wallet, log: EventLog, lend: Lend) -> None:
        play(
            self._study,
            self._model,
            cell,
            wallet,
            log,
            outside=Outside(self._sandbox, lend),
            judge=self._judge,
        )

    def probe(self, cell: None, wallet: Wallet, log: EventLog, lend: Lend) -> None:
        worker = self._study.worker
        meter = Meter(self._model, worker.model, worker.limits, wallet, log)
        size = len(canonical([[m.content for m in probe.MESSAGES], [t.as_json() for t in probe.TOOLS]]))
        try:
            reply = meter.complete(probe.MESSAGES, probe.TOOLS, size, session="probe", purpose="probe")
            log.emit("end", state="completed", detail=probe.judge(reply) or "")
        except (Ended, Fault) as failure:
            log.emit(
                "end", state="completed", detail=f"a test request failed, as the study's may ({failure})"
            )
        except Halt as halt:
            log.emit("end", state=halt.state, detail=str(halt))

    def close(self) -> None:
        self._model.close()
        if self._judge:
            self._judge.model.close()
