"""Rebuild all of claims.json from the recomputed grades, and hold the stated one against it."""

from collections import Counter

from verifier.faults import Findings
from verifier.integrity.bag import Bag
from verifier.integrity.launches import Launches
from verifier.integrity.lock import History
from verifier.numbers.claims import describe, recompute_claims, tested_arms
from verifier.numbers.compare import Keyed, differences
from verifier.numbers.measures import Grades
from verifier.numbers.samples import Row
from verifier.values import Object, need, parse_versioned

CLAIMS = "data/claims.json"
COUNTS = ("planned", "launched", "graded", "lost", "withdrawn")


def cell_flow(history: History, cells: dict[str, Object], launches: Launches) -> Keyed:
    withdrawn = history.withdrawn
    counts: dict[str, Counter[str | None]] = {arm: Counter() for arm in history.protocol["arms"]}
    states: dict[str, Counter[str]] = {arm: Counter() for arm in counts}
    for name, cell in cells.items():
        attempts = launches.by_cell.get(name, [])
        counts[cell["arm"]].update(planned=1, launched=int(bool(attempts)), attempts=len(attempts))
        counts[cell["arm"]]["withdrawn" if name in withdrawn else launches.fate(name)] += 1
        states[cell["arm"]].update(attempt.state for attempt in attempts if attempt.state)
    return Keyed(
        (arm, {name: counts[arm][name] for name in (*COUNTS, "attempts")} | {"states": Keyed(states[arm])})
        for arm in counts
    )


def recompute(
    history: History,
    blind: int,
    mode: str,
    cells: dict[str, Object],
    grades: dict[str, Grades],
    findings: Findings,
) -> tuple[Keyed, dict[str, Object]]:
    """The summaries, and the claims' entries by id."""
    protocol, withdrawn = history.protocol, history.withdrawn
    rows: dict[str, list[Row]] = {arm: [] for arm in protocol["arms"]}
    for name, cell in cells.items():
        found = None if name in withdrawn else grades.get(name)
        rows[cell["arm"]].append(Row(cell["repetition"], cell["task"], found))
    summaries = Keyed(
        (arm, Keyed((measure, _summary(rows[arm], measure)) for measure in protocol["measures"]))
        for arm in rows
    )
    entries = recompute_claims(protocol, rows, findings)
    post_hoc = _post_hoc(history, blind)
    for name, entry in entries.items():
        exploratory = mode == "smoke" or protocol["claims"][name]["role"] == "exploratory"
        planned = "exploratory" if exploratory else "confirmatory"
        entry["status"] = "post hoc" if mode == "imported" or name in post_hoc else planned
    return summaries, entries


def _summary(rows: list[Row], measure: str) -> Object:
    values = [value for row in rows if row.grades and (value := row.grades[measure]) is not None]
    return describe(values) | {"min": min(values, default=None), "max": max(values, default=None)}


def _post_hoc(history: History, blind: int) -> set[str]:
    """The claims that were added, or whose cells were withdrawn, after a cell could have been seen."""
    claims = history.protocol["claims"]
    late = {cell for amendment in history.amendments[blind:] for cell in amendment["withdraws"]}
    arms = {cell["arm"] for cell in history.plan["cells"] if cell["id"] in late}
    touched = {name for name, claim in claims.items() if any(map(arms.intersection, tested_arms(claim)))}
    families = {claims[name]["family"] for name in touched} - {None}
    added = claims.keys() - history.plans[blind]["protocol"]["claims"].keys()
    return {name for name, claim in claims.items() if name in touched | added or claim["family"] in families}


def read_stated(bag: Bag) -> Object:
    stated = bag.object(CLAIMS, parse_versioned)
    need(stated, claims=list)
    for entry in stated["claims"]:
        need(entry, id=str)
    return stated


def compare_claims(
    stated: list[Object], recomputed: dict[str, Object], planned: Object, findings: Findings
) -> list[Object]:
    """For each claim that is planned or stated: its id, both entries, and whether they agree."""
    by_id = {entry["id"]: entry for entry in stated}
    if [entry["id"] for entry in stated] != sorted(by_id):
        findings.problem(CLAIMS, "its claims are not sorted by id, or one is stated twice")
    rows = []
    for name in sorted(by_id.keys() | planned.keys()):
        if name not in planned:
            faults = ["is stated, but is not in the protocol"]
        elif name not in by_id:
            faults = ["is in the protocol, but is not stated"]
        elif name not in recomputed:
            faults = ["could not be recomputed"]
        else:
            faults = list(differences(by_id[name], recomputed[name]))
        for fault in faults:
            findings.problem(f"{CLAIMS}: claim {name}", fault)
        rows.append(
            {"id": name, "ok": not faults, "stated": by_id.get(name), "recomputed": recomputed.get(name)}
        )
    return rows
