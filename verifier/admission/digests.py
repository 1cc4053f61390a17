"""The three digests, each over compact JSON with the fields in the schema's order."""

import json
from collections.abc import Iterable

from verifier.admission.schema import IDENTITY, PREREGISTRATION, SCENARIO, SOURCE
from verifier.values import Object, sha256

_compact = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def identity_digest(identity: Object) -> str:
    """The `identity_sha256` that every observation and receipt carries."""
    return sha256(_compact(_ordered(identity, IDENTITY)).encode())


def preregistration_digest(preregistration: Object) -> str:
    """The identity's `preregistration_sha256`."""
    return sha256(_compact(_ordered(preregistration, PREREGISTRATION)).encode())


def manifest_digest(scenarios: Iterable[Object]) -> str:
    """The identity's `scenario_manifest_sha256`, in either version."""
    return sha256("".join(_scenario_line(scenario) + "\n" for scenario in scenarios).encode())


def _scenario_line(scenario: Object) -> str:
    fields = _ordered(scenario, SCENARIO)
    if "evidence_sources" in scenario:
        fields["evidence_sources"] = {
            evidence: [_ordered(source, SOURCE) for source in sources]
            for evidence, sources in scenario["evidence_sources"].items()
        }
    return _compact(fields)


def _ordered(value: Object, fields: Iterable[str]) -> Object:
    return {name: value[name] for name in fields}
