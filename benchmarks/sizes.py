"""How often whole claims err: decisive intervals, clusters, equivalence and looks. python -m benchmarks.sizes

With the path of a table of real pairs, and its two columns, it also measures what looks save on those.
"""

import csv
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from harness.analysis.comparison import UsedCell
from harness.analysis.results import analyse
from harness.analysis.rows import CellRow
from harness.analysis.simulation import Simulation
from harness.analysis.sources import Design, resampled, stated_rates, stated_scores
from harness.protocol.claims import Analysis, Claim
from harness.protocol.measures import Measure

RUNS = 2_000
FIVE_LOOKS = (0.2, 0.4, 0.6, 0.8, 1.0)
PAIR = {"measure": "y", "arm": "a", "baseline": "b", "expect": "different"}
Study = tuple[Any, Any, Any]
"""Each arm's values, and each pair's task."""
Draw = Callable[[np.random.Generator], Study]


def entries(draw: Draw, top: int, runs: int = RUNS, **claim: Any) -> Iterator[dict[str, Any]]:
    draws, claims = np.random.default_rng(0), {"it": Claim(**PAIR | claim)}
    for _ in range(runs):
        *arms, tasks = draw(draws)
        rows = [
            CellRow(f"{arm}{at}", arm, at, str(tasks[at]), "graded", (), {"y": value})
            for arm, values in zip("ab", arms, strict=True)
            for at, value in enumerate(values.tolist())
        ]
        yield analyse(
            arms="ab",
            measures={"y": Measure(count={}, range=[0, top])},
            claims=claims,
            families={},
            analysis=Analysis(),
            rows=rows,
            statuses={"it": "confirmatory"},
            rehearsal=False,
            intervals="decisive",
        )["claims"][0]


def scores(n: int, top: int, a: float, b: float) -> Draw:
    return lambda draws: (draws.binomial(top, a, n), draws.binomial(top, b, n), range(n))


def clusters(sizes: list[int], rate: float, spread: float) -> Draw:
    """Tasks differ in their effect, whose mean is 0."""

    def draw(draws: np.random.Generator) -> Study:
        tasks = np.repeat(range(len(sizes)), sizes)
        effects = draws.uniform(-spread, spread, len(sizes))[tasks]
        return draws.binomial(1, rate + effects), draws.binomial(1, rate, len(tasks)), tasks

    return draw


def failing(n: int, share: float, slips: float) -> Draw:
    """Scores out of 5 that lose a point now and then. In one arm, a share of the cells fail whole."""
    return lambda draws: (
        (5 - draws.binomial(1, slips, n)) * draws.binomial(1, 1 - share, n),
        5 - draws.binomial(1, slips, n),
        range(n),
    )


def covers(entry: dict[str, Any], truth: float) -> bool:
    low, high = entry["decisive"]["low"], entry["decisive"]["high"]
    return (low is None or low <= truth + 1e-9) and (high is None or truth - 1e-9 <= high)


def intervals() -> None:
    print(
        "\nCoverage of the decisive interval, in 500 runs\n\n| Method | Data | n = 12 | n = 30 |\n|---|---|---|---|"
    )
    for method, words, top, a, b in (
        ("sign_flip", "ties", 5, 0.6, 0.5),
        ("sign_flip", "ceiling against ties", 5, 0.98, 0.5),
        ("sign_flip", "ceiling against near ceiling", 5, 0.98, 0.94),
        ("paired_risk_difference", "rate 0.95 against 0.7", 1, 0.95, 0.7),
        ("risk_difference", "rate 0.95 against 0.7", 1, 0.95, 0.7),
    ):
        found = (entries(scores(n, top, a, b), top, 500, method=method) for n in (12, 30))
        shares = [f"{np.mean([covers(entry, top * (a - b)) for entry in each]):.1%}" for each in found]
        print(f"| `{method}` | {words} | {' | '.join(shares)} |", flush=True)


def clustered() -> None:
    ways = {
        "By cell, unclustered": {"method": "paired_risk_difference"},
        "Flipping tasks": {"method": "paired_risk_difference", "cluster": True},
        "Flipping tasks, weighted by cell": {
            "method": "paired_risk_difference",
            "cluster": True,
            "weight": "cell",
        },
        "t, weighted by cell": {"method": "paired_t", "cluster": True, "weight": "cell"},
    }
    print(
        f"\nFalse findings at alpha 0.05, in {RUNS:,} runs\n\n| Tasks | {' | '.join(ways)} |\n"
        + "|---" * 5
        + "|"
    )
    for words, draw in {
        "3 of 10 cells": clusters([10] * 3, 0.5, 0.4),
        "8 of 10": clusters([10] * 8, 0.5, 0.4),
        "8 of 10, near the ceiling": clusters([10] * 8, 0.92, 0.08),
        "8, of 2 to 40": clusters([2, 2, 4, 4, 8, 10, 20, 40], 0.5, 0.4),
    }.items():
        shares = [
            np.mean([e["verdict"] == "supported" for e in entries(draw, 1, **way)]) for way in ways.values()
        ]
        print(f"| {words} | " + " | ".join(f"{share:.1%}" for share in shares) + " |", flush=True)


def equivalence() -> None:
    print(
        f"\nEquivalence shown, in {RUNS:,} runs\n\n| Truth | n | `tost_paired` | `tost_bounded` |\n|---|---|---|---|"
    )
    for words, margin, draw in (
        ("At the margin: 20% of cells fail whole", 0.98, lambda n: failing(n, 0.2, 0.1)),
        ("At the margin: ties", 1, lambda n: scores(n, 5, 0.7, 0.5)),
        ("At the margin: a ceiling", 1, lambda n: scores(n, 5, 0.98, 0.78)),
        ("Equal arms, at the ceiling", 1, lambda n: scores(n, 5, 0.98, 0.98)),
    ):
        for n in (15, 60):
            found = (
                entries(draw(n), 5, method=method, expect="equivalent", margin=margin)
                for method in ("tost_paired", "tost_bounded")
            )
            shares = [
                f"{np.mean([entry['verdict'] == 'equivalent' for entry in each]):.1%}" for each in found
            ]
            print(f"| {words} | {n} | {' | '.join(shares)} |", flush=True)


def looks() -> None:
    print(
        "\nFalse findings with five looks, in 4,000 runs\n\n| Method | Repetitions | Share |\n|---|---|---|"
    )
    binary, scored = Claim(**PAIR, method="paired_risk_difference"), Claim(**PAIR, method="paired_t")
    for claim, source, n in (
        (binary, stated_rates(binary, Design(), [0.7, 0.7]), 500),
        (scored, stated_scores(scored, Design(), 0, 1, 99, whole=False), 100),
        (scored, stated_scores(scored, Design(), 0, 0.7, 5, whole=True), 30),
    ):
        found = Simulation(claim, source, Analysis(), fractions=FIVE_LOOKS).at(n, 4_000)
        print(f"| `{claim.method}` | {n} | {found.power:.1%} |", flush=True)


def savings(table: Path, *columns: str) -> None:
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    used = [[UsedCell(at, "", float(row[name])) for at, row in enumerate(rows)] for name in columns]
    claim = Claim(**PAIR, method="paired_risk_difference")
    gap = np.mean([a.value - b.value for a, b in zip(*used, strict=True)])
    print(f"\n{len(rows):,} real pairs with a gap of {gap:.1%}, resampled 1,000 times")
    for fractions in ((1.0,), FIVE_LOOKS):
        simulation = Simulation(
            claim, resampled(claim, Design(), used, (0, 1)), Analysis(), fractions=fractions
        )
        found = simulation.at(len(rows), 1_000)
        print(f"Looks: {len(fractions)}. Power: {found.power:.3f}. Pairs used: {found.repetitions:,.0f}.")


def main() -> None:
    for table in (intervals, clustered, equivalence, looks):
        table()


if __name__ == "__main__":
    savings(Path(sys.argv[1]), *sys.argv[2:]) if sys.argv[1:] else main()
