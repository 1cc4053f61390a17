"""Reasons for a refusal, one line for each kind of fault however often it occurs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

Faults = Iterable[tuple[str, str]]
"""Pairs of what is wrong and where."""

EXAMPLES = 3


def grouped(faults: Faults) -> list[str]:
    places = defaultdict(list)
    for fault, place in faults:
        places[fault].append(place)
    return [f"{fault}: {some(found)}" for fault, found in places.items()]


def some(places: Sequence[str]) -> str:
    more = len(places) - EXAMPLES
    return ", ".join(places[:EXAMPLES]) + (f" and {more:,} more" if more > 0 else "")
