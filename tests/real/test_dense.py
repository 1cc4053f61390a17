"""Dense and hybrid retrieval with all-MiniLM-L6-v2."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import verifier
from harness import Refused
from harness.memory.relevance.questions import questions
from harness.memory.retrieval import dense, embedder
from harness.memory.retrieval.retriever import ranked
from harness.protocol.parts import build
from harness.runner.replay import replay
from tests.support.studies import command, events, run_small

pytestmark = pytest.mark.real
DOCUMENTS = {"cat": "The kitten sleeps on the sofa", "db": "Run the database migration", "long": "tax " * 999}


@pytest.fixture(autouse=True)
def cold(tmp_path, monkeypatch):
    monkeypatch.setattr(embedder, "cache_folder", lambda: tmp_path / "cache")
    dense._load.cache_clear()
    try:
        build("retriever", {"kind": "dense"}).prepare()
    except Refused as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))


def index(kind="dense", documents=DOCUMENTS):
    return build("retriever", {"kind": kind}).index(documents)


@pytest.mark.parametrize("kind", ["dense", "hybrid"])
def test_a_paraphrase_is_found_where_sparse_finds_nothing(kind):
    assert index("sparse")("a napping cat") == {}
    assert ranked(index(kind)("a napping cat"))[0][0] == "cat"
    assert index(kind)(" ") == index(kind, {})("cat") == {}


def test_a_score_depends_on_no_other_document_thread_or_cache(tmp_path, monkeypatch):
    queries = [f"pet number {n} \ud800" for n in range(8)]
    with ThreadPoolExecutor(4) as threads:
        together = [scores["cat"] for scores in threads.map(lambda query: index()(query), queries)]
    assert dense._load.cache_info().misses == 1

    with monkeypatch.context() as patch:
        dense._load.cache_clear()
        patch.setattr(embedder.Embedder, "_compute", None)
        assert [index()(query)["cat"] for query in queries] == together

    dense._load.cache_clear()
    monkeypatch.setattr(embedder, "cache_folder", lambda: tmp_path / "empty")
    assert [index(documents={"cat": DOCUMENTS["cat"]})(query)["cat"] for query in queries] == together


def test_a_study_names_its_weights_and_verifies_and_replays(tmp_path):
    channels = [{"kind": "search", "retriever": "hybrid"}, {"kind": "recommend", "retriever": "dense"}]
    deposit = run_small(tmp_path, arms={"dense": ["push", *channels]}, repetitions=1, claims={}, families={})
    options = dense.Dense.Options()
    assert deposit.identity["weights"] == {options.model: options.sha256}
    assert events(deposit, "dense-r01", "ranking")[0]["responders"] > 0
    assert command("verifier", deposit.root).returncode == 0
    assert [each.difference for each in replay(deposit)] == [None]


def test_the_embedding_scorer_passes_its_self_test_and_ranks_a_paraphrase(cli):
    assert "6 of 6 canaries passed" in cli("relevance", "selftest", "embedding").out
    scorer, asked = build("scorer", {"kind": "embedding"}), questions(DOCUMENTS)
    scores = scorer.ask("a napping cat", asked, 600).scores
    assert scores.keys() == DOCUMENTS.keys() and scores["cat"] > float(scorer.floor) > scores["db"]
    assert "did not finish" in scorer.ask("a napping cat", asked, 0).failure


def test_a_hint_by_embedding_names_its_weights_and_verifies_and_replays(tmp_path):
    arms = {"hint": ["pull", {"kind": "relevance", "scorer": "embedding"}]}
    deposit = run_small(tmp_path, arms=arms, repetitions=1, claims={}, families={})
    assert list(deposit.identity["weights"]) == [dense.Dense.Options().model]
    hint = events(deposit, "hint-r01", "hint")[0]
    assert (hint["skipped"], hint["rehearsal"], hint["scored"]) == (False, False, hint["asked"])
    assert verifier.verify(deposit.root)["problems"] == []
    assert [each.difference for each in replay(deposit)] == [None]
