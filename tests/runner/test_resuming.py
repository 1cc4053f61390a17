"""A resume checks the whole folder first. What a crash can leave carries on; anything else costs nothing."""

import json
import os
import random
import shutil
import zipfile
from itertools import count

import pytest

from harness.canonical import canonical, sha256
from harness.deposit import disk
from harness.models.transport import Transport
from harness.rehearsal import Reference
from tests.runner.rig import LOOKUP, ONE_ARM, contents, findings, reference, script
from tests.support.servers import quota, says, serve

FOUR = ONE_ARM | LOOKUP | {"repetitions": 4}


@pytest.fixture
def server(chat):
    """It has stopped a run in its third cell."""
    with serve(script(says("one"), says("two"), quota("openai"))) as server:
        chat.freeze(**FOUR).stopped(server, "quota")
        yield server


def lines(path):
    return path.read_bytes().splitlines(keepends=True)


def keep_lines(number):
    return lambda path: path.write_bytes(b"".join(lines(path)[:number]))


def halve(path):
    os.truncate(path, path.stat().st_size // 2)


def tear(path):
    os.truncate(path, path.stat().st_size - 20)


def edit(old, new):
    return lambda path: path.write_bytes(path.read_bytes().replace(old, new, 1))


def add_member(path):
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("verifier/more.py", "")


def lower_the_charges(path):
    """With a chain that holds, so that only the event logs can show it."""
    entries, written = list(disk.entries(path)), []
    for entry in entries:
        previous = sha256(written[-1]) if written else entry["previous"]
        written.append(canonical(entry | {"tokens": min(entry["tokens"], 1), "previous": previous}))
    path.write_bytes(b"\n".join([*written, b""]))


DAMAGE = {
    "journal missing": ("spend.jsonl", os.remove, "spend.jsonl is missing"),
    "journal empty": ("spend.jsonl", keep_lines(0), "spend.jsonl was cut short"),
    "journal halved": ("spend.jsonl", halve, "spend.jsonl was cut short"),
    "journal less a line": ("spend.jsonl", keep_lines(-1), "spend.jsonl was cut short"),
    "journal lowered": ("spend.jsonl", lower_the_charges, "spend.jsonl disagrees with"),
    "launches missing": ("launches.jsonl", os.remove, "launches.jsonl is missing"),
    "launches empty": ("launches.jsonl", keep_lines(0), "launches.jsonl was cut short"),
    "launches less a cell": ("launches.jsonl", keep_lines(3), "launches.jsonl was cut short"),
    "launches less an attempt": ("launches.jsonl", keep_lines(-2), "launches.jsonl was cut short"),
    "launches halved": ("launches.jsonl", halve, "launches.jsonl was cut short"),
    "log empty": ("cells/push-r01/events.jsonl", keep_lines(0), "events.jsonl has changed"),
    "log edited": ("cells/push-r02/events.jsonl", edit(b'"two"', b'"six"'), "events.jsonl has changed"),
    "log missing": ("attempts/push-r03.1/events.jsonl", os.remove, "events.jsonl: No such file"),
    "seal empty": ("cells/push-r01/MANIFEST.sha256", keep_lines(0), "MANIFEST.sha256 has changed"),
    "cell missing": ("cells/push-r01", shutil.rmtree, "push-r01/MANIFEST.sha256: No such file"),
    "corpus edited": ("corpus/**/*.md", halve, ".md has changed since the freeze"),
    "lock edited": ("protocol/lock.json", edit(b"A small", b"A large"), "lock.json was edited"),
    "source missing": ("source.zip", os.remove, "source.zip"),
    "source halved": ("source.zip", halve, "source.zip"),
    "source edited": ("source.zip", add_member, "source.zip"),
    "verifier edited": ("verify.pyz", add_member, "verify.pyz"),
}


def test_a_damaged_folder_is_refused_before_any_request_and_left_as_it_is(chat, server, cli):
    sound, asked = shutil.copytree(chat.out, chat.folder / "sound"), len(server.probes + server.requests)
    for name, (pattern, damage, refusal) in DAMAGE.items():
        damage(min(chat.deposit.data.glob(pattern)))
        before = contents(chat.out)
        outcome = cli(*chat.command(server))
        assert outcome.code == 1 and refusal in outcome.err and "restore" in outcome.err.lower(), name
        assert (contents(chat.out), len(server.probes + server.requests)) == (before, asked), name
        shutil.rmtree(chat.out)
        shutil.copytree(sound, chat.out)
    chat.finish(server)


def test_not_even_ollama_is_asked_what_it_serves(chat, server, monkeypatch):
    monkeypatch.setattr("harness.runner.run.Local", lambda *_: pytest.fail("it connected"))
    chat.deposit.spend_journal.unlink()
    chat.stopped(server, "spend.jsonl is missing")


def test_amendments_that_a_run_counted_cannot_vanish(chat, server, cli):
    assert cli("amend", chat.out, "--withdraw", "push-r04", "--reason", "A bad fixture").code == 0
    chat.stopped(server, "--max-tokens", max_tokens=1)
    keep_lines(0)(chat.deposit.data / "protocol/amendments.jsonl")
    chat.stopped(server, "amendments.jsonl was cut short")


def test_a_damaged_deposit_is_not_carried_on_from(rehearsal):
    earlier = rehearsal.freeze(**FOUR).run(out=rehearsal.folder / "earlier")
    keep_lines(2)(earlier.spend_journal)
    rehearsal.stopped(None, "spend.jsonl", carry_on_from=earlier.root)
    assert not rehearsal.deposit.begun


def copied_at_each_moment(rig, server, monkeypatch):
    """Copies of a running deposit: as each reply comes, and as each attempt has been moved into place."""
    copies, post, rename = [], Transport.post, os.rename

    def copying(action):
        def act(*arguments):
            result = action(*arguments)
            copies.append(shutil.copytree(rig.out, rig.folder / f"copy-{len(copies)}"))
            return result

        return act

    with monkeypatch.context() as patch:
        patch.setattr(Transport, "post", copying(post))
        patch.setattr(os, "rename", copying(rename))
        whole = findings(rig.run(server))
    return whole, copies


def test_a_torn_last_line_of_any_kind_costs_no_cell(chat, monkeypatch):
    with serve(script()) as server:
        whole, copies = copied_at_each_moment(chat.freeze(**FOUR | {"repetitions": 2}), server, monkeypatch)
        torn = set()
        for chat.out in copies:
            torn.add(json.loads(lines(chat.deposit.launch_log)[-1])["type"])
            tear(chat.deposit.launch_log)
            spent, graded = chat.spent.tokens, contents(chat.out / "data/cells")
            server.requests.clear()
            assert findings(chat.finish(server)) == whole
            assert len(server.requests) == 2 - len({path.parent for path in graded})
            assert contents(chat.out / "data/cells").items() >= graded.items()
            assert chat.spent.tokens >= spent
    assert torn == {"run", "launch", "end"}


def test_a_paid_journal_that_lacks_a_call_of_the_open_attempt_is_refused(chat):
    def copies(messages, tools):
        if len(server.requests) == 3:
            shutil.copytree(chat.out, chat.folder / "killed")
        return reference(messages, tools)

    with serve(script(then=copies)) as server:
        chat.freeze(**ONE_ARM).run(server)
        chat.out = chat.folder / "killed"
        keep_lines(-3)(chat.deposit.spend_journal)
        chat.stopped(server, "spend.jsonl was cut short")


def test_the_probes_spend_cannot_vanish(chat):
    with serve(script()) as server:
        chat.freeze({"max_output": 16}, **FOUR).stopped(server, "--max-tokens", max_tokens=3_500)
        assert chat.states == ["stopped"] and {entry["cell"] for entry in chat.journal} == {None}
        keep_lines(0)(chat.deposit.spend_journal)
        chat.stopped(server, "spend.jsonl was cut short")


@pytest.mark.parametrize("paid", [True, False])
def test_a_power_cut_that_loses_any_unsynced_tails_resumes_and_counts_every_call(
    chat, rehearsal, monkeypatch, paid
):
    """Each file keeps what was synced, and a random part of the rest, which may have a hole of zeros."""
    rig, draws, synced, cuts, numbers = chat if paid else rehearsal, random.Random(1), {}, [], count()
    complete, sent = Reference.complete, []

    def cut_the_power():
        copy = shutil.copytree(rig.out, rig.folder / f"cut-{next(numbers)}")
        for path in [rig.deposit.spend_journal, *rig.out.glob("data/attempts/*/events.jsonl")]:
            data, safe = path.read_bytes(), synced.get(path.stat().st_ino, 0)
            kept = draws.choice([safe, len(data), draws.randint(safe, len(data))])
            hole = b"\0" * 40 + data[kept + 40 :] if draws.random() < 0.3 and kept + 40 < len(data) else b""
            (copy / path.relative_to(rig.out)).write_bytes(data[:kept] + hole)
        cuts.append((copy, sum(sent)))

    def sync(descriptor):
        if rig.deposit.begun and not rig.deposit.finished and draws.random() < 0.25:
            cut_the_power()
        synced[os.fstat(descriptor).st_ino] = os.fstat(descriptor).st_size

    def replies(messages, tools, *more):
        reply = complete(*more, messages, tools) if more else reference(messages, tools)
        sent.append(reply.usage.tokens)
        cut_the_power()
        return reply

    with serve(script(then=replies)) as server:
        rig.freeze(**ONE_ARM)
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", sync)
            patch.setattr(Reference, "complete", lambda self, messages, tools: replies(messages, tools, self))
            whole = rig.run(server if paid else None)
        server.handler = reference
        assert len(cuts) > 8
        for rig.out, billed in cuts:
            assert findings(rig.finish(server if paid else None)) == findings(whole)
            if paid and "interrupted" in rig.states:
                assert rig.spent.tokens >= billed + whole.results["summaries"]["push"]["tokens"]["max"]
