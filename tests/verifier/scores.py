"""Claims about one measure, decided by the verifier from lists of scores."""

from tests.support.verifier_claims import claims_by_verifier

CLAIM = {
    **dict.fromkeys(("best_of", "factorial", "against", "margin", "family")),
    "statement": "",
    "measure": "score",
    "arm": "a",
    "baseline": "b",
    "method": "sign_flip",
    "expect": "different",
    "scale": "linear",
    "cluster": False,
}


def entries(claims, scores, *, tasks=None, value_range=None, procedure="holm", alpha=0.05, rule="decisive"):
    """By id, the entries of claims that differ from CLAIM as given. A score of None is a lost cell."""
    protocol = {
        "arms": {arm: {} for arm in scores},
        "measures": {"score": {"range": value_range}},
        "claims": {name: CLAIM | fields for name, fields in claims.items()},
        "families": {"main": {"procedure": procedure}},
        "analysis": {"alpha": alpha, "level": 0.95, "missing": "complete_pairs"},
        "rules": {"intervals": rule},
    }
    cells = [
        {
            "id": f"{arm}-{index}",
            "arm": arm,
            "repetition": index + 1,
            "task": str(tasks[index] if tasks else index),
            "standing": "lost" if score is None else "graded",
            "grades": {"score": score},
            "labels": {},
        }
        for arm, own in scores.items()
        for index, score in enumerate(own)
    ]
    return {each["id"]: each for each in claims_by_verifier(protocol, cells)}


def entry(a, b=None, *, tasks=None, value_range=None, alpha=0.05, **fields):
    """The entry of a lone claim about arm `a`, against `b` if that is given."""
    scores = {"a": a} if b is None else {"a": a, "b": b}
    claim = fields | {"baseline": None if b is None else "b"}
    return entries({"only": claim}, scores, tasks=tasks, value_range=value_range, alpha=alpha)["only"]


def limits(interval):
    return interval["low"], interval["high"]
