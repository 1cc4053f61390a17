"""The shipped ledger from end to end, and a variant in which cells lose their key."""

import html
import re
import shutil

import pytest
import yaml

import harness
import verifier
from harness.protocol.document import Document
from harness.protocol.shipped import locate
from harness.runner.freezing import frozen
from harness.runner.replay import replay
from tests.support.studies import events, mean
from tests.verifier.forger import Forger, assert_names


def run_variant(folder, protocol, **options):
    path = folder / "variant.yaml"
    path.write_text(yaml.safe_dump(protocol, sort_keys=False))
    harness.freeze(path)
    return harness.run(path, folder / "deposit", **options)


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    return harness.run("ledger", tmp_path_factory.mktemp("ledger") / "deposit", smoke=True)


@pytest.fixture(scope="module")
def stalled(tmp_path_factory):
    """Truncation spares nothing here, so a key can go unseen. Compaction has room for everything."""
    protocol = Document(locate("ledger")).data | {"repetitions": 2}
    protocol["workload"] |= {"stages": 20, "stage_characters": 1500, "look_alikes": 0}
    for (channel,) in protocol["arms"].values():
        channel["budget"] = 6000
    protocol["arms"]["truncation"][0] |= {"fresh": 0, "low": 0.05}
    protocol["arms"]["compaction"][0]["budget"] = 100_000
    protocol["claims"]["folding-shed"]["against"] = 0.25  # Within reach of two cells.
    protocol["figures"] = [each for each in protocol["figures"] if each["kind"] in ("timeline", "carriage")]
    return run_variant(tmp_path_factory.mktemp("stalled"), protocol)


def test_the_arms_share_one_budget_and_one_end_block():
    study = frozen("ledger")
    channels = [arm.channels[0] for arm in study.study.protocol.arms.values()]
    assert len({(each["budget"], each["high"], each["low"]) for each in channels}) == 1
    cells = study.lock.cells
    assert (len(cells), len({(cell["repetition"], *cell["prompts_sha256"]) for cell in cells})) == (75, 15)


def test_every_cell_sheds_within_the_budget_and_verifies_and_replays(smoke):
    for name, cell in smoke.cells.items():
        arm = cell["arm"]
        assert mean(smoke, arm, "sheddings") >= (1 if arm == "clipped" else 3)
        budget = smoke.protocol.arms[arm].channels[0]["budget"]
        assert 0.7 * budget < max(event["input"] for event in events(smoke, name, "usage")) <= budget
        if arm == "clipped":
            continue
        assert sum(mean(smoke, arm, m) for m in ("visible_raw", "in_a_brief", "recoverable", "absent")) == 30
        assert mean(smoke, arm, "correct_though_absent") == 0, "the worker knows only what it is shown"
    assert mean(smoke, "folding", "absent") == 0, "folding is lossless"
    assert verifier.verify(smoke.root)["ok"]
    assert [cell.difference for cell in replay(smoke)] == [None] * 5


def test_a_shipped_cell_loses_its_key_and_the_report_marks_the_request(smoke, cli):
    log, key = events(smoke, "clipped-r01"), events(smoke, "clipped-r01", "progress")[-1]["needs"]
    (stated,) = [at for at, event in enumerate(log) if key in event.get("content", "")]
    requests = [at for at, event in enumerate(log) if event["type"] == "request"]
    lost = next(number for number, at in enumerate(requests, 1) if at > stated and "ids" not in log[at])
    assert (log[-1]["state"], smoke.results["flow"]["clipped"]["lost"]) == ("no_progress", 0)
    page = (smoke.root / "report.html").read_text()
    assert f"<summary>clipped-r01: key lost at request {lost}</summary>" in page
    assert "The worker had not yet been shown it. The summariser was not shown it." in page
    marked = (
        rf'id="cell-clipped-r01~stall"><p>key lost at request {lost}</p></div>\s*<div[^>]*><p>call {lost}:'
    )
    assert re.search(marked, page) and 'href="#cell-clipped-r01~stall"' in page
    assert f"!! key lost at request {lost}" in cli("show", smoke.root, "clipped-r01").out


def test_the_shed_claims_are_supported_by_all_15_cells_and_by_no_fewer():
    protocol = frozen("ledger").study.protocol
    checks = {claim.arm: claim for claim in protocol.claims.values() if claim.measure == "shed"}
    assert checks.keys() == protocol.arms.keys()
    low = [harness.estimate("wilson", successes=count, n=protocol.repetitions)["low"] for count in (14, 15)]
    assert all(low[0] < claim.against < low[1] for claim in checks.values())


def test_an_arm_that_never_shed_is_plain_to_see(stalled):
    claims = {claim["id"]: claim for claim in stalled.results["claims"]}
    assert (claims["compaction-shed"]["estimate"], claims["compaction-shed"]["verdict"]) == (
        0,
        "contradicted",
    )


def test_require_fails_unless_every_matching_claim_is_supported(stalled, cli):
    refused = cli("require", stalled.root, "*-shed")
    assert refused.code == 1 and "compaction-shed is contradicted" in " ".join(refused.err.split())
    assert cli("require", stalled.root, "*-shed", "*-typo").code == 2
    assert cli("require", stalled.root, "folding-*").code == 0
    assert cli("require", stalled.root, "folding-*", "price").code == 1


def test_a_cell_that_never_reached_the_end_block_has_no_score_and_the_report_says_so(stalled):
    summary = stalled.results["summaries"]["truncation"]
    assert (summary["reached_end"]["mean"], summary["end_block"]["mean"], summary["absent"]["mean"]) == (
        0,
        None,
        None,
    )
    page = html.unescape((stalled.root / "report.html").read_text())
    assert "“Reached the end block”. These graded cells have none: 2 of 2 in truncation." in page
    timeline, carriage = (path.read_text() for path in sorted(stalled.root.glob("figures/*.svg")))
    assert (
        timeline.count(">no_progress: key lost at request ")
        == carriage.count(">no score (no_progress)<")
        == 2
    )
    assert verifier.verify(stalled.root)["ok"]


def test_show_tells_where_the_key_was_stated_and_which_edit_removed_it(stalled, cli):
    shown, log = cli("show", stalled.root, "truncation-r01").out, events(stalled, "truncation-r01")
    key = events(stalled, "truncation-r01", "progress")[-1]["needs"]
    (stated,) = [event["id"] for event in log if key in event.get("content", "")]
    line = int(re.search(r"The edit on line (\d+) of events.jsonl, by truncation", shown)[1])
    assert stated in log[line - 1]["remove"]
    assert f"the key {key}." in shown and f"stated in #{stated} (repo_stage)" in shown
    assert "nowhere in the context, and not recoverable" in shown
    assert "Stopped at stage" not in cli("show", stalled.root, "folding-r01").out


def test_the_verifier_names_a_forged_stage_key_or_fold(stalled, tmp_path):
    root = shutil.copytree(stalled.root, tmp_path / "deposit", copy_function=shutil.copyfile)
    for folder in (root, *root.rglob("*/")):
        folder.chmod(0o755)
    forger = Forger(root)
    forger.event(type="progress", step=3)[1]["needs"] = "another key"
    forger.event(type="progress", step=5)[1]["step"] = 6
    forger.event(type="message", channel="folding")[1]["holds"] = [10_000]
    result = forger.verify()
    for words in ("does not state what", "is step 6 of 20, where 5 is next", "other than earlier messages"):
        assert_names(result, "events.jsonl", words)
