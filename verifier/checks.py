"""The checks, in order, numbered as under "The checks" in docs/format/deposit.md.

Two rules give the order.

- A part is checked before anything rests on it: the files (1-2), the plan and its launches (3-8),
  what each attempt did (9-11), and only then the numbers (12-14).
- A stated number is never an input. Grades come from the events, and claims from those grades.
  The stored grades, claims.json and the report are only compared with them.

A check that fails, or cannot finish, is a problem, and the others go on as far as they can. Only a refusal stops them.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from verifier import notes, review
from verifier.explanations import explain_threats
from verifier.faults import Findings, Refused
from verifier.integrity import proofs, provenance, servers
from verifier.integrity.auxiliary import AuxiliaryCells
from verifier.integrity.bag import MANIFEST, TAG_MANIFEST, Bag
from verifier.integrity.deposit import IDENTITY, OpenDeposit, read_identity
from verifier.integrity.launches import LAUNCHES, read_launches
from verifier.integrity.lock import AMENDMENTS, LOCK, check_late_changes, read_history
from verifier.integrity.looks import read_looks
from verifier.integrity.order import order_problems
from verifier.integrity.plan import read_cells
from verifier.integrity.trees import open_tree
from verifier.logs.attempts import AttemptChecker
from verifier.logs.spend import read_journal
from verifier.numbers import results
from verifier.numbers.auxiliary import ingests_by_arm, judges_by_name
from verifier.numbers.looks import check_looks
from verifier.numbers.threats.claims import StudySigns
from verifier.report.numbers import check_report
from verifier.values import FilePath, Object


@dataclass
class Verification:
    """What the checks found, in the fields of `verify --json`. What they did not reach stays null or empty."""

    ok: bool = False
    refused: bool = False
    study: str | None = None
    mode: str | None = None
    rehearsal: bool | None = None
    digest: str | None = None
    publication: str | None = None
    lock: str | None = None
    registered: str | None = None
    cells: Object = field(default_factory=lambda: dict.fromkeys(results.COUNTS))
    flow: Object | None = None
    summaries: Object | None = None
    groups: Object = field(default_factory=dict)
    looks: Object = field(default_factory=dict)
    ingests: Object = field(default_factory=dict)
    judges: Object = field(default_factory=dict)
    claims: list[Object] = field(default_factory=list)
    derived: Object = field(default_factory=dict)
    threats: list[Object] = field(default_factory=list)
    replies: Object = field(default_factory=dict)
    answers: Object = field(default_factory=dict)
    servers: list[Object] = field(default_factory=list)
    review: Object = field(default_factory=dict)


def verify(
    path: FilePath,
    expect: str | None = None,
    signers: FilePath | None = None,
    tsa_roots: FilePath | None = None,
) -> Object:
    """Check a deposit's folder or zip, and return what `verify --json` prints. No deposit makes it raise.

    `refused` is true when checking stopped at wrong use or at unreadable or hostile input.
    """
    findings, result = Findings(), Verification()
    try:
        anchors = proofs.Anchors(_full_digest(expect), _existing_file(signers), _existing_file(tsa_roots))
        with findings.guard(str(path)), open_tree(Path(path)) as tree:
            _check_deposit(Bag(tree, findings), anchors, result)
    except Refused as refusal:
        result.refused = True
        findings.problem(str(path), str(refusal))
    result.ok = not findings.problems
    if not result.ok:
        result.review = {}
    return vars(result) | findings.without_repeats()


def _check_deposit(bag: Bag, anchors: proofs.Anchors, result: Verification) -> None:
    findings = bag.findings
    if not any(path in bag for path in ("bagit.txt", MANIFEST, TAG_MANIFEST, IDENTITY, LOCK)):
        raise Refused(f"is not a deposit: it has neither bagit.txt nor {IDENTITY}")
    if TAG_MANIFEST not in bag:
        findings.problem(TAG_MANIFEST, "is missing, so the deposit is unfinished; `harness run` resumes it")
        return
    bag.check_manifests()  # 1. Bag
    result.digest, result.publication = bag.digest, bag.digests.get(TAG_MANIFEST)
    proofs.check_signatures(bag, anchors.signers, proved := proofs.Proved())  # 2. Signatures
    identity = history = None
    with findings.guard(IDENTITY):
        identity = read_identity(bag)
        result.study, result.mode = identity["study"], identity["mode"]
        result.rehearsal = identity["rehearsal"]
    with findings.guard(LOCK):
        history = read_history(bag)  # 3. Plan
        result.lock = history.digests[0]
    complete = False
    if identity and history:
        with findings.guard(LOCK):
            cells = read_cells(history, identity["mode"], findings)  # 4. Cells
            auxiliary = AuxiliaryCells(history.protocol, cells)
            result.rehearsal = history.is_rehearsal
            looks = read_looks(history.protocol, identity["mode"])
            source = identity["source"]
            launches = read_launches(bag, history, cells, auxiliary, source, looks)  # 5. Launches
            deposit = OpenDeposit(bag, findings, identity, history, cells, auxiliary, launches)
            with findings.guard(LAUNCHES):
                findings.add(LAUNCHES, order_problems(deposit))
            _check_study(deposit, anchors, proved, result)
            complete = True
    if not complete:
        findings.unchecked.append("cells and claims: they need an identity and a plan that can be read")
    bag.check_leftovers(complete=complete)  # 15. Leftovers
    findings.note(notes.WHAT_HASHES_SHOW)


def _check_study(
    deposit: OpenDeposit, anchors: proofs.Anchors, proved: proofs.Proved, result: Verification
) -> None:
    findings = deposit.findings
    result.registered = deposit.history.digests[deposit.blind]
    with findings.guard(LAUNCHES):
        findings.notes[:0] = notes.about_the_runs(deposit)
    with findings.guard(AMENDMENTS):
        findings.notes[:0] = notes.about_the_plan(deposit)  # At the top, as it says what is a rehearsal.
    with findings.guard(AMENDMENTS):
        check_late_changes(deposit.history, deposit.blind, findings)  # 6. Blindness
    proofs.check_anchors(deposit, anchors, proved)  # 7. Anchors
    provenance.check_provenance(deposit)  # 8. Provenance
    with findings.guard(LAUNCHES):
        result.servers = servers.where_served(deposit)

    flow = results.cell_flow(deposit)
    result.cells = {name: sum(arm[name] for arm in flow.values()) for name in results.COUNTS}
    attempts = AttemptChecker(deposit, read_journal(deposit))  # 9. Spend
    grades = attempts.check_all()  # 10. Events, 11. Conduct, 12. Grades
    result.flow, result.derived = flow, attempts.derivation.sets()
    findings.notes += notes.about_the_sets(deposit, result.derived)

    result.looks = check_looks(deposit, grades)  # The claims at each interim look
    findings.notes += notes.about_the_looks(result.looks)
    rows = results.rows_by_arm(deposit.protocol, deposit.analysed, deposit.history.withdrawn, grades)
    result.summaries = results.summarise(deposit.protocol["measures"], rows)
    result.groups = results.summarise_groups(deposit.protocol, rows)
    result.ingests = ingests_by_arm(deposit, attempts.ingests.graded)
    result.judges = judges_by_name(deposit, attempts.trials)
    signs = StudySigns(deposit.protocol, results.signs_by_arm(deposit, attempts.signs), rows, result.judges)
    result.replies, result.answers = signs.replies(), signs.answers()
    entries, threats = results.recompute_entries(deposit, rows, signs)
    result.threats = explain_threats(deposit.protocol, threats)
    tables = {name: vars(result)[name] for name in results.TABLES}
    result.claims = results.check_claims(deposit, entries, tables)  # 13. Claims
    check_report(deposit.bag, vars(result))  # 14. Report
    result.review = review.for_a_review(deposit, proved, vars(result), list(attempts.conduct.excused))


def _full_digest(text: str | None) -> str | None:
    if text is not None and not re.fullmatch("[0-9a-fA-F]{64}", text):
        raise Refused("the expected digest must be 64 hex digits, in full")
    return text and text.lower()


def _existing_file(path: FilePath | None) -> Path | None:
    if path is not None and not os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise)
        raise Refused(f"{path}, given for signers or roots, is not a file")
    return None if path is None else Path(path).absolute()
