"""Waiting for another process."""

import time


def until(condition):
    """Fails if it never holds. The deadline is only there so that a test cannot hang."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
