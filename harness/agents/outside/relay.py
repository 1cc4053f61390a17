"""Runs inside the sandbox: starts the agent, and carries a loopback port to the gateway's Unix socket.

A script of its own, since the harness cannot be seen from there. All that the agent prints goes to stderr.
"""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread


def copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(2**16):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def relay(listener: socket.socket) -> None:
    while True:
        agent, gateway = listener.accept()[0], socket.socket(socket.AF_UNIX)
        with suppress(OSError):
            gateway.connect("gateway")
            Thread(target=copy, args=(agent, gateway), daemon=True).start()
            Thread(target=copy, args=(gateway, agent), daemon=True).start()


def main() -> int:
    workspace = Path.cwd()
    os.chdir(Path(__file__).parent)  # A socket's whole path may be too long to connect to.
    launch = json.loads(Path("launch.json").read_bytes())
    Thread(target=relay, args=(socket.create_server(("127.0.0.1", launch["port"])),), daemon=True).start()
    with Path("prompt").open("rb") as prompt:
        status = subprocess.call(launch["command"], cwd=workspace, stdin=prompt, stdout=sys.stderr)
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError) as error:
        print(f"it could not be started: {error}", file=sys.stderr)
        sys.exit(127)
