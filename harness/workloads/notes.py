"""A user's folder of Markdown notes as a body of knowledge.

Each file is an article whose address is its path. Front matter may give `capsule`, `updated` and `scope: rule`.
In a folder that has `articles/` and `journal/`, the second holds entries, with `subject` and `logged`.
"""

import posixpath
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated

import yaml
from pydantic import AfterValidator, BaseModel, ValidationError

from harness.session.knowledge import Article, Entry, Knowledge

UNDATED = "2025-01-01"
LONGEST_DERIVED_CAPSULE = 200
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|$)", re.DOTALL)


class _Fields(BaseModel):
    """Other keys are the user's own, and are ignored."""

    capsule: str = ""
    updated: str = UNDATED
    scope: str = ""
    subject: str | list[str] = []
    logged: str = f"{UNDATED}T00:00:00Z"


def knowledge(files: Mapping[str, str]) -> Knowledge:
    """Raises ValueError, naming the file, if a note cannot be read."""
    notes = {
        path: text for path, text in sorted(files.items()) if path.lower().endswith((".md", ".markdown"))
    }
    laid_out = all(path.startswith(("articles/", "journal/")) for path in notes)
    articles, journal, paths = [], [], dict[str, str]()
    for path, text in notes.items():
        if (other := paths.setdefault(posixpath.splitext(path)[0], path)) != path:
            raise ValueError(f"{other} and {path} would have one address; rename one")
        folder, _, rest = path.partition("/") if laid_out else ("articles", "", path)
        name, (fields, body) = posixpath.splitext(rest)[0], _split(path, text)
        if folder == "journal":
            subjects = (fields.subject,) if isinstance(fields.subject, str) else tuple(fields.subject)
            journal.append(Entry(name, fields.logged, subjects, body))
        else:
            capsule = " ".join((fields.capsule or _opening(body)).split())
            articles.append(Article(name, capsule, body, fields.updated, rule=fields.scope.lower() == "rule"))
    document = "# Project notes\n" + "".join(_section(article) for article in articles)
    journal.sort(key=lambda entry: (_instant(entry), entry.name))
    return Knowledge({article.address: article for article in articles}, tuple(journal), document)


def _split(path: str, text: str) -> tuple[_Fields, str]:
    if not (found := _FRONT_MATTER.match(text)):
        return _Fields(), text.strip()
    try:
        fields = _Fields.model_validate(yaml.load(found[1] or "", yaml.BaseLoader) or {})
    except (yaml.YAMLError, ValidationError, RecursionError):
        raise ValueError(
            f"the front matter of {path} is not `key: text` lines; "
            "put a plain space after each key's colon, and quote any value that has a colon"
        ) from None
    return fields, text[found.end() :].strip()


def _instant(entry: Entry) -> datetime:
    """When an entry was logged. The order says which of two values is the later, so it is never guessed."""
    try:
        logged = datetime.fromisoformat(entry.logged)
    except ValueError:
        raise ValueError(
            f"journal/{entry.name} was logged at {entry.logged!r}; write it as 2025-03-01 or 2025-03-01T09:30:00Z"
        ) from None
    return logged if logged.tzinfo else logged.replace(tzinfo=UTC)


def _opening(body: str) -> str:
    """The first line that is not a heading, for a note that declares no capsule."""
    lines = (line for line in body.split("\n") if line.strip() and not line.startswith("#"))
    return next(lines, "")[:LONGEST_DERIVED_CAPSULE]


def _section(article: Article) -> str:
    """A declared capsule is knowledge too, so the flat document has it as well."""
    capsule = "" if article.capsule in " ".join(article.body.split()) else f"{article.capsule}\n\n"
    return f"\n## {article.address}\n{capsule}{article.body}\n"


def _readable(files: dict[str, str]) -> dict[str, str]:
    known = knowledge(files)
    if not (known.articles or known.journal):
        raise ValueError("it holds no .md file; include a folder of Markdown notes")
    return files


Notes = Annotated[dict[str, str], AfterValidator(_readable)]
"""As a protocol gives it: `{include: FOLDER}`."""
