"""The `samples_TASK_DATE.jsonl` files that lm-eval writes under `--log_samples`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.errors import BadInput
from harness.tables.logs.records import ARM, Harness, Log, Record, Shape, as_fields

LM_EVAL = Harness("lm-eval", item="doc_id", checksum="doc_hash", variant="filter")

_FILE_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT[\d.-]+")
_NOT_METRICS = ("target", "arguments", "resps", "filtered_resps", "prompt_hash", "target_hash")


class _Sample(Shape):
    doc_id: int | str
    doc: Any = None
    doc_hash: str | None = None
    filter: str | None = None
    metrics: list[str] | None = None


def recognises(first: dict[str, Any]) -> bool:
    return first.keys() >= {"doc_id", "filtered_resps"}


def read(path: Path, rows: Iterable[tuple[int, Any]]) -> Log:
    """The rows name neither model nor task, so those come from the names of the folder and the file."""
    model, named = path.resolve().parent.name, _FILE_NAME.fullmatch(path.stem)
    about = {ARM: model, "model": model, "task": named[1] if named else path.stem}
    records, outcomes = [], dict[str, Any]()
    for line, row in rows:
        if not (isinstance(row, dict) and recognises(row)):
            raise BadInput(f"{path}:{line}: this is not one of lm-eval's samples; remove it")
        sample = _Sample.model_validate(row)
        # Older releases do not list the metrics.
        names = sample.metrics or [key for key in row if key not in (*_Sample.model_fields, *_NOT_METRICS)]
        scores = {name: row.get(name) for name in names}
        outcomes |= scores
        records.append(
            Record(f"line {line}", as_fields(scores | about | sample.model_dump(exclude={"metrics"})))
        )
    return Log(records, LM_EVAL, list(outcomes))
