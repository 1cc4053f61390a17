"""A release's identity. It follows from a lock, a commit and a review, so it can be had without the run."""

from harness.canonical import Json, digest
from harness.protocol.lock import Lock
from verifier.admission import manifest_digest, preregistration_digest


def identity(
    lock: Lock, registered: Json, scenarios: list[Json], *, commit: str, code: str, review: str
) -> Json:
    """`code` is the source digest, and `review` the digest of the independence review's file."""
    plan = lock.plan
    protocol = plan["protocol"]
    retrievers = {
        name: [channel["retriever"] for channel in arm["channels"] if "retriever" in channel]
        for name, arm in protocol["arms"].items()
    }
    controls = {name: protocol["arms"][name] for name in protocol["controls"]}
    covered = {
        "corpus": plan["corpus"],
        "scorer": [protocol["measures"], code],
        "configuration": plan,
        "embedding_configuration": retrievers,
        "formation_configuration": [protocol["worker"]["model"], plan["texts"]],
        "reader_configuration": [protocol["worker"], plan["texts"]],
        "index_manifest": [plan["corpus"], retrievers],
        "frozen_controls": [controls, [cell for cell in lock.cells if cell["arm"] in controls]],
    }
    return {f"{name}_sha256": digest(value) for name, value in covered.items()} | {
        "build_ref": commit,
        "implementation_sha256": code,
        "scenario_manifest_sha256": manifest_digest(scenarios),
        "independence_review_sha256": review,
        "preregistration_sha256": preregistration_digest(registered),
    }
