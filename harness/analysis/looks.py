"""A deposit's analysis at one of its looks, and whether the run stops there. See docs/format/looks.md."""

from collections.abc import Sequence

from harness.analysis.results import analyse
from harness.analysis.rows import CellRow, rows
from harness.canonical import Json
from harness.deposit.folder import Deposit
from harness.methods.boundaries import Look
from harness.methods.distributions import z_of


def analysed(deposit: Deposit, cells: Sequence[CellRow], look: Look, intervals: str = "marginal") -> Json:
    protocol = deposit.protocol
    return analyse(
        arms=list(protocol.arms),
        measures=protocol.measures,
        claims=protocol.claims,
        families=protocol.families,
        groups=protocol.groups,
        analysis=protocol.analysis,
        rows=cells,
        statuses=deposit.lock.statuses(deposit.blind, deposit.identity["mode"]),
        rehearsal=protocol.rehearsal,
        intervals=intervals,
        look=look,
    )


def take(deposit: Deposit, look: Look) -> Json:
    """The fields of an interim look's entry in the launch log."""
    protocol, included = deposit.protocol, deposit.cells_at(look)
    assert protocol.looks is not None
    results = analysed(deposit, [row for row in rows(deposit) if row.cell in included], look)
    verdicts = {
        entry["id"]: outcome(entry, look, protocol.analysis.alpha, protocol.looks.futility)
        for entry in results["claims"]
        if entry["id"] in protocol.looks.claims
    }
    return {"number": look.number, "verdicts": verdicts, "stop": "inconclusive" not in verdicts.values()}


def outcome(entry: Json, look: Look, alpha: float, futility: float | None) -> str:
    """A claim's verdict, or `futile`."""
    can_be_futile = entry["expect"] != "equivalent" and None not in (entry["p"], entry["estimate"])
    if entry["verdict"] != "inconclusive" or not (futility and can_be_futile):
        return str(entry["verdict"])
    gap = entry["estimate"] - (entry["scale"] == "log")
    is_against = {"higher": gap < 0, "lower": gap > 0}.get(entry["expect"], False)
    z = -z_of(entry["p"]) if is_against else z_of(entry["p"])
    return "futile" if look.conditional_power(z, alpha) < futility else "inconclusive"


def results(deposit: Deposit) -> Json:
    if len(deposit.looks) == 1:
        return {}
    final, reason = deposit.final_look, "end"
    if deposit.launches.stopped_at:
        reason = "futility" if "futile" in deposit.launches.looks[-1]["verdicts"].values() else "efficacy"
    counts = {"final": final.number, "of": len(final.at), "repetitions": final.at[final.number - 1]}
    return {"looks": counts | {"saved": len(deposit.planned) - len(deposit.cells), "reason": reason}}
