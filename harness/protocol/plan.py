"""The plan, which is what a lock binds: the protocol, all wording, the corpus and every cell.

It is stored in one of two layouts. Both are described in docs/format/deposit.md, and only this file knows them.
"""

import re
from collections.abc import Iterable, Mapping
from typing import NotRequired, TypedDict

from harness.canonical import Json, canonical, digest


class InstanceDigests(TypedDict):
    task: str
    prompts_sha256: list[str]
    workspace_sha256: str
    gold_sha256: str
    labels: NotRequired[dict[str, str]]
    history_sha256: NotRequired[str]


class PlannedCell(InstanceDigests):
    id: str
    arm: str
    repetition: int


def planned(arm: str, repetition: int, instance: InstanceDigests) -> PlannedCell:
    return {"id": _cell_id(_stem(arm), repetition), "arm": arm, "repetition": repetition, **instance}


def _stem(arm: str) -> str:
    """An arm's name as the start of a folder's: safe, and distinct even where letter case is not."""
    slug = "-".join(re.findall(r"[a-z0-9]+(?:[._][a-z0-9]+)*", arm.lower()))[:60]
    return slug if slug == arm != "" else f"{slug}-{digest(arm)[:8]}".lstrip("-")


def _cell_id(stem: str, repetition: int) -> str:
    return f"{stem}-r{repetition:02}"


def write_plan(protocol: Json, texts: Json, corpus: Mapping[str, str], cells: Iterable[PlannedCell]) -> Json:
    """`texts` is by arm, and `cells` are in launch order."""
    plan: Json = {"protocol": protocol, "texts": texts, "corpus": corpus}
    if protocol.get("rules", {}).get("lock") != "compact":
        digests = arm_digests(plan)
        return plan | {"cells": [{**cell, "arm_sha256": digests[cell["arm"]]} for cell in cells]}
    numbers: dict[bytes, int] = {}
    instances: list[Json] = []
    rows = []
    for cell in cells:
        instance = {name: value for name, value in cell.items() if name in InstanceDigests.__annotations__}
        number = numbers.setdefault(canonical(instance), len(numbers))
        if number == len(instances):
            instances.append(instance)
        rows.append([cell["arm"], cell["repetition"], number])
    stems = {arm: _stem(arm) for arm in protocol["arms"]}
    return plan | {"texts": _shared(texts), "stems": stems, "instances": instances, "cells": rows}


def _shared(texts: Json) -> Json:
    """Arms with the same texts name the first of them, in alphabetical order, in place of a copy."""
    owners: dict[bytes, str] = {}
    for arm in sorted(texts):
        owners.setdefault(canonical(texts[arm]), arm)
    return {arm: own if (owner := owners[canonical(own)]) == arm else owner for arm, own in texts.items()}


def texts_of(plan: Json) -> Json:
    return {arm: plan["texts"][own] if isinstance(own, str) else own for arm, own in plan["texts"].items()}


def cells_of(plan: Json) -> list[PlannedCell]:
    if "instances" not in plan:
        return list(plan["cells"])
    cells: list[PlannedCell] = []
    for arm, repetition, number in plan["cells"]:
        instance: InstanceDigests = plan["instances"][number]
        name = _cell_id(plan["stems"][arm], repetition)
        cells.append({"id": name, "arm": arm, "repetition": repetition, **instance})
    return cells


def arm_digests(plan: Json) -> dict[str, str]:
    """What binds each event log to its arm's channels and wording."""
    texts = texts_of(plan)
    return {
        name: digest({"arm": arm, "texts": texts[name]}) for name, arm in plan["protocol"]["arms"].items()
    }


def with_protocol(plan: Json, protocol: Json) -> Json:
    """The same plan under a protocol that has the same arms, with whatever follows from it written afresh."""
    return plan | write_plan(protocol, texts_of(plan), plan["corpus"], cells_of(plan))
