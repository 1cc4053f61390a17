"""One attempt at one cell, from its first event to its last."""

from collections.abc import Callable

from harness.clock import awake
from harness.deposit.disk import DiskError
from harness.deposit.event_log import EventLog
from harness.deposit.events import EndEvent
from harness.errors import HarnessError
from harness.runner.study import Study
from harness.session.cell import Cell
from harness.session.endings import Ended, Halt
from harness.session.meter import Meter, Route, Wallet
from harness.session.outside import Outside

MAX_DETAIL = 2000


def play(
    study: Study,
    route: Route,
    arm: str,
    repetition: int,
    wallet: Wallet,
    log: EventLog,
    clock: Callable[[], float] = awake,
    outside: Outside | None = None,
    judge: Route | None = None,
) -> None:
    """Run a planned cell and log how it ended. Only a disk that cannot be written raises."""
    worker = study.worker
    try:
        meter = Meter(route, worker.limits, wallet, log, clock, {"judge": judge} if judge else {})
        instance = study.instance(arm, repetition)
        channels = study.channels(arm)
        cell = Cell(instance, channels, study.agent, worker.system, meter, log, outside, study.protocol.rules)
        cell.play(study.workloads[arm])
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
