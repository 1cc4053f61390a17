"""Opening a folder for a run: begin a deposit there, or check that the one there may go on."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from harness.canonical import Json, readable
from harness.deposit import disk, source
from harness.deposit.copies import GIT_ATTRIBUTES, KEEP_LINE_ENDS, is_clutter
from harness.deposit.folder import Deposit
from harness.deposit.source import SourceCode
from harness.errors import Refused
from harness.protocol.lock import Lock
from harness.runner import resuming
from harness.runner.freezing import Frozen
from harness.runner.resuming import Leftovers


@dataclass(frozen=True)
class Start:
    """What a run starts from."""

    lock: Lock
    """With the amendments of both the protocol and the deposit."""
    past: Deposit | None = None
    """The deposit that it resumes or copies. None for a new one."""
    leftovers: Leftovers = field(default_factory=Leftovers)
    supersedes: str | None = None
    """The digest of the finished deposit that it carries on from."""


def inspect(root: Path, frozen: Frozen, mode: str, earlier: Path | None) -> Start:
    """Find what a run in this folder would start from, or refuse it. Nothing is written."""
    deposit = Deposit(root)
    if earlier is None and not deposit.begun:
        return Start(frozen.lock)
    past = Deposit.at(root if deposit.begun else earlier or root)
    lock = admit(past.intact() if past.finished else past, frozen, mode)
    supersedes = _superseded(Deposit.at(earlier), deposit) if earlier else None
    leftovers = resuming.check(past, lock)
    _check_source(past, lock)
    return Start(lock, past, leftovers, supersedes)


def make_ready(root: Path, frozen: Frozen, mode: str, start: Start) -> Deposit:
    """Begin, copy or update the deposit, as `inspect` found that it needs."""
    deposit = Deposit(root)
    if start.past is None:
        begin(deposit, start.lock, mode, _starting_files(frozen), _weights(frozen))
    else:
        if not deposit.begun:
            _copy(start.past, deposit)
        _update(Deposit.at(root), start.lock, frozen)
    return Deposit.at(root)


def _take_folder(deposit: Deposit) -> None:
    """Take a folder that holds nothing, or nothing but a start that was cut short."""
    ours = deposit.launch_log.exists() or (_draft(deposit) / deposit.launch_log.name).exists()
    if not ours and any(_files_in(deposit.root)):
        raise Refused(f"{deposit.root} holds other files; choose a new or empty folder for --out")
    if any(disk.whole_lines(deposit.launch_log)):
        raise Refused(f"{deposit.root} holds a run, but has lost data/identity.json; restore it from a copy")
    deposit.data.mkdir(exist_ok=True)
    deposit.launch_log.touch()
    shutil.rmtree(_draft(deposit), ignore_errors=True)


def begin(
    deposit: Deposit, lock: Lock, mode: str, files: Iterable[tuple[str, bytes]], weights: Json | None = None
) -> None:
    """Write all that precedes the first cell. The identity comes last, and marks the start as whole."""
    _take_folder(deposit)
    disk.replace(deposit.root / GIT_ATTRIBUTES, KEEP_LINE_ENDS)
    for stale in ("protocol", "corpus"):
        shutil.rmtree(deposit.data / stale, ignore_errors=True)
    protocol = lock.plan["protocol"]
    code = SourceCode(protocol)
    programs = {"source.zip": source.zipped(code.files), "verify.pyz": source.verifier_zipapp()}
    for name, data in chain(files, programs.items(), [("spend.jsonl", b"")]):
        disk.replace(deposit.data / name, data)
    _put_amendments(deposit, lock)
    identity: Json = {
        "format": lock.format,
        "study": protocol["name"],
        "lock": lock.digest,
        "mode": mode,
        "rehearsal": lock.protocol.rehearsal,
        "worker": protocol["worker"] and protocol["worker"]["model"],
        "source": code.digest,
        "weights": weights or {},
        "environment": code.environment(),
    }
    disk.replace(deposit.data / "identity.json", readable(identity))


def _starting_files(frozen: Frozen) -> Iterator[tuple[str, bytes]]:
    """One at a time, as a corpus may be large."""
    yield from ((f"protocol/{name}", data) for name, data in frozen.files().items())
    yield from ((f"corpus/{path}", data) for path, data in frozen.study.corpus().items())


def _weights(frozen: Frozen) -> Json:
    parts = (part for arm in frozen.study.protocol.arms for part in frozen.study.parts(arm))
    return {name: digest for part in parts for name, digest in part.weights().items()}


def _put_amendments(deposit: Deposit, lock: Lock) -> None:
    disk.replace(deposit.amendments, lock.amendment_lines())
    disk.replace(deposit.data / "protocol/protocol.json", readable(lock.plan["protocol"]))


def admit(deposit: Deposit, frozen: Frozen, mode: str) -> Lock:
    """The lock under which a deposit may go on, or a refusal. Nothing is written."""
    lock = frozen.lock.merged(deposit.lock, deposit.root)
    if deposit.identity["mode"] != mode:
        raise Refused(
            f"{deposit.root} holds a {deposit.identity['mode']} run, not a {mode} run; use another --out"
        )
    if lock.plan_digest != frozen.lock.plan_digest:
        raise Refused(f"{deposit.root} was amended further than this protocol; run the amended one")
    lock.check_later_changes(lock.blind(deposit.launches.amendments_at_first_launch))
    return lock


def _check_source(deposit: Deposit, lock: Lock) -> None:
    on_record = deposit.identity["source"], *(each["source"] for each in lock.amendments)
    if SourceCode(lock.plan["protocol"]).digest not in on_record:
        amendable = "PROTOCOL --out " if deposit.finished else ""
        raise Refused(
            f"the source has changed since {deposit.root} began. Restore it from data/source.zip, "
            f"or put the change on record with `harness amend {amendable}{deposit.root} --code --reason …`"
        )


def _update(deposit: Deposit, lock: Lock, frozen: Frozen) -> None:
    """Bring a deposit that was admitted up to date with the amendments and the code."""
    for path, data in frozen.study.corpus().items():
        if not (deposit.data / "corpus" / path).exists() or not deposit.launches.attempts:
            disk.replace(deposit.data / "corpus" / path, data)
    for path in deposit.lock.plan["corpus"].keys() - lock.plan["corpus"].keys():
        (deposit.data / "corpus" / path).unlink(missing_ok=True)
    disk.replace(deposit.data / "protocol/source.yaml", frozen.files()["source.yaml"])
    _put_amendments(deposit, lock)
    if (code := SourceCode(lock.plan["protocol"])).digest != deposit.identity["source"]:
        disk.replace(deposit.data / f"source-{code.digest}.zip", source.zipped(code.files))


def _copy(earlier: Deposit, deposit: Deposit) -> None:
    """Begin with all that a finished deposit recorded, less its results."""
    _take_folder(deposit)
    if (earlier.root / GIT_ATTRIBUTES).is_file():  # The verifier inside an older deposit would refuse one.
        disk.replace(deposit.root / GIT_ATTRIBUTES, KEEP_LINE_ENDS)
    for path in _files_in(earlier.data):
        if path != earlier.data / "claims.json":
            disk.replace(_draft(deposit) / path.relative_to(earlier.data), path.read_bytes())
    shutil.rmtree(deposit.data)
    _draft(deposit).rename(deposit.data)


def _superseded(earlier: Deposit, deposit: Deposit) -> str:
    """The digest of the finished deposit that this one carries on from, or a refusal if it does not."""
    if not earlier.finished:
        raise Refused(f"{earlier.root} is not finished; resume it with --out {earlier.root}")
    if deposit.begun and not deposit.launch_log.read_bytes().startswith(earlier.launch_log.read_bytes()):
        raise Refused(f"{deposit.root} did not begin as a copy of {earlier.root}; use another --out")
    return earlier.digest


def _files_in(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*") if not (path.is_dir() or is_clutter(path.relative_to(folder))))


def _draft(deposit: Deposit) -> Path:
    return deposit.root / f"data{disk.DRAFT}"
