"""Another harness's table as a sealed deposit, in which every claim is post hoc."""

import re
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import yaml

from harness.canonical import Json, digest, now, sha256
from harness.deposit import disk
from harness.deposit.copies import is_clutter
from harness.deposit.event_log import EventLog
from harness.deposit.events import EndEvent, ObservationEvent
from harness.deposit.folder import Deposit
from harness.errors import Refused
from harness.inputs.table import Table, listed
from harness.methods import default_method
from harness.methods.record import Purpose
from harness.protocol.formats import DEFAULTS, NEWEST
from harness.protocol.lock import Lock
from harness.protocol.model import Protocol
from harness.protocol.plan import InstanceDigests, PlannedCell, planned, write_plan
from harness.runner import opening
from harness.runner.attempt_log import AttemptLog
from harness.runner.finishing import finish
from harness.tables.cells import ImportedCell, ImportedCells, Layout, cells_of
from harness.tables.reading import read_table
from harness.tables.values import TRUTH
from harness.text import StrPath, real_path


def import_table(
    table: StrPath,
    out: StrPath,
    *,
    arm: str,
    outcome: str,
    baseline: str,
    pair: str | Sequence[str] = (),
    cluster: str | None = None,
    where: str | Sequence[str] = (),
    combine: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    report: bool = True,
    note: Callable[[str], object] = warnings.warn,
) -> Deposit:
    """Import a table into a new or empty folder, or raise and leave nothing. See docs/tables.md.

    `note` is told of every row that is left out, missing or unpaired. The deposit keeps the same notes.
    """
    pair = [name.strip() for name in pair.split(",")] if isinstance(pair, str) else list(pair)
    where = [where] if isinstance(where, str) else list(where)
    layout = Layout(arm, outcome, baseline, pair, cluster, where, combine, decimal, encoding)
    root = Path(out)
    real = real_path(root)
    _check_free(root)
    source = read_table(Path(table), layout.columns, [baseline, *TRUTH], encoding)
    found = cells_of(source, layout)
    for text in source.notes:
        note(text)
    parent = next(folder for folder in (real, *real.parents) if folder.is_dir())
    with tempfile.TemporaryDirectory(prefix=".import-", dir=parent) as draft, disk.unsynced():
        _seal(Deposit(Path(draft)), source, layout, found, report)
        with disk.exclusively(root):
            _check_free(root, but=Path(draft).name)
            for path in sorted(Path(draft).iterdir()):  # The tag manifest, which finishes it, sorts last.
                path.rename(root / path.name)
    return Deposit.at(root)


def _check_free(root: Path, but: str = "") -> None:
    def in_the_way(path: Path) -> bool:
        return path.name != but and not is_clutter(path.relative_to(root))

    if Deposit(root).finished:
        raise Refused(f"{root} holds a finished deposit, which is never overwritten; give a new --out")
    if root.exists() and (not root.is_dir() or any(in_the_way(path) for path in root.iterdir())):
        raise Refused(f"{root} is in use; choose a new or empty folder for --out")


def _seal(deposit: Deposit, table: Table, layout: Layout, found: ImportedCells, report: bool) -> None:
    name = "-".join(re.findall(r"[A-Za-z0-9]+", table.path.stem))[:100] or "table"
    suffix = table.path.suffix if re.fullmatch(r"\.[A-Za-z0-9]{1,8}", table.path.suffix) else ""
    file_name = name + suffix
    protocol = _protocol(name, file_name, table, layout, found)
    texts: Json = {arm: {"wording": {}, "tools": {}} for arm in protocol["arms"]}
    cells = map(_planned, found.cells)
    lock = Lock(
        write_plan(Protocol.stored(protocol).as_json(), texts, {file_name: sha256(table.data)}, cells), now()
    )
    files = {
        "protocol/lock.json": lock.as_bytes(),
        "protocol/source.yaml": yaml.safe_dump(protocol, sort_keys=False).encode(),
        f"corpus/{file_name}": table.data,
    }
    opening.begin(deposit, lock, "imported", files.items())
    (measure,) = protocol["measures"]
    with closing(AttemptLog(deposit, lambda cell: {})) as attempts:
        attempts.begin_run(max_usd=None, max_tokens=None, jobs=1)
        for cell, observed in zip(lock.cells, found.cells, strict=True):
            _record(attempts, cell, measure, observed)
    finish(deposit, report=report)


def _record(attempts: AttemptLog, cell: PlannedCell, measure: str, observed: ImportedCell) -> None:
    """A cell with no value is lost, so that the flow counts it and the claims bound it."""
    attempt, file = attempts.launch(cell["id"])
    with closing(file):
        log = EventLog(file)
        log.record(attempts.deposit.first_event(attempt))
        log.record(ObservationEvent(name=measure, value=observed.value, lines=observed.lines))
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
    return planned(cell.arm, cell.repetition, instance)


def _protocol(name: str, file_name: str, table: Table, layout: Layout, found: ImportedCells) -> Json:
    counts, measure = Counter(cell.arm for cell in found.cells), layout.outcome
    label = f"{measure} ({layout.combine})" if layout.combine else measure
    observed = {"sum": "value", "where": {"type": "observation", "name": measure}, "label": label}
    return {
        "format": NEWEST,
        "rules": DEFAULTS[NEWEST]["rules"],
        "name": name,
        "title": f"{table.path.name}: {label} by {layout.arm}, against {found.baseline}",
        "question": " ".join(["Imported from a table, so every claim is post hoc.", *table.notes]),
        "seed": "",
        "repetitions": max(cell.repetition for cell in found.cells),
        "attempts": 1,
        "workload": {"kind": "table", "file": file_name, **asdict(layout)},
        "worker": None,
        "arms": {arm: {"repetitions": count} for arm, count in counts.items()},
        "measures": {measure: observed | {"range": [0.0, 1.0] if found.bounded else None}},
        "families": {"contrasts": {"procedure": "holm"}} if len(counts) > 1 else {},
        "claims": _claims(list(counts), label, layout, found),
    }


def _claims(arms: list[str], label: str, layout: Layout, found: ImportedCells) -> Json:
    purpose: Purpose = "rates" if found.binary else "scores"
    if layout.cluster:
        purpose = "clusters"
    single = default_method("one arm", purpose)
    shared = {"measure": layout.outcome, "cluster": bool(layout.cluster), "role": "exploratory"}
    claims = {
        f"mean-{arm}": {"statement": f"The mean for {arm}: {label}.", "arm": arm, "method": single, **shared}
        for arm in arms
    }
    return claims | {
        f"contrast-{arm}": {
            "statement": f"{arm} differs from {found.baseline} in {label}.",
            "arm": arm,
            "baseline": found.baseline,
            "method": default_method("paired" if layout.pair else "independent", purpose),
            "expect": "different",
            "family": "contrasts",
            **shared,
        }
        for arm in arms
        if arm != found.baseline
    }
