"""The real @modelcontextprotocol/server-memory as a memory system, set up as docs/reference/mcp.md shows."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

import harness
from harness.memory.systems.system import Hit
from tests.support.benchmarks import checked, events, locomo
from tests.support.mcp_systems import DOCUMENTS, opened, study_of

pytestmark = pytest.mark.real

PAGE = (Path(__file__).parents[2] / "docs/reference/mcp.md").read_text()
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


def test_a_study_verifies_and_replays(installed, tmp_path, monkeypatch):
    """The server finds only what holds the whole query, so each question is cut down to one word."""
    monkeypatch.chdir(installed)
    data = locomo(tmp_path, questions=2)
    data.write_text(re.sub(r"What shade has Tomo painted the (\w+)\?", r"\1", data.read_text()))
    deposit = harness.run(study_of(ARMS["graph"][0]["system"], data), tmp_path / "deposit", report=False)
    assert [each["found"] for each in events(checked(deposit), "retrieval")] == [1] * 4
    assert deposit.results["summaries"]["mine"]["recall"]["mean"] == 1
    assert not list(installed.rglob("memory.jsonl"))
