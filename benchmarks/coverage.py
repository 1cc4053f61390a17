"""How often intervals cover the truth and families err, through the real estimators.

Run `python -m benchmarks.coverage`. It is seeded, and prints the tables of docs/reference/error-rates.md.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from harness.analysis.estimators import estimate
from harness.methods import METHODS
from harness.methods.record import Samples

RUNS = 4_000
FAMILIES = 1_000
SIZES = (15, 30)
Sampler = Callable[[np.random.Generator, int], Any]


def score(rate: float, out_of: int = 5) -> tuple[Sampler, float]:
    return (lambda rng, n: rng.binomial(out_of, rate, n)), out_of * rate


SHAPES: dict[str, tuple[Sampler, float]] = {
    "normal": (lambda rng, n: rng.normal(0, 1, n), 0.0),
    "ties": score(0.5),
    "ceiling": score(0.98),
    "near ceiling": score(0.94),
    "skewed": (lambda rng, n: rng.lognormal(0, 1, n), float(np.exp(0.5))),
    "rate 0.5": score(0.5, 1),
    "rate 0.7": score(0.7, 1),
    "rate 0.95": score(0.95, 1),
}
"""Each way to draw an arm, with its true mean."""

INTERVALS = [
    *(("mean", shape) for shape in ("ties", "ceiling", "skewed")),
    ("paired_t", "normal", "normal"),
    ("paired_t", "ties", "ties"),
    ("paired_t", "ceiling", "ties"),
    ("paired_t", "ceiling", "near ceiling"),
    ("paired_normal", "normal", "normal"),
    ("welch_t", "ceiling", "ties"),
    ("welch_t", "ceiling", "near ceiling"),
    ("wilson", "rate 0.5"),
    ("wilson", "rate 0.95"),
    ("paired_risk_difference", "rate 0.7", "rate 0.5"),
    ("paired_risk_difference", "rate 0.95", "rate 0.7"),
    ("risk_difference", "rate 0.95", "rate 0.7"),
]
NULLS = [
    ("sign_flip", "ties"),
    ("sign_flip", "near ceiling"),
    ("paired_t", "ties"),
    ("paired_t", "near ceiling"),
    ("paired_risk_difference", "rate 0.7"),
]


def apply(method: str, *arms: Any) -> dict[str, Any]:
    return METHODS[method].test(Samples([arm.tolist() for arm in arms]))


def coverage(method: str, shapes: list[str], n: int) -> str:
    """An undefined interval counts as a miss, and its share is shown."""
    rng = np.random.default_rng(n)
    truth = SHAPES[shapes[0]][1] - sum(SHAPES[shape][1] for shape in shapes[1:])
    found = [apply(method, *(SHAPES[shape][0](rng, n) for shape in shapes)) for _ in range(RUNS)]
    defined = [one for one in found if one["low"] is not None]
    covered = sum(one["low"] <= truth <= one["high"] for one in defined) / RUNS
    return f"{covered:.1%}" + (f" ({1 - len(defined) / RUNS:.1%} undefined)" if len(defined) < RUNS else "")


def family_error(method: str, shape: str, n: int) -> str:
    """Six arms, all the same as their one baseline: how often any looks different, by Holm and unadjusted."""
    rng, draw = np.random.default_rng(n), SHAPES[shape][0]
    adjusted = raw = 0
    for _ in range(FAMILIES):
        baseline = draw(rng, n)
        found = [apply(method, draw(rng, n), baseline)["p"] for _ in range(6)]
        p = [1 if one is None else one for one in found]
        adjusted += min(estimate("adjust", p=p, procedure="holm")["p"]) <= 0.05
        raw += min(p) <= 0.05
    return f"{adjusted / FAMILIES:.1%} ({raw / FAMILIES:.1%})"


def main() -> None:
    head = "| Method | Data | " + " | ".join(f"n = {n}" for n in SIZES) + " |\n|---|---|---|---|"
    print(f"Coverage of 95% intervals, in {RUNS:,} runs each\n\n{head}")
    for method, *shapes in INTERVALS:
        figures = " | ".join(coverage(method, shapes, n) for n in SIZES)
        print(f"| `{method}` | {' against '.join(shapes)} | {figures} |")
    print(f"\nFamily-wise error by Holm (and unadjusted), in {FAMILIES:,} families of six each\n\n{head}")
    for method, shape in NULLS:
        print(f"| `{method}` | {shape} | {' | '.join(family_error(method, shape, n) for n in SIZES)} |")


if __name__ == "__main__":
    main()
