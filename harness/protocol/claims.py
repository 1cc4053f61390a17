"""Claims, their families and the frozen rules of the analysis. See docs/format/statistics.md."""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from harness.methods import METHODS, default_method
from harness.methods.record import Method
from harness.protocol.base import FieldError, Spec, added
from harness.protocol.measures import Measure, Path, require_known

CORNERS = ("neither", "a_only", "b_only", "both")
"""The arms of a 2×2 design, in the order that every list of four follows."""


class Analysis(Spec):
    alpha: Annotated[float, Field(gt=0, lt=0.5)] = 0.05
    level: Annotated[float, Field(ge=0.5, le=0.999999)] = 0.95
    missing: Literal["complete_pairs", "lowest_score"] = "complete_pairs"
    """Whether a lost or withdrawn cell is left out, or scores the low end of its measure's range."""


class Family(Spec):
    """Claims whose p-values are adjusted together."""

    procedure: Literal["holm", "bonferroni"] = "holm"


class Factorial(Spec):
    """The four arms of a 2×2 design, and the term that the claim is about."""

    neither: str
    a_only: str
    b_only: str
    both: str
    term: Literal["a", "b", "interaction", "a_minus_b"]


class Assume(Spec):
    """What `harness plan` assumes when it computes power. No result depends on it."""

    effect: float | None = None
    """The true difference; on the log scale, the true ratio."""
    sd: Annotated[float, Field(gt=0)] | None = None
    """Of one unit: a pair's difference, or else a cell's value; on the log scale, of its logarithm."""
    rates: list[Annotated[float, Field(ge=0, le=1)]] | None = None
    """For a binary method: the true rate of the arm, then the baseline; or of the four factorial arms."""


class Claim(Spec):
    """One question about one measure, with the rule that decides it."""

    statement: str = ""
    measure: str
    method: str = "mean"
    """By default `sign_flip` with a baseline, `tost_paired` for equivalence, or `factorial_log_odds`."""
    arm: str | None = None
    best_of: Annotated[list[str], Field(min_length=2)] | None = None
    factorial: Factorial | None = None
    baseline: str | None = None
    expect: Literal["higher", "lower", "different", "equivalent"] | None = None
    against: float | None = None
    margin: Annotated[float, Field(gt=0)] | None = None
    role: Literal["confirmatory", "exploratory"] = "confirmatory"
    family: str | None = None
    scale: Literal["linear", "log"] = "linear"
    cluster: bool = False
    weight: Literal["cluster", "cell"] = added("cluster")
    """With `cluster`, whether every task counts alike, or every cell."""
    group: str | None = added(None)
    """One of the protocol's `groups`. The claim is about its cells alone."""
    assume: Assume | None = None

    @property
    def kind(self) -> Method:
        return METHODS[self.method]

    @property
    def applied(self) -> Method:
        """The method that its units are given to. A task's value is not 0 or 1, so a binary one makes way."""
        return METHODS[self.kind.by_task] if self.cluster and self.kind.by_task else self.kind

    @property
    def clustered(self) -> bool:
        return self.cluster or self.kind.clusters_itself

    @property
    def scaled_margin(self) -> float:
        """An equivalence claim's margin, on the scale that it is tested on."""
        margin = self.margin or math.inf
        return math.log(margin) if self.scale == "log" else margin

    @property
    def arms(self) -> list[str]:
        """Every arm that the claim names."""
        return list(self.named().values())

    @property
    def comparisons(self) -> list[tuple[str, ...]]:
        """The arms of each test that the claim makes: one test, or one for each arm of `best_of`, by name."""
        if self.best_of and self.baseline is not None:
            return [(arm, self.baseline) for arm in sorted(self.best_of)]
        return [tuple(self.arms)]

    def named(self) -> dict[Path, str]:
        """The arms, by the place that names each."""
        places: dict[Path, str | None] = {("arm",): self.arm}
        places |= {("best_of", index): arm for index, arm in enumerate(self.best_of or ())}
        places |= {("factorial", corner): getattr(self.factorial, corner, None) for corner in CORNERS}
        places[("baseline",)] = self.baseline
        return {path: arm for path, arm in places.items() if arm is not None}

    @model_validator(mode="before")
    @classmethod
    def _choose_method(cls, data: Any) -> Any:
        if not isinstance(data, dict) or data.get("method") is not None:
            return data
        if data.get("factorial") is not None:
            return data | {"method": default_method("factorial", "rates")}
        if data.get("baseline") is None:
            return data | {"method": default_method("one arm", "scores")}
        equivalence = data.get("expect") == "equivalent"
        return data | {"method": default_method("paired", "equivalence" if equivalence else "scores")}

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_known(self.method, METHODS, "method", ("method",))
        if [self.arm, self.best_of, self.factorial].count(None) != 2:
            raise FieldError((), "needs exactly one of arm, best_of and factorial")
        for field, message in (*self._design_faults(), *self._rule_faults(), *self._assumption_faults()):
            raise FieldError((field,), message)
        seen = set()
        for path, arm in self.named().items():
            if arm in seen:
                raise FieldError(path, f"names {arm!r} a second time; compare different arms")
            seen.add(arm)
        return self

    def _design_faults(self) -> Iterator[tuple[str, str]]:
        """Where the arms do not suit the method. Each fault is the field to blame, and the remedy."""
        name, method = self.method, self.kind
        two_arms = method.design in ("paired", "independent") and not self.factorial
        takes_factorial = method.design == "factorial" or (method.design == "paired" and not method.binary)
        if method.design == "factorial" and not self.factorial:
            yield "method", f"{name} needs four arms; add factorial"
        if self.factorial and not takes_factorial:
            remedy = "use factorial_log_odds, or a paired method such as sign_flip"
            yield "method", f"{name} cannot test a factorial; {remedy}"
        if two_arms and self.baseline is None:
            yield "method", f"{name} compares two arms; add a baseline"
        if self.factorial and self.baseline is not None:
            yield "baseline", "a factorial names its own arms; remove the baseline"
        if not two_arms and self.baseline is not None:
            yield "baseline", f"{name} takes no baseline; remove it, or use a method such as sign_flip"
        if self.best_of and not (two_arms and method.has_p and self.expect in ("higher", "lower")):
            yield "best_of", "needs a baseline, a method with a p-value, and expect: higher or lower"

    def _rule_faults(self) -> Iterator[tuple[str, str]]:
        """Where the rule that decides the claim does not suit the method."""
        name, method, log = self.method, self.kind, self.scale == "log"
        if method.equivalence != (self.expect == "equivalent"):
            test = name if method.equivalence else default_method("paired", "equivalence")
            yield (
                "expect",
                f"expect: equivalent and the method {test} go together, with a baseline and a margin",
            )
        if method.equivalence and self.margin is None:
            yield "expect", "equivalence needs a margin: add the largest difference that would not matter"
        if not method.equivalence and self.margin is not None:
            yield "margin", "applies only to expect: equivalent; remove it"
        if log and self.margin is not None and self.margin <= 1:
            yield "margin", "is a ratio on the log scale; give one above 1, such as 1.25"
        if method.design != "one arm" and self.against is not None:
            yield "against", "applies only to one arm; remove it"
        if method.design == "one arm" and self.expect is not None and self.against is None:
            yield "expect", "has nothing to compare with; add a baseline arm, or against with a number"
        if log and self.against is not None and self.against <= 0:
            yield "against", "must be above 0 on the log scale"
        if not method.has_p and self.family is not None:
            yield "family", f"{name} has no p-value to adjust; remove the family"
        if log and (method.binary or method.centre != "mean"):
            yield "scale", f"{name} has no log scale; remove it"
        if self.cluster and method.binary and not method.by_task:
            yield (
                "cluster",
                f"{name} needs 0 or 1, which a task's mean is not; use sign_flip with the factorial",
            )
        if self.weight == "cell" and not self.cluster:
            yield "weight", "applies only with cluster: true; add that, or remove it"
        if self.weight == "cell" and not method.by_cell:
            yield "weight", f"{name} weights every task alike; remove it, or use a t method such as welch_t"
        if method.needs_range and (log or self.factorial):
            yield "method", f"{name} takes two arms on the linear scale; use tost_paired"
        if self.cluster and method.clusters_itself:
            yield "cluster", f"{name} clusters already; remove this, or use mean to weight tasks equally"

    def _assumption_faults(self) -> Iterator[tuple[str, str]]:
        assume, arms = self.assume or Assume(), len(self.comparisons[0])
        if self.kind.binary and (assume.effect, assume.sd) != (None, None):
            yield "assume", f"{self.method} is planned from rates; give those in place of effect and sd"
        if not self.kind.binary and assume.rates is not None:
            yield "assume", f"{self.method} is planned from effect and sd; give those in place of rates"
        if assume.rates is not None and len(assume.rates) != arms:
            yield "assume", f"needs {arms} rates: one for each arm compared, with any baseline last"
        if self.scale == "log" and assume.effect is not None and assume.effect <= 0:
            yield "assume", "effect is a ratio on the log scale; give one above 0"


def with_bounded_equivalence(claims: Any, measures: Any) -> Any:
    """Claims as they were written, where each of equivalence that names no method gets the safe one if it can."""
    if not (isinstance(claims, dict) and isinstance(measures, dict)):
        return claims

    def suits(claim: Any) -> bool:
        if not (isinstance(claim, dict) and claim.get("expect") == "equivalent"):
            return False
        measure = measures.get(str(claim.get("measure")))
        is_plain = not (claim.get("method") or claim.get("factorial")) and claim.get("scale") != "log"
        has_range = isinstance(measure, dict) and (measure.get("range") or measure.get("all"))
        return bool(is_plain and has_range and claim.get("weight") != "cell")

    method = {"method": default_method("paired", "bounded equivalence")}
    return {name: claim | method if suits(claim) else claim for name, claim in claims.items()}


def check_claims(
    claims: Mapping[str, Claim],
    families: Mapping[str, Family],
    measures: Mapping[str, Measure],
    arms: Collection[str],
) -> None:
    """Every measure, arm and family that a claim names must exist."""
    for name, claim in claims.items():
        require_known(claim.measure, measures, "measure", ("claims", name, "measure"))
        for path, arm in claim.named().items():
            require_known(arm, arms, "arm", ("claims", name, *path))
        if claim.family is not None:
            require_known(claim.family, families, "family", ("claims", name, "family"))
        limits = measures[claim.measure].limits
        if claim.kind.needs_range and limits is None:
            raise FieldError(
                ("claims", name, "method"), f"{claim.method} needs a range; give {claim.measure} one"
            )
        if claim.kind.binary and limits not in (None, (0, 1)):
            message = f"{claim.method} needs 0 or 1, but {claim.measure} has another range; "
            raise FieldError(("claims", name, "method"), message + "use a measure made with all")
