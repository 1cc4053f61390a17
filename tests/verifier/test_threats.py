"""Threats in whole deposits: the verdict, claims.json and what `verify` prints."""

import json
import shutil

import pytest

import harness
from tests.support.servers import says, serve
from tests.support.studies import frozen_protocol
from tests.verifier.forger import Forger, assert_names
from verifier.cli import main

WITHHOLD = {"answers": "careful", "reservations": "null_value", "threats": "withhold"}
NOTE = {"answers": "first_line", "reservations": "summed", "threats": "note"}


@pytest.fixture(scope="module")
def cut_deposit(tmp_path_factory):
    """The server counts ten tokens in a prompt of 3,000 words, and the worker answers in prose."""
    folder = tmp_path_factory.mktemp("cut")
    protocol = frozen_protocol(
        folder,
        repetitions=2,
        worker={"model": {"provider": "openai", "name": "small"}, "system": "word " * 3000},
        arms={"bare": "bare", "push": "push"},
        measures={
            "decisions": {"match": "decisions", "where": {"type": "message", "origin": "model"}},
            "calls": {"count": {"type": "usage"}},
        },
        families={},
        claims={
            "helps": {"measure": "decisions", "arm": "push", "baseline": "bare", "expect": "higher"},
            "calls": {"measure": "calls", "arm": "push"},
        },
    )
    with serve(lambda *_: says("All done, I hope.")) as server:
        return harness.run(protocol, folder / "deposit", base_url=server.url, report=False).root


@pytest.fixture
def cut(cut_deposit, tmp_path):
    return Forger(shutil.copytree(cut_deposit, tmp_path / "cut", copy_function=shutil.copyfile))


def under(rules, forger, **fields):
    """Verify the deposit as it would be if its protocol had these rules and fields."""
    forger.protocol["rules"] |= rules
    forger.protocol |= {"title": "Under other rules"} | fields
    result = forger.verify(regrade=True)
    assert result["problems"] == []
    return result, {claim["id"]: claim["recomputed"] for claim in result["claims"]}


def printed(forger, capsys):
    assert main([str(forger.root)]) == 0
    return capsys.readouterr().out.splitlines()


def test_a_cut_prompt_withholds_every_claim_on_its_arms(cut, capsys):
    result, claims = under(WITHHOLD, cut)
    assert [claim["verdict"] for claim in claims.values()] == ["withheld"] * 2
    assert claims["calls"]["affected"] == {"prompt_cut": {"push": 2}}
    assert (claims["helps"]["threats"], claims["helps"]["accepted"]) == (["prompt_cut", "unreadable"], [])
    assert result["replies"]["bare"] == {"cut": 2, "truncated": 0, "unparsed": 0}
    assert result["answers"]["bare"] == {
        "decisions": {"correct": 0, "wrong": 0, "unanswered": 0, "unformed": 10}
    }
    lines = printed(cut, capsys)
    both = "2 of 2 cells of bare and 2 of 2 cells of push"
    assert lines[lines.index("Threats") + 1 :][:2] == [
        f"  - prompt_cut withholds calls and helps: in {both}, the server dropped part of a prompt; "
        "serve the model with a longer context, or set `context_window` to what it has.",
        f"  - unreadable withholds helps: in {both}, no answer was in the asked form; reword the prompt.",
    ]
    assert f"  - {both} had a prompt cut by the server" in lines
    assert ["decisions", "bare", "0", "0", "0", "10"] in [line.split() for line in lines]
    assert lines[-1] == "VERIFIED: 2 claims recomputed from the event logs, but 2 are WITHHELD: see Threats."
    assert main([str(cut.root), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == result


def test_an_accepted_threat_is_shown_with_its_reason_as_text(cut, capsys):
    _, claims = under(WITHHOLD, cut, accept={"prompt_cut": "We study\nthat.\x1b[2J\n"})
    assert (claims["calls"]["verdict"], claims["calls"]["accepted"]) == (None, ["prompt_cut"])
    assert claims["helps"]["verdict"] == "withheld"
    lines = printed(cut, capsys)
    assert lines[lines.index("Threats") + 1].endswith(
        r'The protocol accepts this threat: "We study that.\x1b[2J"'
    )
    assert lines[-1].endswith("but 1 is WITHHELD and 1 is THREATENED: see Threats.")


def test_under_note_the_verdict_stands_with_the_threat_beside_it(cut, capsys):
    result, claims = under(NOTE, cut)
    assert claims["helps"]["verdict"] == "inconclusive"
    assert "threats" not in claims["helps"]
    assert [(each["threat"], each["withholds"]) for each in result["threats"]] == [
        ("prompt_cut", False),
        ("unreadable", False),
    ]
    lines = printed(cut, capsys)
    assert any("inconclusive  ok [threat: prompt_cut] [threat: unreadable]" in line for line in lines)
    assert lines[-1].endswith("but 2 are THREATENED: see Threats.")
    cut.claims["claims"][0]["threats"] = []
    assert_names(cut.verify(), "claims.json", "has `threats`")


@pytest.mark.parametrize(
    ("hide", "field"),
    [
        (lambda claims: claims["claims"][1].update(verdict="inconclusive"), "`verdict`"),
        (lambda claims: claims["claims"][1].update(threats=[]), "`threats`"),
        (lambda claims: claims["claims"][1].update(accepted=["prompt_cut"]), "`accepted`"),
        (lambda claims: claims["claims"][0]["affected"]["prompt_cut"].update(bare=2), "prompt_cut.bare`"),
        (lambda claims: claims["replies"]["bare"].update(cut=0), "`replies.bare.cut`"),
        (lambda claims: claims.pop("answers"), "`answers`"),
    ],
)
def test_a_hidden_threat_fails(cut, hide, field):
    under(WITHHOLD, cut)
    hide(cut.claims)
    assert_names(cut.verify(), "claims.json", field)


def test_a_threat_cannot_be_accepted_once_a_cell_was_seen(cut):
    under(WITHHOLD, cut, accept={})
    cut.amend({"path": ["protocol", "accept", "prompt_cut"], "after": "It did no harm."}, blind=False)
    assert_names(cut.verify(regrade=True), "is not blind", "protocol.accept")


def test_a_withdrawn_cell_shows_nothing(cut):
    cut.amend(blind=False, withdraws=[cell for cell in cut.cells if cell["arm"] == "push"])
    result, claims = under(WITHHOLD, cut)
    assert result["replies"]["push"]["cut"] == 0
    assert claims["calls"]["threats"] == []


def test_an_honest_rehearsal_has_no_threat_whatever_the_launch_log_says(forger, capsys):
    forger.entry("end", forger.cells[0])["signs"] = {"cut": True}
    result, claims = under(WITHHOLD, forger)
    assert result["threats"] == []
    assert [(claim["threats"], claim["affected"]) for claim in claims.values()] == [([], {})] * 3
    assert (
        printed(forger, capsys)[-1]
        == "VERIFIED: 3 claims recomputed from the event logs. This is a rehearsal."
    )


def test_a_value_typed_into_one_cell_was_never_shown(forger):
    cell = next(cell for cell in forger.cells if cell["arm"] == "bare")
    folder = forger.folder(cell)
    key, fact = next(item for item in folder["gold.json"]["facts"].items() if item[1]["group"] == "decisions")
    last_reply = [event for event in folder["events.jsonl"] if event.get("origin") == "model"][-1]
    last_reply["content"] = f"{key}: {fact['value']}"
    forger.protocol["measures"]["decisions"]["where"] = {"type": "message", "origin": "model"}
    _, claims = under(WITHHOLD, forger)
    assert claims["push-helps"]["affected"]["never_shown"] == {"bare": 1}
    assert claims["price"]["threats"] == []


def test_missing_cells_that_decide_a_verdict_withhold_it(forger):
    """Wilson's lower limit is 0.44 for 3 of 3, and 0.30 for 3 of 4."""
    forger.protocol["measures"]["ran"] = {"all": {"tokens": {"at_least": 1}}}
    claim = {"measure": "ran", "baseline": None, "method": "wilson", "against": 0.4, "family": None}
    forger.protocol["claims"]["push-helps"] |= claim
    forger.relabel(next(cell for cell in forger.cells if cell["arm"] == "push"), "crashed")
    entry = under(WITHHOLD, forger)[1]["push-helps"]
    assert "flips" in entry["flags"]
    assert (entry["verdict"], entry["affected"]) == ("withheld", {"missing_cells": {"push": 1}})
