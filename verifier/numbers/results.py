"""Check 13: rebuild all of claims.json from the recomputed grades, and hold the stated one against it."""

from verifier.integrity.bag import Bag
from verifier.integrity.deposit import OpenDeposit
from verifier.integrity.lock import LOCK
from verifier.integrity.plan import PlannedCell, cell_entries
from verifier.integrity.rules import rules_of
from verifier.numbers.boundaries import Look
from verifier.numbers.claims import describe, recompute_claims, tested_arms
from verifier.numbers.compare import Keyed, differences
from verifier.numbers.groups import groups_of, read_groups, rows_of_group
from verifier.numbers.measures import Grades
from verifier.numbers.samples import CellRow, RowsByArm
from verifier.numbers.threats.claims import StudySigns, Threat, accepted_threats, fields_of_entry
from verifier.numbers.threats.signs import CellSigns
from verifier.values import Object, need, parse_versioned

CLAIMS = "data/claims.json"
COUNTS = ("planned", "launched", "graded", "lost", "withdrawn")
TABLES = ("flow", "summaries", "groups", "looks", "ingests", "judges", "derived", "replies", "answers")
_ONLY_IF_ANY = ("groups", "looks", "ingests", "judges")
_ONLY_IF_WITHHOLDING = ("replies", "answers", "threats", "affected", "accepted")


def cell_flow(deposit: OpenDeposit) -> Keyed:
    flow = Keyed()
    for arm in deposit.protocol["arms"]:
        flow[arm] = dict.fromkeys((*COUNTS, "attempts"), 0) | {"states": Keyed()}
    for name, cell in deposit.analysed.items():
        counts, attempts = flow[cell.arm], deposit.launches.by_cell.get(name, [])
        counts["planned"] += 1
        counts["launched"] += bool(attempts)
        counts["attempts"] += len(attempts)
        if fate := "withdrawn" if name in deposit.history.withdrawn else deposit.launches.fate(name):
            counts[fate] += 1
        for state in (attempt.state for attempt in attempts if attempt.state):
            counts["states"][state] = counts["states"].get(state, 0) + 1
    return flow


def rows_by_arm(
    protocol: Object, cells: dict[str, PlannedCell], withdrawn: set[str], grades: dict[str, Grades]
) -> RowsByArm:
    rows: RowsByArm = {arm: [] for arm in protocol["arms"]}
    groups = read_groups(protocol)
    for name, cell in cells.items():
        found = None if name in withdrawn else grades.get(name)
        rows[cell.arm].append(
            CellRow(cell.repetition, cell.task, found, name, groups_of(cell.labels, groups))
        )
    return rows


def signs_by_arm(deposit: OpenDeposit, signs: dict[str, CellSigns]) -> dict[str, dict[str, CellSigns]]:
    by_arm: dict[str, dict[str, CellSigns]] = {arm: {} for arm in deposit.protocol["arms"]}
    for name in signs.keys() - deposit.history.withdrawn - deposit.launches.saved:
        by_arm[deposit.cells[name].arm][name] = signs[name]
    return by_arm


def summarise(measures: Object, rows: RowsByArm) -> Keyed:
    return Keyed((arm, Keyed((name, _summary(rows[arm], name)) for name in measures)) for arm in rows)


def summarise_groups(protocol: Object, rows: RowsByArm) -> Keyed:
    measures = protocol["measures"]
    return Keyed((name, summarise(measures, rows_of_group(name, rows))) for name in read_groups(protocol))


def _summary(rows: list[CellRow], measure: str) -> Object:
    values = [value for row in rows if row.grades and (value := row.grades.get(measure)) is not None]
    return describe(values) | {"min": min(values, default=None), "max": max(values, default=None)}


def recompute_entries(
    deposit: OpenDeposit, rows: RowsByArm, signs: StudySigns
) -> tuple[dict[str, Object], dict[str, list[Threat]]]:
    """By claim id, its whole entry, and its threats. These are worked out even where they withhold nothing."""
    protocol, looks = deposit.protocol, deposit.launches.looks
    final_look = Look(looks.fractions, looks.final) if looks else None
    entries, statuses = recompute_claims(protocol, rows, deposit.findings, final_look), _statuses(deposit)
    accept, threats = accepted_threats(protocol), {}
    for name, entry in entries.items():
        entry["status"] = statuses[name]
        with deposit.findings.guard(f"{LOCK}: claim {name}"):
            threats[name] = signs.threats_to(protocol["claims"][name], entry["flags"])
            if _withholds(protocol):
                entry.update(fields_of_entry(threats[name], accept))
    return entries, threats


def _withholds(protocol: Object) -> bool:
    return rules_of(protocol)["threats"] == "withhold"


def check_claims(deposit: OpenDeposit, entries: dict[str, Object], tables: Object) -> list[Object]:
    """For each claim that is planned or stated: its id, both entries, and whether they agree.

    `tables` holds the recomputed value of each of `TABLES`.
    """
    findings, protocol = deposit.findings, deposit.protocol
    by_id: Object = {}
    with findings.guard(CLAIMS):
        stated = read_stated(deposit.bag)
        by_id = {entry["id"]: entry for entry in stated["claims"]}
        if [entry["id"] for entry in stated["claims"]] != sorted(by_id):
            findings.problem(CLAIMS, "its claims are not sorted by id, or one is stated twice")
        due = {"format": protocol["format"], "rehearsal": deposit.history.is_rehearsal} | tables
        if not (due["derived"] or stated.get("derived")):
            del due["derived"]
        for name in _ONLY_IF_ANY:
            if not due[name]:
                del due[name]
                if name in stated:
                    findings.problem(CLAIMS, f"has `{name}`, but the plan has none")
        if not _withholds(protocol):
            del due["replies"], due["answers"]
            for name in _ONLY_IF_WITHHOLDING:  # Nothing would check them, and a reader might believe them.
                if any(name in part for part in (stated, *stated["claims"])):
                    findings.problem(CLAIMS, f"has `{name}`, which needs `rules.threats: withhold`")
        findings.add(CLAIMS, differences(stated, due))
    compared = []
    for name in sorted(by_id.keys() | protocol["claims"].keys()):
        given, recomputed = by_id.get(name), entries.get(name)
        if name not in protocol["claims"]:
            problems = ["is stated, but is not in the protocol"]
        elif given is None:
            problems = ["is in the protocol, but is not stated"]
        elif recomputed is None:
            problems = ["could not be recomputed"]
        else:
            problems = list(differences(given, recomputed))
            if "group" in given and "group" not in recomputed:
                problems.append("is stated with a `group`, but has none in the protocol")
            if "decisive" in given and "decisive" not in recomputed:
                problems.append("has `decisive`, which needs `rules.intervals: decisive`")
        findings.add(f"{CLAIMS}: claim {name}", problems)
        compared.append({"id": name, "ok": not problems, "stated": given, "recomputed": recomputed})
    return compared


def read_stated(bag: Bag) -> Object:
    stated = bag.object(CLAIMS, parse_versioned)
    need(stated, claims=list)
    for entry in stated["claims"]:
        need(entry, id=str)
    return stated


def _statuses(deposit: OpenDeposit) -> dict[str, str]:
    """A claim is post hoc if it was added, or cells of its family were withdrawn, once a cell could have been seen."""
    history, claims, mode = deposit.history, deposit.protocol["claims"], deposit.identity["mode"]
    late = {cell for amendment in history.amendments[deposit.blind :] for cell in amendment["withdraws"]}
    planned = cell_entries(history.plans[-1]) if late else ()  # All of them, even in a smoke run.
    thinned = {cell["arm"] for cell in planned if cell["id"] in late}
    touched = {name for name, claim in claims.items() if any(map(thinned.intersection, tested_arms(claim)))}
    families = {claims[name]["family"] for name in touched} - {None}
    registered = history.plans[deposit.blind]["protocol"]["claims"]
    statuses = {}
    for name, claim in claims.items():
        if mode == "imported" or name not in registered or name in touched or claim["family"] in families:
            statuses[name] = "post hoc"
        elif mode == "smoke" or claim["role"] == "exploratory":
            statuses[name] = "exploratory"
        else:
            statuses[name] = "confirmatory"
    return statuses
