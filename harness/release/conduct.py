"""Whether a verified deposit was made as a release must be: registered, from one clean commit, and paid for."""

import math
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping

from harness.analysis.threats import results_of
from harness.canonical import Json
from harness.deposit import disk
from harness.deposit.event_log import GRADED
from harness.deposit.folder import Deposit
from harness.deposit.spend import open_calls, spent
from harness.release.observations import Collected, unseen


def irregularities(deposit: Deposit, installed: Mapping[str, bytes]) -> Iterator[str]:
    """`installed` is the source that is compiling the bundle, and so scoring it."""
    runs, parent = deposit.launches.runs, deposit.protocol.replicates
    if deposit.identity["mode"] != "study":
        yield "this is a smoke run; run the whole study"
    if parent and parent.run_id is None:
        yield "the protocol was frozen on the spot by `run --model`; use `harness freeze --model` first"
    if any(run["environment"]["dirty"] is not False or not run["environment"]["git"] for run in runs):
        yield "the run was not made from a clean commit; set clean_commit, and run it from a git checkout"
    if len({(run["environment"]["git"], run["source"]) for run in runs}) > 1:
        yield "the code changed during the run; a release needs one commit throughout"
    if len(served := [name for names in deposit.served().values() for name in names]) > 1:
        yield f"more than one model answered: {', '.join(served)}"
    if lost := unseen(deposit):
        yield f"every cell was lost or withdrawn in {len(lost):,} of the scenarios; run the study anew"
    if cut := sum(replies["cut"] for replies in results_of(deposit)["replies"].values()):
        yield f"the server cut the prompt of {cut:,} cells; serve the model with a longer context, and run it anew"
    with zipfile.ZipFile(deposit.data / "source.zip") as archive:
        ran = {name: archive.read(name) for name in archive.namelist() if not name.startswith("plugins/")}
    if ran != installed:
        yield f"this harness is not the one that made the run; check out {runs[-1]['environment']['git']}"


def reconcile(deposit: Deposit, collected: Collected) -> tuple[Json, list[str]]:
    """What was charged and what is attributed to the cases, and why the journal cannot be accepted.

    `verify` has already matched each call to its reservation, and each reused reply to its control.
    """
    journal, problems = list(disk.entries(deposit.spend_journal)), []
    reserved = {(e["cell"], e["attempt"], e["call"]): e["usd"] for e in journal if e["type"] == "reserve"}
    uncertain, formations = sum(bool(reserved[call]) for call in open_calls(journal)), Counter[int]()
    for attempt in deposit.launches.every():
        for event in deposit.events(attempt):
            uncertain += bool((event["type"] == "fault" or event.get("unknown")) and event.get("usd"))
            if event["type"] == "usage" and event["purpose"] == "formation" and attempt.state in GRADED:
                formations[deposit.cells[attempt.cell]["repetition"]] += 1
    charged = spent(journal).usd or 0
    ceiling = collected.preregistration["maximum_case_usd"] * len(deposit.cells)
    ceiling = min(ceiling, deposit.launches.runs[-1]["max_usd"] or ceiling)
    if not deposit.protocol.rehearsal and not all(model.prices for model in deposit.protocol.models.values()):
        problems.append("the model has no prices, so no cost is known; give them in its profile, even if 0")
    if uncertain:
        problems.append(f"{uncertain:,} calls have no certain charge: the server never said what they used")
    if twice := sum(count > 1 for count in formations.values()):
        problems.append(
            f"{twice:,} scenarios were formed more than once; list one formation arm under controls"
        )
    if charged > ceiling:
        problems.append(f"the journal charges ${charged:,.4f}, past the ceiling of ${ceiling:,.4f}")
    attributed = math.fsum(each["cost_usd"] for each in collected.observations)
    return {"charged_usd": charged, "attributed_usd": attributed, "calls": len(reserved)}, problems
