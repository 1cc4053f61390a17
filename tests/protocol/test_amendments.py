"""A claim's status follows from the lock's history, whatever its author calls it."""

import json

import pytest
import yaml

import harness
from tests.support.studies import frozen_protocol
from verifier import verify

LATE = {"measure": "calls", "arm": "push", "baseline": "bare", "role": "confirmatory"}


@pytest.fixture
def study(cli, tmp_path):
    return frozen_protocol(tmp_path)


def edit(path, change):
    protocol = yaml.safe_load(path.read_text())
    change(protocol)
    path.write_text(yaml.safe_dump(protocol))


def add_claim(protocol):
    protocol["measures"]["calls"] = {"count": {"type": "usage"}}
    protocol["claims"]["late"] = LATE


def statuses(deposit):
    assert verify(deposit.root)["problems"] == []
    return {claim["id"]: claim["status"] for claim in deposit.results["claims"]}


def stop_early(study):
    with pytest.raises(harness.Refused, match="--max-tokens"):
        harness.run(study, max_tokens=30_000, report=False)


def test_a_blind_amendment_may_change_anything(cli, study):
    edit(study, add_claim)
    edit(study, lambda protocol: protocol.update(repetitions=2, seed="another"))
    outcome = cli("amend", study, "--reason", "A reviewer asked for it.")
    assert "with 0 cells seen" in outcome.out
    assert "repetitions changed from 4 to 2" in outcome.out
    deposit = harness.run(study, report=False)
    assert len(deposit.cells) == 6
    assert statuses(deposit)["late"] == "confirmatory"


def test_an_analysis_added_mid_run_is_post_hoc(study):
    stop_early(study)
    edit(study, add_claim)
    assert harness.amend(study, "It looked interesting.").amendments[0]["cells_seen"] > 0
    deposit = harness.run(study, report=False)
    expected = {"late": "post hoc", "push-helps": "confirmatory", "rules-arrive": "confirmatory"}
    assert statuses(deposit) == expected | {"price": "exploratory"}
    assert deposit.results["summaries"]["push"]["calls"]["n"] == 4


def test_the_launch_log_overrules_an_author_who_saw_nothing(study, tmp_path):
    stop_early(study)
    (tmp_path / "deposits/small").rename(tmp_path / "hidden")
    edit(study, add_claim)
    assert harness.amend(study, "Honestly blind.").amendments[0]["cells_seen"] == 0
    assert statuses(harness.run(study, tmp_path / "hidden", report=False))["late"] == "post hoc"


@pytest.mark.parametrize(
    "change",
    [
        lambda p: p.update(worker={"system": "Try harder."}),
        lambda p: p.update(repetitions=5),
        lambda p: p.update(attempts=3),
        lambda p: p.update(analysis={"missing": "lowest_score"}),
        lambda p: p["claims"].pop("price"),
        lambda p: p["claims"]["price"].update(role="confirmatory"),
        lambda p: p["claims"]["push-helps"].pop("family"),
        lambda p: p["claims"].update(more=p["claims"]["push-helps"] | {"arm": "recommend"}),
    ],
)
def test_what_was_registered_cannot_change_once_cells_are_seen(study, tmp_path, change):
    stop_early(study)
    edit(study, change)
    with pytest.raises(harness.Refused, match="cannot join the study"):
        harness.amend(study, "Because.")
    assert not study.with_suffix(".amendments.jsonl").exists()
    (tmp_path / "deposits/small").rename(tmp_path / "hidden")
    harness.amend(study, "With the deposit out of sight.")
    with pytest.raises(harness.Refused, match="cannot join the study"):
        harness.run(study, tmp_path / "hidden", report=False)


def test_a_finished_deposit_is_amended_into_a_new_one(cli, study, tmp_path):
    first = harness.run(study, report=False)
    digest = first.digest
    finding = ["--claim", "price", "--finding", "Tokens are estimates.", "--response", "LoggedMessage so."]
    assert (
        cli("amend", study, "--reason", "A fault in the fixture.", "--withdraw", "bare-r02", *finding).code
        == 0
    )
    assert "--from deposits/small" in cli("run", study).err
    second = harness.run(study, tmp_path / "second", carry_on_from=first.root, report=False)
    assert (first.digest, second.launches.runs[-1]["supersedes"]) == (digest, digest)
    assert set(statuses(second).values()) == {"post hoc"}
    assert second.results["flow"]["bare"]["withdrawn"] == 1
    assert (second.data / "cells/bare-r02/events.jsonl").exists()
    assert len(second.launches.every()) == 12
    assert second.lock.amendments[0]["findings"][0]["response"] == "LoggedMessage so."


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "nothing has changed"),
        (["--withdraw", "bare-r2"], "did you mean bare-r0"),
        (["--claim", "prize", "--finding", "a", "--response", "b"], "did you mean price?"),
        (["--finding", "a"], "needs all of"),
    ],
)
def test_an_empty_or_mistaken_amendment_is_refused(cli, study, flags, message):
    assert message in cli("amend", study, "--reason", "Because.", *flags).err
    assert not study.with_suffix(".amendments.jsonl").exists()


def test_amendments_are_a_chain(study):
    harness.amend(study, "First.", withdraw=["bare-r01"])
    harness.amend(study, "Second.", withdraw=["bare-r02"])
    file = study.with_suffix(".amendments.jsonl")
    assert [json.loads(line)["reason"] for line in file.read_text().splitlines()] == ["First.", "Second."]
    file.write_text(file.read_text().replace("First.", "Other."))
    with pytest.raises(harness.Refused, match=r"amendments.jsonl:2: this breaks the chain"):
        harness.run(study)


def test_a_smoke_run_is_never_confirmatory(study):
    deposit = harness.run(study, smoke=True, report=False)
    assert (deposit.root.name, len(deposit.cells)) == ("small-smoke", 3)
    assert set(statuses(deposit).values()) == {"exploratory"}


def test_prior_runs_are_declared_in_the_registration(tmp_path):
    frozen_protocol(tmp_path, prior_runs=[{"cells": 3, "note": "Chose the cutoff."}])
    assert "- 3 cells: Chose the cutoff." in (tmp_path / "small.registration.md").read_text()


def test_an_amendment_that_overlooked_the_run_can_be_taken_back(cli, study):
    text, run = study.read_text(), ("run", study, "--out", "elsewhere", "--no-report")
    assert cli(*run, "--max-tokens", 30_000).code == 1
    edit(study, lambda protocol: protocol.update(repetitions=5))
    assert "with 0 cells seen" in cli("amend", study, "--reason", "More.").out
    assert ".amendments.jsonl from line 1 on" in cli(*run).err
    study.write_text(text)
    study.with_suffix(".amendments.jsonl").write_text("")
    assert cli(*run).code == 0
