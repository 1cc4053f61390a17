"""Finding the answers in a reply. See "Statements" in docs/format/grading.md."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from harness.analysis.grading.keys import Key, Sought, key_of
from harness.analysis.grading.plain import tidy, undressed
from harness.analysis.grading.tables import without_tables
from harness.words import fold, words

_TAG = re.compile(r"<(/?)([a-z0-9_-]++)>|<br ?/>|<\|[a-z0-9_-]++\|>")
_FENCE = re.compile(r"\s*+```[a-z]*+\s*+")
_SECOND_THOUGHTS = ("actually", "wait", "no", "correction", "sorry")
_FIRM = re.compile(r"=>|[:=]")
_FIRM_IN_A_COMMENT = re.compile(r"=>|:")
_LOOSE = re.compile(r" is | - |->|\u2192")
_CLAUSE_END = re.compile(r"[.,;!?)] (?=.)")
_BULLET = re.compile(r"\A(?:[-+*>•]|#++|[0-9]++[.)]) ")


@dataclass(frozen=True)
class Answer:
    """What a text says of one key."""

    key: Key
    text: str
    firm: bool = True
    """Whether it has the asked form."""
    late: bool = False
    """Whether it is a second thought, which overrules a firm one though it is loose itself."""
    indirect: bool = False
    """Whether it was taken from the lines below its label."""
    exact: bool = False
    """Whether it is a setting in a file, which has no dress to see through."""
    conflicting: bool = False


def in_reply(text: str, sought: Sought) -> list[Answer]:
    """Every statement, in order."""
    lines = list(without_tables(_lines(_without_tags(fold(text), sought)), sought))
    by_line = [_in_line(line, sought) for line in lines]
    for number, found in enumerate(by_line):
        if found and not words(found[-1].text) and (below := list(_below(number, lines, by_line))):
            found[-1] = replace(found[-1], text=_paragraph(below), indirect=True)
    answers = [answer for found in by_line for answer in found]
    worded = [line for line in lines if words(line)]
    if not answers and worded and len(sought.by_id) == 1:
        return [Answer(key, _paragraph(worded), firm=False) for key in sought.keys]
    return answers


def _without_tags(text: str, sought: Sought) -> str:
    tags = set(_TAG.findall(text))

    def replacement(tag: re.Match[str]) -> str:
        closes, name = tag.groups()
        if tag[0] in ("<br>", "<br/>", "<br />"):
            return "\n"
        if not {("", name), ("/", name)} <= tags:
            return "" if name is None or tag[0] == "</s>" else tag[0]
        if key_of(name) in sought.keys:
            return "\n" if closes else f"\n{name}: "
        return "~~" if name in ("s", "del") else ""

    return _TAG.sub(replacement, text)


def _lines(text: str) -> list[str]:
    """Each plain line. One that offers an alternative joins the line that it belongs to."""
    lines: list[list[str]] = []
    latest: list[str] | None = None
    for raw in re.split(r"\r\n|[\r\n]", text):
        line = "" if _FENCE.fullmatch(raw) else undressed(raw)
        if latest is not None and line.startswith(("or ", "(or ")):
            latest.append(line)
            line = ""
        lines.append([line])
        latest = lines[-1] if line else latest
    return [" ".join(parts) for parts in lines]


def _in_line(line: str, sought: Sought) -> list[Answer]:
    separators = _FIRM_IN_A_COMMENT if line.startswith("#") else _FIRM
    if firm := [Answer(key, text) for key, text in _labelled(line, separators, sought)]:
        return firm
    if loose := list(_labelled(line, _LOOSE, sought)):
        late = words(line)[0] in _SECOND_THOUGHTS
        return [Answer(key, text, firm=False, late=late) for key, text in loose]
    heading = sought.named(line)
    return [Answer(heading, "", firm=False)] if heading else []


def _labelled(line: str, separators: re.Pattern[str], sought: Sought) -> Iterator[tuple[Key, str]]:
    """Each label that names a sought key, with the text from its separator to the next such label."""
    labels: list[tuple[Key, int, int]] = []
    start = 0
    for separator in separators.finditer(line):
        clauses = _CLAUSE_END.finditer(line, start, separator.start())
        start = max((clause.end() for clause in clauses), default=start)
        if key := sought.named(line[start : separator.start()]):
            labels.append((key, start, separator.end()))
        start = separator.end()
    for (key, _, begins), (_, ends, _) in pairwise([*labels, ((), len(line), 0)]):
        yield key, tidy(line[begins:ends])


def _below(number: int, lines: list[str], by_line: list[list[Answer]]) -> Iterator[str]:
    """The paragraph under a line."""
    begun = False
    for at in range(number + 1, len(lines)):
        line = lines[at]
        if words(line):
            if by_line[at] or ": " in line or " = " in line or line.endswith(":"):
                return
            begun = True
            yield line
        elif begun:
            return


def _paragraph(lines: list[str]) -> str:
    return tidy(". ".join(_BULLET.sub("", tidy(line)) for line in lines))
