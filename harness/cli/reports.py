"""The commands that make a deposit readable."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from harness.cli.deposits import Folder

app = typer.Typer()


@app.command()
def report(
    folder: Folder,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write the files here, and leave the deposit as it is.")
    ] = None,
) -> None:
    """Build a verified deposit's report.html and figures again."""
    from harness.cli.reporting import rebuild, write_elsewhere
    from harness.cli.terminal import say

    if out:
        write_elsewhere(folder, out)
    else:
        rebuild(folder)
    say(f"Report: {(out or folder) / 'report.html'}")


@app.command()
def show(folder: Folder, cell: Annotated[str, Argument(metavar="CELL", help="A cell's id.")]) -> None:
    """Print a cell's grades, and the transcript of each of its attempts."""
    from harness.cli.reporting import show_cell
    from harness.deposit.folder import Deposit

    show_cell(Deposit.at(folder).intact(cell), cell)
