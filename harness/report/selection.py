"""The cells that a reader should see first: each arm's worst, and the pairs that differ most."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from harness.analysis.rows import CellRow, seen_by
from harness.canonical import Json
from harness.report.evidence import Evidence

PAIRS_FOR_EACH_CLAIM = 3


class Pair(NamedTuple):
    claim: str
    measure: str
    arm: CellRow
    baseline: CellRow


def worst_cells(evidence: Evidence) -> dict[str, CellRow]:
    """By arm. A lost cell has no score, so it is not among them."""
    scores, costs = evidence.scores, [name for name in evidence.measures if name not in evidence.scores]

    def standing(row: CellRow) -> list[float]:
        values = [(row.value(name), 1 if name in scores else -1) for name in (*scores, *costs)]
        return [float("-inf") if value is None else sign * value for value, sign in values]

    graded = {arm: [row for row in rows if not row.missing] for arm, rows in evidence.rows.items()}
    return {arm: min(rows, key=standing) for arm, rows in graded.items() if rows}


def widest_pairs(evidence: Evidence) -> list[list[Pair]]:
    """For each claim that compares two arms, the repetitions in which they differ most."""
    return [pairs for claim in evidence.claims if (pairs := _widest(evidence, claim))]


def _widest(evidence: Evidence, claim: Json) -> list[Pair]:
    if claim["arm"] is None or claim["baseline"] is None:
        return []
    measure, group = claim["measure"], evidence.protocol.groups.get(claim.get("group", ""))
    baselines = {row.repetition: row for row in evidence.rows[claim["baseline"]]}
    gaps = []
    for row in seen_by(evidence.rows[claim["arm"]], group):
        other = baselines.get(row.repetition)
        ours, theirs = row.value(measure), other.value(measure) if other else None
        if other and ours is not None and theirs is not None and ours != theirs:
            gaps.append((abs(ours - theirs), Pair(claim["id"], measure, row, other)))
    return [pair for _, pair in sorted(gaps, key=lambda gap: -gap[0])[:PAIRS_FOR_EACH_CLAIM]]


def in_order_of_interest(evidence: Evidence) -> Iterator[CellRow]:
    """Every cell once: the worst, the widest pairs, those that did not complete, and then the arms in turn."""
    pairs = filter(None, chain.from_iterable(zip_longest(*widest_pairs(evidence))))
    in_turn = [row for rows in zip_longest(*evidence.rows.values()) for row in rows if row]
    first = [*worst_cells(evidence).values(), *(row for pair in pairs for row in (pair.arm, pair.baseline))]
    troubled = [row for row in in_turn if row.states != ("completed",)]
    return iter({row.cell: row for row in (*first, *troubled, *in_turn)}.values())
