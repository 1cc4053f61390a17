"""The runs that have been made on real models, remembered outside their deposits.

So a second paid run of a lock is mentioned before it spends, and a registration names the trials that came before
it. This only ever adds words: it refuses nothing, changes no lock, and a run goes on if it cannot be written.
"""

import errno
import glob
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from harness.canonical import canonical
from harness.deposit.folder import Deposit, default_folder
from harness.errors import HarnessError
from harness.protocol.model import Protocol


class RealRun(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    began: str
    """With the lock, this tells runs apart wherever their deposits are moved."""
    lock: str
    mode: str
    names: list[str]
    """The study's, and that of the study which it replicates."""
    models: list[str]
    cells: int
    """How many were planned."""
    folder: str
    protocol_file: str | None

    @classmethod
    def of(cls, deposit: Deposit, protocol_file: Path | None = None) -> "RealRun":
        return cls.model_construct(
            began=deposit.launches.runs[0]["at"],
            lock=deposit.lock.digest,
            mode=deposit.identity["mode"],
            names=_names(deposit.protocol),
            models=[model.label for model in deposit.protocol.paid],
            cells=len(deposit.cells),
            folder=str(deposit.root.resolve()),
            protocol_file=str(protocol_file.resolve()) if protocol_file else None,
        )


def _file() -> Path:
    try:
        state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    except RuntimeError:
        raise OSError(errno.ENOENT, "there is no home folder") from None
    return Path(state, "prereg-harness", "runs.jsonl")


def remember(run: RealRun) -> None:
    """One short append, so that runners need no lock. The line starts afresh, in case the last was torn."""
    _file().parent.mkdir(parents=True, exist_ok=True)
    with _file().open("ab") as notes:
        notes.write(b"\n" + canonical(dict(run)))


def of_lock(digest: str, mode: str) -> list[RealRun]:
    return _distinct([run for run in _remembered(digest) if (run.lock, run.mode) == (digest, mode)])


def of_study(protocol: Protocol, protocol_file: Path) -> list[RealRun]:
    """The runs of this file, of a study with its name or its parent's, and of their replications."""
    names, own_file = set(_names(protocol)), str(protocol_file.resolve())
    runs = [*_remembered(), *(run for name in names for run in _in_default_folders(name))]
    return _distinct([run for run in runs if names.intersection(run.names) or run.protocol_file == own_file])


def _names(protocol: Protocol) -> list[str]:
    return [protocol.name, protocol.replicates.name] if protocol.replicates else [protocol.name]


def _remembered(holding: str = "") -> Iterator[RealRun]:
    """The runs whose notes hold some text. A note that cannot be read is passed over."""
    with suppress(OSError):
        for line in _file().read_bytes().splitlines():
            if line and holding.encode() in line:
                with suppress(ValueError, RecursionError):
                    yield RealRun.model_validate(json.loads(line))


def _in_default_folders(name: str) -> Iterator[RealRun]:
    """These may have been run by another user, by an earlier release, or in a container that kept no notes."""
    for folder in sorted(default_folder(name).parent.glob(f"{glob.escape(name)}*")):
        with suppress(HarnessError, OSError):
            deposit = Deposit.at(folder)
            if deposit.protocol.paid and deposit.launches.attempts:
                yield RealRun.of(deposit)


def _distinct(runs: list[RealRun]) -> list[RealRun]:
    """Oldest first. A run that was resumed has several notes, and the last says where it is now."""
    latest = {(run.began, run.lock): run for run in runs}
    return [latest[key] for key in sorted(latest)]
