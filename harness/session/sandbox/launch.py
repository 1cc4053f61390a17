"""Run one command, under bubblewrap or bare, within limits, and leave no process behind."""

import os
import selectors
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Self

from harness.session.sandbox.trees import checkout
from harness.session.workspace import ROOT

MAX_FILE_BYTES = 256 * 2**20
MAX_MEMORY_BYTES = 4 * 2**30

_PYTHON = Path(sys.base_prefix).resolve()
_SYSTEM = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share")
_ENVIRONMENT = {
    "PATH": f"{_PYTHON}/bin:/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
}
# Standard input is a pipe that only the runner holds. It closes however the runner dies, and the group dies too.
_TETHER = 'exec 3<&0 </dev/null; (read _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-'
# The dot shows that the command was reached, so that whatever fails afterwards is the command's own doing.
_LIMITED = (
    f"{{ ulimit -c 0; ulimit -f {MAX_FILE_BYTES // 512}; ulimit -d {MAX_MEMORY_BYTES // 1024}; }} 2>/dev/null; "
    'printf .; exec "$@"'
)


class SandboxError(OSError):
    """The sandbox itself failed. That is never the worker's fault."""


@dataclass
class Stream:
    """The start of what a command printed. The rest is counted and dropped."""

    limit: int
    head: bytearray = field(default_factory=bytearray)
    size: int = 0

    def take(self, data: bytes) -> None:
        self.head += data[: max(0, self.limit - len(self.head))]
        self.size += len(data)

    @property
    def text(self) -> str:
        return self.head.decode(errors="replace")

    @property
    def cut(self) -> bool:
        return self.size > len(self.head)


@dataclass(frozen=True)
class Outcome:
    code: int | None
    """The exit status, which is 128 + N after signal N. None if time ran out."""
    out: Stream
    err: Stream


@dataclass(frozen=True)
class Sandbox:
    isolated: bool
    """Under bubblewrap. Otherwise a command has the limits and a clean environment, but can reach the machine."""

    @classmethod
    def best(cls) -> Self:
        return cls(why_not_isolated() is None)

    def seen(self, inside: str, outside: Path) -> str:
        """The path by which a command knows something that is bound at `inside`."""
        return inside if self.isolated else str(outside)

    def run(
        self,
        command: Sequence[str],
        folder: Path,
        *,
        seconds: float,
        output: int = 2**16,
        readable: Mapping[str, Path] = {},
        writable: Mapping[str, Path] = {},
        environment: Mapping[str, str] = {},
    ) -> Outcome:
        """Run a command in a checkout's root, which it sees as /workspace, and keep `output` bytes of each stream.

        `readable` and `writable` bind more of the machine, by the path inside. A Unix socket in either can be reached.
        """
        scratch = self.seen("/tmp", folder.parent)
        variables = {**_ENVIRONMENT, "HOME": scratch, "TMPDIR": scratch, **environment}
        walls = _walls(readable, {ROOT: folder, **writable}) if self.isolated else []
        line = ["/bin/sh", "-c", _TETHER, "sh", *walls, "/bin/sh", "-c", _LIMITED, "sh", *command]
        out, err, pipe = Stream(output + 1), Stream(max(output, 500)), subprocess.PIPE
        with subprocess.Popen(
            line, cwd=folder, env=variables, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        ) as process:
            try:
                code = _watch(process, out, err, time.monotonic() + seconds)
            finally:
                _kill(process)
        if not out.head.startswith(b"."):
            raise SandboxError(f"the sandbox did not start: {err.text.strip()[:500] or 'it gave no reason'}")
        if code is not None and code < 0 and self.isolated:
            raise SandboxError(f"the sandbox was killed from outside, by signal {-code}")
        status = code if code is None or code >= 0 else 128 - code
        return Outcome(status, Stream(output, out.head[1:], out.size - 1), err)


def _watch(process: "subprocess.Popen[bytes]", out: Stream, err: Stream, deadline: float) -> int | None:
    """Read until the command has ended and its pipes are empty. What it left running does not hold us up."""
    with selectors.DefaultSelector() as pipes:
        for pipe, stream in ((process.stdout, out), (process.stderr, err)):
            assert pipe is not None
            pipes.register(pipe, selectors.EVENT_READ, stream)
        while pipes.get_map() and time.monotonic() < deadline:
            if ended := process.poll() is not None:
                _kill(process)
            if not (ready := pipes.select(0.05)) and ended:
                break
            for key, _ in ready:
                key.data.take(data := os.read(key.fd, 2**16))
                if not data:
                    pipes.unregister(key.fd)
    with suppress(subprocess.TimeoutExpired):
        return process.wait(max(0, deadline - time.monotonic()))
    return None


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _walls(readable: Mapping[str, Path], writable: Mapping[str, Path]) -> list[str]:
    line = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
    line += ["--cap-drop", "ALL", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    line += ["--tmpfs", "/tmp", *_system()]
    for flag, binds in (("--ro-bind", readable), ("--bind", writable)):
        for inside, outside in binds.items():
            line += [flag, str(outside), inside]
    return [*line, "--chdir", ROOT, "--"]


@cache
def _system() -> list[str]:
    """The machine's programs and this Python, less installed packages: the harness and its graders are one."""
    shown = [
        prefix / name for prefix in dict.fromkeys([Path("/"), Path("/usr"), _PYTHON]) for name in _SYSTEM
    ]
    shown = [path for path in (*shown, Path("/etc/alternatives"), Path("/etc/ld.so.cache")) if path.exists()]
    line = []
    for path in shown:
        link = path.is_symlink() and path.parent == Path("/")
        line += (
            ["--symlink", str(path.readlink()), str(path)] if link else ["--ro-bind", str(path), str(path)]
        )
    packages = Path(sysconfig.get_path("purelib", vars={"base": _PYTHON}))
    for private in sorted({packages.resolve(), Path(__file__).resolve().parents[3], Path.cwd()}):
        if private.is_dir() and any(path in private.parents for path in shown):
            line += ["--tmpfs", str(private)]
    return line


def why_not_isolated() -> str | None:
    """What keeps bubblewrap from working here, found by trying it. None if it works."""
    return _trial(program) if (program := shutil.which("bwrap")) else "bubblewrap is not installed"


@cache
def _trial(program: str) -> str | None:
    try:
        with checkout({}) as tree:
            Sandbox(isolated=True).run(["true"], tree.root, seconds=30)
    except OSError as error:
        return f"{program} does not work here ({error})"
    return None
