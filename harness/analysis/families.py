"""Families of tests, and the adjustment of their p-values."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any

from harness.canonical import Json
from harness.methods.boundaries import Look
from harness.methods.distributions import at_most
from harness.methods.inputs import Probabilities, require
from harness.protocol.claims import Claim, Family


def members(name: str, claims: Mapping[str, Claim]) -> list[str]:
    """The claims that are adjusted together with this one, itself included."""
    family = claims[name].family
    return [name] if family is None else [other for other in claims if claims[other].family == family]


def procedure_of(claim: Claim, families: Mapping[str, Family]) -> str:
    """A claim with no family is a Bonferroni family of its own tests."""
    return "bonferroni" if claim.family is None else families[claim.family].procedure


def _procedure(name: str, value: Any) -> Any:
    require(value in ("holm", "bonferroni"), name, value, "holm or bonferroni")
    return value


def adjust(p: Probabilities, procedure: Annotated[str, _procedure]) -> Json:
    return {"p": adjusted_by(p, procedure, float)}


def adjusted_by(p: Sequence[float], procedure: str, multiplier: Callable[[int], float]) -> list[float]:
    """`multiplier` gives the correction for so many tests."""
    adjusted, highest = [1.0] * len(p), 0.0
    for rank, index in enumerate(sorted(range(len(p)), key=p.__getitem__)):
        highest = max(highest, p[index] * multiplier(len(p) - rank if procedure == "holm" else len(p)))
        adjusted[index] = min(1.0, highest)
    return adjusted


def deciding_step(p: float, others: Sequence[float], procedure: str, alpha: float, look: Look) -> int:
    """What the family divided alpha by, at the step that decided this test."""
    family = [p, *others]
    if procedure != "holm":
        return len(family)
    rejected = [
        at_most(each, alpha) for each in adjusted_by(family, procedure, partial(look.multiplier, alpha=alpha))
    ]
    return len(family) - (sum(not at_most(p, other) for other in others) if rejected[0] else sum(rejected))
