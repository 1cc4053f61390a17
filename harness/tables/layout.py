"""What the user says of a table."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

from harness.canonical import Json
from harness.errors import BadInput
from harness.tables.values import MARKS
from harness.text import choices

COMBINE: dict[str, Callable[[list[float]], float]] = {
    "all": min,
    "any": max,
    "sum": math.fsum,
    "mean": statistics.fmean,
    "median": statistics.median,
}
WEIGHTS = ("cluster", "cell")
PAIRED_METHODS = ("sign_flip", "paired_t")
INDEPENDENT_METHODS = ("permutation", "welch_t")
_STORED_ONLY_IF_GIVEN = ("other_outcomes", "by", "same", "weight", "method")


@dataclass(frozen=True)
class Layout:
    """Each field is the option of the same name. `arm`, `outcome` and `baseline` are blank until they are known."""

    arm: str
    outcome: str
    baseline: str
    pair: Sequence[str]
    cluster: str | None
    where: Sequence[str]
    combine: str | None
    decimal: str | None
    encoding: str | None
    other_outcomes: Sequence[str] = ()
    by: Sequence[str] = ()
    same: Sequence[str] = ()
    weight: str | None = None
    method: str | None = None

    def __post_init__(self) -> None:
        if self.combine not in (None, *COMBINE):
            raise BadInput(f"--combine is {self.combine!r}; {choices(self.combine, COMBINE)}")
        if self.weight not in (None, *WEIGHTS):
            raise BadInput(f"--weight is {self.weight!r}; {choices(self.weight, WEIGHTS)}")
        if self.decimal not in (None, *MARKS):
            raise BadInput(f"--decimal is {self.decimal!r}; give a point or a comma")
        for condition in self.where:
            if "=" not in condition:
                raise BadInput(f"--where is {condition!r}; write it as COL=VALUE")
        if not all(name.strip() for name in self.columns):
            raise BadInput("a column's name is blank; give the name that the table's header has")

    def check_design(self) -> None:
        """The options that depend on others, which a harness's defaults may supply."""
        if self.combine and not self.pair:
            raise BadInput("--combine needs --pair, whose columns say which rows of an arm make one cell")
        if self.same and not self.pair:
            raise BadInput("--same compares paired rows; add --pair")
        if self.weight == "cell" and not self.cluster:
            raise BadInput("--weight cell needs --cluster; without one, every cell counts alike already")
        design, methods = ("paired", PAIRED_METHODS) if self.pair else ("independent", INDEPENDENT_METHODS)
        if self.method not in (None, *methods):
            raise BadInput(f"--method is {self.method!r}; for {design} arms, choose {' or '.join(methods)}")
        if self.weight == "cell" and self.method == "permutation":
            raise BadInput("--method permutation weights every cluster alike; use welch_t with --weight cell")

    @property
    def outcomes(self) -> list[str]:
        return [self.outcome, *self.other_outcomes] if self.outcome else []

    @property
    def conditions(self) -> list[tuple[str, str]]:
        parts = (condition.partition("=") for condition in self.where)
        return [(name.strip(), value.strip()) for name, _, value in parts]

    @property
    def keys(self) -> list[str]:
        return [*self.pair, *([] if self.cluster is None else [self.cluster]), *self.by, *self.same]

    @property
    def columns(self) -> list[str]:
        arm = [self.arm] if self.arm else []
        return [*arm, *self.outcomes, *self.keys, *(name for name, _ in self.conditions)]

    def as_json(self) -> Json:
        return {
            key: value for key, value in asdict(self).items() if value or key not in _STORED_ONLY_IF_GIVEN
        }
