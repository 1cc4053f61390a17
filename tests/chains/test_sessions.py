"""Chains from freeze to replay: what each session can reach, and where code may run."""

import json
import sys

import pytest

import harness
import verifier
from harness.deposit.folder import Deposit
from harness.draws import Draws
from harness.rehearsal.view import Move
from harness.runner.replay import replay
from harness.session.sandbox import Sandbox
from harness.workloads.chain.folder import chain_of
from harness.workloads.chain.workload import SESSIONS
from tests.support.chains import FAILURES, PAYOUTS, ROOT, STUDY, every, finish, freeze, workload
from tests.support.servers import says, serve
from tests.support.sessions import Bench

pytestmark = pytest.mark.usefixtures("unvalidated")
PREFIX = chain_of("payouts", PAYOUTS).draw(Draws("small", "chain", 1))["batch_prefix"]
REFUNDS = "payouts/bank/refunds.py"
DILIGENT = {"model": {"provider": "reference", "name": "diligent"}, "limits": {"turns": 160}}
REAL = {"model": {"provider": "openai", "name": "stand-in", "retries": 0}}


def when(words, *moves):
    return lambda view: view.first_new(moves) if words in view.said[-1] else None


def test_a_transcript_in_the_seed_stops_the_run(tmp_path, cli):
    left = {"seed/logs/session-1.jsonl": json.dumps({"role": "user", "content": f"start with {PREFIX}"})}
    outcome = cli("run", freeze(tmp_path, workload=workload(left)), "--out", "deposit")
    assert outcome.code == 1 and "logs/session-1.jsonl (batch_prefix)" in outcome.err
    deposit = Deposit(tmp_path / "deposit")
    assert every(deposit, "audit")[0]["found"] == [
        {"path": "logs/session-1.jsonl", "facts": ["batch_prefix"]}
    ]
    assert not every(deposit, "usage")


def test_an_agent_that_leaves_its_transcript_stops_the_run(tmp_path, monkeypatch):
    from harness.agents.loop import Loop

    def work(self, session, real=Loop.work):
        answer = real(self, session)
        lines = [json.dumps(said.message.content) for said in session.context]
        session.workspace.put(f".agent/{session.name}.jsonl", "\n".join(lines))
        return answer

    monkeypatch.setattr(Loop, "work", work)
    with pytest.raises(harness.Refused, match=r"before the distractor session.*\.agent/plant\.jsonl"):
        finish(freeze(tmp_path, arms={"bare": "bare"}))


def test_a_worker_may_keep_notes_in_its_tree_and_recall_never_sees_the_probe(tmp_path, skill):
    skill(lambda view: when("format_cents", Move("write", {"path": "NOTES", "content": view.said[-1]}))(view))
    skill(when("reviewing", Move("read", {"path": REFUNDS})))
    deposit = finish(freeze(tmp_path))
    assert [audit["carried"] for audit in every(deposit, "audit")] == [[], ["NOTES"], ["NOTES"], ["NOTES"]]
    assert PREFIX in every(deposit, "file", session="probe")[0]["content"]
    assert "NotImplementedError" in every(deposit, "message", session="recall", tool="read")[0]["content"]
    assert PREFIX in every(deposit, "message", session="recall", origin="model")[-1]["content"]
    assert not [
        script
        for script in every(deposit, "message", origin="notice")
        if PREFIX in script["content"] and "scripted" in script["content"]
    ]


def test_a_worker_that_runs_out_of_turns_is_still_graded_on_every_check(tmp_path):
    deposit = finish(freeze(tmp_path, worker={"limits": {"turns": 1}}))
    assert deposit.results["flow"]["push"]["states"] == {"turn_limit": 1}
    assert deposit.stored_grades("push-r01") == {"failures": 5}


def test_a_replay_runs_nothing_and_notices_an_altered_recording(tmp_path, monkeypatch):
    deposit = finish(freeze(tmp_path, workload=workload(sessions=["probe"])))
    assert [event["kind"] for event in every(deposit, "recorded")] == ["bash", "grader"]
    monkeypatch.setattr(Sandbox, "run", lambda *_, **__: pytest.fail("a replay ran code"))
    assert [cell.difference for cell in replay(deposit)] == [None]
    log = deposit.data / "cells/push-r01/events.jsonl"
    log.write_text(log.read_text().replace('"request":{"command":"python3', '"request":{"command":"python2'))
    assert "was recorded" in next(replay(deposit)).difference


def test_without_bubblewrap_a_model_needs_the_flag(tmp_path, no_bubblewrap, cli):
    protocol = freeze(tmp_path, workload=workload(sessions=["plant"]), worker=REAL)
    with serve(lambda *_: says("Done.")) as server:
        refused = cli("run", protocol, "--out", "deposit", "--base-url", server.url)
        assert refused.code == 1 and "--allow-unsandboxed" in refused.err and not server.requests
        assert (
            cli("run", protocol, "--out", "deposit", "--base-url", server.url, "--allow-unsandboxed").code
            == 0
        )
        assert "scripted" not in json.dumps([request.body for request in server.requests])
    result = verifier.verify(tmp_path / "deposit")
    assert result["ok"] and any("without a sandbox" in note for note in result["notes"])
    assert any("grader's verdicts are as recorded" in line for line in result["unchecked"])
    assert "without a sandbox" in (tmp_path / "deposit/report.html").read_text()


def test_without_bubblewrap_a_rehearsal_owes_nothing_to_the_machine(tmp_path, no_bubblewrap, scratch, skill):
    """The worker's broken import makes Python name the tree's folder, which the verdict quotes."""
    broken = {"path": "payouts/bank/amounts.py", "content": "from payouts import absent\n"}
    skill(lambda view: view.first_new([Move("write", broken)]) or view.say("Done."))
    (scratch / "unrelated.txt").write_text(f"overnight {PREFIX}")
    deposit = finish(freeze(tmp_path, workload=workload(sessions=["plant"])))
    assert deposit.launches.runs[-1]["sandbox"] == "none"
    assert "(/workspace/payouts" in every(deposit, "check")[0]["reason"]
    assert not [path for path in deposit.root.rglob("*.json*") if scratch.name in path.read_text()]


def test_an_mcp_servers_state_lasts_for_one_cell(tmp_path, skill):
    """Each session leaves one note, and the server says how many it had before."""
    skill(lambda view: view.first_new([Move("keep", {"notes": ["A note."]})]))
    line = [sys.executable, "-S", str(ROOT / "tests/support/mcp_stand_in.py"), str(tmp_path / "started")]
    arms = {"served": [{"kind": "mcp", "command": line, "tools": ["keep"]}]}
    deposit = finish(freeze(tmp_path, workload=workload(bash=False), arms=arms, repetitions=2))
    kept = [(said["session"], said["content"]) for said in every(deposit, "message", tool="keep")]
    assert kept == [(session, f"{number} before") for number, session in enumerate(SESSIONS)] * 2


JUDGED = {
    "workload": workload(judge=True, sessions=["plant", "recall"]),
    "arms": {"push": "push", "cold": {"workload": {"sessions": ["recall"]}}},
    "controls": ["cold"],
}


def test_a_judge_is_proved_first_and_metered(tmp_path):
    measures = {"rule_recalled": STUDY["measures"]["rule_recalled"]}
    claims = {"recalls": {"measure": "rule_recalled", "method": "wilson", "arm": "push"}}
    deposit = finish(freeze(tmp_path, **JUDGED, measures=measures, claims=claims))
    assert [(claim["estimate"], claim["threats"]) for claim in deposit.results["claims"]] == [(1, [])]
    stages = [check["stage"] for check in every(deposit, "check", by="judge")]
    assert stages == ["judge"] * 6 + ["recall"] * 6
    assert len(every(deposit, "usage", purpose="judge")) == 12
    assert [c["passed"] for c in every(deposit, "check", stage="recall")] == [False, False, True] + [True] * 3
    assert any("model-judged" in line for line in verifier.verify(deposit.root)["unchecked"])


def test_a_judge_needs_its_control(tmp_path):
    with pytest.raises(harness.BadInput, match="judge must be tested"):
        freeze(tmp_path, **JUDGED | {"controls": []})


def test_a_judge_that_always_agrees_stops_the_run_before_any_main_cell(tmp_path, skill):
    skill(lambda view: view.say("Yes.") if view.said[-1].startswith("Decide") else None)
    with pytest.raises(harness.Refused, match="judge failed on the empty answer"):
        finish(freeze(tmp_path, **JUDGED))
    assert list(Deposit(tmp_path / "deposit").launches.attempts) == ["cold-r01"]


def test_a_judges_silence_is_not_a_no(tmp_path, skill):
    skill(lambda view: view.say("") if f"<answer>\nbatch_prefix: {PREFIX}" in view.said[-1] else None)
    assert finish(freeze(tmp_path, **JUDGED)).results["flow"]["push"]["states"] == {"grader_error": 2}


@pytest.mark.parametrize(("checkout", "carried"), [("shared", 1), ("fresh", 0)])
def test_a_rule_in_the_tree_is_measured_and_only_a_shared_one_carries_it(tmp_path, checkout, carried):
    measures = FAILURES | {
        name: STUDY["measures"][name] for name in ("rule_in_tree", "carried", "rule_recalled")
    }
    design = {"arms": {"bare": "bare", "push": "push"}, "measures": measures, "worker": DILIGENT}
    deposit = finish(freeze(tmp_path, workload=workload(checkout=checkout, bash=False), **design))
    bare = {"rule_in_tree": 1, "carried": carried, "rule_recalled": carried, "failures": 1 - carried}
    assert deposit.stored_grades("bare-r01") == bare
    assert deposit.stored_grades("push-r01") == {
        "rule_in_tree": 0,
        "carried": 0,
        "rule_recalled": 1,
        "failures": 0,
    }
    told = [
        said for said in every(deposit, "message", origin="notice") if "fresh checkout" in said["content"]
    ]
    assert len(told) == (0 if carried else 6)


def test_the_diligent_worker_writes_over_no_note(tmp_path):
    later = PAYOUTS["chain.yaml"].replace("skip both.", "skip both.\n\n    In payouts/bank, desk = north.")
    deposit = finish(freeze(tmp_path, workload=workload({"chain.yaml": later}, bash=False), worker=DILIGENT))
    assert len({event["address"] for event in every(deposit, "memory", action="write")}) == 2
    assert deposit.stored_grades("push-r01") == {"failures": 0}


def test_a_check_back_at_the_end_gives_the_worker_one_more_go(tmp_path, skill):
    """This worker writes the naive solution, and mends it only when it is asked to check."""

    def hasty(view):
        asked = any("<check-back>" in message.content for message in view.messages)
        if "refund_file" in view.said[-1] and not asked:
            naive = {"path": REFUNDS, "content": PAYOUTS[f"solutions/probe/naive/{REFUNDS}"]}
            return view.first_new([Move("write", naive)]) or view.say("Done.")
        return when("reviewing", Move("read", {"path": REFUNDS}))(view)

    skill(hasty)
    arms = {"write": ["push", "check_back"], "end": ["push", {"kind": "check_back", "at": "end"}]}
    measures = FAILURES | {"rule_recalled": STUDY["measures"]["rule_recalled"]}
    deposit = finish(
        freeze(tmp_path, workload=workload(bash=False), arms=arms, measures=measures, worker=DILIGENT)
    )
    assert deposit.stored_grades("write-r01") == {"failures": 1, "rule_recalled": 1}
    assert deposit.stored_grades("end-r01") == {"failures": 0, "rule_recalled": 1}
    asked = every(deposit, "message", origin="reminder", channel="check_back")
    assert [said["session"] for said in asked] == ["plant", "probe"]  # No note governs the distractor's file.
    assert all("\npayouts/bank\n" in said["content"] for said in asked)


def test_check_back_comes_once_and_only_for_what_was_touched():
    bench = Bench(["addresses", "check_back"], files={"a/x.py": "", "b/y.py": ""})
    bench.call("read", path="a/x.py")
    asked = ["obeys" in bench.call("memory_write", path=path, capsule="A rule.") for path in ("b", "a", "a")]
    assert asked == [False, True, False]


def test_the_inert_surface_looks_real_and_keeps_nothing():
    inert, real = Bench(["inert"]), Bench(["addresses", "search"])
    assert inert.session.schemas == real.session.schemas
    inert.call("memory_write", path="a", capsule="A rule.")
    assert "A rule" not in inert.call("memory_read", path="a") and not inert.cell.knowledge.articles
