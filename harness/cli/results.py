"""A deposit in the terminal: where its cells stand, and what it found."""

from collections import Counter

from harness.analysis.decisive import shown
from harness.analysis.threats import results_of
from harness.canonical import Json
from harness.cli.terminal import REHEARSAL, say, table
from harness.deposit import disk
from harness.deposit.folder import Deposit
from harness.deposit.spend import spent
from harness.numerals import cell_value, interval, number, p_value
from harness.protocol.model import Protocol
from harness.report import threats
from harness.report.words import AFTER_A_STOP, STOPS, percent, trial_in_words

_FLOW = ("planned", "launched", "graded", "lost", "withdrawn")
MOST_MEANS = 3


def show_status(deposit: Deposit) -> None:
    """Reads only the logs, so it works while a run is writing them."""
    counts = {arm: Counter[str]() for arm in deposit.protocol.arms}
    for name, cell in deposit.cells.items():
        counts[cell["arm"]].update(["planned", deposit.standing(name)])
        counts[cell["arm"]]["launched"] += bool(deposit.launches.of(name))
    say(f"{deposit.protocol.name}: {'finished' if deposit.finished else 'not finished'}\n")
    table(
        ["arm", *(f">{key}" for key in _FLOW)],
        ([arm, *(row[key] for key in _FLOW)] for arm, row in counts.items()),
    )
    for kind in ("ingest", "verdict"):
        if standings := Counter(deposit.standing(each.id) for each in deposit.auxiliary.of_kind(kind)):
            say(f"{kind.title()}s: " + ", ".join(f"{count:,} {name}" for name, count in standings.items()))
    states = Counter(attempt.state or "open" for attempt in deposit.launches.every())
    say("Attempts: " + (", ".join(f"{count} {state}" for state, count in states.most_common()) or "none"))
    _show_spend_and_drift(deposit)


def show_results(deposit: Deposit) -> None:
    protocol, results = deposit.protocol, results_of(deposit)
    flow = [key for key in _FLOW if key != "withdrawn" or deposit.withdrawn]
    claimed_first = dict.fromkeys(
        [*(claim.measure for claim in protocol.claims.values()), *protocol.measures]
    )
    measures, rows = list(claimed_first)[:MOST_MEANS], []
    for arm, counts in results["flow"].items():
        means = (number(results["summaries"][arm][measure]["mean"]) for measure in measures)
        rows.append([arm, *(counts[key] for key in flow), *means])
    say(f"\n{protocol.title or protocol.name}\n")
    table(["arm", *(f">{key}" for key in flow), *(f">mean {name}" for name in measures)], rows)
    _show_groups(results, measures[:1])
    _show_auxiliary(results)
    if claims := {claim["id"]: claim for claim in results["claims"]}:
        heads = "claim", ">estimate", ">interval", ">level", ">adjusted p"
        table(
            [*heads, "verdict", "status", "flags"],
            (_claim_row(claims[name], protocol) for name in protocol.claims),
        )
    if looks := results.get("looks"):
        ended = f"It ended at look {looks['final']} of {looks['of']}, which saved {looks['saved']:,} cells."
        say(f"{STOPS[looks['reason']]} {ended} {AFTER_A_STOP[looks['reason']]}\n")
    _show_threats(protocol, results)
    _show_spend_and_drift(deposit)
    if (deposit.root / "report.html").exists():
        say(f"Report: {deposit.root / 'report.html'}")
    say(f"Deposit: {deposit.root}\nDigest: {deposit.digest}")


def _show_groups(results: Json, measures: list[str]) -> None:
    for measure in measures if "groups" in results else ():
        rows = (
            [group, *(f"{number(of[measure]['mean'])} ({of[measure]['n']:,})" for of in arms.values())]
            for group, arms in results["groups"].items()
        )
        table([f"mean {measure} (n)", *(f">{arm}" for arm in results["flow"])], rows)


def _show_auxiliary(results: Json) -> None:
    if ingests := results.get("ingests"):
        fields = "planned", "graded", "calls", "truncated", "tokens", "usd", "seconds"
        rows = ([arm, *(cell_value(each[field]) for field in fields)] for arm, each in ingests.items())
        table(["ingests", *(f">{field}" for field in fields)], rows)
    for judge, each in results.get("judges", {}).items():
        say(trial_in_words(judge, each["trial"]) + "\n")


def _show_threats(protocol: Protocol, results: Json) -> None:
    for measure in threats.answer_measures(protocol):
        counts = {arm: answers[measure] for arm, answers in results["answers"].items()}
        if any(each["unformed"] for each in counts.values()):
            rows = ([arm, *(counts[arm][outcome] for outcome in threats.OUTCOMES)] for arm in protocol.arms)
            table([f"answers to {measure}", *(f">{name}" for name in threats.OUTCOMES.values())], rows)
    for note in threats.reply_notes(results):
        say(note)
    for finding in threats.findings(protocol, results):
        say(f"{finding.title}. {finding.text}\n")


def _claim_row(claim: Json, protocol: Protocol) -> list[str]:
    limits = shown(claim, protocol.analysis.level)
    numbers = number(claim["estimate"]), interval(limits["low"], limits["high"]), percent(limits["level"])
    return [
        claim["id"],
        *numbers,
        p_value(claim["p_adjusted"]),
        threats.verdict_with_threats(claim, claim["verdict"] or "descriptive"),
        claim["status"],
        ", ".join(claim["flags"]),
    ]


def _show_spend_and_drift(deposit: Deposit) -> None:
    whose = "the worker's tokens are " if deposit.protocol.other_models else ""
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
