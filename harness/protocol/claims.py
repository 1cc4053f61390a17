"""Claims, their families and the frozen rules of the analysis. See docs/statistics.md."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from harness.protocol.base import FieldError, Spec
from harness.protocol.measures import Measure, Path, require_known


class Method(NamedTuple):
    design: Literal["one arm", "paired", "independent", "factorial"]
    binary: bool = False
    has_p: bool = True


METHODS = {
    "mean": Method("one arm", has_p=False),
    "median": Method("one arm", has_p=False),
    "wilson": Method("one arm", binary=True, has_p=False),
    "cluster_mean": Method("one arm", has_p=False),
    "sign_flip": Method("paired"),
    "paired_t": Method("paired"),
    "paired_normal": Method("paired", has_p=False),
    "paired_risk_difference": Method("paired", binary=True),
    "tost_paired": Method("paired"),
    "permutation": Method("independent"),
    "welch_t": Method("independent"),
    "risk_difference": Method("independent", binary=True),
    "factorial_log_odds": Method("factorial", binary=True),
}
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
    assume: Assume | None = None

    @property
    def kind(self) -> Method:
        return METHODS[self.method]

    @property
    def clustered(self) -> bool:
        return self.cluster or self.method == "cluster_mean"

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
            return data | {"method": "factorial_log_odds"}
        if data.get("baseline") is None:
            return data | {"method": "mean"}
        return data | {"method": "tost_paired" if data.get("expect") == "equivalent" else "sign_flip"}

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_known(self.method, METHODS, "method", ("method",))
        if [self.arm, self.best_of, self.factorial].count(None) != 2:
            raise FieldError((), "needs exactly one of arm, best_of and factorial")
        for broken, field, message in self._rules():
            if broken:
                raise FieldError((field,), message)
        seen = set()
        for path, arm in self.named().items():
            if arm in seen:
                raise FieldError(path, f"names {arm!r} a second time; compare different arms")
            seen.add(arm)
        return self

    def _rules(self) -> list[tuple[bool, str, str]]:
        """Whether each rule is broken, the field to blame, and the remedy."""
        method, (design, binary, has_p) = self.method, self.kind
        contrast = design in ("paired", "independent") and not self.factorial
        single, crossable = design == "one arm", design == "factorial" or (design == "paired" and not binary)
        tost, log, assume = method == "tost_paired", self.scale == "log", self.assume or Assume()
        rates = len(self.comparisons[0])
        # fmt: off
        return [
            (design == "factorial" and not self.factorial, "method", f"{method} needs four arms; add factorial"),
            (bool(self.factorial) and not crossable, "method",
             f"{method} cannot test a factorial; use factorial_log_odds, or a paired method such as sign_flip"),
            (contrast and self.baseline is None, "method", f"{method} compares two arms; add a baseline"),
            (not contrast and self.baseline is not None, "baseline",
             "a factorial names its own arms; remove the baseline" if self.factorial
             else f"{method} takes no baseline; remove it, or use a method such as sign_flip"),
            (bool(self.best_of) and not (contrast and has_p and self.expect in ("higher", "lower")),
             "best_of", "needs a baseline, a method with a p-value, and expect: higher or lower"),
            (tost != (self.expect == "equivalent"), "expect",
             "expect: equivalent and the method tost_paired go together, with a baseline and a margin"),
            (tost and self.margin is None, "expect",
             "equivalence needs a margin: add the largest difference that would not matter"),
            (not tost and self.margin is not None, "margin", "applies only to expect: equivalent; remove it"),
            (log and self.margin is not None and self.margin <= 1, "margin",
             "is a ratio on the log scale; give one above 1, such as 1.25"),
            (not single and self.against is not None, "against", "applies only to one arm; remove it"),
            (single and self.expect is not None and self.against is None, "expect",
             "has nothing to compare with; add a baseline arm, or against with a number"),
            (log and self.against is not None and self.against <= 0, "against",
             "must be above 0 on the log scale"),
            (not has_p and self.family is not None, "family",
             f"{method} has no p-value to adjust; remove the family"),
            (log and (binary or method == "median"), "scale", f"{method} has no log scale; remove it"),
            (self.cluster and binary, "cluster",
             f"{method} needs 0 or 1, which a task's mean is not; use paired_t, welch_t or mean"),
            (self.cluster and method == "cluster_mean", "cluster",
             "cluster_mean clusters already; remove this, or use mean to weight tasks equally"),
            (binary and (assume.effect, assume.sd) != (None, None), "assume",
             f"{method} is planned from rates; give those in place of effect and sd"),
            (not binary and assume.rates is not None, "assume",
             f"{method} is planned from effect and sd; give those in place of rates"),
            (assume.rates is not None and len(assume.rates) != rates, "assume",
             f"needs {rates} rates: one for each arm compared, with any baseline last"),
            (log and assume.effect is not None and assume.effect <= 0, "assume",
             "effect is a ratio on the log scale; give one above 0"),
        ]
        # fmt: on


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
        if claim.kind.binary and limits not in (None, (0, 1)):
            message = f"{claim.method} needs 0 or 1, but {claim.measure} has another range; "
            raise FieldError(("claims", name, "method"), message + "use a measure made with all")
