"""What goes wrong with a deposit, and the list on which it is written down."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


class Refused(Exception):
    """The input is unreadable, hostile or past a limit, so checking stops."""


class Fault(ValueError):
    """One part of a deposit cannot be checked any further. The other parts still can."""


@dataclass
class Findings:
    """Everything that a reviewer is told, beside the numbers."""

    problems: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def problem(self, place: str, fault: str) -> None:
        self.problems.append(f"{place}: {fault}")

    @contextmanager
    def guard(self, place: str) -> Iterator[None]:
        """Turn a check that cannot finish into a problem, so that it neither passes nor hides the others."""
        try:
            yield
        except Refused:
            raise
        except Exception as error:
            self.problem(place, explain(error))


def explain(error: Exception) -> str:
    """Say why a check stopped. An untrusted value can have any shape, and so raise anything."""
    if isinstance(error, Fault):
        return str(error)
    if isinstance(error, KeyError):
        return f"could not be checked: {brief(error.args[0])} is missing"
    return f"could not be checked: {str(error)[:200] or type(error).__name__}"


def brief(value: object) -> str:
    """Quote a value from a deposit, cut to fit a line."""
    text = "null" if value is None else str(value).lower() if isinstance(value, bool) else repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def some(names: Iterable[str], shown: int = 8) -> str:
    names = list(names)
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if len(names) > shown else "")
