"""An agent's own memory reaches the later sessions of its cell, and nothing else of its HOME does."""

import shutil

import pytest

import harness
from harness.report.transcript import transcript
from tests.support import chains
from tests.support.agents import call, freeze, logged, served, stand_in
from tests.support.servers import says
from tests.verifier.forger import Forger, assert_names

AGENT = stand_in(memory={"folder": "notes", "environment": {"MEMORY": "notes"}})
SESSIONS = {"workload": chains.workload(sessions=["plant", "recall"]), "measures": chains.FAILURES}


def model(messages, tools):
    if messages[-1].role == "tool":
        return says("Done.")
    if "port-4411" in messages[0].content:
        return says("", call("read", path="transcript"))
    return says(
        "",
        *(call("write", path[-5:], path=path, content="port-4411") for path in ("notes/port", "transcript")),
    )


def test_it_is_carried_within_a_cell_logged_and_checked(tmp_path):
    deposit, _ = served(tmp_path, AGENT, model, arms={"on": ["agent_memory"]}, repetitions=2, **SESSIONS)
    kept = [
        (each["session"], each["action"], each["path"], each["content"])
        for each in logged(deposit, "agent_memory")
    ]
    assert kept == [("plant", "written", "port", "port-4411"), ("recall", "carried", "port", "port-4411")] * 2
    assert [each["content"] for each in logged(deposit, "message", tool="read")] == [
        "No such file or directory"
    ] * 2
    shown = transcript(logged(deposit, "agent_memory"))[1]
    assert (shown.head, shown.body) == ("the agent's own memory, carried: port", "port-4411")

    forger = Forger(shutil.copytree(deposit.root, tmp_path / "forged"))
    cell, carried = forger.event(type="agent_memory", action="carried")
    carried["content"] = "From another cell."
    assert_names(forger.verify(), cell["id"], "no earlier session of this cell")


@pytest.mark.parametrize(
    ("agent", "fields", "words"),
    [
        ("loop", SESSIONS, "no memory of its own"),
        ("pi", SESSIONS, "Pi has no memory"),
        ("codex", SESSIONS, "Codex cannot form memories within a cell"),
        (stand_in(), SESSIONS, "its option `memory`"),
        (AGENT, {}, "a cell has only one"),
    ],
)
def test_an_arm_that_would_do_nothing_is_refused(tmp_path, agent, fields, words):
    with pytest.raises(harness.BadInput, match=words):
        freeze(tmp_path, agent, arms={"on": ["agent_memory"]}, **fields)
