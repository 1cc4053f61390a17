"""Every model call of a cell passes through here: reserved, tried, settled and logged."""

import random
import traceback
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from harness.canonical import Json
from harness.clock import awake
from harness.deposit.event_log import EventLog
from harness.deposit.events import ChargeEvent, FaultEvent, PingEvent, UsageEvent
from harness.deposit.spend import Charge
from harness.protocol.worker import NOT_THE_WORKERS, Limits, Profile
from harness.session.costs import ceiling, cost
from harness.session.endings import Ended, Halt
from harness.session.envelope import Envelope
from harness.session.messages import Message, ToolSchema
from harness.session.model import Fault, Model, Reply, Steerable, Usage, Wired

LONGEST_WAIT = 120.0
"""A server that asks for a longer pause stops the run instead."""
PING = Message("user", "Say that you are there.")
"""The small request that tells a server which is down from a request which it cannot serve."""
FIRST_PING_PAUSE = 10.0

_CLEARS = {"rate_limit": 4, "transient": 4, "unreachable": 2}
"""The faults that may clear, with how fast their pauses grow. A wrong address should be told soon."""
_STOPS_THE_RUN = {
    "auth": "the server refused the key, the model or a setting",
    "setup": "the server is not set up for this study",
    "quota": "the account's credit or quota is spent",
    "rate_limit": "the server's rate limit did not clear",
    "unreachable": "the server cannot be reached",
}


class Wallet(Protocol):
    """One attempt's access to the study's budget. `reserve` and `wait` raise `Halt` once the run is stopping."""

    def reserve(self, call: int, charge: Charge) -> Charge:
        """Returns what is held for the call."""

    def settle(self, call: int, charge: Charge) -> None: ...

    def wait(self, seconds: float, why: str = "") -> None:
        """`why`, if given, is for the person who runs the study."""


class FreeWallet:
    """For a cell that calls no real model."""

    def reserve(self, call: int, charge: Charge) -> Charge:
        return charge

    def settle(self, call: int, charge: Charge) -> None:
        pass

    def wait(self, seconds: float, why: str = "") -> None:
        pass


@dataclass(frozen=True)
class Route:
    """A model to call, with the profile that prices it."""

    model: Model
    profile: Profile
    ping: "Route | None" = None
    """The same server with a tiny output cap, for asking whether it is up. Only a served model has one."""
    patience: float = 0
    """How many seconds one call may wait for a server that is down."""


class _Request(NamedTuple):
    messages: Sequence[Message]
    tools: Sequence[ToolSchema]
    size: int
    session: str
    purpose: str
    settings: Json | None
    envelope: Envelope | None


class Meter:
    def __init__(
        self,
        worker: Route,
        limits: Limits,
        wallet: Wallet,
        log: EventLog,
        clock: Callable[[], float] = awake,
        others: Mapping[str, Route] | None = None,
        calls: int = 0,
    ) -> None:
        """`others` has the models for side calls, by purpose. The worker's model takes the rest.

        `calls` is how many the wallet has paid for already.
        """
        self.profile, self.limits = worker.profile, limits
        self._worker, self._others = worker, others or {}
        self._wallet, self._log, self._clock = wallet, log, clock
        self.calls, self.turns, self.tokens = calls, 0, 0
        self.seconds = 0.0

    @property
    def wire(self) -> str | None:
        """The one that the worker's model is called on. A replay has none."""
        return self._worker.model.wire if isinstance(self._worker.model, Wired) else None

    def check_limits(self) -> None:
        for state, used, limit in (
            ("turn_limit", self.turns, self.limits.turns),
            ("token_limit", self.tokens, self.limits.tokens),
            ("time_limit", self.seconds, self.limits.seconds),
        ):
            if used >= limit:
                raise Ended(state, f"the limit is {limit}")

    def complete(
        self,
        messages: Sequence[Message],
        tools: Sequence[ToolSchema],
        size: int,
        *,
        session: str,
        purpose: str,
        settings: Json | None = None,
        envelope: Envelope | None = None,
    ) -> Reply:
        """A reply, after any retries. An overflow is the caller's to handle; other faults end the attempt."""
        request = _Request(messages, tools, size, session, purpose, settings, envelope)
        try:
            reply = self._persist(self._others.get(purpose, self._worker), request)
        except Fault as fault:
            if fault.kind == "overflow":
                raise
            raise _ending(fault, f"for the {purpose}, " if purpose in self._others else "") from None
        self.turns += purpose == "work"
        return reply

    def _persist(self, route: Route, request: _Request) -> Reply:
        """Try until there is a reply. Each kind of fault has its own retries, and an outage uses up none."""
        faults, patience, server_is_up = Counter[str](), route.patience, False
        while True:
            try:
                return self._try(route, request)
            except Fault as fault:
                faults[fault.kind] += 1
                if fault.kind == "layout" and faults["layout"] == 1:
                    continue
                if not _may_clear(fault):
                    raise
                if faults[fault.kind] <= route.profile.retries:
                    self._wallet.wait(_pause(fault, faults[fault.kind]))
                    continue
                if route.ping is None or server_is_up:
                    raise
                # If the server answers at once, this request is what fails, and it gets one last try.
                waited = self._wait_for_server(route.ping, request.session, patience)
                patience, server_is_up = patience - waited, waited == 0
                if waited:
                    faults.clear()

    def _wait_for_server(self, ping: Route, session: str, patience: float) -> float:
        """Returns the seconds that passed until it answered a small request, or stops the run."""
        waited, pause = 0.0, FIRST_PING_PAUSE
        while fault := self._ping(ping, session):
            if waited >= patience:
                raise Halt(f"{ping.profile.label} is down, and the run has waited for it ({fault.detail})")
            pause = min(pause, LONGEST_WAIT, patience - waited)
            self._wallet.wait(pause, f"{ping.profile.label} is down. The run waits, and uses up no attempt.")
            waited, pause = waited + pause, 2 * pause
        return waited

    def _ping(self, route: Route, session: str) -> Fault | None:
        """None if the server is up. Even a refusal shows that."""
        held = self.reserve(ceiling(len(PING.content), route.profile))
        try:
            reply = _call(route.model, [PING], ())
        except Fault as fault:
            charge = held if fault.billable else cost(Usage(), route.profile)
            self.settle(PingEvent(**self.charged(charge), session=session, kind=fault.kind))
            return fault if fault.kind in _CLEARS else None
        charge = cost(reply.usage, route.profile) if reply.usage else held
        self.settle(PingEvent(**self.charged(charge), session=session, kind=None))
        return None

    def _try(self, route: Route, request: _Request) -> Reply:
        held, session = self.reserve(ceiling(request.size, route.profile)), request.session
        began = self._clock()
        try:
            reply = _call(route.model, request.messages, request.tools, request.settings, request.envelope)
        except Fault as fault:
            charge = held if fault.billable else cost(Usage(), route.profile)
            self.settle(
                FaultEvent(**self.charged(charge), session=session, kind=fault.kind, detail=fault.detail)
            )
            raise
        usage, seconds = reply.usage or Usage(), round(self._clock() - began, 3)
        charge, billed = cost(usage, route.profile) if reply.usage else held, None
        if charge.usd is not None and reply.billed is not None and reply.billed > charge.usd:
            charge, billed = Charge(charge.tokens, reply.billed), reply.billed
        if request.purpose not in NOT_THE_WORKERS:
            self.tokens += charge.tokens
            self.seconds += seconds
        event = UsageEvent(
            **self.charged(charge),
            **{name: getattr(usage, name) for name in Usage.__slots__},
            session=session,
            purpose=request.purpose,
            unknown=reply.usage is None,
            stop=reply.stop,
            served=reply.served,
            seconds=seconds,
            billed=billed,
            response=reply.response or None,
        )
        self.settle(event)
        return reply

    def reserve(self, most: Charge) -> Charge:
        """Hold room under the study's caps for one call, which `settle` must follow."""
        self.calls += 1
        self._log.flush()
        return self._wallet.reserve(self.calls, most)

    def charged(self, charge: Charge) -> dict[str, Any]:
        """The fields of an event that settles the call under way at this charge."""
        return {"call": self.calls, "tokens": charge.tokens, "usd": charge.usd}

    def settle(self, event: ChargeEvent) -> None:
        self._wallet.settle(event.call, Charge(event.tokens, event.usd))
        self._log.record(event)


def _call(
    model: Model,
    messages: Sequence[Message],
    tools: Sequence[ToolSchema],
    settings: Json | None = None,
    envelope: Envelope | None = None,
) -> Reply:
    """One try, which can fail only with a `Fault`."""
    try:
        if envelope and isinstance(model, Wired):
            return model.pass_on(messages, tools, envelope)
        if settings and isinstance(model, Steerable):
            return model.complete_with(messages, tools, settings)
        return model.complete(messages, tools)
    except Fault:
        raise
    except Exception as error:
        # Say where, but not what: the message may quote a server, and nothing has taken the key out of it.
        place = traceback.extract_tb(error.__traceback__)[-1]
        detail = f"{type(error).__name__} in {place.name}, line {place.lineno}"
    raise Fault("rejected", detail, billable=True)


def _may_clear(fault: Fault) -> bool:
    return fault.kind in _CLEARS and (fault.retry_after or 0) <= LONGEST_WAIT


def _pause(fault: Fault, failures: int) -> float:
    if fault.retry_after is not None:
        return fault.retry_after
    growth: int = _CLEARS[fault.kind] ** (failures - 1)
    return min(0.5 * growth, 60) + random.uniform(0, 0.5)


def _ending(fault: Fault, whose: str) -> Halt | Ended:
    """What a fault that did not clear comes to: the run stops, or this attempt is lost."""
    if fault.kind in _CLEARS and not _may_clear(fault):
        return Halt(
            f"{whose}the server asks for a pause of {fault.retry_after:,.0f} seconds ({fault.detail})"
        )
    if fault.kind in _STOPS_THE_RUN:
        return Halt(f"{whose}{_STOPS_THE_RUN[fault.kind]} ({fault.detail})")
    return Ended("provider_error", whose + fault.detail)
