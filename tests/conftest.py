import os
import sys
import uuid
from typing import NamedTuple

import pytest

from harness.cli import main
from tests.support.studies import run_small


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(scope="session", autouse=True)
def no_notes_at_home(tmp_path_factory):
    """For fixtures that outlive a test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("HARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def no_earlier_runs(no_notes_at_home, monkeypatch):
    """Each test has its own notes of the runs that were made on real models."""
    monkeypatch.setenv("XDG_STATE_HOME", f"{os.environ['XDG_STATE_HOME']}/{uuid.uuid4().hex}")


@pytest.fixture(scope="session")
def small_deposit(tmp_path_factory):
    """A finished rehearsal of twelve cells, with no report. Copy it before you change it."""
    return run_small(tmp_path_factory.mktemp("small")).root


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the `harness` command inside this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["harness", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return Outcome(exit.value.code, *capsys.readouterr())

    return run
