"""Cells outside the analysis: ingests, judges' trials and verdicts. See docs/format/auxiliary-cells.md."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from harness.protocol.model import Protocol
from harness.protocol.plan import PlannedCell

Kind = Literal["ingest", "trial", "verdict"]


class AuxiliaryCell(NamedTuple):
    kind: Kind
    origin: str
    """The planned cell that it is made from."""
    judge: str | None = None

    @property
    def id(self) -> str:
        return ".".join(filter(None, (self.origin, self.judge, self.kind)))


class Auxiliary:
    """Those that follow from some planned cells, which are in launch order."""

    def __init__(self, protocol: Protocol, planned: Sequence[PlannedCell]) -> None:
        self.ingest_of: dict[str, str] = {}
        """By planned cell."""
        self.sharing: dict[str, list[str]] = defaultdict(list)
        """The planned cells of each ingest."""
        ingests: dict[tuple[str, str], AuxiliaryCell] = {}
        arms, judges = protocol.arms_with_systems, protocol.judged_by
        for cell in (cell for cell in planned if cell["arm"] in arms):
            key = cell["arm"], cell["history_sha256"]
            ingest = ingests.setdefault(key, AuxiliaryCell("ingest", cell["id"]))
            self.ingest_of[cell["id"]] = ingest.id
            self.sharing[ingest.id].append(cell["id"])
        trials = [AuxiliaryCell("trial", cell["id"], judge) for cell in planned[:1] for judge in judges]
        verdicts = [AuxiliaryCell("verdict", cell["id"], judge) for cell in planned for judge in judges]
        self.cells = {each.id: each for each in (*trials, *ingests.values(), *verdicts)}

    def of_kind(self, kind: Kind) -> list[AuxiliaryCell]:
        return [each for each in self.cells.values() if each.kind == kind]
