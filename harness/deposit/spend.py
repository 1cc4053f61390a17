"""The spend journal: every try of a model call is reserved before it is sent, and settled after."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from harness.canonical import Json

CallId = tuple[str | None, int, int]
"""A cell, an attempt at it, and a call within that."""


class Charge(NamedTuple):
    tokens: int = 0
    usd: float | None = None
    """None without prices."""

    def __str__(self) -> str:
        return f"{self.tokens:,} tokens" + ("" if self.usd is None else f", ${self.usd:,.4f}")


def total(charges: Iterable[Charge]) -> Charge:
    tokens, prices = 0, []
    for each, usd in charges:
        tokens += each
        if usd is not None:
            prices.append(usd)
    return Charge(tokens, math.fsum(prices) if prices else None)


def entry(type: str, call: CallId, charge: Charge) -> Json:
    cell, attempt, number = call
    return {"type": type, "cell": cell, "attempt": attempt, "call": number, **charge._asdict()}


def spent(journal: Iterable[Json]) -> Charge:
    """All that a journal has charged. A call that was never settled costs its whole reservation."""
    settled, unsettled = _tally(journal)
    return total((settled, *unsettled.values()))


def open_calls(journal: Iterable[Json]) -> set[CallId]:
    return set(_tally(journal)[1])


def _tally(journal: Iterable[Json]) -> tuple[Charge, dict[CallId, Charge]]:
    settled, unsettled = Charge(), dict[CallId, Charge]()
    for line in journal:
        call, charge = (line["cell"], line["attempt"], line["call"]), Charge(line["tokens"], line["usd"])
        if line["type"] == "reserve":
            unsettled[call] = charge
        else:
            unsettled.pop(call, None)
            settled = total((settled, charge))
    return settled, unsettled
