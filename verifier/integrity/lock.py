"""Checks 3 and 6: the lock, the plan after each amendment, and what an amendment may change."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from verifier.faults import Findings, Problem, Refused, quote
from verifier.integrity.bag import Bag
from verifier.integrity.rules import unknown_rule
from verifier.values import NULL, Object, digest, need, parse_time, parse_versioned, same

LOCK = "data/protocol/lock.json"
AMENDMENTS = "data/protocol/amendments.jsonl"
PROTOCOL = "data/protocol/protocol.json"
MAX_CELLS = 100_000

_MAY_GROW = ("measures", "claims", "families", "groups", "judges")
_MAY_BE_ADDED_WHOLE = ("groups", "judges")
_MAY_CHANGE = ("title", "question", "authors", "licence", "figures", "published", "prior_runs")


def model_of(protocol: Object, arm: str) -> Object | None:
    """The profile of the model that works in an arm. None in an imported study."""
    if protocol["worker"] is None:
        return None
    model: Object = protocol["arms"][arm].get("model") or protocol["worker"]["model"]
    return model


def judges_of(protocol: Object) -> list[str]:
    """The names that the measures give in `of`."""
    return sorted({measure.get("of") for measure in protocol["measures"].values()} - {None})


@dataclass(frozen=True)
class PlanHistory:
    """Index 0 of `plans`, `digests` and `dates` is the lock; index n is the state after amendment n."""

    plans: list[Object]
    digests: list[str]
    dates: list[datetime]
    amendments: list[Object]

    @property
    def protocol(self) -> Object:
        """The protocol in force."""
        protocol: Object = self.plans[-1]["protocol"]
        return protocol

    @property
    def is_rehearsal(self) -> bool:
        models = (model_of(self.protocol, arm) for arm in self.protocol["arms"])
        return any(model is not None and model["provider"] == "reference" for model in models)

    @cached_property
    def withdrawn(self) -> set[str]:
        return self.withdrawn_by(len(self.amendments))

    @cached_property
    def withdrawn_at(self) -> dict[str, int]:
        """For each withdrawn cell, the number of the first amendment that withdraws it."""
        numbered = reversed(list(enumerate(self.amendments, 1)))
        return {cell: number for number, amendment in numbered for cell in amendment["withdraws"]}

    def withdrawn_by(self, count: int) -> set[str]:
        """The cells that the first `count` amendments withdraw."""
        return {cell for amendment in self.amendments[:count] for cell in amendment["withdraws"]}


def read_history(bag: Bag) -> PlanHistory:
    """Check 3. Replay the amendments over the lock. Raises if there is no plan to check anything against."""
    findings = bag.findings
    lock = bag.object(LOCK, parse_versioned)
    need(lock, digest=str, frozen_at=str, plan=dict)
    _check_size(lock["plan"])
    if unknown := unknown_rule(lock["plan"]["protocol"]):
        raise bag.refusal(LOCK, unknown)
    history = PlanHistory([lock["plan"]], [digest(lock["plan"])], [parse_time(lock["frozen_at"])], [])
    if lock["digest"] != history.digests[0]:
        findings.problem(LOCK, "`digest` is not the digest of `plan`: the plan was edited after the freeze")
    if not same(lock["format"], history.protocol.get("format")):
        findings.problem(LOCK, f"its `format` is {lock['format']}, which is not the protocol's")
    for place, amendment in bag.chain(AMENDMENTS, history.digests[0], parse_versioned):
        with findings.guard(place):
            _amend(history, amendment, place, bag)
    with findings.guard(PROTOCOL):
        copy, due = bag.object(PROTOCOL), history.protocol
        for key in sorted(copy.keys() | due.keys()):
            if key not in copy or key not in due or not same(copy[key], due[key]):
                raise Problem(f"`protocol.{key}` differs from the lock and its amendments")
    return history


def _amend(history: PlanHistory, amendment: Object, place: str, bag: Bag) -> None:
    findings = bag.findings
    need(amendment, reason=str, cells_seen=int, changes=list, plan=str)
    need(amendment, at=str, source=(str, NULL), withdraws=list, findings=list)
    if not all(type(cell) is str for cell in amendment["withdraws"]):
        raise Problem("`withdraws` must list cell ids")
    date = parse_time(amendment["at"])
    plan = history.plans[-1]
    for change in amendment["changes"]:
        need(change, path=list)
        plan = _changed(plan, change["path"], change)
    _check_size(plan)
    if unknown := unknown_rule(plan["protocol"]):
        raise bag.refusal(AMENDMENTS, unknown)
    history.digests.append(digest(plan) if amendment["changes"] else history.digests[-1])
    history.plans.append(plan)
    history.dates.append(date)
    history.amendments.append(amendment)
    if amendment["plan"] != history.digests[-1]:
        findings.problem(place, "`plan` is not the digest of the plan after its changes")
    if not all(same(amendment["format"], each["protocol"].get("format")) for each in history.plans[-2:]):
        findings.problem(place, "its `format` is not the protocol's, before and after its changes")


def _changed(node: Any, path: list[Any], change: Object) -> Object:
    """A copy of `node` with one change made. Whatever the change leaves alone is shared."""
    if not path or type(node) is not dict or type(path[0]) is not str:
        raise Problem(f"the path {quote(change['path'])} names no key of the plan")
    key, copy = path[0], dict(node)
    if path[1:]:
        copy[key] = _changed(node.get(key), path[1:], change)
    elif (key in node) != ("before" in change) or not same(node.get(key), change.get("before")):
        raise Problem(f"`before` is not the value that stood at `{'.'.join(change['path'])}`")
    elif "after" in change:
        copy[key] = change["after"]
    else:
        copy.pop(key, None)
    return copy


def _check_size(plan: Object) -> None:
    need(plan, protocol=dict, texts=dict, corpus=dict, cells=list)
    if len(plan["cells"]) > MAX_CELLS:
        raise Refused(f"{LOCK}: plans more than the limit of {MAX_CELLS:,} cells")


def check_late_changes(history: PlanHistory, blind: int, findings: Findings) -> None:
    """Check 6. Once a cell has been seen, an amendment may add to the analysis but not alter it."""
    registered = history.plans[blind]["protocol"]
    findings.add(LOCK, _left_open(registered))
    for number, amendment in enumerate(history.amendments[blind:], blind + 1):
        for change in amendment["changes"]:
            match change["path"]:
                case ["protocol", field, *_] if field in _MAY_CHANGE:
                    continue
                case ["protocol", field] if field in _MAY_BE_ADDED_WHOLE and "before" not in change:
                    continue
                case ["protocol", field, _] if field in _MAY_GROW and "before" not in change:
                    if field != "claims" or change["after"].get("family") not in registered["families"]:
                        continue
                    problem = "adds a claim to a registered family"
                case _:
                    problem = "changes the registered plan"
            path = ".".join(change["path"])
            findings.problem(f"{AMENDMENTS}: line {number}", f"is not blind, yet {problem} at `{path}`")


def _left_open(registered: Object) -> Iterator[str]:
    """A group, a judge or a claim that the registered analysis names, but leaves for a late amendment to define."""
    for name, claim in registered["claims"].items():
        if claim.get("group") not in (None, *(registered.get("groups") or ())):
            yield f"claim {name} is about the group {quote(claim['group'])}, which the registered plan lacks"
    for judge in judges_of(registered):
        if judge not in ("judge", *(registered.get("judges") or ())):
            yield f"a measure is `of` the judge {quote(judge)}, which the registered plan lacks"
    for name in (registered.get("looks") or {}).get("claims", ()):
        if name not in registered["claims"]:
            yield f"`looks.claims` names {quote(name)}, which the registered plan lacks"
