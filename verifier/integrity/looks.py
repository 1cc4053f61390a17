"""The part of check 5 that is about interim looks: when they fall, and which the log has (docs/format/looks.md).

Whether a look's verdicts are right is part of check 13, in numbers/looks.py.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from verifier.faults import Problem, quote
from verifier.integrity.plan import PlannedCell
from verifier.values import Object, is_number, need

MAX_LOOKS = 10


class LoggedLook(NamedTuple):
    """A `look` entry of the launch log."""

    number: int
    verdicts: Object
    stop: bool
    place: str
    amendments: int  # How many the run that took it counts.


@dataclass
class Looks:
    """The looks that the protocol registers, and those that the launch log has so far."""

    at: list[int]
    claims: list[str]
    futility: float | None
    controls: list[str]
    logged: list[LoggedLook] = field(default_factory=list)

    @property
    def fractions(self) -> tuple[float, ...]:
        return tuple(repetitions / self.at[-1] for repetitions in self.at)

    @property
    def latest(self) -> int:
        """The number of the last look that is logged, or 0."""
        return self.logged[-1].number if self.logged else 0

    @property
    def stopped(self) -> bool:
        return bool(self.logged) and self.logged[-1].stop

    @property
    def final(self) -> int:
        return self.latest if self.stopped else len(self.at)

    def sees(self, number: int, cell: PlannedCell) -> bool:
        """Whether a cell is in the study at this look."""
        return cell.arm in self.controls or cell.repetition <= self.at[number - 1]

    def study_at(self, number: int, cells: dict[str, PlannedCell]) -> dict[str, PlannedCell]:
        return {name: cell for name, cell in cells.items() if self.sees(number, cell)}

    def record(self, entry: Object, place: str, amendments: int) -> LoggedLook:
        need(entry, number=int, verdicts=dict, stop=bool)
        number = entry["number"]
        if not 1 <= number < len(self.at):
            raise Problem(
                f"is look {number}, but only the looks before the last of {len(self.at)} are logged"
            )
        if self.stopped:
            raise Problem(f"look {number} follows look {self.latest}, which stopped the study")
        if number <= self.latest:
            raise Problem(f"look {number} is out of order: it follows look {self.latest}")
        self.logged.append(LoggedLook(number, entry["verdicts"], entry["stop"], place, amendments))
        return self.logged[-1]

    def launch_problems(self, name: str, origin: PlannedCell) -> Iterator[str]:
        """For a launch at this point of the log. A planned cell is its own origin."""
        if self.stopped:
            if not self.sees(self.latest, origin):
                yield f"launches cell {name} after look {self.latest}, which stopped the study"
        elif not self.sees(self.latest + 1, origin):
            yield f"launches cell {name} before look {self.latest + 1}, which it must wait for"

    def missing(self) -> list[int]:
        """The looks that a finished log should have, and lacks."""
        logged = {look.number for look in self.logged}
        return [number for number in range(1, self.final) if number not in logged]


def read_looks(protocol: Object, mode: str) -> Looks | None:
    """None if the protocol has no looks, or the mode ignores them."""
    registered = protocol.get("looks")
    if registered is None or mode == "smoke":
        return None
    need(registered, at=list, claims=list)
    controls = protocol.get("controls") or []
    looks = Looks(registered["at"], registered["claims"], registered.get("futility"), controls)
    _check_spacing(looks.at, protocol["repetitions"])
    _check_rule(looks, protocol["claims"])
    for name, arm in protocol["arms"].items():
        if arm.get("repetitions") is not None and name not in controls:
            raise Problem(f"arm {name} has `repetitions` of its own, which with `looks` only a control may")
    return looks


def _check_spacing(at: list[int], repetitions: int) -> None:
    if not 1 <= len(at) <= MAX_LOOKS or any(type(each) is not int for each in at):
        raise Problem(f"`looks.at` is {quote(at)}; it must list from 1 to {MAX_LOOKS} whole numbers")
    if at[-1] != repetitions:
        raise Problem(f"`looks.at` is {quote(at)}; it must end in the protocol's {repetitions} repetitions")
    if any(20 * (later - earlier) < repetitions for earlier, later in pairwise([0, *at])):
        raise Problem(f"`looks.at` is {quote(at)}; it must rise from 0 by at least a twentieth of the study")


def _check_rule(looks: Looks, claims: Object) -> None:
    if not looks.claims:
        raise Problem("`looks.claims` is empty; it must name a claim")
    for name in looks.claims:
        if type(name) is not str or name not in claims or claims[name]["expect"] is None:
            raise Problem(f"`looks.claims` names {quote(name)}, which is not a claim with an `expect`")
    if looks.futility is not None and not (is_number(looks.futility) and 0 <= looks.futility <= 1):
        raise Problem(f"`looks.futility` is {quote(looks.futility)}; it must be a chance, from 0 to 1")
