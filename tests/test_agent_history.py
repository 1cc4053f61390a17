"""However an agent rewrites its history, the model is sent that history, with only the harness's own additions."""

import random
import shutil
from itertools import count

import pytest

from harness.agents.outside.history import History
from harness.models.wires.base import results_first
from harness.session.messages import Call, Message
from tests.support.sessions import Bench
from tests.support.wires import check_calls
from tests.verifier.forger import Forger, assert_names


def take_turn(session, history, draws, number):
    """A turn as the agent has it. The context may also get a call that was kept from it, and a notice."""
    own, kept = Call(f"own{number}", "read", "{}"), Call(f"kept{number}", "memory_read", "{}")
    calls = draws.choice([(own,), (own, kept), (kept, own)])
    turn = [Message("assistant", "", (own,)), Message("tool", draws.choice("ab"), call_id=own.id)]
    seen = history.saw(turn[0], session.add(Message("assistant", "", calls), "model"))
    for call in calls:
        if call is own:
            history.saw(turn[1], session.add(turn[1], "tool"))
        else:
            seen.logged.append(session.add(Message("tool", "kept", call_id=kept.id), "tool"))
    if draws.random() < 0.3:
        session.notice("kept")
    return turn


def rewrite(turns, draws, number):
    start = draws.randrange(len(turns))
    stop = draws.randint(start, len(turns))
    match draws.choice(["summary", "drop", "shorten", "move", "nothing"]):
        case "summary":
            turns[start:stop] = [[Message("user", draws.choice(["summary", f"summary {number}"]))]]
        case "drop":
            del turns[start:stop]
        case "shorten" if len(turns[start]) == 2:
            turns[start][1] = Message("tool", f"short {number}", call_id=turns[start][1].call_id)
        case "move":
            turns.insert(stop, turns.pop(start))


@pytest.mark.parametrize("seed", range(4))
def test_the_context_follows_any_rewrite(seed):
    draws, numbers = random.Random(seed), count()
    for _ in range(60):
        session = Bench().session
        history, turns = History(session), []
        for _ in range(10):
            turns.append(take_turn(session, history, draws, next(numbers)))
            for _ in range(draws.randint(1, 2)):
                if turns:
                    rewrite(turns, draws, next(numbers))
            history.follow(sent := [message for turn in turns for message in turn])
            context = [said.message for said in session.context]
            check_calls(results_first(context))
            theirs = [m for m in context if m.content != "kept"]
            assert [(m.content, m.call_id, [c.id for c in m.calls if c.name == "read"]) for m in theirs] == [
                (m.content, m.call_id, [c.id for c in m.calls]) for m in sent
            ]


@pytest.mark.parametrize(
    "deed",
    [
        {"type": "tools", "tools": []},
        {"type": "edit", "channel": None, "action": "rewrite", "remove": [], "insert": [], "at": 0},
        {"origin": "agent"},
    ],
)
def test_only_an_arm_with_an_outside_agent_may_log_its_deeds(small_deposit, tmp_path, deed):
    forger = Forger(shutil.copytree(small_deposit, tmp_path / "forged"))
    cell, message = forger.event(origin="tool")
    if "type" in deed:
        forger.folder(cell)["events.jsonl"].insert(-1, deed | {"session": message["session"]})
    else:
        message |= deed
    assert_names(forger.verify(), cell["id"], "only an outside agent may")
