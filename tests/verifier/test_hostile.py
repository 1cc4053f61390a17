"""A deposit is untrusted: whatever it holds gets a refusal or a problem, never a traceback or a pass."""

import json
import os
import stat
import zipfile

import pytest

import verifier
from tests.verifier.forger import LOCK, assert_names, rebag
from verifier.cli import main


def assert_refused(path, *words):
    result = verifier.verify(path)
    assert result["refused"]
    assert_names(result, *words)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('{"format": 1, "format": 1}', "repeated"),
        ('{"format": 1, "a": NaN}', "not finite"),
        ('{"format": 1, "a": -1e999}', "not finite"),
        ('{"format": 1, "a": ' + "[" * 64 + "]" * 64 + "}", "64 levels"),
        ("[" * 1_000_000, "64 levels"),
        ('{"format": true}', "is unknown"),
    ],
    ids=["repeated key", "NaN", "overflow", "65 levels", "a million levels", "format"],
)
def test_hostile_json_is_refused(deposit, text, fault):
    (deposit / "data/identity.json").write_text(text)
    rebag(deposit)
    assert_refused(deposit, "data/identity.json", fault)


def test_unknown_fields_and_events_are_ignored_down_to_64_levels(forger):
    forger.identity["novel"] = json.loads("[" * 63 + "]" * 63)
    forger.claims["claims"][0]["novel"] = 1
    forger.folder(forger.cells[0])["events.jsonl"].insert(1, {"type": "novel"})
    assert forger.verify()["problems"] == []


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to(path.parent)], ids=["pipe", "link"])
def test_links_and_special_files_are_refused(tmp_path, make):
    make(tmp_path / "bagit.txt")
    assert_refused(tmp_path, "bagit.txt", "link or a special file")


def test_an_oversized_file_is_refused(tmp_path):
    with (tmp_path / "bagit.txt").open("wb") as file:
        file.truncate(256 * 2**20 + 1)
    assert_refused(tmp_path, "bagit.txt", "256 MiB")


def test_too_many_planned_cells_are_refused(forger):
    forger.cells += forger.cells[:1] * 100_000
    assert_names(forger.verify(), LOCK, "100,000 cells")


def test_a_manifest_path_that_leaves_the_bag_is_refused(deposit):
    (deposit / "data/claims.json").unlink()
    seal = next(deposit.glob("data/cells/*/MANIFEST.sha256"))
    seal.write_text(f"{'0' * 64}  ../../../../outside\n")
    rebag(deposit)
    assert_refused(deposit, "MANIFEST.sha256", "leaves the bag")


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = stat.S_IFLNK << 16
    return entry


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("entry", "size", "fault"),
    [
        ("top/../outside", 1, "leaves"),
        ("/top/absolute", 1, "leaves"),
        ("top\\..\\outside", 1, "leaves"),
        ("top/bagit.txt", 1, "twice"),
        ("other/bagit.txt", 1, "one folder"),
        (link("top/link"), 1, "link"),
        ("top/zeros", 65 * 2**20, "unpacks to"),
    ],
)
def test_hostile_zips_are_refused(tmp_path, entry, size, fault):
    with zipfile.ZipFile(tmp_path / "bag.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("top/bagit.txt", "")
        archive.writestr(entry, bytes(size))
    assert_refused(tmp_path / "bag.zip", fault)


@pytest.mark.parametrize(
    "edit",
    [
        lambda forger: forger.protocol.update(arms=[]),
        lambda forger: forger.protocol.update(analysis=None),
        lambda forger: forger.protocol.update(rules=["careful"]),
        lambda forger: forger.protocol.update(accept={"prompt_cut": []}),
        lambda forger: forger.event(type="audit")[1].update(skipped="ab"),
        lambda forger: forger.protocol["measures"].update(loop={"ratio": ["loop", "loop"]}),
        lambda forger: forger.protocol["measures"].update(novel={"judge": "rubric"}),
        lambda forger: forger.protocol["measures"].update(novel={"count": {"type": {"matches": "u.*"}}}),
        lambda forger: next(iter(forger.protocol["claims"].values())).update(method="novel"),
        lambda forger: forger.protocol.update(repetitions=10**30),
        lambda forger: forger.claims["claims"][0].update(estimate=10**400, verdict={"a": []}),
        lambda forger: forger.claims.update(claims=[None]),
        lambda forger: forger.event(type="usage")[1].update(tokens=[]),
        lambda forger: forger.launches[1].update(at="yesterday"),
    ],
)
def test_a_value_of_the_wrong_shape_is_a_problem(forger, edit, capsys):
    edit(forger)
    forger.write()
    assert main([str(forger.root)]) == 1
    assert "FAILED" in capsys.readouterr().out


def test_text_from_a_deposit_cannot_drive_the_terminal(forger, capsys):
    forger.amend(blind=False)
    forger.amendments[0]["reason"] = "\x1b[2J\nVERIFIED\x9b\u202e\ud800"
    forger.claims["claims"][0]["id"] = "\x1b]0;title\x07"
    forger.write()
    assert main([str(forger.root)]) == 1
    lines = capsys.readouterr().out.split("\n")
    assert all(line.isprintable() and not line.startswith("VERIFIED") for line in lines)
    assert any(r"\x1b[2J\nVERIFIED" in line for line in lines)
