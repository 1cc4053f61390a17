"""What runs on a Dask worker, here called a node. The coroutines run on its event loop, and jobs on threads."""

import asyncio
import queue
import threading
from typing import Any, NamedTuple

from harness.canonical import Json, digest
from harness.deposit.event_log import EventLog
from harness.deposit.source import SourceCode
from harness.deposit.spend import Charge
from harness.errors import HarnessError
from harness.protocol.model import Protocol
from harness.runner.access import Access
from harness.runner.executor import Local
from harness.runner.study import Study
from harness.session.endings import Halt

POLL_SECONDS = 5.0
SPARE_SECONDS = 300.0
"""A job waits for an answer this much longer than one model call may take, then takes the coordinator for dead."""


class NodeRequest(NamedTuple):
    events: list[Json]
    """Those logged since the last request."""
    method: str | None
    """What to ask of the coordinator. None when the job is over."""
    arguments: tuple[Any, ...] = ()


class Answer(NamedTuple):
    halt: tuple[str, str] | None = None
    """The reason and the state, if the run is stopping."""


class HostedJob:
    """One attempt on this node. It is the attempt's wallet, and passes each call on to the coordinator's."""

    def __init__(self, events: list[Json], patience: float) -> None:
        self.log, self._sent, self._patience = EventLog(), len(events), patience
        for event in events:
            self.log.append(event)
        self.requests = asyncio.Queue[NodeRequest]()
        self.answers = queue.SimpleQueue[Answer]()
        self._loop, self._abandoned = asyncio.get_running_loop(), False

    def run(self, executor: Local, method: str, given: tuple[Any, ...]) -> None:
        try:
            getattr(executor, method)(*given, self, self.log)
        finally:
            self._send(None)

    def reserve(self, call: int, charge: Charge) -> Charge:
        self._ask("reserve", call, charge)
        return charge

    def settle(self, call: int, charge: Charge) -> None:
        self._ask("settle", call, charge)

    def wait(self, seconds: float, why: str = "") -> None:
        self._ask("wait", seconds, why)

    def abandon(self) -> None:
        self._abandoned = True
        self.answers.put(Answer())

    def _ask(self, method: str, *arguments: Any) -> None:
        self._send(method, arguments)
        try:
            answer = Answer() if self._abandoned else self.answers.get(timeout=self._patience)
        except queue.Empty:
            self._abandoned = True
        if self._abandoned:
            raise Halt("the coordinator has gone", "interrupted")
        if answer.halt:
            raise Halt(*answer.halt)

    def _send(self, method: str | None, arguments: tuple[Any, ...] = ()) -> None:
        events, self._sent = self.log.events[self._sent :], len(self.log.events)
        self._loop.call_soon_threadsafe(self.requests.put_nowait, NodeRequest(events, method, arguments))


class Hosted(NamedTuple):
    executor: Local
    patience: float
    jobs: dict[int, HostedJob]


_runs: dict[str, Hosted] = {}


async def admit(run: str, protocol: Json, access: Access, source: str, plan: str) -> Json:
    """Get ready for a run. Returns what to record of this node, or its `refusal`."""

    def prepare() -> Json:
        code = SourceCode(protocol)
        if (own := code.digest) != source:
            return {"refusal": f"it has other code (source {own[:12]}, not {source[:12]}); install the same"}
        study = Study(Protocol.model_validate(protocol))
        if digest(study.plan()) != plan:
            return {
                "refusal": "its tools or data give another plan; `harness run` there would name the difference"
            }
        longest = max(model.timeout_seconds for model in (study.worker.model, *study.protocol.paid))
        _runs[run] = Hosted(Local(study, access), longest + SPARE_SECONDS, {})
        return {
            **_runs[run].executor.record,
            "hosts": _runs[run].executor.hosts,
            "environment": code.environment(),
        }

    try:
        return await asyncio.to_thread(prepare)
    except (HarnessError, ValueError) as error:
        return {"refusal": str(error)}


async def begin(
    run: str, number: int, method: str, given: tuple[Any, ...], events: list[Json]
) -> NodeRequest | None:
    hosted = _runs[run]
    job = hosted.jobs[number] = HostedJob(events, hosted.patience)
    threading.Thread(target=job.run, args=(hosted.executor, method, given), daemon=True).start()
    return await step(run, number, None)


async def step(run: str, number: int, answer: Answer | None) -> NodeRequest | None:
    """Hand a job its answer, and return its next request; or None, if it has made none for a while."""
    job = _runs[run].jobs[number]
    if answer is not None:
        job.answers.put(answer)
    try:
        async with asyncio.timeout(POLL_SECONDS):
            request = await job.requests.get()
    except TimeoutError:
        return None
    if request.method is None:
        del _runs[run].jobs[number]
    return request


async def release(run: str) -> None:
    if hosted := _runs.pop(run, None):
        for job in hosted.jobs.values():
            job.abandon()
        hosted.executor.close()
