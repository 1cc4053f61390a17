"""A deposit on disk, finished or not: where things are, and how to read them."""

import json
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, Self

from harness.canonical import Json
from harness.deposit import disk, manifests, shapes
from harness.deposit.copies import LINE_ENDS_CHANGED
from harness.deposit.event_log import GRADED
from harness.deposit.events import CellEvent
from harness.deposit.launches import Attempt, Launches
from harness.errors import BadInput, Refused
from harness.methods.boundaries import ONLY_LOOK, Look
from harness.protocol.auxiliary import Auxiliary
from harness.protocol.formats import DEFAULTS
from harness.protocol.lock import MAX_LOCK_BYTES, Lock
from harness.protocol.model import Protocol
from harness.protocol.plan import PlannedCell
from harness.protocol.worker import JUDGE
from harness.text import choices, read_bytes, real_path


def default_folder(study: str, *, smoke: bool = False) -> Path:
    return Path("deposits", f"{study}-smoke" if smoke else study)


class Deposit:
    """A deposit's folder. It can stand wherever a path is taken."""

    def __init__(self, root: Path) -> None:
        self.root, self.data = root, root / "data"
        self.launch_log, self.spend_journal = self.data / "launches.jsonl", self.data / "spend.jsonl"
        self.amendments = self.data / "protocol/amendments.jsonl"
        self.signature, self.stamp = root / "signatures/deposit.sig", root / "signatures/deposit.tsr"
        self.states = root / "memory"
        """What each ingest left, until the run is finished."""
        self._cells_at: dict[Look, dict[str, PlannedCell]] = {}
        self._stored = lru_cache(maxsize=16)(self._read_stored)

    def __fspath__(self) -> str:
        return str(self.root)

    @classmethod
    def at(cls, root: Path) -> Self:
        """The deposit in a folder that must hold one."""
        real_path(root)  # Refuses a loop of links, or a name that is too long.
        deposit = cls(root)
        if not deposit.begun:
            raise BadInput(f"{root} is not a deposit's folder; {_way_to(root)}")
        if deposit.identity["format"] not in DEFAULTS:
            raise BadInput(f"{root} has format {deposit.identity['format']}; upgrade prereg-harness")
        return deposit

    def intact(self, cell: str | None = None) -> Self:
        """This deposit, unless its logs, its results or this cell's files are seen to have changed.

        A log that was cut short reads like a run under way, so only the manifest can tell the two apart.
        """
        if self.finished:
            _unchanged(self.root / manifests.TAGS, re.escape(manifests.PAYLOAD))
            own = rf"|data/(cells/{re.escape(cell)}|attempts/{re.escape(cell)}\.\d+)/.*" if cell else ""
            _unchanged(self.root / manifests.PAYLOAD, rf"data/(protocol/)?[^/]+\.jsonl?{own}")
            return self
        self.journal()
        if cell in self.cells:  # Its grades rest on the control cells too.
            for name in (cell, *chain.from_iterable(self._controls.values())):
                for attempt in self.launches.of(name):
                    self.check_seal(attempt)
        return self

    @property
    def begun(self) -> bool:
        return (self.data / "identity.json").is_file()

    @property
    def finished(self) -> bool:
        return (self.root / manifests.TAGS).is_file()

    @property
    def digest(self) -> str:
        return manifests.file_digest(self.root / manifests.PAYLOAD)

    @property
    def publication_digest(self) -> str:
        """It covers the report and the figures as well as the data."""
        return manifests.file_digest(self.root / manifests.TAGS)

    @property
    def proofs(self) -> list[Path]:
        """The signature and the time stamp that it has. Both cover the report."""
        return [path for path in (self.signature, self.stamp) if path.exists()]

    @cached_property
    def identity(self) -> Json:
        path = self.data / "identity.json"
        if b"\r\n" in read_bytes(
            path
        ):  # Every command reads this first, and git converts every file or none.
            raise Refused(f"{path} {LINE_ENDS_CHANGED}")
        identity = shapes.check(_object(path), shapes.Formatted, path)
        return shapes.check(identity, shapes.Identity, path) if identity["format"] in DEFAULTS else identity

    @cached_property
    def lock(self) -> Lock:
        path = self.data / "protocol/lock.json"
        lock = Lock.read(path, self.amendments)
        if lock.digest != self.identity["lock"]:
            raise Refused(f"{path} is not the lock that data/identity.json names; restore both from a copy")
        return lock

    @property
    def protocol(self) -> Protocol:
        return self.lock.protocol

    @cached_property
    def launches(self) -> Launches:
        launches, path = Launches(), self.launch_log
        entries = shapes.checked(disk.chain(path, self.lock.digest), shapes.LAUNCH_LOG, path)
        for number, entry in enumerate(entries, 1):
            if not launches.may_follow(entry):
                raise Refused(f"{path}:{number}: no run writes this here; restore the file from a copy")
            launches.note(entry)
        return launches

    def journal(self) -> list[Json]:
        path = self.spend_journal
        entries = disk.chain(path, self.lock.digest)
        return [shapes.check(entry, shapes.SpendEntry, f"{path}:{n}") for n, entry in enumerate(entries, 1)]

    @cached_property
    def results(self) -> Json:
        """`claims.json`: cell flow, summaries and claims."""
        return _object(self.data / "claims.json")

    @cached_property
    def planned(self) -> dict[str, PlannedCell]:
        """The planned cells by id, in launch order."""
        smoke = self.identity["mode"] == "smoke"
        return {cell["id"]: cell for cell in self.lock.cells if not smoke or cell["repetition"] == 1}

    @property
    def cells(self) -> dict[str, PlannedCell]:
        """The same, less any that an early stop has saved."""
        return self.cells_at(self.final_look)

    @cached_property
    def looks(self) -> list[Look]:
        looks = self.protocol.looks
        return looks.every if looks and self.identity["mode"] != "smoke" else [ONLY_LOOK]

    @property
    def final_look(self) -> Look:
        """The one that stopped the run, or else the last."""
        stopped_at = self.launches.stopped_at if len(self.looks) > 1 else None
        return self.looks[min(stopped_at or len(self.looks), len(self.looks)) - 1]

    def cells_at(self, look: Look) -> dict[str, PlannedCell]:
        if look == self.looks[-1]:
            return self.planned
        if look not in self._cells_at:
            controls, last = self.protocol.controls, look.at[look.number - 1]
            self._cells_at[look] = {
                name: cell
                for name, cell in self.planned.items()
                if cell["repetition"] <= last or cell["arm"] in controls
            }
        return self._cells_at[look]

    @cached_property
    def auxiliary(self) -> Auxiliary:
        return Auxiliary(self.protocol, list(self.planned.values()))

    @cached_property
    def launchable(self) -> dict[str, PlannedCell]:
        """The planned cells, and the id of each auxiliary cell with its origin."""
        return self.planned | {name: self.planned[each.origin] for name, each in self.auxiliary.cells.items()}

    def judge_of(self, cell: str) -> str:
        """The judge that the calls of this planned or auxiliary cell go to, if it makes any."""
        auxiliary = self.auxiliary.cells.get(cell)
        return (auxiliary and auxiliary.judge) or JUDGE

    @cached_property
    def withdrawn(self) -> set[str]:
        return self.lock.withdrawn

    @property
    def blind(self) -> int:
        """How many of the amendments came before any cell was seen."""
        return self.lock.blind(self.launches.amendments_at_first_launch)

    def standing(self, cell: str) -> str:
        """`graded`, `lost`, `withdrawn` or `pending`. A cell that nothing needs any more counts as withdrawn."""
        if cell in self.withdrawn or self._is_needless(cell):
            return "withdrawn"
        ingest = self.auxiliary.ingest_of.get(cell)
        if ingest and self.launches.standing(ingest, self.protocol.attempts) == "lost":
            return "lost"
        return self.launches.standing(cell, self.protocol.attempts)

    def _is_needless(self, cell: str) -> bool:
        auxiliary = self.auxiliary.cells.get(cell)
        if auxiliary is None:
            return cell not in self.cells
        if auxiliary.kind == "trial":
            return False
        if auxiliary.kind == "ingest":
            return all(
                each in self.withdrawn or each not in self.cells for each in self.auxiliary.sharing[cell]
            )
        return self.standing(auxiliary.origin) in ("lost", "withdrawn")

    def model_label(self, cell: str) -> str:
        return self.protocol.model_of(self.launchable[cell]["arm"]).label

    def served(self) -> dict[str, list[str]]:
        """The names under which each of the protocol's models has answered. A reply may give none."""
        names: dict[str, dict[str, None]] = {label: {} for label in self.protocol.models}
        for attempt in self.launches.every():
            for name in filter(None, attempt.served):
                names[self.model_label(attempt.cell)][name] = None
        return {label: list(each) for label, each in names.items()}

    def judges_served(self) -> dict[str, list[str]]:
        """The same for each pinned judge that has answered."""
        names: dict[str, dict[str, None]] = {}
        for attempt in self.launches.every():
            for name in filter(None, attempt.judge_served):
                names.setdefault(self.judge_of(attempt.cell), {})[name] = None
        return {judge: list(each) for judge, each in names.items()}

    def drift(self) -> list[str]:
        """What changed underneath the study while it ran."""
        seen = [("served model", names) for names in self.served().values()]
        seen += [("judge's served model", names) for names in self.judges_served().values()]
        return [
            f"The {what} changed during the study: {', then '.join(dict.fromkeys(values))}"
            for what, values in (*seen, *self.launches.surroundings().items())
            if len(set(values)) > 1
        ]

    def working_folder(self, attempt: Attempt) -> Path:
        """Where an attempt is written. A graded one then moves to `cells/`."""
        return self.data / "attempts" / f"{attempt.cell}.{attempt.number}"

    def folder(self, attempt: Attempt) -> Path:
        return self.data / "cells" / attempt.cell if attempt.state in GRADED else self.working_folder(attempt)

    def found_folder(self, attempt: Attempt) -> Path:
        """Where an attempt is now. After a crash, its move to `cells/` can be behind its `end` entry, or ahead."""
        working, graded = self.working_folder(attempt), self.data / "cells" / attempt.cell
        if attempt.state in GRADED:
            return working if working.exists() and not graded.exists() else graded
        if attempt.state is None and graded.exists() and not working.exists():
            return graded
        return working

    def check_seal(self, attempt: Attempt) -> None:
        """Refuse an attempt whose files have changed. One that is open has no seal, unless it was already moved."""
        folder = self.found_folder(attempt)
        if attempt.seal is not None:
            manifests.sealed(folder, attempt.seal)
        elif folder != self.working_folder(attempt):
            manifests.sealed(folder, manifests.file_digest(folder / manifests.SEAL))

    def last_attempt(self, cell: str) -> Attempt:
        if not self.launches.of(cell):
            if cell in self.auxiliary.ingest_of and self.standing(cell) == "lost":
                raise BadInput(
                    f"{cell} was never launched, since its ingest was lost; see {self.auxiliary.ingest_of[cell]}"
                )
            known = list(self.launches.attempts)
            raise BadInput(f"{self.root} has launched no cell named {cell}; {choices(cell, known[:200])}")
        return self.launches.of(cell)[-1]

    def events(self, attempt: Attempt) -> Iterator[Json]:
        """A seal vouches for a log. Without one, each event's shape is checked."""
        path = self.found_folder(attempt) / "events.jsonl"
        events = map(self._with_content, disk.entries(path))
        return events if attempt.seal else shapes.checked(events, shapes.event_log(), path)

    def _with_content(self, event: Json) -> Json:
        if "stored" in event and event.get("type") == "message":
            return event | {"content": self._stored(str(event["stored"]))}
        return event

    def _read_stored(self, name: str) -> str:
        if name not in self.lock.plan["corpus"]:
            raise Refused(f"a log of {self.root} names {name[:100]}, which is not in its corpus; restore it")
        path = self.data / "corpus" / name
        manifests.expect(path, self.lock.plan["corpus"][name], "has changed since the freeze; restore it")
        return path.read_bytes().decode()

    def first_event(self, attempt: Attempt) -> CellEvent:
        arm = self.launchable[attempt.cell]["arm"]
        return CellEvent(
            format=self.lock.format,
            cell=attempt.cell,
            arm=arm,
            arm_sha256=self.lock.arm_digests[arm],
            attempt=attempt.number,
            plan=attempt.plan,
        )

    def control_logs(self, cell: str) -> dict[str, list[Json]]:
        """The logs of the graded control cells that share a cell's repetition. A control cell has none."""
        controls = self._controls.get(self.cells[cell]["repetition"], [])
        if cell in controls:
            return {}
        attempts = (attempt for control in controls for attempt in self.launches.of(control))
        return {attempt.cell: list(self.events(attempt)) for attempt in attempts if attempt.state in GRADED}

    @cached_property
    def _controls(self) -> dict[int, list[str]]:
        by_repetition: dict[int, list[str]] = {}
        for name, cell in self.cells.items():
            if cell["arm"] in self.protocol.controls:
                by_repetition.setdefault(cell["repetition"], []).append(name)
        return by_repetition

    def gold(self, cell: str) -> Json:
        return _object(self.data / "cells" / cell / "gold.json")

    def stored_grades(self, cell: str) -> Json:
        return _object(self.data / "cells" / cell / "grades.json")


def _way_to(wrong: Path) -> str:
    """The remedy for a path that holds no deposit."""
    if wrong.suffix.lower() == ".zip" and wrong.is_file():
        return "unzip it first"
    if Deposit(wrong).launch_log.exists():
        return "it has no data/identity.json"
    for near in (*wrong.parents, default_folder(wrong.name.removesuffix(".yaml"))):
        if Deposit(near).begun:
            return f"did you mean {near}?"
    return "name the folder that `harness run` wrote" if wrong.exists() else "there is no such folder"


def _unchanged(manifest: Path, pattern: str) -> None:
    for name, digest in manifests.listed(manifest).items():
        if re.fullmatch(pattern, name):
            problem = "has changed since the run finished; `verify` lists all that is wrong"
            manifests.expect(manifest.parent / name, digest, problem)


def _object(path: Path) -> Json:
    try:
        value: Any = json.loads(read_bytes(path, MAX_LOCK_BYTES))
    except (json.JSONDecodeError, UnicodeError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise BadInput(f"{path} is damaged; `verify` lists all that is wrong with a deposit")
    return value
