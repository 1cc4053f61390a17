"""Each observation scored against its scenario, and the 216 cells that summarise them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from operator import itemgetter

from verifier.admission.schema import CHANNELS, FAMILIES, PATHS, PIPELINES, SPLITS, STAGES
from verifier.admission.sources import recovered
from verifier.values import Object

Key = tuple[str, str, str, str]
"""A scenario's id, a path, a pipeline and a channel."""

AXES = ("split", "path", "pipeline", "channel", "family")
ALL = "all"

_SCORES = ("unused", "unsupported", "noise")
_USAGE = ("context_tokens", "input_tokens", "output_tokens")
_taints = itemgetter("unsupported_atoms", "invalid_current_ids", "boundary_failures")


def score(scenario: Object, observation: Object) -> Object:
    """One case: a scenario, an observation of it, and how the observation fared."""
    required, with_sources = set(scenario["required_evidence"]), "evidence_sources" in scenario
    direct = {stage: required.intersection(observation[stage]) for stage in STAGES}
    by_source = {
        stage: required & recovered(scenario, observation, stage) if with_sources else set()
        for stage in STAGES
    }
    found = {stage: len(direct[stage] | by_source[stage]) for stage in STAGES}
    noise = (
        observation["rendered_noise_items"] if with_sources else len(set(observation["rendered"]) - required)
    )
    shown = found["rendered"] == len(required)
    atoms, wanted = set(observation["answer_atoms"]), set(scenario["required_answer_atoms"])
    right = observation["action"] == scenario["expected_action"] and atoms == wanted
    tainted = any(_taints(observation))
    return {
        "scenario": scenario,
        "observation": observation,
        **found,
        "required": len(required),
        "success": right and shown and not tainted,
        "unused": bool(required and shown and wanted - atoms),
        "unsupported": bool(observation["unsupported_atoms"]),
        "noise": noise,
        "direct_ranked": len(direct["ranked"]),
        "source_rendered": len(by_source["rendered"]),
    }


def summarise(cases: dict[Key, Object], with_sources: bool) -> list[Object]:
    """Every cell, in a fixed order. A figure with nothing to stand on is None."""
    members = defaultdict(list)
    for (name, path, pipeline, channel), case in cases.items():
        control = cases.get((name, path, pipeline, "sparse"))
        paired = case | {"gain": case["success"] - control["success"] if control else None}
        for family in (ALL, case["scenario"]["family"]):
            members[case["scenario"]["split"], path, pipeline, channel, family].append(paired)
    places = product(SPLITS, PATHS, PIPELINES, CHANNELS, (ALL, *FAMILIES))
    recalls = (*STAGES, "direct_ranked", "source_rendered") if with_sources else STAGES
    return [dict(zip(AXES, place, strict=True)) | _cell(members[place], recalls) for place in places]


def _cell(cases: list[Object], recalls: Sequence[str]) -> Object:
    implicit = [case for case in cases if case["scenario"]["implicit_task"]]
    observations = [case["observation"] for case in cases]
    latencies = sorted(observation["elapsed_ms"] for observation in observations)
    required = _total(cases, "required")
    return {
        "cases": len(cases),
        "implicit_cases": len(implicit),
        "required_evidence": required,
        **{f"{name}_recall": _share(_total(cases, name), required) for name in recalls},
        **_outcomes(cases, ""),
        **_outcomes(implicit, "implicit_"),
        **{name: _total(cases, name) for name in _SCORES},
        "p50_ms": _percentile(latencies, 50),
        "p95_ms": _percentile(latencies, 95),
        **{name: _total(observations, name) for name in _USAGE},
        "cost_usd": math.fsum(observation["cost_usd"] for observation in observations),
    }


def _outcomes(cases: list[Object], prefix: str) -> Object:
    """The rate of success, and its paired lift over sparse with a descriptive 95% interval."""
    gains = [case["gain"] for case in cases if case["gain"] is not None]
    n, low, high = len(gains), None, None
    lift = _share(sum(gains), n)
    if lift is not None and n > 1:
        reach = 1.96 * math.sqrt(math.fsum((gain - lift) ** 2 for gain in gains) / (n * (n - 1)))
        low, high = max(-1.0, lift - reach), min(1.0, lift + reach)
    success = _share(_total(cases, "success"), len(cases))
    figures = {"success": success, "lift": lift, "lift_low": low, "lift_high": high}
    return {prefix + name: figure for name, figure in figures.items()}


def _total(rows: list[Object], name: str) -> int:
    return sum(map(itemgetter(name), rows))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _percentile(ordered: Sequence[float], percent: int) -> float | None:
    """The nearest rank, found in whole numbers so that rounding cannot move it."""
    return ordered[(percent * len(ordered) + 99) // 100 - 1] if ordered else None
