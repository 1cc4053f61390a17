"""A deposit's metadata, as the body that Zenodo's deposition API takes."""

import html
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from harness.deposit.folder import Deposit
from harness.errors import BadInput
from harness.protocol.credit import Author, Licence
from harness.protocol.explain import explain


class Credit(NamedTuple):
    authors: list[Author]
    licence: str | None


def credit_of(deposit: Deposit, authors: Sequence[str], licence: str | None) -> Credit:
    """The protocol's, unless the flags give others."""
    if licence is not None:
        _checked(Licence, licence, "--licence")
    return Credit(
        [_author(text) for text in authors] or deposit.protocol.authors, licence or deposit.protocol.licence
    )


def _author(text: str) -> Author:
    parts = [part.strip() for part in text.split(";")]
    if len(parts) > 3 or not parts[0]:
        raise BadInput(
            f"--author is {text!r}; write 'NAME', 'NAME; AFFILIATION' or 'NAME; AFFILIATION; ORCID'"
        )
    fields = {key: part for key, part in zip(Author.model_fields, parts, strict=False) if part}
    author: Author = _checked(Author, fields, "--author")
    return author


def _checked(kind: Any, value: object, flag: str) -> Any:
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as failure:
        place, sentence = explain(failure.errors()[0])
        raise BadInput(" ".join([flag, *map(str, place), sentence])) from None


def beside(zip_file: Path) -> Path:
    return zip_file.with_name(zip_file.name.removesuffix(".zip") + ".zenodo.json")


def metadata(deposit: Deposit, credit: Credit) -> bytes:
    protocol = deposit.protocol
    paragraphs = [
        "Rehearsal: not evidence about a language model." if protocol.rehearsal else "",
        protocol.question,
        f"A sealed deposit of the study {protocol.name}, with {len(deposit.cells):,} cells, made with prereg-harness. "
        f"Its `verify` command checks the zip, and must print the digest {deposit.digest}.",
        f"To check the report as well, give it --expect {deposit.publication_digest}.",
    ]
    fields = {
        "upload_type": "dataset",
        "title": protocol.title or protocol.name,
        "description": "".join(f"<p>{html.escape(text)}</p>" for text in paragraphs if text),
        "creators": [author.model_dump() for author in credit.authors],
        "version": deposit.digest[:16],
    }
    if credit.licence:
        fields |= {"access_right": "open", "license": credit.licence.lower()}
    return json.dumps({"metadata": fields}, indent=2).encode() + b"\n"
