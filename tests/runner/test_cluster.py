"""A real Dask scheduler and workers, in processes of their own on loopback."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

import harness
from harness.deposit import source
from tests.runner.rig import KEY, reference
from tests.support.servers import serve
from tests.support.waiting import until
from verifier import verify

pytestmark = pytest.mark.real
FILES = source.files


@pytest.fixture(autouse=True)
def whole_source(machine, monkeypatch):
    monkeypatch.setattr(source, "files", FILES)


class Dask(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers = folder, []
        file = folder / "scheduler.json"
        self.start("scheduler", "--port", 0, "--scheduler-file", file, "--dashboard-address", "127.0.0.1:0")
        until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def start(self, *arguments, env=None):
        """Each has a working folder of its own, with no deposit and no protocol in it."""
        home = self.folder / f"node-{len(self.workers)}-{arguments[0]}"
        home.mkdir()
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        with (home / "log").open("w") as log:
            process = subprocess.Popen(
                list(map(str, command)), cwd=home, stderr=log, env=os.environ | (env or {})
            )
        self.callback(process.wait)
        self.callback(process.kill)
        return process, home / "log"

    def add_workers(self, count, env=None):
        logs = []
        for _ in range(count):
            own = "--no-nanny", "--nthreads", 2, "--dashboard-address", "127.0.0.1:0"
            process, log = self.start("worker", self.address, *own, env=env)
            self.workers.append(process)
            logs.append(log)
        until(lambda: all("Registered to" in log.read_text() for log in logs))
        return self


def test_study_5_gives_the_claims_of_a_sequential_run(tmp_path):
    with Dask(tmp_path) as dask:
        spread = harness.run(
            "study-5", tmp_path / "spread", cluster=dask.add_workers(2).address, report=False
        )
    assert verify(spread.root)["problems"] == []
    assert spread.launches.runs[0]["jobs"] == 4
    assert spread.results == harness.run("study-5", tmp_path / "alone", report=False).results


def test_killing_a_worker_and_then_the_coordinator_loses_nothing(chat, tmp_path, monkeypatch):
    calls, victims = [], {}

    def handler(messages, tools):
        with guard:
            calls.append(None)
            if victim := victims.pop(len(calls), None):
                os.kill(victim.pid, signal.SIGKILL)
        return reference(messages, tools)

    guard = threading.Lock()
    with serve(handler) as server, Dask(tmp_path) as dask:
        dask.add_workers(2)
        monkeypatch.delenv("OPENAI_API_KEY")  # Only the workers have it.
        command = [sys.executable, "-m", "harness", *chat.freeze().command(server, "--cluster", dask.address)]
        with subprocess.Popen(list(map(str, command))) as coordinator:
            victims |= {10: dask.workers[0], 40: coordinator}
        assert coordinator.returncode == -signal.SIGKILL
        deposit = chat.finish(server, cluster=dask.address)
        reserved = [line for line in chat.journal if line["type"] == "reserve"]
        assert len(calls) <= len(reserved)
        assert {request.headers["authorization"] for request in server.requests} == {f"Bearer {KEY}"}
        alone = chat.run(server, out=tmp_path / "alone")
    details = {event["detail"] for event in chat.events("end", state="interrupted")}
    assert details == {"its cluster worker was lost", "the runner died"}
    assert len(chat.states) - chat.states.count("interrupted") == 12
    assert deposit.results["claims"] == alone.results["claims"]


def test_a_worker_with_other_code_is_refused(rehearsal, tmp_path):
    other = tmp_path / "other"
    for name, data in (FILES() | {"harness/fix.py": b""}).items():
        (other / name).parent.mkdir(parents=True, exist_ok=True)
        (other / name).write_bytes(data)
    with Dask(tmp_path) as dask:
        dask.add_workers(1, env={"PYTHONPATH": str(other)})
        with pytest.raises(harness.Refused, match="cannot take part: it has other code"):
            rehearsal.freeze().run(cluster=dask.address)
    assert not rehearsal.out.exists()


def test_tls_as_the_manual_sets_it_up(rehearsal, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/reference/cluster.md").read_text()
    setup = manual.split("```sh\n# TLS\n")[1].split("```")[0]
    shown = subprocess.run(
        ["bash", "-ec", f"{setup}\nenv"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    for name, _, value in (
        line.partition("=") for line in shown.stdout.splitlines() if line.startswith("DASK_")
    ):
        monkeypatch.setenv(name, value)
    with Dask(tmp_path) as dask:
        assert dask.add_workers(1).address.startswith("tls://")
        protocol = rehearsal.freeze(repetitions=1).protocol
        run = "run", protocol, "--out", rehearsal.out, "--cluster", dask.address, "--no-report"
        subprocess.run([sys.executable, "-m", "harness", *map(str, run)], check=True)
    assert verify(rehearsal.out)["cells"]["graded"] == 3
