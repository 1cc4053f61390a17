"""Check 13 for interim looks: decide each again, by "The rule" in docs/format/looks.md, and hold the log to that."""

import math
from statistics import NormalDist

from verifier.faults import Findings, Problem
from verifier.integrity.deposit import OpenDeposit
from verifier.integrity.looks import LoggedLook, Looks
from verifier.integrity.rules import rules_of
from verifier.numbers.boundaries import Look, boundaries, normal_cdf
from verifier.numbers.claims import recompute_claims
from verifier.numbers.compare import Keyed, differences
from verifier.numbers.measures import Grades
from verifier.numbers.results import rows_by_arm
from verifier.numbers.samples import RowsByArm
from verifier.values import Object


def check_looks(deposit: OpenDeposit, grades: dict[str, Grades]) -> Object:
    """Check every `look` entry, and return the `looks` of claims.json. That is empty for a study with none."""
    looks = deposit.launches.looks
    if looks is None:
        return {}
    verdicts: dict[int, Keyed] = {}
    for logged in looks.logged:
        place = f"{logged.place}: look {logged.number}"
        with deposit.findings.guard(place):
            found = verdicts[logged.number] = _decide_again(deposit, looks, logged, grades)
            due = {"verdicts": found, "stop": "inconclusive" not in found.values()}
            deposit.findings.add(place, differences(logged._asdict(), due))
    if not looks.stopped:
        reason = "end"
    elif "futile" in verdicts.get(looks.final, {}).values():
        reason = "futility"
    else:
        reason = "efficacy"
    return {
        "final": looks.final,
        "of": len(looks.at),
        "repetitions": looks.at[looks.final - 1],
        "saved": len(deposit.launches.saved),
        "reason": reason,
    }


def _decide_again(deposit: OpenDeposit, looks: Looks, logged: LoggedLook, grades: dict[str, Grades]) -> Keyed:
    """The plan is that of the run that took the look, so a later withdrawal changes nothing."""
    protocol = deposit.history.plans[logged.amendments]["protocol"]
    cells = looks.study_at(logged.number, deposit.cells)
    rows = rows_by_arm(protocol, cells, deposit.history.withdrawn_by(logged.amendments), grades)
    return verdicts_at(protocol, looks, logged.number, rows, deposit.findings)


def verdicts_at(protocol: Object, looks: Looks, number: int, rows: RowsByArm, findings: Findings) -> Keyed:
    """The verdict of each of `looks.claims`, or `futile`. `rows` are those of the study at that look."""
    look, alpha = Look(looks.fractions, number), protocol["analysis"]["alpha"]
    entries = recompute_claims(_for_verdicts(protocol, looks.claims), rows, findings, look)
    verdicts = Keyed()
    for name in looks.claims:
        if name not in entries:
            raise Problem(f"claim {name} could not be recomputed")
        futile = _is_futile(entries[name], look, alpha, looks.futility)
        verdicts[name] = "futile" if futile else entries[name]["verdict"]
    return verdicts


def _for_verdicts(protocol: Object, names: list[str]) -> Object:
    """The protocol without the work that cannot change these claims' verdicts: other families, and intervals."""
    claims = protocol["claims"]
    families = {claims[name]["family"] for name in names} - {None}
    return protocol | {
        "claims": {
            name: each for name, each in claims.items() if name in names or each["family"] in families
        },
        "rules": rules_of(protocol) | {"intervals": "marginal"},
    }


def _is_futile(entry: Object, look: Look, alpha: float, futility: float | None) -> bool:
    if futility is None or entry["verdict"] != "inconclusive" or entry["expect"] == "equivalent":
        return False
    if entry["p"] is None or entry["estimate"] is None:
        return False
    return _conditional_power(entry, look, alpha) < futility


def _conditional_power(entry: Object, look: Look, alpha: float) -> float:
    """The chance of passing the last boundary, if the trend so far goes on."""
    z = -NormalDist().inv_cdf(max(entry["p"], 1e-300) / 2)
    null = 1 if entry["scale"] == "log" else 0  # No method for one arm has a p-value.
    against = {"higher": entry["estimate"] < null, "lower": entry["estimate"] > null, "different": False}
    if against[entry["expect"]]:
        z = -z
    fraction, last = look.fractions[look.number - 1], boundaries(look.fractions, alpha)[-1]
    return normal_cdf((z / math.sqrt(fraction) - last) / math.sqrt(1 - fraction))
