"""Seeded draws that are the same on every machine and every Python."""

import hashlib
import struct
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")


class Draws:
    """A stream of 32-bit integers: eight from the seed's SHA-256, then eight from each rehash."""

    def __init__(self, *seed: object) -> None:
        self._integers = self._stream(":".join(map(str, seed)).encode(errors="replace"))

    @staticmethod
    def _stream(state: bytes) -> Iterator[int]:
        while True:
            state = hashlib.sha256(state).digest()
            yield from struct.unpack(">8I", state)

    def below(self, bound: int) -> int:
        return next(self._integers) % bound

    def chance(self, probability: float) -> bool:
        return next(self._integers) < probability * 2**32

    def hex(self, digits: int) -> str:
        return "".join(f"{next(self._integers):08x}" for _ in range(0, digits, 8))[:digits]

    def choice(self, items: Sequence[T]) -> T:
        return items[self.below(len(items))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        """Fisher–Yates, from the last item down."""
        order = list(items)
        for i in range(len(order) - 1, 0, -1):
            j = self.below(i + 1)
            order[i], order[j] = order[j], order[i]
        return order


def in_turn(items: Sequence[T], seed: str, repetition: int) -> T:
    """A repetition's item, in a seeded order in which none comes twice before all have come once."""
    return items[_order(len(items), seed)[(repetition - 1) % len(items)]]


@lru_cache(maxsize=16)
def _order(size: int, seed: str) -> list[int]:
    return Draws(seed, "targets").shuffled(range(size))
