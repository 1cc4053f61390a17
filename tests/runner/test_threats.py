"""No verdict on an artefact. Each deposit here must also verify, so the verifier finds the same threats."""

import re

import pytest

import harness
import verifier
from harness.session.model import Usage
from tests.runner.rig import CORPUS, reference
from tests.support.servers import error, says, serve

REPLY = {"type": "message", "origin": "model"}
NOTES = {"bird.md": "The mascot bird is the kestrel."}
CRATES = {f"n{i:02}.md": f"Crate {i} is stored in the north shed. " * 20 for i in range(40)}
ARMS = {
    "flat": [{"kind": "flat_file", "delivery": "inline"}],
    "ranked": [{"kind": "recommend", "on_prompt": True}],
}
PAIR = {"arm": "ranked", "baseline": "flat"}


def study(notes=NOTES, **fields):
    questions = {"a": {"question": "Which mascot bird?", "answer": "kestrel"}}
    return {
        "repetitions": 8,
        "workload": {"kind": "questions", "knowledge": notes, "questions": questions},
        "arms": ARMS,
        "measures": {
            "correct": {"match": "answer", "where": REPLY, "range": [0, 1]},
            "tokens": {"sum": "tokens", "where": {"type": "usage"}},
        },
        "families": {},
        "claims": {
            "wins": {"measure": "correct", "method": "paired_risk_difference", "expect": "higher"} | PAIR,
            "cheaper": {"measure": "tokens", "expect": "lower"} | PAIR,
        },
    } | fields


def text(messages):
    return "\n".join(message.content for message in messages)


def honest(messages):
    return Usage(input=len(text(messages)) // 4, output=5)


def keeps(window):
    """A server that drops the start of a long prompt, and counts what is left."""

    def handler(messages, tools):
        kept = text(messages)[-4 * window :]
        return says(f"answer: {'kestrel' if 'kestrel' in kept else 'unknown'}", usage=Usage(len(kept) // 4))

    return handler


def when_flat(reply, **more):
    """Right answers, but for this reply in the flat arm."""

    def handler(messages, tools):
        if "<project-notes>" in text(messages):
            return says("answer: kestrel", usage=honest(messages))
        return says(reply, **{"usage": honest(messages)} | more)

    return handler


def finished(chat, handler, **fields):
    with serve(handler) as server:
        return {
            claim["id"]: claim for claim in chat.freeze(**study(**fields)).finish(server).results["claims"]
        }


@pytest.mark.parametrize("window", [2048, 4096], ids=["far too few tokens", "every cell at one ceiling"])
def test_a_cut_prompt_withholds_the_verdict_and_is_told_at_once(chat, window):
    claims = finished(chat, keeps(window), notes=NOTES | CRATES)
    wins = claims["wins"]
    assert (wins["verdict"], wins["estimate"], wins["affected"]) == (
        "withheld",
        1,
        {"prompt_cut": {"flat": 8}},
    )
    assert sum("seems to have cut the prompt" in note for note in chat.notes) == 1


def test_a_prompt_that_fits_is_no_threat(chat):
    claims = finished(chat, keeps(100_000), notes=NOTES | CRATES)
    assert [(c["verdict"], c["threats"]) for c in claims.values()] == [
        ("supported", []),
        ("inconclusive", []),
    ]


def test_a_count_that_stops_growing_within_a_session_is_a_cut(chat):
    def handler(messages, tools):
        reply = reference(messages, tools)
        return says(reply.message.content, *reply.message.calls, usage=Usage(1001, output=5))

    with serve(handler) as server:
        deposit = chat.freeze(arms={"flat": "flat"}, repetitions=1, claims={}, families={}).finish(server)
    assert deposit.results["replies"]["flat"]["cut"] == 1


def test_every_output_shows_a_withheld_claim(chat, cli):
    with serve(keeps(2048)) as server:
        ran = cli(*chat.freeze(**study(NOTES | CRATES)).command(server)[:-1])
    assert re.search(r"wins .* withheld \(prompt_cut\)", ran.out)
    assert "in 8 of 8 cells of flat. The verdict on cheaper and wins is withheld. Serve the" in ran.out
    assert verifier.verify(chat.out)["problems"] == []
    first_screen = (chat.out / "report.html").read_text().partition("</aside>")[0]
    assert "<b>The server cut the prompt.</b>" in first_screen
    assert list(harness.load(chat.out).claims.threats) == ["prompt_cut", "prompt_cut"]
    assert r"withheld (prompt\_cut)" in cli("export", chat.out, "--format", "markdown").out
    required = cli("require", chat.out, "wins")
    assert required.code == 1 and "wins is withheld (prompt_cut)" in required.err


def test_an_accepted_threat_is_shown_with_its_reason_and_the_verdict_stands(chat, cli):
    with serve(keeps(2048)) as server:
        chat.freeze(**study(NOTES | CRATES, accept={"prompt_cut": "We study the cut."}))
        ran = cli(*chat.command(server))
    assert "supported (prompt_cut, accepted)" in ran.out and "We study the cut." in ran.out
    assert "We study the cut." in chat.protocol.with_suffix(".registration.md").read_text()
    assert verifier.verify(chat.out)["problems"] == [] and cli("require", chat.out, "wins").code == 0


def test_a_format_1_verdict_stands_with_the_threat_beside_it(chat, cli):
    wins = finished(chat, keeps(2048), notes=NOTES | CRATES, format=1)["wins"]
    assert wins["verdict"] == "supported" and "threats" not in wins
    assert "wins is supported (prompt_cut)" in cli("require", chat.out, "wins").err


@pytest.mark.parametrize(
    ("reply", "stop", "sign"),
    [
        ("Let me think about", "length", "truncated"),
        ('<tool_call>{"name": "grep", "arguments": {"pattern": "bird"}}</tool_call>', "stop", "unparsed"),
        ('{"name": "grep", "parameters": {"pattern": "bird"}}', "stop", "unparsed"),
        ('[grep(pattern="bird")]', "stop", "unparsed"),
        ("<function=grep>\n<parameter=pattern>bird</parameter>", "stop", "unparsed"),
        ("Going by the notes, it must be the kestrel.", "stop", None),
    ],
)
def test_replies_that_cannot_be_read_are_not_taken_for_wrong_answers(chat, reply, stop, sign):
    claims = finished(chat, when_flat(reply, stop=stop))
    assert claims["wins"]["affected"] == {"unreadable": {"flat": 8}}
    assert claims["cheaper"]["threats"] == (["unreadable"] if sign else [])
    results = chat.deposit.results
    assert [name for name, count in results["replies"]["flat"].items() if count] == [sign] * bool(sign)
    assert results["answers"]["flat"]["correct"] == {"correct": 0, "wrong": 0, "unanswered": 0, "unformed": 8}


@pytest.mark.parametrize("reply", ["answer: wren", "answer: unknown", "I used grep(it) first.\nanswer: wren"])
def test_a_readable_miss_is_no_threat(chat, reply):
    assert finished(chat, when_flat(reply))["wins"]["verdict"] == "supported"


def test_the_run_says_that_replies_were_truncated_even_with_no_claim(chat, cli):
    with serve(when_flat("Well", stop="length")) as server:
        ran = cli(*chat.freeze(**study(claims={})).command(server))
    assert "A reply was truncated at the output cap in 8 of 8 cells of flat." in ran.out


def test_a_reservation_is_never_a_measurement(chat):
    claims = finished(chat, when_flat("answer: kestrel", usage=None))
    assert chat.deposit.results["summaries"]["flat"]["tokens"]["n"] == 0
    assert claims["cheaper"]["affected"] == {"cost_unknown": {"flat": 8}}
    assert claims["wins"]["threats"] == []


@pytest.mark.parametrize("knows", [True, False])
def test_a_seeded_value_that_no_request_held_is_a_leak(chat, knows):
    measures = {"stated": {"find": "decisions", "where": REPLY, "range": [0, 1]}}
    claims = {"rate": {"measure": "stated", "method": "wilson", "arm": "bare" if knows else "flat"}}
    arms = {"bare": "bare", "flat": ARMS["flat"]}
    chat.freeze(
        **study(workload={"kind": "lookup", "corpus": CORPUS}, measures=measures, claims=claims, arms=arms)
    )
    gold = harness.freeze(chat.protocol).study.instance("bare", 1).gold
    (value,) = (fact["value"] for fact in gold["facts"].values() if fact["group"] == "decisions")
    with serve(lambda messages, _: says(value, usage=honest(messages))) as server:
        (claim,) = chat.finish(server).results["claims"]
    assert claim["estimate"] > 0 and claim["threats"] == ["never_shown"] * knows


def test_a_verdict_that_missing_cells_could_change_is_withheld(chat):
    flat_calls = []

    def handler(messages, tools):
        if "<project-notes>" not in text(messages):
            flat_calls.append(1)
            if len(flat_calls) in (3, 5, 7):
                return error("openai", 400, "No.")
        return when_flat("answer: wren")(messages, tools)

    wins = finished(chat, handler, attempts=1)["wins"]
    assert (wins["verdict"], wins["affected"]) == ("withheld", {"missing_cells": {"flat": 3}})
