"""A history as plain text: the one form in which a deposit stores it, and a full-context reader sees it.

    ## Session 3: 1:56 pm on 8 May, 2023
    Caroline: A turn is a line.
    <tab>A further line of it begins with a tab.

A turn's id says only where it stands, so it gives nothing away.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from harness.session.knowledge import Entry, Knowledge

_HEADING = re.compile(r"## Session (\d+): (.*)")
_NEXT_TURN = re.compile(r"\n(?!\t)")


class Conversation(NamedTuple):
    date: str
    turns: Sequence[str]
    """Each with its speaker's name before it."""


def turn_name(session: int, turn: int) -> str:
    """Both count from 1."""
    return f"s{session}t{turn}"


def written(sessions: Iterable[Conversation]) -> bytes:
    lines = []
    for number, (date, turns) in enumerate(sessions, 1):
        lines.append(f"## Session {number}: {' '.join(date.split())}")
        lines += (re.sub(r"\r\n?|\n", "\n\t", turn.strip().lstrip("# \t\r\n")) for turn in turns)
    return "\n".join(lines).encode(errors="replace")


def read(text: str, stored: str) -> Knowledge:
    entries, session, date, turn = [], 0, "", 0
    for line in _NEXT_TURN.split(text):
        if heading := _HEADING.fullmatch(line):
            session, date, turn = int(heading[1]), heading[2], 0
        elif session:
            turn += 1
            entries.append(
                Entry(turn_name(session, turn), date, (f"s{session}",), line.replace("\n\t", "\n"))
            )
    return Knowledge(journal=tuple(entries), document=text, stored=stored)
