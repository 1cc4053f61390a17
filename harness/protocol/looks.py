"""Interim looks, at which a run may stop. See docs/format/looks.md."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field

from harness.methods.boundaries import Look
from harness.protocol.base import FieldError, Spec
from harness.protocol.claims import Claim
from harness.protocol.measures import require_known

MOST_LOOKS = 10
LEAST_STEP = 20
"""Looks are at least one part in so many of the study apart."""


class Looks(Spec):
    at: Annotated[int, Field(ge=2, le=MOST_LOOKS)] | list[int]
    """How many looks, evenly spaced; or the repetitions after which they fall."""
    claims: list[str] = []
    """The run stops when these are all settled. By default, the confirmatory claims that make a test."""
    futility: Annotated[float, Field(gt=0, lt=1)] | None = None
    """A claim is also settled if its chance of being decided by the end is below this."""

    @property
    def every(self) -> list[Look]:
        assert isinstance(self.at, list), "a protocol settles its looks"
        return [Look(tuple(self.at), number) for number in range(1, len(self.at) + 1)]

    def settled(self, repetitions: int, claims: Mapping[str, Claim]) -> Self:
        """With its repetitions and its claims written out, as a lock has them."""
        if isinstance(self.at, int):
            at = [-(-repetitions * number // self.at) for number in range(1, self.at + 1)]
        else:
            at = self.at if self.at[-1:] == [repetitions] else [*self.at, repetitions]
        if not 2 <= len(at) <= MOST_LOOKS or any(
            LEAST_STEP * (b - a) < repetitions for a, b in pairwise([0, *at])
        ):
            raise FieldError(
                ("at",),
                f"comes to {at}; give 2 to {MOST_LOOKS} looks that rise to the study's {repetitions} repetitions, "
                f"in steps of at least {-(-repetitions // LEAST_STEP)}",
            )
        tested = [name for name, claim in claims.items() if claim.expect and claim.kind.has_p]
        for index, name in enumerate(self.claims):
            require_known(name, claims, "claim", ("claims", index))
            if name not in tested:
                raise FieldError(
                    ("claims", index), f"is {name}, which needs an `expect` and a method with a p-value"
                )
        named = self.claims or sorted(name for name in tested if claims[name].role == "confirmatory")
        if not named:
            raise FieldError((), "has no claim to stop for; add a confirmatory one that compares two arms")
        return self.model_copy(update={"at": at, "claims": named})
