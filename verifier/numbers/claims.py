"""Each claim's entry of claims.json, by docs/format/statistics.md: its tests, family, verdict, bounds and flags."""

from collections.abc import Iterator
from fractions import Fraction
from statistics import fmean, median
from typing import NamedTuple

from verifier.faults import Findings
from verifier.integrity.lock import LOCK
from verifier.integrity.rules import rules_of
from verifier.numbers.boundaries import Look
from verifier.numbers.compare import Keyed
from verifier.numbers.decisive import Decision, adjusted_ps, decide, decisive_interval, interval_without_p
from verifier.numbers.fit import check_method_fits, range_of
from verifier.numbers.groups import rows_of_claim
from verifier.numbers.methods import FACTORIAL_ARMS, TERMS, at_most, method_applied
from verifier.numbers.samples import Inference, RowsByArm, run_test
from verifier.values import Object

_COPIED = ("statement", "measure", "method", "baseline", "expect", "against", "margin", "scale", "family")


def recompute_claims(
    protocol: Object, rows: RowsByArm, findings: Findings, look: Look | None = None
) -> dict[str, Object]:
    """Every field but `status`, by claim id. One that cannot be recomputed is a problem, and is left out.

    In a study with looks, `rows` are those of the study at `look`.
    """
    tests: dict[str, list[ClaimTest]] = {}
    for name, claim in protocol["claims"].items():
        with findings.guard(f"{LOCK}: claim {name}"):
            check_method_fits(protocol, claim, len(tested_arms(claim)[0]))
            own_rows = rows_of_claim(protocol, claim, rows)
            tests[name] = [ClaimTest(protocol, claim, arms, own_rows, look) for arms in tested_arms(claim)]
    entries = {}
    for name, own in sorted(tests.items()):
        with findings.guard(f"{LOCK}: claim {name}"):
            test, family = _best(own), _family(protocol, name, tests)
            entry = {"id": name} | test.entry(family)
            if rules_of(protocol)["intervals"] == "decisive":
                entry["decisive"] = test.decisive(family)
            entries[name] = entry
    return entries


def tested_arms(claim: Object) -> list[list[str]]:
    """The arms of each test that a claim makes."""
    if claim["factorial"]:
        return [[claim["factorial"][name] for name in FACTORIAL_ARMS]]
    baseline = [] if claim["baseline"] is None else [claim["baseline"]]
    return [[arm, *baseline] for arm in claim["best_of"] or [claim["arm"]]]


class ClaimFamily(NamedTuple):
    procedure: str
    tests: list["ClaimTest"]

    def adjusted(self, test: "ClaimTest", p: float | None) -> float | None:
        """What `p` becomes when it stands in the place of one test's."""
        if p is None:
            return None
        adjusted = adjusted_ps(self._ps(test, p), self.procedure, test.analysis["alpha"], test.look)
        return adjusted[self.tests.index(test)]

    def decision(self, test: "ClaimTest", alpha: float) -> Decision:
        return decide(self._ps(test, test.result.p), self.tests.index(test), self.procedure, alpha, test.look)

    def _ps(self, test: "ClaimTest", p: float | None) -> list[float]:
        ps = [p if other is test else other.result.p for other in self.tests]
        return [1 if each is None else each for each in ps]


class ClaimTest:
    """One comparison that a claim makes."""

    def __init__(
        self, protocol: Object, claim: Object, arms: list[str], rows: RowsByArm, look: Look | None
    ) -> None:
        self.claim, self.arms, self.analysis = claim, arms, protocol["analysis"]
        self.method, self.look = method_applied(claim), look
        self.rows = [rows[arm] for arm in arms]
        self.range = range_of(protocol, claim)
        self.fill = self.range[0] if self.range and self.analysis["missing"] == "lowest_score" else None
        self.null = claim["against"] if len(arms) == 1 else int(claim["scale"] == "log")
        self.result = self._run([self.fill] * len(arms))

    def entry(self, family: ClaimFamily) -> Object:
        claim, result = self.claim, self.result
        flags = {*self._cell_flags(), *self._design_flags()}
        verdict = self._verdict(result, family)
        bounds = self._bounds() if "missing_cells" in flags and "out_of_range" not in flags else {}
        if "missing_cells" in flags and not bounds:
            flags.add("unbounded")
        if any(self._verdict(bound, family) != verdict for bound in bounds.values()):
            flags.add("flips")
        values = ([cell.value for cell in cells] for cells in result.used)
        copied = _COPIED if claim.get("group") is None else (*_COPIED, "group")
        return {name: claim[name] for name in copied} | {
            "arm": None if claim["factorial"] else self.arms[0],
            "term": claim["factorial"]["term"] if claim["factorial"] else None,
            "verdict": verdict,
            "flags": sorted(flags),
            **{name: getattr(result, name) for name in ("estimate", "low", "high", "p", "reason", "n")},
            "p_adjusted": family.adjusted(self, result.p),
            "tests": len(family.tests),
            "arms": Keyed(zip(self.arms, map(describe, values), strict=True)),
            "bounds": {side: bound.estimate for side, bound in bounds.items()} or None,
        }

    def decisive(self, family: ClaimFamily) -> Object | None:
        if self.claim["expect"] is None:
            return None
        if not self.method.p:
            return interval_without_p(self.claim, self.result, self.analysis["level"], self.look)
        return decisive_interval(self.claim, self.result, family.decision(self, self.analysis["alpha"]))

    def _run(self, fills: list[float | None]) -> Inference:
        return run_test(self.claim, self.rows, fills, self.range, self.analysis["level"])

    def _bounds(self) -> dict[str, Inference]:
        """The test again, with the missing cells at their worst for the arm, and at their best."""
        if not self.range:
            return {}
        factorial = self.claim["factorial"]
        coefficients = TERMS[factorial["term"]] if factorial else (1, -1)[: len(self.arms)]
        bounds = {}
        for side, (arm, baseline) in (("low", self.range), ("high", reversed(self.range))):
            fills = [arm if c > 0 else baseline if c < 0 else self.fill for c in coefficients]
            bounds[side] = self._run(fills)
        return {} if any(bound.estimate is None for bound in bounds.values()) else bounds

    def _verdict(self, result: Inference, family: ClaimFamily) -> str | None:
        if (expect := self.claim["expect"]) is None:
            return None
        p = family.adjusted(self, result.p)
        significant = p is not None and at_most(p, self.analysis["alpha"])
        if expect == "equivalent":
            if significant:
                return "equivalent"
            margin = self.claim["margin"]
            floor = 1 / margin if self.claim["scale"] == "log" else -margin
            interval = interval_without_p(self.claim, result, self.analysis["level"], self.look)
            beyond = _side(margin, interval["low"]) == "higher" or _side(floor, interval["high"]) == "lower"
            return "contradicted" if beyond else "inconclusive"
        if self.method.p:
            direction = _side(self.null, result.estimate) if significant else None
        else:
            interval = interval_without_p(self.claim, result, self.analysis["level"], self.look)
            direction = _side(self.null, interval["low"], interval["high"])
        if direction is None:
            return "inconclusive"
        return "supported" if expect in (direction, "different") else "contradicted"

    def _cell_flags(self) -> Iterator[str]:
        measure = self.claim["measure"]
        graded = [row.grades[measure] for rows in self.rows for row in rows if row.grades is not None]
        missing = [Fraction(sum(row.grades is None for row in rows), len(rows) or 1) for rows in self.rows]
        if any(missing):
            yield "missing_cells"
        if max(missing) - min(missing) >= Fraction(1, 10):
            yield "differential_attrition"
        if None in graded:
            yield "null_values"
        if self.range:
            low, high = self.range
            if any(value is not None and not low <= value <= high for value in graded):
                yield "out_of_range"
            for cells in filter(None, self.result.used):
                for flag, end in (("floor", low), ("ceiling", high)):
                    if Fraction(sum(cell.value == end for cell in cells), len(cells)) >= Fraction(80, 100):
                        yield flag

    def _design_flags(self) -> Iterator[str]:
        method, result = self.method, self.result
        repetitions = {frozenset(row.repetition for row in rows) for rows in self.rows}
        if method.design == "paired" and len(repetitions) > 1:
            yield "unpaired_cells"
        clustered = self.claim["cluster"] or method.clustered
        for cells in result.used:
            tasks = len({cell.task for cell in cells})
            if clustered and tasks < 10:
                yield "few_clusters"
            if not clustered and 1 < tasks < len(cells):
                yield "shared_tasks"
        if result.monte_carlo:
            yield "monte_carlo"
        if method.exact_p and result.p is not None and None not in (result.low, result.high):
            excludes_null = _side(self.null, result.low, result.high) is not None
            if at_most(result.p, 1 - self.analysis["level"]) != excludes_null:
                yield "p_interval_disagree"


def _family(protocol: Object, name: str, tests: dict[str, list[ClaimTest]]) -> ClaimFamily:
    if (family := protocol["claims"][name]["family"]) is None:
        return ClaimFamily("bonferroni", tests[name])
    members = [other for other, claim in protocol["claims"].items() if claim["family"] == family]
    procedure = protocol["families"][family]["procedure"]
    return ClaimFamily(procedure, [test for member in members for test in tests[member]])


def _best(tests: list[ClaimTest]) -> ClaimTest:
    """The test that a claim reports. Only one with `best_of` has more than one."""
    sign = -1 if tests[0].claim["expect"] == "lower" else 1
    scores = {test: sign * test.result.estimate for test in tests if test.result.estimate is not None}
    if scores:
        best = max(scores.values())
        tests = [test for test, score in scores.items() if best - score <= 1e-9 * max(1, abs(best))]
    return min(tests, key=lambda test: test.arms[0])


def _side(null: float | None, *values: float | None) -> str | None:
    """The side of the null value that every one of the values is strictly on, if there is one."""
    known = [value for value in values if value is not None]
    if null is None or len(known) < len(values):
        return None
    if min(known) > null:
        return "higher"
    return "lower" if max(known) < null else None


def describe(values: list[float]) -> Object:
    mean, middle = (fmean(values), float(median(values))) if values else (None, None)
    return {"n": len(values), "mean": mean, "median": middle}
