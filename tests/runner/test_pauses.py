"""Time in which the harness did not run is nobody's: a stopped process, or a laptop asleep."""

import os
import signal
import time

import pytest

from harness.session.sandbox import Sandbox, checkout
from tests.runner.rig import ONE_ARM, calling, exit_code, fork, script
from tests.support.servers import says, serve

LIMIT, PAUSE = 2, 2.2
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def test_a_pause_is_not_the_workers_time_and_times_no_request_out(chat):
    def pauses(messages, tools):
        if len(server.requests) > 1:
            return says("Done.")
        os.kill(runner, signal.SIGSTOP)
        time.sleep(PAUSE)
        os.kill(runner, signal.SIGCONT)
        time.sleep(0.1)  # So the deadline is looked at before the reply comes.
        return calling("list")

    chat.freeze({"timeout_seconds": LIMIT}, {"seconds": LIMIT}, **ONE_ARM, attempts=1)
    with serve(script(then=pauses)) as server:
        runner = fork(lambda: chat.finish(server))
        assert exit_code(runner) == 0
    assert (chat.states, chat.events("fault")) == (["gave_up"], [])
    assert sum(usage["seconds"] for usage in chat.events("usage")) < LIMIT


def test_a_pause_times_no_command_out():
    def run():
        pause = f"kill -STOP {os.getpid()}; sleep {PAUSE}; kill -CONT {os.getpid()}; sleep 0.2"
        with checkout({}) as tree:
            assert Sandbox(isolated=False).run(["sh", "-c", pause], tree.root, seconds=LIMIT).code == 0

    assert exit_code(fork(run)) == 0
