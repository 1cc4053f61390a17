"""A kill, a signal or a full disk at any moment: the same command carries on."""

import os
import random
import shutil
import signal
import sys
import threading
from functools import partial
from itertools import count

import pytest

import harness
import verifier
from harness.cli import main
from harness.deposit.event_log import GRADED
from harness.models.transport import Transport
from tests.runner.rig import (
    LOOKUP,
    ONE_ARM,
    contents,
    die,
    disk_steps,
    exit_code,
    fills_up,
    findings,
    fork,
    reference,
    script,
)
from tests.support.servers import rate_limit, serve

HANDLE = signal.signal
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def killed_at(rig, server, stage, steps, jobs):
    """Run, and die at a given step of one stage of the work."""
    seen, post = count(), Transport.post

    def due(now):
        return now == stage and next(seen) == steps

    def stage_of(path):
        if not rig.deposit.begun:
            return "start"
        if path.suffix == ".jsonl":
            return "log"
        return "seal" if path.parent.parent.name == "attempts" or path.name[-1].isdigit() else "finish"

    def posted(self, *arguments):
        response = post(self, *arguments)
        return die() if due("call") else response

    Transport.post = posted
    with disk_steps(lambda path: due(stage_of(path)), die):
        rig.run(server, jobs=jobs)


def test_twenty_kills_change_no_claim(rig):
    draws = random.Random(rig.wire)
    middle = [("call", 8), ("log", 30), ("seal", 6)] * 4
    moments = [("start", 14)] * 4 + draws.sample(middle, len(middle)) + [("finish", 10)] * 4
    with serve(script(), rig.wire) as server:
        undisturbed = rig.freeze(repetitions=6).run(server, out=rig.folder / "undisturbed")
        server.requests.clear()
        sealed = {}
        for stage, most in moments:
            kill = partial(killed_at, rig, server, stage, draws.randrange(most), draws.choice([1, 1, 3]))
            assert exit_code(fork(kill)) == -signal.SIGKILL, stage
            now = contents(rig.out / "data/cells")
            assert now.items() >= sealed.items()
            sealed = now
        deposit = rig.finish(server)
    assert findings(deposit) == findings(undisturbed)
    assert sum(state in GRADED for state in rig.states) == len(deposit.cells)
    assert set(rig.states) - GRADED == {"interrupted"}
    assert sum(entry["type"] == "reserve" for entry in rig.journal) >= len(server.requests)
    assert rig.spent.tokens > sum(event["tokens"] for event in rig.events("usage"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_run_whose_call_hangs(rig, number, cli, monkeypatch):
    monkeypatch.setattr("harness.runner.dispatch.GRACE_SECONDS", 0.05)
    calls, hanging, over = count(), threading.Event(), threading.Event()

    def hangs_once(messages, tools):
        if next(calls) == 2:
            hanging.set()
            over.wait()
        return reference(messages, tools)

    def command():
        signal.signal = HANDLE  # The `cli` fixture has taken it away.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.argv = ["harness", *map(str, rig.command(server))]
        sys.stderr = (rig.folder / "log").open("w")
        main()

    with serve(script(then=hangs_once), rig.wire) as server:
        rig.freeze(**ONE_ARM | LOOKUP | {"repetitions": 4})
        runner = fork(command)
        try:
            assert hanging.wait(60)
            status, second = cli("status", rig.out), cli(*rig.command(server))
        finally:
            os.kill(runner, number)
            code = exit_code(runner)
            over.set()
        assert code == 1
        assert "interrupted. The same command carries on" in (rig.folder / "log").read_text()
        assert status.code == 0 and "not finished" in status.out and "2 completed, 1 open" in status.out
        assert second.code == 1 and "another runner" in second.err
        unsettled = rig.journal[-1]
        rig.finish(server)
    assert rig.states == ["completed", "completed", "interrupted", "completed", "completed"]
    assert rig.spent.tokens == unsettled["tokens"] + sum(e["tokens"] for e in rig.events("usage")) + 15 * len(
        server.probes
    )
    assert len(server.requests) == 5


def test_ctrl_c_cuts_a_wait_short_and_seals_the_attempt(chat):
    def interrupts(messages, tools):
        os.kill(runner, signal.SIGINT)
        return rate_limit("openai", retry_after=100)

    def run():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            chat.run(server)

    chat.freeze({"retries": 1}, **ONE_ARM)
    with serve(script(then=interrupts)) as server:
        runner = fork(run)
        assert exit_code(runner) == 0
    assert chat.states == ["interrupted"] and chat.spent.tokens == 15 * len(server.probes)


@pytest.fixture
def small_report(monkeypatch):
    drawn = {"report.html": b"<p>A report", "figures/one.svg": b"<svg/>"}
    monkeypatch.setattr("harness.runner.finishing._rendered", lambda _: drawn)


def at_every_step(rig, run, expected, for_good):
    """Fill the disk for good at each step in turn, or for a moment at every fifth.

    Carry on without a report, so that nothing overwrites a torn one.
    """
    step = 0
    shutil.rmtree(rig.out, ignore_errors=True)
    while fills_up(partial(run, report=True), step, for_good=for_good):
        assert findings(run()) == expected, step
        assert verifier.verify(rig.out)["problems"] == [], step
        assert set(rig.states) <= {"completed", "interrupted"}, step
        shutil.rmtree(rig.out)
        step += 1 if for_good else 5
    return step


@pytest.mark.parametrize("for_good", [True, False])
def test_a_disk_that_fills_during_a_run(chat, small_report, for_good):
    with serve(script()) as server:
        run = partial(chat.freeze(**ONE_ARM | LOOKUP).run, server)
        assert at_every_step(chat, run, findings(run()), for_good) > 40


def test_a_disk_that_fills_at_any_step_of_carrying_on_from_a_deposit(rehearsal, small_report):
    earlier = rehearsal.freeze(**ONE_ARM | LOOKUP).run(out=rehearsal.folder / "earlier")
    before = contents(earlier.root)
    rehearsal.protocol.write_text(rehearsal.protocol.read_text().replace("A small study", "A new title"))
    harness.amend(rehearsal.protocol, "A better title", out=earlier.root)
    run = partial(rehearsal.run, carry_on_from=earlier.root)
    assert at_every_step(rehearsal, run, findings(earlier), for_good=True) > 40
    assert rehearsal.deposit.launches.runs[-1]["supersedes"] == earlier.digest
    assert contents(earlier.root) == before


def test_a_settlement_that_a_power_cut_lost_is_recovered_from_its_event(rehearsal):
    """The event log can reach the disk just before the journal's last line does."""
    rehearsal.freeze()
    rehearsal.stopped(None, "--max-tokens", max_tokens=13_000)
    deposit = rehearsal.deposit
    true_spend, events = rehearsal.spent, deposit.folder(deposit.launches.every()[-1]) / "events.jsonl"
    assert rehearsal.journal[-1]["type"] == "settle"
    for log in (deposit.spend_journal, deposit.launch_log, events):
        log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:-1]))
    assert rehearsal.spent.tokens > true_spend.tokens
    rehearsal.finish()
    assert [line["type"] for line in rehearsal.journal].count("settle") == len(rehearsal.journal) / 2
