"""What an ingest leaves behind: a folder of state, and a cost for its cells to share."""

import math
from pathlib import Path
from typing import NamedTuple

from harness.canonical import digest
from harness.deposit import copies, manifests
from harness.deposit.events import IngestEvent, ShareEvent, UsageEvent
from harness.deposit.folder import Deposit
from harness.errors import Refused


class Ingest(NamedTuple):
    """A graded one."""

    id: str
    event: IngestEvent
    calls: list[UsageEvent]

    @classmethod
    def read(cls, deposit: Deposit, cell: str) -> "Ingest":
        events = [each for each in deposit.events(deposit.last_attempt(cell)) if each["type"] != "message"]
        return cls(cell, next(IngestEvent.among(events)), list(UsageEvent.among(events)))

    def share(self, cells: int) -> ShareEvent:
        usd = dollars(self.calls)
        return ShareEvent(
            lender=self.id,
            state=self.event.state,
            cells=cells,
            tokens=sum(call.tokens for call in self.calls) / cells,
            usd=None if usd is None else usd / cells,
            seconds=self.event.seconds / cells,
            unknown=any(call.unknown for call in self.calls),
        )


def dollars(calls: list[UsageEvent]) -> float | None:
    prices = [call.usd for call in calls if call.usd is not None]
    return math.fsum(prices) if calls and len(prices) == len(calls) else None


def state_digest(folder: Path) -> str:
    files = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
    return digest(
        {
            name.as_posix(): manifests.file_digest(path)
            for name, path in files.items()
            if not copies.is_clutter(name)
        }
    )


def require_state(folder: Path, state: str) -> None:
    if state_digest(folder) != state:
        raise Refused(
            f"{folder} is not as its ingest left it; restore it from a copy, or begin afresh with another --out"
        )
