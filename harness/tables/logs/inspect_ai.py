"""Inspect AI's logs: `.eval`, a zip with a member for each sample, and `.json`."""

import io
import json
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.errors import BadInput
from harness.inputs.table import MAX_ROWS
from harness.tables.logs.records import ARM, ERROR, Harness, Log, Record, Shape, as_fields, first_line

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

INSPECT = Harness("Inspect", item="id", repeat="epoch")
MAX_MEMBER_BYTES = 200 * 2**20
"""Inspect splits a larger member into several zstd frames, and `zipfile` reads only the first."""

_HEADERS = ("header.json", "_journal/start.json")
"""A run that never ended has only the second."""
_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_FIXED = (ARM, ERROR, "model", "task", "id", "epoch", "limit", "tokens", "seconds", "metadata")


class _Dataset(Shape):
    sample_ids: list[int | str] | None = None


class _Config(Shape):
    epochs: int | None = None


class _Eval(Shape):
    model: str
    task: str
    dataset: _Dataset
    config: _Config


class _Header(Shape):
    status: str = "started"
    eval: _Eval


class _Score(Shape):
    value: Any = None


class _Error(Shape):
    message: str


class _Limit(Shape):
    type: str


class _Usage(Shape):
    total_tokens: int = 0


class _Sample(Shape):
    id: int | str
    epoch: int
    scores: dict[str, _Score] | None = None
    metadata: dict[str, Any] | None = None
    error: _Error | None = None
    invalidation: Any = None
    limit: _Limit | None = None
    model_usage: dict[str, _Usage] = {}
    total_time: float | None = None


class _JsonLog(_Header):
    samples: list[_Sample] | None = None


def recognises(first: dict[str, Any]) -> bool:
    return isinstance(first.get("eval"), dict) and first["eval"].keys() >= {"task", "model", "dataset"}


def read_json(path: Path, whole: dict[str, Any]) -> Log:
    log = _JsonLog.model_validate(whole)
    return _log(path, log, log.samples or [])


def read_archive(path: Path, data: bytes) -> Log | None:
    """None for a zip of anything else, such as a workbook."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # A sample that was run again is written again under the same name, and the last one stands.
            names = dict.fromkeys(archive.namelist())
            header = next((name for name in _HEADERS if name in names), None)
            if header is None:
                return None
            members = (name for name in names if name.startswith("samples/") and name.endswith(".json"))
            samples = (_Sample.model_validate(_member(path, archive, name)) for name in members)
            return _log(path, _Header.model_validate(_member(path, archive, header)), samples)
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError) as error:
        if path.suffix != ".eval":
            return None
        raise BadInput(f"{path} is damaged or cut short ({error}); copy it again") from None


def _member(path: Path, archive: zipfile.ZipFile, name: str) -> Any:
    if archive.getinfo(name).file_size > MAX_MEMBER_BYTES:
        remedy = "use `inspect log convert --to json`"
        raise BadInput(f"{path}: {name} is past the limit of {MAX_MEMBER_BYTES // 2**20} MiB; {remedy}")
    try:
        return json.loads(archive.read(name))
    except ValueError:
        raise BadInput(f"{path}: {name} is not JSON; copy the log again") from None


def _log(path: Path, header: _Header, samples: Iterable[_Sample]) -> Log:
    spec, log = header.eval, Log([], INSPECT)
    found = {(sample.id, sample.epoch): sample for sample in samples}
    if not found and header.status == "success":
        raise BadInput(f"{path} holds no samples; run the task again without --no-log-samples")
    ids, epochs = spec.dataset.sample_ids or [], spec.config.epochs or 1
    if len(ids) * epochs > MAX_ROWS:
        raise BadInput(f"{path} plans {len(ids) * epochs:,} samples; the limit is {MAX_ROWS:,}")
    planned = [(name, epoch) for name in ids for epoch in range(1, epochs + 1)]
    outcomes: dict[str, str] = {}
    for name, epoch in dict.fromkeys([*planned, *found]):
        values = {ARM: spec.model, "model": spec.model, "task": spec.task, "id": name, "epoch": epoch}
        if sample := found.get((name, epoch)):
            scores = _scores(sample)
            outcomes |= scores
            fields = as_fields(values | _about(sample)) | scores
        else:
            fields = as_fields(values | {ERROR: "it was planned, but is not in the log"})
        log.records.append(Record(f"sample {name} epoch {epoch}", fields))
    log.outcomes = list(outcomes)
    if header.status != "success":
        log.notes.append(f"The run's status is {header.status}.")
    return log


def _about(sample: _Sample) -> dict[str, Any]:
    error = first_line(sample.error.message) if sample.error else None
    return {
        ERROR: "it was invalidated" if sample.invalidation else error,
        "limit": sample.limit.type if sample.limit else None,
        "tokens": sum(each.total_tokens for each in sample.model_usage.values()) or None,
        "seconds": sample.total_time,
        "metadata": sample.metadata or {},
    }


def _scores(sample: _Sample) -> dict[str, str]:
    """A column for each scorer, or for each key where its value is a mapping."""
    values = {
        f"scores.{name}" if name in _FIXED else name: score.value
        for name, score in (sample.scores or {}).items()
    }
    texts = as_fields(values)
    return {name: str(_GRADES.get(text, text)) for name, text in texts.items() if text != "NaN"}
