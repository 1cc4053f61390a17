"""Play a study with each scripted worker, in a folder that is then thrown away, to see where its claims have room."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.analysis.room import Room, room
from harness.analysis.rows import rows
from harness.canonical import Json, now
from harness.deposit import disk
from harness.deposit.events import MessageEvent
from harness.deposit.folder import Deposit
from harness.errors import Refused
from harness.protocol.lock import Lock
from harness.protocol.worker import DILIGENT
from harness.rehearsal import CANNOT
from harness.runner import freezing
from harness.runner.run import run_for_free
from harness.runner.study import Study

WORKERS = {"reference": "reference/rehearsal", "diligent": f"reference/{DILIGENT}"}


@dataclass(frozen=True)
class Rehearsed:
    """One claim, as one worker left it."""

    room: Room
    result: Json
    """Its entry in claims.json."""


def rehearse(study: Study, worker: str) -> dict[str, Rehearsed]:
    """By claim. It spends nothing: it refuses a study that would call any real model or other machine."""
    scripted = freezing.with_model(study, WORKERS[worker])
    study = Study(scripted.protocol.model_copy(update={"judge": None}))
    if paid := study.protocol.paid:
        raise Refused(
            f"this study calls {paid[0].label} even with a scripted worker, so it cannot be rehearsed for free; "
            f"use `harness run --model {WORKERS[worker]}`"
        )
    with TemporaryDirectory() as folder, disk.unsynced():
        deposit = run_for_free(freezing.Frozen(study, Lock(study.plan(), now())), Path(folder))
        if _was_baffled(deposit):
            raise Refused(
                f"the {worker} worker does not know this study's kind of work, and cannot rehearse it"
            )
        cells, results = rows(deposit), {claim["id"]: claim for claim in deposit.results["claims"]}
    return {
        name: Rehearsed(room(study.protocol, name, cells), results[name]) for name in study.protocol.claims
    }


def _was_baffled(deposit: Deposit) -> bool:
    """Whether it said in every attempt that it cannot do the work."""
    return all(
        any(message.content == CANNOT for message in MessageEvent.among(deposit.events(attempt)))
        for attempt in deposit.launches.every()
    )
