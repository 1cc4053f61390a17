"""Proof of who and when: SSH signatures and RFC 3161 time stamps, made by the system's own programs."""

import subprocess
from pathlib import Path

from harness.deposit import disk, manifests
from harness.deposit.folder import Deposit
from harness.errors import BadInput, Refused

TIMEOUT_SECONDS = 60


def sign_lock(lock: Path, key: Path) -> Path:
    return _sign(lock, key, "prereg-harness-lock", Path(f"{lock}.sig"))


def sign_deposit(deposit: Deposit, key: Path) -> Path:
    """Sign the tag manifest, which covers the report and, through the payload manifest, everything else."""
    return _sign(deposit.root / manifests.TAGS, key, "prereg-harness-deposit", deposit.signature)


def _sign(file: Path, key: Path, namespace: str, signature: Path) -> Path:
    if not key.is_file():
        raise BadInput(f"{key}: there is no such key; name an SSH key, such as ~/.ssh/id_ed25519")
    command = ["ssh-keygen", "-q", "-Y", "sign", "-n", namespace, "-f", str(key.resolve())]
    disk.replace(signature, _output(command, file.read_bytes()))
    return signature


def stamp_lock(lock: Path, authority: str) -> Path:
    return _stamp(lock, authority, Path(f"{lock}.tsr"), "lock", "freeze")


def stamp_deposit(deposit: Deposit, authority: str) -> Path:
    return _stamp(deposit.root / manifests.TAGS, authority, deposit.stamp, "deposit", "sign")


def _stamp(file: Path, authority: str, stamp: Path, what: str, command: str) -> Path:
    """Have an authority date a file. It is sent only a digest. An earlier stamp is never replaced."""
    import httpx

    failure = "the lock is frozen but not stamped" if what == "lock" else "the deposit is not stamped"
    if stamp.exists():
        raise Refused(f"{stamp} already dates this {what}, and a new stamp could only be later")
    query = _output(["openssl", "ts", "-query", "-sha256", "-cert"], file.read_bytes())
    try:
        headers = {"Content-Type": "application/timestamp-query"}
        reply = httpx.post(
            authority, content=query, headers=headers, timeout=TIMEOUT_SECONDS
        ).raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        # Neither the URL nor httpx's message is quoted, as an authority may take its key in the address.
        answered = isinstance(error, httpx.HTTPStatusError) and f"HTTP {error.response.status_code}"
        raise Refused(
            f"{failure}, as the authority failed ({answered or type(error).__name__}); "
            f"check --timestamp, and {command} again"
        ) from None
    if b"Status: Granted" not in _output(
        ["openssl", "ts", "-reply", "-in", "/dev/stdin", "-text"], reply.content
    ):
        raise Refused(f"{failure}, as the authority did not grant the request")
    disk.replace(stamp, reply.content)
    return stamp


def _output(command: list[str], data: bytes) -> bytes:
    try:
        return subprocess.run(command, input=data, capture_output=True, check=True).stdout
    except FileNotFoundError:
        raise Refused(f"this needs {command[0]}, which is not installed") from None
    except subprocess.CalledProcessError as error:
        raise Refused(f"{command[0]} failed: {error.stderr.decode(errors='replace').strip()}") from None
