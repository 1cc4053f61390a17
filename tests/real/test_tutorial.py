"""docs/guides/tutorial.md as it is written: its commands, its edits and its output, with the real memory server."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.real

PAGE = Path(__file__).parents[2] / "docs/guides/tutorial.md"
BLOCK = re.compile(r"(?:under `(\w+:)`\n\n)?^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def lines(text):
    return {" ".join(line.split()) for line in text.splitlines()} - {""}


def test_the_tutorial_works_as_written(tmp_path):
    if not shutil.which("npm"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("npm is not installed")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    protocol, printed, ran = tmp_path / "mine.yaml", "", []
    for key, language, body in BLOCK.findall(PAGE.read_text()):
        if language == "sh":
            done = subprocess.run(
                ["sh", "-ec", body], cwd=tmp_path, env=env, capture_output=True, text=True, timeout=600
            )
            assert done.returncode == 0, f"{body}\n{done.stdout}\n{done.stderr}"
            printed = done.stdout
            ran += re.findall(r"^(?:harness )?(\w+)", body, re.MULTILINE)
        elif language == "yaml":
            before, heading, after = protocol.read_text().partition(f"\n{key}\n")
            assert key and heading
            section = re.match(r"(?: .*\n)*", after)[0]
            protocol.write_text(before + heading + section + body + after.removeprefix(section))
        elif language == "text":
            assert lines(body) <= lines(printed), printed

    assert ran == ["init", "npm", "plan", "freeze", "run", "show", "verify", "replay"]
    assert "graph-beats-flat" in (tmp_path / "deposits/mine/report.html").read_text()
    assert not list((tmp_path / "node_modules/@modelcontextprotocol/server-memory").rglob("memory.jsonl"))
