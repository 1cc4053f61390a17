"""A small process between the harness and an MCP server. It bounds the server's output, and ends it.

It is a process of its own so that it can clean up after a runner that was killed, and is run as a script,
on the standard library alone, so that it starts quickly. Its stderr holds one thing: why the server failed.
"""

import ctypes
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO

ORDERS = "HARNESS_MCP_SERVER"
"""The variable that holds the server's `command`, `env` and `state`. Arguments would show secrets to `ps`."""
MAX_BYTES = 16 * 2**20
"""For one message, and for all of a server's chatter: stderr, notifications, and lines that are not MCP."""
KEPT_BYTES = 2**14
GRACE_SECONDS = 1.0
_PR_SET_CHILD_SUBREAPER = 36


class Keeper:
    def __init__(self) -> None:
        self.fault, self.tail, self.chatter = "", b"", 0

    def keep(self, command: list[str], env: dict[str, str], state: str) -> None:
        """Return once the server and its descendants are gone. The server reads this process's own stdin."""
        pipe = subprocess.PIPE
        try:
            server = subprocess.Popen(command, env=env, cwd=state, stdout=pipe, stderr=pipe, process_group=0)
        except (OSError, ValueError) as error:
            self.fault = f"could not be started ({getattr(error, 'strerror', error)})"
            return
        jobs = (self._relay, server.stdout), (self._drain, server.stderr)
        readers = [threading.Thread(target=job, args=(stream,), daemon=True) for job, stream in jobs]
        try:
            for reader in readers:
                reader.start()
            self._watch(server)
        finally:
            _kill(server)
        for reader in readers:
            reader.join(0.2)

    def _watch(self, server: "subprocess.Popen[bytes]") -> None:
        harness, hangup = os.getppid(), select.poll()
        hangup.register(sys.stdin, select.POLLHUP)
        while not self.fault:
            if hangup.poll(50) or os.getppid() != harness:
                with suppress(subprocess.TimeoutExpired):
                    server.wait(GRACE_SECONDS)
                return
            if (code := server.poll()) is not None:
                self.fault = self.fault or (
                    f"exited with status {code}" if code >= 0 else f"died of signal {-code}"
                )

    def _relay(self, stdout: IO[bytes]) -> None:
        with suppress(BrokenPipeError), open(1, "wb", closefd=False) as harness:
            while line := stdout.readline(MAX_BYTES + 1):
                if len(line) > MAX_BYTES:
                    self.fault = f"sent a message of over {MAX_BYTES // 2**20} MiB"
                    return
                if message := _message(line):
                    harness.write(message)
                    harness.flush()
                else:
                    self._overhear(line)

    def _drain(self, stderr: IO[bytes]) -> None:
        while chunk := os.read(stderr.fileno(), 2**16):
            self._overhear(chunk)

    def _overhear(self, data: bytes) -> None:
        self.tail, self.chatter = (self.tail + data)[-KEPT_BYTES:], self.chatter + len(data)
        if self.chatter > MAX_BYTES:
            self.fault = f"wrote over {MAX_BYTES // 2**20} MiB that answered no request"


def _message(line: bytes) -> bytes | None:
    """A request or a response, as sound UTF-8. None for any other line."""
    with suppress(ValueError, RecursionError):
        if b'"id"' in line and isinstance(value := json.loads(line.decode(errors="replace")), dict):
            text = json.dumps(value, ensure_ascii=False) + "\n"
            return text.encode(errors="replace") if "id" in value else None
    return None


def _kill(server: "subprocess.Popen[bytes]") -> None:
    """Its process group; then, on Linux, those that left the group, which this process has adopted."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(OSError):
        os.killpg(server.pid, signal.SIGKILL)
    server.kill()
    server.wait()
    while orphans := [int(stat.parent.name) for stat in Path("/proc").glob("[0-9]*/stat") if _is_child(stat)]:
        for pid in orphans:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def _is_child(stat: Path) -> bool:
    with suppress(OSError, IndexError):
        return int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid()
    return False


def main() -> None:
    keeper, orders = Keeper(), json.loads(os.environ[ORDERS])
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        keeper.keep(**orders)
    finally:
        shutil.rmtree(orders["state"], ignore_errors=True)
        os.write(2, keeper.fault.encode() + b"\n" + keeper.tail)
        os._exit(0)  # A reader may still be blocked on its pipe.


if __name__ == "__main__":
    main()
