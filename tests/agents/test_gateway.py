"""What a model is sent, and what is logged, when an outside agent is the worker."""

import json

import pytest

import verifier
from harness.runner.freezing import load
from harness.session.messages import Call
from tests.support import chains, servers
from tests.support.agents import call, finish, freeze, logged, script, served, stand_in
from tests.support.servers import says
from tests.support.studies import mean

README = call("read", path="README.md")
SEARCH = call("memory_search", query="retry")


def asset(folder):
    """The file that the first task names, which has a note."""
    return load(freeze(folder, "loop"))[0].instance("push", 1).gold["vars"]["file"]


def outline(request):
    return [
        (m.role, m.call_id or " ".join(c.name for c in m.calls) or m.content[:15]) for m in request.messages
    ]


def test_the_five_arms_score_as_they_do_in_the_built_in_loop(tmp_path):
    arms = {name: name for name in ("bare", "flat", "journal", "pull", "push")}
    habits = {"habits": {"follows_notice": 1, "searches_unasked": 1, "slips": 0, "guesses": 0}}
    scores = []
    for name, agent in (("loop", "loop"), ("outside", stand_in("streams"))):
        (tmp_path / name).mkdir()
        deposit = finish(freeze(tmp_path / name, agent, habits, arms=arms), jobs=2)
        scores.append({arm: mean(deposit, arm, "decisions") for arm in arms})
    assert scores[0] == scores[1]
    assert (scores[1]["bare"], scores[1]["flat"], scores[1]["push"]) == (0, 5, 5)
    assert not any("agent" in line for line in verifier.verify(deposit.root)["unchecked"])


def test_notices_and_memory_tools_are_spliced_in_and_stay_in_place(tmp_path):
    wire = "anthropic"  # It keeps messages of one role apart.
    read, again = call("read", "own", path=asset(tmp_path)), call("memory_search", "again", query="cache")
    broken = Call("broken", "no_such_tool", "{}")
    deposit, requests = served(tmp_path, stand_in(), script([SEARCH], [again, read, broken], [README]), wire)
    assert outline(requests[-1]) == [
        ("system", "You are a softw"),
        ("system", "You are a stand"),
        ("user", "This project ha"),
        ("user", requests[0].messages[-1].content[:15]),
        ("assistant", "memory_search"),
        ("tool", SEARCH.id),
        ("assistant", "memory_search read no_such_tool"),
        ("tool", "again"),
        ("tool", "own"),
        ("tool", "broken"),
        ("user", "<project-notes>"),
        ("assistant", "read"),
        ("tool", README.id),
    ]
    assert all(each.messages == requests[-1].messages[: len(each.messages)] for each in requests)
    assert [tool.description for tool in requests[0].tools[:2]] == ["Its own read.", "Its own write."]
    assert {tool.name for tool in requests[0].tools[2:]} >= {"memory_read", "memory_search"}
    assert "grep" not in {tool.name for tool in requests[0].tools}
    assert [each["call_id"] for each in logged(deposit, "tool")] == [
        SEARCH.id,
        "again",
        "own",
        "broken",
        README.id,
    ]
    assert len(logged(deposit, "message")) == len(requests[-1].messages) + 1


def test_the_agent_gets_no_key_and_sets_neither_model_nor_cap(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-the-real-key")
    deposit, requests = served(tmp_path, stand_in("environment"), script([README]))
    for request in requests:
        assert request.headers["authorization"] == "Bearer sk-the-real-key"
        assert (request.body["model"], request.body["max_tokens"]) == ("stand-in", 500)
    (file,) = logged(deposit, "file")
    environment, home = json.loads(file["content"])
    assert "sk-the-real-key" not in str(environment)
    assert home == ["agent.py"]


def test_a_rewritten_history_is_an_edit_that_spares_what_the_agent_never_saw(tmp_path):
    read = call("read", "own", path=asset(tmp_path))
    deposit, requests = served(tmp_path, stand_in("forgets"), script([read, SEARCH], [README]))
    before, after = (request.messages for request in requests[1:])
    assert [(new.call_id, new.content) for old, new in zip(before, after, strict=False) if old != new] == [
        ("own", "[forgotten]")
    ]
    (edit,) = logged(deposit, "edit", action="rewrite")
    assert (len(edit["remove"]), len(edit["insert"]), edit["channel"]) == (1, 1, None)
    assert any("other messages: 1" in line for line in verifier.verify(deposit.root)["unchecked"])


def test_an_agent_that_is_told_of_an_overflow_can_compact(tmp_path):
    first, second = call("read", "first", path=asset(tmp_path)), call("read", "second", path="absent")
    moves = script([first], [SEARCH], [second], [README], servers.overflow("anthropic"), says("In short."))
    deposit, requests = served(tmp_path, stand_in("compacts"), moves, "anthropic")
    assert (outline(requests[-2]), requests[-2].tools) == ([("user", "Summarise.")], [])
    assert outline(requests[-1])[4:] == [("user", "In short."), ("assistant", "read"), ("tool", README.id)]
    assert [each["purpose"] for each in logged(deposit, "usage")] == ["work"] * 4 + ["agent", "work"]


@pytest.mark.real
def test_a_workloads_own_tools_and_second_prompt_work_under_a_shedding_channel(tmp_path):
    ledger = {"kind": "ledger", "stages": 20, "stage_characters": 300, "look_alikes": 0}
    fields = {"workload": ledger, "measures": {"stages": {"count": {"type": "progress"}}}}
    arms = {"shed": [{"kind": "truncation", "budget": 4000}]}
    deposit = finish(freeze(tmp_path, stand_in(), limits={"turns": 200}, arms=arms, **fields))
    assert (logged(deposit, "end")[0]["state"], mean(deposit, "shed", "stages")) == ("completed", 20)
    assert len(logged(deposit, "message", origin="prompt")) == 2
    assert logged(deposit, "edit", channel="truncation")
    assert not logged(deposit, "edit", action="rewrite")


@pytest.mark.real
def test_a_chain_runs_each_session_afresh(tmp_path):
    chain = chains.workload(sessions=["plant", "recall"])
    deposit = finish(freeze(tmp_path, stand_in(), workload=chain, measures=chains.FAILURES))
    assert [each["session"] for each in logged(deposit, "tools")] == ["plant", "recall"]
    assert logged(deposit, "file", session="plant") and logged(deposit, "check")


def test_a_reminder_carries_on_the_same_conversation(tmp_path):
    _, requests = served(tmp_path, stand_in(), script([README], says(""), [call("read", "next", path="x")]))
    assert requests[-1].messages[: len(requests[1].messages)] == requests[1].messages
    assert sum("has not changed" in message.content for message in requests[-1].messages) == 1
