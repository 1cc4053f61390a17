"""Replay: run each graded cell again on its recorded replies, and compare every event."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import zip_longest
from typing import cast

from pydantic import ValidationError

from harness.canonical import Json, canonical, digest
from harness.deposit.event_log import GRADED, EventLog
from harness.deposit.events import METERED, ChargeEvent, FaultEvent, MessageEvent, PingEvent, UsageEvent
from harness.deposit.folder import Deposit
from harness.deposit.spend import Charge
from harness.errors import Refused
from harness.protocol import plugins
from harness.protocol.changes import describe, diff
from harness.protocol.document import dotted
from harness.protocol.explain import explain
from harness.protocol.model import Protocol
from harness.protocol.worker import Profile
from harness.runner.attempt import play
from harness.runner.jobs import Jobs
from harness.runner.study import Study
from harness.session.interfaces import Workload
from harness.session.messages import Call, Message, ToolSchema
from harness.session.meter import FreeWallet, Route
from harness.session.model import Fault, FaultKind, Reply, Usage
from harness.session.outside import Playback, Regrading
from harness.session.sandbox import Sandbox


@dataclass(frozen=True)
class Replayed:
    cell: str
    difference: str | None
    """The first event that differs, in words. None if the whole log matches."""
    disputes: Sequence[str] = ()
    """Each verdict that a code grader, run again, did not repeat."""
    unsettled: Sequence[str] = ()
    """Why each that was not run again could not be."""


class Recording(FreeWallet):
    """Stands in for the models, the wallet and the clock of one attempt."""

    def __init__(self, events: Sequence[Json]) -> None:
        metered = (METERED[event["type"]].read(event) for event in events if event["type"] in METERED)
        self._tries = deque(event for event in metered if type(event) is not ChargeEvent)
        self._replies = deque(message for message in MessageEvent.among(events) if message.origin == "model")
        self._charged = {tried.call: Charge(tried.tokens, tried.usd) for tried in self._tries}
        self._now = 0.0

    def route(self, profile: Profile) -> Route:
        return Route(self, profile, Route(self, profile), patience=math.inf)

    def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        match self._tries.popleft() if self._tries else None:
            case UsageEvent() as usage:
                return self._reply(usage, self._replies.popleft())
            case PingEvent(kind=None):
                return Reply(Message("assistant", ""), "stop", None, "")
            case FaultEvent() | PingEvent() as failed:
                detail = failed.detail if isinstance(failed, FaultEvent) else ""
                raise Fault(cast(FaultKind, failed.kind), detail, billable=failed.tokens > 0, retry_after=0)
        raise Fault("rejected", "the recording has no more replies")

    def _reply(self, used: UsageEvent, said: MessageEvent) -> Reply:
        calls = tuple(Call(**call) for call in said.calls or ())
        message = Message("assistant", said.content, calls, reasoning=tuple(said.reasoning or ()))
        usage = None if used.unknown else Usage(**{name: getattr(used, name) for name in Usage.__slots__})
        self._now += used.seconds
        return Reply(message, used.stop, usage, used.served, used.response or {}, used.billed)

    def clock(self) -> float:
        return self._now

    def close(self) -> None: ...

    def reserve(self, call: int, charge: Charge) -> Charge:
        """A call whose usage is unknown cost what was held for it then, which `verify` checks."""
        return self._charged.get(call, charge)


def _importing(*, plug_ins: bool) -> AbstractContextManager[None]:
    """All that a memory system did is on record, so its code is never imported."""
    return plugins.reading(None, inert=not plug_ins, unused=("system",))


def study_of(deposit: Deposit, *, plug_ins: bool = True) -> Study:
    """The deposit's study, on its own copy of the corpus. Without `plug_ins`, none of them is imported."""
    if deposit.identity["mode"] == "imported":
        raise Refused(f"{deposit.root} was imported from a table, so it has no replies to replay")
    try:
        with _importing(plug_ins=plug_ins):
            study = Study(Protocol.model_validate(deposit.lock.plan["protocol"]))
    except ValidationError as failure:
        place, sentence = explain(failure.errors()[0])
        raise Refused(
            f"{deposit.root} cannot be replayed: {dotted(place)} {sentence}. Its plug-ins are in data/source.zip, "
            "from where `harness audit` can run them"
        ) from None
    for workload in study.workloads.values():
        if isinstance(workload, Workload):
            workload.restore(deposit.data / "corpus")
    return study


def replay(deposit: Deposit, *, plug_ins: bool = True, graders: Sandbox | None = None) -> Iterator[Replayed]:
    """Offline and free. It runs the installed harness, and writes nothing. Code graders run again in `graders`."""
    study = study_of(deposit, plug_ins=plug_ins)
    jobs = Jobs(deposit, study)
    for attempt in deposit.launches.every():
        if attempt.state not in GRADED:
            continue
        job, recorded, log = jobs.of(attempt.cell), list(deposit.events(attempt)), EventLog()
        recording = Recording(recorded)
        regrading = Regrading(recorded, job.earlier, job.ingested, graders) if graders else None
        outside = regrading or Playback(recorded, job.earlier, job.ingested)
        log.record(deposit.first_event(attempt))
        worker = recording.route(study.protocol.model_of(job.arm))
        others = {role: recording.route(model) for role, model in study.protocol.other_models.items()}
        with _importing(plug_ins=plug_ins):
            play(study, job, worker, recording, log, recording.clock, outside, others)
        difference = _first_difference(recorded, log.events)
        gold = study.instance(job.arm, job.repetition).gold
        if not difference and digest(gold) != deposit.launchable[attempt.cell]["gold_sha256"]:
            difference = "its gold is not the one that the workload makes"
        found = (regrading.disputes, regrading.unsettled) if regrading else ((), ())
        yield Replayed(attempt.cell, difference, *found)


def _first_difference(recorded: Sequence[Json], replayed: Sequence[Json]) -> str | None:
    if not any(event["type"] == "audit" for event in recorded):  # The format lets a log go without.
        replayed = [event for event in replayed if event["type"] != "audit"]
    for number, (old, new) in enumerate(zip_longest(recorded, replayed, fillvalue={"type": "nothing"}), 1):
        if old["type"] != new["type"]:
            detail = f" ({new['detail']})" if new.get("detail") else ""
            return f"event {number} was {old['type']}, and is now {new['type']}{detail}"
        if canonical(old) != canonical(new):
            found = describe(diff(old, new)) or ["a value has another type"]
            return f"event {number} ({old['type']}): {found[0]}"
    return None
