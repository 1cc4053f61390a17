"""From graded cells to the whole of claims.json, as docs/format/statistics.md defines it."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from harness.analysis.comparison import Comparison, at_level, compare
from harness.analysis.decisive import decisive
from harness.analysis.families import adjusted_by, deciding_step, members, procedure_of
from harness.analysis.rows import CellRow, seen_by
from harness.analysis.verdicts import flags, verdict
from harness.canonical import Json
from harness.methods.boundaries import ONLY_LOOK, Look
from harness.methods.distributions import at_most
from harness.methods.rates import TERMS
from harness.protocol.claims import Analysis, Claim, Family
from harness.protocol.measures import Measure

ECHOED = ("statement", "measure", "method", "baseline", "expect", "against", "margin", "scale", "family")


def analyse(
    *,
    arms: Sequence[str],
    measures: Mapping[str, Measure],
    claims: Mapping[str, Claim],
    families: Mapping[str, Family],
    analysis: Analysis,
    rows: Sequence[CellRow],
    statuses: Mapping[str, str],
    rehearsal: bool,
    groups: Mapping[str, Json] | None = None,
    intervals: str = "marginal",
    look: Look = ONLY_LOOK,
) -> Json:
    """Takes a row for every planned cell, in any order. No data makes it raise: the money is spent by now."""
    by_arm: defaultdict[str, list[CellRow]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.repetition, row.cell)):
        by_arm[row.arm].append(row)
    groups, analyses = groups or {}, {}
    for name, claim in claims.items():
        measure, group = measures[claim.measure], groups[claim.group] if claim.group else None
        seen = {arm: seen_by(by_arm[arm], group, measure.of) for arm in claim.arms}
        analyses[name] = _ClaimAnalysis(claim, measure, seen, analysis, look)
    tests = {name: each.tests() for name, each in analyses.items()}
    entries = []
    for name, claim in sorted(claims.items()):
        chosen = _best(tests[name], claim)
        others = [test.p for member in members(name, claims) for test in tests[member] if test is not chosen]
        procedure = procedure_of(claim, families)
        entry: Json = {"id": name, "status": statuses[name]} | analyses[name].entry(chosen, others, procedure)
        if intervals == "decisive":
            entry["decisive"] = analyses[name].decisive(chosen, others, procedure, entry["p_adjusted"])
        entries.append(entry)

    def summaries(group: Json | None) -> Json:
        seen = {arm: seen_by(by_arm[arm], group) for arm in arms}
        return {arm: {name: _summary(seen[arm], name) for name in measures} for arm in arms}

    return {
        "rehearsal": rehearsal,
        "flow": {arm: _flow(by_arm[arm]) for arm in arms},
        "summaries": summaries(None),
        **({"groups": {name: summaries(group) for name, group in groups.items()}} if groups else {}),
        "claims": entries,
    }


def _flow(rows: Sequence[CellRow]) -> Json:
    states = Counter(state for row in rows for state in row.states)
    return {
        "planned": len(rows),
        "launched": sum(bool(row.states) for row in rows),
        **{kind: sum(row.standing == kind for row in rows) for kind in ("graded", "lost", "withdrawn")},
        "attempts": states.total(),
        "states": dict(sorted(states.items())),
    }


def _described(values: Sequence[float]) -> Json:
    return {
        "n": len(values),
        "mean": statistics.fmean(values) if values else None,
        "median": float(statistics.median(values)) if values else None,
    }


def _summary(rows: Sequence[CellRow], measure: str) -> Json:
    values = [value for row in rows if (value := row.value(measure)) is not None]
    return _described(values) | {"min": min(values, default=None), "max": max(values, default=None)}


def _best(tests: list[Comparison], claim: Claim) -> Comparison:
    """The test that the claim reports: the first by name of those tied for the best estimate."""
    sign = -1 if claim.expect == "lower" else 1
    scored = [(sign * test.estimate, test) for test in tests if test.estimate is not None]
    best = max((score for score, _ in scored), default=0)
    return next((test for score, test in scored if best - score <= 1e-9 * max(1, abs(best))), tests[0])


@dataclass(frozen=True)
class _ClaimAnalysis:
    """A claim with the evidence for it."""

    claim: Claim
    measure: Measure
    rows: Mapping[str, Sequence[CellRow]]
    analysis: Analysis
    look: Look

    @property
    def limits(self) -> tuple[float, float] | None:
        return (0.0, 1.0) if self.claim.kind.binary else self.measure.limits

    def tests(self) -> list[Comparison]:
        return [self._test(arms) for arms in self.claim.comparisons]

    def _test(self, arms: tuple[str, ...], push: int = 0) -> Comparison:
        """With `push` −1 or 1, missing cells take the values that push the estimate furthest that way."""
        signs = TERMS[self.claim.factorial.term] if self.claim.factorial else (1, -1)[: len(arms)]
        fills = [self._fill(sign * push) for sign in signs]
        return compare(
            self.claim, {arm: self.rows[arm] for arm in arms}, fills, self.analysis.level, self.limits
        )

    def _fill(self, push: float) -> float | None:
        """The value of an arm's missing cells. With no push either way, the protocol's rule decides."""
        low, high = self.limits or (None, None)
        if push > 0:
            return high
        return low if push < 0 or self.analysis.missing == "lowest_score" else None

    def decisive(
        self, test: Comparison, others: list[float | None], procedure: str, p_adjusted: float | None
    ) -> Json | None:
        claim, alpha = self.claim, self.analysis.alpha
        if claim.expect is None:
            return None
        if not claim.kind.has_p:
            strict = self._deciding(test)
            return {"low": strict.low, "high": strict.high, "level": self._deciding_level}
        own, *rest = (1.0 if p is None else p for p in (test.p, *others))
        share = self.look.nominal(alpha / deciding_step(own, rest, procedure, alpha, self.look))
        return decisive(claim, test, share, at_most(p_adjusted, alpha))

    @property
    def _deciding_level(self) -> float:
        """Of the interval behind a verdict that no p-value decides."""
        level = self.analysis.level
        return level if self.look == ONLY_LOOK else 1 - self.look.nominal(1 - level)

    def _deciding(self, test: Comparison) -> Comparison:
        method = self.claim.kind
        is_stricter = (method.equivalence or not method.has_p) and self.look != ONLY_LOOK
        return at_level(self.claim, test, self._deciding_level) if is_stricter else test

    def entry(self, test: Comparison, others: list[float | None], procedure: str) -> Json:
        """`others` holds the p-values of the rest of the family."""
        claim, multiplier = self.claim, partial(self.look.multiplier, alpha=self.analysis.alpha)

        def adjusted(test: Comparison) -> float | None:
            family = [1.0 if p is None else p for p in (test.p, *others)]
            return None if test.p is None else float(adjusted_by(family, procedure, multiplier)[0])

        def decide(test: Comparison) -> str | None:
            return verdict(claim, self._deciding(test), adjusted(test), self.analysis.alpha)

        raised = flags(claim, test, [self.rows[arm] for arm in test.arms], self.limits, self.analysis)
        ends = []
        if raised["missing_cells"] and self.limits and not raised["out_of_range"]:
            ends = [self._test(test.arms, push) for push in (-1, 1)]
        bounded = bool(ends) and all(end.estimate is not None for end in ends)
        raised["unbounded"] = raised["missing_cells"] and not bounded
        raised["flips"] = bounded and any(decide(end) != decide(test) for end in ends)
        return {
            **{key: getattr(claim, key) for key in ECHOED},
            "arm": None if claim.factorial else test.arms[0],
            **({"group": claim.group} if claim.group else {}),
            "term": claim.factorial.term if claim.factorial else None,
            **{key: getattr(test, key) for key in ("estimate", "low", "high", "p", "n", "reason")},
            "p_adjusted": adjusted(test),
            "tests": 1 + len(others),
            "verdict": decide(test),
            "flags": sorted(flag for flag, applies in raised.items() if applies),
            "bounds": {"low": ends[0].estimate, "high": ends[1].estimate} if bounded else None,
            "arms": {
                arm: _described([cell.value for cell in cells])
                for arm, cells in zip(test.arms, test.used, strict=True)
            },
        }
