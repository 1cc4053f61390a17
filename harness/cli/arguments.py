"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

P = Annotated[str, Argument(metavar="P", help="A protocol's YAML file, or the name of a shipped study.")]
Model = Annotated[
    list[str] | None,
    Option(
        "--model",
        metavar="[LEVEL=]MODEL",
        help="PROVIDER/NAME or a profile's YAML file: replicate on this model.",
    ),
]
Folder = Annotated[Path, Argument(metavar="DIR", help="A deposit's folder.")]
