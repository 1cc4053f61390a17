"""Random cells, given to both programs: every field of every claim must agree, and the interval with the verdict."""

import math
import random

import pytest

from harness.analysis.results import analyse
from harness.analysis.rows import CellRow
from harness.methods import METHODS
from harness.methods.boundaries import ONLY_LOOK, Look
from harness.protocol.model import Protocol
from tests.support.verifier_claims import claims_by_verifier
from verifier.numbers.boundaries import Look as TheirLook

ARMS = ("a", "b", "c", "d")
MEASURES = {
    "right": {"count": {}, "range": [0, 1]},
    "score": {"count": {}, "range": [0, 5]},
    "tokens": {"count": {}},
}
LOOKS = [ONLY_LOOK, ONLY_LOOK, *(Look((1, 12, 20), number) for number in (1, 2, 3))]
CORNERS = dict(zip(("neither", "a_only", "b_only", "both"), ARMS, strict=True))


def random_claim(draws):
    """It may be one that no protocol accepts."""
    name = draws.choice(sorted(METHODS))
    method, (arm, baseline, third) = METHODS[name], draws.sample(ARMS, 3)
    claim = {"method": name, "measure": "right" if method.binary else draws.choice(sorted(MEASURES))}
    claim["expect"] = draws.choice(["higher", "lower", "different", "different", None])
    if method.design == "factorial" or (method.design == "paired" and draws.random() < 0.15):
        claim["factorial"] = CORNERS | {"term": draws.choice(["a", "b", "interaction", "a_minus_b"])}
    elif method.design == "one arm":
        claim |= {"arm": arm, "against": 0.5}
    else:
        claim |= {"baseline": baseline} | (
            {"best_of": [arm, third]} if draws.random() < 0.15 else {"arm": arm}
        )
    if method.equivalence:
        claim |= {"expect": "equivalent", "margin": draws.choice([0.4, 1.5, 3])}
    optional = {"family": draws.choice(["holm", "holm", "other"])} if method.has_p else {}
    optional |= {"scale": "log"} if claim["measure"] == "tokens" else {}
    optional |= {"cluster": True, "group": "even"}
    claim |= {
        key: value for key, value in optional.items() if draws.random() < (0.7 if key == "family" else 0.3)
    }
    return claim | ({"weight": "cell"} if claim.get("cluster") and draws.random() < 0.5 else {})


def protocol_of(claims, missing="complete_pairs"):
    return Protocol.stored(
        {
            **{"format": 2, "name": "p", "seed": "p", "repetitions": 1, "workload": {"kind": "table"}},
            "rules": {"intervals": "decisive"},
            "arms": {arm: {} for arm in ARMS},
            "measures": MEASURES,
            "groups": {"even": {"parity": "0"}},
            "families": {"holm": {"procedure": "holm"}, "other": {"procedure": "bonferroni"}},
            "analysis": {"missing": missing},
            "claims": claims,
        }
    )


def random_study(seed):
    draws, claims = random.Random(seed), {}
    while len(claims) < 6:
        try:
            protocol_of({"it": (claim := random_claim(draws))})
            claims[f"c{len(claims)}"] = claim
        except ValueError:
            continue
    n, tasks, lost = (
        draws.choice([1, 3, 6, 7, 12, 20]),
        draws.choice([1, 3, 7, 20]),
        draws.choice([0, 0, 0.1]),
    )
    of_task, rows = [f"t{draws.randrange(tasks)}" for _ in range(n)], []
    for arm in ARMS:
        rate = draws.choice([0.05, 0.5, 0.9, 1])
        for at in range(n):
            grades = {
                "right": int(draws.random() < rate),
                "score": sum(draws.random() < rate for _ in range(5)),
                "tokens": round(math.exp(draws.gauss(5 + rate, 0.4))),
            }
            standing, labels = "lost" if draws.random() < lost else "graded", {"parity": str(at % 2)}
            rows.append(
                CellRow(f"{arm}-r{at + 1:02}", arm, at + 1, of_task[at], standing, (), grades, labels=labels)
            )
    return protocol_of(claims, draws.choice(["complete_pairs", "lowest_score"])), rows


def assert_agree(ours, theirs, place):
    if isinstance(theirs, dict) and isinstance(ours, dict):
        assert ours.keys() - {"status"} == theirs.keys() - {"status"}, place
        for key in theirs.keys() - {"status"}:
            assert_agree(ours[key], theirs[key], (*place, key))
    else:
        assert ours == (pytest.approx(theirs, rel=1e-7, abs=1e-9) if isinstance(theirs, float) else theirs), (
            place
        )


@pytest.mark.parametrize("seed", range(60))
def test_both_programs_give_the_same_claims(seed):
    protocol, rows = random_study(seed)
    fields = {
        name: getattr(protocol, name) for name in ("measures", "claims", "families", "analysis", "groups")
    }
    statuses = dict.fromkeys(protocol.claims, "confirmatory")
    look = LOOKS[seed % len(LOOKS)]
    ours = analyse(
        arms=ARMS, rows=rows, statuses=statuses, rehearsal=False, intervals="decisive", look=look, **fields
    )["claims"]
    their_look = None if look == ONLY_LOOK else TheirLook(tuple(each / 20 for each in look.at), look.number)
    cells = [{"id": row.cell} | vars(row) | {"grades": {} if row.missing else row.grades} for row in rows]
    for entry, theirs in zip(ours, claims_by_verifier(protocol.as_json(), cells, their_look), strict=True):
        assert_agree(entry, theirs, (protocol.claims[entry["id"]].model_dump(exclude_defaults=True),))
        assert_interval_decides(entry)


def assert_interval_decides(entry):
    if entry["expect"] is None:
        assert entry["decisive"] is None
        return
    low, high, log = entry["decisive"]["low"], entry["decisive"]["high"], entry["scale"] == "log"
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    if margin := entry["margin"]:
        is_inside = (1 / margin if log else -margin) < low and high < margin
        assert is_inside == (entry["verdict"] == "equivalent"), entry
    else:
        null = entry["against"] or float(log)
        assert (low <= null <= high) == (entry["verdict"] == "inconclusive"), entry
