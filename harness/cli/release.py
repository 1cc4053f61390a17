"""`harness release`: show the gates, write the forms, or compile a bundle."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from harness.errors import BadInput

app = typer.Typer()


@app.command()
def release(
    source: Annotated[str, Argument(metavar="DIR", help="A deposit's folder; with --forms, or a protocol.")],
    reviews: Annotated[
        Path | None, Option(metavar="FOLDER", help="The identity, both reviews and the eleven gate reports.")
    ] = None,
    forms: Annotated[
        bool, Option("--forms", help="Write the blank forms that are due into --reviews.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Compile the bundle into this new folder.")
    ] = None,
) -> None:
    """Show a recall study's release gates. With --reviews and --out, compile its admission bundle."""
    from harness.cli import releasing

    if forms + (out is not None) != (reviews is not None):
        raise BadInput("give --reviews with one of --forms and --out; or none of them, to see the gates")
    if reviews is None:
        releasing.show(Path(source))
    elif out is not None:
        releasing.compile_bundle(Path(source), reviews, out)
    elif Path(source).is_dir():
        releasing.forms_for_deposit(Path(source), reviews)
    else:
        releasing.forms_for_protocol(source, reviews)
