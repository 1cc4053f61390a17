"""The protocols that come with the harness, and what `P` means on a command line."""

import os
from pathlib import Path

from harness.errors import BadInput
from harness.text import StrPath, choices

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
"""The folder that holds `protocols/`: inside the package when installed, beside it in a checkout."""


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted((ROOT / "protocols").glob("*.yaml"))}


def locate(given: StrPath) -> Path:
    """The file for a path, or for a study's name. `NAME.yaml` here comes before a shipped study."""
    protocol = os.fspath(given)
    if (name := protocol.removesuffix(".lock.json")) != protocol:
        raise BadInput(f"{protocol} is a lock; name its protocol, {name}.yaml")
    for path in (Path(protocol), Path(f"{protocol}.yaml"), shipped().get(protocol)):
        if path and path.is_file():
            return path
    if Path(protocol).is_dir():
        raise BadInput(f"{protocol} is a folder; name a protocol's YAML file")
    if Path(protocol).suffix in (".yaml", ".yml"):
        raise BadInput(f"{protocol}: there is no such file")
    known = {*shipped(), *(path.stem for path in Path().glob("*.yaml"))}
    raise BadInput(f"{protocol} is neither a file nor a shipped study; {choices(protocol, known)}")
