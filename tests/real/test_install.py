"""The harness as a user installs it: from a wheel or a git URL, far from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.real
CHECKOUT, UV = Path(__file__).parents[2], Path(sys.executable).with_name("uv")


def sh(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_it_works_outside_the_checkout(tmp_path, form):
    package = f"git+{CHECKOUT.as_uri()}"
    if form == "wheel":
        sh(UV, "build", "--out-dir", "dist", CHECKOUT, cwd=tmp_path)
        (package,) = (tmp_path / "dist").glob("*.whl")
    sh(UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    sh(UV, "pip", "install", "--python", "env/bin/python", package, cwd=tmp_path)
    harness, verify = tmp_path / "env/bin/harness", tmp_path / "env/bin/verify"
    sh(harness, "run", "study-5", cwd=tmp_path)
    assert "135 graded" in sh(verify, "deposits/study-5", cwd=tmp_path)
    for step in (["init", "mine"], ["freeze", "mine.yaml"], ["run", "mine.yaml", "--no-report"]):
        sh(harness, *step, cwd=tmp_path)
    assert "VERIFIED" in sh(verify, "deposits/mine", cwd=tmp_path)
    assert "study-6" in sh(harness, "list", cwd=tmp_path)
    sh(harness, "plan", "study-6", cwd=tmp_path)
