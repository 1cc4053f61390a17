"""Amendments: the only way that a frozen study changes."""

from collections.abc import Sequence
from pathlib import Path

from harness.deposit import disk
from harness.deposit.folder import Deposit, default_folder
from harness.deposit.source import Source
from harness.errors import BadInput, Refused
from harness.protocol.changes import apply, diff
from harness.protocol.lock import Lock, beside
from harness.runner import freezing
from harness.runner.answerable import check_answerable
from harness.runner.study import stamped
from harness.text import choices


def amend(
    protocol: str | Path,
    reason: str,
    *,
    out: Path | None = None,
    code: bool = False,
    withdraw: Sequence[str] = (),
    findings: Sequence[tuple[str, str, str]] = (),
) -> Lock:
    """Record how a protocol now differs from its lock, and whatever else is given, as one amendment.

    `out` is the deposit whose cells have been seen. An unfinished deposit can itself be amended in place of
    a protocol, which is how a replication that was frozen on the spot takes a code fix.
    """
    if not reason.strip():
        raise BadInput("an amendment needs a reason; say why in --reason")
    if Deposit(Path(protocol)).begun:
        deposit = Deposit.at(Path(protocol))
        if deposit.finished:
            raise Refused(
                f"{protocol} is finished; amend its protocol, then use `harness run --from {protocol}`"
            )
        lock, plan, file = deposit.lock, deposit.lock.plan, deposit.data / "protocol/amendments.jsonl"
    else:
        study, path = freezing.load(protocol)
        if (found := freezing.lock_of(path)) is None:
            raise Refused(f"{path} is not frozen, so there is nothing to amend; edit it, then freeze it")
        deposit = Deposit.at(out) if out else Deposit(default_folder(study.protocol.name))
        check_answerable(study)
        lock, file = found, beside(path)[1]
        if out or _runs(deposit, lock):
            lock = lock.merged(deposit.lock, deposit.root)
        plan = stamped(apply(lock.plan, freezing.changes(lock, study.plan())))
    seen = len(deposit.launches.attempts) if _runs(deposit, lock) else 0
    amended = lock.amended(
        reason=reason.strip(),
        cells_seen=max([seen, *(entry["cells_seen"] for entry in lock.amendments)]),
        changes=list(diff(lock.plan, plan)),
        source=Source(plan["protocol"]).digest if code else None,
        withdraws=sorted(set(withdraw)),
        findings=[dict(zip(("claim", "finding", "response"), finding, strict=True)) for finding in findings],
    )
    _check(amended, lock.withdrawn)
    amended.check_sighted(amended.blind(deposit.launches.amendments_at_first_launch if seen else None))
    disk.replace(file, amended.amendment_lines())
    return amended


def _runs(deposit: Deposit, lock: Lock) -> bool:
    return deposit.begun and deposit.identity.get("lock") == lock.digest


def _check(lock: Lock, withdrawn: set[str]) -> None:
    entry = lock.amendments[-1]
    if not any(entry[field] for field in ("changes", "source", "withdraws", "findings")):
        raise Refused("nothing has changed; edit the protocol, or give --code, --withdraw or --finding")
    cells = [cell["id"] for cell in lock.plan["cells"]]
    for cell in set(entry["withdraws"]).difference(cells):
        raise BadInput(f"there is no cell {cell} to withdraw; {choices(cell, cells)}")
    for cell in withdrawn.intersection(entry["withdraws"]):
        raise Refused(f"{cell} has already been withdrawn")
    for claim in {finding["claim"] for finding in entry["findings"]}.difference(lock.protocol.claims):
        raise BadInput(
            f"there is no claim {claim} to attach a finding to; {choices(claim, lock.protocol.claims)}"
        )
