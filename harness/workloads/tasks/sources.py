"""A task's files, from a folder or from a commit."""

import os
import re
import subprocess
from pathlib import Path

from harness.errors import BadInput
from harness.session.sandbox.lasting import Kind, content_of, kind_of, walk
from harness.session.sandbox.trees import CACHES, erase
from harness.workloads.tasks.archives import File, FileSet, cache_folder, check_size

_CLUTTER = {".git", ".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX", *CACHES}
_KINDS: dict[bytes, Kind] = {b"100755": "executable", b"120000": "link"}


def git(folder: Path, *arguments: str | Path, given: bytes = b"") -> bytes:
    """Variables such as GIT_DIR, which a hook would set, must not turn it to another repository."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], input=given, env=environment, capture_output=True, check=False
        )
    except FileNotFoundError:
        raise BadInput(f"reading {folder} needs git, which is not installed") from None
    if done.returncode:
        raise BadInput(f"git could not read {folder}: {done.stderr.decode(errors='replace').strip()[:300]}")
    return done.stdout


def from_folder(folder: Path) -> FileSet:
    """All that it holds, hidden and binary files too. At the top of a git repository, less what git ignores."""
    if not folder.is_dir():
        raise BadInput(f"{folder}: there is no such folder")
    kept: set[str] | None = None
    if (folder / ".git").exists():
        listed = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        names = (Path(os.fsdecode(name)) for name in listed.split(b"\0") if name)
        kept = {each.as_posix() for name in names for each in (name, *name.parents)}

    def passed_over(path: str) -> bool:
        return path.rpartition("/")[2] in _CLUTTER or (kept is not None and path not in kept)

    files: dict[str, File] = {}
    size = 0
    for path, status in walk(folder, passed_over):
        if kind := kind_of(status):
            check_size(len(files) + 1, size := size + status.st_size, folder)
            files[path] = File(content_of(folder / path, status), kind)
    return files


def full_name(repository: Path, revision: str) -> str:
    if not repository.is_dir():
        raise BadInput(f"{repository}: there is no such folder")
    if prefix := git(repository, "rev-parse", "--show-prefix").decode(errors="replace").strip():
        raise BadInput(f"{repository} is the folder {prefix} of a git repository; name the repository's top")
    try:
        return (
            git(repository, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
            .decode()
            .strip()
        )
    except BadInput:
        raise BadInput(
            f"{repository} has no commit {revision}; check it with `git log`, or fetch it"
        ) from None


def from_commit(repository: Path, commit: str) -> FileSet:
    """Exactly what was committed, which `git archive` would not give. Submodules are left out."""
    listing = git(repository, "ls-tree", "-r", "-z", "--long", commit)
    blobs = re.findall(rb"(\d+) blob (\w+) +(\d+)\t([^\0]+)\0", listing)
    check_size(len(blobs), sum(int(size) for _, _, size, _ in blobs), f"commit {commit[:12]} of {repository}")
    contents = git(repository, "cat-file", "--batch", given=b"".join(name + b"\n" for _, name, _, _ in blobs))
    files, at = {}, 0
    for mode, _, size, path in blobs:
        start = contents.index(b"\n", at) + 1
        files[os.fsdecode(path)] = File(contents[start : start + int(size)], _KINDS.get(mode, "file"))
        at = start + int(size) + 1
    return files


def history_of(commit: str) -> Path:
    """Where `keep_history` puts it."""
    return cache_folder() / "histories" / commit


def keep_history(repository: Path, commit: str) -> None:
    """A `.git` folder with this commit, its ancestors, and no other object, branch, tag or remote."""
    if (target := history_of(commit)).exists():
        return
    draft = target.with_name(f"{commit}.{os.getpid()}")
    draft.mkdir(parents=True)
    try:
        hashing = "sha256" if len(commit) == 64 else "sha1"
        git(draft, "init", "--quiet", "--template=", "--initial-branch=main", f"--object-format={hashing}")
        options = "--quiet", "--no-tags", "--no-write-fetch-head", "--update-shallow", "--update-head-ok"
        fetch = "-c", "core.logAllRefUpdates=false", "-c", "protocol.file.allow=always", "fetch", *options
        git(draft, *fetch, repository.resolve(), f"{commit}:refs/heads/main")
        if not target.exists():
            (draft / ".git").rename(target)
    finally:
        erase(draft)
