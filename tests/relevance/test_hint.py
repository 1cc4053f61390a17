"""The channel: its triggers, what it sends, and what it costs."""

import json

import pytest

import harness
from harness.runner.replay import replay
from harness.session.messages import Message
from tests.support.servers import says, serve
from tests.support.sessions import Bench, article
from tests.support.studies import command, events, frozen_protocol

PROMPT = "Please restore the database from its backup tonight."
ARTICLES = [article(f"notes/{name}") for name in ("backup", "fonts", "travel", "database")]


def bench(**options):
    return Bench([{"kind": "relevance", "scorer": "lexical", **options}], ARTICLES)


def prompt(bench, text):
    bench.session.add(Message("user", text), "prompt")
    bench.cell.channels[0].after_prompt(text)
    return [(event["address"], event["score"]) for event in bench.events("surfacing")]


def test_a_cold_start_is_the_first_real_prompt():
    cold = bench(rows=3)
    assert not prompt(cold, "x" * 29) and not prompt(cold, f"/{PROMPT}")
    rows = prompt(cold, PROMPT + " padding" * 500)
    assert [address for address, _ in rows] == ["notes/backup", "notes/database", "notes/fonts"]
    assert cold.session.context[-1].message.content.endswith("notes/fonts: 0.000\n</memory_relevance>")
    assert len(cold.events("recorded")[0]["request"]["state"]) == 2000
    assert prompt(cold, PROMPT) == rows and [each["rehearsal"] for each in cold.events("hint")] == [True]

    warm = bench()
    warm.session.add(Message("assistant", "Hello."), "model")
    assert not prompt(warm, PROMPT)


def test_the_tool_gives_every_row_and_triggers_can_be_off():
    asked = bench(rows=1, triggers={"cold_start": None})
    assert not prompt(asked, PROMPT)
    assert asked.call("memory_relevance", question="travel").split("\n")[2:-1] == [
        "notes/travel: 0.571",
        *(f"notes/{name}: 0.000" for name in ("backup", "database", "fonts")),
    ]
    assert "memory_relevance" not in bench(triggers={"tool": None}).session.tools


def test_a_shuffled_hint_has_the_same_scores_under_other_ids():
    true, shuffled = prompt(bench(), PROMPT), prompt(bench(shuffle=True), PROMPT)
    (names, scores), (dealt, same) = zip(*true, strict=True), zip(*shuffled, strict=True)
    assert scores == same and names != dealt and set(names) == set(dealt)


def test_an_index_chooses_and_describes_the_notes():
    entries = [{"id": "notes/fonts", "desc_en": "restore", "path": "/home/x"}, {"id": "gone", "desc_en": "x"}]
    indexed = bench(index=json.dumps({"memories": entries}))
    assert prompt(indexed, PROMPT) == [("notes/fonts", 0.4)]
    assert "/home/x" not in repr(indexed.cell.channels[0].options)
    stale = bench(index=entries[1:])
    assert not prompt(stale, PROMPT) and stale.events("hint")[0]["skipped"]


def test_a_failure_skips_the_hint_and_is_an_error_for_the_tool(server):
    server.answer = lambda body: (503, [b"busy"])
    failing = bench(scorer="decisions")
    assert not prompt(failing, PROMPT) and failing.session.context[-1].origin == "prompt"
    assert "HTTP 503" in failing.call("memory_relevance", question="travel")
    assert failing.events("tool")[0]["error"]
    assert [(e["trigger"], e["skipped"]) for e in failing.events("hint")] == [
        ("cold_start", True),
        ("tool", True),
    ]


def study(folder, scorer, *more, **fields):
    arms = {"hint": ["pull", {"kind": "relevance", "scorer": scorer}, *more]}
    return frozen_protocol(folder, **{"arms": arms, "repetitions": 2, "claims": {}, "families": {}} | fields)


def hosted(body):
    answers = {name: {"noul": 0.5} for name in body["questions"]}
    return {"answers": answers, "usage": {"cost": 0.002, "input_tokens": 90}}


def test_a_paid_scorer_sees_no_content_and_is_metered_verified_and_replayed(server, monkeypatch, tmp_path):
    monkeypatch.setenv("HARNESS_SCORER_KEY", key := "sk-a-secret-0123456789")
    server.answer = lambda body: hosted(body) if len(server.requests) == 1 else (500, [key.encode()])
    deposit = harness.run(study(tmp_path, "decisions"), tmp_path / "out", report=False)

    (stored,) = deposit.data.glob("corpus/*/full/articles.jsonl")
    notes, sent = list(map(json.loads, stored.read_text().splitlines())), json.dumps(server.requests)
    values = [note["capsule"].rpartition(" = ")[2] for note in notes]
    assert all(note["address"] in sent for note in notes)
    assert not [
        text for n in notes for text in (n["capsule"], *n["body"].split("\n")) if text and text in sent
    ]
    assert not [value for value in values if value in sent]
    assert not [path for path in deposit.root.rglob("*.jsonl") if key in path.read_text()]

    paid, failed = (events(deposit, f"hint-r0{number}", "charge")[0] for number in (1, 2))
    assert (paid["tokens"], paid["usd"], failed["usd"]) == (90, 0.002, 0.01)
    assert events(deposit, "hint-r02", "end")[0]["state"] in ("completed", "gave_up")
    verified = command("verifier", deposit.root)
    assert verified.returncode == 0, verified.stdout

    monkeypatch.delenv("HARNESS_SCORER_URL")
    assert [each.difference for each in replay(deposit)] == [None, None] and len(server.requests) == 2


def test_a_cap_stops_the_run_before_the_scorer_is_called(server, tmp_path):
    server.answer = hosted
    model = {"provider": "reference", "name": "rehearsal", "prices": {"input": 0.0, "output": 0.0}}
    with pytest.raises(harness.Refused, match="--max-usd"):
        harness.run(study(tmp_path, "decisions", worker={"model": model}), tmp_path / "out", max_usd=0.011)
    assert len(server.requests) == 1


def test_a_scorer_that_may_charge_needs_a_price_and_a_cap(server, monkeypatch, tmp_path):
    monkeypatch.setattr("harness.models.endpoints.Address.loopback", False)
    with pytest.raises(harness.Refused, match="needs a cap"):
        harness.run(study(tmp_path, "decisions"), tmp_path / "out")
    with pytest.raises(harness.Refused, match="max_usd"):
        harness.run(study(tmp_path, {"kind": "logprobs", "model": "m"}), tmp_path / "out", max_tokens=10**6)
    monkeypatch.setenv("HARNESS_SCORER_KEY", "sk-a-secret")
    with pytest.raises(harness.Refused, match="unencrypted"):
        harness.run(study(tmp_path, "decisions"), tmp_path / "out", max_tokens=10**6)
    assert not server.requests and not (tmp_path / "out").exists()


def test_plan_lists_a_command_and_run_refuses_a_missing_one(cli, tmp_path):
    path = study(tmp_path, {"kind": "command", "command": ["./absent-scorer", "a b"]})
    assert "scorer ./absent-scorer 'a b'" in cli("plan", path).out
    assert "not an executable" in cli("run", path, "--out", tmp_path / "out").err


def test_a_hint_on_the_summary_is_in_the_first_request_after_a_compaction(tmp_path):
    seen = []

    def model(messages, tools):
        if not tools:
            return says("We were reading the rules.")
        seen.append(messages)
        if any("<summary>" in message.content for message in messages) or len(seen) > 20:
            return says("Done.")
        return says("Thinking aloud. " * 150, harness.Call(f"c{len(seen)}", "list", "{}"))

    worker = {"model": {"provider": "openai", "name": "m"}}
    path = study(tmp_path, "lexical", {"kind": "compaction", "budget": 4000}, worker=worker, repetitions=1)
    with serve(model) as served:
        deposit = harness.run(path, tmp_path / "out", base_url=served.url, report=False)
    assert [each["trigger"] for each in events(deposit, "hint-r01", "hint")] == ["cold_start", "compaction"]
    request = events(deposit, "hint-r01", "recorded")[1]["request"]
    assert (request["state"], request["framing"]) == ("We were reading the rules.", "session")
    assert "<memory_relevance>" in seen[-1][-1].content
    assert [each.difference for each in replay(deposit)] == [None]
