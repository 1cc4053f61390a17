"""The real pilots were made by earlier sources. Every later release must still read them."""

import re
import shutil
from pathlib import Path

import pytest

import harness
from harness.deposit.folder import Deposit
from harness.runner import freezing
from harness.runner.replay import replay
from verifier import verify

CHECKOUT = Path(__file__).parents[1]
FIRST, SECOND = CHECKOUT / "deposits/examples/pilot-smollm2.zip", CHECKOUT / "deposits/examples/pilot-2.zip"
PILOTS = [
    (FIRST, "studies/pilot/pilot-smollm2-135m-instruct.yaml", "studies/pilot/README.md", 150),
    (SECOND, "protocols/pilot-2.yaml", "README.md", 240),
]


def text(path):
    return (CHECKOUT / path).read_text(encoding="utf-8")


def right(example):
    return harness.load(example).cells.groupby("arm")["correct"].sum().to_dict()


@pytest.mark.parametrize(("example", "protocol", "page", "cells"), PILOTS, ids=["first", "second"])
def test_each_verifies_against_its_registration_and_replays(tmp_path, example, protocol, page, cells):
    lock = freezing.frozen(CHECKOUT / protocol).lock
    result = verify(example, expect=lock.digest)
    assert (result["problems"], result["rehearsal"], result["cells"]["graded"]) == ([], False, cells)
    assert f"--expect {lock.digest}" in text(page)
    shutil.unpack_archive(example, tmp_path)
    (folder,) = tmp_path.iterdir()
    assert [cell.difference for cell in replay(Deposit.at(folder))] == [None] * cells


def test_the_first_pilots_page_gives_its_counts():
    rows = re.findall(r"^\| `([\w-]+)` \|.*\| (\d+) of 30 \|", text("studies/pilot/README.md"), re.M)
    assert {arm: int(count) for arm, count in rows} == right(FIRST)


def test_the_readme_gives_the_second_pilots_counts():
    counts = right(SECOND)
    for model, level in ("SmolLM2-1.7B", "small"), ("SmolLM3-3B", "large"):
        row = " | ".join(f"{counts[f'{arm}-{level}']:.0f}" for arm in ("bare", "flat", "ranked", "capsule"))
        assert f"| {model} | {row} |" in text("README.md")
