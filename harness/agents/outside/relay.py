"""Runs inside the sandbox: starts the agent, and carries a loopback port to the gateway's Unix socket.

A script of its own, since the harness cannot be seen from there. It prints only the end of the agent's output.
"""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

KEPT_BYTES = 1200
MAX_OUTPUT_BYTES = 64 * 2**20


def spawn(work: Any, *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


def connect(name: str) -> socket.socket:
    outside = socket.socket(socket.AF_UNIX)
    outside.connect(name)
    return outside


def copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(2**16):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def relay(listener: socket.socket) -> None:
    while True:
        inside = listener.accept()[0]
        with suppress(OSError):
            outside = connect("gateway")
            spawn(copy, inside, outside)
            spawn(copy, outside, inside)


def leave(tail: bytearray, status: int) -> None:
    """The sandbox ends with this process, and takes every other with it."""
    os.write(1, bytes(tail))
    os._exit(status)


def drain(pipe: int, tail: bytearray) -> None:
    size = 0
    while data := os.read(pipe, 2**16):
        tail[:] = (tail + data)[-KEPT_BYTES:]
        if (size := size + len(data)) > MAX_OUTPUT_BYTES:
            leave(bytearray(b"it printed more than %d MiB" % (MAX_OUTPUT_BYTES // 2**20)), 1)


def obey(tether: socket.socket, tail: bytearray) -> None:
    with suppress(OSError):
        tether.recv(1)
    leave(tail, 1)


def main() -> None:
    workspace = Path.cwd()
    os.chdir(Path(__file__).parent)  # A socket's whole path may be too long to connect to.
    job, tail = json.loads(Path("job.json").read_bytes()), bytearray()
    spawn(obey, connect("tether"), tail)
    spawn(relay, socket.create_server(("127.0.0.1", job["port"])))
    output, sink = os.pipe()
    with Path("prompt").open("rb") as prompt:
        agent = subprocess.Popen(job["command"], cwd=workspace, stdin=prompt, stdout=sink, stderr=sink)
    os.close(sink)
    (reader := threading.Thread(target=drain, args=(output, tail), daemon=True)).start()
    status = agent.wait()
    reader.join(0.2)
    leave(tail, status if status >= 0 else 128 - status)


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        print(f"it could not be started: {error}")
        sys.exit(127)
