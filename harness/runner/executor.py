"""Where cells are played. The runner keeps the logs and the budget; an executor has the models and the tools."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from harness.canonical import Json
from harness.deposit.event_log import EventLog
from harness.deposit.events import EndEvent
from harness.models.probe import probe
from harness.protocol.worker import EMBEDDER
from harness.runner import instruments
from harness.runner.access import Access, Deployment, whose
from harness.runner.attempt import play
from harness.runner.jobs import Job
from harness.runner.routes import Routes
from harness.runner.study import Study
from harness.session.endings import Ended, Halt
from harness.session.messages import Message, ToolSchema
from harness.session.meter import PING, Meter, Wallet
from harness.session.model import Fault, Reply
from harness.session.outside import Outside


class Executor(Protocol):
    """Threads share one. Each job writes events to a log, and ends it with an `end` event."""

    record: Json
    """What the launch log should say of it."""
    hosts: list[str]
    """The machines, besides the models', that its cells will call."""
    slots: int
    """How many cells it runs at once, unless `--jobs` says otherwise."""

    def play(self, job: Job, wallet: Wallet, log: EventLog) -> None: ...

    def probe(self, wallet: Wallet, log: EventLog) -> None:
        """Try each served model. If all take the study's requests, the end's detail has a line for each warning."""

    def close(self) -> None: ...


class Local:
    """In this process. Building it makes every check that can be made before anything is spent."""

    slots = 1

    def __init__(self, study: Study, access: Access) -> None:
        self._study = study
        self._sandbox = instruments.prepare(study, allow_unsandboxed=access.allow_unsandboxed)
        parts = [part for arm in study.protocol.arms for part in study.parts(arm)]
        for part in parts:
            part.prepare()
        self.hosts = sorted({host for part in parts for host in part.hosts()})
        self._routes = Routes(study, access)
        self.record: Json = {**instruments.record(self._sandbox)}
        if self._routes.record:
            self.record["servers"] = self._routes.record

    def play(self, job: Job, wallet: Wallet, log: EventLog) -> None:
        routes, outside = self._routes, Outside(self._sandbox, job.earlier, job.ingested)
        worker = routes.by_arm.get(job.arm) or routes.others[job.judge]  # Judging anew connects no worker.
        play(self._study, job, worker, wallet, log, outside=outside, others=routes.others)

    def probe(self, wallet: Wallet, log: EventLog) -> None:
        try:
            log.record(EndEvent(state="completed", detail="\n".join(self._probe_warnings(wallet, log))))
        except Halt as halt:
            log.record(EndEvent(state=halt.state, detail=str(halt)))

    def _probe_warnings(self, wallet: Wallet, log: EventLog) -> Iterator[str]:
        calls = 0
        for server, route in self._routes.every:
            if server.endpoint is None:
                continue
            which = route.profile.label if server.arms else f"{whose(server.role)} {route.profile.label}"
            meter = Meter(replace(route, ping=None), self._study.worker.limits, wallet, log, calls=calls)
            try:
                if warning := self._probe(server, meter):
                    yield f"for {which}, {warning}"
            except Halt as halt:
                raise Halt(f"for {which}, {halt}", halt.state) from None
            except (Ended, Fault) as failure:
                advice = "No cell was used. Check the profile's wire and settings, and the base URL"
                raise Halt(f"a test request to {which} failed ({failure}). {advice}") from None
            calls = meter.calls

    def _probe(self, server: Deployment, meter: Meter) -> str | None:
        def ask(messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
            size = len(repr((messages, tools)).encode())
            return meter.complete(messages, tools, size, session="probe", purpose="probe")

        if server.role == EMBEDDER:
            ask([PING], ())
            return None
        system = self._study.worker.system if server.arms else ""
        return probe(ask, system, tools=any(map(self._study.offers_tools, server.arms)))

    def close(self) -> None:
        self._routes.close()
