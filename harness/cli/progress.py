"""A run's progress on standard error: a bar on a terminal, and plain lines anywhere else."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from harness.cli.terminal import warn
from harness.clock import awake
from harness.runner.dispatch import Observer, Progress

SECONDS_BETWEEN_LINES = 10


class PlainProgress(Observer):
    def __init__(self) -> None:
        self._start: tuple[float, int] | None = None
        self._next_line = 0.0

    def note(self, text: str) -> None:
        with suppress(OSError):  # A closed pipe or a full log file is no reason to stop a study.
            warn(text)

    def progress(self, progress: Progress) -> None:
        text = self._describe(progress)
        if awake() >= self._next_line or progress.done == progress.planned:
            self._next_line = awake() + SECONDS_BETWEEN_LINES
            self.note(text)

    def _describe(self, progress: Progress) -> str:
        began, done_before = self._start = self._start or (awake(), progress.done)
        parts = [f"{progress.done}/{progress.planned} cells", str(progress.spent)]
        parts += [f"{progress.lost} lost"] if progress.lost else []
        if done_before < progress.done < progress.planned:
            seconds_a_cell = (awake() - began) / (progress.done - done_before)
            left = seconds_a_cell * (progress.planned - progress.done)
            parts.append(f"{timedelta(seconds=round(left))} left")
        return ", ".join(parts)


class ProgressBar(PlainProgress):
    def __init__(self) -> None:
        from rich import console, progress

        super().__init__()
        columns = progress.BarColumn(24), progress.TextColumn("{task.description}", markup=False)
        self.display = progress.Progress(*columns, console=console.Console(stderr=True), refresh_per_second=4)
        self._task = self.display.add_task("", visible=False)

    def progress(self, progress: Progress) -> None:
        text = self._describe(progress)
        self.display.update(
            self._task, description=text, completed=progress.done, total=progress.planned, visible=True
        )


@contextmanager
def watching() -> Iterator[Observer]:
    if not sys.stderr.isatty():
        yield PlainProgress()
        return
    bar = ProgressBar()
    with bar.display:
        yield bar
