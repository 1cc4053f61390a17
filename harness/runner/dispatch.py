"""Works through the pending cells, in launch order, on as many threads as there are jobs."""

import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from harness.analysis import looks
from harness.analysis.auxiliary import trial_of
from harness.analysis.prompts import at_a_ceiling
from harness.analysis.signs import Signs
from harness.deposit.disk import Lines
from harness.deposit.event_log import GRADED, LOST, EventLog
from harness.deposit.events import EndEvent
from harness.deposit.launches import Attempt
from harness.deposit.spend import Charge
from harness.errors import Refused
from harness.methods.boundaries import Look
from harness.report.threats import THREATS
from harness.report.words import trial_in_words
from harness.runner.attempt_log import AttemptLog
from harness.runner.budget import AttemptBudget, Budget
from harness.runner.declarations import undeclared_act
from harness.session.meter import Wallet

LOST_IN_A_ROW = 5
"""After so many lost cells with none graded between, the fault is general, and the run stops to spare the rest."""
MOST_INTERRUPTIONS = 2
"""A cell whose cluster worker dies is launched again, but not for ever: it may be what kills them."""
GRACE_SECONDS = 2.0
"""How long an interrupted run waits for replies in flight, so as to record what they really cost."""

Play = Callable[[str, Wallet, EventLog], None]
"""Plays the cell with this id into an event log, which it ends with an `end` event."""


@dataclass(frozen=True)
class Progress:
    planned: int
    done: int
    lost: int
    spent: Charge


class Observer:
    """Hears how a run goes. Its methods may be called from any thread, one at a time."""

    def progress(self, progress: Progress) -> None:
        pass

    def note(self, text: str) -> None:
        pass


class Dispatch:
    def __init__(self, attempts: AttemptLog, budget: Budget, execute: Play, observer: Observer) -> None:
        self._attempts, self._budget, self._execute, self._observer = attempts, budget, execute, observer
        self._deposit = deposit = attempts.deposit
        self._queue: deque[str] = deque()
        self._count()
        self._served = deposit.served()
        self._lost_in_a_row, self._interruptions = 0, Counter[str]()
        self._peaks: dict[str, deque[tuple[str, Sequence[int]]]] = defaultdict(lambda: deque(maxlen=50))
        self._warned_of_cut = False
        self._stop: BaseException | None = None
        self._guard, self._launching = threading.Lock(), threading.Lock()

    def run(self, jobs: int) -> None:
        """Return once no cell is pending, or raise the reason for stopping short."""
        self._report_progress()
        for look in self._deposit.looks:
            if self._deposit.launches.stopped_at:
                return
            for phase in self._phases(look):
                self._queue.extend(cell for cell in phase if self._deposit.standing(cell) == "pending")
                if self._queue:
                    self._drain(jobs)
            if len(self._deposit.launches.looks) < look.number < len(look.at):
                self._look(look)

    def _phases(self, look: Look) -> list[list[str]]:
        """Each rests on those before it. The other cells, for one, are graded by what the controls derive."""
        cells, auxiliary = self._deposit.cells_at(look), self._deposit.auxiliary
        is_control = {name: cell["arm"] in self._deposit.protocol.controls for name, cell in cells.items()}
        return [
            [each.id for each in auxiliary.of_kind("trial")],
            [each.id for each in auxiliary.of_kind("ingest") if each.origin in cells],
            [name for name in cells if is_control[name]],
            [name for name in cells if not is_control[name]],
            [each.id for each in auxiliary.of_kind("verdict") if each.origin in cells],
        ]

    def _look(self, look: Look) -> None:
        """The user is told only whether it stops."""
        taken = looks.take(self._deposit, look)
        self._attempts.record_look(taken)
        self._observer.note(
            f"Look {look.number} of {len(look.at)}: the run {'stops' if taken['stop'] else 'goes on'}."
        )
        self._count()
        self._report_progress()

    def _count(self) -> None:
        """Losing one cell can settle others, such as those that share an ingest."""
        standings = Counter(map(self._deposit.standing, self._deposit.launchable))
        self._pending, self._lost = standings["pending"], standings["lost"]

    def _drain(self, jobs: int) -> None:
        finished = [threading.Event() for _ in range(min(jobs, len(self._queue)))]
        try:
            for event in finished:
                threading.Thread(target=self._work, args=(event,), daemon=True).start()
            for event in finished:
                event.wait()
        except BaseException as interrupt:
            self._halt(interrupt)
            self._budget.interrupt()
            deadline = time.monotonic() + GRACE_SECONDS
            for event in finished:
                event.wait(max(0, deadline - time.monotonic()))
            raise
        if self._stop and self._pending:
            raise self._stop
        self._count()

    def _work(self, finished: threading.Event) -> None:
        try:
            while launched := self._launch_next():
                self._attempt(*launched)
        except BaseException as error:
            self._halt(error)
            self._budget.interrupt()
        finally:
            finished.set()

    def _launch_next(self) -> tuple[Attempt, Lines] | None:
        """One at a time, so that the launch log has the frozen order however many jobs there are."""
        with self._launching:
            with self._guard:
                cell = self._queue.popleft() if self._queue and not self._stop else None
            try:
                return self._attempts.launch(cell) if cell else None
            except BaseException as error:
                self._halt(error)  # Before another job can launch the cell after it.
                raise

    def _attempt(self, attempt: Attempt, file: Lines) -> None:
        cell = attempt.cell
        with closing(file):
            log = EventLog(file, durable=self._budget.durable)
            log.record(self._deposit.first_event(attempt))
            self._execute(cell, AttemptBudget(self._budget, attempt.cell, attempt.number), log)
            signs = self._attempts.seal(attempt, file, log.events)
        with self._guard:
            if attempt.state in GRADED and (act := undeclared_act(self._deposit, cell, log.events)):
                self._halt(Refused(f"stopped: {act}"))
            self._notice_cut(cell, signs)
            self._notice_served(attempt.served, self._served[self._deposit.model_label(attempt.cell)])
            self._notice_trial(cell)
            self._after(cell, EndEvent.read(log.events[-1]))
            self._report_progress()

    def _after(self, cell: str, end: EndEvent) -> None:
        """Count the cell as done, queue it again, or stop the run."""
        state, detail = end.state, end.detail
        if state in GRADED:
            self._pending, self._lost_in_a_row = self._pending - 1, 0
        elif state == "interrupted" and self._interruptions[cell] < MOST_INTERRUPTIONS:
            self._interruptions[cell] += 1
            self._queue.appendleft(cell)
        elif state not in LOST:
            self._halt(Refused(f"stopped: {detail}. The same command carries on from here"))
        elif self._deposit.standing(cell) == "pending":
            self._queue.appendleft(cell)
            if self._is_untried_system(cell):
                remedy = "Mend the cause before you repeat the command, or its questions may be lost"
                self._halt(Refused(f"stopped: {cell} failed, as {detail}. {remedy}"))
        else:
            self._pending, self._lost, self._lost_in_a_row = (
                self._pending - 1,
                self._lost + 1,
                self._lost_in_a_row + 1,
            )
            self._observer.note(f"{cell} is lost to {state}: {detail}")
            if self._lost_in_a_row >= LOST_IN_A_ROW:
                remedy = "Mend the cause, then repeat the command"
                self._halt(Refused(f"stopped: {self._lost_in_a_row} cells in a row were lost. {remedy}"))

    def _is_untried_system(self, cell: str) -> bool:
        """Whether this is an ingest of an arm that has none graded. Its fault would most likely lose them all."""
        deposit, ingests = self._deposit, self._deposit.auxiliary.sharing
        if cell not in ingests:
            return False
        own = (each for each in ingests if deposit.launchable[each]["arm"] == deposit.launchable[cell]["arm"])
        return "graded" not in map(deposit.standing, own)

    def _notice_cut(self, cell: str, signs: Signs) -> None:
        """Warn once, at first sight. Only the latest cells are compared, so that this stays cheap."""
        model = self._deposit.model_label(cell)
        if self._warned_of_cut or not (signs.peak or signs.cut):
            return
        if signs.peak:
            self._peaks[model].append((cell, signs.peak))
        if signs.cut or at_a_ceiling(dict(self._peaks[model])):
            self._warned_of_cut = True
            self._observer.note(
                f"Warning: the server of {model} seems to have cut the prompt of {cell}, which puts its "
                f"arm's claims under threat. {THREATS['prompt_cut'].remedy} Press Ctrl-C to stop."
            )

    def _notice_trial(self, cell: str) -> None:
        auxiliary = self._deposit.auxiliary.cells.get(cell)
        if auxiliary and auxiliary.kind == "trial" and self._deposit.standing(cell) == "graded":
            self._observer.note(trial_in_words(self._deposit.judge_of(cell), trial_of(self._deposit, cell)))

    def _notice_served(self, names: list[str], earlier: list[str]) -> None:
        for name in names:
            if name and name not in earlier:
                if earlier:
                    self._observer.note(
                        f"The served model changed: {name} answered, after {', '.join(earlier)}"
                    )
                earlier.append(name)

    def _halt(self, reason: BaseException) -> None:
        self._stop = self._stop or reason

    def _report_progress(self) -> None:
        planned = len(self._deposit.launchable)
        self._observer.progress(Progress(planned, planned - self._pending, self._lost, self._budget.spent))
