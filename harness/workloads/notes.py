"""A user's folder of notes as a body of knowledge. See "Your own notes" in docs/reference/memory.md.

Each file is an article whose address is its path. In a folder that has `articles/` and `journal/`, the second
holds entries.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

from harness.inputs.folders import Reading
from harness.protocol.base import FieldError, Place, Spec, added
from harness.protocol.written import Included, WrittenOptions
from harness.session.knowledge import Article, Entry, Knowledge
from harness.text import PDF
from harness.workloads import front_matter
from harness.workloads.front_matter import Fields

UNDATED = "2025-01-01"
LONGEST_DERIVED_CAPSULE = 200
MARKDOWN = (".md", ".markdown")
SUFFIXES = (*MARKDOWN, ".mdx", ".rst", ".txt", ".text", ".adoc", ".org", ".wiki", ".mediawiki")

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_UNDERLINE = re.compile(r"([=~^*+#-])\1{2,}\s*")
_MARKUP = re.compile(r"#|=+ |\.\. |:[\w -]+:|!\[|\[!\[|<[!/\w][^>]*>\s*$|```|import .* from |export const ")
"""How a line that says nothing begins: a heading, a directive, an image, a tag, a fence or an MDX import."""


class NoteOptions(Spec):
    """For a workload that takes a folder of notes."""

    folders: Literal["markdown", "as_kept"] = added("markdown")
    """Whether notes must be Markdown with valid front matter, or are taken as people keep them."""

    def knowledge_of(self, files: Mapping[str, str]) -> Knowledge:
        return knowledge(files, as_kept=self.folders == "as_kept")

    def check_notes(self, field: str, files: Mapping[str, str]) -> None:
        try:
            known = self.knowledge_of(files)
        except ValueError as error:
            raise FieldError((field,), f"cannot be used: {error}") from None
        if not (known.articles or known.journal):
            suffixes = ", ".join(SUFFIXES if self.folders == "as_kept" else MARKDOWN)
            raise FieldError((field,), f"holds no note; include a folder of files that end in {suffixes}")


def read_notes(written: WrittenOptions, value: Any, place: Place) -> Any:
    """An included folder's notes by path. The user is told how many there are, and what was left out."""
    if not (isinstance(value, Included) and value.folder):
        return value
    as_kept = written.option("folders") == "as_kept"
    reading = Reading(value.folder, lambda name, _: _no_note(name, SUFFIXES) if as_kept else None)
    try:
        known = knowledge(reading.texts, as_kept=as_kept)
    except ValueError:
        return reading.texts  # `check_notes` reports it, with its place.
    for name, text in reading.texts.items():
        if why := _no_note(name, SUFFIXES if as_kept else MARKDOWN) or (as_kept and _empty(text)):
            reading.left_out[why].append(name)
    entries = f" and {len(known.journal):,} journal entries" if known.journal else ""
    written.remark(place, f"read {len(known.articles):,} notes{entries} from {value}.", reading.remarks())
    if not as_kept:
        return reading.texts
    # One way to store an accent, as in the names and in the gold.
    return {
        name: unicodedata.normalize("NFC", text) for name, text in reading.texts.items() if not _empty(text)
    }


def read_repository(written: WrittenOptions, value: Any, place: Place) -> Any:
    """An included folder's text files by path, with the same account of them."""
    if not (isinstance(value, Included) and value.folder):
        return value
    as_kept = written.option("folders") == "as_kept"
    reading = Reading(value.folder, lambda _, file: "not text" if as_kept and _is_pdf(file) else None)
    written.remark(place, f"read {len(reading.texts):,} files from {value}.", reading.remarks())
    return reading.texts


def _is_pdf(path: Path) -> bool:
    """One that is not compressed passes for text."""
    with path.open("rb") as file:
        return file.read(len(PDF)) == PDF


def _no_note(path: str, suffixes: tuple[str, ...]) -> str | None:
    if path.lower().endswith(suffixes):
        return None
    return "not Markdown" if suffixes == MARKDOWN else "not a kind of note"


def _empty(text: str) -> str | None:
    fields, body = front_matter.leniently(text)
    return None if body or fields.capsule else "empty"


class _Note(NamedTuple):
    in_journal: bool
    name: str
    fields: Fields
    body: str
    opening: str
    """The capsule, if it declares none."""


def knowledge(files: Mapping[str, str], *, as_kept: bool = False) -> Knowledge:
    """Raises ValueError, naming the file, if a note cannot be read."""
    return _knowledge(tuple(sorted(files.items())), as_kept)


@lru_cache(maxsize=4)
def _knowledge(files: tuple[tuple[str, str], ...], as_kept: bool) -> Knowledge:
    """Cached, since one command checks a workload's options several times."""
    articles, journal = [], []
    for in_journal, name, fields, body, opening in (_notes_as_kept if as_kept else _markdown_notes)(
        dict(files)
    ):
        if in_journal:
            subjects = (fields.subject,) if isinstance(fields.subject, str) else tuple(fields.subject)
            logged = f"{UNDATED}T00:00:00Z" if fields.logged is None else fields.logged
            journal.append(Entry(name, logged, subjects, body))
        else:
            capsule = " ".join((fields.capsule or opening[:LONGEST_DERIVED_CAPSULE]).split())
            updated = UNDATED if fields.updated is None else fields.updated
            articles.append(Article(name, capsule, body, updated, rule=fields.scope.lower() == "rule"))
    document = "# Project notes\n" + "".join(_section(article) for article in articles)
    journal.sort(key=lambda entry: (_instant(entry), entry.name))
    return Knowledge({article.address: article for article in articles}, tuple(journal), document)


def _markdown_notes(files: Mapping[str, str]) -> Iterator[_Note]:
    notes = {path: text for path, text in files.items() if not _no_note(path, MARKDOWN)}
    laid_out = all(path.startswith(("articles/", "journal/")) for path in notes)
    paths: dict[str, str] = {}
    for path, text in notes.items():
        if (other := paths.setdefault(posixpath.splitext(path)[0], path)) != path:
            raise ValueError(f"{other} and {path} would have one address; rename one")
        folder, _, rest = path.partition("/") if laid_out else ("articles", "", path)
        fields, body = front_matter.strictly(path, text)
        opening = next((line for line in body.split("\n") if line.strip() and line[0] != "#"), "")
        yield _Note(folder == "journal", posixpath.splitext(rest)[0], fields, body, opening)


def _notes_as_kept(files: Mapping[str, str]) -> Iterator[_Note]:
    notes = {path: text for path, text in files.items() if not (_no_note(path, SUFFIXES) or _empty(text))}
    names = _names(notes)
    for path, text in notes.items():
        (in_journal, name), (fields, body) = names[path], front_matter.leniently(text)
        if in_journal and not fields.logged and (date := _DATE.match(posixpath.basename(name))):
            fields.logged = date[0]
        yield _Note(in_journal, name, fields, body, _opening(body))


def _names(paths: Iterable[str]) -> dict[str, tuple[bool, str]]:
    """Whether each note is in the journal, and its name there or its address."""
    tops = {path: path.partition("/")[0].lower() if "/" in path else "" for path in paths}
    found = set(tops.values())
    # Beside other folders, just one of the two is a topic like any other, or a package of the repository.
    laid_out = {"articles", "journal"} <= found or found in ({"articles"}, {"articles", ""}, {"journal"})
    special = {"articles", "journal"} if laid_out else set()

    def precedence(path: str) -> tuple[bool, int]:
        return tops[path] not in special, [path.lower().endswith(each) for each in SUFFIXES].index(True)

    owners: dict[tuple[bool, str], str] = {}
    for path in sorted(tops, key=precedence):
        in_journal = laid_out and tops[path] == "journal"
        within = path.partition("/")[2] if tops[path] in special else path
        # Of `a.md` and `a.txt`, the second keeps its suffix.
        free = [
            name for name in (posixpath.splitext(within)[0], within, path) if (in_journal, name) not in owners
        ]
        if not free:
            raise ValueError(f"{owners[in_journal, path]} and {path} would have one address; rename one")
        owners[in_journal, free[0]] = path
    return {path: name for name, path in owners.items()}


def _opening(body: str) -> str:
    """The first line of prose."""
    for line, below in pairwise([*body.split("\n"), ""]):
        if re.search(r"\w", line) and not _MARKUP.match(line) and not _UNDERLINE.fullmatch(below):
            return line
    return ""


def _instant(entry: Entry) -> datetime:
    """When an entry was logged. The order says which of two values is the later, so it is never guessed."""
    try:
        logged = datetime.fromisoformat(entry.logged)
    except ValueError:
        raise ValueError(
            f"journal/{entry.name} was logged at {entry.logged!r}; write it as 2025-03-01 or 2025-03-01T09:30:00Z"
        ) from None
    return logged if logged.tzinfo else logged.replace(tzinfo=UTC)


def _section(article: Article) -> str:
    """A declared capsule is knowledge too, so the flat document has it as well."""
    capsule = "" if article.capsule in " ".join(article.body.split()) else f"{article.capsule}\n\n"
    return f"\n## {article.address}\n{capsule}{article.body}\n"
