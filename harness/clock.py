"""The harness's own time, which leaves out every stretch in which the process did not run.

A process that is stopped, or a laptop that sleeps, comes back to a later `time.monotonic`. On that clock a worker
would be graded as too slow, and every request and command under way would time out. So a thread reads this clock
several times a second, and a longer gap between two readings is a pause.
"""

import os
import threading
import time
from collections.abc import Iterator

TICK_SECONDS = 0.1
SHORTEST_PAUSE = 0.5


class _AwakeClock:
    def __init__(self) -> None:
        self._last_read, self._paused = time.monotonic(), 0.0
        self._reset()
        os.register_at_fork(after_in_child=self._reset)  # A forked process has none of its parent's threads.

    def _reset(self) -> None:
        self._guard, self._ticking = threading.Lock(), False

    def read(self) -> float:
        with self._guard:
            now = time.monotonic()
            if not self._ticking:
                self._ticking = True
                threading.Thread(target=self._tick, name="awake clock", daemon=True).start()
            if now - self._last_read > SHORTEST_PAUSE:
                self._paused += now - self._last_read
            self._last_read = now
            return now - self._paused

    def _tick(self) -> None:
        idle = threading.Event()
        while not idle.wait(TICK_SECONDS):
            self.read()


awake = _AwakeClock().read
"""Seconds from an arbitrary start. Only differences mean anything."""


def countdown(seconds: float) -> Iterator[float]:
    """The seconds that are left, until none are. Give each to a wait that times out by the system's clock."""
    deadline = awake() + seconds
    while (left := deadline - awake()) > 0:
        yield left
