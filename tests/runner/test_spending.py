"""Caps, charges and keys."""

import os
import signal
import threading
from functools import partial
from itertools import count

import pytest

import harness
from harness.session.messages import Call, Message
from harness.session.model import Usage
from harness.session.workspace import Workspace
from harness.workloads.decisions.workload import Lookup
from tests.runner.rig import (
    KEY,
    LOOKUP,
    ONE_ARM,
    always,
    calling,
    contents,
    exit_code,
    fork,
    script,
)
from tests.support.servers import PROFILES, Raw, bad_key, error, raw, says, serve

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def test_sixteen_jobs_and_a_kill_never_pass_the_cap(rig):
    """Each call costs the server almost all that was reserved, so a lost or late reservation would show."""
    cap, each, billed, calls = 4.0, (100 * 2 + 10_000 * 10) / 1e6, [], count(1)
    all_in_flight, killed = threading.Event(), threading.Event()

    def dear(messages, tools):
        billed.append(each)
        if (number := next(calls)) == 26:
            all_in_flight.set()
        if number > 10:
            killed.wait()
        return says("done", usage=Usage(input=100, output=10_000))

    rig.freeze({"max_output": 10_000}, **ONE_ARM | LOOKUP | {"repetitions": 36})
    with serve(dear, rig.wire) as server:
        runner = fork(partial(rig.run, server, jobs=16, max_usd=cap))
        reached = all_in_flight.wait(60)
        os.kill(runner, signal.SIGKILL)
        killed.set()
        assert reached and exit_code(runner) == -signal.SIGKILL
        for _ in range(2):
            rig.stopped(server, "could pass --max-usd", jobs=16, max_usd=cap)
            assert 0.9 * cap < sum(billed) <= rig.spent.usd <= cap
        deposit = rig.finish(server, jobs=16, max_usd=2 * cap)
    assert rig.states.count("interrupted") == 16
    assert deposit.results["flow"]["push"]["graded"] == 36
    assert len(billed) == 36 + 16


def test_a_cap_with_room_for_one_call_at_a_time_still_finishes(chat):
    with serve(always(says("done"))) as server:
        chat.freeze(**ONE_ARM | LOOKUP | {"repetitions": 8}).stopped(server, "--max-tokens", max_tokens=100)
        assert not server.requests
        chat.finish(server, jobs=8, max_tokens=12_000)
    assert chat.states == ["completed"] * 8


def test_a_reservation_covers_every_byte_sent(rig):
    text = "\N{GRINNING FACE}é" * 3000
    with serve(script(says(text, Call("", "list", "{}")), says("done")), rig.wire) as server:
        rig.freeze(**ONE_ARM).finish(server)
    reserved = [entry["tokens"] for entry in rig.journal if entry["type"] == "reserve"]
    for tokens, request in zip(reserved, server.probes + server.requests, strict=True):
        assert tokens >= int(request.headers["content-length"]) + 4096


def test_a_run_that_could_spend_without_limit_is_refused_before_it_connects(rig, monkeypatch):
    with serve(script(), rig.wire) as server:
        rig.freeze({"prices": None}, **ONE_ARM)
        assert f"provider: {PROFILES[rig.wire]['provider']}\nname: paid\nprices:" in rig.stopped(
            server, "prices", max_usd=5
        )
        monkeypatch.setattr("harness.models.endpoints.Address.loopback", False)
        rig.stopped(server, "needs a cap")
        for wrong in ({"max_usd": float("nan")}, {"max_usd": float("inf")}, {"max_tokens": 0}, {"jobs": 0}):
            with pytest.raises(harness.BadInput):
                rig.run(server, **wrong)
    assert not server.connections and not rig.out.exists()


def test_cached_tokens_are_charged_once_and_unknown_usage_in_full(rig):
    cached = calling("list", usage=Usage(input=600, cached=400, output=50))
    with serve(script(cached, says("done", usage=None)), rig.wire) as server:
        rig.freeze(**ONE_ARM).finish(server)
    known, unknown = rig.events("usage")
    assert (known["input"], known["cached"], known["tokens"]) == (600, 400, 1050)
    assert known["usd"] == pytest.approx(0.0012 + 0.0002 + 0.0005)
    reserved = rig.journal[-2]
    assert unknown["unknown"] and (unknown["tokens"], unknown["usd"]) == (reserved["tokens"], reserved["usd"])


TIERED = {"input": 2, "output": 10, "tiers": [{"above": 1000, "input": 4, "cached": 1, "output": 15}]}


@pytest.mark.parametrize(
    ("prices", "usage", "millionths"),
    [
        (TIERED, Usage(600, 400, 0, 10), 2000 + 100),
        (TIERED, Usage(601, 400, 0, 10), 2404 + 400 + 150),
        (TIERED, Usage(0, 0, 2000, 10), 10_000 + 150),
        ({"input": 2, "output": 10}, Usage(0, 0, 1000, 10), 2500 + 100),
        ({"input": 2, "output": 10, "cache_write": 2}, Usage(0, 0, 1000, 10), 2000 + 100),
    ],
    ids=["at a tier", "past it", "a write past it", "a write with no price", "a write with a price"],
)
def test_tiers_and_cache_writes_are_priced(rig, prices, usage, millionths):
    with serve(always(says("done", usage=usage)), rig.wire) as server:
        rig.freeze({"prices": prices}, **ONE_ARM | LOOKUP).finish(server)
    assert rig.events("usage")[0]["usd"] == pytest.approx(millionths / 1e6)
    assert rig.journal[-2]["usd"] >= rig.journal[-1]["usd"]


def test_reasoning_that_shows_only_in_the_total_cannot_pass_the_cap(chat):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 3110}
    answer = raw(
        200, {"choices": [{"message": {"content": "done"}, "finish_reason": "stop"}], "usage": usage}
    )
    with serve(always(answer)) as server:
        chat.freeze(**ONE_ARM | LOOKUP | {"repetitions": 30}).stopped(server, "--max-usd", max_usd=0.2)
    assert 0.1 < len(server.requests) * (100 * 2 + 3010 * 10) / 1e6 <= chat.spent.usd <= 0.2


def test_a_reservation_is_on_the_disk_before_its_call_is_sent(chat, monkeypatch):
    synced = {}
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.update({os.fstat(file).st_ino: os.fstat(file).st_size})
    )

    def checks(messages, tools):
        journal = chat.deposit.spend_journal.stat()
        assert chat.journal[-1]["type"] == "reserve" and synced[journal.st_ino] == journal.st_size
        return says("done")

    with serve(checks) as server:
        chat.freeze({"prices": None}, **ONE_ARM).finish(server)


def test_a_side_call_is_metered(chat, monkeypatch):
    def play(self, cell):
        with cell.session("question", Workspace({})) as session:
            session.side_call("summary", [session.add(Message("user", "Sum up."), "side", aside=True)])

    monkeypatch.setattr(Lookup, "play", play)
    with serve(always(says("done"))) as server:
        chat.freeze(**ONE_ARM | LOOKUP).finish(server)
    assert chat.events("usage", purpose="summary", tokens=15) and chat.spent.tokens == 3 * 15


def test_five_repetitions_are_five_calls(rig):
    workload = LOOKUP["workload"] | {"corpus": {"seed": "one question", "services": 1, "decisions": 1}}
    with serve(always(says("done")), rig.wire) as server:
        rig.freeze(arms={"bare": "bare"}, claims={}, families={}, repetitions=5, workload=workload)
        rig.finish(server)
    assert len(server.requests) == 5
    assert all(request.body == server.requests[0].body for request in server.requests)


def test_the_probe_warns_before_any_cell_and_is_charged(rig, cli):
    with serve(lambda *_: says("I have no tools."), rig.wire, probes=False) as server:
        outcome = cli(*rig.freeze(**ONE_ARM).command(server))
        rig.finish(server)
    assert outcome.code == 0
    assert outcome.err.index("may be dropping tools") < outcome.err.index("0/1 cells, 15 tokens, $0.0001")
    assert "1/1 cells, 30 tokens" in outcome.err
    assert [(entry["cell"], entry["tokens"]) for entry in rig.journal[1::2]] == [(None, 15), ("push-r01", 15)]


def test_an_echoed_key_is_kept_nowhere(rig, cli):
    echoes = (
        bad_key(rig.wire, KEY),
        error(rig.wire, 400, f"What is {KEY}?"),
        Raw(200, {}, KEY.encode()),
        says(
            KEY,
            Call(KEY, KEY, KEY),
            Call("", "write", f'{{"path": "{KEY}", "content": "{KEY}"}}'),
            served=KEY,
        ),
    )
    with serve(script(*echoes), rig.wire) as server:
        outcomes = [cli(*rig.freeze(**ONE_ARM, attempts=3).command(server)) for _ in range(2)]
        rig.finish(server)
    assert [outcome.code for outcome in outcomes] == [1, 0]
    assert KEY in str(server.requests[0].headers) and "[key]" in outcomes[0].err
    assert rig.events("file", path="[key]", content="[key]")
    assert KEY not in str(outcomes) + str(contents(rig.out))


def test_an_unforeseen_error_does_not_quote_the_server(chat, monkeypatch):
    def breaks(message):
        if message.content == "[key]":
            raise ValueError(KEY)
        return message

    monkeypatch.setattr("harness.models.client.without_inline_reasoning", breaks)
    with serve(always(says(KEY))) as server:
        chat.freeze(**ONE_ARM).finish(server)
    assert "ValueError in breaks" in chat.events("fault")[0]["detail"]
    assert KEY not in str(chat.notes) + str(contents(chat.out))


def test_a_protocol_chooses_no_host_and_no_variable(rig, monkeypatch):
    monkeypatch.setenv("SECRET", "another-secret")
    with serve(always(says("done")), rig.wire) as server, serve(script(), rig.wire) as theirs:
        wishes = {"base_url": theirs.url, "key_env": "SECRET"}
        for field, value in wishes.items():
            with pytest.raises(harness.BadInput, match=field):
                rig.freeze({field: value})
        rig.freeze({"name": "${SECRET}", "extra_body": wishes}, **ONE_ARM).finish(server)
    assert not theirs.connections
    assert server.requests and "another-secret" not in str(server.requests)
