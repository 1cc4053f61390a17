import math

import pytest

from harness.memory.recommend import query, standout
from harness.memory.retrieval.sparse import Sparse, terms
from harness.session.messages import Call
from tests.support.sessions import Bench, article


def test_terms():
    assert terms("The _retry_queue_ would hold 2024's __ab__ jobs, JOBS") == [
        "retry_queue",
        "hold",
        "2024",
        "jobs",
        "jobs",
    ]


def test_bm25_by_hand():
    scores = Sparse(Sparse.Options()).index({"x": "alpha alpha beta", "y": "beta", "z": "gamma delta"})(
        "alpha beta beta absent"
    )
    rare, common = math.log(1 + 2.5 / 1.5), math.log(1 + 1.5 / 2.5)
    long, short = 1.5 * (0.25 + 0.75 * 3 / 2), 1.5 * (0.25 + 0.75 * 1 / 2)
    most = (rare + common) * 2.5
    x = rare * 2 * 2.5 / (2 + long) + common * 2.5 / (1 + long)
    assert scores == pytest.approx({"x": x / most, "y": common * 2.5 / (1 + short) / most})


def test_standout():
    assert standout([0.30, 0.20, 0.15, 0.10]) == 3.0
    assert standout([0.30, 0.20, 0.15, 0.10], consumed=0.25) == 1.2
    assert standout([0.30, 0.20, 0.15]) == math.inf
    assert standout([]) == 0


def test_the_query_is_newest_first_and_bounded():
    calls = [
        Call("1", "read", '{"path": "", "pattern": "first"}'),
        Call("2", "bash", f'{{"command": "{"c" * 300}"}}'),
    ]
    lines = query(calls, ["oldest", "h" * 1000 + "t" * 1000, "n" * 495]).split("\n")
    assert lines == ["bash " + "c" * 200, "read first", "n" * 495, "h" * 500 + " ... " + "t" * 500]


# One article answers to all of "quartz marble slate"; the others only to "slate", and equally.
STORE = [
    article("best", "quartz marble slate"),
    *(article(f"junk{n}", f"slate word{n} filler") for n in range(6)),
]
ASK = ("grep", {"pattern": "quartz marble slate"})
ASK_AGAIN = ("grep", {"pattern": "slate marble quartz"})


def bench(**options):
    return Bench(["addresses", {"kind": "recommend", **options}], STORE)


def test_the_top_three_ride_once_and_the_same_query_is_not_ranked_twice():
    each = bench(standout=1)
    assert each.turn(ASK) == ["best", "junk0", "junk1"]
    assert each.turn(ASK) == []
    assert each.turn(ASK_AGAIN) == ["junk2", "junk3", "junk4"]
    assert [(event["responders"], event["eligible"]) for event in each.events("ranking")] == [(7, 7), (7, 4)]


@pytest.mark.parametrize(("floor", "rides"), [(False, ["junk3", "junk4", "junk5"]), (True, [])])
def test_the_consumed_floor_silences_a_drained_store(floor, rides):
    """With four of seven spent, three are eligible: there is no fourth best, so junk stands out infinitely.

    The floor measures junk against `best` instead. All have four terms, so each scores its share of the idf.
    """
    each = bench(consumed_floor=floor)
    assert each.turn(ASK) == ["best", "junk0", "junk1"]
    each.call("memory_read", path="junk2")
    assert each.turn(ASK_AGAIN) == rides
    slate, rare = math.log(1 + 0.5 / 7.5), math.log(1 + 6.5 / 1.5)
    expected = pytest.approx(slate / (slate + 2 * rare)) if floor else None
    assert each.events("ranking")[-1]["standout"] == expected


def test_a_threshold_is_absolute_and_a_name_line_has_no_capsule():
    each = bench(threshold=0.1, line="name")
    assert each.turn(ASK) == ["best"]
    assert "\nbest\n" in each.session.context[-1].message.content
    assert "quartz" not in each.session.context[-1].message.content


def test_only_the_residue_is_ranked():
    articles = [article("src/a", "quartz"), article("src", "quartz", rule=True), article("old", "quartz")]
    assert set(Bench(["recommend"], articles, {"src/a.py": ""}).turn(ASK)) == {"src", "old"}
