"""Verify a deposit: the order of the checks, and the result that they add up to."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from verifier import report, trust
from verifier.faults import Findings, Refused
from verifier.integrity import proofs, provenance
from verifier.integrity.bag import MANIFEST, TAG_MANIFEST, Bag
from verifier.integrity.launches import LAUNCHES, Launches, read_launches
from verifier.integrity.lock import AMENDMENTS, LOCK, History, check_late_changes, planned_cells, read_history
from verifier.integrity.provenance import IDENTITY
from verifier.integrity.trees import open_tree
from verifier.logs.cells import grade_cells
from verifier.logs.spend import SPEND, Journal, read_journal
from verifier.numbers import results
from verifier.numbers.compare import differences
from verifier.values import Object

Place = str | os.PathLike[str]

_LIMITS = "hashes show consistency, not honesty: a hidden rerun or a wholly consistent fabrication would pass"


@dataclass(frozen=True)
class Anchors:
    """What the reviewer brings from outside the deposit."""

    expect: str | None
    signers: Path | None
    tsa_roots: Path | None


def verify(
    path: Place, expect: str | None = None, signers: Place | None = None, tsa_roots: Place | None = None
) -> Object:
    """Check a deposit's folder or zip, and return what `verify --json` prints. No deposit makes it raise.

    `refused` is true when checking stopped at wrong use or at unreadable or hostile input.
    """
    findings = Findings()
    result: Object = {"ok": False, "refused": False}
    result |= dict.fromkeys(("study", "mode", "rehearsal", "digest", "lock", "registered"))
    result |= {"cells": dict.fromkeys(results.COUNTS), "flow": None, "summaries": None, "claims": []}
    result["derived"] = {}
    try:
        anchors = Anchors(_digest(expect), _file(signers), _file(tsa_roots))
        with findings.guard(str(path)), open_tree(Path(path)) as tree:
            _check_bag(Bag(tree, findings), anchors, result)
    except Refused as refusal:
        result["refused"] = True
        findings.problem(str(path), str(refusal))
    lists = {name: list(dict.fromkeys(lines)) for name, lines in vars(findings).items()}
    return result | {"ok": not findings.problems} | lists


def _digest(text: str | None) -> str | None:
    if text is not None and not re.fullmatch("[0-9a-fA-F]{64}", text):
        raise Refused("the expected digest must be 64 hex digits, in full")
    return text and text.lower()


def _file(path: Place | None) -> Path | None:
    if path is not None and not os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise)
        raise Refused(f"{path}, given for signers or roots, is not a file")
    return None if path is None else Path(path).absolute()


def _check_bag(bag: Bag, anchors: Anchors, result: Object) -> None:
    findings = bag.findings
    if not any(path in bag for path in ("bagit.txt", MANIFEST, TAG_MANIFEST, IDENTITY, LOCK)):
        raise Refused(f"is not a deposit: it has neither bagit.txt nor {IDENTITY}")
    if TAG_MANIFEST not in bag:
        findings.problem(TAG_MANIFEST, "is missing, so the deposit is unfinished; `harness run` resumes it")
        return
    bag.open()
    result["digest"] = bag.digest
    identity = history = None
    lock, complete = b"", False
    with findings.guard(IDENTITY):
        identity = provenance.read_identity(bag)
        result |= {name: identity[name] for name in ("study", "mode", "rehearsal")}
    with findings.guard(LOCK):
        lock = bag.read(LOCK)
        history = read_history(bag, lock)
        result["lock"] = history.digests[0]
    proofs.check_signatures(bag, lock, anchors.signers)
    if identity and history:
        with findings.guard(LOCK):
            _check_study(bag, identity, history, lock, anchors, result)
            complete = True
    if not complete:
        findings.unchecked.append("cells and claims: they need an identity and a plan that can be read")
    _check_extras(bag)
    bag.finish(complete=complete)
    findings.notes.append(_LIMITS)


def _check_study(
    bag: Bag, identity: Object, history: History, lock: bytes, anchors: Anchors, result: Object
) -> None:
    findings, mode = bag.findings, identity["mode"]
    cells = planned_cells(history, mode, findings)
    result["rehearsal"] = provenance.is_rehearsal(history.protocol)
    launches = read_launches(bag, history, cells, identity["source"])
    blind = history.blind(launches.counted_before_launch(len(history.amendments)))
    result["registered"] = history.digests[blind]
    with findings.guard(AMENDMENTS):
        findings.notes[:0] = trust.about_the_plan(mode, history, blind)
    with findings.guard(AMENDMENTS):
        check_late_changes(history, blind, findings)
    with findings.guard(LAUNCHES):
        findings.notes += trust.about_the_models(history.protocol, cells, launches)
        findings.notes += trust.about_the_runs(identity, launches)
    trust.check_expected(anchors.expect, bag.digest, history, blind, findings)
    stamp = None
    with findings.guard(proofs.STAMP):
        stamp = proofs.check_stamp(bag, lock, anchors.tsa_roots)
    trust.check_dates(stamp, anchors.tsa_roots is not None, history, blind, launches, findings)
    provenance.check_identity(bag, identity, history)
    provenance.check_sources(bag, identity, history, launches)
    provenance.check_corpus(bag, history)
    _check_numbers(bag, history, blind, cells, launches, result)
    report.check_report(bag, result)


def _check_numbers(
    bag: Bag, history: History, blind: int, cells: dict[str, Object], launches: Launches, result: Object
) -> None:
    findings = bag.findings
    flow = results.cell_flow(history, cells, launches)
    result["cells"] = {name: sum(arm[name] for arm in flow.values()) for name in results.COUNTS}
    journal: Journal = {}
    with findings.guard(SPEND):
        journal = read_journal(bag, history.digests[0], launches)
    grades, derived = grade_cells(bag, history, cells, launches, journal)
    summaries, entries = results.recompute(history, blind, result["mode"], cells, grades, findings)
    result |= {"flow": flow, "summaries": summaries, "derived": derived}
    findings.notes += trust.about_the_sets(derived, cells)
    stated: Object = {"claims": []}
    with findings.guard(results.CLAIMS):
        stated = results.read_stated(bag)
        due = {name: result[name] for name in ("rehearsal", "flow", "summaries")}
        due |= {"derived": derived} if derived or stated.get("derived") else {}
        for difference in differences(stated, due):
            findings.problem(results.CLAIMS, difference)
    result["claims"] = results.compare_claims(stated["claims"], entries, history.protocol["claims"], findings)


def _check_extras(bag: Bag) -> None:
    """Files that are only held to their manifest. The verifier inside a deposit is never run."""
    derived = [path for path in ("report.html", *bag.under("figures/")) if path in bag]
    for path in ("data/verify.pyz", "data/protocol/source.yaml", *derived):
        with bag.findings.guard(path):
            bag.read(path)
    if derived:
        bag.findings.unchecked.append(
            "report.html and figures/: figures, prose and transcripts; only bound numbers are compared"
        )
