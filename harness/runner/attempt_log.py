"""The record of a run: launching attempts, sealing them, and closing those that a crash left open.

An attempt is sealed in steps that can each be repeated: its last files, its `end` in the launch log, and the
move of a graded one into `cells/`. So whatever moment a run dies at, the next one finishes the job.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import closing

from harness.analysis.derived import Sets
from harness.analysis.signs import Signs, signs_of
from harness.canonical import Json, canonical, now
from harness.deposit import disk, manifests
from harness.deposit.event_log import GRADED
from harness.deposit.events import ChargeEvent, EndEvent, UsageEvent
from harness.deposit.folder import Deposit
from harness.deposit.launches import Attempt
from harness.deposit.source import SourceCode
from harness.deposit.spend import Calls, charges, entry
from harness.protocol.plan import PlannedCell
from harness.protocol.worker import EMBEDDER, JUDGE, MEMORY
from harness.runner.resuming import Leftovers


class AttemptLog:
    def __init__(self, deposit: Deposit, gold: Callable[[PlannedCell], Json]) -> None:
        """`gold` gives the gold of a planned cell."""
        self.deposit, self._gold, self._sets = deposit, gold, Sets(deposit)
        self._log = disk.ChainedLog(deposit.launch_log, deposit.lock.digest)
        self.journal = disk.ChainedLog(deposit.spend_journal, deposit.lock.digest)
        self._launches = deposit.launches
        self._guard = threading.Lock()
        for folder in ("cells", "attempts"):
            (deposit.data / folder).mkdir(exist_ok=True)
        disk.sync_folder(deposit.data)

    def close(self) -> None:
        self._log.close()
        self.journal.close()

    def begin_run(self, *, max_usd: float | None, max_tokens: int | None, jobs: int, **more: object) -> None:
        lock = self.deposit.lock
        code = SourceCode(lock.plan["protocol"])
        identity = {"plan": lock.plan_digest, "amendments": len(lock.amendments), "source": code.digest}
        self._record(
            "run",
            **identity,
            environment=code.environment(),
            max_usd=max_usd,
            max_tokens=max_tokens,
            jobs=jobs,
            **more,
        )

    def record_look(self, fields: Json) -> None:
        self._record("look", **fields)

    def launch(self, cell: str) -> tuple[Attempt, disk.Lines]:
        """A new attempt, on record before anything is spent on it, and its empty event log."""
        self._record("launch", cell=cell, attempt=len(self._launches.of(cell)) + 1)
        attempt = self._launches.of(cell)[-1]
        self.deposit.working_folder(attempt).mkdir()
        return attempt, disk.Lines(self.deposit.working_folder(attempt) / "events.jsonl")

    def seal(self, attempt: Attempt, file: disk.Lines, events: Sequence[Json]) -> Signs:
        """Close an attempt whose events, ending with `end`, have all been added to its file."""
        file.flush()
        file.sync()
        self.journal.sync()
        state, files = events[-1]["state"], dict[str, bytes]()
        notes: Json = self._served(attempt.cell, events)
        signs = Signs()
        if state in GRADED:
            gold = self._gold(self.deposit.launchable[attempt.cell])
            graded = self._sets.graded(attempt.cell, events, gold)
            files = {"gold.json": canonical(gold), "grades.json": canonical(graded.grades)}
            signs = signs_of(graded, self.deposit.protocol.workload["kind"])
            notes["signs"] = signs.as_json()
        seal = manifests.seal(self.deposit.working_folder(attempt), files)
        self._record("end", cell=attempt.cell, attempt=attempt.number, state=state, seal=seal, **notes)
        self._move_if_graded(attempt)
        return signs

    def _served(self, cell: str, events: Sequence[Json]) -> dict[str, list[str]]:
        """The models that answered. The others' stand apart, so that they are no change of the worker's."""
        names, others = {"served": set[str]()}, self.deposit.protocol.other_models
        roles = {JUDGE: self.deposit.judge_of(cell), MEMORY: MEMORY, EMBEDDER: EMBEDDER}
        for usage in UsageEvent.among(events):
            field = "served"
            if roles.get(usage.purpose) in others:
                field = "judge_served" if usage.purpose == JUDGE else "memory_served"
            names.setdefault(field, set()).add(usage.served)
        return {field: sorted(each) for field, each in names.items()}

    def recover(self, found: Leftovers) -> None:
        """Finish what the last run left half done."""
        for cell, number in found.unrecorded:
            if cell is None:
                self.begin_run(max_usd=None, max_tokens=None, jobs=1, recovered=True)
            else:
                self._record("launch", cell=cell, attempt=number, recovered=True)
        for attempt in self._launches.every():
            if attempt.state is None:
                self._close(attempt, found.calls.get((attempt.cell, attempt.number), {}))
            self._move_if_graded(attempt)

    def _close(self, attempt: Attempt, calls: Calls) -> None:
        """Seal an open attempt: as its log ends, or else as interrupted."""
        folder = self.deposit.working_folder(attempt)
        if (moved := self.deposit.found_folder(attempt)) != folder:
            moved.rename(folder)
        folder.mkdir(exist_ok=True)
        with closing(disk.Lines(folder / "events.jsonl")) as file:
            events = list(self.deposit.events(attempt))
            whole = len(events)
            if not events:
                events.append(self.deposit.first_event(attempt).as_json())
            events += self._reconcile(attempt, events, calls)
            if events[-1]["type"] != "end":
                events.append(EndEvent(state="interrupted", detail="the runner died").as_json())
            for event in events[whole:]:
                file.add(event)
            self.seal(attempt, file, events)

    def _reconcile(self, attempt: Attempt, events: Sequence[Json], calls: Calls) -> list[Json]:
        """A power cut can take the end of the journal or of a log. Each gets the charges that only the other kept.

        Returns the events that the log lacks. The last call needs none, as it may have been in flight.
        """
        logged = charges(events)
        for number, charge in logged.items():
            call = attempt.cell, attempt.number, number
            if number not in calls:
                self.journal.append(entry("reserve", call, charge))
            if number not in calls or not calls[number].settled:
                self.journal.append(entry("settle", call, charge))
        return [
            ChargeEvent(call=number, tokens=charge.tokens, usd=charge.usd).as_json()
            for number, (charge, _) in calls.items()
            if number not in logged and number < len(calls)
        ]

    def _move_if_graded(self, attempt: Attempt) -> None:
        if not self.deposit.folder(attempt).exists() and self.deposit.working_folder(attempt).exists():
            self.deposit.working_folder(attempt).rename(self.deposit.folder(attempt))

    def _record(self, type: str, **fields: object) -> None:
        with self._guard:
            record = {"type": type, "at": now(), **fields}
            self._log.append(record)
            self._launches.note(record)
        self._log.sync()
