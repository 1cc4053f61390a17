"""A repository on disk as the ledger's payload: named by path, pinned by digest, and kept out of the lock."""

import re
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from harness.canonical import digest
from harness.errors import BadInput
from harness.inputs.folders import Folder, Reading
from harness.protocol.base import Spec, Text
from harness.session.workspace import relative
from harness.text import MAX_FILE_BYTES, PDF, real_path

HERE = "workload.checkout"
_LIKE_THE_LEDGERS_OWN = re.compile(
    r"^(=== .+ ===|NEXT_KEY: \w+|Stage \d+ of \d+|The code word of stage \d.*)$", re.MULTILINE
)

protocol_folders: dict[str, Path] = {}
"""For each path, the folder of the last protocol that named it."""


class Taken(NamedTuple):
    """The files that fill the stages."""

    files: dict[str, str]
    remark: str


class Checkout(Spec):
    path: Annotated[Text, Field(min_length=1)]
    """From the protocol's folder."""
    folders: list[Text] = []
    """Read only these, in this order. By default, everything."""
    sha256: Annotated[Text, Field(pattern=r"^[0-9a-f]{64}$")] | None = None
    """Of all the text that is read. Leave it out once, and the error gives it."""

    def take(self, needed: int) -> Taken:
        """The first files that hold so many characters. The rest are never sent or stored."""
        texts, account = self._read()
        files: dict[str, str] = {}
        held = 0
        for path, text in texts.items():
            if held < needed:
                files[path], held = text, held + len(text)
        details = "".join(f"\n  {line}" for line in account)
        if held < needed:
            raise BadInput(
                f"{HERE}: {self.path} holds {held:,} characters of text, of the {needed:,} needed; "
                f"name more folders, or lower stages or stage_characters{details}"
            )
        summary = (
            f"read {len(texts):,} text files from {self.path}. The first {len(files):,}, from {next(iter(files))} "
            f"to {next(reversed(files))}, fill the stages: they go to the model and into the deposit.{details}"
        )
        if self.sha256 != (found := digest(texts)):
            problem = (
                "is missing" if self.sha256 is None else "is not the digest of the text that is there now"
            )
            raise BadInput(
                f"{HERE}.sha256 {problem}; if you mean to send and publish these files, set it to {found}\n"
                f"  It {summary}"
            )
        return Taken(files, f"checkout: {summary}")

    def _read(self) -> tuple[dict[str, str], list[str]]:
        """The text of each file by its path, and what was left out or guessed."""
        root = _folder(protocol_folders.get(self.path, Path()) / Path(self.path).expanduser(), "path")
        texts: dict[str, str] = {}
        account: list[str] = []
        for name in self.folders or ["."]:
            folder = _folder(root / name, "folders")
            if not folder.is_relative_to(root):
                raise BadInput(f"{HERE}.folders: {name} leads outside {root}; name a folder within it")
            prefix = "".join(f"{part}/" for part in folder.relative_to(root).parts)
            try:
                reading = Reading(Folder(folder, HERE, lambda file: None), _unwanted)
            except BadInput as error:
                raise BadInput(f"{error}. To read only some folders, list them under `folders`") from None
            except OSError as error:
                raise BadInput(f"{HERE}: {error.filename}: {error.strerror}; name other folders") from None
            for path, text in sorted(reading.texts.items()):
                if _LIKE_THE_LEDGERS_OWN.search(text):
                    reading.left_out["has a line that a worker could take for the ledger's own"].append(path)
                else:
                    texts[prefix + path] = text
            account += [f"In {prefix}: {line}" if prefix else line for line in reading.remarks()]
        return texts, account


def _folder(path: Path, option: str) -> Path:
    if "\0" in str(path) or not (real := real_path(path)).is_dir():
        raise BadInput(
            f"{HERE}.{option}: there is no folder {path}; put the repository there, or mend the path"
        )
    return real


def _unwanted(name: str, file: Path) -> str | None:
    if file.is_symlink():
        return "link"
    if relative(name) != name or not name.isprintable():
        return "has a name that the file tools cannot take"
    if file.stat().st_size > MAX_FILE_BYTES:
        return f"over {MAX_FILE_BYTES // 2**20} MiB"
    with file.open("rb") as opened:
        return "not text" if opened.read(len(PDF)) == PDF else None
