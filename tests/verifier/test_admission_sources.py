"""Version 2 of docs/format/admission.md, on a made-up bundle where hybrid has its evidence only through sources."""

import json

import pytest

from tests.verifier.test_admission_bundle import Fabricated, backwards, no_collector, scenario, sha  # noqa: F401
from verifier.admission import VERSION, VERSION_2, admit, assess, manifest_digest, quality

PLACE = "goals-0/automatic/formation/hybrid"
STAGES = ("formed", "candidates", "ranked", "rendered")


def source(number):
    return {"source_id": f"t{number}", "text_sha256": sha(f"turn {number}")}


def witness(number, **fields):
    seen = {
        "session_id": "s",
        "event_sequence": number,
        "belief_id": "m",
        "anchor_rank": 20,
        "rendered": True,
    }
    return source(number) | seen | fields


def without_the_evidence_id():
    b = Fabricated()
    for observation in b.observations.values():
        observation.update({stage: ["m"] for stage in STAGES})
    return b


def recovering():
    b = without_the_evidence_id()
    for each in b.scenarios.values():
        each["evidence_sources"] = {"e": [source(1), source(2)], "spare": [source(3), source(4)]}
    for observation in b.observations.values():
        witnesses = [witness(1), witness(2)] if observation["channel"] == "hybrid" else []
        observation.update(recovered_sources=witnesses, rendered_noise_items=7, global_rank_certifiable=True)
    return b


def hybrid_cell(result):
    return next(cell for cell in result["cells"] if cell["channel"] == "hybrid")


def test_sources_without_the_evidence_id_are_admitted_in_version_2_only(tmp_path):
    bundle = recovering().seal(VERSION_2)
    (path := tmp_path / "bundle.json").write_text(json.dumps(bundle))
    result = admit(path, bundle["identity"])
    assert (result["ok"], result["reasons"]) == (True, [])
    cell = hybrid_cell(result)
    assert [cell[f"{stage}_recall"] for stage in STAGES] == [0, 1, 1, 1]
    assert (cell["direct_ranked_recall"], cell["source_rendered_recall"], cell["noise"]) == (0, 1, 7 * 200)

    old = assess(without_the_evidence_id().seal())
    cell = hybrid_cell(old)
    assert (old["ok"], cell["rendered_recall"], cell["success"], cell["noise"]) == (False, 0, 0, 200)
    assert len(old["gates"]) == len(result["gates"]) - 1 and "source_rendered_recall" not in cell


@pytest.mark.parametrize(
    ("witnesses", "ids", "recalls"),
    [
        ([witness(1), witness(2)], [], [0, 1, 1, 1]),
        ([witness(1), witness(2)], ["e"], [1, 1, 1, 1]),
        ([], ["e"], [1, 1, 1, 1]),
        ([witness(1)], [], [0, 0, 0, 0]),
        ([witness(3), witness(4)], [], [0, 0, 0, 0]),
        ([witness(1), witness(2, text_sha256=sha("another text"))], [], [0, 0, 0, 0]),
        ([witness(1, source_id="t2"), witness(2, source_id="t1")], [], [0, 0, 0, 0]),
        ([witness(1), witness(2, anchor_rank=21)], [], [0, 1, 0, 1]),
        ([witness(1), witness(2, anchor_rank=None)], [], [0, 1, 0, 1]),
        ([witness(1), witness(2, rendered=False)], [], [0, 1, 1, 0]),
    ],
)
def test_evidence_counts_once_at_each_stage_that_all_its_exact_sources_reached(witnesses, ids, recalls):
    b = recovering()
    seen = b.at("goals-30", pipeline="seeded") | dict.fromkeys(STAGES, ids) | {"recovered_sources": witnesses}
    cell = hybrid_cell(quality([b.scenarios["goals-30"]], [seen], b.preregistration))
    assert [cell[f"{stage}_recall"] for stage in STAGES] == recalls
    assert cell["success"] == recalls[-1]


def test_each_further_rule_gives_its_reason():
    b = recovering()
    changes = {
        "a witness matches no expected source": [witness(1), witness(2, text_sha256=sha("another text"))],
        "a source is witnessed twice": [witness(1), witness(1, event_sequence=9)],
        "an observation has more than 3 witnesses": [witness(n) for n in (1, 2, 3, 4)],
        "a witness has no `anchor_rank`": [witness(1, anchor_rank=None)],
    }
    expected = {}
    for number, (reason, witnesses) in enumerate(changes.items()):
        b.at(f"goals-{number}", "dense")["recovered_sources"] = witnesses
        expected[reason] = f"goals-{number}/automatic/formation/dense"
    b.at("goals-9", "dense")["recovered_sources"] = [witness(1), witness(2, event_sequence=1)]
    expected["a source is witnessed twice"] += ", goals-9/automatic/formation/dense"
    b.at("goals-8", "dense")["recovered_sources"] = [witness(n) for n in (1, 2, 3)]
    b.at("goals-0")["global_rank_certifiable"] = False
    expected["uncertified rankings must be at most 0"] = f"{PLACE} has 1"
    for name, sources in {
        "goals-10": [],
        "goals-11": [source(n) for n in range(21)],
        "goals-12": [source(n) for n in range(20)],
        "goals-13": [source(5), source(5)],
        "goals-14": [source(1) | {"text_sha256": sha("another text")}],
    }.items():
        b.scenarios[name]["evidence_sources"]["more"] = sources
    expected["a piece of evidence must have 1 to 20"] = "goals-10, goals-11"
    expected["a piece of evidence expects one source twice"] = "goals-13"
    expected["a scenario gives one source two digests"] = "goals-14"

    result = assess(b.seal(VERSION_2))
    assert (result["ok"], result["refused"], len(result["reasons"])) == (False, False, len(expected))
    for start, places in expected.items():
        assert any(each.startswith(start) and each.endswith(f": {places}") for each in result["reasons"]), (
            start
        )


@pytest.fixture(scope="module")
def tiny():
    bundle = recovering().seal(VERSION_2)
    return bundle | {"scenarios": bundle["scenarios"][:1], "observations": bundle["observations"][:1]}


@pytest.mark.parametrize(
    ("part", "fields", "reason"),
    [
        ("scenarios", {"evidence_sources": []}, "`evidence_sources` must be an object"),
        ("scenarios", {"evidence_sources": {"e": source(1)}}, "`evidence_sources` must be an object"),
        ("scenarios", {"evidence_sources": {"": []}}, "`evidence_sources` must be an object"),
        ("scenarios", {"evidence_sources": {"e": [1]}}, "needed: scenarios[0].evidence_sources['e'][0]"),
        ("observations", {"recovered_sources": [source(1)]}, "missing: observations[0].recovered_sources[0]"),
        ("observations", {"recovered_sources": [witness(1)] * 13}, "at most 12"),
        ("observations", {"recovered_sources": [witness(1, anchor_rank=0)]}, "`anchor_rank` must be"),
        ("observations", {"recovered_sources": [witness(1, rendered=None)]}, "`rendered` must be"),
        ("observations", {"rendered_noise_items": 21}, "`rendered_noise_items` must be"),
        ("observations", {"global_rank_certifiable": None}, "`global_rank_certifiable` must be"),
    ],
)
def test_a_misshapen_field_is_refused_with_its_place(tiny, part, fields, reason):
    result = assess(tiny | {part: [tiny[part][0] | fields]})
    assert result["refused"] and reason in result["reasons"][0]


def test_neither_version_takes_the_fields_of_the_other(tiny):
    assert assess(tiny | {"version": VERSION})["reasons"][0].startswith("a field is unknown")
    assert assess(tiny | {"scenarios": [scenario("goals", 0, 1)]})["reasons"] == [
        "`evidence_sources` is missing: scenarios[0]"
    ]
    assert "is unknown" in assess(tiny | {"version": [VERSION_2]})["reasons"][0]


def test_the_manifest_binds_the_expected_sources():
    plain = scenario("goals", 0, 1)
    line = json.dumps(plain, separators=(",", ":"))[:-1]
    line += f',"evidence_sources":{{"z":[{{"source_id":"t1","text_sha256":"{sha("turn 1")}"}}],"e":[]}}}}\n'
    assert manifest_digest([{"evidence_sources": {"z": [backwards(source(1))], "e": []}} | plain]) == sha(
        line
    )
