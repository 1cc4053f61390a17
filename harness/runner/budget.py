"""The study's caps, held across threads and crashes by reserving each call before it is made."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from harness.deposit.disk import ChainedLog
from harness.deposit.spend import CallId, Charge, entry, total
from harness.session.endings import Halt


@dataclass(frozen=True)
class Caps:
    """For the whole study, over every run of it."""

    usd: float | None = None
    tokens: int | None = None

    def passed_by(self, charge: Charge) -> str | None:
        """The flag whose cap this much would pass."""
        if self.usd is not None and (charge.usd or 0) > self.usd:
            return "--max-usd"
        return "--max-tokens" if self.tokens is not None and charge.tokens > self.tokens else None


class Budget:
    def __init__(
        self, journal: ChainedLog, spent: Charge, caps: Caps, tell: Callable[[str], None], *, durable: bool
    ) -> None:
        """`tell` hears why the run is waiting. With `durable`, a reservation reaches the disk before its call."""
        self.spent, self.durable = spent, durable
        self._tell, self._told = tell, ""
        self._journal, self._caps = journal, caps
        self._held: dict[CallId, Charge] = {}
        self._settled = threading.Condition()
        self._interrupted = threading.Event()

    def reserve(self, call: CallId, charge: Charge) -> None:
        """Hold room for a call. If only calls in flight are in the way, wait: they will settle for less."""
        with self._settled:
            while not self._interrupted.is_set():
                if flag := self._caps.passed_by(total((self.spent, charge))):
                    raise Halt(f"the next call could pass {flag}, with {self.spent} spent; raise it")
                if not self._caps.passed_by(total((self.spent, charge, *self._held.values()))):
                    break
                self._settled.wait()
            self.wait(0)
            self._journal.append(entry("reserve", call, charge))
            self._held[call] = charge
        if self.durable:
            self._journal.sync()

    def settle(self, call: CallId, charge: Charge) -> None:
        """This reaches the disk with the next reservation. If power fails first, recovery has it from the event."""
        with self._settled:
            del self._held[call]
            self.spent = total((self.spent, charge))
            self._settled.notify_all()
            self._journal.append(entry("settle", call, charge))

    def wait(self, seconds: float, why: str = "") -> None:
        with self._settled:
            if why not in ("", self._told):
                self._told = why
                self._tell(why)
        if self._interrupted.wait(seconds) if seconds else self._interrupted.is_set():
            raise Halt("the run was interrupted", "interrupted")

    def interrupt(self) -> None:
        """Let no further call begin."""
        with self._settled:
            self._interrupted.set()
            self._settled.notify_all()


@dataclass(frozen=True)
class AttemptBudget:
    """One attempt's wallet."""

    budget: Budget
    cell: str | None
    attempt: int

    def reserve(self, call: int, charge: Charge) -> Charge:
        self.budget.reserve((self.cell, self.attempt, call), charge)
        return charge

    def settle(self, call: int, charge: Charge) -> None:
        self.budget.settle((self.cell, self.attempt, call), charge)

    def wait(self, seconds: float, why: str = "") -> None:
        self.budget.wait(seconds, why)
