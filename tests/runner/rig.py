"""A small paid study against the loopback stand-in, and ways to break the machine under it."""

import errno
import os
import signal
import sys
import traceback
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

import harness
import verifier
from harness.deposit import disk
from harness.deposit.folder import Deposit
from harness.deposit.spend import spent
from harness.protocol.worker import Profile
from harness.rehearsal import Reference
from harness.runner.dispatch import Observer
from harness.runner.replay import replay
from harness.session.messages import Call
from tests.support.servers import PROFILES, says
from tests.support.studies import frozen_protocol

KEY = "sk-test-0123456789abcdef"
PRICES = {"input": 2, "cached": 0.5, "output": 10}
CORPUS = {"seed": "small", "services": 3, "rules": 2, "notes": 2, "background": 1}
ONE_ARM = {"arms": {"push": "push"}, "repetitions": 1, "claims": {}, "families": {}}
LOOKUP = {"workload": {"kind": "lookup", "corpus": CORPUS}}
"""One call to a cell."""

reference = Reference(Profile()).complete


def calling(name, arguments="{}", **reply):
    return says("", Call("", name, arguments), **reply)


def script(*outcomes, then=reference):
    """A handler that gives these outcomes in turn, and then leaves it to another."""
    waiting = list(outcomes)

    def handler(messages, tools):
        return waiting.pop(0) if waiting else then(messages, tools)

    return handler


def always(outcome):
    return script(then=lambda *_: outcome)


class Rig(Observer):
    def __init__(self, folder, wire):
        self.folder, self.wire, self.out, self.notes = folder, wire, folder / "deposit", []

    def note(self, text):
        self.notes.append(text)

    def freeze(self, model=None, limits=None, **fields):
        profile = (
            PROFILES.get(self.wire, {}) | {"name": "paid", "prices": PRICES, "retries": 0} | (model or {})
        )
        worker = {"model": profile if self.wire else {}, "limits": limits or {}}
        fields = {"worker": worker, "workload": {"kind": "decisions", "corpus": CORPUS}} | fields
        self.protocol = frozen_protocol(self.folder, **fields)
        return self

    def run(self, server=None, **options):
        options = {"out": self.out, "report": False, "base_url": server and server.url} | options
        return harness.run(self.protocol, observer=self, **options)

    def command(self, server, *more):
        return ["run", self.protocol, "--out", self.out, "--base-url", server.url, "--no-report", *more]

    def stopped(self, server, match, **options):
        with pytest.raises(harness.Refused, match=match) as refusal:
            self.run(server, **options)
        assert not self.deposit.finished
        return str(refusal.value)

    def finish(self, server=None, **options):
        """Run to the end; the deposit must verify and replay."""
        deposit = self.run(server, **options)
        problems = verifier.verify(deposit.root)["problems"]
        problems += [cell for cell in replay(deposit) if cell.difference]
        assert not problems, problems
        return deposit

    @property
    def deposit(self):
        return Deposit(self.out)

    @property
    def states(self):
        return [attempt.state for attempt in self.deposit.launches.every()]

    @property
    def journal(self):
        return list(disk.entries(self.deposit.spend_journal))

    @property
    def spent(self):
        return spent(self.journal)

    def events(self, type, **fields):
        deposit = self.deposit
        every = (event for attempt in deposit.launches.every() for event in deposit.events(attempt))
        return [event for event in every if event | fields | {"type": type} == event]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def findings(deposit):
    return {key: deposit.results[key] for key in ("claims", "summaries")}


def fork(work):
    """Do some work in a copy of this process, which has everything imported. Returns its id."""
    if pid := os.fork():
        return pid
    code = 70
    try:
        work()
        code = 0
    except SystemExit as exit:
        code = exit.code
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stderr.flush()
        os._exit(code)


def exit_code(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def die():
    os.kill(os.getpid(), signal.SIGKILL)


class _Halves:
    """A file that takes a step in the middle of each write, so that a fault there tears it."""

    def __init__(self, file, step):
        self._file, self._step = file, step

    def __getattr__(self, name):
        return getattr(self._file, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()

    def write(self, data):
        self._step(Path(self._file.name), lambda: os.write(self.fileno(), data[: len(data) // 2]))
        return self._file.write(data)


@contextmanager
def disk_steps(fails, fault):
    """Ask `fails(path)` at each change to the disk. If it says so, make half the change and call `fault`."""

    def step(path, tear=None):
        if fails(path):
            if tear:
                tear()
            fault()

    def stepping(change, changes):
        def changed(path, *more, **options):
            if changes(path):
                step(Path(path))
            return change(path, *more, **options)

        return changed

    def opened(path, mode="r", *more, real=Path.open, **options):
        file = real(path, mode, *more, **options)
        return file if "r" in mode else _Halves(file, step)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "open", opened)
        patch.setattr(os, "mkdir", stepping(os.mkdir, lambda path: not Path(path).exists()))
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, stepping(getattr(os, name), os.path.lexists))
        yield


def fills_up(run, step, *, for_good):
    """Run with a disk that is full at one step, or from it on, as after a kill. False if the step never came."""
    steps = count()

    def fails(_):
        number = next(steps)
        return number >= step if for_good else number == step

    def full():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with disk_steps(fails, full):
        try:
            run()
        except harness.Refused as refusal:
            assert "No space left on device. Mend that" in str(refusal)
            return True
    assert next(steps) <= step, "a failed write was passed over"
    return False
