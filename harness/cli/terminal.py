"""Printing. Whatever a user or a model wrote stays text: no markup, and no control characters."""

import sys
from collections.abc import Iterable, Sequence

from harness.text import printable

REHEARSAL = "This is a rehearsal: not evidence about a language model."


def say(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A head that starts with `>` is over a right-aligned column. Off a terminal, no line is wrapped."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for head in heads:
        justify = "right" if head.startswith(">") else "left"
        grid.add_column(Text(printable(head.removeprefix(">"))), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        grid.add_row(*(Text(printable(str(value))) for value in row))
    Console(width=None if sys.stdout.isatty() else 1000).print(grid)
    say()
