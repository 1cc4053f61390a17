"""Check 4: the planned cells, in either form of the lock, must follow from the protocol."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from verifier.faults import Findings, Problem, Refused, quote
from verifier.integrity.lock import AMENDMENTS, LOCK, PlanHistory
from verifier.integrity.rules import rules_of
from verifier.integrity.trees import MAX_FILE_BYTES, MIB
from verifier.values import NULL, Object, canonical, digest, need

MAX_STEM = 255
_OF_AN_INSTANCE = ("task", "prompts_sha256", "gold_sha256", "labels", "history_sha256")


class PlannedCell(NamedTuple):
    id: str
    arm: str
    repetition: int
    task: str
    arm_sha256: str
    prompts_sha256: list[str]
    gold_sha256: str
    labels: dict[str, str]
    history_sha256: str | None


def read_cells(history: PlanHistory, mode: str, findings: Findings) -> dict[str, PlannedCell]:
    """The cells that this deposit must account for, by id."""
    plan, protocol = history.plans[-1], history.protocol
    need(protocol, name=str, arms=dict, attempts=int, measures=dict, claims=dict, families=dict)
    texts = texts_by_arm(plan)
    digests = {name: digest({"arm": arm, "texts": texts[name]}) for name, arm in protocol["arms"].items()}
    repetitions: dict[str, list[int]] = {arm: [] for arm in digests}
    cells: dict[str, PlannedCell] = {}
    for cell in cell_entries(plan):
        need(cell, id=str, arm=str, repetition=int, task=str, prompts_sha256=list, gold_sha256=str)
        name, arm = cell["id"], cell["arm"]
        if name in cells or arm not in digests:
            raise Problem(f"cell {name} is planned twice, or for an arm that the protocol lacks")
        if _is_compact(plan):
            cell["arm_sha256"] = digests[arm]
        elif cell["arm_sha256"] != digests[arm]:
            findings.problem(LOCK, f"`arm_sha256` of cell {name} is not that of arm {arm}")
        cells[name] = _planned_cell(cell)
        repetitions[arm].append(cell["repetition"])
    for arm, found in repetitions.items():
        if len(set(found)) < len(found):
            findings.problem(LOCK, f"arm {arm} has two cells for one repetition")
        elif mode != "imported":
            count = protocol["arms"][arm].get("repetitions") or protocol["repetitions"]
            if len(found) != count or sorted(found) != list(range(1, count + 1)):
                findings.problem(LOCK, f"arm {arm} does not have one cell for each of {count} repetitions")
    for name in sorted(history.withdrawn - cells.keys()):
        findings.problem(AMENDMENTS, f"withdraws {name}, which is not a planned cell")
    return {name: cell for name, cell in cells.items() if mode != "smoke" or cell.repetition == 1}


def _planned_cell(entry: Object) -> PlannedCell:
    cell: Object = {"labels": {}, "history_sha256": None} | entry
    need(cell, labels=dict, history_sha256=(str, NULL))
    if not all(type(label) is str for label in cell["labels"].values()):
        raise Problem(f"the `labels` of cell {cell['id']} are not all text")
    return PlannedCell._make(cell[field] for field in PlannedCell._fields)


def _is_compact(plan: Object) -> bool:
    return rules_of(plan["protocol"])["lock"] == "compact"


def texts_by_arm(plan: Object) -> Object:
    """Each arm's texts. A compact plan may name, in their place, an arm that has them written out."""
    texts = plan["texts"]
    owners = {arm: own if type(own) is str and _is_compact(plan) else arm for arm, own in texts.items()}
    sizes = {arm: len(canonical(own)) for arm, own in texts.items() if type(own) is dict}
    for arm, owner in owners.items():
        if owner not in sizes:
            raise Problem(f"the `texts` of arm {arm} are not written out, there or in an arm that it names")
    if sum(sizes[owner] for owner in owners.values()) > MAX_FILE_BYTES:
        raise Refused(f"{LOCK}: its `texts`, written out, are past the limit of {MAX_FILE_BYTES // MIB} MiB")
    return {arm: texts[owner] for arm, owner in owners.items()}


def cell_entries(plan: Object) -> Iterable[Object]:
    """The plan's cells as objects. Those of a compact plan have no `arm_sha256`."""
    if not _is_compact(plan):
        return list(plan["cells"])
    need(plan, instances=list, stems=dict)
    return (_expand(cell, plan) for cell in plan["cells"])


def _expand(cell: Any, plan: Object) -> Object:
    if type(cell) is not list or list(map(type, cell)) != [str, int, int]:
        raise Problem(f"the cell {quote(cell)} is not an arm, a repetition and an index")
    arm, repetition, index = cell
    if repetition < 1:
        raise Problem(f"the cell {quote(cell)} names a repetition below 1")
    if not 0 <= index < len(plan["instances"]):
        raise Problem(f"the cell {quote(cell)} names an instance that the plan lacks")
    stem, instance = plan["stems"].get(arm), plan["instances"][index]
    if type(stem) is not str or len(stem) > MAX_STEM:
        raise Problem(f"arm {quote(arm)} needs a stem: text of at most {MAX_STEM} characters")
    need(instance, task=str, prompts_sha256=list, gold_sha256=str)
    shared = {name: instance[name] for name in _OF_AN_INSTANCE if name in instance}
    return shared | {"id": f"{stem}-r{repetition:02}", "arm": arm, "repetition": repetition}
