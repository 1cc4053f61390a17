"""Why a claim's number may not mean what the claim says. See docs/format/threats.md."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

from harness.analysis.prompts import at_a_ceiling
from harness.analysis.rows import CellRow, rows, seen_by
from harness.canonical import Json
from harness.deposit.folder import Deposit
from harness.protocol.claims import Claim
from harness.protocol.measures import OUTCOMES, read_by
from harness.protocol.model import Protocol

WITHHELD = "withheld"
FEW = Fraction(1, 20)
"""The share of an arm that may be cut, or of unknown cost, before its claims are withheld."""


class Share(NamedTuple):
    affected: int
    graded: int


class Threats:
    """Takes a row for every planned cell."""

    def __init__(self, protocol: Protocol, rows: Iterable[CellRow]) -> None:
        self._protocol = protocol
        self._rows: dict[str, list[CellRow]] = {arm: [] for arm in protocol.arms}
        self._graded: dict[str, list[CellRow]] = {arm: [] for arm in protocol.arms}
        for row in rows:
            self._rows[row.arm].append(row)
            if not row.missing:
                self._graded[row.arm].append(row)
        self._cut = cut_cells(protocol, [row for each in self._graded.values() for row in each])

    def added_to(self, results: Json) -> Json:
        """The results with their threats. Verdicts are withheld only if the protocol's rules say so."""
        erring = {judge for judge, each in results.get("judges", {}).items() if _failed(each["trial"])}
        entries = [entry | self._of(entry, erring) for entry in results["claims"]]
        return results | {"claims": entries, "replies": self._replies(), "answers": self._answers()}

    def _of(self, entry: Json, erring: set[str]) -> Json:
        protocol = self._protocol
        affected = self._affected(protocol.claims[entry["id"]], erring, flips="flips" in entry["flags"])
        withheld = protocol.rules.threats == "withhold" and affected.keys() - protocol.accept.keys()
        return {
            "threats": sorted(affected),
            "affected": affected,
            "accepted": sorted(affected.keys() & protocol.accept.keys()),
            "verdict": WITHHELD if withheld else entry["verdict"],
        }

    def _affected(self, claim: Claim, erring: set[str], flips: bool) -> dict[str, dict[str, int]]:
        """For each threat to the claim, how many cells of each arm it affects. `erring` are judges."""
        protocol, reads = self._protocol, read_by(claim.measure, self._protocol.measures)
        arms = sorted({arm for comparison in claim.comparisons for arm in comparison})
        group, judge = protocol.groups.get(claim.group or ""), protocol.measures[claim.measure].of
        seen = {arm: seen_by(self._rows[arm], group if claim.group else None, judge) for arm in arms}
        graded = {arm: [row for row in seen[arm] if not row.missing] for arm in arms}
        counts_cost = any(protocol.measures[name].is_cost for name in reads)
        unmetered = {arm for arm in arms if counts_cost and has_unmetered_memory(protocol, arm)}
        nulled = protocol.rules.reservations == "null_value"
        rules: dict[str, tuple[Callable[[CellRow], object], Callable[[Sequence[Share]], bool]]] = {
            "prompt_cut": (lambda row: row.cell in self._cut, _more_than_a_few),
            "unreadable": (
                lambda row: row.signs.truncated or row.signs.unparsed or reads.intersection(row.signs.blank),
                _most_or_uneven,
            ),
            "cost_unknown": (
                lambda row: row.arm in unmetered or reads.intersection(row.signs.unpriced),
                _more_than_a_few if nulled else _any,
            ),
            "never_shown": (lambda row: reads.intersection(row.signs.unshown), _any),
            "empty_searches": (lambda row: row.signs.empty_handed, _most),
            "judge_errs": (lambda _: judge in erring, _any),
        }
        found = {}
        for threat, (affects, threatens) in rules.items():
            shares = {arm: _share(graded[arm], affects) for arm in arms if graded[arm]}
            if threatens(list(shares.values())):
                found[threat] = {arm: share.affected for arm, share in shares.items() if share.affected}
        if flips:
            found["missing_cells"] = {
                arm: count for arm in arms if (count := len(seen[arm]) - len(graded[arm]))
            }
        return found

    def _replies(self) -> Json:
        return {
            arm: {
                "cut": sum(row.cell in self._cut for row in rows),
                "truncated": sum(row.signs.truncated for row in rows),
                "unparsed": sum(row.signs.unparsed for row in rows),
            }
            for arm, rows in self._graded.items()
        }

    def _answers(self) -> Json:
        names = [name for name, each in self._protocol.measures.items() if each.counts_right_answers]
        return {arm: {name: _tally(rows, name) for name in names} for arm, rows in self._graded.items()}


def results_of(deposit: Deposit) -> Json:
    """A finished deposit's results, with their threats even where its `claims.json` leaves those out."""
    if deposit.protocol.rules.threats == "withhold":
        return deposit.results
    return Threats(deposit.protocol, rows(deposit)).added_to(deposit.results)


def _tally(rows: Sequence[CellRow], measure: str) -> dict[str, int]:
    counts = [row.signs.answers.get(measure, {}) for row in rows]
    return {outcome: sum(each.get(outcome, 0) for each in counts) for outcome in OUTCOMES}


def cut_cells(protocol: Protocol, graded: Sequence[CellRow]) -> set[str]:
    peaks: Mapping[str, dict[str, Sequence[int]]] = defaultdict(dict)
    for row in graded:
        if row.signs.peak:
            peaks[protocol.model_of(row.arm).label][row.cell] = row.signs.peak
    return {row.cell for row in graded if row.signs.cut}.union(*map(at_a_ceiling, peaks.values()))


def has_unmetered_memory(protocol: Protocol, arm: str) -> bool:
    channels = protocol.arms[arm].channels
    servers = [each for each in channels if each["kind"] == "mcp"]
    systems = [each["system"] for each in channels if each["kind"] == "memory"]
    servers += [
        each for each in systems if each["kind"] == "mcp" and (each.get("url") or each.get("pass_env"))
    ]
    return any(each.get("calls_models") is not False for each in servers)


def _share(graded: Sequence[CellRow], affects: Callable[[CellRow], object]) -> Share:
    return Share(sum(bool(affects(row)) for row in graded), len(graded))


def _any(shares: Sequence[Share]) -> bool:
    return any(share.affected for share in shares)


def _more_than_a_few(shares: Sequence[Share]) -> bool:
    return any(Fraction(*share) > FEW for share in shares)


def _failed(trial: Json) -> bool:
    """Vague answers are left out, since judges that are widely trusted accept many."""
    gold, specific = (trial.get(kind, {"tried": 0, "passed": 0}) for kind in ("gold", "specific"))
    errors = (gold["tried"] - gold["passed"], gold["tried"]), (specific["passed"], specific["tried"])
    return any(made >= 4 and 4 * made > tried for made, tried in errors)


def _most(shares: Sequence[Share]) -> bool:
    return any(2 * share.affected > share.graded for share in shares)


def _most_or_uneven(shares: Sequence[Share]) -> bool:
    return _most(shares) or any(_differ_widely(*pair) for pair in permutations(shares, 2))


def _differ_widely(worse: Share, better: Share) -> bool:
    """By a quarter of their cells, and by more than chance at p = 0.01."""
    (a, m), (b, n) = worse, better
    if a < 4 or Fraction(a, m) - Fraction(b, n) < Fraction(1, 4):
        return False
    pearson = Fraction((m + n) * (a * n - b * m) ** 2, m * n * (a + b) * (m + n - a - b))
    return pearson >= Fraction("6.6")
