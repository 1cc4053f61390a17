"""A user's program for `verifier.admission`, written against commit 6ae85c0. Never edit it to suit a later release.

It makes up a bundle in the current folder, and prints what it saw as one JSON object.
"""

import json
from hashlib import sha256
from itertools import product
from pathlib import Path

from verifier.admission import (
    VERSION,
    Binding,
    admit,
    assess,
    identity_digest,
    manifest_digest,
    preregistration_digest,
    quality,
)

FAMILIES = "attributes preferences relationships goals decisions routines temporal complex"
ARTIFACTS = (
    "implementation corpus scorer configuration embedding_configuration formation_configuration "
    "reader_configuration index_manifest independence_review frozen_controls"
)


def digest(text):
    return sha256(text.encode()).hexdigest()


def scenario(family, number):
    name = f"{family}-{number}"
    return {
        "id": name,
        "family": family,
        "split": "holdout" if number % 2 else "development",
        "scenario_lineage": name,
        "query_lineage": name,
        "history_sha256": digest(name),
        "required_evidence": ["turn"],
        "required_answer_atoms": ["atom"],
        "expected_action": "answer",
        "implicit_task": number < 20,
        "known_incident": number == 0,
    }


def observation(identity_sha256, scenario, path, pipeline, channel):
    """Sparse retrieval misses every implicit task, and the others miss nothing."""
    found = [] if channel == "sparse" and scenario["implicit_task"] else ["turn"]
    return {
        "identity_sha256": identity_sha256,
        "scenario_id": scenario["id"],
        "path": path,
        "pipeline": pipeline,
        "channel": channel,
        "observed_at": "2025-01-02T00:00:00Z",
        "formed": ["turn"],
        **dict.fromkeys(("candidates", "ranked", "rendered"), found),
        "answer_atoms": ["atom"] if found else [],
        "action": "answer" if found else "abstain",
        **{field: [] for field in ("unsupported_atoms", "invalid_current_ids", "boundary_failures")},
        **dict.fromkeys(("searches", "rounds", "context_tokens", "input_tokens", "output_tokens"), 1),
        "elapsed_ms": 20.5,
        "cost_usd": 0.001,
    }


def made_up_bundle():
    scenarios = [scenario(family, number) for family in FAMILIES.split() for number in range(50)]
    preregistration = {
        "registered_at": "2025-01-01T00:00:00Z",
        "baseline_report_sha256": digest("baseline"),
        "context_tokens": 600,
        "p95_latency_ms": 100,
        "maximum_case_usd": 0.05,
    }
    identity = {f"{name}_sha256": digest(name) for name in ARTIFACTS.split()} | {
        "build_ref": "0" * 40,
        "scenario_manifest_sha256": manifest_digest(scenarios),
        "preregistration_sha256": preregistration_digest(preregistration),
    }
    identity_sha256 = identity_digest(identity)
    cases = product(
        scenarios, ("automatic", "deliberate"), ("seeded", "formation"), ("sparse", "dense", "hybrid")
    )
    receipt = {
        "identity_sha256": identity_sha256,
        "report_sha256": digest("report"),
        "passed": 1,
        "failed": 0,
    }
    return {
        "version": VERSION,
        "identity": identity,
        "preregistration": preregistration,
        "scenarios": scenarios,
        "observations": [observation(identity_sha256, *case) for case in cases],
        "gates": [receipt | {"gate": gate} for gate in range(1, 12)],
    }


def bind():
    binding = Binding("bundle.json", "identity.json")
    at_first = binding.holds()
    Path("bundle.json").unlink()
    once_gone = binding.holds()
    binding.revalidate()
    return [at_first, once_gone, binding.holds(), bool(binding.reasons)]


if __name__ == "__main__":
    bundle = made_up_bundle()
    Path("bundle.json").write_text(json.dumps(bundle))
    Path("identity.json").write_text(json.dumps(bundle["identity"]))
    admitted = admit("bundle.json", bundle["identity"])
    fields = ("ok", "refused", "reasons", "gates", "cells", "bundle_sha256", "identity_sha256")
    seen = {
        "admit": {field: admitted[field] for field in fields},
        "assess": assess(bundle | {"gates": []})["ok"],
        "quality": quality(bundle["scenarios"], bundle["observations"][1:], bundle["preregistration"])[
            "gates"
        ],
        "binding": bind(),
    }
    print(json.dumps(seen))
