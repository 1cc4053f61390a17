"""The whole way through, as a researcher and then a reviewer would take it."""

import json
import shutil
import subprocess
import sys

import bagit
import pytest

from tests.support.studies import command


@pytest.fixture(scope="module")
def deposit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study-5")
    done = command("harness", "run", "study-5", "--no-report", cwd=folder, env={"PYTHONHASHSEED": "1"})
    assert done.returncode == 0, done.stderr
    assert "rehearsal: not evidence about a language model" in done.stdout
    assert done.stderr.splitlines()[-1].startswith("135/135 cells")
    return folder / "deposits/study-5"


def test_the_deposits_own_verifier_needs_only_python(deposit):
    done = subprocess.run(
        [sys.executable, "-I", "-S", deposit / "data/verify.pyz", deposit, "--json"], capture_output=True
    )
    result = json.loads(done.stdout)
    assert (done.returncode, result["cells"]["graded"], result["rehearsal"]) == (0, 135, True)
    assert [claim["ok"] for claim in result["claims"]] == [True] * 10


def test_archive_tools_accept_it(deposit):
    bagit.Bag(str(deposit)).validate()
    checker = ["sha256sum"] if shutil.which("sha256sum") else ["shasum", "-a", "256"]
    for folder, manifest in (
        (deposit, "manifest-sha256.txt"),
        (deposit, "tagmanifest-sha256.txt"),
        (deposit / "data/cells/push-r01", "MANIFEST.sha256"),
    ):
        subprocess.run([*checker, "-c", manifest], cwd=folder, check=True, capture_output=True)


def test_a_second_run_gives_the_same_measures_and_claims(deposit, tmp_path):
    done = command("harness", "run", "study-5", "--no-report", "--out", tmp_path, env={"PYTHONHASHSEED": "2"})
    assert done.returncode == 0
    names = [
        "data/claims.json",
        *(path.relative_to(deposit) for path in deposit.glob("data/cells/*/grades.json")),
    ]
    assert len(names) == 136
    assert [(tmp_path / name).read_bytes() for name in names] == [
        (deposit / name).read_bytes() for name in names
    ]
