"""A task's set-up. It runs once on a machine, and every cell starts from a copy of what it left."""

import fcntl
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness.canonical import digest, sha256
from harness.errors import Refused
from harness.session.sandbox import Outcome, Sandbox
from harness.session.sandbox.lasting import content_of, kind_of, walk
from harness.session.sandbox.launch import PATH
from harness.session.sandbox.trees import CACHES, Surroundings, erase, scratch_folder
from harness.workloads.tasks.archives import Archives, FileSet, cache_folder, unpack
from harness.workloads.tasks.sources import history_of
from harness.workloads.tasks.task import Task

ENV = "/env"
SECONDS = 3600
OUTPUT_CHARACTERS = 4000
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
_INDEXES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "NPM_CONFIG_REGISTRY")
_CERTIFICATES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE")
_GIT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "worker"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "worker@example.invalid"),
}
_ALWAYS_THE_SAME_DAY = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2025-07-01T12:00:00Z")
_FIRST_COMMIT = """git init -q --template= -b main && git config core.logAllRefUpdates false
git add -A -f && git commit -q --allow-empty -m 'Initial commit'"""
_CHECK_OUT = "git config core.logAllRefUpdates false && git reset -q"


@dataclass(frozen=True)
class SetUp:
    task: Task
    folder: Path
    sandbox: Sandbox

    @property
    def tree(self) -> Path:
        return self.folder / "tree"

    @property
    def surroundings(self) -> Surroundings:
        env = self.sandbox.seen(ENV, self.folder / "env")
        variables = _GIT | self.task.environment
        variables |= {"ENV_DIR": env, "PATH": f"{env}/bin:{variables.get('PATH', PATH)}"}
        return Surroundings(self.task.workdir, {ENV: self.folder / "env"}, variables)

    def sha256(self) -> str:
        """Of every file that it left, but for git's own and caches, and of whether the history is there."""
        left = walk(
            self.folder,
            lambda path: path.rpartition("/")[2] in (".git", *CACHES) or path in ("done", "sound"),
        )
        files = {
            path: [kind, sha256(content_of(self.folder / path, status))]
            for path, status in left
            if (kind := kind_of(status))
        }
        return digest({"files": files, "history": _has_history(self.task)})

    def git(self, script: str, tree: Path, *arguments: str) -> None:
        """On a machine with no git, the worker has a folder and no repository."""
        command = ["sh", "-ec", f"command -v git >/dev/null || exit 0\n{script}", "sh", *arguments]
        ran = self.sandbox.run(
            command, tree, seconds=600, environment=_ALWAYS_THE_SAME_DAY, surroundings=self.surroundings
        )
        if ran.code != 0:
            raise OSError(f"git failed in the work tree: {ran.err.text.strip()[:300]}")


def set_up(name: str, task: Task, archives: Archives, sandbox: Sandbox) -> SetUp:
    """It is built where it stays, since a virtual environment cannot be moved."""
    inputs = task.model_dump(include={"files", "history", "setup", "environment", "workdir"})
    key = digest([inputs, _has_history(task), sandbox.isolated, PATH])[:24]
    made = SetUp(task, cache_folder() / "setups" / key, sandbox)
    made.folder.parent.mkdir(parents=True, exist_ok=True)
    with made.folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (made.folder / "done").exists():
            erase(made.folder)
            _build(name, made, archives.files(task.files))
            (made.folder / "done").touch()
    return made


def _has_history(task: Task) -> bool:
    """A reviewer has the deposit, which holds the files and not their history."""
    return task.history is not None and history_of(task.history).exists()


def _build(name: str, made: SetUp, files: FileSet) -> None:
    task = made.task
    unpack(files, made.tree)
    (made.folder / "env").mkdir()
    if task.history and _has_history(task):
        shutil.copytree(history_of(task.history), made.tree / ".git")
    made.git(_CHECK_OUT if _has_history(task) else _FIRST_COMMIT, made.tree)
    if not task.setup:
        return
    passed = (*_PROXIES, *_INDEXES, *_CERTIFICATES, *task.setup_variables)
    variables = {each: os.environ[each] for each in passed if each in os.environ}
    certificates = {Path(variables[each]) for each in _CERTIFICATES if each in variables}
    with scratch_folder() as scratch:
        home = made.sandbox.seen("/tmp", scratch)
        ran = made.sandbox.run(
            ["bash", "-ec", f"exec 2>&1\n{task.setup}"],
            made.tree,
            seconds=SECONDS,
            output=2**20,
            readable={str(path): path for path in certificates if path.is_file() and path.parts[1] != "etc"},
            writable={ENV: made.folder / "env", "/tmp": scratch},
            environment=variables | {"HOME": home, "TMPDIR": home},
            surroundings=made.surroundings,
            network=True,
        )
    if ran.code != 0:
        raise Refused(f"the set-up of task {name} {ending(ran, SECONDS)}. It printed:\n{output_of(ran)}")
    left = dict(walk(made.tree, lambda path: path == ".git"))
    for path, file in files.items():
        if path not in left or content_of(made.tree / path, left[path]) != file.data:
            raise Refused(
                f"the set-up of task {name} changes {path}; commit that change, or have it leave the file"
            )


def ending(ran: Outcome, seconds: float) -> str:
    return f"ran for more than {seconds:g} seconds" if ran.code is None else f"exited with status {ran.code}"


def output_of(ran: Outcome) -> str:
    """The end of what a command printed, where a test runner sums up."""
    printed = ran.out.tail if ran.out.cut else ran.out.head
    return bytes(printed).decode(errors="replace")[-OUTPUT_CHARACTERS:].strip() or "(nothing)"
