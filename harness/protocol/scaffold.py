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
STARTER = ROOT / "studies/starter.yaml"


def scaffold(name: str, study: str | None = None) -> Path:
    """Write `NAME.yaml`, and a folder `NAME/` for what it includes. Nothing of the user's is replaced."""
    path = Path(name if name.endswith((".yaml", ".yml")) else f"{name}.yaml")
    folder = path.with_suffix("")
    try:
        TypeAdapter(Name).validate_python(folder.name)
    except ValidationError:
        raise BadInput(
            f"{name} cannot name a study; use letters, digits, dots, dashes and underscores"
        ) from None
    if study is not None and study not in shipped():
        raise BadInput(f"there is no shipped study {study}; {choices(study, shipped())}")
    source = shipped()[study] if study else STARTER
    included = dict.fromkeys(Document(source).included)
    for needed in [path, folder] if included else [path]:
        if needed.exists():
            raise Refused(f"{needed} already exists; choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    for original in included:
        copy = folder / original.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if original.is_dir():
            shutil.copytree(original, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copyfile(original, copy)
    reads_as_text = folder.name[0].isalpha() and folder.name.lower() not in ("true", "false", "null")
    quoted = folder.name if reads_as_text else json.dumps(folder.name)
    text = re.sub(r"(?m)^name: .*", f"name: {quoted}", read_text(source), count=1)
    text = text.replace("{include: ../", f"{{include: {folder.name}/")
    path.with_name(SCHEMA).write_bytes(readable(schema()))
    path.write_text(f"# yaml-language-server: $schema={SCHEMA}\n{text}", encoding="utf-8")
    return path
