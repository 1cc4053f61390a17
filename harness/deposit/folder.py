"""A deposit on disk, finished or not: where things are, and how to read them."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from harness.canonical import Json
from harness.deposit import disk, manifests
from harness.deposit.event_log import GRADED
from harness.deposit.events import CellEvent
from harness.deposit.launches import Attempt, Launches
from harness.errors import BadInput, Refused
from harness.protocol.formats import DEFAULTS
from harness.protocol.lock import MAX_LOCK_BYTES, Lock
from harness.protocol.model import Protocol
from harness.protocol.plan import PlannedCell
from harness.text import choices, read_bytes


def default_folder(study: str, *, smoke: bool = False) -> Path:
    return Path("deposits", f"{study}-smoke" if smoke else study)


class Deposit:
    """A deposit's folder. It can stand wherever a path is taken."""

    def __init__(self, root: Path) -> None:
        self.root, self.data = root, root / "data"
        self.launch_log, self.spend_journal = self.data / "launches.jsonl", self.data / "spend.jsonl"
        self.signature = root / "signatures/deposit.sig"

    def __fspath__(self) -> str:
        return str(self.root)

    @classmethod
    def at(cls, root: Path) -> Self:
        """The deposit in a folder that must hold one."""
        deposit = cls(root)
        if not deposit.begun:
            raise BadInput(f"{root} is not a deposit's folder; {_way_to(root)}")
        if deposit.identity.get("format") not in list(DEFAULTS):
            raise BadInput(f"{root} has format {deposit.identity.get('format')}; upgrade prereg-harness")
        return deposit

    def intact(self, cell: str | None = None) -> Self:
        """This deposit, unless it is finished and its logs, its results or this cell's files have changed.

        A log that was cut short reads like a run under way, so only the manifest can tell the two apart.
        """
        if self.finished:
            _unchanged(self.root / manifests.TAGS, re.escape(manifests.PAYLOAD))
            own = rf"|data/(cells/{re.escape(cell)}|attempts/{re.escape(cell)}\.\d+)/.*" if cell else ""
            _unchanged(self.root / manifests.PAYLOAD, rf"data/(protocol/)?[^/]+\.jsonl?{own}")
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

    @cached_property
    def identity(self) -> Json:
        return _object(self.data / "identity.json")

    @cached_property
    def lock(self) -> Lock:
        return Lock.read(self.data / "protocol/lock.json", self.data / "protocol/amendments.jsonl")

    @property
    def protocol(self) -> Protocol:
        return self.lock.protocol

    @cached_property
    def launches(self) -> Launches:
        return Launches(disk.entries(self.launch_log))

    @cached_property
    def results(self) -> Json:
        """`claims.json`: cell flow, summaries and claims."""
        return _object(self.data / "claims.json")

    @cached_property
    def cells(self) -> dict[str, PlannedCell]:
        """The planned cells by id, in launch order."""
        smoke = self.identity["mode"] == "smoke"
        return {cell["id"]: cell for cell in self.lock.cells if not smoke or cell["repetition"] == 1}

    @cached_property
    def withdrawn(self) -> set[str]:
        return self.lock.withdrawn

    @property
    def blind(self) -> int:
        """How many of the amendments came before any cell was seen."""
        return self.lock.blind(self.launches.amendments_at_first_launch)

    def standing(self, cell: str) -> str:
        """`graded`, `lost`, `withdrawn` or `pending`."""
        return "withdrawn" if cell in self.withdrawn else self.launches.standing(cell, self.protocol.attempts)

    def model_label(self, cell: str) -> str:
        return self.protocol.model_of(self.cells[cell]["arm"]).label

    def served(self) -> dict[str, list[str]]:
        """The names under which each of the protocol's models has answered. A reply may give none."""
        names: dict[str, dict[str, None]] = {label: {} for label in self.protocol.models}
        for attempt in self.launches.every():
            for name in filter(None, attempt.served):
                names[self.model_label(attempt.cell)][name] = None
        return {label: list(each) for label, each in names.items()}

    def drift(self) -> list[str]:
        """What changed underneath the study while it ran."""
        seen = [("served model", names) for names in self.served().values()]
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

    def last_attempt(self, cell: str) -> Attempt:
        if not self.launches.of(cell):
            known = list(self.launches.attempts)
            raise BadInput(f"{self.root} has launched no cell named {cell}; {choices(cell, known[:200])}")
        return self.launches.of(cell)[-1]

    def events(self, attempt: Attempt) -> Iterator[Json]:
        return disk.entries(self.folder(attempt) / "events.jsonl")

    def first_event(self, attempt: Attempt) -> CellEvent:
        arm = self.cells[attempt.cell]["arm"]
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
        if re.fullmatch(pattern, name) and manifests.file_digest(path := manifest.parent / name) != digest:
            raise Refused(f"{path} has changed since the run finished; `verify` lists all that is wrong")


def _object(path: Path) -> Json:
    try:
        value: Any = json.loads(read_bytes(path, MAX_LOCK_BYTES))
    except (json.JSONDecodeError, UnicodeError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise BadInput(f"{path} is damaged; `verify` lists all that is wrong with a deposit")
    return value
