"""How a scripted worker reads a colleague's words: for `name = value`, and for codes in ordinary sentences."""

import re
from collections.abc import Iterator, Mapping

from harness.canonical import Json
from harness.rehearsal.view import View, words

STATEMENT = re.compile(r"\b([a-z]\w*) = (\w[\w-]*)")
CODE = re.compile(r"(?<![\w/-])(?=[\w-]*\d)[A-Za-z][A-Za-z0-9-]{6,}[A-Za-z0-9](?![\w/])")
"""A word of eight characters or more that has a digit, as an account or a reference number does."""
FEWEST_SHARED_WORDS = 2
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n\n")
_FOLDER = re.compile(r"(?<![\w/.-])[\w-]+(?:/[\w-]+)+")
_QUESTION = re.compile(r"^- (\w+): (.*\?)$", re.MULTILINE)


def questions(task: str) -> dict[str, str]:
    """By name, if the task is a list of questions."""
    return dict(_QUESTION.findall(task)) if "`name: unknown`" in task else {}


def known(view: View, wanted: Mapping[str, str]) -> dict[str, str]:
    """The values that its context gives. `wanted` has, for each name, some words on what is meant.

    Where no `name = value` says, a name gets the code whose sentence shares most of those words. A code serves once.
    """
    stated = {key: value for text in view.texts() for key, value in STATEMENT.findall(text)}
    found = {name: stated[name] for name in wanted if name in stated}
    sentences = [sentence for text in _prose(view) for sentence in _with_codes(text)]
    fits = [
        (len(words(f"{name} {about}") & words(sentence)), name, code)
        for sentence in sentences
        for code in CODE.findall(sentence)
        for name, about in wanted.items()
    ]
    for shared, name, code in sorted(fits, reverse=True):
        if shared >= FEWEST_SHARED_WORDS and name not in found and code not in found.values():
            found[name] = code
    return found


def _prose(view: View) -> Iterator[str]:
    """What it has taken in, less program text."""
    yield from view.said
    yield from (line for line in view.noticed if not line.startswith("{"))
    for step in view.steps:
        document = step.name == "read" and str(step.arguments.get("path")).endswith(".md")
        if document or step.name not in ("read", "grep", "bash"):
            yield step.result


def _with_codes(text: str) -> list[str]:
    return [" ".join(sentence.split()) for sentence in _SENTENCE_END.split(text) if CODE.search(sentence)]


def note_on(paragraph: str) -> Json | None:
    """For a paragraph that gives values: a note under the first path that it names, or else a rule."""
    if stated := STATEMENT.findall(paragraph):
        name, capsule = stated[0][0], " = ".join(stated[0])
    elif codes := CODE.findall(paragraph):
        name, capsule = codes[0].lower(), " ".join(_with_codes(paragraph))
    else:
        return None
    folder = _FOLDER.search(paragraph)
    place = {"path": folder[0]} if folder else {"path": f"rules/{name}", "scope": "rule"}
    return {**place, "capsule": capsule, "body": paragraph}


def answers(asked: Mapping[str, str], values: Mapping[str, str]) -> str:
    return "\n".join(f"{name}: {values.get(name, 'unknown')}" for name in asked)
