"""What may carry on in a folder, and what is refused without touching it."""

import shutil

import pytest

import harness
from harness.deposit import source
from tests.runner.rig import LOOKUP, ONE_ARM, contents, reference, script
from tests.support.servers import quota, says, serve

THREE = ONE_ARM | LOOKUP | {"repetitions": 3}


@pytest.fixture
def server():
    """Stops the first run after one cell."""
    with serve(script(says("one"), quota("openai"))) as server:
        yield server


@pytest.fixture
def change_source(monkeypatch):
    def change():
        files = source.files() | {"harness/fix.py": b"# A fix.\n"}
        monkeypatch.setattr(source, "files", lambda: files)

    return change


def test_another_seed_model_or_mode_is_refused(chat, server):
    chat.freeze(**THREE).stopped(server, "quota")
    before, asked = contents(chat.out), len(server.requests)
    chat.stopped(server, "another lock", model="openai/other")
    chat.stopped(server, "not a smoke run", smoke=True)
    chat.protocol.write_text(chat.protocol.read_text().replace("seed: small", "seed: other", 1))
    chat.stopped(server, "differs from its lock")
    chat.freeze(**THREE, seed="other").stopped(server, "another lock")
    assert (contents(chat.out), len(server.requests)) == (before, asked)
    chat.freeze(**THREE).finish(server)


@pytest.mark.parametrize("model", [None, "openai/other"])
def test_changed_source_carries_on_only_through_an_amendment(chat, server, change_source, cli, model):
    chat.freeze(**THREE).stopped(server, "quota", model=model)
    before = contents(chat.out)
    change_source()
    assert f"harness amend {chat.out} --code" in chat.stopped(server, "source has changed", model=model)
    assert contents(chat.out) == before
    target = [chat.out] if model else [chat.protocol, "--out", chat.out]
    assert cli("amend", *target, "--code", "--reason", "A crash fix").code == 0
    deposit = chat.finish(server, model=model)
    assert chat.states == ["completed", "stopped", "completed", "completed"]
    assert (deposit.data / f"source-{deposit.launches.runs[-1]['source']}.zip").exists()
    assert "The source of the harness or of a plug-in changed" in cli("status", chat.out).out


def test_an_amendment_during_a_run_is_counted_before_the_deposit_is_finished(chat):
    def amends(messages, tools):
        harness.amend(chat.out, "A fix", code=True)
        return reference(messages, tools)

    with serve(script(then=amends)) as server:
        chat.freeze(**ONE_ARM | LOOKUP).stopped(server, "amended while it ran")
        chat.finish(server)
    assert chat.states == ["completed"]


@pytest.mark.parametrize("name", ["notes.txt", "data/protocol/mine.txt", "data.draft/mine.txt"])
def test_a_folder_of_other_files_is_left_alone(rehearsal, name):
    (rehearsal.out / name).parent.mkdir(parents=True)
    (rehearsal.out / name).write_text("mine")
    rehearsal.freeze(**THREE).stopped(None, "holds other files")
    assert list(contents(rehearsal.out).values()) == [b"mine"]


def test_a_finished_deposit_stays_as_it_is(chat, change_source):
    with serve(script()) as server:
        chat.freeze(**THREE).run(server)
        before, asked = contents(chat.out), len(server.requests)
        change_source()
        assert chat.run(server, report=True).finished
        with pytest.raises(harness.Refused, match="inside the deposit"):
            chat.run(server, out=chat.out / "again")
        harness.amend(chat.protocol, "A fix", code=True, out=chat.out)
        with pytest.raises(harness.Refused, match="never overwritten"):
            chat.run(server)
        chat.finish(server, out=chat.folder / "later", carry_on_from=chat.out)
    assert (contents(chat.out), len(server.requests)) == (before, asked)


def test_a_run_cannot_claim_to_supersede_a_deposit_that_it_did_not_copy(chat, server):
    chat.freeze(**THREE).stopped(server, "quota")
    other = chat.run(server, out=chat.folder / "other")
    chat.stopped(server, "did not begin as a copy", carry_on_from=other.root)


@pytest.mark.parametrize(
    ("pattern", "refusal"),
    [("cells/*/grades.json", "changed since it was sealed"), ("spend.jsonl", "chain is broken")],
)
def test_a_record_that_was_edited_between_runs_is_named(chat, server, pattern, refusal):
    chat.freeze(**THREE).stopped(server, "quota")
    (path,) = chat.deposit.data.glob(pattern)
    kept = shutil.copy(path, chat.folder)
    path.write_text(path.read_text().replace('"tokens":', '"tokens":1', 1))
    chat.stopped(server, refusal)
    shutil.copy(kept, path)
    chat.finish(server)
