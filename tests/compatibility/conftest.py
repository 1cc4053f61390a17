import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """The fixtures, unpacked. Tests share this folder, so they only read it."""
    folder = tmp_path_factory.mktemp("format-1")
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), folder, filter="data")
    return folder


@pytest.fixture(autouse=True)
def only_python_on_the_path(tmp_path_factory, monkeypatch):
    """The stored agent and MCP server are started as `python3`. Bubblewrap is hidden, so all machines agree."""
    programs = tmp_path_factory.mktemp("programs")
    (programs / "python3").symlink_to(sys.executable)
    monkeypatch.setenv("PATH", str(programs))
