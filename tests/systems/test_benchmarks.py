"""LoCoMo and LongMemEval, from `harness init` to a verified table."""

import json
import re
import shutil
from collections import Counter

import pytest

import harness
from harness.analysis.grading.overlap import f1
from harness.runner import freezing
from tests.support.benchmarks import COLOURS, change, checked, events, locomo, longmemeval, study

CLAIMS = ("bm25-beats-none", "full-differs-from-bm25")
IN_GROUP = {"measure": "f1", "arm": "none", "group": "g"}


def test_init_writes_a_study_that_runs_as_it_is(cli, tmp_path):
    locomo(tmp_path)
    assert cli("init", "mine", "--from", "locomo", "--data", "locomo.json").code == 0
    assert "The study asks 8, about 2 histories" in cli("plan", "mine").out
    assert cli("freeze", "mine").code == 0
    assert "painted" not in (tmp_path / "mine.lock.json").read_text()
    ran = cli("run", "mine")
    assert ran.code == 0 and "2-temporal" in ran.out and "accepted 8 of 8 gold answers" in ran.out
    (tmp_path / "locomo.json").unlink()
    deposit = checked(harness.Deposit.at(tmp_path / "deposits/mine"))
    means = {
        arm: {name: of["mean"] for name, of in each.items()}
        for arm, each in deposit.results["summaries"].items()
    }
    assert [means[arm]["judged"] for arm in ("none", "full", "bm25")] == [0, 1, 1]
    assert [means[arm]["recall"] for arm in ("none", "full", "bm25")] == [None, None, 1]
    assert (means["bm25"]["empty"], means["none"]["empty"]) == (0, None)
    assert deposit.results["ingests"]["bm25"]["graded"] == 2
    exported = harness.load(deposit)
    assert Counter(exported.cells.category) == dict.fromkeys("1234", 6)
    assert set(exported.summaries.query("group == '2-temporal' and measure == 'f1'").n) == {2}
    assert "Results by group" in (deposit.root / "report.html").read_text()
    assert not deposit.states.exists()


def test_a_history_is_stored_once_and_the_reader_sees_all_of_it(tmp_path):
    deposit = checked(
        harness.run(
            study(locomo(tmp_path), arms={"bm25": None}, claims=dict.fromkeys(CLAIMS)),
            tmp_path / "d",
            report=False,
        )
    )
    holders = [
        path for path in deposit.root.rglob("*") if path.is_file() and b"week 0.3" in path.read_bytes()
    ]
    assert [path.parent.parent.name for path in holders] == ["corpus"]
    shown = [event["content"] for event in events(deposit, "message", "full-") if event["origin"] == "notice"]
    assert shown.count(holders[0].read_text()) == 4


def test_no_id_of_longmemeval_reaches_the_memory_or_the_reader(tmp_path):
    deposit = checked(harness.run(study(longmemeval(tmp_path), "longmemeval"), tmp_path / "d", report=False))
    seen = json.dumps(
        [event for kind in ("message", "recorded", "retrieval") for event in events(deposit, kind)]
    )
    assert not re.search(
        r"answer_\d|filler_|_abs|has_answer|\bq\d", seen + str([c["task"] for c in deposit.cells.values()])
    )
    history = next(
        event["content"] for event in events(deposit, "message", "full-") if event["origin"] == "notice"
    )
    assert history.startswith("## Session 1: 2023/05/02") and "assistant: ## Nice\n\t\n\t1. Let" in history
    groups = deposit.results["groups"]
    assert (
        groups["abstention"]["none"]["judged"]["n"] == 1 and groups["abstention"]["bm25"]["recall"]["n"] == 0
    )
    assert (
        deposit.results["summaries"]["bm25"]["recall"] | {"n": 3, "mean": 1}
        == deposit.results["summaries"]["bm25"]["recall"]
    )
    asked = [event["content"] for event in events(deposit, "message", "verdict") if event["origin"] == "side"]
    assert (
        sum("out by one" in each for each in asked)
        == sum("only if it says so" in each for each in asked)
        == 3
    )


def asked(path):
    return {cell["labels"]["question"]: cell for cell in harness.freeze(path, replace=True).lock.cells}


def test_a_sample_is_stratified_and_a_larger_one_holds_it(tmp_path):
    path = study(locomo(tmp_path, conversations=5, questions=8), sample=20)
    small = asked(path)
    assert Counter(cell["labels"]["category"] for cell in small.values()) == dict.fromkeys("1234", 5)
    assert set(Counter(cell["task"] for cell in small.values()).values()) == {4}
    change(path, workload={"sample": 30}, repetitions=30)
    assert small.keys() < asked(path).keys()
    change(path, workload={"sample": 20, "sample_seed": "other"}, repetitions=20)
    assert small.keys() != asked(path).keys()


def test_categories_and_disputed_gold(cli, tmp_path):
    locomo(tmp_path)
    (tmp_path / "errors.json").write_text(
        json.dumps([{"question_id": f"locomo_0_qa{n}", "why": "No."} for n in (0, 3)])
    )
    cli(
        "init",
        "mine",
        "--from",
        "locomo",
        "--data",
        "locomo.json",
        "--categories",
        "1,5",
        "--disputed",
        "errors.json",
    )
    harness.freeze("mine")
    results = checked(harness.run("mine", report=False)).results
    assert (results["summaries"]["none"]["f1"]["n"], results["groups"]["undisputed"]["none"]["f1"]["n"]) == (
        4,
        3,
    )
    assert results["groups"]["undisputed"]["none"]["f1"]["mean"] == pytest.approx(2 / 3), (
        "it abstains, which suits category 5"
    )
    claim = results["claims"][-1]
    assert (claim["group"], claim["arms"]["bm25"]["n"]) == ("undisputed", 3)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"repetitions": 5}, "set repetitions to 8"),
        ({"memory": {"context_tokens": 20}}, "arm full could not be shown its longest history"),
        ({"worker": {"model": {"context_window": 20}}}, "use a model with a longer context_window"),
        ({"workload": {"categories": [6]}}, "is 6, which LoCoMo lacks"),
        ({"workload": {"sample": 9}}, "has only 8 questions"),
        ({"workload": {"benchmark": "longmemeval"}}, "record 1 is not in LongMemEval's format"),
        ({"workload": {"data": {"path": "locomo.json", "sha256": "0" * 64}}}, "but the protocol names 0000"),
        ({"workload": {"data": {"path": "gone.json", "sha256": "1" * 64}}}, "gone.json: there is no such file"),
        ({"groups": {"g": {"kategory": 1}}}, "reads the label kategory, which no cell has; did you mean"),
        ({"groups": {"g": {"category": 5}}, "claims": {"c": IN_GROUP}}, "groups.g has no cell"),
        ({"arms": {"m": [{"kind": "memory", "system": "mem0"}]}}, "asks for embeddings|needs an extra"),
        ({"judges": {"second": {"provider": "openai", "name": "x"}}}, "judges.second is idle"),
        ({"measures": {"both": {"all": {"judged": 1}}}}, "which is a judge's"),
    ],
)  # fmt: skip
def test_the_freeze_refuses(tmp_path, fields, message):
    with pytest.raises((harness.BadInput, harness.Refused), match=message):
        study(locomo(tmp_path), **fields)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-900], "is not whole JSON, after 1 records"),
        (lambda _: b"{}", "holds no questions"),
    ],
)
def test_a_damaged_file_is_named(cli, tmp_path, damage, message):
    data = locomo(tmp_path)
    data.write_bytes(damage(data.read_bytes()))
    assert message in cli("init", "mine", "--from", "locomo", "--data", data).err
    assert not (tmp_path / "mine.yaml").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_reads_alike_in_any_unicode_form(tmp_path, encoding):
    data, other = locomo(tmp_path), tmp_path / "other/locomo.json"
    other.parent.mkdir()
    other.write_text(json.dumps(json.loads(data.read_text()), indent=1), encoding, newline="\r\n")
    assert len({str(freezing.frozen(study(each)).lock.plan["instances"]) for each in (data, other)}) == 1


def test_a_study_moves_with_its_dataset(tmp_path):
    (tmp_path / "a").mkdir()
    study(locomo(tmp_path / "a", questions=1))
    shutil.move(tmp_path / "a", tmp_path / "b")
    assert harness.run(tmp_path / "b/study.yaml", tmp_path / "d", report=False, smoke=True).finished


@pytest.mark.parametrize(
    ("reply", "gold", "scoring", "score"),
    [
        ("By dancing!", "they dance", None, 0.5),
        ("the cat and a dog", "Dog, cat.", None, 1),
        ("red red", "red", None, 2 / 3),
        ("", "the", None, 0),
        ("Oslo, Rome, Lima", "rome, paris", "parts", 0.5),
        ("yes", "Yes; she said so", "first_part", 1),
        ("That is Not Mentioned.", "x", "abstains", 1),
        (COLOURS[0], "x", "abstains", 0),
    ],
)
def test_f1_by_hand(reply, gold, scoring, score):
    assert f1(reply, gold, scoring) == pytest.approx(score)


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "holds no id"), ("question_id,why\n", "holds no id"), ("conv-26_q1", "look like locomo_0_qa0")],
)
def test_a_list_of_disputed_gold_that_names_no_question_is_refused(cli, tmp_path, text, message):
    (tmp_path / "errors.csv").write_text(text)
    said = cli("init", "mine", "--from", "locomo", "--data", locomo(tmp_path), "--disputed", "errors.csv")
    assert message in said.err
