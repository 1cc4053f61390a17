"""A finished deposit as one zip, the same bytes wherever and whenever it is made."""

import zipfile
import zlib
from pathlib import Path

from harness.deposit import disk, manifests, zenodo
from harness.deposit.folder import Deposit
from harness.deposit.source import member
from harness.errors import BadInput, Refused
from harness.text import real_path

MAX_RATIO = 150
"""A file that would shrink more than this is stored as it is, since readers refuse what looks like a zip bomb."""


def pack(deposit: Deposit, target: Path, credit: zenodo.Credit | None = None) -> Path:
    """Pack exactly what the manifests list, under a top folder named for the study.

    With `credit`, Zenodo's metadata goes beside the zip, since a zip with one more file would not verify.
    """
    root, real_target = deposit.root, real_path(target)
    if target.is_dir():
        raise BadInput(f"{target} is a folder; name the zip itself, as in --out {target / root.name}.zip")
    for path in (target, zenodo.beside(target)) if credit else (target,):
        if path.exists():
            raise Refused(f"{path} already exists; remove it, or give another --out")
    if real_target.is_relative_to(root.resolve()):
        raise Refused(f"{target} is inside the deposit, which must not change; give another --out")
    names = [
        *manifests.listed(root / manifests.PAYLOAD),
        *manifests.listed(root / manifests.TAGS),
        manifests.TAGS,
    ]
    names += [proof.relative_to(root).as_posix() for proof in deposit.proofs]
    draft = target.with_name(target.name + ".draft")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with zipfile.ZipFile(draft, "w") as archive:
            for name in sorted(names):
                data = (root / name).read_bytes()
                archive.writestr(
                    member(f"{deposit.protocol.name}/{name}"), data, _method(data), compresslevel=9
                )
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    if credit:
        disk.replace(zenodo.beside(target), zenodo.metadata(deposit, credit))
    return target


def _method(data: bytes) -> int:
    repetitive = len(data) > 2**16 and len(data) > MAX_RATIO * len(zlib.compress(data, 9))
    return zipfile.ZIP_STORED if repetitive else zipfile.ZIP_DEFLATED
