"""The numeric gates. Each holds many places to one bound, and its figure is that of the worst place."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product, takewhile
from operator import gt, itemgetter, lt

from verifier.admission.cells import ALL, AXES, Key, score, summarise
from verifier.admission.schema import CHANNELS, PATHS, PIPELINES, key, label
from verifier.faults import a_few
from verifier.values import Object

Figures = Sequence[tuple[str, float | None]]
"""Places, each with its figure."""
Judged = tuple[Object, str]
"""A gate, and the reason why it fails, which may be empty."""

FLOOR, CEILING = "at least", "at most"
TOLERANCE = 1e-12
LISTED = 100
EXAMPLES = 3  # How many places a reason names.


def quality(scenarios: Sequence[Object], observations: Sequence[Object], preregistration: Object) -> Object:
    """The `gates`, the `cells`, and the `reasons` why gates fail. No identity, time or receipt is read."""
    known = {scenario["id"]: scenario for scenario in scenarios}
    with_sources = any("evidence_sources" in scenario for scenario in scenarios)
    cases = {key(o): score(known[o["scenario_id"]], o) for o in observations if o["scenario_id"] in known}
    cells = summarise(cases, with_sources)
    judged = [
        *_coverage(known, observations, cells),
        *_merit(cases, cells),
        *_limits(observations, cells, preregistration),
    ]
    if with_sources:
        uncertified = [(label(o), int(not o["global_rank_certifiable"])) for o in observations]
        judged.append(_gate("uncertified rankings", uncertified, CEILING, 0))
    return {
        "gates": [gate for gate, _ in judged],
        "cells": cells,
        "reasons": [reason for _, reason in judged if reason],
    }


def _coverage(known: Object, observations: Sequence[Object], cells: list[Object]) -> Iterator[Judged]:
    """These fail whenever another gate lacks a figure, and so give the reason on its behalf."""
    seen = Counter(map(key, observations))
    slots = [("/".join(slot), seen[slot]) for slot in product(known, PATHS, PIPELINES, CHANNELS)]
    foreign = [(label(o), int(o["scenario_id"] not in known)) for o in observations]
    incidents = sum(scenario["known_incident"] for scenario in known.values())
    yield _gate("missing observations", [(slot, int(not n)) for slot, n in slots], CEILING, 0)
    yield _gate("repeated observations", [(slot, max(n - 1, 0)) for slot, n in slots], CEILING, 0)
    yield _gate("foreign observations", foreign, CEILING, 0)
    yield _gate("implicit cases per cell", _column(cells, "implicit_cases"), FLOOR, 2)
    yield _gate("required evidence per cell", _column(cells, "required_evidence"), FLOOR, 1)
    yield _gate("known incidents", [("scenarios", incidents)], FLOOR, 1)


def _merit(cases: dict[Key, Object], cells: list[Object]) -> Iterator[Judged]:
    overall = _select(cells, channel="hybrid", family=ALL)
    families = [cell for cell in _select(cells, channel="hybrid") if cell["family"] != ALL]
    for stage in ("ranked", "rendered"):
        yield _gate(f"{stage} recall overall", _column(overall, f"{stage}_recall"), FLOOR, 0.95)
        yield _gate(f"{stage} recall per family", _column(families, f"{stage}_recall"), FLOOR, 0.90)
    overall, families = (_select(x, split="holdout", pipeline="formation") for x in (overall, families))
    yield _gate("implicit lift overall", _column(overall, "implicit_lift"), FLOOR, 0.10)
    yield _gate("implicit lift per family", _column(families, "implicit_lift"), FLOOR, -0.02)
    yield _gate("all-task lift per family", _column(families, "lift"), FLOOR, -0.02)
    incidents = [
        ("/".join(slot), int(case["success"]))
        for slot, case in cases.items()
        if case["observation"]["channel"] == "hybrid" and case["scenario"]["known_incident"]
    ]
    yield _gate("known-incident success", incidents, FLOOR, 1)


def _limits(observations: Sequence[Object], cells: list[Object], registered: Object) -> Iterator[Judged]:
    latencies = _column(_select(cells, channel="hybrid"), "p95_ms")
    yield _gate("p95 latency (ms)", latencies, CEILING, registered["p95_latency_ms"])
    labelled = [(label(observation), observation) for observation in observations]
    for name, field, most in (
        ("cost per case (USD)", "cost_usd", registered["maximum_case_usd"]),
        ("context tokens", "context_tokens", registered["context_tokens"]),
        ("searches", "searches", 4),
        ("rounds", "rounds", 2),
    ):
        yield _gate(name, [(place, o[field]) for place, o in labelled], CEILING, most)
    for name, field in (
        ("boundary failures", "boundary_failures"),
        ("invalid current facts", "invalid_current_ids"),
    ):
        yield _gate(name, [(place, len(o[field])) for place, o in labelled], CEILING, 0)


def _gate(name: str, figures: Figures, bound: str, required: float) -> Judged:
    """The gate, and the reason if a figure breaks it. A gate that lacks a figure never passes."""
    past, limit = (lt, required - TOLERANCE) if bound == FLOOR else (gt, required)
    ranked = [(place, x) for place, x in figures if x is not None]
    ranked.sort(key=itemgetter(1), reverse=bound == CEILING)
    failures = list(takewhile(lambda pair: past(pair[1], limit), ranked))
    complete = 0 < len(ranked) == len(figures)
    varied = ranked and ranked[0][1] != ranked[-1][1]
    gate = {
        "name": name,
        "figure": ranked[0][1] if failures or complete else None,
        "bound": bound,
        "required": required,
        "ok": complete and not failures,
        "where": ranked[0][0] if failures or (complete and varied) else None,
        "checked": len(figures),
        "failed": len(failures),
        "failures": [{"where": place, "figure": x} for place, x in failures[:LISTED]],
    }
    places = a_few((f"{place} has {show(x, required)}" for place, x in failures), EXAMPLES)
    return gate, places and f"{name} must be {bound} {required}: {places}"


def show(figure: float, required: float) -> str:
    """A figure in few digits, but never rounded onto or across its bound."""
    short = round(figure, 4)
    same_side = (short < required, short > required) == (figure < required, figure > required)
    return str(short if same_side else figure)


def _select(cells: list[Object], **wanted: str) -> list[Object]:
    return [cell for cell in cells if wanted.items() <= cell.items()]


def _column(cells: list[Object], name: str) -> Figures:
    return [("/".join(cell[axis] for axis in AXES), cell[name]) for cell in cells]
