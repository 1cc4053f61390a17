"""A claim whose measure names gold that no cell has would come out null, after the money is spent."""

from collections.abc import Iterator
from typing import Any

from harness.errors import BadInput
from harness.runner.study import Study
from harness.text import choices


def check_answerable(study: Study) -> None:
    """Refuse a claim that reads a group of facts, or a gold var, which no task instance has."""
    protocol, wanted = study.protocol, dict[tuple[str, str], str]()
    pending = [claim.measure for claim in protocol.claims.values()]
    while pending:
        measure = protocol.measures[name := pending.pop()]
        pending += measure.needs
        wanted |= {
            ("group", group): name
            for group in (measure.match, measure.find, measure.record, measure.carriage)
            if group is not None
        }
        wanted |= {("var", var): name for var in _gold_vars(measure.model_dump())}
    known: set[tuple[str, str]] = set()
    for cell in study.cells():
        if wanted.keys() <= known:
            return
        gold = study.instance(cell["arm"], cell["repetition"]).gold
        known |= {("group", fact.get("group")) for fact in (gold.get("facts") or {}).values()}
        known |= {("var", var) for var in gold.get("vars") or {}}
    for kind, name in sorted(wanted.keys() - known):
        remedy = choices(name, (str(other) for sort, other in known if sort == kind))
        raise BadInput(
            f"measures.{wanted[kind, name]} reads the {kind} {name}, which no cell's gold has; {remedy}"
        )


def _gold_vars(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from [item] if key == "gold" and isinstance(item, str) else _gold_vars(item)
