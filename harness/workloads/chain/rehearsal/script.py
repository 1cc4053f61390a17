"""Scripted edits, which stand in for programming: a session's solutions, with their blanks open."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from harness.rehearsal.view import Move, View

_NOTICE = re.compile(r"<scripted-edits>\n[^\n]*\n([^\n]*)\n</scripted-edits>")
_BLANK = re.compile(r"\{\{(\w+)\}\}")


@dataclass(frozen=True)
class Script:
    reference: dict[str, str]
    naive: dict[str, str]
    tests: str | None

    @classmethod
    def given(cls, view: View) -> Self | None:
        """The one in a conversation, if the worker has the means to apply it."""
        notices = (_NOTICE.fullmatch(message.content) for message in view.messages if message.role == "user")
        found = next(filter(None, notices), None)
        return cls(**json.loads(found[1])) if found and "write" in view.tools else None

    @property
    def paths(self) -> list[str]:
        return sorted(self.reference)

    @property
    def blanks(self) -> dict[str, str]:
        """By name, in order: the blank's line and the one above it, which say what belongs there."""
        found: dict[str, str] = {}
        for text in self.reference.values():
            lines = text.split("\n")
            for above, line in zip(["", *lines], lines, strict=False):
                found |= dict.fromkeys(_BLANK.findall(line), f"{above} {line}")
        return dict(sorted(found.items()))

    def writes(self, view: View, values: Mapping[str, str], hasty: bool = False) -> list[Move]:
        """The reference solution; or the naive one, in haste or if a blank cannot be filled."""
        naive = self.naive and (hasty or self.blanks.keys() - values.keys())

        def fill(blank: re.Match[str]) -> str:
            return view.slipped(values.get(blank[1], blank[0]), blank[1])

        edits = sorted((self.naive if naive else self.reference).items())
        return [Move("write", {"path": path, "content": _BLANK.sub(fill, text)}) for path, text in edits]

    @property
    def test_runs(self) -> list[Move]:
        return [Move("bash", {"command": self.tests})] if self.tests else []

    @property
    def report(self) -> str:
        return f"I applied the scripted edits to {', '.join(self.paths) or 'nothing'}."
