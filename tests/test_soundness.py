"""What can be known before spending is refused at the freeze, and `plan` says the same."""

import sys
from pathlib import Path

import pytest

import harness
from tests.runner.rig import LOOKUP
from tests.support import scenarios
from tests.support.studies import events, frozen_protocol, write_protocol

REPLY = {"type": "message", "origin": "model"}
INLINE = {"kind": "flat_file", "delivery": "inline"}


def mcp(folder, **options):
    command = [
        sys.executable,
        "-S",
        str(Path(__file__).parent / "support/mcp_stand_in.py"),
        str(folder / "log"),
    ]
    load = {"each": "entry", "tool": "keep", "arguments": {"notes": ["$body"]}}
    return {"kind": "mcp", "command": command, "tools": ["dig"], "load": [load]} | options


def on_scenarios(channels, measure="right_action", **arm):
    shipped = scenarios.protocol()
    return {
        "workload": shipped["workload"],
        "measures": shipped["measures"],
        "arms": {"mine": {"channels": channels, **arm}},
        "claims": {"rate": {"measure": measure, "arm": "mine"}},
        "families": {},
    }


def on_questions(answer):
    questions = {"a": {"question": "Which one?", "answer": answer}}
    return {
        "workload": {"kind": "questions", "knowledge": {"a.md": "A note."}, "questions": questions},
        "measures": {"correct": {"match": "answer", "where": REPLY}},
        "claims": {"rate": {"measure": "correct", "arm": "bare"}},
        "arms": {"bare": "bare"},
        "families": {},
    }


def unsound(folder):
    return {
        "has nothing to deliver: it delivers the document.*set `of: journal`": on_scenarios([INLINE]),
        "search has nothing to deliver": on_scenarios([{"kind": "search", "over": "articles"}]),
        "mcp has nothing to deliver: it reads the store as a session starts": on_scenarios(
            [mcp(folder)], workload={"pipeline": "formation"}
        ),
        "touch has nothing to deliver: it waits for a tool call": on_questions("x")
        | LOOKUP
        | {"arms": {"bare": ["touch"]}, "claims": {}},
        "counts evidence events, but mcp in arm mine logs none": on_scenarios([mcp(folder)], "success"),
        "counts memory events, but mcp in arm mine logs none": on_scenarios([mcp(folder)], "searches"),
        "type mesage, which nothing logs; did you mean message": on_questions("kestrel")
        | {"measures": {"correct": {"match": "answer", "where": {"type": "mesage"}}}},
        "would not take the reply 'answer: Unknown' as right": on_questions("Unknown"),
        "would not take the reply 'answer: a, answer: b' as right": on_questions("a, answer: b"),
    }


@pytest.mark.parametrize("cause", unsound(Path()))
def test_the_freeze_and_the_plan_refuse_an_unsound_study(cli, tmp_path, cause):
    fields = unsound(tmp_path)[cause]
    if "Unknown" in cause:
        fields["workload"]["prompt"] = "$question"
    path = write_protocol(tmp_path, **fields)
    with pytest.raises(harness.BadInput, match=cause) as refusal:
        harness.freeze(path)
    planned = cli("plan", path)
    assert planned.code == 2 and str(refusal.value) in planned.err
    assert not list(tmp_path.glob("*.lock.json"))


@pytest.mark.parametrize("excuse", [{"format": 1}, {"accept": {"idle_channel": "A control."}}])
def test_an_empty_store_freezes_in_format_1_or_when_it_is_meant(cli, tmp_path, excuse):
    frozen = cli("freeze", write_protocol(tmp_path, **on_scenarios([INLINE]) | excuse))
    assert frozen.code == 0 and ("nothing to deliver" in frozen.err) == ("format" in excuse)


def test_a_flat_file_of_the_journal_gives_the_whole_history(tmp_path):
    path = write_protocol(tmp_path, **on_scenarios([INLINE | {"of": "journal"}]), repetitions=1)
    journal = harness.freeze(path).study.instance("mine", 1).knowledge.journal
    deposit = harness.run(path, tmp_path / "deposit", report=False)
    (notice,) = (m["content"] for m in events(deposit, "mine-r01", "message") if m["origin"] == "notice")
    assert len(journal) > 5 and all(entry.body in notice for entry in journal)


@pytest.mark.parametrize("declared", [{}, {"calls_models": False}])
def test_the_cost_of_an_mcp_arm_is_unknown_unless_it_calls_no_model(cli, tmp_path, declared):
    path = write_protocol(tmp_path, **on_scenarios([mcp(tmp_path, **declared)], "tokens"), repetitions=1)
    assert ("its cost will be unknown" in cli("freeze", path).err) == (not declared)
    deposit = harness.run(path, tmp_path / "deposit", report=False)
    assert list(harness.load(deposit.root).claims.threats) == ["" if declared else "cost_unknown"]


def test_the_freeze_and_the_log_name_the_values_that_the_audit_skips(cli, tmp_path):
    fields = on_questions("42")
    fields["workload"]["repository"] = {"README.md": "A toy."}
    path = write_protocol(tmp_path, **fields, repetitions=1)
    assert "will not look for 1 gold value of under 6 characters" in cli("freeze", path).err
    (audit,) = events(harness.run(path, tmp_path / "deposit", report=False), "bare-r01", "audit")
    assert audit["skipped"] == ["answer"]


def test_an_inline_document_that_would_be_cut_is_refused(tmp_path):
    workload = {
        "kind": "questions",
        "knowledge": {"long.md": "Words. " * 300},
        "questions": {"q": {"question": "Which?", "answer": "kestrel"}},
    }
    arms = {"flat": [{"kind": "flat_file", "delivery": "inline"}]}
    with pytest.raises(harness.BadInput, match="arm flat would be shown only 1,000 of its document's 2,1"):
        frozen_protocol(
            tmp_path,
            workload=workload,
            arms=arms,
            worker={"limits": {"characters": 1000}},
            claims={},
            families={},
        )
