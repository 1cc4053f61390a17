"""How often an honest run has a claim withheld, and how often a spoilt one does.

Run `python -m benchmarks.threats`. It is seeded, and prints a table of docs/reference/error-rates.md. Each simulated
study draws its repetitions from a rehearsal's, and then meets mishaps at rates that are the same in every arm.
"""

import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import harness
from harness.analysis.prompts import ModelCall, calls, peak, was_cut
from harness.analysis.results import analyse
from harness.analysis.rows import CellRow, rows
from harness.analysis.threats import Threats

STUDIES = ("questions", "study-2", "study-4", "ledger")
RUNS = 250
"""Of each study, for each line of the tables."""
REPETITIONS = (10, 15, 30)


@dataclass(frozen=True)
class Mishaps:
    unreadable: float = 0
    """The chance that a cell has a reply that cannot be read."""
    failed_attempt: float = 0
    no_usage: float = 0
    """The chance that a cell has a call with no usage."""
    window: int | None = None
    """What the server keeps of a prompt."""
    worst_arm: float | None = None
    """`unreadable` in the baseline arms, if it differs."""


def honest(draws: random.Random) -> Mishaps:
    return Mishaps(draws.uniform(0, 0.2), draws.uniform(0, 0.03), draws.uniform(0, 0.005))


SETTINGS: dict[str, Callable[[random.Random], Mishaps]] = {
    "Honest": honest,
    "No mishap": lambda _: Mishaps(),
    "30% of every arm unreadable": lambda _: Mishaps(unreadable=0.3),
    "10% of attempts fail": lambda _: Mishaps(failed_attempt=0.1),
    "60% of the baseline unreadable, and 5% of the rest": lambda _: Mishaps(unreadable=0.05, worst_arm=0.6),
    "The server keeps 4,096 tokens": lambda _: Mishaps(window=4096),
}


class Rehearsal:
    def __init__(self, name: str, folder: Path) -> None:
        deposit = harness.run(name, folder / name, report=False)
        self.protocol = deposit.protocol
        self.baselines = {claim.baseline for claim in self.protocol.claims.values()}
        self.by_repetition: dict[int, list[tuple[CellRow, list[ModelCall]]]] = defaultdict(list)
        for row in rows(deposit):
            events = [
                event | {"estimated": False} for event in deposit.events(deposit.last_attempt(row.cell))
            ]
            self.by_repetition[row.repetition].append((row, list(calls(events))))

    def simulate(self, mishaps: Mishaps, draws: random.Random) -> list[tuple[list[str], bool]]:
        """For each claim, its threats, and whether the mishaps really cut over 1/20 of one of its arms."""
        protocol, repetitions = self.protocol, draws.choice(REPETITIONS)
        tokeniser, template = draws.uniform(0.7, 1.6), draws.randrange(300)
        cells, cut = [], Counter[str]()
        for number in range(1, repetitions + 1):
            for row, made in self.by_repetition[draws.choice(list(self.by_repetition))]:
                scale = tokeniser * draws.uniform(0.97, 1.03)
                sent = [round(scale * (call.prompt or 0)) + template for call in made]
                kept = [min(tokens, mishaps.window or tokens) for tokens in sent]
                cut[row.arm] += kept != sent
                counted = [call._replace(prompt=tokens) for call, tokens in zip(made, kept, strict=True)]
                named = replace(row, cell=f"{row.arm}-{number}", repetition=number)
                cells.append(self._cell(named, counted, mishaps, draws))
        results = analyse(
            arms=list(protocol.arms),
            measures=protocol.measures,
            claims=protocol.claims,
            families=protocol.families,
            analysis=protocol.analysis,
            rows=cells,
            statuses=dict.fromkeys(protocol.claims, "confirmatory"),
            rehearsal=True,
        )
        return [
            (entry["threats"], any(20 * cut[arm] > repetitions for arm in entry["arms"]))
            for entry in Threats(protocol, cells).added_to(results)["claims"]
        ]

    def _cell(self, row: CellRow, made: list[ModelCall], mishaps: Mishaps, draws: random.Random) -> CellRow:
        if draws.random() < mishaps.failed_attempt**self.protocol.attempts:
            return replace(row, standing="lost")
        unreadable = (
            mishaps.worst_arm if mishaps.worst_arm and row.arm in self.baselines else mishaps.unreadable
        )
        costs = [name for name, measure in self.protocol.measures.items() if measure.is_cost]
        signs = replace(
            row.signs,
            cut=was_cut(made),
            peak=peak(made),
            truncated=draws.random() < unreadable,
            unpriced=costs if draws.random() < mishaps.no_usage else (),
        )
        return replace(row, signs=signs)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rehearsals = [Rehearsal(name, Path(folder)) for name in STUDIES]
    print("| Runs | Claims | Withheld | By threat |\n|---|---|---|---|")
    for name, setting in SETTINGS.items():
        draws = random.Random(name)
        claims = [
            claim
            for each in rehearsals
            for _ in range(RUNS)
            for claim in each.simulate(setting(draws), draws)
        ]
        spoilt = [threats for threats, was_spoilt in claims if was_spoilt]
        found = spoilt or [threats for threats, _ in claims]
        counts = Counter(threat for threats in found for threat in threats)
        shares = ", ".join(f"`{threat}` {count / len(found):.2%}" for threat, count in counts.most_common())
        print(
            f"| {name} | {len(found):,} | {sum(map(bool, found)) / len(found):.2%} | {shares} |", flush=True
        )


if __name__ == "__main__":
    main()
