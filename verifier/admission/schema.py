"""The bundle's fields, in the order that its digests use, and the values that each may hold."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import filterfalse
from operator import itemgetter
from typing import Any, NamedTuple

from verifier.faults import quote
from verifier.values import Object, is_number

VERSION = "general-recall-release@1"
VERSION_2 = "general-recall-release@2"
FAMILIES = (
    "attributes",
    "preferences",
    "relationships",
    "goals",
    "decisions",
    "routines",
    "temporal",
    "complex",
)
SPLITS = ("development", "holdout")
PATHS = ("automatic", "deliberate")
PIPELINES = ("seeded", "formation")
CHANNELS = ("sparse", "dense", "hybrid")
STAGES = ("formed", "candidates", "ranked", "rendered")
RECEIPTS = range(1, 12)

Flaws = Iterator[tuple[str, str]]
"""Pairs of what is wrong and where."""

key = itemgetter("scenario_id", "path", "pipeline", "channel")
"""An observation's place in the matrix."""

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[+-]\d\d:[0-5]\d)", re.ASCII)


class FieldType(NamedTuple):
    """What a field must be, in words and as a test, and the fields of the objects that it holds."""

    wanted: str
    accepts: Callable[[Any], object]
    fields: "dict[str, FieldType] | None" = None
    by_id: bool = False  # The objects are in lists, each under an id.


def _one_of(*names: str) -> FieldType:
    return FieldType(" or ".join(names), names.__contains__)


def _hex(length: int) -> FieldType:
    match = re.compile(f"[0-9a-f]{{{length}}}").fullmatch
    return FieldType(f"{length} lowercase hex digits", lambda v: type(v) is str and match(v))


def _whole(low: int, high: int) -> FieldType:
    return FieldType(f"a whole number from {low} to {high:,}", lambda v: type(v) is int and low <= v <= high)


def _object(fields: dict[str, FieldType]) -> FieldType:
    return FieldType("an object", lambda v: type(v) is dict, fields)


def _objects(fields: dict[str, FieldType], most: int) -> FieldType:
    return FieldType(
        f"a list of at most {most:,} objects", lambda v: type(v) is list and len(v) <= most, fields
    )


def _objects_by_id(fields: dict[str, FieldType], most: int) -> FieldType:
    def accepts(value: Any) -> bool:
        if type(value) is not dict or len(value) > most:
            return False
        return all(_is_id(name) and type(held) is list for name, held in value.items())

    return FieldType(f"an object of at most {most} ids, each with a list", accepts, fields, by_id=True)


def _or_null(kind: FieldType) -> FieldType:
    return FieldType(f"{kind.wanted}, or null", lambda v: v is None or kind.accepts(v))


def _is_id(value: Any) -> bool:
    return type(value) is str and 0 < len(value) <= 128


def _is_time(value: Any) -> bool:
    try:
        return bool(_TIME.fullmatch(value) and datetime.fromisoformat(value))
    except (TypeError, ValueError):
        return False


_ID = FieldType("text of 1 to 128 characters", _is_id)
_IDS = FieldType("a list of texts of 1 to 128 characters", lambda v: type(v) is list and all(map(_is_id, v)))
_DIGEST = _hex(64)
_MOMENT = FieldType("a time with a zone, such as 2027-01-31T09:30:00Z", _is_time)
_FLAG = FieldType("true or false", lambda v: type(v) is bool)
_COUNT = _whole(0, 10**12)
_AMOUNT = FieldType("a finite number from 0", lambda v: is_number(v) and v >= 0)
_ACTION = _one_of("answer", "clarify", "abstain")

IDENTITY = {
    "build_ref": _hex(40),
    "implementation_sha256": _DIGEST,
    "corpus_sha256": _DIGEST,
    "scenario_manifest_sha256": _DIGEST,
    "scorer_sha256": _DIGEST,
    "configuration_sha256": _DIGEST,
    "embedding_configuration_sha256": _DIGEST,
    "formation_configuration_sha256": _DIGEST,
    "reader_configuration_sha256": _DIGEST,
    "index_manifest_sha256": _DIGEST,
    "independence_review_sha256": _DIGEST,
    "preregistration_sha256": _DIGEST,
    "frozen_controls_sha256": _DIGEST,
}
PREREGISTRATION = {
    "registered_at": _MOMENT,
    "baseline_report_sha256": _DIGEST,
    "context_tokens": _whole(1, 100_000),
    "p95_latency_ms": _AMOUNT,
    "maximum_case_usd": _AMOUNT,
}
SCENARIO = {
    "id": _ID,
    "family": _one_of(*FAMILIES),
    "split": _one_of(*SPLITS),
    "scenario_lineage": _ID,
    "query_lineage": _ID,
    "history_sha256": _DIGEST,
    "required_evidence": _IDS,
    "required_answer_atoms": _IDS,
    "expected_action": _ACTION,
    "implicit_task": _FLAG,
    "known_incident": _FLAG,
}
OBSERVATION = {
    "identity_sha256": _DIGEST,
    "scenario_id": _ID,
    "path": _one_of(*PATHS),
    "pipeline": _one_of(*PIPELINES),
    "channel": _one_of(*CHANNELS),
    "observed_at": _MOMENT,
    **dict.fromkeys((*STAGES, "answer_atoms"), _IDS),
    "action": _ACTION,
    **dict.fromkeys(("unsupported_atoms", "invalid_current_ids", "boundary_failures"), _IDS),
    **dict.fromkeys(("searches", "rounds", "context_tokens", "input_tokens", "output_tokens"), _COUNT),
    "elapsed_ms": _AMOUNT,
    "cost_usd": _AMOUNT,
}
RECEIPT = {
    "identity_sha256": _DIGEST,
    "gate": _whole(RECEIPTS[0], RECEIPTS[-1]),
    "report_sha256": _DIGEST,
    "passed": _COUNT,
    "failed": _COUNT,
}
BUNDLE = {
    "version": _one_of(VERSION),
    "identity": _object(IDENTITY),
    "preregistration": _object(PREREGISTRATION),
    "scenarios": _objects(SCENARIO, 10_000),
    "observations": _objects(OBSERVATION, 120_000),
    "gates": _objects(RECEIPT, 100),
}

SOURCE = {"source_id": _ID, "text_sha256": _DIGEST}
WITNESS = SOURCE | {
    "session_id": _ID,
    "event_sequence": _whole(1, 10**12),
    "belief_id": _ID,
    "anchor_rank": _or_null(_whole(1, 10_000)),
    "rendered": _FLAG,
}
SCENARIO_2 = SCENARIO | {"evidence_sources": _objects_by_id(SOURCE, 100)}
OBSERVATION_2 = OBSERVATION | {
    "recovered_sources": _objects(WITNESS, 12),
    "rendered_noise_items": _whole(0, 20),
    "global_rank_certifiable": _FLAG,
}
BUNDLE_2 = BUNDLE | {
    "version": _one_of(VERSION_2),
    "scenarios": _objects(SCENARIO_2, 10_000),
    "observations": _objects(OBSERVATION_2, 120_000),
}
BUNDLES = {VERSION: BUNDLE, VERSION_2: BUNDLE_2}


def misshapen(value: Any, fields: dict[str, FieldType], place: str) -> Flaws:
    """Every missing, unknown or ill-typed field. The other checks rely on there being none."""
    if type(value) is not dict:
        yield "an object is needed", place
        return
    for name in filterfalse(fields.__contains__, value):
        yield "a field is unknown", f"{quote(name)} in {place}"
    for name, (wanted, accepts, inner, by_id) in fields.items():
        if name not in value:
            yield f"`{name}` is missing", place
        elif not accepts(held := value[name]):
            yield f"`{name}` must be {wanted}", f"{place} has {quote(held)}"
        elif inner:
            path = name if "version" in fields else f"{place}.{name}"
            for item, where in _items(held, path, by_id):
                yield from misshapen(item, inner, where)


def _items(held: Any, path: str, by_id: bool = False) -> Iterator[tuple[Any, str]]:
    """Each thing in a field that must be an object, with its place."""
    if by_id:
        for name, listed in held.items():
            yield from _items(listed, f"{path}[{quote(name)}]")
    elif type(held) is list:
        yield from ((item, f"{path}[{index}]") for index, item in enumerate(held))
    else:
        yield held, path


def label(observation: Object) -> str:
    return "/".join(key(observation))
