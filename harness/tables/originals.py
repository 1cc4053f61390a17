"""The files that an import is given, each with any arm that the user names for it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from harness.errors import BadInput
from harness.text import StrPath, real_path, some

_IN_A_FOLDER = ("*/result.json", "result.json", "*.eval", "????-??-??T*.json", "samples_*.jsonl")
"""A Harbor job or trial, Inspect's two kinds of log, and lm-eval's samples. The first that is found is taken."""


class Original(NamedTuple):
    path: Path
    arm: str | None
    name: str
    """The end of its path: enough to tell it from the others, and no more of the user's folders than that."""


def find_originals(given: Sequence[StrPath], note: Callable[[str], object]) -> list[Original]:
    if not given:
        raise BadInput("there is nothing to import; give a file")
    found: dict[Path, tuple[Path, str | None]] = {}
    for each in given:
        arm, place = _arm_and_path(each)
        for path in _files_in(place, note) if real_path(place).is_dir() else [place]:
            whole = Path(os.path.normpath(path.absolute()))
            if whole in found:
                raise BadInput(f"{path} is given twice; give each file once")
            found[whole] = path, arm
    depth = 1
    while len({path.parts[-depth:] for path in found}) < len(found):
        depth += 1
    return [
        Original(path, arm, Path(*whole.parts[-depth:]).as_posix()) for whole, (path, arm) in found.items()
    ]


def _arm_and_path(given: StrPath) -> tuple[str | None, Path]:
    """`NAME=FILE`, unless a file has that very name."""
    if not isinstance(given, str) or "=" not in given or os.path.lexists(given):
        return None, Path(given)
    arm, _, path = given.partition("=")
    if not (arm.strip() and path):
        raise BadInput(f"{given!r} is no file; to name a file's arm, write NAME=FILE")
    return arm.strip(), Path(os.path.expanduser(path))  # noqa: PTH111  (pathlib's raises for an unknown user.)


def _files_in(folder: Path, note: Callable[[str], object]) -> list[Path]:
    trials = [config.parent for config in sorted(folder.glob("*/config.json"))]
    if unfinished := [trial.name for trial in trials if not (trial / "result.json").exists()]:
        note(f"Left out {some(unfinished)}: a trial with no result.json has not ended.")
    for pattern in _IN_A_FOLDER:
        if files := sorted(folder.glob(pattern)):
            return files
    raise BadInput(
        f"{folder} is a folder with no Inspect logs, lm-eval samples or Harbor trials; name a file"
    )
