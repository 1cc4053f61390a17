"""Every end state, and what each does to the cell and to the run."""

import sys
from functools import partial
from itertools import count

import pytest

from harness.runner import attempt, budget
from harness.session.endings import Ended
from harness.session.model import Usage
from harness.workloads.decisions.workload import Lookup
from harness.workloads.files import Files
from tests.runner.rig import LOOKUP, ONE_ARM, always, calling, reference, script
from tests.support.servers import (
    bad_key,
    error,
    overflow,
    quota,
    rate_limit,
    says,
    serve,
    server_error,
)


@pytest.fixture
def clock(monkeypatch):
    """Time passes only in waits, which take none, and where a test adds to `clock`."""
    passed = []
    monkeypatch.setattr("harness.runner.executor.play", partial(attempt.play, clock=lambda: sum(passed)))
    monkeypatch.setattr(budget.AttemptBudget, "wait", lambda _, seconds, why="": passed.append(seconds))
    return passed


FAILURES = {
    "gave_up": (says("I cannot."), {}, 1),
    "no_progress": (says(""), {}, 4),
    "turn_limit": (calling("list"), {"turns": 2}, 2),
    "token_limit": (calling("list"), {"tokens": 40}, 3),
    "truncated": (says("", stop="length", usage=Usage(input=9, output=16, reasoning=16)), {}, 1),
    "malformed": (calling("read", '{}""'), {}, 3),
    "refused": (says("No.", stop="refusal"), {}, 1),
}


@pytest.mark.parametrize("state", FAILURES)
def test_a_workers_failure_is_graded_and_never_tried_again(rig, state):
    reply, limits, calls = FAILURES[state]
    with serve(always(reply), rig.wire) as server:
        deposit = rig.freeze(limits=limits, **ONE_ARM).finish(server)
    assert rig.states == [state]
    assert deposit.results["summaries"]["push"]["tokens"]["mean"] == calls * reply.usage.tokens
    assert len(rig.events("message", origin="reminder")) == (3 if state == "no_progress" else 0)


def test_an_overflow_is_graded_and_free(rig):
    with serve(always(overflow(rig.wire)), rig.wire) as server:
        rig.freeze(**ONE_ARM).finish(server)
    assert rig.states == ["overflow"] and rig.events("fault")[0]["tokens"] == 0


def test_replies_count_against_a_cells_time_and_waits_do_not(rig, clock):
    calls = count()

    def slow(messages, tools):
        if next(calls) % 2 == 0:
            return rate_limit(rig.wire, retry_after=100)
        clock.append(4)
        return calling("list")

    with serve(script(then=slow), rig.wire) as server:
        rig.freeze({"retries": 1}, {"seconds": 10}, **ONE_ARM).finish(server)
    assert rig.states == ["time_limit"]
    assert clock == [100, 4] * 3


def test_retries_are_charged_and_replayed(rig, clock):
    faults = server_error(rig.wire), rate_limit(rig.wire), calling("list"), server_error(rig.wire)
    with serve(script(*faults), rig.wire) as server:
        rig.freeze({"retries": 2, "stream": True}, **ONE_ARM).finish(server)
    assert len(rig.states) == 1
    charged = [(event["kind"], event["tokens"] > 4096) for event in rig.events("fault")]
    assert charged == [("transient", True), ("rate_limit", False), ("transient", True)]


def test_rate_limits_do_not_use_up_the_retries_of_an_outage(chat, clock):
    faults = [rate_limit("openai", retry_after=1)] * 4 + [server_error("openai")] * 4
    with serve(script(*faults)) as server:
        chat.freeze({"retries": 4}, **ONE_ARM | LOOKUP).finish(server)
    assert chat.states == ["completed"]
    assert clock == pytest.approx([1, 1, 1, 1, 0.5, 2, 8, 32], abs=0.5)


STOPS = {
    "86,400 seconds .HTTP 429": lambda wire: rate_limit(wire, 86400),
    "86,400 seconds .HTTP 500": lambda wire: error(wire, 500, "Down.", headers={"retry-after": 86400}),
    "quota is spent": quota,
    "refused the key": bad_key,
}


@pytest.mark.parametrize("reason", STOPS)
def test_what_will_not_clear_stops_the_run_and_uses_no_attempt(rig, reason):
    with serve(script(*[STOPS[reason](rig.wire)] * 2), rig.wire) as server:
        rig.freeze({"retries": 4}, **ONE_ARM | LOOKUP | {"repetitions": 2}, attempts=1)
        for asked in (1, 2):
            rig.stopped(server, reason)
            assert len(server.requests) == asked
        rig.finish(server)
    assert rig.states == ["stopped", "stopped", "completed", "completed"]


def test_a_rate_limit_that_lasts_stops_the_run(rig):
    with serve(script(*[rate_limit(rig.wire)] * 4), rig.wire) as server:
        rig.freeze({"retries": 2}, **ONE_ARM | LOOKUP, attempts=1).stopped(server, "did not clear")
        rig.finish(server)
    assert rig.states == ["stopped", "completed"]


def test_a_cell_that_fails_once_keeps_both_attempts(rig):
    with serve(script(*[server_error(rig.wire)] * 2), rig.wire) as server:
        deposit = rig.freeze(**ONE_ARM | LOOKUP).finish(server)
    assert deposit.results["flow"]["push"]["states"] == {"provider_error": 1, "completed": 1}
    assert (deposit.data / "attempts/push-r01.1/events.jsonl").exists()


def test_lost_cells_stay_in_the_denominator(rig, cli):
    failures = count()

    def fails_for_bare(messages, tools):
        bare = not any(tool.name.startswith("memory") for tool in tools)
        return server_error(rig.wire) if bare and next(failures) < 8 else reference(messages, tools)

    with serve(script(then=fails_for_bare), rig.wire) as server:
        outcome = cli(*rig.freeze(repetitions=3).command(server))
        results = rig.finish(server).results
    assert [results["flow"]["bare"][key] for key in ("planned", "launched", "graded", "lost")] == [3, 3, 1, 2]
    assert ["bare", "3", "3", "1", "2"] in [line.split()[:5] for line in outcome.out.splitlines()]
    assert "missing_cells" in next(c for c in results["claims"] if c["id"] == "push-helps")["flags"]
    assert "bare-r01 is lost to provider_error" in outcome.err


@pytest.mark.parametrize(
    ("cause", "state"), [(FileNotFoundError(2, "Gone"), "tool_error"), (KeyError(), "crashed")]
)
def test_a_dead_tool_stops_paid_calls(chat, monkeypatch, cause, state):
    def dead(*_):
        raise cause

    with serve(script(*[calling("list")] * 5, then=lambda *_: says("done"))) as server:
        chat.freeze(**ONE_ARM | {"repetitions": 7}, attempts=1)
        monkeypatch.setattr(Files, "_existing", dead)
        chat.stopped(server, "5 cells in a row were lost")
        assert len(server.requests) == 5
        chat.finish(server)
    assert chat.states == [state] * 5 + ["gave_up"] * 2


@pytest.mark.parametrize(("state", "attempts"), [("rule_broken", 1), ("grader_error", 2)])
def test_a_workload_can_name_its_own_ending(rehearsal, monkeypatch, state, attempts):
    def play(self, cell):
        raise Ended(state)

    monkeypatch.setattr(Lookup, "play", play)
    rehearsal.freeze(**ONE_ARM | LOOKUP).finish()
    assert rehearsal.states == [state] * attempts


def test_a_change_of_served_model_is_flagged_across_runs(rig, cli):
    replies = says("a", served="v1"), says("b", served=""), quota(rig.wire), says("c", served="v2")
    with serve(script(*replies), rig.wire) as server:
        rig.freeze(**ONE_ARM | LOOKUP | {"repetitions": 3}).stopped(server, "quota")
        assert "served model" not in str(rig.notes) + cli("status", rig.out).out
        rig.finish(server)
    assert "The served model changed: v2 answered, after v1" in rig.notes
    assert "served model changed during the study: v1, then v2" in cli("status", rig.out).out


def test_progress_that_cannot_be_printed_stops_nothing(chat, cli, monkeypatch):
    def broken(_):
        raise BrokenPipeError

    with serve(script()) as server, monkeypatch.context() as patch:
        patch.setattr(sys.stderr, "write", broken)
        assert cli(*chat.freeze(**ONE_ARM | LOOKUP).command(server)).code == 0
    assert chat.deposit.finished
