"""The commands that take a deposit."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from harness.errors import Refused

app = typer.Typer()

Folder = Annotated[Path, Argument(metavar="DIR", help="A deposit's folder.")]


@app.command()
def status(folder: Folder) -> None:
    """Show how far a run has got, and what it has spent."""
    from harness.cli.results import show_status
    from harness.deposit.folder import Deposit

    show_status(Deposit.at(folder))


@app.command()
def replay(folder: Folder) -> None:
    """Run every graded cell again on its recorded replies, and name the first event that differs."""
    from harness.cli.terminal import say
    from harness.deposit.folder import Deposit
    from harness.runner import replay as replaying

    cells = list(replaying.replay(Deposit.at(folder)))
    differing = [cell for cell in cells if cell.difference]
    for cell in differing[:20]:
        say(f"{cell.cell}: {cell.difference}")
    if differing or not cells:
        raise Refused(
            f"{len(differing)} of {len(cells)} graded cells differ" if cells else "no cell has been graded"
        )
    say(f"{len(cells)} graded cells replayed, and every event matches.")


@app.command()
def pack(
    folder: Folder,
    out: Annotated[Path | None, Option(metavar="ZIP", help="The zip to write. [default: DIR.zip]")] = None,
) -> None:
    """Pack a verified deposit as a reproducible zip, which `verify` reads in place."""
    from harness.cli.terminal import say
    from harness.deposit import pack as packing
    from harness.runner.verified import verified

    say(f"Packed: {packing.pack(verified(folder), out or Path(f'{folder.resolve()}.zip'))}")


@app.command()
def sign(folder: Folder, key: Annotated[Path, Option("--key", metavar="KEY", help="An SSH key.")]) -> None:
    """Sign a verified deposit, report and all."""
    from harness.cli.terminal import say
    from harness.runner.proofs import sign_deposit
    from harness.runner.verified import verified

    say(f"Signed: {sign_deposit(verified(folder), key)}")
