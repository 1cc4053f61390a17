"""What the benchmarks share: one whole process measured, and study 5 at other sizes."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from harness.protocol.document import Document
from harness.protocol.shipped import shipped

BIN = Path(sys.executable).parent
PEERS = Path(__file__).resolve().parent / "peers"


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.cpu:.2f} s CPU, {self.wall:.2f} s, {self.megabytes:.0f} MB"


def cost(*command: object, cwd: Path, exits: int = 0) -> Cost:
    """User and system time, wall time and peak memory of a command, start-up included."""
    with tempfile.TemporaryFile("w+") as output:
        environment = os.environ | {"XDG_STATE_HOME": str(cwd)}  # A stand-in's runs are no real model's.
        began = time.monotonic()
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode, wall = os.waitstatus_to_exitcode(status), time.monotonic() - began
        if process.returncode != exits:
            output.seek(0)
            sys.exit(f"{command[:3]} exited {process.returncode}:\n{output.read()[-3000:]}")
    return Cost(
        usage.ru_utime + usage.ru_stime,
        wall,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    )


def medians(rounds: int, programs: Mapping[str, Callable[[], Cost]]) -> dict[str, Cost]:
    """The programs take turns, so that neither a slow spell nor a cold cache falls on one alone."""
    taken = [{name: program() for name, program in programs.items()} for _ in range(rounds)]
    return {
        name: Cost(*map(statistics.median, zip(*(each[name] for each in taken), strict=True)))
        for name in programs
    }


def study_5(folder: Path, name: str, **fields: Any) -> Path:
    """Study 5 with some fields replaced, frozen. It has one decoy, so a repetition is eight cells."""
    path, study = folder / f"{name}.yaml", Document(shipped()["study-5"]).data
    del study["arms"]["unrelated-1.4"], study["claims"]["unrelated-silence"]
    path.write_text(yaml.safe_dump(study | {"name": name} | fields))
    cost(BIN / "harness", "freeze", path, cwd=folder)
    return path
