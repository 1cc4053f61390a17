"""One cell of each arm of the ledger at the published size: peak memory, and the event log against its text.

Run `python -m benchmarks.ledger`. It prints the table of docs/ledger.md, and fails past either limit.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

import harness
from harness.protocol.document import Document
from harness.protocol.shipped import locate

STAGE_CHARACTERS, BUDGET, WINDOW = 48_000, 251_520, 272_000
MOST_MEGABYTES, MOST_LOG_RATIO = 500, 2


def full_size(arm: str) -> dict[str, object]:
    """The shipped protocol with one cell, and the options that docs/ledger.md gives for the published size."""
    protocol = Document(locate("ledger")).data
    (channel,) = protocol["arms"][arm]
    channel = {key: value for key, value in channel.items() if key != "brief"} | {"budget": BUDGET}
    protocol["workload"]["stage_characters"] = STAGE_CHARACTERS
    protocol["worker"]["model"]["context_window"] = WINDOW
    protocol["worker"]["limits"]["tokens"] = 64_000_000
    kept = {key: protocol[key] for key in ("name", "seed", "workload", "worker", "measures")}
    return kept | {"repetitions": 1, "arms": {arm: [channel]}}


def peak_megabytes(*arguments: object) -> float:
    """Of a whole command, in a process of its own."""
    process = subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{arguments[0]} failed")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def measure(arm: str, folder: Path) -> bool:
    protocol, out = folder / f"{arm}.yaml", folder / arm
    protocol.write_text(yaml.safe_dump(full_size(arm)))
    harness.freeze(protocol)
    peak = max(peak_megabytes("harness", "run", protocol, "--out", out), peak_megabytes("verifier", out))
    (cell,) = (out / "data/cells").iterdir()
    log, grades = (cell / "events.jsonl").read_bytes(), json.loads((cell / "grades.json").read_text())
    results = [event for event in map(json.loads, log.splitlines()) if event.get("origin") == "tool"]
    delivered = sum(len(event["content"]) for event in results)
    staged = sum(len(event["content"]) for event in results if event["tool"] == "repo_stage")
    print(
        f"| {arm} | {grades['stages']} | {grades['sheddings']} | {peak:.0f} MB | {len(log) / 1e6:.1f} MB "
        f"| {len(log) / delivered:.2f} | {len(log) / staged:.2f} |"
    )
    return peak < MOST_MEGABYTES and len(log) < MOST_LOG_RATIO * delivered


def main() -> None:
    print(
        "| Arm | Stages | Sheddings | Peak memory | Event log | Log over all tool results | Log over stage text |"
    )
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        within = [measure(arm, Path(folder)) for arm in Document(locate("ledger")).data["arms"]]
    if not all(within):
        sys.exit(f"a cell passed {MOST_MEGABYTES} MB, or logged {MOST_LOG_RATIO} times what it was given")


if __name__ == "__main__":
    main()
