"""The spend journal, held against the caps of the runs, the event logs and the frozen prices."""

from dataclasses import dataclass

from verifier.faults import Fault, Findings
from verifier.integrity.bag import Bag
from verifier.integrity.launches import Attempt, Launches
from verifier.values import NULL, NUMBER, Object, close, need

SPEND = "data/spend.jsonl"

_COUNTS = ("input", "cached", "cache_write", "output")
_USD = (*NUMBER, NULL)

Amount = tuple[int, float | None]


@dataclass(slots=True)
class Call:
    """One try of a model call, in tokens and dollars."""

    reserved: Amount
    settled: Amount | None = None


Journal = dict[tuple[str | None, int], list[Call]]  # By cell and attempt; a tool probe's by None and run.


def read_journal(bag: Bag, lock: str, launches: Launches) -> Journal:
    """Each attempt's calls in order. No reservation may take the study's charges past its run's caps."""
    findings = bag.findings
    runs: dict[tuple[str | None, int], Object] = {(None, n): run for n, run in enumerate(launches.runs, 1)}
    runs.update(((attempt.cell, attempt.number), attempt.run) for attempt in launches.attempts)
    journal: Journal = {}
    tokens, usd = 0, 0.0
    for place, entry in bag.chain(SPEND, lock):
        if entry.get("type") not in ("reserve", "settle"):
            continue
        with findings.guard(place):
            need(entry, cell=(str, NULL), attempt=int, call=int)
            key, amount = (entry["cell"], entry["attempt"]), _amount(entry)
            if key not in runs:
                raise Fault(f"charges attempt {key[1]} of cell {key[0]}, which was never launched")
            released = _enter(journal.setdefault(key, []), entry, amount)
            tokens += amount[0] - released[0]
            usd += (amount[1] or 0) - (released[1] or 0)
            if entry["type"] == "reserve":
                for name, total in (("max_tokens", tokens), ("max_usd", usd)):
                    if (cap := runs[key][name]) is not None and total > cap and not close(total, cap):
                        findings.problem(place, f"brings the charges to {total:g}, past `{name}` of {cap:g}")
    return journal


def _amount(entry: Object) -> Amount:
    need(entry, tokens=int, usd=_USD)
    if entry["tokens"] < 0 or (entry["usd"] or 0) < 0:
        raise Fault("the charge is negative")
    return entry["tokens"], entry["usd"]


def _enter(calls: list[Call], entry: Object, amount: Amount) -> Amount:
    """Record an entry, and return the reservation that it releases."""
    number = entry["call"]
    if entry["type"] == "reserve":
        if number != len(calls) + 1:
            raise Fault(f"reserves call {number}, where {len(calls) + 1} is next")
        calls.append(Call(amount))
        return 0, None
    call: Call | None = calls[number - 1] if 1 <= number <= len(calls) else None
    if not call or call.settled:
        raise Fault(f"settles call {number}, which has no open reservation")
    call.settled = amount
    return call.reserved


class Account:
    """Matches one attempt's `usage` and `fault` events with its calls, one for one."""

    def __init__(self, calls: list[Call], prices: Object | None, judge: Object | None = None) -> None:
        self.open = dict(enumerate(calls, 1))
        self.last = len(calls)
        self.prices = prices
        self.judge = judge

    def is_judges(self, usage: Object) -> bool:
        return self.judge is not None and usage.get("purpose") == "judge"

    def charge(self, event: Object) -> None:
        need(event, call=int)
        amount = _amount(event)
        call = self.open.pop(event["call"], None)
        if not call or not call.settled:
            raise Fault(f"call {event['call']} has no settlement of its own in {SPEND}")
        if not _equal(amount, call.settled):
            raise Fault(f"call {event['call']} cost {_show(amount)}, but {_show(call.settled)} in {SPEND}")
        if event["type"] == "usage" and not _equal(amount, due := self._due(event, call)):
            raise Fault(f"call {event['call']} cost {_show(amount)}, but its usage comes to {_show(due)}")

    def finish(self, attempt: Attempt, place: str, findings: Findings) -> None:
        for number in self.open:
            if not (attempt.state == "interrupted" and number == self.last):
                findings.problem(place, f"call {number} is in {SPEND}, but has no `usage` or `fault` event")

    def _due(self, usage: Object, call: Call) -> Amount:
        need(usage, input=int, cached=int, cache_write=int, output=int, unknown=bool)
        counts = [usage[name] for name in _COUNTS]
        if min(counts) < 0 or (usage["unknown"] and any(counts)):
            raise Fault("has token counts that are negative, or that stand beside `unknown`")
        if usage["unknown"]:
            tokens, usd = call.reserved
        else:
            prices = self.judge.get("prices") if self.judge and self.is_judges(usage) else self.prices
            tokens, usd = sum(counts), _priced(counts, prices) if prices else None
        return tokens, None if usd is None else max(usd, usage.get("billed", 0))


def _priced(counts: list[int], prices: Object) -> float:
    """`counts` are in the order of `_COUNTS`, which has the output last."""
    for tier in sorted(prices.get("tiers", ()), key=lambda tier: tier["above"]):
        if sum(counts[:-1]) > tier["above"]:
            prices = tier
    rates = (prices["input"] if prices.get(name) is None else prices[name] for name in _COUNTS)
    return float(sum(count * rate for count, rate in zip(counts, rates, strict=True)) / 1e6)


def _equal(a: Amount, b: Amount) -> bool:
    return a[0] == b[0] and close(a[1], b[1])


def _show(amount: Amount) -> str:
    return f"{amount[0]} tokens" + ("" if amount[1] is None else f" and ${amount[1]:.9g}")
