"""The decision: shape, then every rule and gate, then the caller's identity."""

from verifier.admission import files, rules, schema
from verifier.admission.gates import quality
from verifier.admission.reasons import grouped
from verifier.faults import Refused, brief
from verifier.values import Object

TRUST = (
    "Admission means that a bundle is complete, meets the gates and names the identity that you supplied.",
    "Hashes do not prove honest measurement, review, prior registration or independent authorship,",
    "and the reports behind the receipts were not opened. For those you trust whoever made the bundle.",
)


def assess(bundle: Object) -> Object:
    """Recompute every rule and gate. This is not yet admission: it takes the bundle's word for its identity."""
    if type(bundle) is dict and (version := bundle.get("version", schema.VERSION)) != schema.VERSION:
        return refusal(f"version {brief(version)} is unknown; this verifier reads {schema.VERSION}")
    if reasons := grouped(schema.misshapen(bundle, schema.BUNDLE, "the bundle")):
        return refusal(*reasons)
    measured = quality(bundle["scenarios"], bundle["observations"], bundle["preregistration"])
    reasons = grouped(rules.broken(bundle)) + measured["reasons"]
    ok = not reasons and all(gate["ok"] for gate in measured["gates"])
    return {"ok": ok, "refused": False, **measured, "reasons": reasons}


def admit(path: files.FilePath, identity: Object | files.FilePath) -> Object:
    """Assess a bundle file, and hold it to the identity (or identity file) of what is really deployed."""
    return decide(path, identity)[0]


def decide(path: files.FilePath, identity: Object | files.FilePath) -> tuple[Object, files.Mark | None]:
    """What `admit` returns, and the mark of the file that it judged."""
    try:
        active = identity if isinstance(identity, dict) else files.load(identity)[0]
        bundle, mark = files.load(path)
    except Refused as error:
        return _stamped(refusal(str(error))), None
    if reasons := grouped(schema.misshapen(active, schema.IDENTITY, "the supplied identity")):
        return _stamped(refusal(*reasons), mark.digest), mark
    result = assess(bundle)
    if not result["refused"] and (
        names := [x for x in schema.IDENTITY if bundle["identity"][x] != active[x]]
    ):
        result["reasons"].insert(0, f"the bundle's identity is not the one supplied: {', '.join(names)}")
        result["ok"] = False
    return _stamped(result, mark.digest, schema.identity_digest(active)), mark


def refusal(*reasons: str) -> Object:
    """The result for input that could not be assessed."""
    return {"ok": False, "refused": True, "gates": [], "cells": [], "reasons": list(reasons)}


def _stamped(result: Object, bundle: str | None = None, identity: str | None = None) -> Object:
    return result | {"bundle_sha256": bundle, "identity_sha256": identity, "trust": " ".join(TRUST)}
