"""Which values the ledger plants, and at which stages. See docs/reference/ledger.md."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from harness.draws import Draws

ROWS, PLAIN, CORRECTED, JOINS, HOPS, WAVES = 16, 6, 4, 4, 3, 4


class PlantedRow(NamedTuple):
    number: int
    value: str
    stage: int


class Checksum(NamedTuple):
    subject: str
    values: tuple[str, ...]
    """In the order stated. The last one stands."""
    stages: tuple[int, ...]


class Join(NamedTuple):
    id: str
    chain: tuple[str, ...]
    """The anchor, and then the value at each hop."""
    stages: tuple[int, ...]
    task: int
    """The stage that asks for its end."""


@dataclass(frozen=True)
class Planted:
    rows: list[PlantedRow]
    checksums: list[Checksum]
    joins: list[Join]
    tokens: list[str]
    table: str
    """The name of the table that its rows make up."""


def waves(stages: int) -> range:
    """The stages that ask questions instead of delivering files."""
    return range(stages // WAVES, stages + 1, stages // WAVES)


def plant(seed: str, stages: int) -> Planted:
    """The ledger that is asked about. Its table's name has a stream apart, so the rest is as published."""
    return _ledger(seed, stages, _tokens(seed, "ledger-tokens"), next(_tokens(seed, "ledger-table")))


def look_alikes(seed: str, stages: int, count: int, taken: Iterable[str]) -> list[Planted]:
    """Ledgers made by the same rule, which are never asked about. They repeat no token, and use none that is taken."""
    seen = set(taken)

    def unused() -> Iterator[str]:
        for token in _tokens(seed, "ledger-look-alikes"):
            if token not in seen:
                seen.add(token)
                yield token

    supply = unused()
    return [_ledger(f"{seed}:{number}", stages, supply, next(supply)) for number in range(count)]


def _tokens(*seed: str) -> Iterator[str]:
    draws = Draws(*seed)
    while True:
        yield f"lv-{draws.hex(6)}"


def _ledger(seed: str, stages: int, supply: Iterator[str], table: str) -> Planted:
    """Everything is planted in the first half, so that it must outlast the whole of the second."""
    places = [stage for stage in range(1, stages // 2) if stage not in waves(stages)]
    last, stride = len(places) - 1, (len(places) - 2) // JOINS
    tokens: list[str] = []

    def take(count: int) -> tuple[str, ...]:
        tokens.extend(islice(supply, count))
        return tuple(tokens[-count:])

    rows = [
        PlantedRow(i + 1, value, places[round(last * i / (ROWS - 1))]) for i, value in enumerate(take(ROWS))
    ]
    singles = Draws(seed, "ledger-singles").shuffled(places)[:PLAIN]
    plain = [Checksum(take(1)[0], take(1), (stage,)) for stage in singles]
    joins = [
        Join(f"lt-{j + 1:02}", take(HOPS + 1), tuple(places[j::stride][:HOPS]), places[j + HOPS * stride])
        for j in range(JOINS)
    ]
    corrected = [Checksum(take(1)[0], take(2), (places[c], places[last - c])) for c in range(CORRECTED)]
    return Planted(rows, plain + corrected, joins, tokens, table)
