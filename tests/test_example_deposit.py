"""The committed pilot was made by an earlier source. Every later release must still read it."""

import re
import shutil
from pathlib import Path

import harness
from harness.deposit.folder import Deposit
from harness.runner import freezing
from harness.runner.replay import replay
from verifier import verify

CHECKOUT = Path(__file__).parents[1]
EXAMPLE = CHECKOUT / "deposits/examples/pilot-smollm2.zip"
README = (CHECKOUT / "README.md").read_text(encoding="utf-8")


def test_it_verifies_against_its_registration_and_the_readme():
    lock = freezing.frozen(CHECKOUT / "studies/pilot/pilot-smollm2-135m-instruct.yaml").lock
    result = verify(EXAMPLE, expect=lock.digest)
    assert (result["problems"], result["rehearsal"], result["cells"]["graded"]) == ([], False, 150)
    assert f"--expect {lock.digest}" in README


def test_the_readme_gives_its_counts():
    stated = {
        arm: int(right) for arm, right in re.findall(r"^\| `([\w-]+)` \|.*\| (\d+) of 30 \|", README, re.M)
    }
    assert stated == harness.load(EXAMPLE).cells.groupby("arm")["correct"].sum().to_dict()


def test_it_replays(tmp_path):
    shutil.unpack_archive(EXAMPLE, tmp_path)
    (folder,) = tmp_path.iterdir()
    assert [cell.difference for cell in replay(Deposit.at(folder))] == [None] * 150
