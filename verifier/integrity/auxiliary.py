"""The rest of check 4: the plan's auxiliary cells ("Which there are" in docs/format/auxiliary-cells.md)."""

from typing import Literal, NamedTuple

from verifier.faults import Problem, Refused, quote
from verifier.integrity.lock import LOCK, judges_of
from verifier.integrity.plan import PlannedCell
from verifier.integrity.trees import MAX_FILES
from verifier.values import Object


class AuxiliaryCell(NamedTuple):
    kind: Literal["ingest", "trial", "verdict"]
    origin: PlannedCell
    judge: str | None = None

    @property
    def id(self) -> str:
        if self.judge is None:
            return f"{self.origin.id}.{self.kind}"
        return f"{self.origin.id}.{self.judge}.{self.kind}"


class AuxiliaryCells:
    def __init__(self, protocol: Object, cells: dict[str, PlannedCell]) -> None:
        """`cells` are those that the deposit's mode includes, in launch order."""
        self._planned = cells
        self.by_id: dict[str, AuxiliaryCell] = {}
        self.ingest_of: dict[str, str] = {}  # The id of each cell's ingest.
        self.sharers: dict[str, list[str]] = {}  # By ingest, the cells that share it.
        self.trial_of: dict[str, str] = {}  # The id of each judge's trial.
        self.verdicts_on: dict[str, list[str]] = {}  # By cell, the ids of its verdicts.
        self._add_ingests(protocol)
        self._add_judges(protocol)

    def _add_ingests(self, protocol: Object) -> None:
        remembering = {name for name, arm in protocol["arms"].items() if memory_channel(arm)}
        ingests: dict[tuple[str, str], str] = {}  # By arm and history.
        for cell in self._planned.values():
            if cell.history_sha256 is not None and not remembering:
                raise Problem(f"cell {cell.id} has a `history_sha256`, but no arm has a `memory` channel")
            if cell.arm not in remembering:
                continue
            if cell.history_sha256 is None:
                raise Problem(f"cell {cell.id} has no `history_sha256`, but its arm has a `memory` channel")
            key = cell.arm, cell.history_sha256
            if key not in ingests:
                ingests[key] = self._add(AuxiliaryCell("ingest", cell))
            self.ingest_of[cell.id] = ingests[key]
            self.sharers.setdefault(ingests[key], []).append(cell.id)

    def _add_judges(self, protocol: Object) -> None:
        judges = judges_of(protocol)
        if len(judges) * len(self._planned) > MAX_FILES:
            raise Refused(f"{LOCK}: its verdicts would be past the limit of {MAX_FILES:,} files")
        for judge in judges:
            if judge != "judge" and not (protocol.get("judges") or {}).get(judge):
                raise Problem(f"a measure is `of` {quote(judge)}, which is not among the protocol's `judges`")
            for cell in self._planned.values():
                if judge not in self.trial_of:
                    self.trial_of[judge] = self._add(AuxiliaryCell("trial", cell, judge))
                verdict = self._add(AuxiliaryCell("verdict", cell, judge))
                self.verdicts_on.setdefault(cell.id, []).append(verdict)

    def _add(self, cell: AuxiliaryCell) -> str:
        if cell.id in self._planned or cell.id in self.by_id:
            raise Problem(f"the {cell.kind} {cell.id} has the id of another cell")
        self.by_id[cell.id] = cell
        return cell.id


def memory_channel(arm: Object) -> Object | None:
    return next((channel for channel in arm["channels"] if channel["kind"] == "memory"), None)
