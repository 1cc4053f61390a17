"""Sets of files with their links and modes, kept by digest: in the user's cache, and in a deposit's corpus."""

import io
import os
import tarfile
import tempfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from harness.canonical import sha256
from harness.errors import BadInput
from harness.session.sandbox.lasting import Kind, put

MAX_FILES, MAX_BYTES = 50_000, 200 * 2**20


class File(NamedTuple):
    data: bytes
    kind: Kind = "file"


FileSet = Mapping[str, File]


def cache_folder() -> Path:
    if own := os.environ.get("HARNESS_CACHE"):
        return Path(own).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "prereg-harness").resolve()


def check_size(count: int, size: int, what: object) -> None:
    if count > MAX_FILES or size > MAX_BYTES:
        limit = f"{MAX_FILES:,} files and {MAX_BYTES // 2**20} MiB"
        raise BadInput(f"{what} is past the limit of {limit}; leave data and build products to `setup`")


def unpack(files: FileSet, root: Path) -> None:
    root.mkdir(parents=True, exist_ok=True)
    for path, file in files.items():
        put(root, path, file.data, file.kind)


class Archives(NamedTuple):
    """A folder in which each file is named for its digest."""

    folder: Path

    @classmethod
    def of_the_user(cls) -> "Archives":
        return cls(cache_folder() / "tasks")

    def has(self, digest: str) -> bool:
        return (self.folder / digest).is_file()

    def keep(self, data: bytes) -> str:
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as draft:
            draft.write(data)
        Path(draft.name).replace(self.folder / (digest := sha256(data)))
        return digest

    def read(self, digest: str) -> bytes:
        if not self.has(digest) or sha256(data := (self.folder / digest).read_bytes()) != digest:
            raise BadInput(
                f"{self.folder / digest} is missing or damaged; run `harness plan` on this machine"
            )
        return data

    def keep_files(self, files: FileSet) -> str:
        """As a tar that says nothing of when or where it was made."""
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT, encoding="utf-8") as archive:
            for path, (data, kind) in sorted(files.items()):
                member = tarfile.TarInfo(path)
                member.mode = 0o755 if kind == "executable" else 0o644
                if kind == "link":
                    member.type, member.linkname = tarfile.SYMTYPE, data.decode(errors="surrogateescape")
                else:
                    member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
        return self.keep(buffer.getvalue())

    def files(self, digest: str | None) -> FileSet:
        return _files(self, digest) if digest else {}


@lru_cache(maxsize=8)
def _files(archives: Archives, digest: str) -> FileSet:
    files = {}
    with tarfile.open(fileobj=io.BytesIO(archives.read(digest)), mode="r:", encoding="utf-8") as archive:
        for member in archive:
            if not {"", ".", "..", ".git"}.isdisjoint(member.name.split("/")):
                raise BadInput(
                    f"{archives.folder / digest} names {member.name[:100]}, which is outside a task's files"
                )
            if member.issym():
                files[member.name] = File(member.linkname.encode(errors="surrogateescape"), "link")
            elif member.isfile() and (content := archive.extractfile(member)):
                files[member.name] = File(content.read(), "executable" if member.mode & 0o100 else "file")
    return files
