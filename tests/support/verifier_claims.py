"""The verifier's claims for a protocol and its graded cells, with no deposit."""

from verifier.faults import Findings
from verifier.numbers.boundaries import Look
from verifier.numbers.claims import recompute_claims
from verifier.numbers.groups import groups_of, read_groups
from verifier.numbers.samples import CellRow


def claims_by_verifier(protocol: dict, cells: list[dict], look: Look | None = None) -> list[dict]:
    """The entries of claims.json, sorted by id, without threats or status.

    `protocol` is a locked one. Each cell has `id`, `arm`, `repetition`, `task`, `standing`, `grades` and `labels`,
    and is missing unless its standing is `graded`. A claim that the verifier would fail raises ValueError.
    """
    groups = read_groups(protocol)
    rows = {arm: [] for arm in protocol["arms"]}
    for cell in cells:
        grades = cell["grades"] if cell["standing"] == "graded" else None
        held_by = groups_of(cell["labels"] or {}, groups)
        rows[cell["arm"]].append(CellRow(cell["repetition"], cell["task"], grades, cell["id"], held_by))
    findings = Findings()
    entries = recompute_claims(protocol, rows, findings, look)
    if findings.problems:
        raise ValueError("\n".join(findings.problems))
    return [entries[name] for name in sorted(entries)]
