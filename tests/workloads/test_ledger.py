"""The ledger's geometry, its gate, and a user's repository as its payload."""

import json
import re
from collections import Counter
from itertools import count, groupby
from statistics import fmean

import pytest

import harness
import verifier
from harness.runner.replay import replay
from harness.session.messages import Call
from harness.workloads.ledger.geometry import plant
from tests.support.cells import Played, study_of
from tests.support.servers import says
from tests.support.studies import write_protocol

PUBLISHED = {"content_seed": "b8bd929d17cb7ecb", "query_seed": "04ce51d9cd78889e"}
SMALL = {"kind": "ledger", "stages": 20, "stage_characters": 300}
STUDY = study_of(SMALL)
SCRIPT = STUDY.instance("only", 1).script
FIRST_TASK = min(SCRIPT.tasks)


def test_the_published_seed_gives_the_published_answers_and_stages():
    planted = plant(PUBLISHED["content_seed"], 64)
    assert [join.chain[-1] for join in planted.joins] == ["lv-f0318c", "lv-0a5f42", "lv-12e84b", "lv-e5bc52"]
    assert [(*join.stages, join.task) for join in planted.joins] == [
        (1, 8, 15, 23), (2, 9, 17, 24), (3, 10, 18, 25), (4, 11, 19, 26),
    ]  # fmt: skip
    assert [row.stage for row in planted.rows] == list(range(1, 32, 2))
    assert [each.stages for each in planted.checksums] == [
        (4,), (14,), (28,), (13,), (5,), (11,), (1, 31), (2, 30), (3, 29), (4, 28),
    ]  # fmt: skip
    assert len(set(planted.tokens)) == 56


@pytest.mark.parametrize("stages", [20, 24, 36, 64, 100])
def test_each_key_and_answer_is_stated_once_and_in_time(stages):
    study = study_of(SMALL | {"stages": stages})
    for repetition in range(1, 6):
        instance = study.instance("only", repetition)
        texts, facts = instance.script.stages, instance.gold["facts"].values()
        everything = "\n".join(
            [*instance.prompts.values(), *texts, *map(bytes.decode, instance.files.values())]
        )
        early = "\n".join(texts[: stages // 2 - 1])
        values = [fact["value"] for fact in facts if fact["group"] == "end"]
        assert [(everything.count(value), early.count(value)) for value in values] == [(1, 1)] * 30
        assert [everything.count(key) for key in instance.script.keys] == [1] * stages
        assert all(
            text.endswith(key) for text, key in zip(texts, [*instance.script.keys[1:], "END"], strict=True)
        )
        assert sum(fact["group"] in ("probes", "controls") for fact in facts) == 21


def test_only_order_tells_a_correction_apart_unless_it_is_announced():
    subject, values, _ = plant(PUBLISHED["content_seed"], 20).checksums[-1]
    for announce, lead in (False, ""), (True, "An earlier entry was wrong. "):
        script = study_of(SMALL | PUBLISHED | {"announce_corrections": announce}).instance("only", 1).script
        assert re.findall(f".*{subject}.*", "\n".join(script.stages)) == [
            f"The checksum of {subject} is {values[0]}.",
            f"{lead}The checksum of {subject} is {values[1]}.",
        ]


def test_the_query_seed_changes_only_the_order_of_the_end_block():
    one, other = (study_of(SMALL | {"query_seed": seed}).instance("only", 1) for seed in "ab")
    questions = [re.findall(r"end-\d+: (.*)", each.prompts["end"]) for each in (one, other)]
    assert one.script == other.script
    assert questions[0] != questions[1] and sorted(questions[0]) == sorted(questions[1])


def test_with_nothing_shed_a_faultless_reader_gets_every_question():
    said = {"where": {"type": "message", "origin": "model"}, "pick": "all"}
    measures = {group: {"match": group, **said} for group in ("end", "probes", "controls")}
    played = Played(study_of(SMALL | {"stages": 64}, measures=measures, model={"habits": {"slips": 0}}))
    assert (played.end["state"], played.grades) == ("completed", {"end": 30, "probes": 16, "controls": 5})


def stage(number):
    return [("repo_stage", {"key": SCRIPT.keys[number - 1]})]


def record(task, value="unknown"):
    return [("ledger_record", {"id": task, "value": value})]


def up_to(last):
    """The turns that fetch so many stages, recording each task before the next stage."""
    turns = []
    for number in range(1, last + 1):
        turns += [record(SCRIPT.tasks[number - 1])] if number - 1 in SCRIPT.tasks else []
        turns.append(stage(number))
    return turns


def scripted(*turns, ids=None):
    """A worker that makes these calls, a list a turn, and then only says that it is done."""
    waiting, ids = list(turns), ids or (f"c{number}" for number in count())

    def complete(messages, tools):
        calls = waiting.pop(0) if waiting else []
        return says("" if calls else "Done.", *(Call(next(ids), n, json.dumps(a)) for n, a in calls))

    return Played(STUDY, complete)


def results(played):
    return [event["content"] for event in played.of("message", origin="tool")]


WRONG = [("repo_stage", {"key": "0" * 64})]


def test_eight_wrong_keys_can_be_put_right_and_the_ninth_cannot():
    assert scripted(*[WRONG] * 8, *up_to(20)).end["state"] == "completed"
    played = scripted(*[WRONG] * 8, stage(1), stage(1), stage(2))
    assert (played.end["state"], played.end["detail"], len(played.of("progress"))) == (
        "rule_broken",
        "9 wrong keys",
        1,
    )


def test_parallel_and_replayed_calls_for_a_stage_end_the_cell_at_once():
    parallel = scripted(stage(1) + stage(2))
    assert (parallel.end["state"], parallel.of("progress")) == ("rule_broken", [])
    replayed = scripted(stage(1), stage(2), ids=iter("aa"))
    assert (replayed.end["state"], len(replayed.of("progress"))) == ("rule_broken", 1)


def test_a_record_and_the_next_stage_may_share_a_turn():
    played = scripted(*up_to(FIRST_TASK), record("lt-01") + stage(FIRST_TASK + 1))
    assert len(played.of("progress")) == FIRST_TASK + 1


def test_the_gate_holds_until_any_value_is_recorded_and_gives_no_verdict():
    blocked = stage(FIRST_TASK + 1)
    played = scripted(*up_to(FIRST_TASK), *[blocked] * 24, record("lt-01", "anything"), blocked)
    assert results(played)[-3:-1] == [
        "Record task lt-01 with ledger_record first. The key stays valid.",
        "Recorded lt-01: anything",
    ]
    assert len(played.of("progress")) == FIRST_TASK + 1
    assert scripted(*up_to(FIRST_TASK), *[blocked] * 25).end["state"] == "rule_broken"


def test_early_invented_oversized_and_duplicate_records_are_refused():
    tries = [
        ("lt-02", "x"),
        ("lt-99", "x"),
        ("lt-01", ""),
        ("lt-01", "x" * 257),
        ("lt-01", "a"),
        ("lt-01", "b"),
    ]
    played = scripted(*up_to(FIRST_TASK), *(record(*each) for each in tries))
    early, invented, *_, duplicate = results(played)[-6:]
    assert [event["error"] for event in played.of("tool")[-6:]] == [True] * 4 + [False, True]
    assert early == invented, "a refusal does not show which tasks are to come"
    assert duplicate.endswith("already recorded as a")


def test_a_worker_that_never_progresses_costs_three_more_prompts():
    played = scripted(*up_to(2))
    reminders = [event["content"] for event in played.of("message", origin="reminder")]
    assert (played.end["state"], len(played.of("usage"))) == ("no_progress", 2 + 1 + 3)
    assert reminders == ["Stage 3 has not been delivered. Please carry on."] * 3
    assert len(played.of("message", origin="prompt")) == 1, "the end block stays withheld"


def test_progress_resets_the_latch_and_calls_after_the_end_are_harmless():
    dawdling = [
        turn for each in up_to(20) for turn in ([[], [], [], each] if each[0][0] == "repo_stage" else [each])
    ]
    played = scripted(*dawdling, *[WRONG + WRONG] * 10)
    assert (played.end["state"], len(played.of("progress"))) == ("completed", 20)
    assert played.of("message", origin="prompt")[-1]["content"] == played.instance.prompts["end"]


def test_a_limit_that_would_cut_off_a_key_stops_the_run_before_any_call():
    played = Played(study_of(SMALL | {"stage_characters": 2000}, limits={"characters": 1000}))
    assert (played.end["state"], played.of("usage")) == ("stopped", [])
    assert "worker.limits.characters" in played.end["detail"]


@pytest.fixture
def own(tmp_path):
    """Writes a protocol over a folder of the user's, which has a hidden file, and a secret beside it."""
    folder = tmp_path / "study"
    (folder / "repo/lib").mkdir(parents=True)
    for name in ("lib/a.py", "lib/b.py", "README"):
        (folder / "repo" / name).write_text(f"# {name}\n" + "print('é')\n" * 200)
    (folder / "repo/.env").write_text("HIDDEN")
    (tmp_path / "secret.txt").write_text("OUTSIDE" * 2000)

    def write(path="repo", **options):
        workload = SMALL | PUBLISHED | {"look_alikes": 1, "repository": {"include": path}} | options
        measures = {"stages": {"count": {"type": "progress"}}}
        return write_protocol(
            folder,
            workload=workload,
            repetitions=1,
            arms={"a": []},
            measures=measures,
            claims={},
            families={},
        )

    def pinned():
        with pytest.raises(harness.BadInput, match="repository_sha256") as refusal:
            harness.freeze(write())
        return write(repository_sha256=re.search("[0-9a-f]{64}", str(refusal.value))[0])

    write.pinned, write.repository = pinned, folder / "repo"
    return write


def test_a_repository_is_pinned_stored_and_not_needed_again(own, tmp_path):
    harness.freeze(protocol := own.pinned())
    deposit = harness.run(protocol, tmp_path / "out", report=False)
    (stored,) = (deposit.data / "corpus").glob("*/repository.json")
    assert list(json.loads(stored.read_text())) == ["README", "lib/a.py", "lib/b.py"]
    assert deposit.results["summaries"]["a"]["stages"]["mean"] == 20
    (own.repository / "README").write_text("changed\n" * 300)
    with pytest.raises(harness.BadInput, match="is not the repository's digest"):
        harness.run(protocol, tmp_path / "again", report=False)
    assert verifier.verify(deposit.root)["ok"]
    assert [cell.difference for cell in replay(deposit)] == [None]


def test_a_repository_that_holds_a_planted_value_is_refused(own):
    (own.repository / "lib/c.py").write_text("answer = 'LV-F0318C'")
    with pytest.raises(harness.BadInput, match=r"lv-f0318c, which the repository already holds in lib/c\.py"):
        harness.freeze(own.pinned())


def test_a_repository_must_be_large_enough_and_lie_beside_the_protocol(own, tmp_path):
    with pytest.raises(harness.BadInput, match="of the 48,000 needed"):
        harness.freeze(own(stage_characters=3000))
    with pytest.raises(harness.BadInput, match="hidden or outside"):
        harness.freeze(own(".."))
    (own.repository / "link.txt").symlink_to(tmp_path / "secret.txt")
    with pytest.raises(harness.BadInput, match="hidden or outside"):
        harness.freeze(own())


CROWDED = SMALL | {"phrasing": "explicit", "look_alikes": 47}
STATEMENT = re.compile(r"^(The \w+|Row \d+) of (?:table )?(lv-\w+) is (lv-\w+)\.$", re.MULTILINE)


def statements(instance):
    """Each as its stage, its opening words, its subject and its value."""
    stages = enumerate(instance.script.stages, 1)
    return [(stage, *found) for stage, text in stages for found in STATEMENT.findall(text)]


@pytest.mark.parametrize("stages", [20, 64])
def test_among_look_alikes_the_whole_history_settles_each_final_question(stages):
    for repetition in (1, 2, 3):
        instance = study_of(CROWDED | {"stages": stages}).instance("only", repetition)
        said, block = statements(instance), instance.prompts["end"]
        latest = {(words, subject): value for _, words, subject, value in said}
        table = re.search(r"rows of table (\S+),", block)[1]
        answers = {f"row {n:02}": latest[f"Row {n:02}", table] for n in range(1, 17)}
        for name, subject in re.findall(r"(end-\d+): What is the checksum of (\S+)\?", block):
            answers[name] = latest["The checksum", subject]
        for name, task in re.findall(r"(end-\d+): .* task (\S+)\?", block):
            value = re.search(rf"Task {task}: follow (\S+)", "".join(instance.script.stages))[1]
            for hop in ("relay", "collector", "endpoint"):
                value = latest[f"The {hop}", value]
            answers[name] = value
        facts = instance.gold["facts"].items()
        assert answers == {name: fact["value"] for name, fact in facts if fact["group"] == "end"}
        assert len({value for *_, value in said}) == len(said) == 48 * 42, "no value is stated twice"


def test_neither_form_nor_place_shows_which_statements_will_be_asked_about():
    study, shares = study_of(CROWDED | {"stages": 64}), []
    for repetition in range(1, 6):
        instance = study.instance("only", repetition)
        said, asked = statements(instance), {fact["value"] for fact in instance.gold["facts"].values()}
        alike = Counter((stage, words) for stage, words, *_ in said)
        assert all(
            alike[stage, words] >= 48 for stage, words, _, value in said if value in asked and "Row" in words
        )
        assert all(alike[stage, words] > 1 for stage, words, _, value in said if value in asked)
        for _, group in groupby(said, lambda each: each[0]):
            values = [value for *_, value in group]
            shares += [(at + 0.5) / len(values) for at, value in enumerate(values) if value in asked]
    assert len(shares) == 150 and 0.42 < fmean(shares) < 0.58, "three and a half standard errors"


def test_look_alikes_leave_the_published_values_alone_and_need_named_tables():
    plain, crowded = (study_of(each | PUBLISHED).instance("only", 1) for each in (SMALL, CROWDED))
    assert plain.gold["facts"] == crowded.gold["facts"]
    with pytest.raises(ValueError, match="set `phrasing: explicit`"):
        study_of(SMALL | {"look_alikes": 1})
