"""A deposit that went through a Mac, a zip or git, and output that has nowhere to go."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import verifier
from tests.verifier.forger import assert_names, files, rebag
from verifier.cli import main

CLUTTER = [
    ".DS_Store",
    "data/.DS_Store",
    "data/cells/bare-r01/._gold.json",
    "Thumbs.db",
    "signatures/Desktop.ini",
]


def add(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("clutter")


def ignored(result):
    assert result["problems"] == []
    [note] = [note for note in result["notes"] if note.startswith("ignored")]
    return note.partition(": ")[2].split(", ")


def test_clutter_is_ignored_with_a_note(deposit):
    digest = verifier.verify(deposit)["digest"]
    add(deposit, *CLUTTER, ".git/HEAD", "__MACOSX/._data")
    (deposit / ".git/link").symlink_to("HEAD")
    assert ignored(verifier.verify(deposit, expect=digest)) == sorted([*CLUTTER, ".git", "__MACOSX"])


def test_a_zip_made_by_finder(deposit, tmp_path):
    add(deposit, "data/.DS_Store", ".git/HEAD")
    with zipfile.ZipFile(tmp_path / "bag.zip", "w") as archive:
        for name in ("__MACOSX/", "__MACOSX/._bag", "__MACOSX/bag/data/._claims.json", ".DS_Store"):
            archive.writestr(name, "")
        for name in files(deposit):
            archive.write(deposit / name, f"bag/{name}")
    assert ignored(verifier.verify(tmp_path / "bag.zip")) == [
        ".DS_Store",
        ".git",
        "__MACOSX",
        "data/.DS_Store",
    ]


@pytest.mark.parametrize("name", ["data/.DS_Store", "._report.html", ".git/HEAD"])
def test_clutter_that_a_manifest_lists_is_not_ignored(deposit, name):
    add(deposit, name)
    rebag(deposit)
    assert_names(verifier.verify(deposit), name)


@pytest.mark.parametrize(
    "name", ["data/.git/HEAD", "data/._x/notes.txt", "data/.gitattributes", ".gitmodules"]
)
def test_what_only_resembles_clutter_is_an_extra_file(deposit, name):
    add(deposit, name)
    assert_names(verifier.verify(deposit), name, "extra file")


def test_gitattributes_is_held_to_the_tag_manifest_if_that_lists_it(deposit):
    attributes = deposit / ".gitattributes"
    attributes.unlink(missing_ok=True)
    rebag(deposit)
    attributes.write_text("* -text\n")
    assert ignored(verifier.verify(deposit)) == [".gitattributes"]
    rebag(deposit)
    assert verifier.verify(deposit)["problems"] == []
    attributes.write_text("* text\n")
    assert_names(verifier.verify(deposit), ".gitattributes", "has changed")


def to_crlf(root, names):
    for path in (root / name for name in names if not name.endswith((".zip", ".pyz"))):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))


@pytest.mark.parametrize("suffix", ["", ".jsonl", "tagmanifest-sha256.txt"])
def test_changed_line_ends_are_one_problem(deposit, suffix):
    to_crlf(deposit, [name for name in files(deposit) if name.endswith(suffix)])
    result = verifier.verify(deposit)
    assert_names(result, "line ends", "core.autocrlf=false")
    assert len(result["problems"]) == 1


def test_line_ends_that_git_made_lf(deposit):
    source = deposit / "data/protocol/source.yaml"
    source.write_bytes(b"name: small\r\n")
    rebag(deposit)
    source.write_bytes(b"name: small\n")
    [problem] = verifier.verify(deposit)["problems"]
    assert problem.startswith("data/protocol/source.yaml: the line ends")


def test_changed_line_ends_hide_no_other_change(deposit):
    (deposit / "data/protocol/source.yaml").write_text("name: other\n")
    to_crlf(deposit, files(deposit))
    assert_names(verifier.verify(deposit), "source.yaml", "has changed")


def test_empty_folders_make_no_difference(deposit):
    (deposit / "data/attempts").mkdir(exist_ok=True)
    before = verifier.verify(deposit)
    (deposit / "data/attempts").rmdir()
    assert before["ok"] and verifier.verify(deposit) == before


@pytest.mark.real
@pytest.mark.parametrize("guarded", [True, False])
def test_a_clone_by_real_git(deposit, tmp_path, guarded):
    (deposit / ".gitattributes").write_text("* -text\n" if guarded else "")
    rebag(deposit)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    clone = ["clone", "-c", "core.autocrlf=true", ".", tmp_path / "clone"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Deposit"], clone):
        subprocess.run(["git", *arguments], cwd=deposit, check=True, capture_output=True)
    problems = verifier.verify(tmp_path / "clone")["problems"]
    assert ["line ends" in problem for problem in problems] == ([] if guarded else [True])


def test_a_symlink_loop_is_named(tmp_path, capsys):
    (loop := tmp_path / "loop").symlink_to("loop")
    for arguments in ([loop], [loop / "inside"], ["--admit", loop, "--identity", loop]):
        assert main([str(argument) for argument in arguments]) == 2
        assert "symbolic link" in capsys.readouterr().out


def verify_into(stdout, *arguments):
    command = [sys.executable, "-m", "verifier", *arguments]
    outcome = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)
    return outcome.returncode, outcome.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("options", [[], ["--help"]])
def test_output_to_a_full_disk(small_deposit, options):
    with Path("/dev/full").open("w") as full:
        outcome = verify_into(full, small_deposit, *options)
    assert outcome == (2, "verify: the output could not be written in full: No space left on device\n")


def test_output_to_a_closed_pipe_keeps_the_verdict(small_deposit):
    reader, writer = os.pipe()
    os.close(reader)
    outcome = verify_into(writer, small_deposit)
    os.close(writer)
    assert outcome == (0, "verify: the output could not be written in full: Broken pipe\n")
