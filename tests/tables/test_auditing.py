"""The commands of docs/guides/audit-a-published-result.md give its figures."""

import os
import re
import shlex
from pathlib import Path

import pytest

from harness.deposit.folder import Deposit
from verifier import verify

GUIDE = (
    (Path(__file__).parents[2] / "docs/guides/audit-a-published-result.md")
    .read_text("utf-8")
    .replace("\\\n", "")
)
COMMANDS = {line.split()[-1]: line for line in re.findall(r"^harness (import .*)", GUIDE, re.MULTILINE)}
CLUSTERED = "--cluster conversation --weight cell"


@pytest.fixture
def audit(cli, tmp_path):
    if not (folder := os.environ.get("LOCOMO_RESULTS")):
        pytest.skip("the published results are not ours to ship; set LOCOMO_RESULTS to their folder")
    for file in Path(folder).iterdir():
        (tmp_path / file.name).symlink_to(file)

    def run(name, design=CLUSTERED):
        done = cli(*shlex.split(COMMANDS[name].replace(CLUSTERED, design)), "--no-report")
        assert done.code == 0, done.err
        result = verify(tmp_path / name)
        assert result["problems"] == []
        assert not any("not plain" in line for line in result["unchecked"])
        return Deposit.at(tmp_path / name).results

    return run


def contrast(results):
    (claim,) = (claim for claim in results["claims"] if claim["baseline"])
    return [round(100 * claim[key], 2) for key in ("estimate", "low", "high")], round(claim["p"], 4)


def totals(results):
    summaries = {arm: next(iter(each.values())) for arm, each in results["summaries"].items()}
    return {arm: (round(each["n"] * each["mean"]), each["n"]) for arm, each in summaries.items()}


@pytest.mark.parametrize(
    ("name", "points", "p"),
    [
        ("vendors", [0.65, -3.31, 4.61], 0.7363),
        ("prompts", [10.58, 8.44, 12.73], 0.0020),
        ("f1", [-40.43, -42.27, -38.59], 0.0020),
    ],
)
def test_clustered_by_conversation(audit, name, points, p):
    assert contrast(audit(name)) == (points, p)


@pytest.mark.parametrize(
    ("name", "points"),
    [("vendors", [0.65, -1.99, 3.29]), ("prompts", [10.58, 8.82, 12.35]), ("f1", [-40.43, -42.16, -38.70])],
)
def test_naive(audit, name, points):
    assert contrast(audit(name, "--method paired_t"))[0] == points


def test_the_vendors_totals_and_their_gap_with_conversations_weighted_alike(audit):
    results = audit("vendors", "--cluster conversation")
    assert totals(results) == {"memobase": (1167, 1540), "zep": (1157, 1540)}
    assert contrast(results)[0][0] == 0.29


def test_the_judge_accepts_vague_wrong_answers(audit):
    assert totals(audit("vague")) == {"vague": (966, 1540)}
