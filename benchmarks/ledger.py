"""One cell of each arm of the ledger at the published size, over real code: its time, memory and disk.

Run `python -m benchmarks.ledger [REPOSITORY]`, by default over the installed SciPy. It prints the table of
docs/reference/ledger.md, and fails if a cell does not verify or replay, or passes either limit.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import scipy
import yaml

import harness
from harness.protocol.document import Document
from harness.protocol.shipped import locate

STAGE_CHARACTERS, LOOK_ALIKES, BUDGET, REPLY = 48_000, 767, 251_520, 65_536
MOST_MEGABYTES, MOST_LOG_RATIO = 500, 2


def full_size(arm: str, checkout: dict[str, str]) -> dict[str, object]:
    """The shipped protocol with one cell, at the published size of docs/reference/ledger.md."""
    protocol = Document(locate("ledger")).data
    (channel,) = protocol["arms"][arm]
    channel = channel | {key: 2000 for key in ("brief", "clip") if key in channel} | {"budget": BUDGET}
    protocol["workload"] |= {
        "stage_characters": STAGE_CHARACTERS,
        "look_alikes": LOOK_ALIKES,
        "checkout": checkout,
    }
    protocol["worker"]["model"] |= {"name": "diligent", "context_window": BUDGET + REPLY, "max_output": REPLY}
    protocol["worker"]["limits"] |= {"tokens": 128_000_000, "characters": 400_000}
    kept = {key: protocol[key] for key in ("name", "seed", "workload", "worker", "measures")}
    return kept | {"repetitions": 1, "arms": {arm: [channel]}}


def freeze(protocol: Path, arm: str, repository: str) -> None:
    """As a user does: the first try gives the digest to pin."""
    protocol.write_text(yaml.safe_dump(full_size(arm, {"path": repository})))
    try:
        harness.freeze(protocol)
    except harness.BadInput as refusal:
        if not (digest := re.search(r"set it to (\w+)", str(refusal))):
            sys.exit(str(refusal))
        protocol.write_text(yaml.safe_dump(full_size(arm, {"path": repository, "sha256": digest[1]})))
        harness.freeze(protocol)


def cost(*arguments: object) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of a whole command, in a process of its own."""
    process = subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{arguments[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def measure(arm: str, repository: str, folder: Path) -> bool:
    protocol, out = folder / f"{arm}.yaml", folder / arm
    freeze(protocol, arm, repository)
    commands = ("harness", "run", protocol, "--out", out), ("verifier", out), ("harness", "replay", out)
    seconds, peaks = zip(*(cost(*command) for command in commands), strict=True)
    (cell,) = (out / "data/cells").iterdir()
    log, grades = (cell / "events.jsonl").read_bytes(), json.loads((cell / "grades.json").read_text())
    said = sum(len(event.get("content") or "") for event in map(json.loads, log.splitlines()))
    disk = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    score = "–" if grades["end_block"] is None else grades["end_block"]
    print(
        f"| {arm} | {grades['stages']} | {score} | {grades['sheddings']} | {grades['tokens'] / 1e6:.1f} M "
        f"| {', '.join(f'{each:.0f}' for each in seconds)} | {max(peaks):.0f} MB | {disk / 1e6:.0f} MB |"
    )
    return max(peaks) < MOST_MEGABYTES and len(log) < MOST_LOG_RATIO * said


def main() -> None:
    repository = str(Path(sys.argv[1]).resolve() if sys.argv[1:] else Path(scipy.__file__).parent)
    print(
        "| Arm | Stages | End block | Sheddings | Tokens | CPU seconds to run, verify, replay | Peak memory | Deposit |"
    )
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        within = [measure(arm, repository, Path(folder)) for arm in Document(locate("ledger")).data["arms"]]
    if not all(within):
        sys.exit(
            f"a cell passed {MOST_MEGABYTES} MB, or its log is {MOST_LOG_RATIO} times its messages' text"
        )


if __name__ == "__main__":
    main()
