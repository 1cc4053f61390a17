"""Files: the statements of a file that the worker wrote, in which no line takes back another."""

import json
import re
import tomllib
from datetime import date, time
from typing import Any, NoReturn

from verifier.numbers.careful.keys import Key, Sought, key_of
from verifier.numbers.careful.plain import plain, tidy
from verifier.numbers.careful.statements import Statement, plain_lines, statements_of_lines
from verifier.numbers.careful.tables import without_tables
from verifier.numbers.messages import lines_of

MAX_DEPTH = 64
MAX_TOML_LENGTH = 200_000
MAX_TOML_FULL_STOPS = 1000  # In one line.

_TOML_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]|\\.|"(?!""))*"{0,5}'
    r"|'''(?:[^']|'(?!''))*'{0,5}"
    r'|"(?:[^"\\]|\\.)*"?'
    r"|'[^']*'?|#[^\n]*",
    re.DOTALL,
)
_TOML_KEY_TOO_DEEP = re.compile(rf"(?:\.[\w \t-]*){{{MAX_DEPTH}}}")


class _JsonObject(tuple[tuple[str, Any], ...]):
    """An object's members in order, with repeated ones kept."""


def statements_of_file(path: str, text: str, sought: Sought) -> list[Statement]:
    """One statement for each key that the file answers."""
    text = text.removeprefix("\ufeff")
    if path.endswith((".toml", ".json")):
        statements = _of_data(path, text, sought)
    else:
        if not path.endswith((".md", ".txt")):
            text = _without_comments(text)
        lines = without_tables(plain_lines(text, sought), sought)
        statements = [each for each in statements_of_lines(lines, sought) if each.firm]
    answers: dict[Key, set[str]] = {}
    for statement in statements:
        answers.setdefault(statement.key, set()).add(tidy(statement.answer))
    last = {statement.key: statement for statement in statements}
    return [statement._replace(contradicted=len(answers[key]) > 1) for key, statement in last.items()]


def _without_comments(text: str) -> str:
    return "\n".join("" if line.lstrip(" \t").startswith(("#", "//")) else line for line in lines_of(text))


def _of_data(path: str, text: str, sought: Sought) -> list[Statement]:
    try:
        document = _parse_toml(text) if path.endswith(".toml") else _parse_json(text)
        return [
            Statement(key, plain(_as_text(value)), exact=True)
            for name, value in _members(document, 1)
            if (key := key_of(plain(name))) in sought.keys and not _holds_a_table(value)
        ]
    except (ValueError, RecursionError):  # The file is not valid.
        return []


def _parse_toml(text: str) -> Any:
    if len(text) > MAX_TOML_LENGTH:
        raise ValueError("too long")
    if any(line.count(".") > MAX_TOML_FULL_STOPS for line in lines_of(text)):
        raise ValueError("too many full stops in a line")
    # tomllib's time and memory are quadratic in the parts of a dotted key, so depth is refused before it starts.
    if _TOML_KEY_TOO_DEEP.search(_TOML_STRING_OR_COMMENT.sub("_", text)):
        raise ValueError("nested too deep")
    return tomllib.loads(text, parse_float=str)


def _parse_json(text: str) -> Any:
    """Numbers stay as they were written. Of whole ones, only `-0` is not then in decimal."""

    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not JSON")

    return json.loads(
        text,
        object_pairs_hook=_JsonObject,
        parse_float=str,
        parse_int=lambda digits: "0" if digits == "-0" else digits,
        parse_constant=refuse,
    )


def _members(value: Any, depth: int) -> list[tuple[str, Any]]:
    """The name and value of each member of a value, at any depth."""
    if not isinstance(value, list | dict | _JsonObject):
        return []
    if depth > MAX_DEPTH:
        raise ValueError("nested too deep")
    if isinstance(value, list):
        return [member for item in value for member in _members(item, depth + 1)]
    own = list(value.items() if isinstance(value, dict) else value)
    return own + [member for _, child in own for member in _members(child, depth + 1)]


def _holds_a_table(value: Any) -> bool:
    return (
        any(map(_holds_a_table, value)) if isinstance(value, list) else isinstance(value, dict | _JsonObject)
    )


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    if isinstance(value, date | time):
        return value.isoformat()
    return "" if value is None else str(value)  # Folding will make `True` into `true`.
