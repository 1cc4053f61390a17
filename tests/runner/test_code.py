"""All the code that runs is listed beforehand, and is on record afterwards."""

import sys
import zipfile
from importlib import metadata

import pytest

from tests.runner.rig import LOOKUP, ONE_ARM
from tests.support import chains
from tests.support.studies import command, write_protocol

MODULES = {
    "greeter.py": """
import harness, phrases
class Greeter(harness.Channel):
    def never_called(self):
        import importlib, not_installed
        importlib.import_module("late.part")
""",
    "phrases.py": "import json, pluggy, greeter\nfrom tones import soft\n",
    "tones/__init__.py": "",
    "tones/soft.py": "from . import __name__\n",
    "late/part.py": "raise RuntimeError('This is read, and never run.')\n",
}
NOT_IMPORTED = {"unrelated.py": "", "tones/._soft.py": "\0\5"}
STUDY = ONE_ARM | LOOKUP | {"arms": {"greeted": ["greeter:Greeter"]}}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, text in (MODULES | NOT_IMPORTED).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for name in ("greeter", "phrases", "tones", "tones.soft"):
        sys.modules.pop(name, None)


def test_what_a_plug_in_imports_is_in_the_source_and_the_identity(folder, rehearsal):
    rehearsal.freeze(**STUDY).stopped(None, "--max-tokens", max_tokens=1)
    with zipfile.ZipFile(rehearsal.deposit.data / "source.zip") as archive:
        kept = {name for name in archive.namelist() if name.startswith("plugins/")}
    assert kept == {f"plugins/{name}" for name in MODULES}
    (folder / "tones/soft.py").write_text("LOUD = True\n")
    rehearsal.stopped(None, "source has changed")
    (folder / "tones/soft.py").write_text(MODULES["tones/soft.py"])
    (folder / "unrelated.py").write_text("EDITED = True\n")
    deposit = rehearsal.finish()
    for record in (deposit.identity, *deposit.launches.runs):
        assert record["environment"]["dependencies"]["pluggy"] == metadata.version("pluggy")


def test_a_process_that_never_imports_the_plug_in_finds_the_same_source(folder, rehearsal):
    protocol, out = rehearsal.freeze(**STUDY).protocol, rehearsal.out
    assert (
        "--max-tokens" in command("harness", "run", protocol, "--out", out, "--max-tokens", 1, cwd="/").stderr
    )
    amend = "harness", "amend", out, "--code", "--reason", "Nothing changed"
    assert "module greeter cannot be found" in command(*amend, cwd="/").stderr
    assert command(*amend, cwd=folder).returncode == 0
    assert rehearsal.deposit.lock.amendments[0]["source"] == rehearsal.deposit.identity["source"]


def test_plan_lists_a_chains_scripts_and_still_compares_it_with_its_lock(cli, tmp_path):
    protocol = chains.freeze(tmp_path)
    out = cli("plan", protocol).out
    assert "a rehearsal does so with no sandbox:\n  chain payouts: exercise.py, grader.py" in out
    assert "\n  chain payouts: its tests, `python" in out
    protocol.write_text(protocol.read_text().replace("seed: small", "seed: other"))
    assert "It differs from its lock" in cli("plan", protocol).out
    assert "runs this code" not in cli("plan", write_protocol(tmp_path)).out
