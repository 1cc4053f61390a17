"""Checks 2 and 7: what ties a deposit to the outside. That is signatures, a published digest and a time stamp."""

import base64
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from verifier.faults import Problem
from verifier.integrity.bag import DEPOSIT_SIGNATURE, DEPOSIT_STAMP, MANIFEST, TAG_MANIFEST, Bag
from verifier.integrity.dates import check_dates
from verifier.integrity.deposit import OpenDeposit
from verifier.integrity.lock import AMENDMENTS, LOCK

STAMP = f"{LOCK}.tsr"
MAX_PROOF_BYTES = 2**20
TIMEOUT_SECONDS = 30

_SHA256_OID = bytes.fromhex("608648016503040201")
_PATH_TO_TST_INFO = (0, 1, 1, 0, 2, 1, 0, 0)  # From TimeStampResp, through its token's SignedData (RFC 3161).


class Anchors(NamedTuple):
    """What the reviewer brings from outside the deposit."""

    expect: str | None
    signers: Path | None
    tsa_roots: Path | None


@dataclass
class Proved:
    """What those anchors were found to prove."""

    expected: str | None = None  # Whose digest was expected: `plan`, `late plan`, `deposit` or `publication`.
    signers: dict[str, str] = field(default_factory=dict)  # By the file that each signed.
    stamps: dict[str, datetime] = field(default_factory=dict)  # By the file that each dates.


def check_signatures(bag: Bag, signers: Path | None, proved: Proved) -> None:
    """Check 2. With `signers`, both signatures are required. Without, those present must still fit their bytes."""
    for path, name, namespace in (
        (f"{LOCK}.sig", LOCK, "prereg-harness-lock"),
        (DEPOSIT_SIGNATURE, TAG_MANIFEST, "prereg-harness-deposit"),
    ):
        if path not in bag and not signers:
            continue
        with bag.findings.guard(path):
            signature = _read(bag, path, "--signers")
            _check_armour(signature)
            message = bag.read(LOCK) if name == LOCK else bag.tag_manifest
            if not signers and not shutil.which("ssh-keygen"):
                bag.findings.unchecked.append(f"{path}: ssh-keygen is not installed, so nothing was checked")
            elif signer := _signer(signature, message, name, namespace, signers):
                proved.signers[name] = signer
                bag.findings.note(f"{name} is signed by {signer}, one of the reviewer's signers")
            else:
                bag.findings.unchecked.append(f"{path}: it fits {name}, but whose it is needs --signers")


def _signer(signature: bytes, message: bytes, name: str, namespace: str, signers: Path | None) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "signature")
        file.write_bytes(signature)

        def ssh(action: str, *options: str | Path) -> str | None:
            return _run(["ssh-keygen", "-Y", action, "-s", file, *options], message)

        if ssh("check-novalidate", "-n", namespace) is None:
            raise Problem(f"is not a valid signature of {name} in the namespace {namespace}")
        if not signers:
            return None
        for principal in (ssh("find-principals", "-f", signers) or "").splitlines():
            if ssh("verify", "-n", namespace, "-f", signers, "-I", principal) is not None:
                return principal
    raise Problem(f"was not made by any signer that {signers} allows")


def _check_armour(signature: bytes) -> None:
    """No manifest covers the deposit's signature, so the bytes that ssh-keygen overlooks are pinned here."""
    try:
        blob = base64.b64decode(b"".join(signature.split(b"\n")[1:-2]))
    except ValueError:
        blob = b""
    lines = re.findall(rb".{1,70}", base64.b64encode(blob))
    armour = b"\n".join([b"-----BEGIN SSH SIGNATURE-----", *lines, b"-----END SSH SIGNATURE-----", b""])
    if signature != armour or not blob.startswith(b"SSHSIG\0\0\0\1"):
        raise Problem("is not an SSH signature as ssh-keygen writes one")


def check_anchors(deposit: OpenDeposit, anchors: Anchors, proved: Proved) -> None:
    """Check 7. Hold the plan to the published digest, and the dates to the time stamps."""
    bag, findings, digests = deposit.bag, deposit.findings, deposit.history.digests
    proved.expected = _check_expected(deposit, anchors.expect)
    stamps = {}
    for path, name in ((STAMP, LOCK), (DEPOSIT_STAMP, TAG_MANIFEST)):
        is_required = anchors.tsa_roots and path == STAMP and DEPOSIT_STAMP not in bag
        if path in bag or is_required:
            with findings.guard(path):
                stamps[name] = _check_stamp(bag, path, name, anchors.tsa_roots)
    check_dates(deposit, stamps.get(LOCK), stamps.get(TAG_MANIFEST))
    proved.stamps = stamps if anchors.tsa_roots else {}
    if not proved.stamps:
        findings.note("dates are self-reported: no time stamp was checked against --tsa-roots")
        return
    existed = " and ".join(
        f"the {'lock' if name == LOCK else 'finished deposit'} existed by {stamp:%Y-%m-%dT%H:%M:%SZ}"
        for name, stamp in stamps.items()
    )
    findings.note(f"{existed}; every other date is self-reported")
    if LOCK in stamps and digests[deposit.blind] != digests[0]:
        findings.note("the time stamp does not cover the blind amendments that changed the plan")


def _check_expected(deposit: OpenDeposit, expect: str | None) -> str | None:
    """A digest that blind amendments have overtaken does not pass, since their dates are the author's word."""
    findings, blind = deposit.findings, deposit.blind
    plans, whole = deposit.history.digests, deposit.bag.digest
    publication = deposit.bag.digests.get(TAG_MANIFEST)
    if expect is None:
        findings.note("no published digest was given (--expect), so the plan is the deposit's own word")
    elif expect == publication:
        findings.note("the expected digest is the publication's: it covers data/, the report and the figures")
        return "publication"
    elif expect == whole:
        findings.note("the expected digest is the deposit's: it covers every file under data/")
        return "deposit"
    elif expect not in plans:
        known = f"the lock's digest is {plans[0]}, that of {MANIFEST} is {whole}"
        known += f", and that of {TAG_MANIFEST} is {publication}"
        findings.problem(LOCK, f"nothing here has the expected digest {expect}: {known}")
    else:
        if any(amendment["withdraws"] for amendment in deposit.history.amendments[:blind]):
            problem = "a blind amendment withdraws cells, which the expected digest does not cover"
            findings.problem(AMENDMENTS, f"{problem}; only the deposit digest {whole} would")
        if expect in plans[blind:]:
            findings.note("the expected digest covers the registered plan, but not what the cells did")
            return "plan" if expect == plans[blind] else "late plan"
        problem = "blind amendments changed the plan after the expected digest, which does not cover them"
        findings.problem(AMENDMENTS, f"{problem}; the registered plan's digest {plans[blind]} would")
    return None


def _check_stamp(bag: Bag, path: str, name: str, roots: Path | None) -> datetime:
    """The time that the stamp at `path` gives the file `name`. With `roots`, it is proved."""
    response = _read(bag, path, "--tsa-roots")
    imprint, time = _imprint_and_time(response)
    if imprint != bag.digests.get(name):
        raise Problem(f"is a time stamp of something other than {name}")
    if not roots:
        bag.findings.unchecked.append(f"{path}: it fits {name}, but whose it is needs --tsa-roots")
        return time
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "stamp")
        file.write_bytes(response)
        if _run(["openssl", "ts", "-verify", "-digest", imprint, "-in", file, "-CAfile", roots], b"") is None:
            raise Problem(f"is not a valid time stamp from an authority under {roots}")
    return time


def _imprint_and_time(response: bytes) -> tuple[str, datetime]:
    """A stamp's digest and second, from its signed part: openssl's printout also holds unsigned text."""
    try:
        info = _descend(response, *_PATH_TO_TST_INFO)  # Its element 2 is the imprint, and 4 is the time.
        time = datetime.strptime(_descend(info, 4)[:14].decode(), "%Y%m%d%H%M%S").replace(tzinfo=UTC)
        if _descend(info, 2, 0, 0) == _SHA256_OID:
            return _descend(info, 2, 1).hex(), time
    except (ValueError, IndexError):
        pass
    raise Problem("is not a DER time-stamp response over a SHA-256")


def _descend(der: bytes, *path: int) -> bytes:
    """The content of a nested DER element, given its index at each level."""
    for index in path:
        end = 0
        for _ in range(index + 1):
            start, length = end + 2, der[end + 1]
            if length == 0x80 or der[end] & 0x1F == 0x1F:
                raise ValueError("not DER")
            if length > 0x80:
                start += length - 0x80
                length = int.from_bytes(der[end + 2 : start])
            if (end := start + length) > len(der):
                raise ValueError("cut short")
        der = der[start:end]
    return der


def _read(bag: Bag, path: str, option: str) -> bytes:
    if path not in bag:
        raise Problem(f"is missing, and {option} asks for it")
    if len(data := bag.read(path)) > MAX_PROOF_BYTES:
        raise Problem("is too large to be a signature or a time stamp")
    return data


def _run(command: list[str | Path], stdin: bytes) -> str | None:
    """The output of a system program, or None if it failed."""
    if not shutil.which(command[0]):
        raise Problem(f"could not be checked: {command[0]} is not installed")
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=TIMEOUT_SECONDS, check=False)
    return None if done.returncode else done.stdout.decode(errors="replace")
