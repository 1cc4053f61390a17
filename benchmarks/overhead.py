"""The harness's own cost, beside Inspect AI's and a bare httpx loop's, on the same conversations.

python -m benchmarks.overhead [PYTHON_WITH_INSPECT]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import httpx

from benchmarks.measure import BIN, PEERS, Cost, cost, medians, study_5
from benchmarks.server import serving
from harness.runner.freezing import frozen

README = frozen("study-5").study.instance("push", 1).files["README.md"].decode()
ONE_ARM = {"arms": {"push": "push"}, "claims": {}, "families": {}, "figures": []}
WORK = [  # Conversations, reads in each, how many Inspect runs at a time, and how study 5 must differ.
    (120, 10, 1, {}),
    (1200, 10, 16, {"repetitions": 150}),
    (4, 200, 1, ONE_ARM | {"repetitions": 4, "worker": {"limits": {"turns": 201}}}),
    (1, 10, 1, ONE_ARM | {"repetitions": 1}),
]
ROUNDS, STARTS = 3, 9
JOBS, LATENCY = 64, 200
PROBES = 2
"""The requests with which the harness tries a server before a run."""


def harness_run(protocol: Path, url: str, folder: Path, *flags: object) -> Cost:
    model = "--model", "openai/bench", "--base-url", url
    return cost(
        BIN / "harness",
        "run",
        protocol,
        *model,
        "--no-report",
        "--out",
        tempfile.mkdtemp(dir=folder),
        *flags,
        cwd=folder,
    )


def requests(origin: str) -> list[float]:
    times: list[float] = httpx.get(f"{origin}/times", trust_env=False).json()
    return times


def side_by_side(origin: str, folder: Path, inspect: str | None) -> None:
    print(
        "| Conversations | Calls | Harness | Inspect AI | Bare loop | Inspect over harness |\n"
        + "|---" * 6
        + "|"
    )
    for conversations, reads, jobs, fields in WORK:
        url, calls = f"{origin}/{reads}/0/v1", conversations * (reads + 1)
        protocol = study_5(folder, f"work-{conversations}", **fields)
        work = url, conversations, README
        programs = {
            "ours": partial(harness_run, protocol, url, folder),
            "bare": partial(cost, sys.executable, PEERS / "bare_loop.py", *work, cwd=folder),
        }
        if inspect:
            programs["peer"] = partial(cost, inspect, PEERS / "inspect_task.py", *work, jobs, cwd=folder)
        costs = medians(ROUNDS, programs)
        ours, bare, peer = costs["ours"], costs["bare"], costs.get("peer")
        made = len(requests(origin)) / ROUNDS - PROBES
        assert made == calls * len(programs), f"the programs made {made} calls between them in a round"
        cells = [
            f"{c.cpu:.1f} s, {1000 * c.cpu / calls:.2f} ms a call, {c.megabytes:.0f} MB" if c else "not run"
            for c in (ours, peer, bare)
        ]
        ratio = f"{peer.cpu / ours.cpu:.1f}×" if peer else "–"
        print(f"| {conversations:,} | {calls:,} | {' | '.join(cells)} | {ratio} |", flush=True)


def concurrency(origin: str, folder: Path) -> None:
    """The rate from the first call of the first cell until the last cell is launched."""
    cells = 1200
    harness_run(
        study_5(folder, "busy", repetitions=cells // 8), f"{origin}/10/{LATENCY}/v1", folder, "--jobs", JOBS
    )
    times = requests(origin)[PROBES : PROBES + (cells - JOBS) * 11]
    rate, ideal = (len(times) - JOBS) / (times[-1] - times[0]), JOBS * 1000 / LATENCY
    print(f"--jobs {JOBS}, {LATENCY} ms a reply: {rate:.0f} calls a second, {rate / ideal:.0%} of the ideal")


def main() -> None:
    with serving() as origin, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        side_by_side(origin, folder, str(Path(sys.argv[1]).absolute()) if sys.argv[1:] else None)
        start = medians(STARTS, {"help": partial(cost, BIN / "harness", "--help", cwd=folder)})["help"]
        print(f"\nharness --help: {start.wall:.2f} s, the median of {STARTS}")
        concurrency(origin, folder)


if __name__ == "__main__":
    main()
