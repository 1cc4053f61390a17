"""What threatens a claim, and the fields that threats add to claims.json."""

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

from verifier.faults import Problem
from verifier.integrity.lock import model_of
from verifier.integrity.rules import rules_of
from verifier.numbers.answers import OUTCOMES
from verifier.numbers.auxiliary import TrialCounts
from verifier.numbers.claims import tested_arms
from verifier.numbers.compare import Keyed
from verifier.numbers.groups import rows_of_claim
from verifier.numbers.measures import named_by
from verifier.numbers.samples import RowsByArm
from verifier.numbers.threats.prompts import Call, cut_from_cell_to_cell
from verifier.numbers.threats.signs import CellSigns, counts_correct_answers
from verifier.values import Object

SIGNS_OF_REPLIES = ("cut", "truncated", "unparsed")
_SIGNS_OF_THREAT = {
    "prompt_cut": {"cut"},
    "unreadable": {"truncated", "unparsed", "blank"},
    "cost_unknown": {"unpriced", "unmetered"},
    "never_shown": {"unshown"},
    "empty_searches": {"empty_handed"},
    "judge_errs": {"failed_judge"},
}


class Share(NamedTuple):
    affected: int
    cells: int

    @property
    def fraction(self) -> Fraction:
        return Fraction(self.affected, self.cells)


class Threat(NamedTuple):
    """One threat to one claim."""

    name: str
    signs: set[str]  # What made its cells affected.
    shares: dict[str, Share]  # For each of the claim's arms that has an affected cell.


class StudySigns:
    """What the graded cells show, arm by arm."""

    def __init__(
        self, protocol: Object, signs: dict[str, dict[str, CellSigns]], rows: RowsByArm, judges: Object
    ) -> None:
        """`signs` is by arm and then by cell id. `judges` is the recomputed field of claims.json."""
        self._failed_judges = {name for name, judge in judges.items() if _failed_trial(judge["trial"])}
        self._protocol, self._rows = protocol, rows
        self._rules = rules_of(protocol)
        cut = _cut_from_cell_to_cell(protocol, signs)
        self._cells = {
            arm: {
                cell: replace(s, of_replies=s.of_replies | {"cut"}) if cell in cut else s
                for cell, s in cells.items()
            }
            for arm, cells in signs.items()
        }

    def replies(self) -> Keyed:
        return Keyed(
            (
                arm,
                {sign: sum(sign in cell.of_replies for cell in cells.values()) for sign in SIGNS_OF_REPLIES},
            )
            for arm, cells in self._cells.items()
        )

    def answers(self) -> Keyed:
        names = [name for name, each in self._protocol["measures"].items() if counts_correct_answers(each)]
        return Keyed(
            (arm, Keyed((name, _total_outcomes(list(cells.values()), name)) for name in names))
            for arm, cells in self._cells.items()
        )

    def threats_to(self, claim: Object, flags: list[str]) -> list[Threat]:
        """Sorted by name."""
        arms = sorted({arm for test in tested_arms(claim) for arm in test})
        read = _measures_read(self._protocol["measures"], claim["measure"])
        planned = rows_of_claim(self._protocol, claim, {arm: self._rows[arm] for arm in arms})
        graded = {arm: [row.id for row in rows if row.grades is not None] for arm, rows in planned.items()}
        judge = self._protocol["measures"][claim["measure"]].get("of")  # Not of the others that it reads.
        of_judge = {"failed_judge"} if judge in self._failed_judges else set()
        shown = {
            arm: [self._cells[arm][cell].for_measures(read) | of_judge for cell in cells]
            for arm, cells in graded.items()
            if cells
        }
        threats = []
        for name, signs in _SIGNS_OF_THREAT.items():
            found = {arm: [signs & each for each in cells] for arm, cells in shown.items()}
            shares = {arm: Share(sum(map(bool, cells)), len(cells)) for arm, cells in found.items()}
            if self._is_threatened(name, list(shares.values())):
                seen = {sign for cells in found.values() for each in cells for sign in each}
                threats.append(Threat(name, seen, _with_any(shares)))
        if "flips" in flags:
            missing = {
                arm: Share(sum(row.grades is None for row in rows), len(rows))
                for arm, rows in planned.items()
            }
            threats.append(Threat("missing_cells", {"missing"}, _with_any(missing)))
        return sorted(threats, key=lambda threat: threat.name)

    def _is_threatened(self, threat: str, shares: list[Share]) -> bool:
        largest = max((share.fraction for share in shares), default=0)
        if threat == "unreadable":
            return largest > Fraction(1, 2) or any(_differ_widely(*pair) for pair in permutations(shares, 2))
        if threat == "empty_searches":
            return largest > Fraction(1, 2)
        if threat == "prompt_cut" or (
            threat == "cost_unknown" and self._rules["reservations"] == "null_value"
        ):
            return largest > Fraction(1, 20)
        return largest > 0


def _failed_trial(trial: TrialCounts) -> bool:
    """`gold` and `specific` are each held to the threshold alone. A lost trial has neither."""
    gold, specific = (trial.get(name, {"tried": 0, "passed": 0}) for name in ("gold", "specific"))
    counts = (gold["tried"] - gold["passed"], gold["tried"]), (specific["passed"], specific["tried"])
    return any(errors >= 4 and Fraction(errors, tries) > Fraction(1, 4) for errors, tries in counts)


def _differ_widely(one: Share, other: Share) -> bool:
    (a, m), (b, n) = one, other
    if one.fraction - other.fraction < Fraction(1, 4) or a < 4:
        return False
    pearson = Fraction((m + n) * (a * n - b * m) ** 2, m * n * (a + b) * (m + n - a - b))
    return pearson >= Fraction(66, 10)


def _with_any(shares: dict[str, Share]) -> dict[str, Share]:
    return {arm: share for arm, share in shares.items() if share.affected}


def _total_outcomes(cells: list[CellSigns], measure: str) -> dict[str, int]:
    counts = [cell.answers[measure] for cell in cells if measure in cell.answers]
    return {outcome: sum(count[outcome] for count in counts) for outcome in OUTCOMES}


def _measures_read(measures: Object, first: str) -> set[str]:
    read, pending = set(), [first]
    while pending:
        if (name := pending.pop()) not in read:
            read.add(name)
            pending += named_by(measures[name])
    return read


def _cut_from_cell_to_cell(protocol: Object, signs: dict[str, dict[str, CellSigns]]) -> set[str]:
    peaks: defaultdict[tuple[str, str], dict[str, Call]] = defaultdict(dict)  # By model, then by cell.
    for arm, cells in signs.items():
        for cell, shown in cells.items():
            if shown.peak and (model := model_of(protocol, arm)):
                peaks[model["provider"], model["name"]][cell] = shown.peak
    return {cell for of_model in peaks.values() for cell in cut_from_cell_to_cell(of_model)}


def accepted_threats(protocol: Object) -> dict[str, str]:
    """The protocol's reason for each threat that it accepts."""
    accept = protocol.get("accept") or {}
    if type(accept) is not dict or not all(type(reason) is str for reason in accept.values()):
        raise Problem("`accept` must give each threat a reason, as text")
    return accept


def fields_of_entry(threats: list[Threat], accept: dict[str, str]) -> Object:
    """What `rules.threats: withhold` adds to a claim's entry, and changes in it."""
    fields = {
        "threats": [threat.name for threat in threats],
        "affected": Keyed(
            (threat.name, Keyed((arm, share.affected) for arm, share in threat.shares.items()))
            for threat in threats
        ),
        "accepted": [threat.name for threat in threats if threat.name in accept],
    }
    return fields if fields["accepted"] == fields["threats"] else fields | {"verdict": "withheld"}
