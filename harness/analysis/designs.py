"""The simulation of each claim of a protocol, from what it assumes or from a pilot. See docs/reference/planning.md."""

import math
from collections.abc import Sequence

from harness.analysis.comparison import compare
from harness.analysis.families import members
from harness.analysis.rows import CellRow, seen_by
from harness.analysis.simulation import Simulation, Source
from harness.analysis.sources import Design, resampled, stated_rates, stated_scores
from harness.methods.record import PlannedTest
from harness.protocol import groups
from harness.protocol.claims import Claim
from harness.protocol.model import Protocol
from harness.protocol.plan import PlannedCell

_COUNTING = ("count", "match", "record", "carriage", "find", "all")
FEWEST_IN_A_PILOT = 5


def from_assumptions(
    protocol: Protocol, name: str, cells: Sequence[PlannedCell], assumed: PlannedTest
) -> Simulation:
    claim = protocol.claims[name]
    design = _design(protocol, claim, cells)
    if claim.applied.binary:
        rates = [assumed.rate(assumed.effect), assumed.base_rate][: len(claim.comparisons[0])]
        if claim.factorial:
            rates = (claim.assume and claim.assume.rates) or [0.5] * 4
        return _simulation(protocol, name, stated_rates(claim, design, rates))
    sd = assumed.se / math.sqrt(sum(1 / size for size in assumed.sizes))
    span = math.inf if claim.scale == "log" or claim.factorial else assumed.span
    effect = assumed.direction * assumed.effect
    return _simulation(
        protocol, name, stated_scores(claim, design, effect, sd, span, counts(protocol, claim))
    )


def counts(protocol: Protocol, claim: Claim) -> bool:
    """Whether its units are whole numbers, and so often tie."""
    is_plain = claim.scale == "linear" and not (claim.clustered or claim.factorial)
    return is_plain and protocol.measures[claim.measure].operation in _COUNTING


def from_pilot(
    protocol: Protocol, name: str, cells: Sequence[PlannedCell], pilot: Sequence[CellRow]
) -> Simulation | None:
    """None if the pilot has too few usable cells under the names of the claim's arms and its measure."""
    claim, measure = protocol.claims[name], protocol.measures[protocol.claims[name].measure]
    rows = sorted(
        seen_by(pilot, protocol.groups.get(claim.group or ""), measure.of), key=lambda row: row.repetition
    )
    arms = claim.comparisons[0]
    by_arm = {arm: [row for row in rows if row.arm == arm] for arm in arms}
    test = compare(claim, by_arm, [None] * len(arms), protocol.analysis.level, measure.limits)
    if test.samples is None or min(map(len, test.used)) < FEWEST_IN_A_PILOT:
        return None
    return _simulation(
        protocol, name, resampled(claim, _design(protocol, claim, cells), test.used, measure.limits)
    )


def _design(protocol: Protocol, claim: Claim, cells: Sequence[PlannedCell]) -> Design:
    arm = min(claim.arms, key=protocol.repetitions_of)
    group = protocol.groups.get(claim.group or "", {})
    own = [cell for cell in cells if cell["arm"] == arm and groups.holds(group, cell.get("labels", {}))]
    tasks = len({cell["task"] for cell in own})
    return Design(
        (len(own) or protocol.repetitions_of(arm)) / protocol.repetitions, tasks if tasks < len(own) else None
    )


def _simulation(protocol: Protocol, name: str, source: Source) -> Simulation:
    tests = sum(len(protocol.claims[each].comparisons) for each in members(name, protocol.claims))
    simulation = Simulation(protocol.claims[name], source, protocol.analysis, tests)
    if protocol.looks is None:
        return simulation
    fractions = [look.fraction for look in protocol.looks.every]
    return simulation._replace(fractions=fractions, futility=protocol.looks.futility)
