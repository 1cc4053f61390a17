"""What goes wrong with a deposit, and the list on which it is written down."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field


class Refused(Exception):
    """The input is unreadable, hostile or past a limit, so checking stops."""


class Problem(ValueError):
    """One part of a deposit breaks a rule, and cannot be checked any further. The other parts still can."""


@dataclass
class Findings:
    """Everything that a reviewer is told, beside the numbers."""

    problems: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def problem(self, place: str, text: str) -> None:
        self.problems.append(f"{place}: {text}")

    def note(self, text: str) -> None:
        self.notes.append(text)

    def add(self, place: str, problems: Iterable[str]) -> None:
        for text in problems:
            self.problem(place, text)

    def without_repeats(self) -> dict[str, list[str]]:
        return {name: list(dict.fromkeys(lines)) for name, lines in vars(self).items()}

    def guard(self, place: str) -> "_Guard":
        """Turn a check that cannot finish into a problem, so that it neither passes nor hides the others."""
        return _Guard(self, place)


@dataclass(slots=True)
class _Guard:
    findings: Findings
    place: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Exception) or isinstance(error, Refused):
            return False
        self.findings.problem(self.place, explain(error))
        return True


def explain(error: Exception) -> str:
    """Say why a check stopped. An untrusted value can have any shape, and so raise anything."""
    if isinstance(error, Problem):
        return str(error)
    if isinstance(error, KeyError):
        return f"could not be checked: {quote(error.args[0])} is missing"
    return f"could not be checked: {str(error)[:200] or type(error).__name__}"


def quote(value: object) -> str:
    """Quote a value from a deposit, cut to fit a line."""
    text = json.dumps(value) if value is None or isinstance(value, bool) else repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def a_few(names: Iterable[str], shown: int = 8) -> str:
    """The first names, and how many more there are."""
    names = list(names)
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")
