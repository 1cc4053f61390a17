import json
import os
from collections import Counter
from pathlib import Path

import pytest

import harness
from harness.canonical import sha256
from harness.matching import SPACED_SCRIPTS
from harness.protocol.document import Document
from harness.protocol.shipped import locate
from harness.workloads.scenarios import locomo
from harness.workloads.scenarios.generator import Generated, generate
from harness.workloads.scenarios.scenario import history_digest
from tests.support import scenarios as small
from verifier.admission.schema import FAMILIES

REAL = Path(os.environ.get("LOCOMO", ""))


def holds(text, value):
    return SPACED_SCRIPTS.stands(value.lower(), text.lower())


@pytest.fixture(scope="module")
def corpus():
    return generate(
        Generated(**Document(locate("recall-release")).data["workload"]["scenarios"]["generated"])
    )


def test_every_family_and_split_has_every_kind_of_scenario(corpus):
    assert Counter(each.family for each in corpus) == dict.fromkeys(FAMILIES, 50)
    for place in {(each.family, each.split) for each in corpus}:
        group = [each for each in corpus if (each.family, each.split) == place]
        assert len(group) == len({each.request for each in group}) == 25
        assert len({(each.action, each.implicit) for each in group}) == 6
        assert any(each.withheld for each in group)
        assert [bool(each.atoms[each.fields[-1]].stale) for each in group if each.incident] == [True]
    assert len({history_digest(each.history) for each in corpus}) == 400


def test_the_evidence_states_each_atom_and_the_request_does_not(corpus):
    for each in corpus:
        kept = {t.id: t.text if t.seeded is True else t.seeded for t in each.history if t.seeded}
        assert len(kept) > 50
        assert not kept.keys() & set(each.withheld)
        evidence = " ".join(kept[turn] for turn in each.evidence)
        assert bool(evidence) == (each.action != "abstain")
        for atom in each.atoms.values():
            assert holds(evidence, atom.value)
            assert not holds(each.request, atom.value)
            assert not (atom.stale and holds(evidence, atom.stale))


def test_splits_that_share_wording_are_refused(tmp_path):
    data = small.protocol()
    generated = data["workload"]["scenarios"]["generated"]
    generated["holdout"]["families"]["attributes"][0]["values"][0] = "Sesame"
    with pytest.raises(harness.BadInput, match="shares 'sesame' with development"):
        harness.freeze(small.write(tmp_path, data))


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"evidence": ["t9"]}, "names t9, which is no turn"),
        ({"atoms": {}}, "must give each field"),
        ({"action": "abstain"}, "and none otherwise"),
        ({"fields": ["action"]}, "rename it"),
    ],
)
def test_an_incoherent_scenario_is_refused(tmp_path, fields, complaint):
    with pytest.raises(harness.BadInput, match=complaint):
        harness.freeze(small.write(tmp_path, small.of(small.authored(**fields))))


def conversation():
    """In LoCoMo's format, with none of its content."""

    def turn(name, text, **more):
        return {"speaker": "Ann", "dia_id": name, "text": text, **more}

    said = {"session_10": [turn("D10:1", "Look!", blip_caption="a red kite")], "session_10_date_time": "June"}
    said |= {
        "session_2": [turn("D2:1", "I moved in 2019."), turn("D2:2", "Yes.")],
        "session_2_date_time": "May",
    }
    evidence = [["D2:1"], ["D2:2; D10:1", "D:2:01"], ["D", "D7:7"], []]
    asked = [
        {"question": "When did Ann move?", "answer": 2019, "category": 2, "evidence": e} for e in evidence
    ]
    asked.append({"question": "Why?", "adversarial_answer": "x", "category": 5, "evidence": ["D2:2"]})
    return json.dumps(
        [{"sample_id": "c1", "conversation": said | {"session_11_date_time": "July"}, "qa": asked}]
    )


def test_locomo_labels_are_repaired_or_counted():
    scenarios, labels = locomo.load(conversation())
    assert [turn.id for turn in scenarios[0].history] == ["d2_1", "d2_2", "d10_1"]
    assert scenarios[0].history[2].text == "Ann: Look! [shares a red kite]"
    assert [each.evidence for each in scenarios] == [["d2_1"], ["d2_2", "d10_1", "d2_1"], [], [], ["d2_2"]]
    assert labels == {"sound": 2, "repaired": 2, "unusable": 2, "without evidence": 2}
    assert (scenarios[0].atoms["answer"].value, scenarios[4].action) == ("2019", "abstain")


def locomo_study(folder, text, path="locomo.json", digest=None):
    (folder / path).write_text(text)
    data = small.protocol(repetitions=5, arms={"automatic-sparse": ["recall"]})
    pinned = {"file": {"include": path}, "sha256": digest or sha256(text.encode())}
    return data | {"workload": {"kind": "scenarios", "scenarios": {"locomo": pinned}}}


def test_a_pinned_locomo_file_runs(tmp_path):
    deposit = small.run(tmp_path, locomo_study(tmp_path, conversation() + "\n"))
    assert {cell["task"] for cell in deposit.cells.values()} == {"c1"}
    assert deposit.results["summaries"]["automatic-sparse-seeded"]["formed"]["mean"] == pytest.approx(5 / 3)


@pytest.mark.parametrize(
    ("text", "options", "complaint"),
    [
        (conversation(), {"digest": "a" * 64}, "is not the digest of the included text"),
        (conversation(), {"path": "../locomo.json"}, "hidden or outside"),
        ('[{"qa": []}]', {}, "not in LoCoMo's format"),
    ],
    ids=["digest", "outside", "format"],
)
def test_another_file_is_refused(tmp_path, text, options, complaint):
    (folder := tmp_path / "study").mkdir()
    with pytest.raises(harness.BadInput, match=complaint):
        harness.freeze(small.write(folder, locomo_study(folder, text, **options)))


@pytest.mark.skipif(
    not REAL.is_file(), reason="LoCoMo is not shipped; set LOCOMO to its first five conversations"
)
def test_the_real_file_gives_the_documented_counts():
    scenarios, labels = locomo.load(REAL.read_text())
    assert len(scenarios) == 999
    assert labels == {"sound": 1346, "repaired": 2, "unusable": 2, "without evidence": 2}
