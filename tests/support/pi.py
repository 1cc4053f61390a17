"""Pi and a Node that can run it, installed on first use into the cache outside the checkout.

`python -m tests.support.pi` prints the folders to put on PATH.
"""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

from harness.agents.outside.pi import PACKAGE, VERSION
from tests.support.llama import CACHE, Missing, _run

NODE = (22, 19)


def _node():
    """The folder of a recent enough Node: the one on PATH, or else conda-forge's."""
    prefix = CACHE / f"node-{NODE[0]}"
    for node in filter(None, (shutil.which("node", path=prefix / "bin"), shutil.which("node"))):
        version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
        if tuple(map(int, version.lstrip("v").split(".")[:2])) >= NODE:
            return Path(node).parent
    if not shutil.which("micromamba"):
        raise Missing(
            "Pi needs Node 22.19 or later. Install that, or micromamba, and it will be fetched for you."
        )
    _run(
        "micromamba",
        "create",
        "--yes",
        "--quiet",
        "--prefix",
        prefix,
        "-c",
        "conda-forge",
        "nodejs>=22.19,<23",
    )
    return prefix / "bin"


def prepare():
    """The folders of `pi` and `node`, as the start of a PATH. Raises `Missing`."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        node, prefix = _node(), CACHE / f"pi-{VERSION}"
        if not (prefix / "bin/pi").exists():
            npm = [
                "env",
                f"PATH={node}:{os.environ['PATH']}",
                "npm",
                "install",
                "--global",
                "--ignore-scripts",
            ]
            _run(*npm, "--prefix", prefix, f"{PACKAGE}@{VERSION}")
    return f"{prefix / 'bin'}:{node}"


if __name__ == "__main__":
    print(prepare())
