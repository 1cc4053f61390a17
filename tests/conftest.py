import sys
from typing import NamedTuple

import pytest

from harness.cli import main
from tests.support.studies import run_small


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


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
