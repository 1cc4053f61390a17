"""Another harness's results as a sealed deposit, in which every claim is post hoc."""

import os
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import yaml

from harness.canonical import Json, digest, now, sha256
from harness.deposit import disk
from harness.deposit.copies import is_clutter
from harness.deposit.event_log import EventLog
from harness.deposit.events import EndEvent, ObservationEvent
from harness.deposit.folder import Deposit
from harness.errors import Refused
from harness.inputs.table import listed
from harness.protocol.formats import DEFAULTS, NEWEST
from harness.protocol.lock import Lock
from harness.protocol.model import Protocol
from harness.protocol.plan import InstanceDigests, PlannedCell, planned, write_plan
from harness.runner import opening
from harness.runner.attempt_log import AttemptLog
from harness.runner.finishing import finish
from harness.tables.cells import ImportedCell, ImportedCells, cells_of
from harness.tables.claims import analysis_of, key_of, label_of
from harness.tables.layout import Layout
from harness.tables.sources import Source, read_source
from harness.text import StrPath, real_path


def import_table(
    table: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    arm: str | None = None,
    outcome: str | Sequence[str] = (),
    baseline: str | None = None,
    pair: str | Sequence[str] = (),
    cluster: str | None = None,
    weight: str | None = None,
    method: str | None = None,
    by: str | Sequence[str] = (),
    same: str | Sequence[str] = (),
    where: str | Sequence[str] = (),
    combine: str | None = None,
    rows: str | Sequence[str] = (),
    rename: str | Sequence[str] = (),
    decimal: str | None = None,
    encoding: str | None = None,
    report: bool = True,
    note: Callable[[str], object] = warnings.warn,
) -> Deposit:
    """Import one or more files into a new or empty folder, or raise and leave nothing. See docs/reference/tables.md.

    `note` is told of every row that is left out, missing or unpaired. The deposit keeps the same notes.
    """
    first_outcome, *other_outcomes = _several(outcome) or [""]
    layout = Layout(
        arm=arm or "",
        outcome=first_outcome,
        baseline=baseline or "",
        pair=[name.strip() for name in pair.split(",")] if isinstance(pair, str) else list(pair),
        cluster=cluster,
        where=_several(where),
        combine=combine,
        decimal=decimal,
        encoding=encoding,
        other_outcomes=other_outcomes,
        by=_several(by),
        same=_several(same),
        weight=weight,
        method=method,
    )
    root = Path(out)
    real = real_path(root)
    _check_free(root)
    files = [table] if isinstance(table, str | os.PathLike) else table
    source = read_source(files, layout, _several(rows), _several(rename))
    found = cells_of(source.table, source.layout)
    protocol = _protocol(source, found)
    for text in source.table.notes:
        note(text)
    parent = next(folder for folder in (real, *real.parents) if folder.is_dir())
    with tempfile.TemporaryDirectory(prefix=".import-", dir=parent) as draft, disk.unsynced():
        _seal(Deposit(Path(draft)), protocol, source, found, report)
        with disk.exclusively(root):
            _check_free(root, but=Path(draft).name)
            for path in sorted(Path(draft).iterdir()):  # The tag manifest, which finishes it, sorts last.
                path.rename(root / path.name)
    return Deposit.at(root)


def _several(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _check_free(root: Path, but: str = "") -> None:
    def in_the_way(path: Path) -> bool:
        return path.name != but and not is_clutter(path.relative_to(root))

    if Deposit(root).finished:
        raise Refused(f"{root} holds a finished deposit, which is never overwritten; give a new --out")
    if root.exists() and (not root.is_dir() or any(in_the_way(path) for path in root.iterdir())):
        raise Refused(f"{root} is in use; choose a new or empty folder for --out")


def _seal(deposit: Deposit, protocol: Json, source: Source, found: ImportedCells, report: bool) -> None:
    texts: Json = {arm: {"wording": {}, "tools": {}} for arm in protocol["arms"]}
    corpus = {source.file_name: sha256(source.table.data)}
    lock = Lock(
        write_plan(Protocol.stored(protocol).as_json(), texts, corpus, map(_planned, found.cells)), now()
    )
    files = {
        "protocol/lock.json": lock.as_bytes(),
        "protocol/source.yaml": yaml.safe_dump(protocol, sort_keys=False).encode(),
        f"corpus/{source.file_name}": source.table.data,
    }
    opening.begin(deposit, lock, "imported", files.items())
    with closing(AttemptLog(deposit, lambda cell: {})) as attempts:
        attempts.begin_run(max_usd=None, max_tokens=None, jobs=1)
        for cell, observed in zip(lock.cells, found.cells, strict=True):
            _record(attempts, cell, source.layout.outcome, observed)
    finish(deposit, report=report)


def _record(attempts: AttemptLog, cell: PlannedCell, measure: str, observed: ImportedCell) -> None:
    """A cell with no value is lost, so that the flow counts it and the claims bound it."""
    others = {key_of(position): value for position, value in enumerate(observed.others, 1)}
    attempt, file = attempts.launch(cell["id"])
    with closing(file):
        log = EventLog(file)
        log.record(attempts.deposit.first_event(attempt))
        log.record(
            ObservationEvent(name=measure, value=observed.value, lines=observed.lines, others=others or None)
        )
        if observed.value is None:
            detail = f"a value is missing from {listed(observed.lines)}"
            log.record(EndEvent(state="grader_error", detail=detail))
        else:
            log.record(EndEvent(state="completed", detail=""))
        attempts.seal(attempt, file, log.events)


def _planned(cell: ImportedCell) -> PlannedCell:
    nothing = digest({})
    instance = InstanceDigests(
        task=cell.task, prompts_sha256=[], workspace_sha256=nothing, gold_sha256=nothing
    )
    if cell.labels:
        instance["labels"] = cell.labels
    return planned(cell.arm, cell.repetition, instance)


def _protocol(source: Source, found: ImportedCells) -> Json:
    layout, counts = source.layout, Counter(cell.arm for cell in found.cells)
    labels = ", ".join(label_of(outcome, layout) for outcome in layout.outcomes)
    return {
        "format": NEWEST,
        "rules": DEFAULTS[NEWEST]["rules"],
        "name": source.name,
        "title": f"{source.title}: {labels} by {layout.arm}, against {found.baseline}",
        "question": " ".join(["Imported from a table, so every claim is post hoc.", *source.table.notes]),
        "seed": "",
        "repetitions": max(cell.repetition for cell in found.cells),
        "attempts": 1,
        "workload": {"kind": "table", "file": source.file_name, **layout.as_json(), **source.conversion},
        "worker": None,
        "arms": {arm: {"repetitions": count} for arm, count in counts.items()},
        **analysis_of(layout, found),
    }
