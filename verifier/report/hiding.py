"""Which bound values a page shows, by "What counts as shown" in docs/format/report.md.

It reads markup and plain style rules. It is no browser, so wherever it is in doubt, it takes a value as hidden.
"""

import re
from html.parser import HTMLParser
from typing import NamedTuple

from verifier.faults import Problem, quote
from verifier.report.styles import Selector, Traits, hides, selectors_that_hide

MAX_DEPTH = 100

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
_IMPLIED = {"table": ("tbody", "tr"), "tbody": ("tr",), "thead": ("tr",)}  # A browser may put these inside.
_AROUND_ALL: Traits = frozenset({"html", "body"})
_READ_TWO_WAYS = re.compile(r'<!--->|<!-->|<!\[|<link(?![\w-]| rel="icon")', re.IGNORECASE)


class Element(NamedTuple):
    """An open element, with all that it passes on to those inside it."""

    tag: str
    hidden: bool
    folded: bool  # It is, or is in, a closed `details`.
    fitted: frozenset[Traits]  # The parts of selectors that fit it, or an element around it.


class _Reader(HTMLParser):
    def __init__(self, selectors: list[Selector]) -> None:
        super().__init__()
        self.selectors = selectors
        self.parts = frozenset(part for selector in selectors for part in selector.around)
        self.shown: set[str] = set()
        self.open = [self._element("", {}, _AROUND_ALL, Element("", False, False, frozenset()))]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        while self.open[-1].tag in _CLOSED_BY_A_START.get(tag, ()):
            self.open.pop()
        if tag in _VOID:
            return
        if len(self.open) > MAX_DEPTH:
            raise Problem(f"has elements nested more than {MAX_DEPTH} deep")
        attributes = {name: value or "" for name, value in reversed(attrs)}  # A browser keeps the first.
        self.open.append(element := self._element(tag, attributes, _traits(tag, attributes), self.open[-1]))
        pointer = attributes.get("data-ref")
        # Only the means by group, which can be many, may wait for the reader to open their table.
        if (
            pointer is not None
            and not element.hidden
            and (not element.folded or pointer.startswith("groups/"))
        ):
            self.shown.add(pointer)

    handle_startendtag = handle_starttag  # As in a browser, `<span/>` stays open.

    def handle_endtag(self, tag: str) -> None:
        while self.open[-1].tag != tag and self.open[-1].tag in _NEED_NO_END:
            self.open.pop()
        if self.open[-1].tag != tag:
            raise Problem(f"has the end tag {quote(tag)} out of place, so what it shows cannot be told")
        self.open.pop()

    def handle_comment(self, data: str) -> None:
        if "--!>" in data:
            raise Problem("has '--!>' in a comment, so what it shows cannot be told")

    def _element(self, tag: str, attributes: dict[str, str], traits: Traits, outer: Element) -> Element:
        fitted = outer.fitted.union(filter(traits.issuperset, self.parts))
        hidden = (
            outer.hidden
            or (tag != "" and tag not in _ORDINARY)
            or "hidden" in attributes
            or "popover" in attributes
            or ("style" in attributes and hides(attributes["style"]))
            or any(each.own <= traits and each.around <= fitted for each in self.selectors)
        )
        return Element(tag, hidden, outer.folded or (tag == "details" and "open" not in attributes), fitted)


def _traits(tag: str, attributes: dict[str, str]) -> Traits:
    classes = (f".{name}" for name in attributes.get("class", "").lower().split())
    named = (f"[{name}" for name in attributes)
    return frozenset({tag, *_IMPLIED.get(tag, ()), f"#{attributes.get('id', '').lower()}", *classes, *named})


def shown_pointers(page: str) -> set[str]:
    """The `data-ref` of each element that nothing hides."""
    if found := _READ_TWO_WAYS.search(page):
        raise Problem(f"has {quote(found[0])}, so what it shows cannot be told")
    reader = _Reader(selectors_that_hide(page))
    reader.feed(page[: page.find("</span>", page.rfind("data-ref="))])
    return reader.shown
