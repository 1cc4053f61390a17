"""The ledger over a repository that lies anywhere on disk."""

import json
import re
import shutil

import pytest

import harness
import verifier
from harness.runner.replay import replay
from harness.workloads.ledger.geometry import look_alikes
from tests.support.studies import events, write_protocol

SEED = "b8bd929d17cb7ecb"
LINES = "print('é')\n" * 200


@pytest.fixture
def repository(tmp_path):
    root = tmp_path / "my repo"
    files = {
        "src/a.py": LINES.encode(),
        "src/wide.py": ("# UTF-16\r\n" + LINES).encode("utf-16"),
        "lib/old.c": "/* Größe, déjà vu: the café is open. */\r\n".encode("cp1252") * 30,
        "lib/logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "lib/wiki.txt": b"=== A heading ===\n",
        "lib/.env": b"HIDDEN",
        "src/z_spare.py": b"SPARE",
    }
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    (tmp_path / "secret.txt").write_text("OUTSIDE")
    (root / "lib/link.txt").symlink_to(tmp_path / "secret.txt")
    (tmp_path / "study").mkdir()
    return root


def protocol(repository, checkout=(), /, **options):
    workload = {
        "kind": "ledger",
        "stages": 20,
        "stage_characters": 300,
        "look_alikes": 1,
        "content_seed": SEED,
    }
    return write_protocol(
        repository.parent / "study",
        workload=workload | {"checkout": {"path": "../my repo", **dict(checkout)}} | options,
        worker={"model": {"name": "diligent"}, "limits": {"turns": 100}},
        repetitions=1,
        arms={"a": []},
        measures={"end": {"match": "end", "where": {"type": "message", "origin": "model"}}},
        claims={},
        families={},
    )


def pinned(repository, **checkout):
    with pytest.raises(harness.BadInput, match="sha256 is missing") as refusal:
        harness.freeze(protocol(repository, checkout))
    return protocol(repository, checkout | {"sha256": re.search("[0-9a-f]{64}", str(refusal.value))[0]})


def test_a_checkout_stays_out_of_the_lock_and_a_replay_does_not_need_it(repository, tmp_path):
    harness.freeze(path := pinned(repository, folders=["src", "lib"]))
    deposit = harness.run(path, tmp_path / "out", report=False)
    assert "print(" not in path.with_suffix(".lock.json").read_text()
    (stored,) = (deposit.data / "corpus").glob("*/repository.json")
    files = json.loads(stored.read_text())
    assert list(files) == ["src/a.py", "src/wide.py", "src/z_spare.py", "lib/old.c"]
    assert files["src/wide.py"] == "# UTF-16\n" + LINES and files["lib/old.c"].startswith("/* Größe, déjà")
    assert not re.search("HIDDEN|OUTSIDE", json.dumps(events(deposit, "a-r01")))
    assert deposit.results["summaries"]["a"]["end"]["mean"] == 30
    shutil.rmtree(repository)
    assert verifier.verify(deposit.root)["ok"]
    assert [cell.difference for cell in replay(deposit)] == [None]


def test_plan_says_what_is_sent_and_what_was_left_out(repository, cli):
    said = " ".join(cli("plan", pinned(repository)).out.split())
    assert "read 4 text files from ../my repo. The first 3, from lib/old.c to src/wide.py, fill" in said
    for account in (
        "(not text): lib/logo.png",
        "(link): lib/link.txt",
        "(hidden or generated): lib/.env",
        "the ledger's own): lib/wiki.txt",
        "(cp1252): lib/old.c",
    ):
        assert account in said


def test_a_checkout_that_has_changed_since_the_freeze_is_refused(repository, tmp_path):
    harness.freeze(path := pinned(repository))
    (repository / "src/a.py").write_text(LINES + "# more")
    with pytest.raises(harness.BadInput, match="is not the digest of the text that is there now"):
        harness.run(path, tmp_path / "out", report=False)


@pytest.mark.parametrize(
    ("checkout", "options", "refusal"),
    [
        ({"path": "../nowhere"}, {}, "checkout.path: there is no folder"),
        ({"path": "../secret.txt"}, {}, "checkout.path: there is no folder"),
        ({"folders": ["docs"]}, {}, "checkout.folders: there is no folder"),
        ({"folders": [".."]}, {}, "leads outside"),
        ({"folders": ["lib"]}, {}, "holds 1,200 characters of text, of the 4,800 needed"),
        ({}, {"repository": {"a": "x" * 4800}}, "both give the payload"),
    ],
)
def test_a_checkout_that_cannot_serve_is_refused_with_the_cause(repository, checkout, options, refusal):
    with pytest.raises(harness.BadInput, match=refusal):
        harness.freeze(protocol(repository, checkout, **options))


def test_a_planted_value_in_the_checkout_is_refused_and_a_look_alike_gives_way(repository, tmp_path):
    token = look_alikes(SEED, 20, 1, [])[0].rows[0].value
    (repository / "lib/a.c").write_text(token)
    harness.freeze(path := pinned(repository))
    log = events(harness.run(path, tmp_path / "out", report=False), "a-r01", "message")
    assert sum(event["content"].count(token) for event in log if event["origin"] == "tool") == 1
    (repository / "lib/a.c").write_text("answer = 'LV-F0318C'")
    path.with_suffix(".lock.json").unlink()
    with pytest.raises(harness.BadInput, match=r"lv-f0318c, which the repository already holds in lib/a\.c"):
        harness.freeze(pinned(repository))
