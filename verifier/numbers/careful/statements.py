"""Statements: the answers that a text gives, by the doc's numbered steps."""

import re
from typing import NamedTuple

from verifier.numbers.careful.folding import fold, has_letter, words_of
from verifier.numbers.careful.keys import Key, Sought, key_of
from verifier.numbers.careful.plain import plain_of_folded, tidy
from verifier.numbers.careful.tables import without_tables
from verifier.numbers.messages import lines_of

_TAG = re.compile(r"<(/?)([0-9a-z_-]+)>")
_TAG_OR_MARK = re.compile(rf"{_TAG.pattern}|<br ?/>|<\|[0-9a-z_-]+\|>")
_LINE_BREAKS = ("<br>", "<br/>", "<br />")
_FENCE = re.compile("```[a-z]*")
_FIRM = re.compile("=>|:|=")
_FIRM_IN_A_COMMENT = re.compile("=>|:")
_LOOSE = re.compile(" is | - |->|\u2192")
_SECOND_THOUGHTS = frozenset(words_of("actually wait no correction sorry"))
_BEFORE_THE_LABEL = re.compile(r"(?:.*[.,;!?)] (?=.))?")
_BULLET = re.compile(r"\A(?:[-+*>•]|#+|[0-9]+[.)]) ")


class Statement(NamedTuple):
    key: Key
    answer: str
    firm: bool = True
    late: bool = False  # It is loose, but takes back an earlier firm one.
    indirect: bool = False
    exact: bool = False
    contradicted: bool = False  # Its file gives the key another answer too.


def statements_of_reply(text: str, sought: Sought) -> list[Statement]:
    lines = plain_lines(text, sought)
    lines = without_tables(lines, sought)  # 3
    statements = statements_of_lines(lines, sought)
    if not statements and len(sought.by_id) == 1:  # 7
        paragraph = [line for line in lines if has_letter(line)]
        if paragraph:
            return [Statement(key, _paragraph_text(paragraph), firm=False) for key in sought.keys]
    return statements


def plain_lines(text: str, sought: Sought) -> list[str]:
    """Steps 1 and 2."""
    lines = lines_of(_without_tags(fold(text), sought))
    lines = ["" if _FENCE.fullmatch(line.strip()) else line for line in lines]
    return _with_alternatives_joined([line and plain_of_folded(line) for line in lines])


def _without_tags(text: str, sought: Sought) -> str:
    tags = set(_TAG.findall(text))

    def replacement(tag: re.Match[str]) -> str:
        closing, name = tag.groups()
        if tag[0] in _LINE_BREAKS:
            return "\n"
        if ("", name) not in tags or ("/", name) not in tags:
            is_an_end_mark = tag[0] == "</s>" or tag[0].startswith("<|")
            return "" if is_an_end_mark else tag[0]
        if key_of(name) in sought.keys:
            return "\n" if closing else f"\n{name}: "
        return "~~" if name in ("s", "del") else ""

    return _TAG_OR_MARK.sub(replacement, text)


def _with_alternatives_joined(lines: list[str]) -> list[str]:
    """Moves each line that begins with `or` to the end of the last line that is not empty."""
    pieces_by_line: list[list[str]] = []
    last_not_empty: list[str] = []
    for line in lines:
        if last_not_empty and line.startswith(("or ", "(or ")):
            last_not_empty.append(line)
            pieces_by_line.append([])
        else:
            pieces_by_line.append([line])
            if line:
                last_not_empty = pieces_by_line[-1]
    return [" ".join(pieces) for pieces in pieces_by_line]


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
        late = words_of(line)[0] in _SECOND_THOUGHTS
        return [statement._replace(late=late) for statement in loose]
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
