"""For `harness plan`: what a pilot implies, and what a given power would take."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.analysis import designs
from harness.analysis.power import Outlook
from harness.analysis.rows import rows
from harness.analysis.simulation import Simulation
from harness.cli.terminal import REHEARSAL, say, table
from harness.deposit.folder import Deposit
from harness.deposit.spend import Charge, spent, total
from harness.numerals import number
from harness.protocol.model import MAX_CELLS
from harness.protocol.plan import PlannedCell
from harness.runner import outlook
from harness.runner.study import Study
from harness.tables.loading import opened

MOST_REPETITIONS = 10_000


def show_sizing(study: Study, cells: Sequence[PlannedCell], pilot: Path | None, power: float | None) -> None:
    protocol, deposit = study.protocol, opened(pilot) if pilot else None
    most = min(MOST_REPETITIONS, MAX_CELLS // len(protocol.arms))
    lines, needs, by_formula = [], [], outlook.claims(study, cells)
    for name, simulation in _simulations(study, cells, by_formula, deposit).items():
        if simulation is None:
            lines.append([name, "the pilot has too few of its cells", "", ""])
            continue
        now = simulation.at(protocol.repetitions)
        is_hopeless = protocol.claims[name].clustered and not by_formula[name].power
        needed = simulation.repetitions_for(power, most) if power and not is_hopeless else None
        lines.append(
            [
                name,
                number(now.power),
                f"{now.repetitions:,.0f}",
                f"{needed:,}" if needed else f"over {most:,}",
            ]
        )
        if power and protocol.claims[name].role == "confirmatory":
            needs.append(needed)
    heads = [
        "claim",
        f">power at {protocol.repetitions:,}",
        ">repetitions to expect",
        f">repetitions for {power}",
    ]
    kept = [0, 1, *([2] if protocol.looks else []), *([3] if power else [])]
    say(f"By simulation, from {f'the cells of {pilot}' if pilot else 'the assumptions above'}:\n")
    table([heads[each] for each in kept], ([line[each] for each in kept] for line in lines))
    if deposit and deposit.protocol.rehearsal:
        say(f"The pilot says nothing of a real worker. {REHEARSAL}")
    enough = [each for each in needs if each]
    if len(enough) < len(needs):
        say("Some confirmatory claim cannot reach that power. Where tasks are its unit, add tasks.")
    repetitions = max(enough, default=protocol.repetitions)
    if enough or deposit:
        basis = "at the pilot's spend for each cell" if deposit else "if every cell ran to its limits"
        say(f"{repetitions:,} repetitions would cost {_cost(study, repetitions, deposit)}, {basis}.\n")


def _simulations(
    study: Study, cells: Sequence[PlannedCell], outlooks: Mapping[str, Outlook], pilot: Deposit | None
) -> dict[str, Simulation | None]:
    assumed = {name: each.assumed for name, each in outlooks.items() if each.assumed}
    if pilot is None:
        return {
            name: designs.from_assumptions(study.protocol, name, cells, each)
            for name, each in assumed.items()
        }
    piloted = rows(pilot)
    return {name: designs.from_pilot(study.protocol, name, cells, piloted) for name in assumed}


def _cost(study: Study, repetitions: int, pilot: Deposit | None) -> Charge:
    """An arm that the pilot lacks is taken to cost what its dearest did."""
    protocol = study.protocol
    each = {arm: outlook.most_per_attempt(study, arm) for arm in protocol.arms}
    if pilot:
        measured = {arm: _spend_a_cell(pilot, arm) for arm in pilot.protocol.arms}
        each = {
            arm: measured.get(arm, max(measured.values(), key=lambda c: c.tokens)) for arm in protocol.arms
        }
    return total(
        each[arm] for arm in protocol.arms for _ in range(protocol.arms[arm].repetitions or repetitions)
    )


def _spend_a_cell(pilot: Deposit, arm: str) -> Charge:
    """With its share of ingests, verdicts and lost attempts."""
    own = {name for name, cell in pilot.launchable.items() if cell["arm"] == arm}
    cells = sum(cell["arm"] == arm for cell in pilot.cells.values()) or 1
    whole = spent(entry for entry in pilot.journal() if entry["cell"] in own)
    return Charge(round(whole.tokens / cells), None if whole.usd is None else whole.usd / cells)
