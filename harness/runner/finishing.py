"""From sealed cells to a finished deposit: the analysis, the bag and the report."""

import shutil
from collections.abc import Iterator

from harness.analysis import auxiliary, looks
from harness.analysis.derived import Sets
from harness.analysis.rows import rows
from harness.analysis.threats import Threats
from harness.canonical import Json, readable
from harness.deposit import disk, manifests
from harness.deposit.folder import Deposit
from harness.runner.freezing import PROOFS

_ALWAYS = ("identity.json", "source.zip", "verify.pyz", "launches.jsonl", "spend.jsonl", "claims.json")
_PROTOCOL = (
    "source.yaml",
    "protocol.json",
    "amendments.jsonl",
    "lock.json",
    *(f"lock.json{p}" for p in PROOFS),
)


def finish(deposit: Deposit, *, report: bool) -> None:
    digests = dict(_sealed_files(deposit))
    shutil.rmtree(deposit.states, ignore_errors=True)
    disk.replace(deposit.data / "claims.json", readable(_results(deposit)))
    others = [deposit.data / name for name in _ALWAYS] + sorted(deposit.data.glob("source-*.zip"))
    others += [path for name in _PROTOCOL if (path := deposit.data / "protocol" / name).exists()]
    others += [deposit.data / "corpus" / path for path in deposit.lock.plan["corpus"]]
    digests |= {path.relative_to(deposit.root).as_posix(): manifests.file_digest(path) for path in others}
    for draft in list(deposit.root.rglob(f"*{disk.DRAFT}")):
        if draft.is_file() and draft.relative_to(deposit.root).as_posix() not in digests:
            draft.unlink()
    for folder in (deposit.data / "attempts", deposit.data / "cells"):
        disk.sync_folder(folder)
        if not any(folder.iterdir()):
            folder.rmdir()
    manifests.write_payload(deposit.root, digests, deposit.protocol.name)
    put_report(deposit, _rendered(deposit) if report else {})


def put_report(deposit: Deposit, files: dict[str, bytes]) -> None:
    """Make these the deposit's derived files, and finish it."""
    for stale in (deposit.root / "report.html", *deposit.root.glob("figures/*")):
        if stale.relative_to(deposit.root).as_posix() not in files and not stale.is_dir():
            stale.unlink(missing_ok=True)
    for name, data in files.items():
        disk.replace(deposit.root / name, data)
    manifests.write_tags(deposit.root, files)


def _rendered(deposit: Deposit) -> dict[str, bytes]:
    from harness.report import render

    return render(deposit)


def _sealed_files(deposit: Deposit) -> Iterator[tuple[str, str]]:
    for attempt in deposit.launches.every():
        folder = deposit.folder(attempt)
        prefix = f"data/{folder.parent.name}/{folder.name}"
        assert attempt.seal is not None
        for name, digest in manifests.sealed(folder, attempt.seal).items():
            yield f"{prefix}/{name}", digest


def _results(deposit: Deposit) -> Json:
    protocol = deposit.protocol
    derived = {"derived": Sets(deposit).as_json()} if protocol.derived else {}
    cells = rows(deposit)
    results = looks.analysed(deposit, cells, deposit.final_look, protocol.rules.intervals)
    results |= auxiliary.results(deposit) | looks.results(deposit)
    if protocol.rules.threats == "withhold":
        results = Threats(protocol, cells).added_to(results)
    return {"format": protocol.format} | derived | results
