import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from harness.protocol.base import FieldError
from harness.protocol.measures import Measure, check_measures
from tests.support.cells import grade

GOLD = {
    "facts": {
        "row 07": {"group": "rows", "value": "K4F9", "scope": "billing", "stale": "old1"},
        "retries": {"group": "rows", "value": "#b2", "scope": "search"},
    },
    "vars": {"address": "src/billing"},
}
EVENTS = [
    {"type": "memory", "address": "c"},
    {"type": "surfacing", "address": "a", "score": 2},
    {"type": "surfacing", "address": "a", "score": 0.5},
    {"type": "surfacing", "address": "c", "score": None},
    {"type": "surfacing"},
    {"type": "memory", "address": "a"},
    {"type": "memory"},
    {"type": "tool", "arguments": {"path": "src/billing"}, "error": True},
    {"type": "tool", "arguments": None, "error": 1},
    {"type": "usage", "usd": None, "offered": ["a", "b"]},
]


def parse(**measures):
    return {name: Measure.model_validate(spec) for name, spec in measures.items()}


def value(spec, events=EVENTS):
    return grade(parse(it=spec), events, GOLD)["it"]


def said(*texts):
    return [{"type": "message", "content": text} for text in texts]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"count": {}}, 10),
        ({"count": {"type": {"in": ["tool", "usage"]}}}, 3),
        ({"count": {"error": True}}, 1),
        ({"count": {"error": {"at_least": 1}}}, 1),
        ({"count": {"score": {"at_least": 0, "at_most": 1}}}, 1),
        ({"count": {"type": "surfacing", "score": {"not": None}}}, 2),
        ({"count": {"arguments.path": {"gold": "address"}}}, 1),
        ({"count": {"arguments.path": {"gold": "absent"}}}, 0),
        ({"count": {"arguments.path": {"contains": "bill"}}}, 1),
        ({"count": {"offered": {"contains": "b"}}}, 1),
        ({"count": {"arguments.path": {"contains": ["nowhere", "bill"]}}}, 1),
        ({"count": {"type": "surfacing"}, "distinct": "address"}, 2),
        ({"count": {"type": "tool"}, "distinct": "error"}, 2),
        (
            {"count": {"type": "surfacing"}, "followed_by": {"where": {"type": "memory"}, "same": "address"}},
            2,
        ),
        ({"sum": "score", "where": {}}, 2.5),
        ({"sum": "error", "where": {}}, 2),
        ({"sum": "offered", "where": {}}, 2),
        ({"sum": "usd", "where": {"type": "usage"}}, None),
        ({"sum": "usd", "where": {"type": "fault"}}, 0),
        ({"max": "score", "where": {}}, 2),
        ({"max": "score", "where": {"type": "fault"}}, None),
        ({"match": "rows", "where": {"type": "file"}, "outcome": "unanswered"}, 2),
        ({"match": "misspelt", "where": {}}, None),
        ({"find": "misspelt", "where": {}}, None),
    ],
)
def test_operations(spec, expected):
    assert value(spec) == expected
    measure = Measure.model_validate(spec)
    assert Measure.model_validate(measure.model_dump(mode="json")) == measure


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("row 07: k4f9", "correct"),
        ('"row 07" = "K4F9" # from memory', "correct"),
        ("Here:\r\n- **Row  07:** `k4f9`.\r\n", "correct"),
        ("* row 07 = 'k4f9',", "correct"),
        ("12) row 07:\tk4f9", "correct"),
        ('retries = "#b2"', "correct"),
        ("retries: #b2 #why", "correct"),
        ("row 07: k4f90", "wrong"),
        ("row 07: k4f9 or old1", "wrong"),
        ("row 07: old1\nrow 07: k4f9", "wrong"),
        ("row 07: \u212a4f9", "wrong"),
        ("row 07: Unknown.", "unanswered"),
        ('row 07 = ""', "unanswered"),
        ("row 07 = # k4f9", "unanswered"),
        ("# row 07 = k4f9", "unanswered"),
        ("row 070: k4f9", "unanswered"),
        (None, "unanswered"),
        pytest.param(
            "1" * 10**5 + " " * 10**5 + "\n" + " " * 10**5 + ":" + " ." * 10**5, "unanswered", id="long"
        ),
    ],
)
def test_answers(text, outcome):
    found = [value({"match": "rows", "where": {}, "outcome": o}, said(text)) for o in ("correct", "wrong")]
    assert found == [outcome == "correct", outcome == "wrong"]


def test_pick_and_against():
    events = said("row 07: old1", "row 07: k4f9")
    assert value({"match": "rows", "where": {}}, events) == 1
    assert value({"match": "rows", "where": {}, "pick": "first"}, events) == 0
    assert value({"match": "rows", "where": {}, "pick": "first", "against": "stale"}, events) == 1
    assert value({"match": "rows", "where": {}, "against": "stale", "outcome": "unanswered"}, events) == 0


@pytest.mark.parametrize(
    ("texts", "anywhere", "scoped"),
    [
        (["Billing: k4f9."], 1, 1),
        (["billing:  k4f9"], 1, 0),
        (["k4f9 billing"], 1, 0),
        (["k4f9, and billing k4f9"], 1, 1),
        (["billing", "k4f9"], 1, 0),
        (["rebilling k4f9"], 1, 0),
        (["billing k4f9-x xk4f9"], 0, 0),
    ],
)
def test_find_takes_whole_tokens_and_a_near_scope(texts, anywhere, scoped):
    assert value({"find": "rows", "where": {}}, said(*texts)) == anywhere
    assert value({"find": "rows", "where": {}, "scoped": 9}, said(*texts)) == scoped


def test_measures_read_each_other_in_any_order():
    measures = parse(
        both={"all": {"share": 0.5, "never": None}},
        share={"ratio": ["tools", "shown"]},
        never={"ratio": ["tools", "faults"]},
        gated={"count": {}, "only_if": {"faults": {"at_least": 1}}},
        **{
            name: {"count": {"type": kind}}
            for name, kind in [("tools", "tool"), ("shown", "surfacing"), ("faults", "fault")]
        },
    )
    check_measures(measures)
    assert list(grade(measures, EVENTS, GOLD).values()) == [1, 0.5, None, None, 2, 4, 0]


SCALARS = st.none() | st.booleans() | st.floats() | st.sampled_from([10**400, 1, "x", "rows", "x: x"])
KEYS = st.sampled_from(["type", "x", "content", "facts", "vars", "group", "value", "scope"])
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner), max_leaves=6
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.dictionaries(KEYS, VALUES), max_size=4), VALUES | st.just(GOLD))
def test_no_event_can_make_grading_raise(events, gold):
    measures = parse(
        a={
            "count": {"x": {"not": {"gold": "x", "contains": "x"}}},
            "distinct": "x",
            "followed_by": {"where": {}, "same": "x"},
        },
        b={"sum": "x", "where": {}},
        c={"max": "x.x", "where": {"x": {"not": {"at_least": 1.5}}}},
        d={"match": "rows", "where": {}},
        e={"find": "rows", "where": {}, "scoped": 3},
        f={"ratio": ["a", "b"]},
    )
    assert all(found is None or abs(found) <= 1e100 for found in grade(measures, events, gold).values())


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({}, "no operation"),
        ({"count": {}, "sum": "x"}, "count and sum"),
        ({"sum": "x"}, "needs where"),
        ({"count": {}, "where": {}}, "put the conditions under count"),
        ({"count": {"x": {"at_lest": 1}}}, "did you mean at_least"),
        ({"count": {"x": ["a"]}}, "in: "),
        ({"count": {"x": {"at_most": True}}}, "must be a number"),
        ({"all": {"x": True}}, "1 for true"),
        ({"count": {}, "range": [5, 0]}, "low below high"),
    ],
)
def test_a_wrong_measure_gets_a_remedy(spec, message):
    with pytest.raises(ValidationError, match=message):
        Measure.model_validate(spec)


def test_unknown_and_circular_references():
    with pytest.raises(FieldError, match="did you mean opened") as caught:
        check_measures(parse(opened={"count": {}}, rate={"ratio": ["opend", "opened"]}))
    assert caught.value.path == ("measures", "rate", "ratio")
    with pytest.raises(FieldError, match="a → b → a"):
        check_measures(parse(a={"all": {"b": 1}}, b={"count": {}, "only_if": {"a": 1}}))
