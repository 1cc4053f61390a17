"""Finding the answers in a file that a worker wrote. See "Files" in docs/format/grading.md."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, time
from typing import Any

from harness.analysis.grading.keys import Key, Sought, key_of
from harness.analysis.grading.plain import plain, tidy
from harness.analysis.grading.statements import Answer, in_reply

MAX_DEPTH = 64
MAX_TOML, MAX_DOTS = 200_000, 1000
"""TOML's parser takes quadratic time in the parts of a dotted key."""

_COMMENT = re.compile(r"(?:(?<=[\r\n])|\A)[ \t]*+(?:#|//)[^\r\n]*+")


class _Members(tuple[tuple[str, Any], ...]):
    """A JSON object, with its repeated names."""


def in_file(path: str, text: str, sought: Sought) -> list[Answer]:
    """At most one answer for each key."""
    text = text.removeprefix("\ufeff")
    if path.endswith((".toml", ".json")):
        answers = _settings(path, text, sought)
    else:
        prose = text if path.endswith((".md", ".txt")) else _COMMENT.sub("", text)
        answers = [answer for answer in in_reply(prose, sought) if answer.firm]
    merged: dict[Key, Answer] = {}
    for answer in answers:
        earlier = merged.setdefault(answer.key, answer)
        if earlier.text != answer.text:
            merged[answer.key] = replace(earlier, conflicting=True)
    return list(merged.values())


def _settings(path: str, text: str, sought: Sought) -> list[Answer]:
    try:
        members = list(_members(_parsed(path, text), depth=1))
        keyed = [(key_of(plain(name)), value) for name, value in members]
        return [
            Answer(key, tidy(plain(_written(value))), exact=True)
            for key, value in keyed
            if key in sought.keys and not _has_table(value)
        ]
    except (ValueError, RecursionError):
        return []


def _parsed(path: str, text: str) -> Any:
    if path.endswith(".toml"):
        if len(text) > MAX_TOML or any(line.count(".") > MAX_DOTS for line in text.split("\n")):
            raise ValueError("too large")
        return tomllib.loads(text, parse_float=str)
    return json.loads(text, object_pairs_hook=_Members, parse_float=str, parse_constant=_refuse)


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


def _members(value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list | _Members):
        return
    if depth > MAX_DEPTH:
        raise ValueError("nested too deeply")
    if isinstance(value, list):
        for item in value:
            yield from _members(item, depth + 1)
        return
    for name, item in value.items() if isinstance(value, dict) else value:
        yield name, item
        yield from _members(item, depth + 1)


def _has_table(value: Any) -> bool:
    return any(map(_has_table, value)) if isinstance(value, list) else isinstance(value, dict | _Members)


def _written(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_written, value))
    if isinstance(value, date | time):
        return value.isoformat()
    return "" if value is None else str(value)
