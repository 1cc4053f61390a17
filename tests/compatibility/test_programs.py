"""Programs that were written against commit 6ae85c0 still print what they printed there.

The plug-ins are also run and replayed in test_format_1.py, as `plugin-memory` and `plugin-tasks`.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.compatibility.comparing import differences, expected

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", ["user_program", "user_admission"])
def test_a_program_prints_the_same(stored, tmp_path, name):
    for file in (f"{name}.py", "user_plugins.py"):
        shutil.copy(HERE / file, tmp_path)
    environment = os.environ | {"KEY_OF_THE_STAND_IN": "none"}
    done = subprocess.run(
        [sys.executable, f"{name}.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert differences(expected(stored, name), json.loads(done.stdout)) == []


@pytest.mark.parametrize("file", ["user_program.py", "user_admission.py", "user_plugins.py"])
def test_a_users_file_is_the_one_that_ran_at_that_commit(stored, file):
    assert (HERE / file).read_text() == (stored / file).read_text()


def test_the_comparison_allows_a_new_field_and_nothing_else():
    then = {"claims": [{"p": 0.5, "flags": [], "ok": True, "low": None}]}
    assert differences(then, {"claims": [then["claims"][0] | {"threats": []}], "new": 1}) == []
    assert differences(then, {"claims": [{"p": 0.500001, "flags": ["floor"], "ok": 1}]}) == [
        ".claims[0].low is missing",
        ".claims[0].p was 0.5, and is now 0.500001",
        ".claims[0].flags was [], and is now ['floor']",
        ".claims[0].ok was True, and is now 1",
    ]
