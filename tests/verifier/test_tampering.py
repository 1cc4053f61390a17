"""Careless changes to a deposit, and the ways of running `verify`."""

import json
import shutil
import subprocess
import sys

import pytest

import verifier
from tests.verifier.forger import assert_names, files, rebag
from verifier.cli import main

KINDS = [
    "bagit.txt",
    "bag-info.txt",
    "manifest-sha256.txt",
    "tagmanifest-sha256.txt",
    "data/identity.json",
    "data/source.zip",
    "data/verify.pyz",
    "data/protocol/lock.json",
    "data/protocol/protocol.json",
    "data/protocol/source.yaml",
    "data/corpus/",
    "data/launches.jsonl",
    "data/spend.jsonl",
    "/events.jsonl",
    "/gold.json",
    "/grades.json",
    "/MANIFEST.sha256",
    "data/claims.json",
]


def one_of(deposit, kind):
    return next(name for name in files(deposit) if kind in name)


def assert_fails_naming(deposit, name, capsys):
    assert main([str(deposit), "--json"]) == 1
    assert_names(json.loads(capsys.readouterr().out), name)


def test_an_honest_deposit_verifies(small_deposit, capsys):
    result = verifier.verify(small_deposit)
    assert result["problems"] == result["unchecked"] == []
    assert (
        result["cells"]["graded"] == result["cells"]["planned"] == len([*small_deposit.glob("data/cells/*")])
    )
    assert result["claims"]
    assert main([str(small_deposit), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == result
    assert main([str(small_deposit)]) == 0
    text = capsys.readouterr().out
    assert "rehearsal: not evidence about a language model" in text
    assert "dates are self-reported" in text
    assert all(claim["id"] in text for claim in result["claims"])


def test_a_zip_gives_the_same_result_as_its_folder(small_deposit, tmp_path):
    archive = shutil.make_archive(tmp_path / "packed", "zip", small_deposit.parent, small_deposit.name)
    assert verifier.verify(archive) == verifier.verify(small_deposit)


def test_the_copy_inside_a_deposit_runs_on_bare_python(small_deposit):
    command = [sys.executable, "-I", "-S", small_deposit / "data/verify.pyz", small_deposit]
    assert "VERIFIED" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("kind", KINDS)
def test_a_changed_byte_is_named(deposit, kind, capsys):
    name = one_of(deposit, kind)
    data = bytearray((deposit / name).read_bytes())
    data[len(data) // 2] ^= 1
    (deposit / name).write_bytes(data)
    assert_fails_naming(deposit, name, capsys)


@pytest.mark.parametrize("kind", [*KINDS[:5], "amendments.jsonl", "data/corpus/", "/events.jsonl"])
def test_a_missing_file_is_named(deposit, kind, capsys):
    name = one_of(deposit, kind)
    (deposit / name).unlink()
    assert_fails_naming(deposit, name, capsys)


@pytest.mark.parametrize(
    "name", ["notes.txt", "data/notes.txt", "data/corpus/more.md", "signatures/other.sig"]
)
def test_an_extra_file_is_named_even_once_the_manifests_list_it(deposit, name, capsys):
    (deposit / name).parent.mkdir(exist_ok=True)
    (deposit / name).write_text("extra")
    assert_fails_naming(deposit, name, capsys)
    rebag(deposit)
    assert_fails_naming(deposit, name, capsys)


def test_a_changed_format_digit_is_damage_until_it_is_sealed_in(deposit, capsys):
    path = deposit / "data/identity.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 9}))
    assert_fails_naming(deposit, "data/identity.json", capsys)
    rebag(deposit)
    assert main([str(deposit)]) == 2
    assert "format 9 is unknown" in capsys.readouterr().out


def test_every_problem_is_listed(deposit):
    names = [one_of(deposit, kind) for kind in ("bagit.txt", "source.yaml", "/gold.json", "claims.json")]
    for name in names:
        (deposit / name).write_bytes(b"\xff")
    result = verifier.verify(deposit)
    for name in names:
        assert_names(result, name, "has changed")
    assert not any(claim["ok"] for claim in result["claims"])


def test_an_unfinished_run_is_called_unfinished(deposit):
    for name in [*KINDS[:4], "data/claims.json"]:
        (deposit / name).unlink()
    result = verifier.verify(deposit)
    assert_names(result, "unfinished")
    assert not result["refused"]


def test_a_figure_is_held_to_its_manifest_and_listed_as_unchecked(deposit):
    (deposit / "figures").mkdir()
    (deposit / "figures/one.svg").write_text("<p>0.5</p>")
    rebag(deposit)
    result = verifier.verify(deposit)
    assert result["ok"]
    assert "figures" in result["unchecked"][0]
    (deposit / "figures/one.svg").write_text("<p>0.9</p>")
    assert_names(verifier.verify(deposit), "figures/one.svg", "has changed")


def test_expect_takes_the_lock_or_the_deposit_digest(small_deposit):
    result = verifier.verify(small_deposit)
    assert verifier.verify(small_deposit, expect=result["lock"])["ok"]
    assert verifier.verify(small_deposit, expect=result["digest"].upper())["ok"]
    assert_names(verifier.verify(small_deposit, expect="0" * 64), "expected digest", result["lock"])


def test_wrong_use_exits_2(small_deposit, tmp_path):
    (tmp_path / "notes.txt").write_text("not a zip")
    for arguments in (
        [],
        [tmp_path],
        [tmp_path / "absent"],
        [tmp_path / "notes.txt"],
        [small_deposit, "--expect", ""],
        [small_deposit, "--signers", tmp_path / "absent"],
    ):
        assert main([str(argument) for argument in arguments]) == 2
