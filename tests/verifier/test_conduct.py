"""Forgeries that leave every digest sound, and every grade and claim in step, but a log at odds with itself."""

import copy
import json
import shutil

import pytest

import harness
import verifier
from tests.support.servers import says, serve
from tests.support.studies import frozen_protocol
from tests.verifier.forger import Forger, assert_names, sha


def cell_of(forger, arm):
    return next(cell for cell in forger.cells if cell["arm"] == arm and cell["repetition"] == 1)


def log_of(forger, cell):
    return forger.folder(cell)["events.jsonl"]


def rewrite(file, content):
    file |= {"content": content, "sha256": sha(content.encode())}


@pytest.mark.parametrize(
    ("which", "edit", "fault"),
    [
        (
            {"type": "file"},
            {"content": "", "sha256": sha(b"")},
            "does not hold what the worker's calls wrote",
        ),
        ({"type": "file"}, {"path": "elsewhere"}, "no call of the worker's wrote"),
        ({"type": "file"}, None, "has no `file` event"),
        ({"type": "tool", "name": "write"}, {"error": True}, "not followed by its result"),
        ({"type": "tool"}, None, "result of no `tool` event"),
        ({"type": "usage"}, {"type": "fault", "kind": "transient"}, "model's message with no `usage`"),
        ({"type": "usage"}, {"purpose": "judge"}, "usage of no request"),
        ({"type": "request"}, {"purpose": "judge"}, "`ids` though its purpose"),
        ({"origin": "model"}, {"origin": "notice"}, "where a reply is due"),
        ({"origin": "model"}, {"aside": True}, "`aside` though it answers"),
        ({"origin": "tool"}, {"origin": "model"}, "model's message with no `usage`"),
        ({"type": "audit"}, None, "has no audit"),
        ({"type": "audit"}, {"found": ["notes.md"]}, "the audit found gold"),
        ({"type": "session"}, {"tools": []}, "does not offer"),
        ({"type": "memory", "action": "read"}, None, "`memory` events"),
        ({"type": "memory", "action": "read"}, {"address": "rules/other"}, "did not return the note"),
        ({"type": "surfacing", "channel": "recommend"}, None, "which was not surfaced"),
        ({"type": "surfacing", "channel": "touch"}, {"address": "other"}, "notice before it does not name"),
        ({"type": "ranking", "passed": True}, {"offered": ["other"]}, "no ranking offered"),
        ({"type": "ranking", "passed": True}, {"passed": False}, "does not follow the cutoff"),
        ({"channel": "orientation"}, {"channel": None}, "no notice from `orientation`"),
        ({"type": "audit"}, {"type": "evidence", "channel": "recall"}, "has no channel 'recall'"),
    ],
)
def test_an_event_edited_or_dropped(forger, which, edit, fault):
    cell, event = forger.event(**which)
    if edit is None:
        log_of(forger, cell)[:] = [other for other in log_of(forger, cell) if other is not event]
    else:
        event |= edit
    assert_names(forger.verify(), f"{cell['id']}/events.jsonl: line", fault)


def test_a_call_hidden_from_both_the_log_and_the_journal(forger):
    cell, usage = forger.event(type="usage")
    log_of(forger, cell).remove(usage)
    forger.spend = [e for e in forger.spend if (e["cell"], e["call"]) != (cell["id"], usage["call"])]
    (problem,) = forger.verify(regrade=True)["problems"]
    assert "model's message with no `usage`" in problem


@pytest.mark.parametrize(
    ("state", "fault"),
    [
        ("provider_error", "its last call did not fail"),
        ("turn_limit", "did not meet that limit"),
        ("token_limit", "did not meet that limit"),
        ("time_limit", "did not meet that limit"),
        ("refused", "no reply stopped in that way"),
    ],
)
def test_an_end_state_that_the_log_denies(forger, state, fault):
    forger.relabel(forger.cells[0], state)
    (problem,) = forger.verify(regrade=True)["problems"]
    assert f"ends as {state}" in problem and fault in problem


def test_a_finished_cell_called_crashed_cannot_be_refuted_but_is_listed(forger):
    forger.relabel(forger.cells[0], "crashed")
    result = forger.verify(regrade=True)
    assert result["ok"]
    assert f"{forger.cells[0]['id']}.1 as crashed" in result["unchecked"][0]


def test_a_conversation_cut_short_to_lower_its_score(forger):
    log = log_of(forger, cell := cell_of(forger, "push"))
    del log[[at for at, event in enumerate(log) if event["type"] == "request"][1] : -1]
    forger.spend = [entry for entry in forger.spend if entry["cell"] != cell["id"] or entry["call"] == 1]
    (problem,) = forger.verify(regrade=True)["problems"]
    assert "its conversation did not finish" in problem


def test_more_turns_than_the_protocol_allows(forger):
    forger.protocol["worker"]["limits"]["turns"] = 2
    assert_names(forger.verify(), "went on past a limit")


def test_a_log_copied_from_an_arm_with_the_same_tools(forger):
    source, target = cell_of(forger, "push"), cell_of(forger, "recommend")
    log_of(forger, target)[1:] = copy.deepcopy(log_of(forger, source)[1:])
    forger.spend = [entry for entry in forger.spend if entry["cell"] != target["id"]]
    forger.spend += [
        entry | {"cell": target["id"]} for entry in forger.spend if entry["cell"] == source["id"]
    ]
    assert_names(forger.verify(regrade=True), target["id"], "no ranking from `recommend`")


@pytest.mark.parametrize(("option", "fault"), [({"standout": 9.0}, "cutoff"), ({"line": "name"}, "form")])
def test_a_log_made_under_other_options_than_it_states(forger, option, fault):
    forger.protocol["arms"]["recommend"]["channels"][-1] |= option
    for event in log_of(forger, cell_of(forger, "recommend")):
        event.get("options", {}).update(option)
    assert_names(forger.verify(), "recommend-r01/events.jsonl", fault, "that the lock gives")


def test_where_plug_ins_are_excused_what_one_might_explain_is_listed_and_fails_nothing(forger):
    forger.protocol["rules"]["plugins"] = "excused"
    forger.protocol["workload"]["kind"] = "mine:Workload"
    rewrite(forger.event(type="file")[1], "")
    result = forger.verify(regrade=True)
    assert result["ok"]
    assert "only a plug-in could explain" in result["unchecked"][0]


def test_weights_that_the_lock_does_not_pin(forger):
    forger.identity["weights"] = {"model": "0" * 64}
    assert_names(forger.verify(), "identity.json", "`weights`")
    forger.protocol["workload"]["embedder"] = {"model": "model", "sha256": "0" * 64}
    assert forger.verify()["ok"]


def test_invented_derived_sets(forger):
    forger.claims["derived"] = {"traps": {}}
    assert_names(forger.verify(), "claims.json", "derived.traps")


GRADER = {"type": "recorded", "kind": "grader", "request": {"stage": "probe"}, "result": {"rule": "FAIL"}}
CHECK = {"type": "check", "by": "grader", "stage": "probe", "name": "rule", "passed": False}


@pytest.mark.parametrize(
    ("events", "fault"),
    [
        ([GRADER, CHECK], None),
        ([GRADER, CHECK | {"passed": True}], "not a verdict that the grader returned"),
        ([GRADER, CHECK, CHECK], "not a verdict that the grader returned"),
        ([GRADER], "has no `check` event"),
        ([GRADER, CHECK, CHECK | {"by": "judge", "stage": "recall"}], "judge's reply"),
    ],
)
def test_a_check_repeats_its_grader_or_judge(forger, events, fault):
    log_of(forger, forger.cells[0])[-1:-1] = events
    result = forger.verify()
    assert result["ok"] if fault is None else any(fault in problem for problem in result["problems"])


def test_edits_are_replayed_on_what_was_read(tmp_path):
    calls = [
        ("read", {"path": "README.md"}),
        ("edit", {"path": " /workspace/x/../README.md", "old": "# Back", "new": "# Front\ud800"}),
        ("edit", {"path": "README.md", "old": "nowhere", "new": "fails"}),
        ("write", {"path": "a\\b", "content": "one"}),
        ("edit", {"path": "./a//b", "old": "n", "new": "r"}),
    ]
    replies = [says("", *(harness.Call("", name, json.dumps(a)) for name, a in calls)), says("Done.")]
    worker = {"model": {"provider": "openai", "name": "stand-in"}}
    protocol = frozen_protocol(tmp_path, worker=worker, arms={"bare": "bare"}, claims={}, repetitions=1)
    with serve(lambda _, tools: replies.pop(0) if len(tools) > 1 else says("A probe.")) as server:
        root = harness.run(protocol, tmp_path / "honest", base_url=server.url, report=False).root
    result = verifier.verify(root)
    assert result["problems"] == result["unchecked"] == []
    forger = Forger(writable(root, tmp_path))
    file = forger.event(type="file", path="README.md")[1]
    rewrite(file, "key = gold\n" + file["content"])
    assert_names(forger.verify(), "README.md", "does not hold what the worker's calls wrote")


def writable(root, folder):
    return shutil.copytree(root, folder / "forged", copy_function=shutil.copyfile)


TABLE = "system,task,solved\nbare,a,no\nbare,b,0\nbare,c,NA\nnew,a,yes\nnew,b,0\nnew,c,1\n"


def imported(folder, text):
    (folder / "runs.csv").write_text(text)
    options = {"arm": "system", "outcome": "solved", "baseline": "bare", "pair": "task"}
    harness.import_table(folder / "runs.csv", folder / "out", **options, report=False, note=lambda _: None)
    return writable(folder / "out", folder)


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        ({"value": 1}, "is 1, but the table gives 0"),
        ({"value": None}, "lost exactly when that is blank"),
        ({"value": 1, "lines": [5]}, "already used"),
        ({"lines": [2]}, "a row of arm 'bare'"),
        ({"lines": [60]}, "no row of the table"),
        ({"value": 1, "lines": [7]}, "`repetition` is not that of the other cells"),
    ],
)
def test_an_imported_value_that_the_table_denies(tmp_path, edit, fault):
    forger = Forger(imported(tmp_path, TABLE))
    forger.event(type="observation", lines=[6])[1].update(edit)
    assert_names(forger.verify(regrade=True), "events.jsonl", fault)


def test_an_honest_import_and_what_of_it_was_not_compared(tmp_path):
    result = verifier.verify(imported(tmp_path, TABLE.replace("yes", "WAHR") + "Total,,2\n"))
    assert result["problems"] == []
    assert {claim["recomputed"]["status"] for claim in result["claims"]} == {"post hoc"}
    assert [line.rpartition(": ")[2] for line in result["unchecked"]] == ["1", "8"]
