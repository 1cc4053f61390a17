"""The slips that people make at a command line, and the terminals that they make them in."""

import os
import shutil
import subprocess
import sys

import pytest

from harness.cli.terminal import table
from tests.support.studies import command, write_protocol


@pytest.fixture
def copy(small_deposit, tmp_path):
    return shutil.copytree(small_deposit, tmp_path / "deposits/small")


def test_output_is_utf_8_in_any_locale(tmp_path):
    path = write_protocol(tmp_path, title="−1 記憶")
    outcome = command("harness", "plan", path, env={"PYTHONIOENCODING": "cp1252"})
    assert (outcome.returncode, outcome.stdout.split("\n")[0]) == (0, "−1 記憶")


def test_a_closed_pipe_is_quiet(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [sys.executable, "-m", "harness", "init", "mine"]
    outcome = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE, cwd=tmp_path)
    os.close(writer)
    assert (outcome.returncode, outcome.stderr) == (1, b"")


def test_a_wide_table_is_split_between_columns(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr("rich.console.Console.is_terminal", False)
    table(["claim", ">interval", "verdict"], [["push-beats-flat", "−0.25 to 0.25", "inconclusive"]])
    rows = [line.strip() for line in capsys.readouterr().out.splitlines() if line.startswith("push")]
    assert rows == ["push-beats-flat  −0.25 to 0.25", "push-beats-flat  inconclusive"]


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("status small", "did you mean deposits/small?"),
        ("status deposits/small/data", "did you mean deposits/small?"),
        ("status deposits/smal", "there is no such folder"),
        ("pack deposits/small --out deposits", "name the zip itself, as in --out deposits/small.zip"),
        ("plan deposits/small", "is a folder; name a protocol's YAML file"),
        ("plan smal", "did you mean small?"),
        ("plan small.lock.json", "is a lock; name its protocol, small.yaml"),
    ],
)
def test_a_wrong_path_gets_its_remedy(cli, copy, tmp_path, arguments, remedy):
    write_protocol(tmp_path)
    outcome = cli(*arguments.split())
    assert outcome.code == 2 and remedy in outcome.err


def test_init_takes_either_extension(cli, tmp_path):
    assert cli("init", "mine.yml").code == 0
    assert "\nname: mine\n" in (tmp_path / "mine.yml").read_text()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("data/spend.jsonl", "status deposits/small"),
        ("data/launches.jsonl", "replay deposits/small"),
        ("data/cells/push-r01/events.jsonl", "show deposits/small push-r01"),
        ("data/spend.jsonl", "run small"),
        ("manifest-sha256.txt", "run small"),
    ],
)
def test_a_finished_deposit_that_was_cut_short_gives_no_numbers(cli, copy, small_deposit, name, arguments):
    for file in small_deposit.parent.glob("small.*"):
        shutil.copy(file, ".")
    data = (copy / name).read_bytes()
    (copy / name).write_bytes(data[: len(data) // 2])
    outcome = cli(*arguments.split())
    assert (outcome.code, outcome.out) == (1, "")
    assert f"{name} has changed since the run finished" in outcome.err


def test_a_cell_named_without_its_zero_is_suggested(cli, copy):
    cell = sorted(path.name for path in (copy / "data/cells").iterdir())[1]
    assert f"did you mean {cell}?" in cli("show", copy, cell.replace("-r0", "-r")).err


def test_a_replayed_rehearsal_says_that_it_is_one(cli, copy):
    assert "This is a rehearsal" in cli("replay", copy).err


@pytest.mark.parametrize(
    ("pasted", "remedy"),
    [
        ("pull: pull\n", "indent it further"),
        ("controls: *early\nfigures: &early []\n", "move it below the & that defines it"),
    ],
)
def test_yaml_pasted_in_the_wrong_place(cli, tmp_path, pasted, remedy):
    path = write_protocol(tmp_path)
    path.write_text(path.read_text() + pasted)
    assert remedy in cli("plan", path).err


def test_a_plug_in_that_lacks_a_package_names_it(cli, tmp_path):
    (tmp_path / "needy.py").write_text("import never_installed\n")
    path = write_protocol(tmp_path, arms={"one": [{"kind": "needy:Channel"}]}, claims={}, families={})
    assert "install the package that has never_installed" in cli("freeze", path).err
