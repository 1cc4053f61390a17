"""The fields at the top of a note, read strictly or as editors and templates leave them."""

import re
from contextlib import suppress

import yaml
from pydantic import BaseModel, ValidationError

from harness.protocol.written import may_go_on
from harness.words import fold

_STRICT = re.compile(r"\s*---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|$)", re.DOTALL)
_FENCED = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_FIELD = re.compile(r"""^["']?(\w[\w -]{0,60}?)["']? ?[:=](.*(?:\n(?:[ \t\]-].*)?$)*)""", re.MULTILINE)
"""A key, and its value with any lines that continue it."""
_PLACEHOLDER = re.compile(r"\{\{.*\}\}|<%.*%>", re.DOTALL)
_COMMENT = re.compile(r"[ \t]+#.*")
LONGEST_VALUE = 10_000


class Fields(BaseModel):
    """Other keys are the user's own, and are ignored."""

    capsule: str = ""
    updated: str | None = None
    scope: str = ""
    subject: str | list[str] = []
    logged: str | None = None


def strictly(path: str, text: str) -> tuple[Fields, str]:
    """A note's fields and its body. Raises ValueError unless the front matter is YAML, and the fields are text."""
    if not (found := _STRICT.match(text)):
        return Fields(), text.strip()
    try:
        fields = Fields.model_validate(yaml.load(found[1] or "", yaml.BaseLoader) or {})
    except (yaml.YAMLError, ValidationError, RecursionError):
        raise ValueError(
            f"the front matter of {path} is not `key: text` lines; set the workload's `folders: as_kept`, "
            "or put a plain space after each key's colon, and quote any value that has a colon"
        ) from None
    return fields, text[found.end() :].strip()


def leniently(text: str) -> tuple[Fields, str]:
    """Each field is read alone, so that nothing in the user's other keys can spoil it."""
    found = _FENCED.match(text)
    written = _FIELD.findall(found[2] or "") if found else []
    if not found or (not written and re.search(r"(?m)^[^#\n]*\w", found[2] or "")):
        return Fields(), text.strip()  # Prose between two rules is no front matter.
    fields: dict[str, str | list[str]] = {}
    for key, raw in ((key.lower(), raw) for key, raw in written):
        if key in Fields.model_fields and (value := _value(raw.replace("\xa0", " ").strip(" \t"))):
            fields[key] = value if key == "subject" or isinstance(value, str) else ", ".join(value)
    read = Fields.model_validate(fields)
    read.scope = fold(read.scope).rstrip(".")
    return read, text[found.end() :].strip()


def _value(raw: str) -> str | list[str]:
    """What YAML makes of a value if that is text, or a list of texts, and loses nothing. Otherwise it is as typed."""
    typed = raw.strip()
    if _PLACEHOLDER.fullmatch(typed.strip("\"'")):
        return ""
    comment = _COMMENT.search(f" {typed}")
    would_be_cut = comment and may_go_on(comment[0]) and typed[0] not in "\"'|>["
    if len(raw) <= LONGEST_VALUE and not would_be_cut and not typed.startswith(("&", "!")):
        with suppress(yaml.YAMLError, RecursionError):
            value = yaml.load(f"key: {raw}", yaml.BaseLoader)["key"]
            if isinstance(value, str) or (
                isinstance(value, list) and all(isinstance(each, str) for each in value)
            ):
                return value
    return typed
