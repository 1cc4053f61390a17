"""The spend journal: every try of a model call is reserved before it is sent, and settled after."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from harness.canonical import Json


class Charge(NamedTuple):
    tokens: int = 0
    usd: float | None = None
    """None without prices."""

    def __str__(self) -> str:
        return f"{self.tokens:,} tokens" + ("" if self.usd is None else f", ${self.usd:,.4f}")


def total(charges: Iterable[Charge]) -> Charge:
    charges = list(charges)
    prices = [charge.usd for charge in charges if charge.usd is not None]
    return Charge(sum(charge.tokens for charge in charges), math.fsum(prices) if prices else None)


def spent(journal: Iterable[Json]) -> Charge:
    """All that a journal has charged. A call that was never settled costs its whole reservation."""
    unsettled: dict[tuple[object, ...], Charge] = {}
    settled = Charge()
    for entry in journal:
        call, charge = (entry["cell"], entry["attempt"], entry["call"]), Charge(entry["tokens"], entry["usd"])
        if entry["type"] == "reserve":
            unsettled[call] = charge
        else:
            unsettled.pop(call, None)
            settled = total((settled, charge))
    return total((settled, *unsettled.values()))
