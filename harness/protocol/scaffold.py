"""A new protocol for a user to edit: the starter, or a copy of a shipped study with all that it includes."""

import json
import re
import shutil
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from harness.canonical import readable
from harness.errors import BadInput, Refused
from harness.protocol.document import Document
from harness.protocol.model import Name
from harness.protocol.schema import schema
from harness.protocol.shipped import ROOT, shipped
from harness.text import choices, read_text

SCHEMA = "protocol.schema.json"
BENCHMARKS = ("locomo", "longmemeval")
"""The studies that are written around the user's copy of a dataset."""
STARTER = ROOT / "studies/starter.yaml"


def new_protocol(name: str) -> Path:
    """Where a study of this name is to be written."""
    path = Path(name if name.endswith((".yaml", ".yml")) else f"{name}.yaml")
    try:
        TypeAdapter(Name).validate_python(path.stem)
    except ValidationError:
        raise BadInput(
            f"{name} cannot name a study; use letters, digits, dots, dashes and underscores"
        ) from None
    if path.exists():
        raise Refused(f"{path} already exists; choose another name")
    return path


def write_protocol(path: Path, text: str) -> None:
    """Under the file's own name, with the schema beside it for an editor."""
    reads_as_text = path.stem[0].isalpha() and path.stem.lower() not in ("true", "false", "null")
    quoted = path.stem if reads_as_text else json.dumps(path.stem)
    text = re.sub(r"(?m)^name: .*", f"name: {quoted}", text, count=1)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name(SCHEMA).write_bytes(readable(schema()))
    path.write_text(f"# yaml-language-server: $schema={SCHEMA}\n{text}", encoding="utf-8")


def scaffold(name: str, study: str | None = None) -> Path:
    """Write `NAME.yaml`, and a folder `NAME/` for what it includes. Nothing of the user's is replaced."""
    path = new_protocol(name)
    folder = path.with_suffix("")
    if study is not None and study not in shipped():
        raise BadInput(f"there is no shipped study {study}; {choices(study, [*shipped(), *BENCHMARKS])}")
    source = shipped()[study] if study else STARTER
    included = dict.fromkeys(Document(source).included)
    if included and folder.exists():
        raise Refused(f"{folder} already exists; choose another name")
    for original in included:
        copy = folder / original.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if original.is_dir():
            shutil.copytree(original, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copyfile(original, copy)
    write_protocol(path, read_text(source).replace("{include: ../", f"{{include: {folder.name}/"))
    return path
