"""Runs an outside program, reads what it prints, and leaves nothing of it behind.

It needs only the standard library, because the MCP keeper imports it in a process with no packages.
"""

import os
import selectors
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

POLL_SECONDS = 0.05
# Reads a process group's id, waits for the end of its input, and then kills that group. Only this process
# can write to that input, so it ends however this process dies.
_WATCHDOG = ["/bin/sh", "-c", 'read group && { read _; kill -9 "-$group"; }']

Reader = Callable[[bytes], None]


@contextmanager
def supervised(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], stdin: int | None = DEVNULL
) -> Iterator[Popen[bytes]]:
    """Start a command in its own process group, which is killed when the block ends or this process dies."""
    with (
        Popen(
            _WATCHDOG, bufsize=0, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True
        ) as watchdog,
        Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=stdin,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,
        ) as process,
    ):
        try:
            assert watchdog.stdin is not None
            watchdog.stdin.write(b"%d\n" % process.pid)
            yield process
        finally:
            _kill_group(process)
            watchdog.kill()


def watch(process: Popen[bytes], out: Reader, err: Reader, stop: Callable[[], bool]) -> int | None:
    """Pass on a command's output until it has ended or `stop` is true. Returns its status, if it has ended."""
    with selectors.DefaultSelector() as pipes:
        for pipe, reader in ((process.stdout, out), (process.stderr, err)):
            assert pipe is not None
            pipes.register(pipe, selectors.EVENT_READ, reader)
        while pipes.get_map() and not stop():
            ended = process.poll() is not None
            if ended:
                _kill_group(process)  # What it left running would keep the pipes open.
            ready = pipes.select(POLL_SECONDS)
            if ended and not ready:
                break
            for key, _ in ready:
                if data := os.read(key.fd, 2**16):
                    key.data(data)
                else:
                    pipes.unregister(key.fd)
    while process.poll() is None and not stop():
        with suppress(subprocess.TimeoutExpired):
            process.wait(POLL_SECONDS)
    return process.returncode


def _kill_group(process: Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
