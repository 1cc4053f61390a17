"""Amendments: the only way that a frozen study changes."""

from collections.abc import Sequence
from pathlib import Path

from harness.deposit import disk
from harness.deposit.folder import Deposit, default_folder
from harness.deposit.source import SourceCode
from harness.errors import BadInput, Refused
from harness.protocol.changes import apply, diff
from harness.protocol.lock import Lock, beside
from harness.protocol.plan import with_protocol
from harness.runner import freezing
from harness.runner.soundness import soundness
from harness.text import StrPath, choices


def amend(
    protocol: StrPath,
    reason: str,
    *,
    out: StrPath | None = None,
    code: bool = False,
    withdraw: str | Sequence[str] = (),
    claim: str | None = None,
    finding: str | None = None,
    response: str | None = None,
    findings: Sequence[tuple[str, str, str]] = (),
) -> Lock:
    """Record how a protocol now differs from its lock, and whatever else is given, as one amendment.

    `out` is the deposit whose cells have been seen. An unfinished deposit can itself be amended in place of
    a protocol, which is how a replication that was frozen on the spot takes a code fix. A review finding is
    `claim`, `finding` and `response`; `findings` takes several such triples.
    """
    if not reason.strip():
        raise BadInput("an amendment needs a reason; say why in --reason")
    if claim and finding and response:
        findings = [*findings, (claim, finding, response)]
    elif claim or finding or response:
        raise BadInput("a review finding needs all of --claim, --finding and --response")
    if Deposit(Path(protocol)).begun:
        deposit = Deposit.at(Path(protocol))
        if deposit.finished:
            raise Refused(
                f"{deposit.root} is finished; amend its protocol, then use `harness run --from {deposit.root}`"
            )
        lock, plan, file = deposit.lock, deposit.lock.plan, deposit.amendments
    else:
        study, path = freezing.load(protocol)
        if (found := freezing.lock_of(path)) is None:
            raise Refused(f"{path} is not frozen, so there is nothing to amend; edit it, then freeze it")
        deposit = Deposit.at(Path(out)) if out else Deposit(default_folder(study.protocol.name))
        soundness(study).require()
        lock, file = found, beside(path)[1]
        if out or _is_run_of(deposit, lock):
            lock = lock.merged(deposit.lock, deposit.root)
        if study.protocol.format != lock.format:
            raise Refused(
                f"{path} was frozen in format {lock.format}, which no amendment can change; restore that"
            )
        plan = apply(lock.plan, freezing.changes(lock, study.plan()))
        plan = with_protocol(plan, plan["protocol"])
    seen = len(deposit.launches.attempts) if _is_run_of(deposit, lock) else 0
    amended = lock.amended(
        reason=reason.strip(),
        cells_seen=max([seen, *(entry["cells_seen"] for entry in lock.amendments)]),
        changes=list(diff(lock.plan, plan)),
        source=SourceCode(plan["protocol"]).digest if code else None,
        withdraws=sorted({withdraw} if isinstance(withdraw, str) else set(withdraw)),
        findings=[dict(zip(("claim", "finding", "response"), each, strict=True)) for each in findings],
    )
    _check(amended, lock.withdrawn)
    amended.check_later_changes(amended.blind(deposit.launches.amendments_at_first_launch if seen else None))
    disk.replace(file, amended.amendment_lines())
    return amended


def _is_run_of(deposit: Deposit, lock: Lock) -> bool:
    return deposit.begun and deposit.identity.get("lock") == lock.digest


def _check(lock: Lock, withdrawn: set[str]) -> None:
    entry = lock.amendments[-1]
    if not any(entry[field] for field in ("changes", "source", "withdraws", "findings")):
        raise Refused("nothing has changed; edit the protocol, or give --code, --withdraw or --finding")
    cells, claims = [cell["id"] for cell in lock.cells], lock.protocol.claims
    for cell in entry["withdraws"]:
        if cell not in cells:
            raise BadInput(f"there is no cell {cell} to withdraw; {choices(cell, cells)}")
        if cell in withdrawn:
            raise Refused(f"{cell} has already been withdrawn")
    for claim in (finding["claim"] for finding in entry["findings"]):
        if claim not in claims:
            raise BadInput(f"there is no claim {claim} to attach a finding to; {choices(claim, claims)}")
