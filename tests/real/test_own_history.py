"""A task from this project's own history, with its real dependencies and pytest."""

import subprocess

import pytest
import yaml

from harness.protocol.shipped import ROOT
from tests.support import chains
from tests.support.tasks import freeze, play, results, score

pytestmark = pytest.mark.real


def test_it_freezes_is_validated_and_runs(tmp_path):
    chains.bubblewrap()
    tasks = yaml.safe_load((ROOT / "examples/own-history.yaml").read_text())["workload"]["tasks"]
    (task,) = tasks.values()
    task["repository"] = str(ROOT)
    fix = subprocess.check_output(
        ["git", "-C", ROOT, "show", "--format=", task["fix"], "--", "harness"], text=True
    )
    moves = ["git log -1 --format=%H; " + task["test"], f"git apply <<'PATCH'\n{fix}PATCH"]
    deposit = play(freeze(tmp_path, tasks, {"command_seconds": 300}), moves)
    parent = subprocess.check_output(["git", "-C", ROOT, "rev-parse", f"{task['fix']}^"], text=True)
    assert results(deposit)[0].startswith(parent) and " passed" in results(deposit)[0]
    assert score(deposit) == 1
