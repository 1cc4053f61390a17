"""Derived sets: names that the control cells settle for each task, by a frozen rule. See docs/format/measures.md."""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from harness.canonical import canonical
from harness.protocol.base import FieldError, Spec
from harness.protocol.measures import Measure, Where, require_known


class Derived(Spec):
    arm: str
    """The control arm whose cells decide."""
    where: Where
    names: str | None = None
    """A cell gives the values of this field in its events that meet `where`."""
    answered: bool = False
    """A cell gives the facts that the last such event answers correctly."""
    share: Annotated[float, Field(gt=0, le=1)] = 0.5
    """Of a task's graded control cells, the least share that must give a name."""
    demotes: bool = False
    """The facts that it names leave the gold."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.names is None) != self.answered:
            raise FieldError((), "needs exactly one of names: FIELD and answered: true")
        Measure(sum="", where=self.where)
        if any(_sets(self.where)):
            raise FieldError(("where",), "uses among, but control cells have no derived sets; remove it")
        return self

    def in_words(self) -> str:
        """The rule, for a registration or a report."""
        tests = ", ".join(f"{path} = {canonical(test).decode()}" for path, test in self.where.items())
        given = (
            f"the facts that the last event with {tests} answers correctly"
            if self.answered
            else f"each “{self.names}” of the events with {tests}"
        )
        effect = "They are demoted: no measure counts them" if self.demotes else "Measures select by this set"
        return (
            f"For each task, {given}, in at least {self.share * 100:.4g}% of its graded {self.arm} cells. "
            f"{effect} in the main cells."
        )


def check_derived(
    derived: Mapping[str, Derived],
    controls: Collection[str],
    arms: Collection[str],
    measures: Mapping[str, Measure],
) -> None:
    for index, arm in enumerate(controls):
        require_known(arm, arms, "arm", ("controls", index))
    for name, rule in derived.items():
        if rule.arm not in controls:
            raise FieldError(
                ("derived", name, "arm"), f"is {rule.arm}, which is no control; add it to controls"
            )
    for name, measure in measures.items():
        for used in _sets(measure.model_dump()):
            require_known(used, derived, "derived set", ("measures", name))


def _sets(value: Any) -> Iterator[str]:
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from [inner] if key == "among" and isinstance(inner, str) else _sets(inner)
