"""A deposit in the terminal: where its cells stand, and what it found."""

from collections import Counter

from harness.cli.terminal import REHEARSAL, say, table
from harness.deposit import disk
from harness.deposit.folder import Deposit
from harness.deposit.spend import spent
from harness.numerals import interval, number, p_value

_FLOW = ("planned", "launched", "graded", "lost", "withdrawn")
MOST_MEANS = 3


def show_status(deposit: Deposit) -> None:
    """Reads only the logs, so it works while a run is writing them."""
    counts = {arm: Counter[str]() for arm in deposit.protocol.arms}
    for name, cell in deposit.cells.items():
        counts[cell["arm"]].update(
            ["planned", deposit.standing(name), *["launched"] * bool(deposit.launches.of(name))]
        )
    say(f"{deposit.protocol.name}: {'finished' if deposit.finished else 'not finished'}\n")
    table(
        ["arm", *(f">{key}" for key in _FLOW)],
        ([arm, *(row[key] for key in _FLOW)] for arm, row in counts.items()),
    )
    states = Counter(attempt.state or "open" for attempt in deposit.launches.every())
    say("Attempts: " + (", ".join(f"{count} {state}" for state, count in states.most_common()) or "none"))
    _show_footing(deposit)


def show_results(deposit: Deposit) -> None:
    protocol, results = deposit.protocol, deposit.results
    flow = [key for key in _FLOW if key != "withdrawn" or deposit.withdrawn]
    measures = list(dict.fromkeys([*(c.measure for c in protocol.claims.values()), *protocol.measures]))[
        :MOST_MEANS
    ]
    say(f"\n{protocol.title or protocol.name}\n")
    table(
        ["arm", *(f">{key}" for key in flow), *(f">mean {name}" for name in measures)],
        (
            [
                arm,
                *(counts[key] for key in flow),
                *(number(results["summaries"][arm][m]["mean"]) for m in measures),
            ]
            for arm, counts in results["flow"].items()
        ),
    )
    claims = {claim["id"]: claim for claim in results["claims"]}
    if claims:
        table(
            [
                "claim",
                ">estimate",
                f">{protocol.analysis.level:.0%} interval",
                ">adjusted p",
                "verdict",
                "status",
                "flags",
            ],
            (
                [
                    claim["id"],
                    number(claim["estimate"]),
                    interval(claim["low"], claim["high"]),
                    p_value(claim["p_adjusted"]),
                    claim["verdict"] or "descriptive",
                    claim["status"],
                    ", ".join(claim["flags"]),
                ]
                for claim in map(claims.__getitem__, protocol.claims)
            ),
        )
    _show_footing(deposit)
    if (deposit.root / "report.html").exists():
        say(f"Report: {deposit.root / 'report.html'}")
    say(f"Deposit: {deposit.root}\nDigest: {deposit.digest}")


def _show_footing(deposit: Deposit) -> None:
    whose = "the worker's tokens are " if deposit.protocol.judge else ""
    estimated = f" ({whose}estimated)" if deposit.protocol.rehearsal else ""
    if deposit.protocol.worker:
        say(f"Spent: {(total := spent(disk.entries(deposit.spend_journal)))}{estimated}")
        for model in deposit.protocol.paid:
            if total.usd is not None and model.prices is None:
                say(f"The dollars leave out {model.label}, which has no prices.")
    for change in deposit.drift():
        say(change)
    if deposit.protocol.rehearsal:
        say(REHEARSAL)
