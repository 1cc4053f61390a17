"""A verified deposit for a notebook."""

import shutil
import tempfile
import weakref
import zipfile
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from harness.canonical import Json
from harness.deposit import manifests
from harness.deposit.folder import Deposit
from harness.errors import Refused
from harness.runner.verified import verified
from harness.tables import tidy
from harness.text import StrPath

if TYPE_CHECKING:
    from pandas import DataFrame


class Results:
    """A deposit's tables, with the columns that `harness export` writes."""

    def __init__(self, deposit: Deposit) -> None:
        self.deposit = deposit

    @cached_property
    def cells(self) -> "DataFrame":
        return _frame(tidy.cells(self.deposit))

    @cached_property
    def claims(self) -> "DataFrame":
        return _frame(tidy.claims(self.deposit))

    @cached_property
    def summaries(self) -> "DataFrame":
        return _frame(tidy.summaries(self.deposit))

    def events(self, cell: str) -> list[Json]:
        """The events of a cell's last attempt."""
        return list(self.deposit.events(self.deposit.last_attempt(cell)))

    def __repr__(self) -> str:
        protocol = self.deposit.protocol
        kind = "rehearsal" if protocol.rehearsal else self.deposit.identity["mode"]
        return f"<{protocol.name} ({kind}): {len(self.deposit.cells)} cells, {len(protocol.claims)} claims>"


def load(path: StrPath) -> Results:
    """The deposit in a folder or a packed zip. Raises `Refused` unless `verify` accepts it."""
    return Results(opened(Path(path)))


def opened(path: Path) -> Deposit:
    """A zip is verified in place, then unpacked to a folder that lasts as long as the deposit object."""
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return verified(path)
    from verifier import verify

    if problems := verify(path)["problems"]:
        raise Refused("\n  ".join([f"{path} does not verify:", *problems[:10]]))
    folder = Path(tempfile.mkdtemp(prefix="deposit-"))
    with zipfile.ZipFile(path) as archive:
        tag_manifest = min((name for name in archive.namelist() if name.endswith(manifests.TAGS)), key=len)
        deposit = Deposit((folder / tag_manifest).parent)
        weakref.finalize(deposit, shutil.rmtree, folder, ignore_errors=True)
        archive.extractall(folder)
    return deposit


def _frame(table: tidy.TidyTable) -> "DataFrame":
    """A column of numbers stays numeric even when every one of them is missing."""
    import pandas

    frame = pandas.DataFrame(table.rows, columns=table.head)
    return frame.astype({name: float for name in table.numbers if frame[name].dtype == object})
