"""Statements: the answers that a text gives, by the doc's numbered steps."""

import re
from typing import NamedTuple

from verifier.numbers.careful.folding import fold, has_letter
from verifier.numbers.careful.keys import Key, Sought, key_of
from verifier.numbers.careful.plain import plain_of_folded, tidy
from verifier.numbers.careful.tables import without_tables
from verifier.numbers.messages import lines_of

_TAG = re.compile(r"<(/?)([0-9a-z_-]+)>")
_FIRM = re.compile("=>|:|=")
_FIRM_IN_A_COMMENT = re.compile("=>|:")
_LOOSE = re.compile(" is | - |->|\u2192")
_BEFORE_THE_LABEL = re.compile(r"(?:.*[.,;!?)] (?=.))?")
_BULLET = re.compile(r"\A(?:[-+*>•]|#+|[0-9]+[.)]) ")


class Statement(NamedTuple):
    key: Key
    answer: str
    firm: bool = True
    indirect: bool = False
    exact: bool = False
    contradicted: bool = False  # Its file gives the key another answer too.


def statements_of_reply(text: str, sought: Sought) -> list[Statement]:
    lines = plain_lines(text, sought)
    lines = without_tables(lines, sought)  # 3
    statements = statements_of_lines(lines, sought)
    if not statements and len(sought.by_id) == 1:  # 7
        answer = _paragraph_text([line for line in lines if has_letter(line)])
        return [Statement(key, answer, firm=False) for key in sought.keys]
    return statements


def plain_lines(text: str, sought: Sought) -> list[str]:
    """Steps 1 and 2."""
    return [line and plain_of_folded(line) for line in lines_of(_without_tags(fold(text), sought))]


def _without_tags(text: str, sought: Sought) -> str:
    tags = set(_TAG.findall(text))

    def replacement(tag: re.Match[str]) -> str:
        closing, name = tag.groups()
        if tag[0] == "<br>":
            return "\n"
        if ("", name) not in tags or ("/", name) not in tags:
            return tag[0]
        if key_of(name) not in sought.keys:
            return ""
        return "\n" if closing else f"\n{name}: "

    return _TAG.sub(replacement, text)


def statements_of_lines(lines: list[str], sought: Sought) -> list[Statement]:
    """Steps 4 to 6."""
    by_line = [_statements_of_line(line, sought) if line else [] for line in lines]
    for number, statements in enumerate(by_line):
        if not statements or has_letter(statements[-1].answer):
            continue
        if paragraph := _paragraph_below(number, lines, by_line):  # 6
            statements[-1] = statements[-1]._replace(answer=_paragraph_text(paragraph), indirect=True)
    return [statement for statements in by_line for statement in statements]


def _statements_of_line(line: str, sought: Sought) -> list[Statement]:
    separators = _FIRM_IN_A_COMMENT if line.startswith("#") else _FIRM
    if firm := _labelled(line, separators, sought, firm=True):  # 4
        return firm
    if loose := _labelled(line, _LOOSE, sought, firm=False):  # 5
        return loose
    key = sought.named_by(line)
    return [Statement(key, "", firm=False)] if key else []


def _labelled(line: str, separators: re.Pattern[str], sought: Sought, *, firm: bool) -> list[Statement]:
    keys, label_starts, answer_starts = [], [], []
    previous = 0
    for separator in separators.finditer(line):
        label = _BEFORE_THE_LABEL.sub("", line[previous : separator.start()], count=1)
        if key := sought.named_by(label):
            keys.append(key)
            label_starts.append(separator.start() - len(label))
            answer_starts.append(separator.end())
        previous = separator.end()
    answer_ends = [*label_starts[1:], len(line)]
    spans = zip(keys, answer_starts, answer_ends, strict=False)
    return [Statement(key, line[start:end], firm) for key, start, end in spans]


def _paragraph_below(number: int, lines: list[str], by_line: list[list[Statement]]) -> list[str]:
    paragraph: list[str] = []
    for below in range(number + 1, len(lines)):
        line = lines[below]
        if has_letter(line):
            if by_line[below] or ": " in line or " = " in line or line.endswith(":"):
                break
            paragraph.append(line)
        elif paragraph:
            break
    return paragraph


def _paragraph_text(lines: list[str]) -> str:
    return ". ".join(_BULLET.sub("", tidy(line)) for line in lines)
