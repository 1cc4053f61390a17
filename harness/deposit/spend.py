"""The spend journal: every try of a model call is reserved before it is sent, and settled after."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from harness.canonical import Json
from harness.deposit.events import METERED

CallId = tuple[str | None, int, int]
"""A cell, an attempt at it, and a call within that."""
Caller = tuple[str | None, int]
"""A cell and an attempt at it. For a probe, None and the number of the run."""


class Charge(NamedTuple):
    tokens: int = 0
    usd: float | None = None
    """None without prices."""

    def __str__(self) -> str:
        return f"{self.tokens:,} tokens" + ("" if self.usd is None else f", ${self.usd:,.4f}")


class JournalCall(NamedTuple):
    charge: Charge
    """Its settlement, or else its reservation."""
    settled: bool


Calls = dict[int, JournalCall]
"""One caller's, by number."""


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


def by_caller(journal: Iterable[Json]) -> dict[Caller, Calls]:
    callers: dict[Caller, Calls] = {}
    for line in journal:
        call = JournalCall(Charge(line["tokens"], line["usd"]), settled=line["type"] == "settle")
        callers.setdefault((line["cell"], line["attempt"]), {})[line["call"]] = call
    return callers


def charges(events: Iterable[Json]) -> dict[int, Charge]:
    """What an event log says that each of its calls cost, by number."""
    return {each["call"]: Charge(each["tokens"], each["usd"]) for each in events if each["type"] in METERED}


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
