"""Printing. Whatever a user or a model wrote stays text: no markup, and no control characters."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from harness.text import printable

REHEARSAL = "This is a rehearsal: not evidence about a language model."


@contextmanager
def printing() -> Iterator[None]:
    """Name standard output in an error from writing to it, which would otherwise name no file."""
    try:
        yield
    except OSError as error:
        error.filename = "standard output"
        raise


def say(text: str = "") -> None:
    with printing():
        print(printable(text), flush=True)  # So a closed pipe ends the command quietly, not at exit.


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A head that starts with `>` is over a right-aligned column. Off a terminal, no line is wrapped."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(width=None if sys.stdout.isatty() else 1000)
    labels = [head.removeprefix(">") for head in heads]
    lines = [[Text(printable(str(value))) for value in row] for row in (labels, *rows)]
    widths = [max(text.cell_len for text in column) for column in zip(*lines, strict=True)]
    for part in _parts(widths, console.width):
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for i in part:
            grid.add_column(lines[0][i], justify="right" if heads[i][:1] == ">" else "left", overflow="fold")
        for line in lines[1:]:
            grid.add_row(*(line[i] for i in part))
        with printing():
            console.print(grid)
        say()


def _parts(widths: Sequence[int], room: int) -> Iterator[list[int]]:
    """The columns of each table that a wide one is split into. All begin with the first, which names the row."""
    part = [0]
    for i in range(1, len(widths)):
        if len(part) > 1 and sum(widths[j] + 2 for j in part) + widths[i] > room:
            yield part
            part = [0]
        part.append(i)
    yield part
