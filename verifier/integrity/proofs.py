"""Who and when: SSH signatures through `ssh-keygen -Y`, and RFC 3161 time stamps through `openssl ts`."""

import base64
import re
import shutil
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from verifier.faults import Fault
from verifier.integrity.bag import DEPOSIT_SIGNATURE, TAG_MANIFEST, Bag
from verifier.integrity.lock import LOCK

STAMP = f"{LOCK}.tsr"
MAX_PROOF_BYTES = 2**20
TIMEOUT_SECONDS = 30

_SHA256_OID = bytes.fromhex("608648016503040201")


def check_signatures(bag: Bag, lock: bytes, signers: Path | None) -> None:
    """With `signers`, both signatures are required. Without, those present must still fit their bytes."""
    for path, name, message, namespace in (
        (f"{LOCK}.sig", LOCK, lock, "prereg-harness-lock"),
        (DEPOSIT_SIGNATURE, TAG_MANIFEST, bag.tag_manifest, "prereg-harness-deposit"),
    ):
        if path not in bag and not signers:
            continue
        with bag.findings.guard(path):
            signature = _read(bag, path, "--signers")
            _check_armour(signature)
            if not signers and not shutil.which("ssh-keygen"):
                bag.findings.unchecked.append(f"{path}: ssh-keygen is not installed, so nothing was checked")
            elif signer := _signer(signature, message, name, namespace, signers):
                bag.findings.notes.append(f"{name} is signed by {signer}, one of the reviewer's signers")
            else:
                bag.findings.unchecked.append(f"{path}: it fits {name}, but whose it is needs --signers")


def _signer(signature: bytes, message: bytes, name: str, namespace: str, signers: Path | None) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "signature")
        file.write_bytes(signature)

        def ssh(action: str, *options: str | Path) -> str | None:
            return _run(["ssh-keygen", "-Y", action, "-s", file, *options], message)

        if ssh("check-novalidate", "-n", namespace) is None:
            raise Fault(f"is not a valid signature of {name} in the namespace {namespace}")
        if not signers:
            return None
        for principal in (ssh("find-principals", "-f", signers) or "").splitlines():
            if ssh("verify", "-n", namespace, "-f", signers, "-I", principal) is not None:
                return principal
    raise Fault(f"was not made by any signer that {signers} allows")


def _check_armour(signature: bytes) -> None:
    """No manifest covers the deposit's signature, so the bytes that ssh-keygen overlooks are pinned here."""
    try:
        blob = base64.b64decode(b"".join(signature.split(b"\n")[1:-2]))
    except ValueError:
        blob = b""
    lines = re.findall(rb".{1,70}", base64.b64encode(blob))
    armour = b"\n".join([b"-----BEGIN SSH SIGNATURE-----", *lines, b"-----END SSH SIGNATURE-----", b""])
    if signature != armour or not blob.startswith(b"SSHSIG\0\0\0\1"):
        raise Fault("is not an SSH signature as ssh-keygen writes one")


def check_stamp(bag: Bag, lock: bytes, roots: Path | None) -> datetime | None:
    """The time that the lock's stamp states, if it has one. With `roots` a stamp is required, and proved."""
    if STAMP not in bag and not roots:
        return None
    response = _read(bag, STAMP, "--tsa-roots")
    imprint, time = _stated(response)
    if imprint != bag.digests.get(LOCK):
        raise Fault(f"is a time stamp of something other than {LOCK}")
    if not roots:
        bag.findings.unchecked.append(f"{STAMP}: it fits {LOCK}, but whose it is needs --tsa-roots")
        return time
    with tempfile.TemporaryDirectory() as folder:
        data, file = Path(folder, "lock"), Path(folder, "stamp")
        data.write_bytes(lock)
        file.write_bytes(response)
        if _run(["openssl", "ts", "-verify", "-data", data, "-in", file, "-CAfile", roots], b"") is None:
            raise Fault(f"is not a valid time stamp from an authority under {roots}")
    return time


def _stated(response: bytes) -> tuple[str, datetime]:
    """A stamp's digest and second, from its signed part: openssl's printout also holds unsigned text."""
    try:
        info = _descend(
            response, 0, 1, 1, 0, 2, 1, 0, 0
        )  # TimeStampResp, token, SignedData, content, TSTInfo
        time = datetime.strptime(_descend(info, 4)[:14].decode(), "%Y%m%d%H%M%S").replace(tzinfo=UTC)
        if _descend(info, 2, 0, 0) == _SHA256_OID:
            return _descend(info, 2, 1).hex(), time
    except (ValueError, IndexError):
        pass
    raise Fault("is not a DER time-stamp response over a SHA-256")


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
        raise Fault(f"is missing, and {option} asks for it")
    if len(data := bag.read(path)) > MAX_PROOF_BYTES:
        raise Fault("is too large to be a signature or a time stamp")
    return data


def _run(command: list[str | Path], stdin: bytes) -> str | None:
    """The output of a system program, or None if it failed."""
    if not shutil.which(command[0]):
        raise Fault(f"could not be checked: {command[0]} is not installed")
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=TIMEOUT_SECONDS, check=False)
    return None if done.returncode else done.stdout.decode(errors="replace")
