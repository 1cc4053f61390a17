"""The structural rules. Each takes a well-shaped bundle and yields what is wrong, and where."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from itertools import pairwise
from typing import Any

from verifier.admission import digests, schema, sources
from verifier.admission.schema import Flaws
from verifier.values import Object

FAMILY_SIZE = 50

_SCENARIO_LISTS = {"required_evidence": 20, "required_answer_atoms": 100}
_OBSERVATION_LISTS = dict.fromkeys((*schema.STAGES, "answer_atoms")) | {"ranked": 20, "rendered": 20}


def broken(bundle: Object) -> Flaws:
    for rule in (_digests, _corpus, _scenarios, _observations, _receipts):
        yield from rule(bundle)
    if bundle["version"] == schema.VERSION_2:
        yield from sources.broken(bundle)


def _digests(bundle: Object) -> Flaws:
    identity = bundle["identity"]
    for name, found in (
        ("preregistration_sha256", digests.preregistration_digest(bundle["preregistration"])),
        ("scenario_manifest_sha256", digests.manifest_digest(bundle["scenarios"])),
    ):
        if identity[name] != found:
            yield f"the identity's `{name}` does not match the bundle", f"recomputed {found}"
    own = digests.identity_digest(identity)
    for observation in bundle["observations"]:
        if observation["identity_sha256"] != own:
            yield "an observation carries another identity", schema.label(observation)
    for receipt in bundle["gates"]:
        if receipt["identity_sha256"] != own:
            yield "a receipt carries another identity", f"gate {receipt['gate']}"


def _corpus(bundle: Object) -> Flaws:
    scenarios = bundle["scenarios"]
    for name in ("id", "scenario_lineage"):
        for value in _repeated(scenario[name] for scenario in scenarios):
            yield f"scenarios share one `{name}`", value
    for name in ("query_lineage", "history_sha256"):
        development, holdout = ({s[name] for s in scenarios if s["split"] == x} for x in schema.SPLITS)
        for value in sorted(development & holdout):
            yield f"development and holdout share a `{name}`", value
    sizes = Counter(scenario["family"] for scenario in scenarios)
    for family in schema.FAMILIES:
        if sizes[family] < FAMILY_SIZE:
            yield f"a family has fewer than {FAMILY_SIZE} scenarios", f"{family} has {sizes[family]}"


def _scenarios(bundle: Object) -> Flaws:
    for scenario in bundle["scenarios"]:
        yield from _lists(scenario, _SCENARIO_LISTS, scenario["id"])
        if scenario["expected_action"] == "answer" and not scenario["required_answer_atoms"]:
            yield "a scenario expects an answer but requires no atom", scenario["id"]


def _observations(bundle: Object) -> Flaws:
    registered = datetime.fromisoformat(bundle["preregistration"]["registered_at"])
    for observation in bundle["observations"]:
        place = schema.label(observation)
        yield from _lists(observation, _OBSERVATION_LISTS, place)
        for earlier, later in pairwise(schema.STAGES):
            if not set(observation[earlier]).issuperset(observation[later]):
                yield f"`{later}` is not a subset of `{earlier}`", place
        if datetime.fromisoformat(observation["observed_at"]) <= registered:
            yield "an observation is not later than the registration", place


def _receipts(bundle: Object) -> Flaws:
    numbers = [receipt["gate"] for receipt in bundle["gates"]]
    for number in schema.RECEIPTS:
        if number not in numbers:
            yield "a receipt is missing", f"gate {number}"
    for number in _repeated(numbers):
        yield "a receipt is repeated", f"gate {number}"
    for receipt in bundle["gates"]:
        if receipt["failed"]:
            yield "a receipt counts failed checks", f"gate {receipt['gate']}"
        if not receipt["passed"]:
            yield "a receipt counts no passed check", f"gate {receipt['gate']}"


def _lists(owner: Object, limits: Object, place: str) -> Flaws:
    for name, most in limits.items():
        ids = owner[name]
        if len(set(ids)) < len(ids):
            yield f"`{name}` repeats an id", place
        if most and len(ids) > most:
            yield f"`{name}` holds more than {most} ids", place


def _repeated(values: Iterable[Any]) -> list[Any]:
    return [value for value, count in Counter(values).items() if count > 1]
