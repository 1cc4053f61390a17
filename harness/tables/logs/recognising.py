"""Telling by its content which harness wrote a file."""

from itertools import chain
from pathlib import Path

from pydantic import ValidationError

from harness.errors import BadInput
from harness.protocol.explain import explain
from harness.tables.logs import harbor, inspect_ai, lm_eval, promptfoo
from harness.tables.logs.documents import documents
from harness.tables.logs.records import Log


def read_log(path: Path, data: bytes) -> Log | None:
    """None if no harness that is known here wrote it."""
    try:
        return (
            inspect_ai.read_archive(path, data) if data.startswith(b"PK\x03\x04") else _read_json(path, data)
        )
    except ValidationError as failure:
        place, sentence = explain(failure.errors()[0])
        cause = f"{'.'.join(map(str, place)) or 'an entry'} {sentence}"
        raise BadInput(f"{path} is not as its harness writes it: {cause}") from None


def _read_json(path: Path, data: bytes) -> Log | None:
    values = documents(path, data)
    try:
        line, first = next(values)
    except (BadInput, StopIteration):
        return None  # It may be a table, whose reader will say what is wrong if it is not.
    if not isinstance(first, dict):
        return None
    if lm_eval.recognises(first):
        return lm_eval.read(path, chain([(line, first)], values))
    if harbor.is_job(first):
        raise BadInput(
            f"{path} has a Harbor job's totals; give the job's folder, {path.parent}, for its trials"
        )
    is_known = inspect_ai.recognises(first) or promptfoo.recognises(first) or harbor.recognises(first)
    if not is_known or next(values, None):
        return None
    if inspect_ai.recognises(first):
        return inspect_ai.read_json(path, first)
    return promptfoo.read(first) if promptfoo.recognises(first) else harbor.read(first)
