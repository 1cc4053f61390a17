"""One attempt at one cell, from its first event to its last."""

import time
from collections.abc import Callable

from harness.canonical import Json
from harness.deposit.disk import DiskError
from harness.deposit.events import FORMAT, EventLog
from harness.errors import HarnessError
from harness.runner.study import Study
from harness.session.cell import Cell
from harness.session.endings import Ended, Halt
from harness.session.meter import Meter, Route, Wallet
from harness.session.outside import Outside

MAX_DETAIL = 2000


def header(cell: Json, attempt: int, plan: str) -> Json:
    """The fields of an attempt's first event."""
    bound = {"cell": cell["id"], "arm": cell["arm"], "arm_sha256": cell["arm_sha256"]}
    return {"format": FORMAT, **bound, "attempt": attempt, "plan": plan}


def play(
    study: Study,
    route: Route,
    cell: Json,
    wallet: Wallet,
    log: EventLog,
    clock: Callable[[], float] = time.monotonic,
    outside: Outside | None = None,
    judge: Route | None = None,
) -> None:
    """Run a planned cell and log how it ended. Only a disk that cannot be written raises."""
    arm, worker = cell["arm"], study.worker
    try:
        meter = Meter(route, worker.limits, wallet, log, clock, judge)
        instance = study.instance(arm, cell["repetition"])
        channels = study.channels(arm)
        Cell(instance, channels, study.agent, worker.system, meter, log, outside).play(study.workloads[arm])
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
    log.emit("end", state=state, detail=detail[:MAX_DETAIL])
