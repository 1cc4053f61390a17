"""SHA-256 manifests, for one attempt and for the whole bag (RFC 8493)."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from harness.canonical import now, sha256
from harness.deposit import disk
from harness.deposit.copies import GIT_ATTRIBUTES, LINE_ENDS_CHANGED
from harness.errors import Refused

SEAL = "MANIFEST.sha256"
PAYLOAD = "manifest-sha256.txt"
TAGS = "tagmanifest-sha256.txt"


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise Refused(f"{path}: {error.strerror}; restore it from a copy") from None


def listing(digests: Mapping[str, str]) -> bytes:
    return "".join(f"{digests[name]}  {name}\n" for name in sorted(digests)).encode()


def listed(manifest: Path) -> dict[str, str]:
    return {line[66:]: line[:64] for line in manifest.read_text("utf-8", "replace").splitlines()}


def seal(folder: Path, files: Mapping[str, bytes]) -> str:
    """Write an attempt's last files beside its event log, then their manifest. Returns the seal."""
    for name, data in files.items():
        disk.write(folder / name, data)
    digests = {name: sha256(data) for name, data in files.items()}
    manifest = listing(digests | {"events.jsonl": file_digest(folder / "events.jsonl")})
    disk.write(folder / SEAL, manifest)
    disk.sync_folder(folder)
    disk.sync_folder(folder.parent)
    return sha256(manifest)


def sealed(folder: Path, seal: str) -> dict[str, str]:
    """The digest of each file of a sealed attempt, or a refusal if one has changed since."""
    problem = "has changed since it was sealed; restore it from a copy"
    expect(folder / SEAL, seal, problem)
    digests = listed(folder / SEAL)
    for name, digest in digests.items():
        expect(folder / name, digest, problem)
    return digests | {SEAL: seal}


def expect(path: Path, digest: str, problem: str) -> None:
    """Refuse a file that has another digest: with `problem`, unless only its line ends differ."""
    if file_digest(path) != digest:
        converted = sha256(path.read_bytes().replace(b"\r\n", b"\n")) == digest
        raise Refused(f"{path} {LINE_ENDS_CHANGED if converted else problem}")


def write_payload(root: Path, digests: Mapping[str, str], name: str) -> None:
    size = sum((root / path).stat().st_size for path in digests)
    info = {
        "Bagging-Date": now()[:10],
        "Bag-Software-Agent": "prereg-harness",
        "External-Identifier": name,
        "Payload-Oxum": f"{size}.{len(digests)}",
    }
    disk.replace(root / PAYLOAD, listing(digests))
    disk.replace(root / "bagit.txt", b"BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n")
    disk.replace(root / "bag-info.txt", "".join(f"{k}: {v}\n" for k, v in info.items()).encode())


def write_tags(root: Path, derived: Iterable[str] = ()) -> None:
    """The last step of a run: with this file the deposit is finished."""
    names = ["bagit.txt", "bag-info.txt", PAYLOAD, *derived]
    if (root / GIT_ATTRIBUTES).is_file():
        names.append(GIT_ATTRIBUTES)
    disk.replace(root / TAGS, listing({name: file_digest(root / name) for name in names}))
