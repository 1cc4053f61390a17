"""A release bundle fabricated for the tests, in which nothing was measured or reviewed, and its digests."""

import gc
import hashlib
from itertools import product

import pytest

from verifier.admission import identity_digest, manifest_digest, preregistration_digest

FAMILIES = "attributes preferences relationships goals decisions routines temporal complex"
DIGESTS = (
    "implementation corpus scenario_manifest scorer configuration embedding_configuration formation_configuration "
    "reader_configuration index_manifest independence_review preregistration frozen_controls"
)
MATRIX = list(product(("automatic", "deliberate"), ("seeded", "formation"), ("sparse", "dense", "hybrid")))


@pytest.fixture(autouse=True, scope="module")
def no_collector():
    """Bundles hold no cycles, and searching their 40,000 lists for one is a large part of the time here."""
    gc.disable()
    yield
    gc.enable()


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def scenario(family, n, holdout):
    name = f"{family}-{n}"
    return {
        "id": name,
        "family": family,
        "split": "holdout" if n < holdout else "development",
        "scenario_lineage": f"s-{name}",
        "query_lineage": f"q-{name}",
        "history_sha256": sha(name),
        "required_evidence": ["e"],
        "required_answer_atoms": ["a"],
        "expected_action": "answer",
        "implicit_task": True,
        "known_incident": name == "goals-49",
    }


def observation(name, path, pipeline, channel):
    return {
        "scenario_id": name,
        "path": path,
        "pipeline": pipeline,
        "channel": channel,
        "observed_at": "2027-01-02T00:00:00Z",
        **{stage: ["e"] for stage in ("formed", "candidates", "ranked", "rendered")},
        "answer_atoms": ["a"] if channel == "hybrid" else [],
        "action": "answer",
        "unsupported_atoms": [],
        "invalid_current_ids": [],
        "boundary_failures": [],
        "searches": 1,
        "rounds": 1,
        "context_tokens": 500,
        "input_tokens": 700,
        "output_tokens": 20,
        "elapsed_ms": 100,
        "cost_usd": 0.01,
    }


class Fabricated:
    """Scenarios `FAMILY-0` to `FAMILY-49`, the first 25 held out. Hybrid always succeeds, and controls never.

    A keyword resizes a family: `goals=(holdout, development)`.
    """

    def __init__(self, **sizes):
        sizes = dict.fromkeys(FAMILIES.split(), (25, 25)) | sizes
        made = (scenario(family, n, size[0]) for family, size in sizes.items() for n in range(sum(size)))
        self.scenarios = {s["id"]: s for s in made}
        self.observations = {(x, *slot): observation(x, *slot) for x in self.scenarios for slot in MATRIX}
        self.receipts = [
            {"gate": n, "report_sha256": sha(str(n)), "passed": 1, "failed": 0} for n in range(1, 12)
        ]
        self.preregistration = {
            "registered_at": "2027-01-01T00:00:00Z",
            "baseline_report_sha256": sha("baseline"),
            "context_tokens": 2000,
            "p95_latency_ms": 1500,
            "maximum_case_usd": 0.05,
        }

    def at(self, name, channel="hybrid", path="automatic", pipeline="formation"):
        return self.observations[name, path, pipeline, channel]

    def seal(self, version="general-recall-release@1", **identity):
        """The bundle, with right digests wherever a test has not set its own."""
        identity = {
            "build_ref": "c" * 40,
            **{f"{name}_sha256": sha(name) for name in DIGESTS.split()},
            "scenario_manifest_sha256": manifest_digest(self.scenarios.values()),
            "preregistration_sha256": preregistration_digest(self.preregistration),
            **identity,
        }
        stamp = {"identity_sha256": identity_digest(identity)}
        return {
            "version": version,
            "identity": identity,
            "preregistration": self.preregistration,
            "scenarios": list(self.scenarios.values()),
            "observations": [stamp | o for o in self.observations.values()],
            "gates": [stamp | receipt for receipt in self.receipts],
        }


def backwards(value):
    return dict(reversed(value.items()))


def test_digests_hash_the_documented_bytes_whatever_the_key_order():
    registered = Fabricated().preregistration | {"maximum_case_usd": 0.00001}
    assert preregistration_digest(backwards(registered)) == sha(
        f'{{"registered_at":"2027-01-01T00:00:00Z","baseline_report_sha256":"{sha("baseline")}",'
        '"context_tokens":2000,"p95_latency_ms":1500,"maximum_case_usd":1e-05}'
    )
    line = (
        '{"id":"\\u00e9","family":"goals","split":"holdout","scenario_lineage":"s-goals-0",'
        f'"query_lineage":"q-goals-0","history_sha256":"{sha("goals-0")}","required_evidence":["e"],'
        '"required_answer_atoms":["a"],"expected_action":"answer","implicit_task":true,"known_incident":false}\n'
    )
    assert manifest_digest([backwards(scenario("goals", 0, 1) | {"id": "é"})] * 2) == sha(line * 2)
    identity = {"build_ref": "b", **{f"{name}_sha256": "d" for name in DIGESTS.split()}}
    fields = "".join(f',"{name}_sha256":"d"' for name in DIGESTS.split())
    assert identity_digest(backwards(identity)) == sha(f'{{"build_ref":"b"{fields}}}')
