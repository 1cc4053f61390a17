"""The real @modelcontextprotocol/server-memory as a memory system, set up as docs/mcp.md shows."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from harness.memory.systems.system import Hit
from tests.support.mcp_systems import DOCUMENTS, opened

pytestmark = pytest.mark.real

PAGE = (Path(__file__).parents[2] / "docs/mcp.md").read_text()
ARMS = yaml.safe_load(re.search(r"## As a memory system.*?```yaml\n(.*?)```", PAGE, re.DOTALL)[1])["arms"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    if not shutil.which("npm"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("npm is not installed")
    folder = tmp_path_factory.mktemp("server-memory")
    command = ["npm", "install", "--prefix", folder, "@modelcontextprotocol/server-memory@2026.8.31"]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    return folder


def test_it_finds_what_it_ingested(installed, tmp_path, monkeypatch):
    monkeypatch.chdir(installed)
    options = ARMS["graph"][0]["system"]
    with opened(options, tmp_path / "ingest") as system:
        system.ingest(DOCUMENTS)
    with opened(options, (tmp_path / "ingest").rename(tmp_path / "question")) as system:
        assert system.search("wren", 5) == [Hit("May A wren costs $5", ["d1"])]
        assert (len(system.search("costs", 2)), system.search("owl", 5)) == (2, [])
    assert system.version().startswith("memory-server ")
