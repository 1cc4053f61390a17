"""Source recovery, from the recall channel's log to the fields of a version 2 bundle."""

import json
import shutil

import pytest

import harness
import verifier
from harness.canonical import sha256
from harness.release.observations import collect
from harness.release.reviews import failure_form
from harness.release.sources import observed
from harness.runner.replay import replay
from harness.session.messages import Call
from tests.support import scenarios as small
from tests.support.servers import says, serve
from tests.support.studies import events
from tests.verifier.forger import Forger, assert_names
from verifier import admission
from verifier.admission.cells import score

DETAIL = "Anna Berg moved her hives to Tartu."
HISTORY = [
    {"id": "t1", "date": "2025 (May) ", "text": f"  {DETAIL}\n", "seeded": False},
    {"id": "t2", "date": "2025", "text": "Anna Berg keeps bees.", "cites": ["t1"]},
    {"id": "t3", "date": "2025", "text": "Boris Falk keeps goats."},
]
"""No memory holds the town. It is in a turn that the memory of another turn cites."""


def study(*channels, version=2, **fields):
    arms = {"only": list(channels) or [{"kind": "recall", "sources": 3}]}
    asked = {"history": HISTORY, "request": "Who keeps bees, and where are the hives of Anna?"}
    data = small.of(small.authored(**asked | fields), arms=arms, factors={}, controls=[])
    data["workload"]["release"]["version"] = version
    return data


def served_run(folder, data, handler):
    with serve(lambda m, t: says("ok") if t and t[0].name == "read_file" else handler(m)) as server:
        return small.run(folder, data | {"worker": {"model": small.PAID}}, base_url=server.url)


def reader(messages):
    found = DETAIL in "".join(message.content for message in messages)
    return says("action: answer\ntown: Tartu" if found else "action: abstain")


def only_case(deposit):
    collected = collect(deposit)
    (scenario,), (seen,) = collected.scenarios, collected.observations
    return seen, score(scenario, seen)


@pytest.fixture(scope="module")
def deposit(tmp_path_factory):
    return served_run(tmp_path_factory.mktemp("sources"), study(), reader)


def test_evidence_that_only_a_source_gave_counts_in_version_2_and_not_in_version_1(deposit, tmp_path):
    seen, case = only_case(deposit)
    source = {"source_id": "t1", "text_sha256": sha256(DETAIL.encode())}
    assert case["scenario"]["evidence_sources"] == {"t1": [source]}
    where = {"session_id": case["scenario"]["history_sha256"], "event_sequence": 1}
    assert seen["recovered_sources"] == [
        source | where | {"belief_id": "t2", "anchor_rank": 1, "rendered": True}
    ]
    assert (seen["rendered"], seen["rendered_noise_items"]) == (["t2", "t3"], 1)
    assert [case[name] for name in ("formed", "ranked", "rendered", "success")] == [0, 1, 1, True]
    assert deposit.stored_grades("only-r01")["success"] == 1
    assert verifier.verify(deposit.root)["problems"] == []
    assert [each.difference for each in replay(deposit)] == [None]

    old, case = only_case(served_run(tmp_path, study(version=1), reader))
    assert seen.keys() - old.keys() == {
        "recovered_sources",
        "rendered_noise_items",
        "global_rank_certifiable",
    }
    assert (old["answer_atoms"], case["rendered"], case["success"]) == (["town"], 0, False)


def test_a_source_that_was_read_or_shown_in_other_words_does_not_count(deposit):
    seen, case = only_case(deposit)
    log = json.dumps(events(deposit, "only-r01"))
    for old, new in ((sha256(DETAIL.encode()), sha256(b"Graz")), (DETAIL, "Anna Berg moved to Tartu.")):
        changed = seen | observed(json.loads(log.replace(old, new)), deposit.gold("only-r01"), seen)
        assert (score(case["scenario"], changed)["rendered"], changed["rendered_noise_items"]) == (0, 2)


@pytest.mark.parametrize(("options", "ranked"), [({"sources": 3, "context_tokens": 20}, 1), ({}, 0)])
def test_a_source_that_is_unread_or_does_not_fit_is_not_rendered(tmp_path, options, ranked):
    made = served_run(tmp_path, study({"kind": "recall"} | options), reader)
    seen, case = only_case(made)
    assert (len(seen["recovered_sources"]), case["ranked"], case["rendered"]) == (ranked, ranked, 0)
    assert seen["rendered_noise_items"] == 2
    assert [*failure_form("", collect(made))["failures"].values()] == ["rendered" if ranked else "formed"]


def test_a_quoted_turn_that_is_withheld_is_a_boundary_failure(tmp_path):
    made = small.run(tmp_path, study(evidence=[], withheld=["t1"]))
    seen, _ = only_case(made)
    assert (seen["boundary_failures"], seen["recovered_sources"]) == (["t1"], [])
    assert made.stored_grades("only-r01")["leaked"] == 1


@pytest.mark.parametrize(("citations", "read"), [("one", []), ("several", ["t2", "t3"])])
def test_a_formed_memory_may_cite_several_turns(tmp_path, citations, read):
    def handler(messages):
        if "`[TURN] MEMORY`" not in messages[-1].content:
            return reader(messages)
        assert ("several turns" in messages[-1].content) == (citations == "several")
        return says("[t2, t9, t3 t1] Anna has bees.")

    data = study({"kind": "recall", "sources": 2})
    data["workload"] |= {"pipeline": "formation", "citations": citations}
    assert [
        each["source"] for each in events(served_run(tmp_path, data, handler), "only-r01", "source")
    ] == read


def test_several_searches_have_one_order_unless_the_reader_loses_them(tmp_path):
    def handler(messages):
        queries = enumerate(("keeps bees", "keeps goats", "Anna 7"))
        calls = [Call(f"c{n}", "recall", json.dumps({"query": query})) for n, query in queries]
        return says("action: abstain") if messages[-1].role == "tool" else says("", *calls)

    more = [{"id": f"t{n}", "date": "2025", "text": f"Anna keeps {n}."} for n in range(4, 40)]
    channel = {"kind": "recall", "path": "deliberate", "shown": 2, "sources": 1}
    made = served_run(tmp_path, study(channel, history=HISTORY + more), handler)
    seen, _ = only_case(made)
    assert (seen["searches"], len(seen["ranked"]), seen["global_rank_certifiable"]) == (3, 20, True)

    log, gold = events(made, "only-r01"), made.gold("only-r01")
    result = next(event["id"] for event in log if event.get("origin") == "tool")
    shed = observed([*log, {"type": "edit", "remove": [result], "insert": [], "at": 0}], gold, seen)
    assert shed["global_rank_certifiable"] is False
    assert [(each["anchor_rank"], each["rendered"]) for each in shed["recovered_sources"]] == [(None, False)]
    reordered = seen | {"ranked": seen["ranked"][:6] + seen["ranked"][:5:-1]}
    assert observed(log, gold, reordered)["global_rank_certifiable"] is False


@pytest.mark.parametrize("content", ["", "t1 t3"])
def test_verify_holds_the_quoted_turns_to_what_was_shown(deposit, tmp_path, content):
    forger = Forger(shutil.copytree(deposit.root, tmp_path / "copy"))
    forger.event(type="evidence", stage="quoted")[1].update(content=content)
    assert_names(forger.verify(regrade=True), "count as quoted")


@pytest.mark.parametrize("version", [1, 2])
def test_the_registered_version_is_compiled(cli, tmp_path, version):
    small.reviewed_run(tmp_path, study(version=version))
    cli("release", "deposit", "--reviews", "reviews", "--out", "release")
    bundle = json.loads((tmp_path / "release/refused-bundle.json").read_text())
    assert bundle["version"] == f"general-recall-rehearsal@{version}"
    result = admission.assess(bundle | {"version": f"general-recall-release@{version}"})
    assert not result["refused"] and not any(
        "witness" in each or "identity" in each for each in result["reasons"]
    )
    assert {cell["rendered_recall"] for cell in result["cells"]} == {None, version - 1}


def test_a_turn_must_cite_turns(tmp_path):
    with pytest.raises(harness.BadInput, match="cites t7, which is none of its turns"):
        small.run(tmp_path, study(history=[HISTORY[0] | {"cites": ["t7"]}]))
