"""One attempt at one cell, from its first event to its last."""

from collections.abc import Callable, Mapping

from harness.clock import awake
from harness.deposit.disk import DiskError
from harness.deposit.event_log import EventLog
from harness.deposit.events import EndEvent
from harness.errors import HarnessError
from harness.protocol.worker import EMBEDDER, JUDGE, MEMORY
from harness.runner.auxiliary import play_auxiliary
from harness.runner.jobs import Job
from harness.runner.study import Study
from harness.session.cell import Cell
from harness.session.endings import Ended, Halt
from harness.session.meter import Meter, Route, Wallet
from harness.session.outside import Outside

MAX_DETAIL = 2000


def play(
    study: Study,
    job: Job,
    route: Route,
    wallet: Wallet,
    log: EventLog,
    clock: Callable[[], float] = awake,
    outside: Outside | None = None,
    others: Mapping[str, Route] | None = None,
) -> None:
    """Run a cell and log how it ended. Only a disk that cannot be written raises. `others` are by role."""
    worker, protocol = study.worker, study.protocol
    roles = {JUDGE: job.judge, MEMORY: MEMORY, EMBEDDER: EMBEDDER}
    by_purpose = {purpose: others[role] for purpose, role in roles.items() if others and role in others}
    try:
        meter = Meter(route, worker.limits, wallet, log, clock, by_purpose)
        instance = study.instance(job.arm, job.repetition)
        channels, system = ([], "") if job.kind else (study.channels(job.arm), worker.system)
        cell = Cell(
            instance, channels, study.agent, system, meter, log, outside, protocol.rules, protocol.memory
        )
        if job.kind:
            play_auxiliary(study, job, cell)
        else:
            cell.play(study.workloads[job.arm])
        state, detail = "completed", ""
    except Ended as ended:
        state, detail = ended.state, ended.detail
    except Halt as halt:
        state, detail = halt.state, str(halt)
    except DiskError:
        raise
    except HarnessError as error:
        state, detail = "stopped", str(error)
    except Exception as error:
        state, detail = "crashed", f"{type(error).__name__}: {error}"
    log.record(EndEvent(state=state, detail=detail[:MAX_DETAIL]))
