"""Whether a deposit may be carried on: its files are held to one another before anything is sent or written.

A crash can lose only what had not reached the disk, and the runner waits for the disk in this order:

1. a `run` or a `launch` entry, before any folder or call that belongs to it;
2. in a paid study, an attempt's events so far and then a reservation, before each call;
3. an attempt's files and the spend journal, before its `end` entry.

A folder that contradicts this order has been damaged since. To carry on there could pass the cap, pay for a cell
twice, or pay for the rest of a deposit that will never verify.
"""

import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from harness.canonical import Json
from harness.deposit import copies, disk, manifests, source, spend
from harness.deposit.event_log import STATES
from harness.deposit.folder import Deposit
from harness.deposit.ingests import Ingest, require_state
from harness.deposit.launches import Attempt
from harness.deposit.spend import Caller, Calls
from harness.errors import Refused
from harness.protocol.lock import Lock

_RESTORE = "restore it from a copy, or begin afresh with another --out"


@dataclass(frozen=True)
class Leftovers:
    """What recovery needs to know of a sound folder. A new one has nothing."""

    calls: dict[Caller, Calls] = field(default_factory=dict)
    """The spend journal."""
    unrecorded: list[Caller] = field(default_factory=list)
    """The attempt or the run that a torn last line of the launch log began, if it left a folder or a charge."""


def check(deposit: Deposit, lock: Lock) -> Leftovers:
    """`lock` is the deposit's, with any amendments that the protocol adds to it."""
    journal, attempts = spend.by_caller(deposit.journal()), deposit.launches.every()
    _check_runs(deposit, lock, journal)
    _check_programs(deposit)
    _check_corpus(deposit)
    unrecorded = _unrecorded(deposit, journal)
    attempts += [deposit.launches.next_attempt(cell) for cell, _ in unrecorded if cell is not None]
    for attempt in attempts:
        _check_attempt(deposit, attempt, journal.get((attempt.cell, attempt.number), {}))
    _check_states(deposit)
    return Leftovers(journal, unrecorded)


def _check_states(deposit: Deposit) -> None:
    for ingest, cells in deposit.auxiliary.sharing.items():
        if deposit.standing(ingest) == "graded" and "pending" in map(deposit.standing, cells):
            require_state(deposit.states / ingest, Ingest.read(deposit, ingest).event.state)


def _unrecorded(deposit: Deposit, journal: dict[Caller, Calls]) -> list[Caller]:
    """Refuse any folder or charge that the launch log does not know of, unless a torn last line explains it."""
    launches = deposit.launches
    known: set[Caller] = {(attempt.cell, attempt.number) for attempt in launches.every()}
    known |= {(None, number) for number in range(1, len(launches.runs) + 1)}
    folders = {deposit.found_folder(attempt) for attempt in launches.every()}
    unknown = {caller: f"a charge in {deposit.spend_journal}" for caller in journal if caller not in known}
    for folder in sorted([*deposit.data.glob("attempts/*"), *deposit.data.glob("cells/*")]):
        if folder.is_dir() and folder not in folders and not copies.is_clutter(PurePath(folder.name)):
            unknown[_caller_of(folder)] = str(folder)
    if len(unknown) == 1 and disk.is_torn(deposit.launch_log) and _comes_next(deposit, *unknown):
        return list(unknown)
    if unknown:
        raise Refused(
            f"{deposit.launch_log} was cut short: it does not account for {min(unknown.values())}; {_RESTORE}"
        )
    return []


def _caller_of(folder: Path) -> Caller:
    """A folder that is not named for an attempt gets the number 0, which no attempt has."""
    cell, _, number = folder.name.rpartition(".")
    return (
        (cell, int(number)) if folder.parent.name == "attempts" and number.isdecimal() else (folder.name, 0)
    )


def _comes_next(deposit: Deposit, caller: Caller) -> bool:
    (cell, number), launches = caller, deposit.launches
    if cell is None:
        return number == len(launches.runs) + 1
    if not launches.runs or cell not in deposit.launchable:
        return False
    return number == len(launches.of(cell)) + 1 and all(each.state for each in launches.of(cell))


def _check_runs(deposit: Deposit, lock: Lock, journal: dict[Caller, Calls]) -> None:
    plans = [lock.digest, *(amendment["plan"] for amendment in lock.amendments)]
    launched_in = {attempt.run for attempt in deposit.launches.every()}
    for number, run in enumerate(deposit.launches.runs, 1):
        if run["amendments"] >= len(plans) or run["plan"] != plans[run["amendments"]]:
            raise Refused(
                f"{deposit.amendments} was cut short or replaced: it does not lead to the plan of run {number} "
                f"in {deposit.launch_log}; {_RESTORE}"
            )
        if run.get("servers") and number in launched_in and (None, number) not in journal:
            raise Refused(
                f"{deposit.spend_journal} was cut short: it lacks the probe of run {number}; {_RESTORE}"
            )


def _check_programs(deposit: Deposit) -> None:
    """The archives of the code that has run so far, and the verifier that was packed from the first."""
    first = deposit.identity["source"]
    archives = {run["source"]: f"source-{run['source']}.zip" for run in deposit.launches.runs}
    for digest, name in (archives | {first: "source.zip"}).items():
        files = _unzipped(deposit.data / name)
        if source.digest_of(files) != digest:
            raise Refused(f"{deposit.data / name} is not the source that ran; {_RESTORE}")
        if digest == first and _verifier(files) != _verifier(_unzipped(deposit.data / "verify.pyz")):
            raise Refused(
                f"{deposit.data / 'verify.pyz'} is not the verifier that the run packed; {_RESTORE}"
            )


def _unzipped(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error):
        raise Refused(f"{path} is missing or damaged; {_RESTORE}") from None


def _verifier(files: dict[str, bytes]) -> dict[str, bytes]:
    return {name: data for name, data in files.items() if name.startswith("verifier/")}


def _check_corpus(deposit: Deposit) -> None:
    """A run writes any file that is missing, and all of them until a cell has been launched."""
    if deposit.launches.attempts:
        for name, digest in deposit.lock.plan["corpus"].items():
            if (path := deposit.data / "corpus" / name).exists():
                problem = "has changed since the freeze; delete it, and the run restores the frozen file"
                manifests.expect(path, digest, problem)


def _check_attempt(deposit: Deposit, attempt: Attempt, calls: Calls) -> None:
    """Each charge in an event log must be in the journal. An open attempt may still lack what a crash can lose."""
    if attempt.cell not in deposit.launchable:
        raise Refused(
            f"{deposit.launch_log} launches {attempt.cell}, which is not a planned cell; {_RESTORE}"
        )
    deposit.check_seal(attempt)
    log, events = deposit.found_folder(attempt) / "events.jsonl", list(deposit.events(attempt))
    is_open = attempt.state is None
    if is_open:
        _check_frame(deposit, attempt, events, log)
    logged = spend.charges(events)
    for number, charge in logged.items():
        call = calls.get(number)
        if call and call.settled:
            if call.charge != charge:
                raise Refused(
                    f"{deposit.spend_journal} disagrees with {log}: it has {call.charge} for call {number}, "
                    f"and the log has {charge}; {_RESTORE}"
                )
        elif not is_open or (call is None and deposit.protocol.paid):
            raise Refused(
                f"{deposit.spend_journal} was cut short: it lacks call {number} of {log}; {_RESTORE}"
            )
    ending = events[-1]["state"] if events and events[-1]["type"] == "end" else None
    for number in sorted(calls.keys() - logged.keys()):
        in_flight = ending == "interrupted" and number == len(calls)
        lost_with_the_tail = ending is None and number > len(logged)
        if not (in_flight or lost_with_the_tail):
            raise Refused(
                f"{deposit.spend_journal} disagrees with {log}, which has no call {number}; {_RESTORE}"
            )


def _check_frame(deposit: Deposit, attempt: Attempt, events: list[Json], log: Path) -> None:
    """No seal vouches for an open attempt's log, and its `end` event will decide what becomes of the cell."""
    if events and events[0] != deposit.first_event(attempt).as_json():
        raise Refused(
            f"{log}:1: this is not how attempt {attempt.number} of {attempt.cell} began; {_RESTORE}"
        )
    for number, event in enumerate(events, 1):
        if event["type"] == "end" and (number < len(events) or event["state"] not in STATES):
            raise Refused(f"{log}:{number}: no attempt ends like this; {_RESTORE}")
