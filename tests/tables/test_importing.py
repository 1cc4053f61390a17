import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import harness
from harness.deposit import disk
from harness.tables import importing
from verifier import verify

BARE, PUSH, PULL = "100001", "111111", "10110 "
TABLE = "task,group,arm,ok,score\n" + "".join(
    f"t{n},g{n // 2},{arm},{ok},{n * n + 2.5 * (arm == 'push') * (n + 1)}\n"
    for arm, results in (("bare", BARE), ("push", PUSH), ("pull", PULL))
    for n, ok in enumerate(results)
)
COMMAND = ("import", "my runs.csv", "--arm", "arm", "--baseline", "bare", "--no-report", "--out", "new/out")


@pytest.fixture
def table(tmp_path):
    (tmp_path / "my runs.csv").write_text(TABLE)
    return tmp_path / "my runs.csv"


def claims(deposit):
    return {claim["id"]: claim for claim in deposit.results["claims"]}


def test_an_import_verifies_keeps_its_table_and_bounds_what_is_missing(cli, table):
    done = cli(*COMMAND, "--outcome", "ok", "--pair", "task")
    assert done.code == 0
    assert "Missing: 1 of 18 cells, as ok has no value on line 19" in done.err
    deposit = harness.load("new/out").deposit
    assert deposit.identity["mode"] == "imported"
    assert (deposit.data / "corpus/my-runs.csv").read_text() == TABLE
    found = claims(deposit)
    assert {claim["status"] for claim in found.values()} == {"post hoc"}
    assert (found["mean-pull"]["estimate"], found["mean-pull"]["n"]) == (0.6, 5)
    assert found["mean-pull"]["bounds"] == pytest.approx({"low": 3 / 6, "high": 4 / 6})
    push = found["contrast-push"]
    assert (push["estimate"], push["p"], push["p_adjusted"]) == pytest.approx((4 / 6, 2 / 16, 4 / 16))

    digest = deposit.digest
    again = cli(*COMMAND, "--outcome", "score")
    assert (again.code, deposit.digest) == (1, digest)
    assert "never overwritten" in again.err


@pytest.mark.parametrize(
    ("options", "single", "contrast", "n"),
    [
        ({"outcome": "ok"}, "wilson", "risk_difference", 12),
        ({"outcome": "score"}, "mean", "permutation", 12),
        ({"outcome": "score", "pair": "group,task"}, "mean", "sign_flip", 6),
        ({"outcome": "ok", "pair": "task", "cluster": "group"}, "mean", "paired_t", 3),
        ({"outcome": "score", "cluster": "group"}, "mean", "welch_t", 6),
    ],
)
def test_the_design_chooses_the_methods(table, tmp_path, options, single, contrast, n):
    deposit = harness.import_table(
        table, tmp_path / "out", arm="arm", baseline="bare", report=False, note=print, **options
    )
    assert verify(deposit.root)["problems"] == []
    found = claims(deposit)
    assert found["mean-push"]["method"] == single
    assert (found["contrast-push"]["method"], found["contrast-push"]["n"]) == (contrast, n)
    assert found["contrast-push"]["estimate"] == pytest.approx(4 / 6 if options["outcome"] == "ok" else 8.75)


def test_an_import_that_is_refused_or_fails_leaves_nothing(cli, table, tmp_path, monkeypatch):
    refused = cli(*COMMAND, "--outcome", "ok", "--pair", "group")
    assert (refused.code, list(tmp_path.iterdir())) == (2, [table])

    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("harness.tables.importing.finish", full)
    assert (cli(*COMMAND, "--outcome", "ok").code, list(tmp_path.iterdir())) == (1, [table])


def test_an_import_does_not_wait_for_the_disk_and_all_other_writing_still_does(table, tmp_path, monkeypatch):
    synced, finish = [], importing.finish
    monkeypatch.setattr(os, "fsync", synced.append)

    def beside_a_run(*given, **options):
        with ThreadPoolExecutor() as other:
            other.submit(disk.write, tmp_path / "during", b"").result()
        finish(*given, **options)

    monkeypatch.setattr(importing, "finish", beside_a_run)
    harness.import_table(table, tmp_path / "out", arm="arm", outcome="score", baseline="bare", report=False)
    assert len(synced) == 1
    disk.write(tmp_path / "after", b"")
    assert len(synced) == 2


CANON = Path(os.environ.get("CANON_BENCH") or Path(__file__).parents[3] / "canon-bench/results/headline")
ARMS = ("canon", "agentsmd", "canondoc", "bare")


@pytest.fixture
def canon(tmp_path):
    if not (CANON / "outcomes.csv").exists():
        pytest.skip("canon-bench's tables are not ours to ship; set CANON_BENCH to their folder")
    design = {"arm": "condition", "baseline": "bare", "pair": "chain,rep", "report": False, "note": print}
    return lambda file, out="out", **options: harness.import_table(
        CANON / file, tmp_path / out, **design, **options
    )


@pytest.mark.parametrize(
    ("file", "outcome", "where", "combine", "published"),
    [
        ("outcomes.csv", "pass", ["isTrap=true"], "all", (19, 18, 16, 8)),
        ("outcomes.csv", "pass", [], "sum", (109, 107, 105, 85)),
        ("recall.csv", "asserted", ["plantOnly=true"], "sum", (41, 42, 40, 40)),
        ("sessions.csv", "tokens", ["session=recall"], None, (20775, 64568, 13991, 61006)),
        ("sessions.csv", "cost", [], "sum", (0.5454, 0.6227, 0.4639, 0.5345)),
    ],
)
def test_canon_bench_gives_its_published_table(canon, file, outcome, where, combine, published):
    summaries = canon(file, outcome=outcome, where=where, combine=combine).results["summaries"]
    arms = [summaries[arm][outcome] for arm in ARMS]
    found = [arm["n"] * arm["mean"] if combine else arm["median"] for arm in arms]
    assert found == pytest.approx(published, abs=5e-5)


def test_canon_bench_is_inconclusive_with_the_chain_as_the_cluster(canon):
    traps = {"outcome": "pass", "where": "isTrap=true", "combine": "all"}
    for cluster, verdict, numbers in (
        (None, "supported", (20, 0.55, 0.27, 0.74)),
        ("chain", "inconclusive", (4, 0.55, -0.11, 1.21)),
    ):
        deposit = canon("outcomes.csv", str(cluster), cluster=cluster, **traps)
        claim = claims(deposit)["contrast-canon"]
        assert [claim[key] for key in ("n", "estimate", "low", "high")] == pytest.approx(numbers, abs=0.005)
        assert claim["verdict"] == verdict
        assert verify(deposit.root)["problems"] == []
