import re
import tomllib

import pytest
import yaml

from harness.memory.retrieval.sparse import terms
from harness.protocol.shipped import ROOT
from harness.runner import freezing
from harness.workloads.decisions.corpus import CorpusSpec, compiled, generate
from tests.support.studies import events, frozen_protocol, mean, run_small
from verifier import verify

SPEC = CorpusSpec(seed="test", services=39)
VALUE = re.compile(r"[a-z]+-[0-9a-f]{4}\b")


def values(spec):
    return [value for subject in generate(spec).subjects for value in subject.settings.values()]


def everything(knowledge):
    return " ".join(
        [knowledge.document, *(each.text for each in (*knowledge.articles.values(), *knowledge.journal))]
    )


def test_the_three_forms_hold_the_same_knowledge():
    knowledge = compiled(SPEC, "full")
    for subject in generate(SPEC).subjects:
        address = subject.article.address
        for key, value in subject.settings.items():
            statement = f"{key} = {value}"
            assert statement in knowledge.document.split(f"## {address}\n")[1].split("\n## ")[0]
            assert statement in knowledge.articles[address].capsule
            history = [
                entry.body
                for entry in knowledge.journal
                if address in entry.subjects and f"{key} =" in entry.body
            ]
            assert history[-1].endswith(statement)
    assert len(set(VALUE.findall(everything(knowledge)))) > len(set(values(SPEC))) == 39 * 5 + 16


def test_a_larger_corpus_contains_a_smaller_one_and_a_new_seed_shares_nothing():
    assert set(values(SPEC)) < set(values(SPEC.model_copy(update={"services": 450})))
    assert not set(values(SPEC)) & set(values(SPEC.model_copy(update={"seed": "other"})))


def test_the_decoy_has_the_size_and_words_but_no_answer():
    real, decoy = compiled(SPEC, "full"), compiled(SPEC, "decoy")
    assert len(decoy.articles) == len(real.articles)
    assert len(decoy.document) == pytest.approx(len(real.document), rel=0.05)
    words = [
        {term for term in terms(VALUE.sub("", each.document)) if term.isalpha()} for each in (real, decoy)
    ]
    assert len(words[0] & words[1]) / len(words[0]) > 0.9
    keys = {key for subject in generate(SPEC).subjects for key in subject.settings}
    assert not [text for text in (*values(SPEC), *keys) if text in everything(decoy)]


def test_the_unrelated_store_has_nothing_on_any_tickets_topics():
    decoy, unrelated = compiled(SPEC, "decoy"), compiled(SPEC, "unrelated")
    assert len(unrelated.document) == pytest.approx(len(decoy.document), rel=0.05)
    for topic in generate(SPEC).topics:
        assert topic.work in decoy.document or topic.rule in decoy.document
        assert not [text for text in topic if text in everything(unrelated)]


def test_a_rule_that_the_prompt_does_not_bring_up_has_its_blank(tmp_path):
    workload = {"kind": "decisions", "corpus": {"seed": "s", "services": 2}, "prompt": "$file: $second"}
    instance = freezing.frozen(frozen_protocol(tmp_path, workload=workload)).study.instance("push", 1)
    first, second = (key for key, fact in instance.gold["facts"].items() if fact["group"] == "rules")
    blanks = tomllib.loads(instance.files[instance.gold["vars"]["file"]].decode())["platform"]
    assert first in blanks and second not in blanks


def test_no_answer_and_no_hint_is_in_the_task_itself():
    study, places = freezing.frozen("study-5").study, set()
    for repetition in range(1, 16):
        instance = study.instance("push", repetition)
        visible = " ".join(
            [*instance.prompts.values(), study.worker.system, *map(bytes.decode, instance.files.values())]
        )
        assert not VALUE.search(visible)
        assert not re.search("memory|remember|recall|test|benchmark", visible, re.IGNORECASE)
        asset = tomllib.loads(instance.files[instance.gold["vars"]["file"]].decode())
        facts = instance.gold["facts"]
        assert asset["platform"] == {key: "" for key in facts if facts[key]["group"] == "decisions"}
        assert len(facts) == 5 + 16
        assert not [key for key in facts.keys() - asset["platform"].keys() if key in visible]
        places.add(
            instance.knowledge.document.index(f"## {instance.task}\n") * 4 // len(instance.knowledge.document)
        )
    assert places == {0, 1, 2, 3}


@pytest.fixture(scope="module")
def deposit(tmp_path_factory):
    recommend = ["push", {"kind": "recommend", "standout": 1}]
    no_rules = {"knowledge": "without_rules"}
    arms = {
        **{preset: preset for preset in ("bare", "flat", "journal", "pull", "push")},
        "recommend": recommend,
        "push-no-rules": {"channels": ["push"], "workload": no_rules},
        "recommend-no-rules": {"channels": recommend, "workload": no_rules},
        "strict": ["push", {"kind": "recommend", "standout": 50}],
    }
    workload = {"kind": "decisions", "corpus": {"seed": "test", "services": 12}}
    return run_small(tmp_path_factory.mktemp("mechanisms"), arms=arms, workload=workload, repetitions=8)


def test_every_memory_beats_none(deposit):
    assert mean(deposit, "bare", "decisions") == mean(deposit, "bare", "rule_facts") == 0
    assert min(mean(deposit, arm, "decisions") for arm in ("flat", "journal", "pull", "push")) > 2


def test_a_rule_that_was_left_out_is_unanswered_and_no_fault_of_form(deposit):
    answers = deposit.results["answers"]["push-no-rules"]["rule_facts"]
    assert answers == {"correct": 0, "wrong": 0, "unanswered": 16, "unformed": 0}
    assert not deposit.results["claims"][1]["threats"]
    assert verify(deposit.root)["ok"]


def test_without_the_rules_recommendation_falls_to_the_level_of_push(deposit):
    assert mean(deposit, "recommend", "rule_facts") > mean(deposit, "push", "rule_facts")
    assert events(deposit, "recommend-no-rules-r01", "ranking")
    for measure in ("rule_facts", "decisions"):
        assert mean(deposit, "recommend-no-rules", measure) == mean(deposit, "push-no-rules", measure)


def test_a_cutoff_above_every_ratio_silences_recommendation(deposit):
    for repetition in range(1, 9):
        rankings = events(deposit, f"strict-r{repetition:02}", "ranking")
        assert rankings
        assert all(1 <= ranking["standout"] < 50 and not ranking["passed"] for ranking in rankings)
        assert events(deposit, f"strict-r{repetition:02}", "message") == events(
            deposit, f"push-r{repetition:02}", "message"
        )


def test_a_careful_reference_worker_is_not_misled_by_history(tmp_path):
    habits = {"follows_notice": 1, "searches_unasked": 1, "slips": 0}
    deposit = run_small(tmp_path, worker={"model": {"habits": habits}})
    assert (mean(deposit, "push", "decisions"), mean(deposit, "push", "rule_facts")) == (5, 2)


def test_the_diligent_worker_finds_everything_in_every_store_and_applies_no_other_rule(tmp_path):
    workload = {"kind": "decisions", "corpus": {"seed": "test", "services": 8}, "read_window": 700}
    arms = {preset: preset for preset in ("bare", "flat", "journal", "push")}
    arms["paged"] = {"channels": ["flat"], "workload": {"tools": ["read", "list", "write"]}}
    measures = yaml.safe_load((ROOT / "studies/decisions-measures.yaml").read_text())
    worker = {"model": {"provider": "reference", "name": "diligent"}, "limits": {"turns": 60}}
    deposit = run_small(
        tmp_path, workload=workload, arms=arms, measures=measures, worker=worker, claims={}, families={}
    )
    assert {arm: mean(deposit, arm, "end_to_end") for arm in arms} == dict.fromkeys(arms, 1) | {"bare": 0}
    assert mean(deposit, "flat", "calls") < mean(deposit, "paged", "calls")
