"""Each scorer's wire format, and what becomes of one that misbehaves."""

import fcntl
import itertools
import math
import socket
import sys
import time

import numpy as np
import pytest

from harness.errors import Refused
from harness.memory.relevance.questions import questions
from harness.protocol.parts import build
from harness.session.scorer import Scorer, Scoring

ASKED = questions({"a": "About apples", "b": "About boats"})
LOGPROBS, DECISIONS = {"kind": "logprobs", "model": "m"}, {"kind": "decisions"}
KEY = "sk-a-secret-0123456789"


def ask(spec, seconds=30):
    return build("scorer", spec).ask("the state", ASKED, seconds)


def completion(top, shape):
    listed = [{"token": token, "logprob": logprob} for token, logprob in top.items()]
    logprobs = {"top_logprobs": [top]} if shape == "openai" else {"content": [{"top_logprobs": listed}]}
    return {"choices": [{"text": next(iter(top)), "logprobs": logprobs}], "usage": {"total_tokens": 7}}


@pytest.mark.parametrize("shape", ["openai", "llama.cpp"])
@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ({"Yes": math.log(0.6), "No": math.log(0.2)}, 0.75),
        ({" no": math.log(0.6), " YES": math.log(0.2), "yes": -5.0, "No": -6.0}, 0.25),
        ({"The": -0.1, "ĠYes": -3.0, "▁no": -3.0}, 0.5),
        ({" Yes": -0.1, "Maybe": -3.0}, 1.0),
        ({"No": -0.1}, 0.0),
        ({"The": -0.1, "Yes": -3.0}, None),
        ({"Yesterday": -0.1, "Nobody": -3.0}, None),
        ({"Yes": math.nan, "No": "low"}, None),
    ],
)
def test_p_yes_sets_the_likeliest_yes_against_the_likeliest_no(server, shape, top, expected):
    server.answer = lambda body: completion(top, shape)
    scoring = ask(LOGPROBS)
    assert (scoring.scores.get("a"), scoring.tokens) == (expected, 14)
    assert (scoring.failure is None) == (expected is not None)
    first = server.requests[0]
    assert first["path"] == "/v1/completions" and first["body"].pop("prompt").startswith("the state\n")
    assert first["body"] == {"model": "m", "max_tokens": 1, "temperature": 0, "logprobs": 5}


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ({"Yes": math.log(0.6), "No": math.log(0.2)}, 0.75),
        ({"No": -0.1}, 0.0),
        ({"<think>": 0, "No": -9}, None),
    ],
)
def test_a_chat_prompt_is_one_user_message(server, top, expected):
    (choice,) = completion(top, "llama.cpp")["choices"]
    server.answer = lambda body: {
        "choices": [{"message": {"content": choice["text"]}, "logprobs": choice["logprobs"]}]
    }
    assert ask(LOGPROBS | {"prompt": "chat", "top": 7}).scores.get("a") == expected
    first = server.requests[0]
    content = f"the state\n\n{ASKED['a'].instructions}\nReply with one word, Yes or No."
    assert (first["path"], first["body"].pop("messages")) == (
        "/v1/chat/completions",
        [{"role": "user", "content": content}],
    )
    assert first["body"] == {
        "model": "m",
        "max_tokens": 1,
        "temperature": 0,
        "logprobs": True,
        "top_logprobs": 7,
    }


@pytest.mark.parametrize("cost", [{"usage": {"cost": 0.002}, "cost": 9}, {"cost": 0.002}])
def test_the_decisions_api_gets_every_question_at_once(server, monkeypatch, cost):
    monkeypatch.setenv("HARNESS_SCORER_KEY", KEY)
    server.answer = lambda body: (
        {"answers": {"a": {"noul": 0.9}, "b": {"noul": 1.5}, "z": {"noul": 1}}} | cost
    )
    scoring = ask(DECISIONS)
    assert (scoring.scores, scoring.usd) == ({"a": 0.9}, 0.002)
    (request,) = server.requests
    assert (request["path"], request["key"]) == ("/v1/decisions", f"Bearer {KEY}")
    assert (request["body"]["model"], request["body"]["state"]) == ("typesafe/jev-1.13", "the state")
    question = request["body"]["questions"]["b"]
    assert (question["type"], set(question["criteria"])) == ("noul", {"true", "false"})
    assert "About boats" in question["instructions"]


def test_no_other_key_is_sent_and_no_address_is_assumed(server, monkeypatch):
    for name in ("OPENROUTER_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, KEY)
    server.answer = lambda body: {}
    ask(DECISIONS)
    assert server.requests[0]["key"] is None
    monkeypatch.delenv("HARNESS_SCORER_URL")
    with pytest.raises(Refused, match="export HARNESS_SCORER_URL="):
        build("scorer", DECISIONS).prepare()


def drip():
    while True:
        time.sleep(0.02)
        yield b" "


@pytest.mark.parametrize("spec", [LOGPROBS, DECISIONS])
@pytest.mark.parametrize(
    ("answer", "seconds", "failure"),
    [
        (lambda: (200, drip()), 0.2, "within 0.2 seconds"),
        (lambda: (200, itertools.repeat(b"blah" * 2**16)), 30, "too long"),
        (lambda: (200, [b"[" * 100_000]), 30, "no usable score"),
        (
            lambda: {"answers": [1], "choices": [{"logprobs": 3}], "usage": {"cost": -1}},
            30,
            "no usable score",
        ),
        (lambda: (401, [f"bad key {KEY}".encode()]), 30, "HTTP 401"),
    ],
)
def test_a_bad_server_is_a_failure_without_the_key(server, monkeypatch, spec, answer, seconds, failure):
    monkeypatch.setenv("HARNESS_SCORER_KEY", KEY)
    server.answer = lambda body: answer()
    scoring = ask(spec, seconds)
    assert failure in scoring.failure and not scoring.scores and not scoring.usd
    assert KEY not in repr(scoring)


def test_the_time_is_for_all_the_questions_together(server):
    server.answer = lambda body: time.sleep(0.2) or completion({"Yes": -1.0}, "openai")
    assert "within 0.3 seconds" in ask(LOGPROBS, 0.3).failure


def test_a_dead_server_costs_nothing(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HARNESS_SCORER_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        scoring = ask(DECISIONS)
    assert (scoring.failure, scoring.tokens, scoring.usd) == ("no connection", 0, 0)


def command(code, **options):
    return {"kind": "command", "command": [sys.executable, "-S", "-c", code], **options}


def test_a_command_keeps_the_contract_and_sees_no_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    scoring = ask(
        command("""
import json, os, sys
_, verb, a, state, b, questions, *rest = sys.argv
assert [verb, a, b, *rest] == ["ask", "--state", "--questions", "--timeout", "30"]
assert json.load(open(state)) == "the state" and json.load(open(questions))["a"]["type"] == "noul"
assert "OPENAI_API_KEY" not in os.environ
print(json.dumps({"ok": True, "results": {"a": {"probs": {"yes": 0.98}}, "b": {"error": "no"}}}))
""")
    )
    assert (scoring.scores, scoring.failure) == ({"a": 0.98}, None), scoring.said


@pytest.mark.parametrize(
    ("code", "failure"),
    [
        ("raise SystemExit(2)", "status 2"),
        ("print('hello')", "contract"),
        ("""print('{"ok": false, "results": {"a": {"probs": {"yes": 1}}}}')""", "contract"),
        ("""print('{"ok": true, "results": {"a": {"probs": {"yes": true}}}}')""", "no usable score"),
    ],
)
def test_a_bad_command_is_a_failure(code, failure):
    assert failure in ask(command(code)).failure


def test_an_endless_command_is_killed_with_its_children(tmp_path):
    (held := tmp_path / "held").touch()
    code = f"""
import fcntl, os, time
fcntl.flock(file := open({str(held)!r}, "w"), fcntl.LOCK_EX)
os.fork()
while True:
    print("blah" * 10_000)
    time.sleep(0.001)
"""
    assert "did not finish" in ask(command(code, grace_seconds=0.5), 0.5).failure
    with held.open() as file:
        for _ in range(500):  # The lock is free only once both processes are gone.
            try:
                return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.01)
    raise AssertionError("a process outlived the scoring")


def test_the_selftest_fails_a_scorer_that_ignores_the_state(cli, server):
    assert "6 of 6" in (good := cli("relevance", "selftest", "lexical")).out and "rehearsal" in good.out
    server.answer = lambda body: {"answers": {n: {"noul": i / 4} for i, n in enumerate(body["questions"])}}
    bad = cli("relevance", "selftest", "decisions")
    assert bad.code == 1 and "3 of 6" in bad.err
    assert cli("relevance", "selftest", "{kind: logprobs}").code == 2


def test_a_plug_in_may_give_numpy_scores_and_cannot_break_a_cell():
    class Mine(Scorer):
        def score(self, state, questions, seconds):
            return state and Scoring({"a": np.float32(0.5), "b": np.True_})

    assert Mine(None).ask("the state", ASKED, 1).scores == {"a": 0.5}
    assert Mine(None).ask(None, ASKED, 1).failure == "the scorer broke with AttributeError"


def test_the_embedding_scorer_names_what_it_lacks_before_a_run(cli, tmp_path):
    outcome = cli("relevance", "selftest", f"{{kind: embedding, model: {tmp_path}}}")
    assert outcome.code == 1
    assert "prereg-harness[dense]" in outcome.err or "set `model` to a folder" in outcome.err
