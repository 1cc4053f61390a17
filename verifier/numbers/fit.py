"""Whether a claim's method fits the rest of it, by "A claim" in docs/format/statistics.md.

A method that does not fit would still give numbers, which would not mean what the claim says.
"""

from verifier.faults import Problem, quote
from verifier.numbers.methods import METHODS
from verifier.values import Object

_ARMS_OF_DESIGN = {"one arm": 1, "independent": 2, "paired": 2, "factorial": 4}


def check_method_fits(protocol: Object, claim: Object, arms: int) -> None:
    """`arms` is the number of arms in each of the claim's tests."""
    _check_values_are_known(claim, protocol["analysis"])
    name, method = claim["method"], METHODS[claim["method"]]
    takes_a_term = method.design == "paired" and not method.binary and not method.bounded
    if arms != _ARMS_OF_DESIGN[method.design] and not (claim["factorial"] and takes_a_term):
        raise Problem(f"the method {name} does not test {arms} arms")
    if claim["scale"] == "log" and (method.binary or method.bounded):
        raise Problem(f"the method {name} takes no log scale")
    if method.bounded and not range_of(protocol, claim):
        raise Problem(f"the method {name} needs a measure with a `range`")
    if method.equivalence != (claim["expect"] == "equivalent"):
        raise Problem(f"the method {name} does not go with `expect` {quote(claim['expect'])}")
    if claim["cluster"] and (method.clustered or (method.binary and not method.with_cluster)):
        raise Problem(f"the method {name} takes no `cluster`")
    if claim.get("weight") is not None and not claim["cluster"]:
        raise Problem("`weight` needs `cluster`")
    if claim.get("weight") == "cell" and not method.weighs_cells:
        raise Problem(f"the method {name} takes no `weight: cell`")


def range_of(protocol: Object, claim: Object) -> list[float] | None:
    measure = protocol["measures"][claim["measure"]]
    stated: list[float] | None = measure.get("range")
    if METHODS[claim["method"]].binary or (stated is None and measure.get("all") is not None):
        return [0, 1]
    return stated


def _check_values_are_known(claim: Object, analysis: Object) -> None:
    for value, known in (
        (claim["method"], METHODS),
        (claim["scale"], ("linear", "log")),
        (claim["expect"], (None, "higher", "lower", "different", "equivalent")),
        (claim.get("weight"), (None, "cluster", "cell")),
        (analysis["missing"], ("complete_pairs", "lowest_score")),
    ):
        if value not in known:
            raise Problem(f"could not be checked: this verifier does not know {quote(value)}")
    if not 0 < analysis["level"] < 1:
        raise Problem("could not be checked: `analysis.level` must lie between 0 and 1")
