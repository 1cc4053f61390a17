"""The measures, groups and claims of an imported study."""

from harness.canonical import Json
from harness.errors import BadInput
from harness.methods import default_method
from harness.methods.record import Purpose
from harness.tables.cells import ImportedCells
from harness.tables.layout import Layout

MAX_GROUPS = 100
MAX_CLAIMS = 2_000


def label_of(outcome: str, layout: Layout) -> str:
    return f"{outcome} ({layout.combine})" if layout.combine else outcome


def key_of(position: int) -> str:
    """Where an observation's `others` has the outcome at this position, from 0. A column's name may hold a dot."""
    return f"outcome_{position + 1}"


def analysis_of(layout: Layout, found: ImportedCells) -> Json:
    """Those fields of the protocol."""
    groups = _groups(layout, found)
    arms = list(dict.fromkeys(cell.arm for cell in found.cells))
    claims: Json = {}
    for outcome in layout.outcomes:
        claims |= _means(outcome, arms, layout, found)
        claims |= _contrasts(outcome, arms, layout, found, None)
    for outcome in layout.outcomes:
        for group in groups:
            claims |= _contrasts(outcome, arms, layout, found, group)
    if len(claims) > MAX_CLAIMS:
        remedy = "use fewer arms, outcomes or groups"
        raise BadInput(f"this import makes {len(claims):,} claims; the limit is {MAX_CLAIMS:,}, so {remedy}")
    families = {claim["family"]: {"procedure": "holm"} for claim in claims.values() if "family" in claim}
    fields = {"measures": _measures(layout, found), "families": families, "claims": claims}
    return fields | ({"groups": groups} if groups else {})


def _measures(layout: Layout, found: ImportedCells) -> Json:
    return {
        outcome: {
            "sum": f"others.{key_of(position)}" if position else "value",
            "where": {"type": "observation", "name": layout.outcome},
            "label": label_of(outcome, layout),
            "range": [0.0, 1.0] if outcome in found.bounded else None,
        }
        for position, outcome in enumerate(layout.outcomes)
    }


def _groups(layout: Layout, found: ImportedCells) -> Json:
    groups: Json = {}
    for name in layout.by:
        values = sorted({cell.labels[name] for cell in found.cells if name in cell.labels})
        groups |= {f"{name}={value}": {name: {"in": [value]}} for value in values}
    if len(groups) > MAX_GROUPS:
        raise BadInput(
            f"--by makes {len(groups):,} groups; the limit is {MAX_GROUPS}, so choose a coarser column"
        )
    return groups


def _purpose(outcome: str, layout: Layout, found: ImportedCells) -> Purpose:
    if layout.cluster:
        return "clusters"
    return "rates" if outcome in found.binary else "scores"


def _shared(outcome: str, layout: Layout) -> Json:
    weight = {"weight": "cell"} if layout.weight == "cell" else {}
    return {"measure": outcome, "cluster": bool(layout.cluster), **weight, "role": "exploratory"}


def _id(kind: str, arm: str, outcome: str, layout: Layout, group: str | None = None) -> str:
    return f"{kind}-{arm}" + (f":{outcome}" if layout.other_outcomes else "") + (f"@{group}" if group else "")


def _means(outcome: str, arms: list[str], layout: Layout, found: ImportedCells) -> Json:
    return {
        _id("mean", arm, outcome, layout): {
            "statement": f"The mean for {arm}: {label_of(outcome, layout)}.",
            "arm": arm,
            "method": default_method("one arm", _purpose(outcome, layout, found)),
            **_shared(outcome, layout),
        }
        for arm in arms
    }


def _contrasts(
    outcome: str, arms: list[str], layout: Layout, found: ImportedCells, group: str | None
) -> Json:
    method = default_method("paired" if layout.pair else "independent", _purpose(outcome, layout, found))
    if layout.pair and layout.weight == "cell":
        method = "sign_flip"
    among = f", where {group}" if group else ""
    return {
        _id("contrast", arm, outcome, layout, group): {
            "statement": f"{arm} differs from {found.baseline} in {label_of(outcome, layout)}{among}.",
            "arm": arm,
            "baseline": found.baseline,
            "method": layout.method or method,
            "expect": "different",
            **({"family": "groups", "group": group} if group else {"family": "contrasts"}),
            **_shared(outcome, layout),
        }
        for arm in arms
        if arm != found.baseline
    }
