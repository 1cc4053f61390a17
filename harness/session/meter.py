"""Every model call of a cell passes through here: reserved, tried, settled and logged."""

import random
import time
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import tenacity

from harness.deposit.events import EventLog
from harness.deposit.spend import Charge
from harness.protocol.worker import JUDGE, Limits, Profile
from harness.session.endings import Ended, Halt
from harness.session.messages import Message, ToolSchema
from harness.session.model import Fault, Model, Reply, Usage

TEMPLATE_TOKENS = 2048
"""Allowed for what a server adds to a request: its chat template, and its instructions on tools."""
LONGEST_WAIT = 120.0
"""A server that asks for a longer pause stops the run instead."""

_CLEARS = {"rate_limit": 4, "transient": 4, "unreachable": 2}
"""How fast each kind's pauses grow. A wrong address should be told soon; an outage should be outlasted."""
_REMEDIES = {
    "auth": "the server refused the key, the model's name or the address",
    "quota": "the account's credit or quota is spent",
    "rate_limit": "the server's rate limit did not clear",
    "unreachable": "the server cannot be reached",
}


class Wallet(Protocol):
    """One attempt's access to the study's budget. Each method raises `Halt` once the run is stopping."""

    def reserve(self, call: int, charge: Charge) -> None: ...

    def settle(self, call: int, charge: Charge) -> None:
        """Never halts: what was spent is always recorded."""

    def wait(self, seconds: float) -> None: ...


class Route(NamedTuple):
    """A model to call, with the profile that prices it."""

    model: Model
    profile: Profile


def cost(usage: Usage, profile: Profile) -> Charge:
    if (prices := profile.prices) is None:
        return Charge(usage.tokens)
    cached, written = (prices.input if p is None else p for p in (prices.cached, prices.cache_write))
    micro = usage.input * prices.input + usage.cached * cached + usage.cache_write * written
    return Charge(usage.tokens, (micro + usage.output * prices.output) / 1e6)


def ceiling(request_bytes: int, profile: Profile) -> Charge:
    """The most that a request can cost: a token for each byte, and a full reply."""
    return dearest(request_bytes + TEMPLATE_TOKENS, profile.max_output, profile)


def dearest(tokens: int, output: int, profile: Profile) -> Charge:
    """The cost of so much input and output, at whichever input price is highest."""
    ways = Usage(tokens, 0, 0, output), Usage(0, tokens, 0, output), Usage(0, 0, tokens, output)
    return max((cost(usage, profile) for usage in ways), key=lambda charge: charge.usd or 0)


class Meter:
    def __init__(
        self,
        model: Model,
        profile: Profile,
        limits: Limits,
        wallet: Wallet,
        log: EventLog,
        clock: Callable[[], float] = time.monotonic,
        judge: Route | None = None,
    ) -> None:
        """Without a `judge`, the worker's model takes the judge's calls. They never count against `limits`."""
        self.model, self.profile, self.limits, self._judge = model, profile, limits, judge
        self._wallet, self._log, self._clock = wallet, log, clock
        self._calls = self.turns = self.tokens = 0
        self.seconds = 0.0
        self._faults = Counter[str]()
        """Of the call under way. Each kind has its own retries, so that rate limits never cost an attempt."""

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
    ) -> Reply:
        """A reply, after any retries. An overflow is the caller's to handle; other faults end the attempt."""
        self._faults.clear()
        judge = self._judge if purpose == JUDGE else None
        route, whose = judge or Route(self.model, self.profile), "for the judge, " if judge else ""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_clear),
            stop=lambda _: max(self._faults.values()) > route.profile.retries,
            wait=self._pause,
            sleep=self._wallet.wait,
            reraise=True,
        )
        try:
            reply = retrying(
                self._try, route, messages, tools, ceiling(size, route.profile), session, purpose
            )
        except Fault as fault:
            if fault.kind == "overflow":
                raise
            if fault.kind in _CLEARS and not _may_clear(fault):
                raise Halt(
                    f"{whose}the server asks for a pause of {fault.retry_after:,.0f} seconds ({fault.detail})"
                ) from None
            if fault.kind in _REMEDIES:
                raise Halt(f"{whose}{_REMEDIES[fault.kind]} ({fault.detail})") from None
            raise Ended("provider_error", whose + fault.detail) from None
        self.turns += purpose == "work"
        return reply

    def _try(
        self,
        route: Route,
        messages: Sequence[Message],
        tools: Sequence[ToolSchema],
        most: Charge,
        session: str,
        purpose: str,
    ) -> Reply:
        self.reserve(most)
        began = self._clock()
        try:
            reply = route.model.complete(messages, tools)
        except Exception as error:
            fault = error if isinstance(error, Fault) else _unforeseen(error)
            charge = most if fault.billable else cost(Usage(), route.profile)
            self.settle("fault", charge, session=session, kind=fault.kind, detail=fault.detail)
            self._faults[fault.kind] += 1
            raise fault from None
        usage, seconds = reply.usage or Usage(), round(self._clock() - began, 3)
        charge = cost(usage, route.profile) if reply.usage else most
        if purpose != JUDGE:
            self.tokens += charge.tokens
            self.seconds += seconds
        self.settle(
            "usage",
            charge,
            **{name: getattr(usage, name) for name in Usage.__slots__},
            session=session,
            purpose=purpose,
            unknown=reply.usage is None,
            stop=reply.stop,
            served=reply.served,
            seconds=seconds,
        )
        return reply

    def _pause(self, state: tenacity.RetryCallState) -> float:
        fault = state.outcome and state.outcome.exception()
        assert isinstance(fault, Fault)
        if fault.retry_after is not None:
            return fault.retry_after
        growth: int = _CLEARS[fault.kind] ** (self._faults[fault.kind] - 1)
        return min(0.5 * growth, 60) + random.uniform(0, 0.5)

    def reserve(self, most: Charge) -> None:
        """Hold room under the study's caps for one call, which `settle` must follow."""
        self._calls += 1
        self._log.flush()
        self._wallet.reserve(self._calls, most)

    def settle(self, type: str, charge: Charge, /, **fields: Any) -> None:
        self._wallet.settle(self._calls, charge)
        self._log.emit(type, call=self._calls, tokens=charge.tokens, usd=charge.usd, **fields)


def _unforeseen(error: Exception) -> Fault:
    """Says where, but not what: the message may quote a server, and nothing has taken the key out of it."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return Fault("rejected", f"{type(error).__name__} in {place.name}, line {place.lineno}", billable=True)


def _may_clear(error: BaseException) -> bool:
    return isinstance(error, Fault) and error.kind in _CLEARS and (error.retry_after or 0) <= LONGEST_WAIT
