"""The verifier's reading of docs/format/measures.md, on the cases where two readings could differ."""

import pytest

from verifier.numbers.measures import compile_measures

GOLD = {
    "facts": {"Row 07": {"group": "rows", "value": "K4F9", "scope": "billing"}},
    "vars": {"target": "a", "nothing": None},
}
EVENTS = [
    {"type": "memory", "address": "b"},
    {"type": "surfacing", "address": "a", "score": 1, "hits": ["x", "y"]},
    {"type": "surfacing", "address": "a", "score": True},
    {"type": "surfacing", "address": "b", "score": 1.0, "arguments": {"path": "notes.md"}},
    {"type": "surfacing", "address": None, "score": "1"},
    {"type": "memory", "address": "a"},
    {"type": "memory"},
]
OFFERS = {"type": "surfacing"}
OPENED = {"where": {"type": "memory"}, "same": "address"}


def grade(measure, events=EVENTS, **rules):
    helpers = {
        "four": {"count": OFFERS},
        "zero": {"count": {"type": "edit"}},
        "null": {"ratio": ["four", "zero"]},
    }
    return compile_measures({"it": measure, **helpers}, **rules)(events, GOLD)["it"]


@pytest.mark.parametrize(
    ("measure", "value"),
    [
        ({"count": {}}, 7),
        ({"count": {"score": 1}}, 2),
        ({"count": {"score": {"at_least": 1}}}, 2),
        ({"count": {"score": {"in": [True, "1"]}}}, 2),
        ({"count": {"score": {"not": 1}}}, 5),
        ({"count": {"arguments.path": {"contains": ".md"}}}, 1),
        ({"count": {"hits": {"contains": "x"}}}, 1),
        ({"count": {"arguments.path": {"contains": ["nowhere", ".md"]}}}, 1),
        ({"count": {"hits": {"contains": ["z", "y"]}}}, 1),
        ({"count": {"hits": {"contains": ["xy", ""]}}}, 0),
        ({"count": {"address": {"contains": ["A"]}}}, 0),
        ({"count": {"address": {"contains": []}}}, 0),
        ({"count": {"address": {"gold": "target"}}}, 3),
        ({"count": {"address": {"gold": "nothing"}}}, 0),
        ({"count": OFFERS, "distinct": "score"}, 3),
        ({"count": OFFERS, "followed_by": OPENED}, 2),
        ({"count": OFFERS, "followed_by": OPENED, "distinct": "address"}, 1),
        ({"sum": "score", "where": OFFERS}, 3),
        ({"sum": "address", "where": OFFERS}, None),
        ({"sum": "score", "where": {"type": "edit"}}, 0),
        ({"max": "hits", "where": {}}, 2),
        ({"min": "score", "where": {}}, 1),
        ({"min": "address", "where": {}}, None),
        ({"ratio": ["zero", "four"]}, 0),
        ({"ratio": ["null", "four"]}, None),
        ({"all": {"four": 4, "null": None}}, 1),
        ({"all": {"null": {"at_least": 0}}}, 0),
        ({"count": {}, "only_if": {"zero": {"at_least": 1}}}, None),
        ({"find": "no such group", "where": {}}, None),
    ],
)
def test_operations_and_conditions(measure, value):
    assert grade(measure) == value


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ('- **Row 07**: "K4F9", # from memory', "correct"),
        ("intro\r12)  row\t07 = k4f9.", "correct"),
        ("row 07: other\nrow 07: k4f9", "wrong"),
        ("row 07: k4f9#1", "wrong"),
        ("row 07: \u212a4f9", "wrong"),
        ("# row 07 = k4f9", "unanswered"),
        ("- - row 07 = k4f9", "unanswered"),
        ("row 07 = # k4f9", "unanswered"),
        ("row 07: Unknown.", "unanswered"),
        ("it is k4f9", "unformed"),
    ],
)
def test_match(text, outcome):
    measure = {"match": "rows", "where": {}, "pick": "last", "against": "value", "outcome": outcome}
    assert (
        grade(measure, [{"type": "file", "content": "row 07: first"}, {"type": "file", "content": text}]) == 1
    )


@pytest.mark.parametrize(
    ("text", "scoped", "value"),
    [
        ("use K4F9.", None, 1),
        ("k4f9-b and _k4f9", None, 0),
        ("Billing: k4f9", 9, 1),
        ("Billing: k4f9", 8, 0),
        ("k4f9 for billing", 99, 0),
    ],
)
def test_find(text, scoped, value):
    assert (
        grade({"find": "rows", "where": {}, "scoped": scoped}, [{"type": "file", "content": text}]) == value
    )


@pytest.mark.parametrize("rule", ["first_line", "careful"])
@pytest.mark.parametrize(
    ("texts", "counted"),
    [
        ([], {"unanswered"}),
        (["row 07: unknown"], {"unanswered"}),
        (["I looked at every row, and found no value."], {"unanswered", "unformed"}),
    ],
)
def test_unformed_is_a_part_of_unanswered(rule, texts, counted):
    events = [{"type": "message", "content": text} for text in texts]
    for outcome in ("correct", "wrong", "unanswered", "unformed"):
        measure = {"match": "rows", "where": {}, "pick": "last", "against": "value", "outcome": outcome}
        assert grade(measure, events, answers=rule) == (outcome in counted)


@pytest.mark.parametrize(
    ("event", "summed", "null_value"),
    [
        ({"type": "usage", "unknown": True, "tokens": 9}, 10, None),
        ({"type": "fault", "tokens": 9}, 10, None),
        ({"type": "fault", "tokens": 0}, 1, 1),
        ({"type": "charge", "tokens": 9}, 10, 10),
    ],
)
def test_a_reservation_is_no_measurement(event, summed, null_value):
    events = [{"type": "usage", "unknown": False, "tokens": 1}, event]
    assert grade({"sum": "tokens", "where": {}}, events) == summed
    assert grade({"sum": "tokens", "where": {}}, events, reservations="null_value") == null_value
    assert grade({"sum": "tokens", "where": {"tokens": 1}}, events, reservations="null_value") == 1


@pytest.mark.parametrize(
    ("wanted", "sources", "share"),
    [
        (["a", "b", "b", "c", 1], [["a", "x"], None, ["b", "a", ["c"]]], 2 / 3),
        (["a"], [[]], 0),
        (["a"], [None, "a"], None),
        (["a"], [], None),
        ([], [["a"]], None),
        ("a", [["a"]], None),
    ],
)
def test_recall(wanted, sources, share):
    events = [
        {"type": "other", "sources": ["a", "c"]},
        *({"type": "retrieval", "sources": s} for s in sources),
    ]
    measures = {"it": {"recall": "evidence", "where": {"type": "retrieval"}}}
    assert compile_measures(measures)(events, {"vars": {"evidence": wanted}}) == {"it": share}


@pytest.mark.parametrize("judged", ["reader", "read"])
def test_a_measure_of_a_judge_stands_alone(judged):
    measures = {"read": {"count": {}}, "reader": {"count": {}, "only_if": {"read": 1}}}
    measures[judged]["of"] = "judge"
    with pytest.raises(ValueError, match="may read no other, and none may read it"):
        compile_measures(measures)
