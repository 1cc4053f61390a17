"""A small process between the harness and an MCP server. It bounds the server's output, and ends it.

It is a process of its own so that it can clean up after a runner that was killed, and it imports no
installed package, so that it starts quickly. Its stderr holds one thing: why the server failed.
"""

import ctypes
import io
import json
import os
import select
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from harness.supervisor import supervised, watch

ORDERS = "HARNESS_MCP_SERVER"
"""The variable that holds the server's command, variables and folders. Arguments would show secrets to `ps`."""
MAX_BYTES = 16 * 2**20
"""For one message, and for all of a server's chatter: stderr, notifications, and lines that are not MCP."""
KEPT_BYTES = 2**14
GRACE_SECONDS = 1.0
_PR_SET_CHILD_SUBREAPER = 36


class Keeper:
    def __init__(self) -> None:
        self.fault = ""
        self.chatter_size, self.chatter_tail = 0, b""
        self._unfinished_line = bytearray()
        self._harness = os.getppid()

    def keep(self, command: list[str], env: dict[str, str], state: str) -> None:
        """Run the server, which reads this process's own stdin, until it fails or the harness hangs up."""
        with supervised(command, Path(state), env, stdin=None) as server:
            code = watch(server, self._relay, self._overhear, lambda: bool(self.fault) or self._hung_up())
            if self._hung_up():
                deadline = time.monotonic() + GRACE_SECONDS
                watch(server, self._relay, self._overhear, lambda: time.monotonic() > deadline)
            elif code is not None and not self.fault:
                self.fault = f"exited with status {code}" if code >= 0 else f"died of signal {-code}"
        self._pass_on(bytes(self._unfinished_line))

    def _hung_up(self) -> bool:
        stdin = select.poll()
        stdin.register(sys.stdin, select.POLLHUP)
        return bool(stdin.poll(0)) or os.getppid() != self._harness

    def _relay(self, data: bytes) -> None:
        for piece in io.BytesIO(data):  # Line by line, though the last may have no end yet.
            self._unfinished_line += piece
            if len(self._unfinished_line) > MAX_BYTES:
                self.fault = f"sent a message of over {MAX_BYTES // 2**20} MiB"
                self._unfinished_line.clear()
            elif piece.endswith(b"\n"):
                self._pass_on(bytes(self._unfinished_line))
                self._unfinished_line.clear()

    def _pass_on(self, line: bytes) -> None:
        if message := _message(line):
            with suppress(BrokenPipeError):
                sys.stdout.buffer.write(message)
                sys.stdout.buffer.flush()
        else:
            self._overhear(line)

    def _overhear(self, data: bytes) -> None:
        self.chatter_tail = (self.chatter_tail + data)[-KEPT_BYTES:]
        self.chatter_size += len(data)
        if self.chatter_size > MAX_BYTES:
            self.fault = f"wrote over {MAX_BYTES // 2**20} MiB that answered no request"


def _message(line: bytes) -> bytes | None:
    """A request or a response, as sound UTF-8. None for any other line."""
    with suppress(ValueError, RecursionError):
        if b'"id"' in line and isinstance(value := json.loads(line.decode(errors="replace")), dict):
            text = json.dumps(value, ensure_ascii=False) + "\n"
            return text.encode(errors="replace") if "id" in value else None
    return None


def _kill_adopted() -> None:
    """On Linux, the server's descendants that left its process group have become this process's children."""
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
        keeper.keep(orders["command"], orders["env"], orders["state"])
    except (OSError, ValueError) as error:
        keeper.fault = f"could not be started ({getattr(error, 'strerror', error)})"
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        _kill_adopted()
        shutil.rmtree(orders["scratch"], ignore_errors=True)
        os.write(2, keeper.fault.encode() + b"\n" + keeper.chatter_tail)
        os._exit(0)  # A normal exit would try again to flush a pipe that nobody reads.
