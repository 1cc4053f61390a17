"""The closing lines, for a reviewer to paste: what was established, and what rests on the author's word."""

from collections import Counter
from collections.abc import Iterator

from verifier.faults import a_few
from verifier.integrity import servers
from verifier.integrity.bag import REPORT, TAG_MANIFEST
from verifier.integrity.dates import day
from verifier.integrity.deposit import OpenDeposit
from verifier.integrity.lock import LOCK, model_of
from verifier.integrity.proofs import Proved
from verifier.values import Object

_EXPECTED = {
    "plan": "The plan has the digest that I supplied.",
    "late plan": "The plan, as amended once cells had been seen, has the digest that I supplied.",
    "deposit": "The plan and all the data have the digest that I supplied.",
    "publication": "The plan, all the data and the report have the digest that I supplied.",
}


def for_a_review(deposit: OpenDeposit, proved: Proved, result: Object, excused: list[str]) -> Object:
    """It holds only for a deposit with no problem. `excused` are the arms that broke a waived rule of conduct."""
    return {
        "established": list(_established(deposit, proved, result)),
        "on_trust": list(_on_trust(deposit, proved, result, excused)),
    }


def _established(deposit: OpenDeposit, proved: Proved, result: Object) -> Iterator[str]:
    cells, imported = result["cells"], result["mode"] == "imported"
    yield (
        f"The files match their manifests, and all {cells['planned']:,} planned cells are accounted for: "
        f"{cells['graded']:,} graded, {cells['lost']:,} lost and {cells['withdrawn']:,} withdrawn."
    )
    entries = [claim["recomputed"] for claim in result["claims"] if claim["recomputed"]]
    verdicts = Counter(f"{each['status']} and {each['verdict'] or 'descriptive'}" for each in entries)
    counts = (
        "; ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items())) or "there are none"
    )
    yield f"The claims follow from the {'imported values' if imported else 'transcripts'}: {counts}."
    if threats := [f"{each['threat']} ({a_few(each['claims'], 3)})" for each in result["threats"]]:
        yield f"These threats bear on them: {'; '.join(threats)}."
    if REPORT in deposit.bag:
        yield "The report states those same numbers."
    if proved.expected:
        yield _EXPECTED[proved.expected]
    plan = "plan, before its blind amendments," if _changed_blind(deposit) else "plan"
    for name, what in ((LOCK, plan), (TAG_MANIFEST, "finished deposit")):
        if name in proved.stamps:
            yield f"The {what} existed by {day(proved.stamps[name])}, by a time stamp."
        if name in proved.signers:
            yield f"The {what} is signed by {proved.signers[name]}."


def _changed_blind(deposit: OpenDeposit) -> bool:
    """Whether the registered analysis is more than the lock, which is all that a stamp or signature of it covers."""
    history, blind = deposit.history, deposit.blind
    withdraws = any(amendment["withdraws"] for amendment in history.amendments[:blind])
    return withdraws or history.digests[blind] != history.digests[0]


def _on_trust(deposit: OpenDeposit, proved: Proved, result: Object, excused: list[str]) -> Iterator[str]:
    if result["mode"] == "imported":
        yield "The table itself. Nothing was registered here, and there are no transcripts."
        return
    if proved.expected != "plan" and (LOCK not in proved.stamps or _changed_blind(deposit)):
        yield "That the plan came before the data: no registered digest or time stamp of it was checked."
    if result["rehearsal"]:
        models = [model_of(deposit.protocol, arm) or {} for arm in deposit.protocol["arms"]]
        cells = "every cell" if all(each.get("provider") == "reference" for each in models) else "some arms"
        yield f"That a scripted worker played {cells}. A rehearsal is not evidence about a language model."
    if result["servers"]:
        yield f"That the replies are a model's. By the deposit, {servers.in_words(result['servers'])}."
    yield "That no other run, or cell, was made and left out."
    if len({run["source"] for run in deposit.launches.runs}) > 1:
        yield "That the change of code during the study changed no arm."
    for kind, acts in deposit.protocol.get("may", {}).items():
        yield f"What the plug-in {kind} did, which the lock lets {', '.join(acts)}."
    if excused:
        yield f"What happened in {a_few(excused)}, whose logs break rules that this lock waives for any plug-in."
    yield "Tool results, graders' verdicts and the report's prose and figures, unless `harness audit` is run too."
