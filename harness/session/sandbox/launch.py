"""Run one command within limits, under bubblewrap or bare."""

import shutil
import sys
import sysconfig
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Self

from harness.clock import awake
from harness.session.sandbox.trees import Surroundings, checkout
from harness.session.workspace import ROOT
from harness.supervisor import supervised, watch

MAX_FILE_BYTES = 256 * 2**20
MAX_MEMORY_BYTES = 4 * 2**30
TAIL_BYTES = 1200
CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")

_PYTHON = Path(sys.base_prefix).resolve()
_SYSTEM_FOLDERS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share")
_FOR_THE_NETWORK = (
    *("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf"),
    *("/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates"),
)
PATH = f"{_PYTHON}/bin:/usr/bin:/bin"
_ENVIRONMENT = {
    "PATH": PATH,
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
}
# Sets the limits, and prints a dot just before the command. A failure with no dot is the sandbox's own.
_LIMITED = (
    f"{{ ulimit -c 0; ulimit -f {MAX_FILE_BYTES // 512}; ulimit -d {MAX_MEMORY_BYTES // 1024}; }} 2>/dev/null; "
    'printf .; exec "$@"'
)


class SandboxError(OSError):
    """The sandbox itself failed. That is never the worker's fault."""


@dataclass
class Stream:
    """The start and the end of what a command printed. The rest is counted and dropped."""

    limit: int
    head: bytearray = field(default_factory=bytearray)
    size: int = 0
    tail: bytes = b""

    def take(self, data: bytes) -> None:
        self.head += data[: max(0, self.limit - len(self.head))]
        self.tail = (self.tail + data)[-TAIL_BYTES:]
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
    """The exit status, which is 128 + N after signal N. None if time ran out or it was stopped."""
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
        stop: Callable[[int], bool] = lambda printed: False,
        surroundings: Surroundings = Surroundings(),
        network: bool = False,
    ) -> Outcome:
        """Run a command in a checkout's root, which it sees as /workspace, and keep `output` bytes of each stream.

        `readable` and `writable` bind more of the machine, by the path inside. A Unix socket in either can be reached.
        `stop` is asked again and again whether to end the command early, and is told how many bytes it has printed.
        `surroundings` are the tree's own. Only a task's set-up, which no model writes, is given the `network`.
        """
        scratch = self.seen("/tmp", folder.parent)
        variables = {
            **_ENVIRONMENT,
            "HOME": scratch,
            "TMPDIR": scratch,
            **surroundings.environment,
            **environment,
        }
        binds = (
            {**surroundings.readable, **readable},
            {ROOT: folder, surroundings.workdir: folder, **writable},
        )
        bubblewrap = _bubblewrap(*binds, surroundings.workdir, network) if self.isolated else []
        out, err, started = Stream(output), Stream(max(output, 500)), False

        def take_out(data: bytes) -> None:
            nonlocal started
            out.take(data if started else data.removeprefix(b"."))
            started = True

        deadline = awake() + seconds
        with supervised(
            [*bubblewrap, "/bin/sh", "-c", _LIMITED, "sh", *command], folder, variables
        ) as process:
            code = watch(process, take_out, err.take, lambda: awake() > deadline or stop(out.size + err.size))
        if not started:
            raise SandboxError(f"the sandbox did not start: {err.text.strip()[:500] or 'it gave no reason'}")
        if code is not None and code < 0 and self.isolated:
            raise SandboxError(f"the sandbox was killed from outside, by signal {-code}")
        return Outcome(128 - code if code and code < 0 else code, out, err)


def _bubblewrap(
    readable: Mapping[str, Path], writable: Mapping[str, Path], workdir: str, network: bool
) -> list[str]:
    line = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
    line += ["--cap-drop", "ALL", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    line += ["--tmpfs", "/tmp", *_system_binds()]
    if network:
        line += [
            "--share-net",
            *(word for path in _FOR_THE_NETWORK for word in ("--ro-bind-try", path, path)),
        ]
    for flag, binds in (("--ro-bind", readable), ("--bind", writable)):
        for inside, outside in binds.items():
            line += [flag, str(outside), inside]
    return [*line, "--chdir", workdir, "--"]


@cache
def _system_binds() -> list[str]:
    """Show the machine's programs and this Python, but hide the harness, its graders and the user's folder."""
    prefixes = dict.fromkeys([Path("/"), Path("/usr"), _PYTHON])
    wanted = [prefix / name for prefix in prefixes for name in _SYSTEM_FOLDERS]
    shown = [path for path in (*wanted, Path("/etc/alternatives"), Path("/etc/ld.so.cache")) if path.exists()]
    line = []
    for path in shown:
        if path.is_symlink() and path.parent == Path("/"):
            line += ["--symlink", str(path.readlink()), str(path)]
        else:
            line += ["--ro-bind", str(path), str(path)]
    packages = Path(sysconfig.get_path("purelib", vars={"base": _PYTHON}))
    for private in sorted({packages.resolve(), Path(__file__).resolve().parents[3], Path.cwd()}):
        if private.is_dir() and any(path in private.parents for path in shown):
            line += ["--tmpfs", str(private)]
    return line


def why_not_isolated() -> str | None:
    """What keeps bubblewrap from working here, found by trying it, and the remedy. None if it works."""
    if program := shutil.which("bwrap"):
        return _trial(program)
    return "bubblewrap is not installed. Install it, as with `apt install bubblewrap`"


@cache
def _trial(program: str) -> str | None:
    try:
        with checkout({}) as tree:
            Sandbox(isolated=True).run(["true"], tree.root, seconds=30)
    except OSError as error:
        return f"{program} is installed, but is blocked here ({error}). {_way_to_unblock()}"
    return None


def _way_to_unblock() -> str:
    if any(mark.exists() for mark in CONTAINER_MARKS):
        return (
            "This is a container, which forbids new namespaces. Start it with `--security-opt seccomp=unconfined "
            "--security-opt apparmor=unconfined --security-opt systempaths=unconfined`"
        )
    if APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1":
        return (
            "AppArmor restricts user namespaces, as on Ubuntu 24.04. Give bwrap a profile that allows `userns`, or run "
            "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`, which lifts that "
            "for every program until a restart"
        )
    return "It needs user namespaces: check that `sysctl user.max_user_namespaces` is above 0"
