"""The `bash` tool, with and without bubblewrap."""

import fcntl
import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from harness.session.endings import Ended
from harness.session.outside import Outside
from harness.session.sandbox import Room, Sandbox, checkout
from harness.workloads.shell import Shell, ShellOptions
from tests.support.chains import ROOT, bubblewrap
from tests.support.sessions import Bench
from tests.support.waiting import until


@pytest.fixture(params=["bare", pytest.param("bubblewrap", marks=pytest.mark.real)])
def sandbox(request, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return Sandbox(isolated=False) if request.param == "bare" else bubblewrap()


def shell(sandbox, files=None, **options):
    bench = Bench(files=files)
    bench.cell._outside, bench.files = Outside(sandbox), bench.session.workspace.files
    (bench.session.tools["bash"],) = Shell(
        ShellOptions(**options), bench.cell, bench.session.workspace
    ).tools()
    bench.bash = lambda command: bench.call("bash", command=command)
    return bench


def test_changes_come_back_and_nothing_stays_on_disk(sandbox, tmp_path):
    bench = shell(
        sandbox, {"a.txt": "one\n", "old": "x", "run.sh": "#!/bin/sh\npwd", "n" * 300: "too long a name"}
    )
    said = bench.bash(
        r"./run.sh; echo two >> a.txt; rm old; mkdir -p b/__pycache__; printf '\377' > b/c; "
        "touch b/__pycache__/d; echo oops >&2; exit 3"
    )
    assert said == "/workspace\noops\n[exit status 3]"
    assert bench.files.keys() == {"a.txt", "b/c", "run.sh", "n" * 300}
    assert (bench.files["a.txt"], bench.files["b/c"]) == (b"one\ntwo\n", b"\xff")
    assert not list(tmp_path.iterdir())


def test_links_and_large_files_are_left_out_and_named(sandbox, tmp_path):
    (tmp_path / "outside").write_text("not the worker's")
    bench = shell(sandbox, {"grown": "small"})
    said = bench.bash(
        f"ln -s {tmp_path}/outside file; ln -s {tmp_path} dir; mkfifo pipe; head -c 2000000 /dev/zero > grown"
    )
    assert said.endswith("dir, file, grown, pipe]")
    assert bench.files == {"grown": b"small"}


def test_a_flood_of_files_cannot_push_out_the_old_ones():
    with checkout({"z/old": b"1"}) as tree:
        for number in range(20):
            (tree.root / f"new-{number:02}").write_text("x")
        files, left_out = tree.check_in(Room(entries=3))
    assert (len(files), files["z/old"], left_out) == (6, b"1", ["…"])


def test_files_that_are_dropped_are_always_marked():
    with checkout({"c": b"1"}) as tree:
        for name in "abd":
            (tree.root / name).write_text("x")
        files, left_out = tree.check_in(Room(entries=0))
    assert (list(files), left_out) == (["a", "b", "c"], ["…"])


def test_a_cache_that_was_checked_out_is_not_taken_for_deleted():
    with checkout(files := {"a/__pycache__/old": b"1"}) as tree:
        assert tree.check_in() == (files, [])


def test_output_is_cut_and_marked(sandbox):
    bench = shell(sandbox, command_output=200)
    assert (
        bench.bash("head -c 200000000 /dev/zero")
        == "\0" * 200 + "\n[cut here: the whole output had 200000000 bytes]"
    )
    assert bench.bash(r"printf '\377\376'") == "\ufffd\ufffd\n[bytes that are not UTF-8 are shown as \ufffd]"


def test_the_workers_own_failures_are_results(sandbox):
    bench = shell(sandbox, command_seconds=0.5)
    assert bench.bash("sleep 60") == "[stopped after 0.5 seconds]"
    assert shell(sandbox).bash("kill -9 $$") == "[exit status 137]"
    assert "at most" in bench.bash("x" * 200_000)
    assert "no NUL" in bench.bash("a\0b")


def test_the_environment_is_not_inherited(sandbox, monkeypatch):
    monkeypatch.setenv("A_MADE_UP_SETTING", "marker")
    said = shell(sandbox).bash("env")
    assert "TZ=UTC" in said and "marker" not in said


def test_a_dead_sandbox_is_a_tool_error(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: "/bin/false")
    with pytest.raises(Ended, match="the sandbox did not start") as ended:
        shell(Sandbox(isolated=True)).bash("true")
    assert ended.value.state == "tool_error"


HOLDER = "import fcntl, time; f = open('held', 'a'); fcntl.flock(f, fcntl.LOCK_EX); open('up', 'w'); time.sleep(60)"


def is_free(path):
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def test_a_background_process_ends_with_its_command(sandbox, tmp_path):
    command = f'python3 -S -c "{HOLDER}" & until [ -e up ]; do sleep 0.01; done'
    assert sandbox.run(["sh", "-c", command], tmp_path, seconds=30).code == 0
    until(lambda: is_free(tmp_path / "held"))


def test_nothing_survives_a_killed_runner(sandbox, tmp_path):
    command = ["sh", "-c", f'python3 -S -c "{HOLDER}" & wait']
    code = f"from pathlib import Path; from harness.session.sandbox import Sandbox; {sandbox}.run({command}, Path({str(tmp_path)!r}), seconds=60)"  # noqa: E501
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT) as runner:
        until((tmp_path / "up").exists)
        assert not is_free(tmp_path / "held")
        os.kill(runner.pid, signal.SIGKILL)
    until(lambda: is_free(tmp_path / "held"))


@pytest.mark.real
def test_only_the_work_tree_can_be_reached(tmp_path):
    (tmp_path / "sibling").write_text("gold")
    bench, grader = shell(bubblewrap()), ROOT / "corpora/chains/payroll/grader.py"
    assert grader.exists()
    assert bench.bash(f"cat {grader} {tmp_path}/sibling").count("No such file") == 2
    assert "No module named 'harness'" in bench.bash("python3 -c 'import harness'")
    with socket.create_server(("127.0.0.1", 0)) as server:
        said = bench.bash(
            f"python3 -c 'import socket; socket.create_connection({server.getsockname()!r})'".replace(
                "('127.0.0.1'", '("127.0.0.1"'
            )
        )
    assert "ConnectionRefusedError" in said


@pytest.mark.real
def test_binds_an_environment_and_a_socket():
    client = (
        "import os, socket; s = socket.socket(socket.AF_UNIX); s.connect('/gate/socket');"
        "s.send((os.environ['WORD'] + open('/agent/name').read()).encode()); open('/agent/new', 'w')"
    )
    with checkout({}) as tree, checkout({"name": b" there"}) as agent, checkout({}) as gate:
        server = socket.socket(socket.AF_UNIX)
        with server:
            server.bind(str(Path(gate.root, "socket")))
            server.listen()
            ran = bubblewrap().run(
                ["python3", "-c", client],
                tree.root,
                seconds=30,
                readable={"/agent": agent.root},
                writable={"/gate": gate.root},
                environment={"WORD": "hello"},
            )
            assert "Read-only file system" in ran.err.text
            with server.accept()[0] as connection:
                assert connection.recv(99) == b"hello there"
