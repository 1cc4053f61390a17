"""Recompute each claim's entry of claims.json: families, verdicts, bounds and flags."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from verifier.faults import Fault, Findings, brief
from verifier.integrity.lock import LOCK
from verifier.numbers.compare import Keyed
from verifier.numbers.estimators import FACTORIAL_ARMS, TERMS, at_most, average, estimate, middle
from verifier.numbers.samples import METHODS, Result, Row, run_test
from verifier.values import Object

_COPIED = ("statement", "measure", "method", "baseline", "expect", "against", "margin", "scale", "family")
_EXACT_P = ("sign_flip", "permutation", "risk_difference", "paired_risk_difference")


def tested_arms(claim: Object) -> list[list[str]]:
    """The arms of each test that a claim makes."""
    if claim["factorial"]:
        return [[claim["factorial"][name] for name in FACTORIAL_ARMS]]
    baseline = [] if claim["baseline"] is None else [claim["baseline"]]
    return [[arm, *baseline] for arm in claim["best_of"] or [claim["arm"]]]


def recompute_claims(protocol: Object, rows: dict[str, list[Row]], findings: Findings) -> dict[str, Object]:
    """Every field but `status`, by claim id. One that cannot be recomputed is a problem, and is left out."""
    tests: dict[str, list[Test]] = {}
    for name, claim in protocol["claims"].items():
        with findings.guard(f"{LOCK}: claim {name}"):
            tests[name] = [Test(protocol, claim, arms, rows) for arms in tested_arms(claim)]
    entries = {}
    for name, own in sorted(tests.items()):
        with findings.guard(f"{LOCK}: claim {name}"):
            entries[name] = {"id": name} | _best(own).entry(_family(protocol, name, tests))
    return entries


@dataclass(frozen=True)
class Family:
    procedure: str
    tests: list["Test"]

    def adjusted(self, test: "Test", p: float | None) -> float | None:
        """What `p` becomes when it stands in the place of one test's."""
        if p is None:
            return None
        ps = [p if other is test else other.result.numbers["p"] for other in self.tests]
        adjusted = estimate("adjust", p=[1 if x is None else x for x in ps], procedure=self.procedure)
        return float(adjusted["p"][self.tests.index(test)])


def _family(protocol: Object, name: str, tests: dict[str, list["Test"]]) -> Family:
    if (family := protocol["claims"][name]["family"]) is None:
        return Family("bonferroni", tests[name])
    members = [other for other, claim in protocol["claims"].items() if claim["family"] == family]
    return Family(
        protocol["families"][family]["procedure"], [test for other in members for test in tests[other]]
    )


def _best(tests: list["Test"]) -> "Test":
    sign = -1 if tests[0].claim["expect"] == "lower" else 1
    scores = {test: sign * x for test in tests if (x := test.result.numbers["estimate"]) is not None}
    if scores:
        best = max(scores.values())
        tests = [test for test, score in scores.items() if best - score <= 1e-9 * max(1, abs(best))]
    return min(tests, key=lambda test: test.arms[0])


class Test:
    """One comparison that a claim makes."""

    def __init__(self, protocol: Object, claim: Object, arms: list[str], rows: dict[str, list[Row]]) -> None:
        self.claim, self.arms, self.analysis = claim, arms, protocol["analysis"]
        for value, known in (
            (claim["method"], METHODS),
            (claim["scale"], ("linear", "log")),
            (claim["expect"], (None, "higher", "lower", "different", "equivalent")),
            (self.analysis["missing"], ("complete_pairs", "lowest_score")),
        ):
            if value not in known:
                raise Fault(f"could not be checked: this verifier does not know {brief(value)}")
        self.method = METHODS[claim["method"]]
        self.rows = [rows[arm] for arm in arms]
        measure = protocol["measures"][claim["measure"]]
        unit = self.method.binary or (measure.get("range") is None and measure.get("all") is not None)
        self.range: list[float] | None = [0, 1] if unit else measure.get("range")
        self.fill = self.range[0] if self.range and self.analysis["missing"] == "lowest_score" else None
        self.null = claim["against"] if len(arms) == 1 else int(claim["scale"] == "log")
        self.result = self._run([self.fill] * len(arms))

    def _run(self, fills: list[float | None]) -> Result:
        return run_test(self.claim, self.rows, fills, self.analysis["level"])

    def entry(self, family: Family) -> Object:
        claim, result = self.claim, self.result
        flags = {*self._cell_flags(), *self._design_flags(), *self._test_flags()}
        verdict = self._verdict(result, family)
        bounds = self._bounds() if "missing_cells" in flags and "out_of_range" not in flags else {}
        if "missing_cells" in flags and not bounds:
            flags.add("unbounded")
        if any(self._verdict(bound, family) != verdict for bound in bounds.values()):
            flags.add("flips")
        values = ([cell.value for cell in cells] for cells in result.used)
        return {name: claim[name] for name in _COPIED} | {
            "arm": None if claim["factorial"] else self.arms[0],
            "term": claim["factorial"]["term"] if claim["factorial"] else None,
            "verdict": verdict,
            "flags": sorted(flags),
            **result.numbers,
            "p_adjusted": family.adjusted(self, result.numbers["p"]),
            "reason": result.reason,
            "n": result.n,
            "tests": len(family.tests),
            "arms": Keyed(zip(self.arms, map(describe, values), strict=True)),
            "bounds": {side: bound.numbers["estimate"] for side, bound in bounds.items()} or None,
        }

    def _bounds(self) -> dict[str, Result]:
        if not self.range:
            return {}
        factorial = self.claim["factorial"]
        weights = TERMS[factorial["term"]] if factorial else (1, -1)[: len(self.arms)]
        low, high = self.range
        bounds = {
            side: self._run([arm if c > 0 else baseline if c < 0 else self.fill for c in weights])
            for side, arm, baseline in (("low", low, high), ("high", high, low))
        }
        return {} if any(bound.numbers["estimate"] is None for bound in bounds.values()) else bounds

    def _verdict(self, result: Result, family: Family) -> str | None:
        expect, numbers = self.claim["expect"], result.numbers
        if expect is None:
            return None
        p = family.adjusted(self, numbers["p"])
        significant = p is not None and at_most(p, self.analysis["alpha"])
        if expect == "equivalent":
            margin = self.claim["margin"]
            floor = 1 / margin if self.claim["scale"] == "log" else -margin
            beyond = _side(margin, numbers["low"]) == "higher" or _side(floor, numbers["high"]) == "lower"
            return "equivalent" if significant else "contradicted" if beyond else "inconclusive"
        if self.method.p:
            direction = _side(self.null, numbers["estimate"]) if significant else None
        else:
            direction = _side(self.null, numbers["low"], numbers["high"])
        if direction is None:
            return "inconclusive"
        return "supported" if expect in (direction, "different") else "contradicted"

    def _cell_flags(self) -> Iterator[str]:
        graded = [
            row.grades[self.claim["measure"]] for rows in self.rows for row in rows if row.grades is not None
        ]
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
                    if 5 * sum(cell.value == end for cell in cells) >= 4 * len(cells):
                        yield flag

    def _design_flags(self) -> Iterator[str]:
        if self.method.paired and len({frozenset(row.repetition for row in rows) for rows in self.rows}) > 1:
            yield "unpaired_cells"
        clustered = self.claim["cluster"] or self.claim["method"] == "cluster_mean"
        for cells in self.result.used:
            tasks = len({cell.task for cell in cells})
            if clustered and tasks < 10:
                yield "few_clusters"
            if not clustered and 1 < tasks < len(cells):
                yield "shared_tasks"

    def _test_flags(self) -> Iterator[str]:
        if self.result.monte_carlo:
            yield "monte_carlo"
        p, low, high = (self.result.numbers[name] for name in ("p", "low", "high"))
        comparable = self.claim["method"] in _EXACT_P and None not in (p, low, high)
        if comparable and at_most(p, 1 - self.analysis["level"]) != bool(_side(self.null, low, high)):
            yield "p_interval_disagree"


def _side(null: float | None, *values: float | None) -> str | None:
    """The side of the null value that every one of the values is strictly on, if there is one."""
    known = [value for value in values if value is not None]
    if null is None or len(known) < len(values):
        return None
    return "higher" if min(known) > null else "lower" if max(known) < null else None


def describe(values: list[float]) -> Object:
    mean, median = (average(values), middle(values)) if values else (None, None)
    return {"n": len(values), "mean": mean, "median": median}
