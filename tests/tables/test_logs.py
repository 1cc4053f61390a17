"""Other harnesses' results, and nested JSON, through `harness import`."""

import hashlib
import json
from pathlib import Path

import pytest

import harness
from harness.tables.logs.inspect_ai import zipfile
from verifier import verify


def write(name, value):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps(value))


@pytest.fixture
def imported(cli):
    """The deposit, which must verify with everything compared, and the notes."""

    def run(*arguments):
        done = cli("import", *arguments, "--no-report", "--out", "out")
        assert done.code == 0, done.err
        result = verify(Path("out"))
        assert result["problems"] == []
        assert not any("not plain" in line for line in result["unchecked"])
        return harness.load("out").deposit, done.err

    return run


@pytest.fixture
def refused(cli):
    def run(*arguments):
        done = cli("import", *arguments, "--out", "refused")
        assert (done.code, Path("refused").exists()) == (2, False)
        return done.err

    return run


def means(deposit, measure):
    return {arm: (of[measure]["mean"], of[measure]["n"]) for arm, of in deposit.results["summaries"].items()}


def claim(deposit, name):
    return next(each for each in deposit.results["claims"] if each["id"] == name)


def inspect_log(name, model, epochs, task="quiz", scorers=("match",)):
    """Each epoch has a grade for each sample: `!` is an error, and a space is a sample that never ran."""
    ids = list(range(1, len(epochs[0]) + 1))
    spec = {"task": task, "model": model, "dataset": {"sample_ids": ids}, "config": {"epochs": len(epochs)}}
    samples = [
        {"id": n, "epoch": epoch, "metadata": {"topic": "ab"[n % 2]}}
        | ({"error": {"message": "Boom\nmore"}} if grade == "!" else {})
        | {"scores": {scorer: {"value": "I" if grade == "!" else grade} for scorer in scorers}}
        for epoch, grades in enumerate(epochs, 1)
        for n, grade in enumerate(grades, 1)
        if grade != " "
    ]
    header = {"status": "success", "eval": spec}
    if name.endswith(".json"):
        return write(name, header | {"samples": samples})
    with zipfile.ZipFile(name, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", json.dumps(header))
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
    return None


def test_inspect_logs_need_no_option_and_a_failed_sample_is_lost(imported):
    inspect_log("a.eval", "m/a", ["CIPN", "CI!N"])
    inspect_log("b.json", "m/b", ["CCCC", "CCI "])
    deposit, notes = imported("a.eval", "b.json", "--by", "metadata.topic")
    assert means(deposit, "match") == {"m/a": (2.5 / 7, 7), "m/b": (6 / 7, 7)}
    assert "a.eval sample 3 epoch 2 and b.json sample 4 epoch 2" in notes
    assert "Boom (1)" in notes and "--pair id,epoch --cluster id" in notes
    assert claim(deposit, "contrast-m/b")["n"] == 4
    assert deposit.protocol.workload["originals_sha256"] == {
        name: hashlib.sha256(Path(name).read_bytes()).hexdigest() for name in ("a.eval", "b.json")
    }
    assert [path.name for path in (deposit.data / "corpus").iterdir()] == ["table.jsonl"]


def test_epochs_combine_and_tasks_join_the_pair_only_where_an_arm_has_several(imported):
    for task in ("x", "y"):
        inspect_log(f"{task}.eval", "m", ["CI", "II"], task)
        inspect_log(f"{task}2.eval", "m", ["CI", "IC"], task)
    deposit, _ = imported("a=x.eval", "a=y.eval", "b=x2.eval", "b=y2.eval", "--combine", "any")
    assert means(deposit, "match") == {"a": (0.5, 4), "b": (1, 4)}
    assert deposit.protocol.workload["pair"] == ["task", "id"]


def test_inspect_logs_that_are_unclear_or_damaged(refused):
    inspect_log("a.eval", "m", ["CI"], scorers=("match", "f1"))
    inspect_log("b.eval", "m", ["CI"])
    inspect_log("odd.json", "m", [["C", "maybe"]])
    assert "the scores are match and f1; choose" in refused("a.eval")
    assert "NAME=FILE" in refused("a.eval", "b.eval", "--outcome", "match")
    assert "did you mean match?" in refused("b.eval", "--outcome", "matches")
    assert "odd.json sample 2 epoch 1: match is 'maybe'" in refused("odd.json")
    assert "given twice" in refused("x=b.eval", "y=b.eval")
    Path("cut.eval").write_bytes(Path("a.eval").read_bytes()[:-30])
    assert "damaged or cut short" in refused("cut.eval")
    Path("odd.json").write_text(Path("odd.json").read_text().replace('"epoch": 1,', ""))
    assert "samples.0.epoch is missing" in refused("odd.json")


def lm_eval(model, scores, text="q"):
    Path(model).mkdir()
    rows = (
        {"doc_id": n, "doc": {"q": n}, "filtered_resps": [], "doc_hash": f"{text}{n}", "metrics": ["acc"]}
        | {"filter": name, "acc": score if name == "strict" else 1.0}
        for name in ("strict", "loose")
        for n, score in enumerate(scores)
    )
    Path(model, "samples_gsm_8k_2026-01-02T03-04-05.678.jsonl").write_text("\n".join(map(json.dumps, rows)))


def test_lm_eval_needs_one_filter_and_the_same_documents(imported, refused):
    lm_eval("small", [0.0, 1.0, 0.0])
    lm_eval("large", [1.0, 1.0, 0.0])
    lm_eval("other", [1.0, 1.0, 0.0], text="z")
    assert "--where filter=loose" in refused("small", "large")
    assert "doc_hash is 'z0', but 'q0'" in refused("small", "other", "--where", "filter=strict")
    deposit, _ = imported("small", "large", "--where", "filter=strict")
    assert means(deposit, "acc") == {"small": (1 / 3, 3), "large": (2 / 3, 3)}
    assert claim(deposit, "contrast-large")["method"] == "paired_risk_difference"


def test_one_file_of_lm_eval_with_a_column_of_arms_is_a_plain_table(imported):
    lm_eval("small", [0.0, 1.0])
    deposit, _ = imported(next(Path("small").iterdir()), "--arm", "filter", "--outcome", "acc")
    assert (deposit.protocol.workload["pair"], "originals_sha256" in deposit.protocol.workload) == ([], False)


def test_promptfoo_tells_an_error_from_a_failed_assertion_and_finds_its_repeats(imported):
    broken_grader = {"componentResults": [{"reason": "429", "metadata": {"graderError": True}}]}
    endings = {
        "P": {"success": True, "failureReason": 0, "gradingResult": {"pass": True}},
        "F": {"success": False, "failureReason": 1, "error": "Expected", "gradingResult": {"pass": False}},
        "E": {"success": False, "failureReason": 2, "error": "HTTP 500", "gradingResult": None},
        "G": {"success": False, "failureReason": 1, "error": "429", "gradingResult": broken_grader},
    }
    results = [
        {
            "testIdx": n,
            "promptIdx": column,
            "provider": {"id": name, "label": ""},
            "prompt": {"label": "{{q}}"},
        }
        | {"testCase": {"vars": {"q": n // 2}}, "vars": {"q": n // 2}, "score": 0, **endings[ending]}
        for column, (name, row) in enumerate({"a": "PFFFPE", "b": "PPPFGP"}.items())
        for n, ending in enumerate(row)
    ]
    write("results.json", {"evalId": "e", "results": {"version": 3, "results": results[::-1], "stats": {}}})
    deposit, notes = imported("results.json")
    assert means(deposit, "success") == {"a": (0.4, 5), "b": (0.8, 5)}
    assert "--pair test,repeat --cluster test" in notes


def test_a_harbor_trial_is_lost_only_without_a_reward(imported, refused):
    for job, rewards in (("bare", [0, 0, 1, None]), ("memory", [1, 1, 1, 0])):
        write(f"{job}/result.json", {"n_total_trials": 4, "stats": {}})
        for n, reward in enumerate(rewards):
            trial = {"task_name": f"t{n // 2}", "trial_name": f"t{n}", "task_checksum": "c"}
            trial["agent_info"] = {"name": job, "version": "1", "model_info": {"name": "m"}}
            trial["verifier_result"] = None if reward is None else {"rewards": {"reward": reward}}
            trial["exception_info"] = {"exception_type": "AgentTimeoutError"} if n > 1 else None
            write(f"{job}/t{n}/result.json", trial)
    write("memory/t9/config.json", {})
    assert "give the job's folder" in refused("bare/result.json")
    deposit, notes = imported("bare", "memory")
    assert means(deposit, "reward") == {"bare / m": (1 / 3, 3), "memory / m": (0.75, 4)}
    assert "Left out t9" in notes and "--pair task_name,attempt --cluster task_name" in notes
    assert "bare/t3/result.json" in deposit.protocol.workload["originals_sha256"]


def test_a_reward_that_harbor_calls_invalid_is_lost(imported):
    for n, (reward, is_valid) in enumerate([(1, True), (0, True), (0, False)]):
        trial = {"task_name": f"t{n}", "trial_name": f"t{n}", "agent_info": {"name": "bare"}}
        trial |= {"verifier_result": {"rewards": {"reward": reward}}, "reward_valid": is_valid}
        write(f"bare/t{n}/result.json", trial)
    deposit, _ = imported("bare")
    assert means(deposit, "reward") == {"bare": (0.5, 2)}


NESTED = ("a=a.json", "b=b.json", "--rows", "a={user}.{n}", "--rows", "b=runs.user_{user}.{n}")
PAIRED = ("--rename", "grade=ok", "--outcome", "ok", "--pair", "user,n")


@pytest.fixture
def nested(cli):
    write("a.json", {"1": [{"q": "z", "ok": 0}], "0": [{"q": "x", "ok": 0}, {"q": "y", "ok": 1}]})
    users = {
        "user_0": [{"q": "x", "grade": True}, {"q": "y", "grade": True}],
        "user_1": [{"q": "z", "grade": False}],
    }
    write("b.json", {"runs": users | {"summary": {}}})


def test_keys_and_positions_pair_and_cluster_nested_rows(imported, nested):
    deposit, notes = imported(*NESTED, *PAIRED, "--same", "q", "--cluster", "user", "--weight", "cell")
    found = claim(deposit, "contrast-b")
    assert (found["method"], found["n"], found["estimate"]) == ("sign_flip", 2, pytest.approx(1 / 3))
    assert "b.json: Left out runs.summary" in notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("a=a.json", "--outcome", "ok"), "give their path with --rows"),
        (("b=b.json", "--rows", "run.*", "--outcome", "ok"), "the top has no run; did you mean runs?"),
        (("a=a.json", "--rows", "{a}{b}", "--outcome", "ok"), "has the step '{a}{b}'"),
        (("a=a.json", "--rows", "{q}.*", "--outcome", "ok"), "has its own field q"),
        (("a=a.json", "--rows", "c=*.*", "--outcome", "ok"), "for a file named 'c'"),
        ((*NESTED, "--outcome", "ok"), "b.json: there is no column 'ok'"),
        ((*NESTED, *PAIRED, "--rename", "x=y"), "no file has a column 'x'"),
        ((*NESTED, *PAIRED, "--arm", "q"), "NAME=FILE and --arm"),
        ((*NESTED, *PAIRED, "--weight", "cell"), "needs --cluster"),
        ((*NESTED, *PAIRED, "--method", "welch_t"), "choose sign_flip or paired_t"),
        ((*NESTED, *PAIRED[:-1], "n", "--combine", "any", "--same", "q"), "a.json 0.0: q is 'x', but 'z'"),
    ],
)
def test_a_refusal_names_the_cause(refused, nested, arguments, message):
    assert message in refused(*arguments)


def test_votes_inherit_their_question_and_a_question_without_any_is_lost(imported):
    votes = [[True, True, False], [False, True, False], None]
    write("a.json", {"rows": [{"id": n, "votes": each} for n, each in enumerate(votes)] + [{"id": 3}]})
    deposit, _ = imported(
        "a.json", "--rows", "rows.*.votes.*", "--outcome", "value", "--pair", "id", "--combine", "median"
    )
    assert (means(deposit, "value"), deposit.results["flow"]["a"]["lost"]) == ({"a": (0.5, 2)}, 2)


def test_a_row_with_no_outcome_does_not_inherit_the_total(imported):
    write("a.json", {"correct": 1, "model": "m", "rows": [{"correct": 1}, {"correct": 0}, {}]})
    deposit, _ = imported("a.json", "--rows", "rows", "--outcome", "correct", "--arm", "model")
    assert means(deposit, "correct") == {"m": (0.5, 2)}


def test_an_array_on_one_line(imported):
    write("x=1.json", [{"system": arm, "ok": ok} for arm, ok in zip("aabb", (0, 1, 1, 1), strict=True)])
    deposit, _ = imported("x=1.json", "--arm", "system", "--outcome", "ok")
    assert means(deposit, "ok") == {"a": (0.5, 2), "b": (1, 2)}


def test_a_table_for_each_arm_keeps_the_care_over_decimal_marks(imported, refused):
    Path("a.csv").write_text("task;score\n1;980\n2;1.234\n")
    Path("b.csv").write_text("Task,Score\n1,2\n2,4\n")
    options = ("a.csv", "b.csv", "--outcome", "score", "--pair", "task")
    assert "a.csv line 3: score is '1.234', which may be" in refused(*options)
    assert means(imported(*options, "--decimal", ".")[0], "score")["b"] == (3, 2)


def test_several_outcomes_by_group(imported, cli):
    rows = ["a,1,x,1,10", "a,2,x,0,", "a,3,y,0,30", "b,1,x,1,5", "b,2,x,1,7", "b,3,y,,9"]
    Path("t.csv").write_text("\n".join(["system,task,kind,ok,cost.usd", *rows]))
    options = (
        "--arm",
        "system",
        "--pair",
        "task",
        "--outcome",
        "ok",
        "--outcome",
        "cost.usd",
        "--by",
        "kind",
    )
    deposit, notes = imported("t.csv", *options)
    assert means(deposit, "cost.usd") == {"a": (20, 2), "b": (6, 2)}
    assert "lost for every outcome" in notes and "cost.usd has no value on line 3" in notes
    assert claim(deposit, "contrast-b:ok@kind=x")["estimate"] == 0.5
    assert claim(deposit, "contrast-b:cost.usd")["method"] == "sign_flip"
    table = cli("export", "out", "--format", "markdown", "--table", "summaries").out
    assert "| kind=x | a | 0.500 (2) | 10.00 (1) |" in table
    latex = cli("export", "out", "--format", "latex", "--table", "summaries").out
    assert r"\begin{tabular}{llrr}" in latex and r" & b & 1.000 (2) & 6.00 (2) \\" in latex


def test_an_exported_log_imports_again(imported, cli, small_deposit):
    assert "--out" in cli("export", small_deposit, "--format", "inspect").err
    assert ".eval" in cli("export", small_deposit, "--format", "inspect", "--out", "log.json").err
    assert cli("export", small_deposit, "--format", "inspect", "--out", "log.eval").code == 0
    original = harness.load(small_deposit).deposit
    measure = next(iter(original.protocol.claims.values())).measure
    deposit, _ = imported(
        "log.eval", "--arm", "metadata.arm", "--pair", "metadata.repetition", "--outcome", measure
    )
    assert means(deposit, measure) == means(original, measure)


def test_an_empty_file_is_called_empty(refused):
    Path("a.json").write_text("\n")
    assert "is empty" in refused("a=a.json", "--rows", "*", "--outcome", "ok")
