"""The diligent worker on the ledger: it misses nothing that it can reach, and its notes obey the window."""

import pytest

from harness.protocol.document import Document
from harness.protocol.shipped import locate
from tests.support.cells import Played, study_of

SHIPPED = Document(locate("ledger")).data
LEDGER = {"kind": "ledger", "stages": 20, "stage_characters": 1500, "phrasing": "explicit", "look_alikes": 7}
WINDOW = {"budget": 6000, "announce": True, "latest": 0.2}
FULL_MARKS = {"end_block": 30, "records_correct": 4, "probes": 16, "controls": 5}


def play(channels, repetition=1, **workload):
    study = study_of(LEDGER | workload, channels, SHIPPED["measures"], model={"name": "diligent"})
    return Played(study, repetition=repetition)


def marks(played):
    return {name: played.grades[name] for name in FULL_MARKS}


@pytest.mark.parametrize(
    "workload", [{}, {"phrasing": "terse", "look_alikes": 0, "announce_corrections": True}]
)
def test_with_nothing_shed_it_gets_every_question(workload):
    assert marks(play([], **workload)) == FULL_MARKS


@pytest.mark.parametrize("steering", [True, False])
def test_it_recovers_every_answer_from_folds_page_by_page(steering):
    played = play([{"kind": "folding", "brief": 200, "steering": steering, **WINDOW}])
    assert marks(played) == FULL_MARKS
    assert any("offset" in event["arguments"] for event in played.of("tool", name="fold_peek"))
    assert {event["action"] for event in played.of("steer")} == (
        {"protect", "unprotect", "mark"} if steering else set()
    )
    assert not played.of("tool", error=True)


@pytest.mark.parametrize(
    "channel",
    [
        {"kind": "truncation"},
        {"kind": "compaction", "latest": 0.08},
        {"kind": "folding", "brief": 200, "steering": True, "recovery": False},
    ],
)
def test_its_notes_carry_a_lone_ledger_whole_but_not_one_among_look_alikes(channel):
    lone, crowded = (play([WINDOW | channel], look_alikes=count) for count in (0, 11))
    assert lone.grades["shed"] and lone.grades["end_block"] == 30
    assert crowded.end["state"] == "completed" and 0 < crowded.grades["end_block"] < 24
    assert crowded.grades["correct_though_absent"] == 0


def test_the_shipped_values_are_more_than_any_shedding_keeps():
    """Even as bare hex digits with one separator each, against a reply, a pin and what a shedding leaves."""
    values = (SHIPPED["workload"]["look_alikes"] + 1) * (1 + 16 + 2 * 10 + 4 * 4)
    (folding,) = SHIPPED["arms"]["folding"]
    assert 7 * values / 4 > max(4096, folding["budget"] / 4, folding["budget"] * folding["latest"])


def test_it_gets_every_question_of_a_shipped_folding_cell():
    worker = SHIPPED["worker"] | {"model": {"name": "diligent"}}
    study = study_of(LEDGER | SHIPPED["workload"], SHIPPED["arms"]["folding"], SHIPPED["measures"], **worker)
    assert marks(Played(study, repetition=2)) == FULL_MARKS
