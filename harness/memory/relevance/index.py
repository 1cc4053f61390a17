"""The index of ids and descriptions, which is all that a scorer learns of a store."""

import json
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from harness.canonical import Json
from harness.errors import BadInput
from harness.text import read_text

FORMAT = 1
MAX_ENTRIES = 1000
LONGEST_DESCRIPTION = 1000
_NOT_PROSE = re.compile(r"\A---[ \t]*\n.*?^---[ \t]*$|^(```|~~~).*?^\1", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^#{1,6}[ \t]+(\S.*)$", re.MULTILINE)


def address_in_words(address: str) -> str:
    """A description that says no more than the id does."""
    return " ".join(re.findall(r"[^\W_]+", address)) or address


def entries(index: Any) -> list[Json]:
    """The checked entries of `{"memories": […]}` or a bare list, as data or as JSON text. Raises ValueError."""
    try:
        index = json.loads(index) if isinstance(index, str) else index
    except (ValueError, RecursionError):
        raise ValueError("it is not JSON; write {include: FILE} for an index file, or mend that") from None
    if isinstance(index, dict) and index.get("format", FORMAT) != FORMAT:
        raise ValueError("its format is not known; upgrade prereg-harness")
    found = index.get("memories") if isinstance(index, dict) else index
    if not isinstance(found, list) or not 1 <= len(found) <= MAX_ENTRIES:
        raise ValueError(f"it must list from 1 to {MAX_ENTRIES:,} memories")
    seen = set()
    for number, entry in enumerate(found, 1):
        match entry:
            case {"id": str(name), "desc_en": str(text)} if name and text.strip():
                if name in seen:
                    raise ValueError(f"the id {name} is there twice; keep one")
                if len(text) > LONGEST_DESCRIPTION:
                    raise ValueError(
                        f"shorten the description of {name} to {LONGEST_DESCRIPTION:,} characters"
                    )
                seen.add(name)
            case _:
                raise ValueError(f"entry {number} needs text in both id and desc_en")
    return found


def _without_paths(index: Any) -> list[Json]:
    return [{"id": entry["id"], "desc_en": entry["desc_en"]} for entry in entries(index)]


MemoryIndex = Annotated[list[dict[str, str]], BeforeValidator(_without_paths)]
"""As a protocol gives it. Paths are dropped, so they reach no lock."""


def read(path: Path) -> list[Json]:
    text = read_text(path)
    try:
        return entries(text)
    except ValueError as error:
        raise BadInput(f"{path}: {error}") from None


def build(folder: Path, earlier: Sequence[Json] = (), exclude: Sequence[str] = ()) -> Json:
    """An entry for each note, at the address that the store gives it. Earlier descriptions stay as they are."""
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder; name one that holds Markdown notes")
    kept, memories = {entry["id"]: entry for entry in earlier}, []
    for name, path in _notes(folder):
        if not any(fnmatchcase(each, pattern) for each in (name, path) for pattern in exclude):
            memories.append((kept.get(name) or _draft(name, folder / path)) | {"path": path})
    try:
        return {"format": FORMAT, "memories": entries(memories)}
    except ValueError as error:
        raise BadInput(f"the index of {folder}: {error}. Check the folder and --exclude") from None


def _notes(folder: Path) -> list[tuple[str, str]]:
    files = (each.relative_to(folder) for each in sorted(folder.rglob("*")) if each.is_file())
    notes = [
        file
        for file in files
        if file.suffix.lower() in (".md", ".markdown") and not any(part[0] == "." for part in file.parts)
    ]
    root = "articles" if all(file.parts[0] in ("articles", "journal") for file in notes) else ""
    return [
        (file.relative_to(root).with_suffix("").as_posix(), file.as_posix())
        for file in notes
        if file.is_relative_to(root)
    ]


def _draft(name: str, path: Path) -> Json:
    """The first heading, or else the id. Never the capsule or the prose, which may hold an answer."""
    if heading := _HEADING.search(_NOT_PROSE.sub("", read_text(path))):
        return {"id": name, "desc_en": heading[1].strip()[:LONGEST_DESCRIPTION], "desc_src": "heading"}
    return {"id": name, "desc_en": address_in_words(name), "desc_src": "id"}


def differences(earlier: Sequence[Json], now: Sequence[Json]) -> list[str]:
    old, new = ({entry["id"] for entry in each} for each in (earlier, now))
    return [
        *(f"{name} has no entry" for name in sorted(new - old)),
        *(f"{name} has no note" for name in sorted(old - new)),
    ]
