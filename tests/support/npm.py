"""The real agents and a Node that can run them, installed on first use into the cache outside the checkout.

`python -m tests.support.npm pi` (or `codex`, or `claude`) prints the folders to put on PATH.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.agents.outside import claude_code, codex, pi
from tests.support.chains import bubblewrap
from tests.support.llama import CACHE, Missing, _run, cache_lock

AGENTS = {"pi": pi, "codex": codex, "claude": claude_code}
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


def install(package, version, *flags):
    """The prefix that holds a package, and the folder of Node. None of its scripts is run. Raises `Missing`."""
    with cache_lock():
        node, prefix = _node(), CACHE / f"{package.rpartition('/')[2]}-{version}"
        if not (prefix / "installed").exists():
            npm = [
                "env",
                f"PATH={node}:{os.environ['PATH']}",
                "npm",
                "install",
                "--global",
                "--ignore-scripts",
            ]
            _run(*npm, *flags, "--prefix", prefix, f"{package}@{version}")
            (prefix / "installed").touch()
    return prefix, node


def folders(program):
    """Those of an agent and of `node`, as the start of a PATH."""
    prefix, node = install(AGENTS[program].PACKAGE, AGENTS[program].VERSION)
    assert (prefix / "bin" / program).exists(), "or a copy that is further along PATH would run"
    return f"{prefix / 'bin'}:{node}"


def put_on_path(program, monkeypatch):
    """Or skip the test, if it cannot be installed here and this is not CI."""
    bubblewrap()
    try:
        monkeypatch.setenv("PATH", folders(program), prepend=":")
    except Missing as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))


if __name__ == "__main__":
    print(folders(sys.argv[1]))
