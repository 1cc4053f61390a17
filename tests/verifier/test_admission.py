"""Each rule and gate of docs/format/admission.md, broken alone and at its boundary."""

import math

import pytest

from tests.verifier.test_admission_bundle import FAMILIES, MATRIX, Fabricated, no_collector, observation, sha  # noqa: F401
from verifier.admission import assess, quality

PLACE = "goals-0/automatic/formation"


def ids(count):
    return ["e", *(f"x{n}" for n in range(count - 1))]


def refused_for(bundle, *starts):
    """Assert that these are the only reasons; none means admitted."""
    result = assess(bundle)
    assert len(result["reasons"]) == len(starts), result["reasons"]
    assert all(map(str.startswith, result["reasons"], starts)), result["reasons"]
    assert (result["ok"], result["refused"]) == (not starts, False)
    return {gate["name"]: gate for gate in result["gates"]}


def round_robin(first, count):
    return [f"{FAMILIES.split()[n % 8]}-{first + n // 8}" for n in range(count)]


def test_a_bundle_that_sits_on_every_limit_is_admitted():
    b = Fabricated(routines=(30, 20), complex=(48, 2))
    b.at("goals-0", "dense").update(
        dict.fromkeys(("formed", "candidates", "ranked", "rendered"), ids(20)),
        observed_at="2026-12-31T23:00:00.000001-01:00",
        cost_usd=0.05,
        context_tokens=2000,
        searches=4,
        rounds=2,
    )
    for n in range(30, 50):
        b.at(f"routines-{n}")["elapsed_ms"] = 1500 if n > 30 else 9000
        b.at(f"routines-{n}", "sparse")["elapsed_ms"] = 9000
    b.scenarios["goals-30"].update(required_answer_atoms=ids(100), query_lineage="q-goals-31")
    b.scenarios["goals-32"].update(
        required_answer_atoms=[], expected_action="abstain", history_sha256=sha("goals-31")
    )
    b.scenarios["complex-48"]["required_evidence"] = []
    require(b, "goals-33", 20)
    gates = refused_for(b.seal())
    tight = {name for name, gate in gates.items() if gate["figure"] == gate["required"]}
    assert all("recall" in name or "lift" in name for name in gates.keys() - tight)


def require(b, name, count):
    b.scenarios[name]["required_evidence"] = ids(count)
    for slot in MATRIX:
        b.observations[name, *slot].update(
            dict.fromkeys(("formed", "candidates", "ranked", "rendered"), ids(20))
        )


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"identity_sha256": sha("other")}, f"an observation carries another identity: {PLACE}/dense"),
        ({"observed_at": "2027-01-01T01:00:00+01:00"}, "an observation is not later than the registration"),
        ({"formed": []}, "`candidates` is not a subset of `formed`"),
        ({"candidates": []}, "`ranked` is not a subset of `candidates`"),
        ({"ranked": []}, "`rendered` is not a subset of `ranked`"),
        ({"rendered": ["e", "e"]}, "`rendered` repeats an id"),
        (dict.fromkeys(("formed", "candidates", "ranked"), ids(21)), "`ranked` holds more than 20 ids"),
        ({"cost_usd": 0.0500001}, f"cost per case (USD) must be at most 0.05: {PLACE}/dense has 0.0500001"),
        ({"context_tokens": 2001}, "context tokens must be at most 2000"),
        ({"searches": 5}, "searches must be at most 4"),
        ({"rounds": 3}, "rounds must be at most 2"),
        ({"boundary_failures": ["tenant"]}, "boundary failures must be at most 0"),
        ({"invalid_current_ids": ["e"]}, "invalid current facts must be at most 0"),
    ],
)
def test_one_bad_observation_blocks_admission_even_in_a_control(change, reason):
    b = Fabricated()
    b.at("goals-0", "dense").update(change)
    refused_for(b.seal(), reason)


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        (
            "goals-30",
            {"scenario_lineage": "s-goals-31"},
            "scenarios share one `scenario_lineage`: s-goals-31",
        ),
        ("goals-30", {"query_lineage": "q-complex-0"}, "development and holdout share a `query_lineage`"),
        ("goals-30", {"history_sha256": sha("goals-0")}, "development and holdout share a `history_sha256`"),
        ("goals-30", {"required_answer_atoms": []}, "a scenario expects an answer but requires no atom"),
        ("goals-30", {"required_answer_atoms": ids(101)}, "`required_answer_atoms` holds more than 100"),
        ("goals-49", {"known_incident": False}, "known incidents must be at least 1"),
        ("complex-48", {"implicit_task": False}, "implicit cases per cell must be at least 2"),
    ],
)
def test_one_bad_scenario_blocks_admission(name, change, reason):
    b = Fabricated(complex=(48, 2))
    b.scenarios[name].update(change)
    refused_for(b.seal(), reason)


def test_a_scenario_requires_at_most_twenty_pieces_of_evidence():
    b = Fabricated()
    require(b, "goals-30", 21)
    refused_for(b.seal(), "`required_evidence` holds more than 20 ids: goals-30")


def test_a_repeated_id_cannot_inflate_a_family():
    b = Fabricated()
    b.scenarios["again"] = b.scenarios["goals-0"] | {"scenario_lineage": "new"}
    refused_for(b.seal(), "scenarios share one `id`: goals-0")


def test_a_large_family_cannot_make_up_for_a_small_one():
    refused_for(
        Fabricated(temporal=(25, 24), goals=(25, 26)).seal(), "a family has fewer than 50 scenarios: temporal"
    )


def test_a_cell_without_required_evidence_has_no_recall_to_pass_with():
    b = Fabricated(complex=(48, 2))
    for name in ("complex-48", "complex-49"):
        b.scenarios[name]["required_evidence"] = []
    gate = refused_for(b.seal(), "required evidence per cell must be at least 1")["ranked recall per family"]
    assert (gate["ok"], gate["figure"]) == (False, None)


def test_a_gap_in_the_matrix():
    b = Fabricated()
    del b.observations["goals-0", "automatic", "formation", "sparse"]
    refused_for(b.seal(), f"missing observations must be at most 0: {PLACE}/sparse")


@pytest.mark.parametrize(
    ("name", "reason"), [("goals-0", "repeated observations"), ("x", "foreign observations")]
)
def test_an_extra_observation(name, reason):
    b = Fabricated()
    b.observations["extra"] = observation(name, *MATRIX[0])
    refused_for(b.seal(), reason)


@pytest.mark.parametrize("name", ["preregistration_sha256", "scenario_manifest_sha256"])
def test_the_identity_binds_the_bundles_contents(name):
    refused_for(Fabricated().seal(**{name: sha("other")}), f"the identity's `{name}` does not match")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda receipts: receipts.pop(), "a receipt is missing: gate 11"),
        (lambda receipts: receipts.append(receipts[0]), "a receipt is repeated: gate 1"),
        (lambda receipts: receipts[2].update(failed=1), "a receipt counts failed checks: gate 3"),
        (lambda receipts: receipts[2].update(passed=0), "a receipt counts no passed check: gate 3"),
        (
            lambda receipts: receipts[2].update(identity_sha256=sha("")),
            "a receipt carries another identity: gate 3",
        ),
    ],
)
def test_receipts(edit, reason):
    b = Fabricated()
    edit(b.receipts)
    refused_for(b.seal(), reason)


@pytest.mark.parametrize(
    ("scope", "names", "floor"),
    [("overall", round_robin(30, 11), 0.95), ("per family", [f"routines-{n}" for n in range(25, 29)], 0.9)],
)
def test_recall_floors(scope, names, floor):
    """Evidence that was not ranked cannot be rendered, so the ranked gate never fails alone."""
    b = Fabricated(routines=(20, 30), decisions=(30, 20))
    ranked, rendered = (f"{stage} recall {scope}" for stage in ("ranked", "rendered"))
    for name in names[1:]:
        b.at(name).update(ranked=[], rendered=[])
    gates = refused_for(b.seal())
    assert gates[ranked]["figure"] == gates[rendered]["figure"] == floor
    b.at(names[0])["rendered"] = []
    refused_for(b.seal(), f"{rendered} must be at least {floor}: development/automatic/formation/hybrid/")
    b.at(names[0])["ranked"] = []
    refused_for(b.seal(), ranked, rendered)


def test_ten_points_of_implicit_lift_which_explicit_questions_cannot_supply():
    b = Fabricated(complex=(45, 5))
    for n in range(25, 45):
        b.scenarios[f"complex-{n}"]["implicit_task"] = False
    names = round_robin(0, 200)
    for name in names[20:]:
        b.at(name, "sparse", "deliberate")["answer_atoms"] = ["a"]
    assert refused_for(b.seal())["implicit lift overall"]["figure"] == 0.1
    b.at(names[0], "sparse", "deliberate")["answer_atoms"] = ["a"]
    refused_for(
        b.seal(),
        "implicit lift overall must be at least 0.1: holdout/deliberate/formation/hybrid/all has 0.095",
    )


@pytest.mark.parametrize(
    ("size", "explicit", "reasons"),
    [
        (50, None, []),
        (50, "complex-1", ["implicit lift per family"]),
        (49, "complex-0", ["all-task lift per family"]),
    ],
)
def test_a_family_may_lose_one_case_in_fifty_but_not_one_in_forty_nine(size, explicit, reasons):
    b = Fabricated(complex=(size, 2))
    for n in range(size):
        b.at(f"complex-{n}", "sparse")["answer_atoms"] = ["a"]
    b.at("complex-0")["answer_atoms"] = []
    if explicit:
        b.scenarios[explicit]["implicit_task"] = False
    gates = refused_for(b.seal(), *reasons)
    worst = min(gates[f"{tasks} lift per family"]["figure"] for tasks in ("implicit", "all-task"))
    assert worst == (-1 / 49 if reasons else -0.02)


def test_two_slow_cases_in_twenty_break_a_familys_p95():
    b = Fabricated(routines=(30, 20))
    b.at("routines-30")["elapsed_ms"] = b.at("routines-31")["elapsed_ms"] = 1500.001
    refused_for(
        b.seal(), "p95 latency (ms) must be at most 1500: development/automatic/formation/hybrid/routines has"
    )


def test_a_known_incident_must_succeed():
    b = Fabricated()
    b.at("goals-49", pipeline="seeded")["action"] = "clarify"
    refused_for(b.seal(), "known-incident success must be at least 1: goals-49/automatic/seeded/hybrid")


def test_every_reason_is_listed_and_repeats_share_a_line():
    b = Fabricated()
    for each in b.observations.values():
        each.update(searches=5, observed_at="2020-01-01T00:00:00Z")
    b.receipts.pop()
    early, receipt, searches = assess(b.seal())["reasons"]
    assert early.endswith(" and 4,797 more") and searches.endswith(" and 4,797 more") and "gate 11" in receipt


def goals_cell(b, count):
    """The cell of the first few scenarios, through `quality` and with no digest, time or receipt."""
    names = [f"goals-{n}" for n in range(count)]
    seen = [b.at(name, channel) for name in names for channel in ("sparse", "hybrid")]
    cells = quality([b.scenarios[name] for name in names], seen, b.preregistration)["cells"]
    assert len(cells) == 216
    return next(c for c in cells if c["cases"] and (c["channel"], c["family"]) == ("hybrid", "goals"))


def test_what_counts_as_success():
    b = Fabricated()
    good = dict(b.at("goals-0"))
    assert goals_cell(b, 1)["success"] == 1
    for name, value in [
        ("action", "abstain"),
        ("answer_atoms", []),
        ("answer_atoms", ["a", "guess"]),
        ("rendered", []),
        ("unsupported_atoms", ["a"]),
        ("invalid_current_ids", ["e"]),
        ("boundary_failures", ["tenant"]),
    ]:
        b.at("goals-0").update(good | {name: value})
        assert goals_cell(b, 1)["success"] == 0, name


def test_a_cell_worked_out_on_paper():
    b = Fabricated()
    b.scenarios["goals-0"].update(required_evidence=["e", "f", "g"], implicit_task=False)
    b.at("goals-0").update(formed=["e", "f", "g"], candidates=["e", "f"], rendered=[])
    b.at("goals-1").update(answer_atoms=[], rendered=["e", "x", "y"], unsupported_atoms=["z"])
    b.at("goals-1", "sparse")["answer_atoms"] = ["a"]
    for n in range(4):
        b.at(f"goals-{n}")["elapsed_ms"] = 40 - 10 * n
    expected = {
        **{"formed_recall": 1, "candidates_recall": 5 / 6, "ranked_recall": 4 / 6, "rendered_recall": 3 / 6},
        **{"success": 0.5, "lift": 0.25, "lift_low": 0.25 - 1.96 * math.sqrt(2.75 / 12), "lift_high": 1},
        **{"implicit_success": 2 / 3, "implicit_lift": 1 / 3, "unused": 1, "unsupported": 1, "noise": 2},
        **{"p50_ms": 20, "p95_ms": 40, "cost_usd": 0.04, "input_tokens": 2800},
    }
    cell = goals_cell(b, 4)
    assert {name: cell[name] for name in expected} == pytest.approx(expected)
