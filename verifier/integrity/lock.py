"""The lock, its amendments, and what their history makes of each claim."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from verifier.faults import Fault, Findings, Refused, brief
from verifier.integrity.bag import Bag
from verifier.values import NULL, Object, digest, moment, need, parse_versioned, same

LOCK = "data/protocol/lock.json"
AMENDMENTS = "data/protocol/amendments.jsonl"
PROTOCOL = "data/protocol/protocol.json"
MAX_CELLS = 100_000

_MAY_GROW = ("measures", "claims", "families")
_MAY_CHANGE = ("title", "question", "figures", "published", "prior_runs")


def expanded(plan: Object) -> Object:
    """A compact plan in the form that lists everything for each cell."""
    if plan["protocol"].get("rules", {}).get("lock", "by_cell") == "by_cell":
        return plan
    need(plan, instances=list, stems=dict)
    texts = {arm: plan["texts"][own] if type(own) is str else own for arm, own in plan["texts"].items()}
    arms = {
        name: digest({"arm": arm, "texts": texts[name]}) for name, arm in plan["protocol"]["arms"].items()
    }
    cells = []
    for arm, repetition, index in plan["cells"]:
        if type(index) is not int or not 0 <= index < len(plan["instances"]):
            raise Fault(f"a cell of arm {arm} names instance {brief(index)}, which the plan lacks")
        place = {"id": f"{plan['stems'][arm]}-r{repetition:02}", "arm": arm, "repetition": repetition}
        cells.append(plan["instances"][index] | place | {"arm_sha256": arms[arm]})
    return plan | {"texts": texts, "cells": cells}


@dataclass(frozen=True)
class History:
    """Index 0 of `plans`, `digests` and `dates` is the lock; index n is the state after amendment n."""

    plans: list[Object]
    digests: list[str]
    dates: list[datetime]
    amendments: list[Object]

    @cached_property
    def plan(self) -> Object:
        """The plan in force, with every cell written out."""
        return expanded(self.plans[-1])

    @property
    def protocol(self) -> Object:
        """The protocol in force."""
        protocol: Object = self.plans[-1]["protocol"]
        return protocol

    @property
    def withdrawn(self) -> set[str]:
        return {cell for amendment in self.amendments for cell in amendment["withdraws"]}

    def blind(self, before_launch: int) -> int:
        """How many amendments are blind, given how many were counted before the first launch."""
        early = self.amendments[:before_launch]
        return next((n for n, amendment in enumerate(early) if amendment["cells_seen"]), len(early))


def read_history(bag: Bag, data: bytes) -> History:
    """Replay the amendments over the lock. Raises if there is no plan to check anything against."""
    findings = bag.findings
    lock = bag.decode(LOCK, parse_versioned, data)
    need(lock, digest=str, frozen_at=str, plan=dict)
    _check_size(lock["plan"])
    history = History([lock["plan"]], [digest(lock["plan"])], [moment(lock["frozen_at"])], [])
    if lock["digest"] != history.digests[0]:
        findings.problem(LOCK, "`digest` is not the digest of `plan`: the plan was edited after the freeze")
    with findings.guard(AMENDMENTS):
        for place, amendment in bag.chain(AMENDMENTS, history.digests[0], parse_versioned):
            with findings.guard(place):
                _amend(history, amendment, place, findings)
    with findings.guard(PROTOCOL):
        if where := _difference(bag.object(PROTOCOL), history.protocol, "protocol"):
            raise Fault(f"`{where}` differs from the lock and its amendments")
    return history


def _amend(history: History, amendment: Object, place: str, findings: Findings) -> None:
    need(amendment, reason=str, cells_seen=int, changes=list, plan=str)
    need(amendment, at=str, source=(str, NULL), withdraws=list, findings=list)
    if not all(type(cell) is str for cell in amendment["withdraws"]):
        raise Fault("`withdraws` must list cell ids")
    date = moment(amendment["at"])
    plan = history.plans[-1]
    for change in amendment["changes"]:
        need(change, path=list)
        plan = _changed(plan, change["path"], change)
    _check_size(plan)
    history.digests.append(digest(plan) if amendment["changes"] else history.digests[-1])
    history.plans.append(plan)
    history.dates.append(date)
    history.amendments.append(amendment)
    if amendment["plan"] != history.digests[-1]:
        findings.problem(place, "`plan` is not the digest of the plan after its changes")


def _changed(node: Any, path: list[Any], change: Object) -> Object:
    """A copy of `node` with one change made. Whatever the change leaves alone is shared."""
    if not path or type(node) is not dict or type(path[0]) is not str:
        raise Fault(f"the path {brief(change['path'])} names no key of the plan")
    key, copy = path[0], dict(node)
    if path[1:]:
        copy[key] = _changed(node.get(key), path[1:], change)
    elif (key in node) != ("before" in change) or not same(node.get(key), change.get("before")):
        raise Fault(f"`before` is not the value that stood at `{'.'.join(change['path'])}`")
    elif "after" in change:
        copy[key] = change["after"]
    else:
        copy.pop(key, None)
    return copy


def _check_size(plan: Object) -> None:
    need(plan, protocol=dict, texts=dict, corpus=dict, cells=list)
    if len(plan["cells"]) > MAX_CELLS:
        raise Refused(f"{LOCK}: plans more than the limit of {MAX_CELLS:,} cells")


def _difference(a: Any, b: Any, path: str) -> str | None:
    """The path of the first place where two values differ."""
    if not (type(a) is dict and type(b) is dict):
        return None if same(a, b) else path
    for key in sorted(a.keys() | b.keys()):
        if (
            where := _difference(a[key], b[key], f"{path}.{key}")
            if key in a and key in b
            else f"{path}.{key}"
        ):
            return where
    return None


def planned_cells(history: History, mode: str, findings: Findings) -> dict[str, Object]:
    """The cells that this deposit must account for, after checking that they follow from the protocol."""
    plan, protocol = history.plan, history.protocol
    need(protocol, name=str, arms=dict, attempts=int, measures=dict, claims=dict, families=dict)
    arms = {
        name: digest({"arm": arm, "texts": plan["texts"][name]}) for name, arm in protocol["arms"].items()
    }
    repetitions: dict[str, list[int]] = {name: [] for name in arms}
    cells: dict[str, Object] = {}
    for cell in plan["cells"]:
        need(cell, id=str, arm=str, repetition=int, task=str)
        need(cell, arm_sha256=str, prompts_sha256=list, gold_sha256=str)
        if cell["id"] in cells or cell["arm"] not in arms:
            raise Fault(f"cell {cell['id']} is planned twice, or for an arm that the protocol lacks")
        if cell["arm_sha256"] != arms[cell["arm"]]:
            findings.problem(LOCK, f"`arm_sha256` of cell {cell['id']} is not that of arm {cell['arm']}")
        cells[cell["id"]] = cell
        repetitions[cell["arm"]].append(cell["repetition"])
    for name, found in repetitions.items():
        if len(set(found)) < len(found):
            findings.problem(LOCK, f"arm {name} has two cells for one repetition")
        elif mode != "imported":
            count = protocol["arms"][name].get("repetitions") or protocol["repetitions"]
            if len(found) != count or sorted(found) != list(range(1, count + 1)):
                findings.problem(LOCK, f"arm {name} does not have one cell for each of {count} repetitions")
    for name in sorted(history.withdrawn - cells.keys()):
        findings.problem(AMENDMENTS, f"withdraws {name}, which is not a planned cell")
    return {name: cell for name, cell in cells.items() if mode != "smoke" or cell["repetition"] == 1}


def check_late_changes(history: History, blind: int, findings: Findings) -> None:
    """Once a cell has been seen, an amendment may add to the analysis but not alter it."""
    registered_families = history.plans[blind]["protocol"]["families"]
    for number, amendment in enumerate(history.amendments[blind:], blind + 1):
        for change in amendment["changes"]:
            match change["path"]:
                case ["protocol", field, *_] if field in _MAY_CHANGE:
                    continue
                case ["protocol", field, _] if field in _MAY_GROW and "before" not in change:
                    if field != "claims" or change["after"].get("family") not in registered_families:
                        continue
                    fault = "adds a claim to a registered family"
                case _:
                    fault = "changes the registered plan"
            path = ".".join(change["path"])
            findings.problem(f"{AMENDMENTS}: line {number}", f"is not blind, yet {fault} at `{path}`")
