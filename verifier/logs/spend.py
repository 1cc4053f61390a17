"""Check 9: the spend journal against the caps of the runs. Also what a call may cost, which check 10 asks."""

from dataclasses import dataclass

from verifier.faults import Problem, explain
from verifier.integrity.deposit import OpenDeposit
from verifier.integrity.launches import GRADED, LaunchedAttempt
from verifier.values import NULL, NUMBER, Object, nearly_equal, need

SPEND = "data/spend.jsonl"

_INPUTS = ("input", "cached", "cache_write")
_COUNTS = (*_INPUTS, "output")
_USD = (*NUMBER, NULL)


@dataclass(slots=True)
class Cost:
    tokens: int
    usd: float | None

    def equals(self, other: "Cost") -> bool:
        return self.tokens == other.tokens and nearly_equal(self.usd, other.usd)

    def __str__(self) -> str:
        return f"{self.tokens} tokens" + ("" if self.usd is None else f" and ${self.usd:.9g}")


@dataclass(slots=True)
class JournalCall:
    """One try of a model call."""

    reserved: Cost
    settled: Cost | None = None


_NOTHING = Cost(0, None)

Caller = tuple[str | None, int]  # A cell and its attempt; for a probe, None and the number of the run.
CallsByCaller = dict[Caller, list[JournalCall]]


def read_journal(deposit: OpenDeposit) -> CallsByCaller:
    """Each attempt's calls in order. No reservation may take the study's charges past its run's caps."""
    findings, launches = deposit.findings, deposit.launches
    runs: dict[Caller, Object] = {(None, number): run for number, run in enumerate(launches.runs, 1)}
    attempts: dict[Caller, LaunchedAttempt] = {(each.cell, each.number): each for each in launches.attempts}
    runs.update((caller, attempt.run) for caller, attempt in attempts.items())
    latest_launch = 0  # The furthest line of the launch log that the journal so far has reached.
    journal: CallsByCaller = {}
    tokens, usd = 0, 0.0
    for place, entry in deposit.bag.chain(SPEND, deposit.history.digests[0]):
        if entry.get("type") not in ("reserve", "settle"):
            continue
        try:  # As `findings.guard` does, but quicker: the journal has two lines for every call.
            need(entry, cell=(str, NULL), attempt=int, call=int, tokens=int, usd=_USD)
            caller, cost = (entry["cell"], entry["attempt"]), _cost(entry)
            if caller not in runs:
                raise Problem(f"charges attempt {caller[1]} of cell {caller[0]}, which was never launched")
            released = _enter(journal.setdefault(caller, []), entry, cost)
            tokens += cost.tokens - released.tokens
            usd += (cost.usd or 0) - (released.usd or 0)
            if entry["type"] == "reserve":
                if attempt := attempts.get(caller):
                    latest_launch = max(latest_launch, attempt.launch_line)
                    if attempt.end_line < latest_launch and attempt.state in GRADED and entry["call"] == 1:
                        findings.problem(
                            place, f"pays for {attempt.cell} after a cell that began once it had ended"
                        )
                for name, total in (("max_tokens", tokens), ("max_usd", usd)):
                    cap = runs[caller][name]
                    if cap is not None and total > cap and not nearly_equal(total, cap):
                        findings.problem(place, f"brings the charges to {total:g}, past `{name}` of {cap:g}")
        except Exception as error:
            findings.problem(place, explain(error))
    return journal


def _cost(entry: Object) -> Cost:
    if entry["tokens"] < 0 or (entry["usd"] or 0) < 0:
        raise Problem("the charge is negative")
    return Cost(entry["tokens"], entry["usd"])


def _enter(calls: list[JournalCall], entry: Object, cost: Cost) -> Cost:
    """Record an entry, and return the reservation that it releases."""
    number: int = entry["call"]
    if entry["type"] == "reserve":
        if number != len(calls) + 1:
            raise Problem(f"reserves call {number}, where {len(calls) + 1} is next")
        calls.append(JournalCall(cost))
        return _NOTHING
    if not 1 <= number <= len(calls) or calls[number - 1].settled:
        raise Problem(f"settles call {number}, which has no open reservation")
    calls[number - 1].settled = cost
    return calls[number - 1].reserved


def take_call(event: Object, calls: dict[int, JournalCall]) -> JournalCall:
    """Take out of `calls` the one that an event pays for. It must have been settled at the event's cost."""
    need(event, call=int, tokens=int, usd=_USD)
    cost, call = _cost(event), calls.pop(event["call"], None)
    if not call or not call.settled:
        raise Problem(f"call {event['call']} has no settlement of its own in {SPEND}")
    if not cost.equals(call.settled):
        raise Problem(f"call {event['call']} cost {cost}, but {call.settled} in {SPEND}")
    return call


def cost_of_usage(usage: Object, reserved: Cost, prices: Object | None) -> Cost:
    """What a `usage` event's counts come to at the frozen prices, whatever it says was `billed`."""
    need(usage, input=int, cached=int, cache_write=int, output=int, unknown=bool, purpose=str)
    counts = usage["input"], usage["cached"], usage["cache_write"], usage["output"]
    if min(counts) < 0 or (usage["unknown"] and any(counts)):
        raise Problem("has token counts that are negative, or that stand beside `unknown`")
    if usage["unknown"]:
        return reserved
    if not prices:
        return Cost(sum(counts), None)
    prompt = sum(usage[name] for name in _INPUTS)
    passed = [tier for tier in prices.get("tiers") or () if prompt > tier["above"]]
    rates = max(passed, key=lambda tier: tier["above"], default=prices)
    usd = sum(usage[name] * rates["input" if rates.get(name) is None else name] for name in _COUNTS)
    return Cost(sum(counts), usd / 1e6)
