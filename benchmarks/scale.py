"""Whether ten times the cells take ten times as long, and what a large store costs: python -m benchmarks.scale"""

import json
import sys
import tempfile
import time
from pathlib import Path

from selenium.webdriver.support.wait import WebDriverWait

from benchmarks import browsers
from benchmarks.measure import BIN, PEERS, Cost, cost, medians, study_5

SIZES = 1200, 12_000
ARTICLES = 10_000
ROUNDS = 7


def steps(folder: Path, cells: int) -> dict[str, Cost]:
    """A rehearsal of study 5. `resume` is a second run, stopped near its end by a cap, and then carried on."""
    protocol, whole, halted = (
        study_5(folder, f"cells-{cells}", repetitions=cells // 8),
        f"whole-{cells}",
        f"halted-{cells}",
    )
    run = BIN / "harness", "run", protocol, "--no-report", "--out"
    costs = {"run": cost(*run, whole, cwd=folder)}
    summaries = json.loads((folder / whole / "data/claims.json").read_text())["summaries"].values()
    tokens = sum(arm["tokens"]["mean"] * arm["tokens"]["n"] for arm in summaries)
    cost(*run, halted, "--max-tokens", round(0.9 * tokens), cwd=folder, exits=1)
    costs["resume"] = cost(*run, halted, cwd=folder)
    readers = {
        "verify": lambda: cost(BIN / "verify", whole, cwd=folder),
        "hash and parse": lambda: cost(sys.executable, PEERS / "hash_and_parse.py", whole, cwd=folder),
    }
    return costs | medians(ROUNDS, readers) | {"report": cost(BIN / "harness", "report", whole, cwd=folder)}


def seconds_to_open(report: Path, browser_name: str, sheet: str) -> tuple[float, float]:
    """Until the page is loaded and painted; and then until the last cell's sheet is."""
    painted = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
    with browsers.start(browser_name) as browser:
        began = time.monotonic()
        browser.get(report.as_uri())
        browser.execute_async_script(painted)
        opened = time.monotonic()
        browser.get(f"{report.as_uri()}#{sheet}")
        WebDriverWait(browser, 60, 0.01).until(lambda _: browser.find_elements("css selector", ".sheet.open"))
        browser.execute_async_script(painted)
        return opened - began, time.monotonic() - opened


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small, large = (steps(folder, cells) for cells in SIZES)
        print(
            f"| Step | {SIZES[0]:,} cells | {SIZES[1]:,} cells | CPU ratio | Wall ratio |\n"
            + "|---" * 5
            + "|"
        )
        for step, (a, b) in {step: (small[step], large[step]) for step in small}.items():
            print(f"| {step} | {a} | {b} | {b.cpu / a.cpu:.1f}× | {b.wall / a.wall:.1f}× |")
        ratios = " and ".join(
            f"{each['verify'].cpu / each['hash and parse'].cpu:.1f}×" for each in (small, large)
        )
        report = folder / f"whole-{SIZES[1]}/report.html"
        for name in ("chromium", "firefox"):
            opening, sheet = seconds_to_open(report, name, f"cell-push-r{SIZES[1] // 8}")
            size = f"{report.stat().st_size / 1e6:.1f} MB"
            print(
                f"\nThe report of {SIZES[1]:,} cells, {size}, in {name}: {opening:.2f} s, and {sheet:.2f} s to a cell"
            )
        print(f"\nverify over hash and parse: {ratios}")
        workload = {"kind": "decisions", "corpus": {"seed": "large", "services": ARTICLES}}
        run = cost(
            BIN / "harness", "run", study_5(folder, "store", workload=workload), "--no-report", cwd=folder
        )
        print(f"Study 5 on a store of {ARTICLES:,} articles: {run}")


if __name__ == "__main__":
    main()
