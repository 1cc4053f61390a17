"""Which bound values a page shows, by "What counts as shown" in docs/format/report.md.

It reads markup and plain style rules. It is no browser, so wherever it is in doubt, it takes a value as hidden.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from html.parser import HTMLParser

from verifier.faults import Problem, quote

MAX_DEPTH = 100
MAX_SELECTORS = 200

_ORDINARY = frozenset(
    """html body main header aside nav section article div p h1 h2 h3 h4 ul ol li dl dt dd figure figcaption
    table caption thead tbody tr th td span a b i em strong small code details""".split()  # noqa: SIM905
)
_VOID = ("meta", "link", "img", "input", "br", "wbr", "hr", "col")
_CLOSED_BY_A_START = {
    **dict.fromkeys(("td", "th"), ("td", "th")),
    **dict.fromkeys(("dt", "dd"), ("dt", "dd")),
    "tr": ("td", "th", "tr"),
    "li": ("li",),
}
_NEED_NO_END = ("td", "th", "tr", "thead", "tbody", "dt", "dd", "li")
_HIDES = re.compile(
    r"(?:^|;)(?:display:(?:none|[^;]*var\()|position:(?:absolute|fixed)|color:transparent"
    r"|(?:font|font-size|(?:max-)?(?:width|height)):0[.0]*[a-z%]*(?![.\d])"
    r"|(?:opacity|(?:content-)?visibility|clip|clip-path|mask|filter|transform|translate|scale|zoom):)|\\"
)


@dataclass(frozen=True, eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    parent: "Element | None"
    depth: int

    def lineage(self) -> Iterator["Element"]:
        """Itself, and then each element around it."""
        yield self
        if self.parent:
            yield from self.parent.lineage()


class _Tree(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open: Element | None = None
        self.bound: list[Element] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        while self.open and self.open.tag in _CLOSED_BY_A_START.get(tag, ()):
            self.open = self.open.parent
        if tag in _VOID:
            return
        depth = self.open.depth + 1 if self.open else 1
        if depth > MAX_DEPTH:
            raise Problem(f"has elements nested more than {MAX_DEPTH} deep")
        attributes = {name: value or "" for name, value in reversed(attrs)}  # A browser keeps the first.
        self.open = Element(tag, attributes, self.open, depth)
        if "data-ref" in attributes:
            self.bound.append(self.open)

    handle_startendtag = handle_starttag  # As in a browser, `<span/>` stays open.

    def handle_endtag(self, tag: str) -> None:
        while self.open and self.open.tag != tag and self.open.tag in _NEED_NO_END:
            self.open = self.open.parent
        if not self.open or self.open.tag != tag:
            raise Problem(f"has the end tag {quote(tag)} out of place, so what it shows cannot be told")
        self.open = self.open.parent


def shown_pointers(page: str) -> set[str]:
    """The `data-ref` of each element that nothing hides."""
    tree = _Tree()
    tree.feed(page[: page.find("</span>", page.rfind("data-ref="))])
    selectors = list(_selectors_that_hide(page))
    if len(selectors) > MAX_SELECTORS:
        raise Problem(f"has more than {MAX_SELECTORS} style rules that hide something")

    @cache
    def is_hidden(element: Element) -> bool:
        attributes = element.attributes
        if element.tag not in _ORDINARY or "hidden" in attributes or "popover" in attributes:
            return True
        return _hides(attributes.get("style", "")) or any(_may_select(each, element) for each in selectors)

    shown = (each for each in tree.bound if not (any(map(is_hidden, each.lineage())) or _is_folded(each)))
    return {each.attributes["data-ref"] for each in shown}


def _is_folded(bound: Element) -> bool:
    """Only the means by group, which can be many, may wait for the reader to open their table."""
    is_closed = any(each.tag == "details" and "open" not in each.attributes for each in bound.lineage())
    return is_closed and not bound.attributes["data-ref"].startswith("groups/")


def _hides(declarations: str) -> bool:
    return bool(_HIDES.search("".join(_without_comments(declarations).lower().split())))


def _without_comments(style: str) -> str:
    return re.sub(r"/\*.*?(?:\*/|\Z)", "", style, flags=re.DOTALL)


def _selectors_that_hide(page: str) -> Iterator[str]:
    """Those of every rule that applies on a screen of some size."""
    for sheet in re.findall(r"<style\b[^<>]*>(.*?)(?:</style|\Z)", page, re.DOTALL | re.IGNORECASE):
        heads: list[str] = []  # What stands before each `{` that is still open.
        pieces = re.split(r"([{}])", _without_comments(sheet) + "}")
        for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
            declarations, _, head = text.rpartition(";") if brace == "{" else (text, "", "")
            if _hides(declarations) and "@media print" not in heads[:1]:
                selector = next((each for each in reversed(heads) if not each.startswith("@")), "*")
                yield from _without_brackets(selector).split(",")
            if brace == "{" and len(heads) < MAX_DEPTH:
                heads.append(head.strip())
            elif heads:
                heads.pop()


def _without_brackets(selector: str) -> str:
    """Less the arguments of `:is(…)` and the like, and the values of attributes. It then selects no less."""
    kept, depth = [], 0
    for character in re.sub(r"\[\s*([\w-]+)[^\[\]]*\]", r"[\1]", selector):
        depth += character == "("
        kept += [] if depth else [character]
        depth -= character == ")" and depth > 0
    return "".join(kept)


def _may_select(selector: str, element: Element) -> bool:
    """Its last part must fit the element, and each part that names an ancestor must fit one."""
    *outer, last = re.split(r"[+~]", selector)[-1].replace(">", " ").split() or ["*"]
    if re.search(r"::(?:before|after|marker|-webkit-[\w-]+)$", last) or not _may_fit(last, element):
        return False
    return all(any(_may_fit(part, each) for each in element.lineage()) for part in outer)


def _may_fit(part: str, element: Element) -> bool:
    has = {
        "": [element.tag],
        ".": element.attributes.get("class", "").lower().split(),
        "#": [element.attributes.get("id", "").lower()],
        "[": list(element.attributes),
    }
    asked = re.findall(r"([.#\[:]?)([\w-]+)", part.lower())
    return "\\" in part or all(name in has[mark] for mark, name in asked if mark != ":")
