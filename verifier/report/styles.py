"""The style rules of a page that hide something, by "What counts as shown" in docs/format/report.md."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from verifier.faults import Problem

MAX_NESTING = 100
MAX_SELECTORS = 200
MAX_SELECTOR_TEXT = 20_000

_SHEET = re.compile(r"<style(?![\w-])(.*?)(?:</style[\t\n\f\r />]|\Z)", re.DOTALL | re.IGNORECASE)
_REST_OF_THE_TAG = re.compile(r'(?: [a-z]+="[^"<>]*")*>')
_FROM_ELSEWHERE = re.compile(r"<|&[#a-z]|@import", re.IGNORECASE)  # In an `svg`, a sheet is markup too.
_NOT_SYNTAX = re.compile(
    r"""\\.|/\*.*?(?:\*/|\Z)|(?<![\w-])url\(\s*+[^"'](?:\\.|[^)\\])*+\)?"""
    r"""|"(?:\\.|[^"\\\n\r\f])*+"?|'(?:\\.|[^'\\\n\r\f])*+'?""",
    re.DOTALL | re.IGNORECASE,
)
_HIDES = re.compile(
    r"(?:^|;)(?:display:(?:none|[^;]*var\()|position:(?:absolute|fixed)|color:transparent"
    r"|(?:font|font-size|(?:max-)?(?:width|height)):0[.0]*[a-z%]*(?![.\d])"
    r"|(?:opacity|(?:content-)?visibility|clip|clip-path|mask|filter|transform|translate|scale|zoom):)|\\"
)

Traits = frozenset[str]
"""What an element has, or a part of a selector asks for: `tag`, `.class`, `#id` and `[attribute`."""


class Selector(NamedTuple):
    own: Traits
    around: frozenset[Traits]  # Each must fit the element, or one around it.


def hides(declarations: str) -> bool:
    return bool(_HIDES.search("".join(_syntax(declarations).lower().split())))


def selectors_that_hide(page: str) -> list[Selector]:
    found: list[str] = []
    length = 0
    for sheet in _SHEET.findall(page):
        for head in _heads_that_hide(sheet):
            if (length := length + len(head)) > MAX_SELECTOR_TEXT:
                raise Problem(
                    f"has more than {MAX_SELECTOR_TEXT:,} characters of selectors that hide something"
                )
            found += _without_brackets(head).split(",")
            if len(found) > MAX_SELECTORS:
                raise Problem(f"has more than {MAX_SELECTORS} style rules that hide something")
    return [selector for selector in map(_selector, found) if selector]


def _syntax(style: str) -> str:
    """Less its comments, and the text of its strings and addresses. A backslash outside a comment is kept."""

    def emptied(token: re.Match[str]) -> str:
        if token[0].startswith("/*"):
            return ""
        return "\\" if "\\" in token[0] else '""'

    return _NOT_SYNTAX.sub(emptied, style)


def _heads_that_hide(sheet: str) -> Iterator[str]:
    """The selectors of each rule that applies on a screen of some size. `sheet` is all that follows `<style`."""
    tag = _REST_OF_THE_TAG.match(sheet)
    if not tag or _FROM_ELSEWHERE.search(sheet, tag.end()):
        raise Problem("has a `style` element that is not plain, so what it shows cannot be told")
    heads: list[str] = []  # What stands before each `{` that is still open.
    pieces = re.split(r"([{}])", _syntax(sheet[tag.end() :]) + "}")
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        declarations, _, head = text.rpartition(";") if brace == "{" else (text, "", "")
        if hides(declarations) and "@media print" not in heads[:1]:
            yield next((each for each in reversed(heads) if not each.startswith("@")), "*")
        if brace == "}":
            del heads[-1:]
        elif len(heads) < MAX_NESTING:
            heads.append(head.strip())
        else:
            raise Problem(f"has style rules nested more than {MAX_NESTING} deep")


def _without_brackets(selector: str) -> str:
    """Less the arguments of `:is(…)` and the like, and the values of attributes. It then selects no less."""
    kept, depth = [], 0
    for character in re.sub(r"\[\s*+([\w-]++)[^\[\]]*+\]", r"[\1]", selector):
        depth += character == "("
        kept += [] if depth else [character]
        depth -= character == ")" and depth > 0
    return "".join(kept)


def _selector(text: str) -> Selector | None:
    """None if it selects only a decoration. One with an escape may select anything."""
    if "\\" in text:
        return Selector(frozenset(), frozenset())
    *around, own = re.split(r"[+~]", text)[-1].replace(">", " ").split() or ["*"]
    if re.search(r"::(?:before|after|marker|-webkit-[\w-]+)$", own):
        return None
    return Selector(_asked(own), frozenset(map(_asked, around)))


def _asked(part: str) -> Traits:
    return frozenset(each for each in re.findall(r"[.#\[:]?[\w-]+", part.lower()) if each[0] != ":")
