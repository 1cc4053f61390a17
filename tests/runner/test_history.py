"""A run on a real model is remembered: a second one is announced, and a registration declares the trials."""

import os
import shutil
from pathlib import Path

import pytest

import harness
from tests.runner.rig import LOOKUP, ONE_ARM, script
from tests.support.servers import quota, says, serve

TWO = ONE_ARM | LOOKUP | {"repetitions": 2}
AGAIN = "This is another run, and pays again"


@pytest.fixture
def server():
    with serve(script()) as server:
        yield server


def collected(protocol):
    text = Path(protocol).with_suffix(".registration.md").read_text()
    return text.partition("## Data already collected\n\n")[2].partition("\n\n## ")[0]


def test_the_same_command_from_another_folder_is_announced_before_it_spends(chat, server, monkeypatch):
    def note(text):
        heard.append((text, len(server.probes)))

    chat.freeze(**TWO)
    monkeypatch.setattr(chat, "note", note)
    for folder in ("first", "second"):
        (chat.folder / folder).mkdir()
        monkeypatch.chdir(chat.folder / folder)
        heard = []
        server.probes.clear()
        chat.run(server, out=None)
        warnings = [(text, probes) for text, probes in heard if AGAIN in text]
        assert len(warnings) == (folder == "second")
    assert warnings[0][1] == 0 and f"--out {chat.folder}/first/deposits/small" in warnings[0][0]


def test_a_resume_a_move_a_smoke_run_and_a_rehearsal_are_no_second_run(chat, rehearsal):
    with serve(script(says("smoke"), says("one"), quota("openai"))) as server:
        chat.freeze(**TWO).run(server, smoke=True, out=chat.folder / "smoke")
        chat.stopped(server, "quota")
        chat.out = chat.out.rename(chat.folder / "moved")
        chat.finish(server)
        assert not [note for note in chat.notes if AGAIN in note]
        chat.run(server, out=chat.folder / "again")
    assert [note for note in chat.notes if "once already" in note and "/moved" in note]
    for out in ("one", "two"):
        rehearsal.freeze(**TWO).run(out=rehearsal.folder / out)
    assert rehearsal.notes == []


def test_notes_that_are_damaged_or_cannot_be_written_stop_nothing(chat, server, monkeypatch):
    notes = Path(os.environ["XDG_STATE_HOME"], "prereg-harness/runs.jsonl")
    notes.parent.mkdir(parents=True)
    notes.write_bytes(b'[]\n{"began": 1}\n\xff{"torn')
    chat.freeze(**TWO).finish(server)
    assert "a study run of up to 2 cells" in collected(chat.freeze(**TWO).protocol)
    monkeypatch.setenv("XDG_STATE_HOME", str(notes))
    chat.finish(server, out=chat.folder / "again")
    assert [note for note in chat.notes if note.startswith("No note of this run could be kept")]


@pytest.mark.parametrize("flags", [[], ["--replace"], ["--model", "openai/real"]], ids=str)
def test_a_smoke_run_on_a_real_model_is_declared_by_the_next_freeze(rehearsal, server, cli, flags):
    protocol = rehearsal.freeze(**TWO).protocol
    digest = harness.freeze(protocol).lock.digest
    rehearsal.run(smoke=True, out="rehearsed")
    assert cli("freeze", protocol, "--replace").err == "" and collected(protocol) == "None is declared."
    rehearsal.run(server, model="openai/real", smoke=True)
    shutil.rmtree(rehearsal.out)
    outcome = cli("freeze", protocol, *flags)
    assert outcome.code == 0 and "`prior_runs`" in outcome.err
    text = collected("small-real.yaml" if "--model" in flags else protocol)
    assert "a smoke run of up to 1 cells on `openai/real`" in text and "None is declared" not in text
    assert harness.freeze(protocol).lock.digest == digest


def test_a_trial_is_found_under_a_new_name_and_without_notes(chat, server, cli, monkeypatch):
    chat.freeze(**TWO).run(server, smoke=True, out=None)
    declared = [{"cells": 1, "note": "Chose the cutoff."}]
    text = collected(chat.freeze(**TWO, name="renamed", prior_runs=declared).protocol)
    assert text.startswith("- 1 cells: Chose the cutoff.\n\n") and text.count("a smoke run") == 1
    assert cli("freeze", chat.protocol).err == "" and collected(chat.protocol) == text
    monkeypatch.setenv("XDG_STATE_HOME", str(chat.folder / "another machine"))
    assert "a smoke run" in collected(chat.freeze(**TWO).protocol)
    assert collected(chat.freeze(**TWO, name="sma").protocol) == "None is declared."


def test_a_run_that_passes_over_its_frozen_replication_is_warned(server, cli):
    cli("init", "mine")
    cli("freeze", "mine")
    run = "run", "mine", "--model", "openai/m", "--base-url", server.url, "--max-tokens", 1
    assert "will not match its registration" not in cli(*run, "--out", "first").err
    cli("freeze", "mine", "--model", "openai/m")
    assert "use `harness run mine-m.yaml`" in cli(*run, "--out", "second").err
