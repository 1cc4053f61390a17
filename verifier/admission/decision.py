"""The decision: shape, then every rule and gate, then the caller's identity."""

from collections import defaultdict

from verifier.admission import files, rules, schema
from verifier.admission.digests import identity_digest
from verifier.admission.gates import EXAMPLES, quality
from verifier.faults import Refused, a_few, quote
from verifier.values import FilePath, Object

TRUST = (
    "Admission means that a bundle is complete, meets the gates and names the identity that you supplied.",
    "Hashes do not prove honest measurement, review, prior registration or independent authorship,",
    "and the reports behind the receipts were not opened. For those you trust whoever made the bundle.",
)


def assess(bundle: Object) -> Object:
    """Recompute every rule and gate. This is not yet admission: it takes the bundle's word for its identity."""
    version = bundle.get("version", schema.VERSION) if type(bundle) is dict else schema.VERSION
    if type(version) is not str or version not in schema.BUNDLES:
        known = " and ".join(schema.BUNDLES)
        return _refusal(f"version {quote(version)} is unknown; this verifier reads {known}")
    if reasons := _reasons(schema.misshapen(bundle, schema.BUNDLES[version], "the bundle")):
        return _refusal(*reasons)
    measured = quality(bundle["scenarios"], bundle["observations"], bundle["preregistration"])
    reasons = _reasons(rules.broken(bundle)) + measured["reasons"]
    ok = not reasons and all(gate["ok"] for gate in measured["gates"])
    return {"ok": ok, "refused": False, **measured, "reasons": reasons}


def admit(path: FilePath, identity: Object | FilePath) -> Object:
    """Assess a bundle file, and hold it to the identity (or identity file) of what is really deployed."""
    return decide(path, identity)[0]


def decide(path: FilePath, identity: Object | FilePath) -> tuple[Object, files.Mark | None]:
    """What `admit` returns, and the mark of the file that it judged."""
    try:
        active = identity if isinstance(identity, dict) else files.load(identity)[0]
        bundle, mark = files.load(path)
    except Refused as error:
        return _with_digests(_refusal(str(error))), None
    if reasons := _reasons(schema.misshapen(active, schema.IDENTITY, "the supplied identity")):
        return _with_digests(_refusal(*reasons), mark.digest), mark
    result = assess(bundle)
    if not result["refused"] and bundle["identity"] != active:
        names = ", ".join(name for name in schema.IDENTITY if bundle["identity"][name] != active[name])
        result["reasons"].insert(0, f"the bundle's identity is not the one supplied: {names}")
        result["ok"] = False
    return _with_digests(result, mark.digest, identity_digest(active)), mark


def _reasons(flaws: schema.Flaws) -> list[str]:
    """One line for each kind of flaw, however often it occurs."""
    places = defaultdict(list)
    for flaw, place in flaws:
        places[flaw].append(place)
    return [f"{flaw}: {a_few(found, EXAMPLES)}" for flaw, found in places.items()]


def _refusal(*reasons: str) -> Object:
    """The result for input that could not be assessed."""
    return {"ok": False, "refused": True, "gates": [], "cells": [], "reasons": list(reasons)}


def _with_digests(result: Object, bundle: str | None = None, identity: str | None = None) -> Object:
    return result | {"bundle_sha256": bundle, "identity_sha256": identity, "trust": " ".join(TRUST)}
