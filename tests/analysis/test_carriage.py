"""Records and carriage: the harness and the verifier, each against values worked out from docs/format/measures.md."""

import pytest

from harness.protocol.measures import Measure
from harness.report.transcript import stories
from tests.support.cells import grade
from verifier.numbers.measures import compile_measures

VALUES = ["seen", "noted", "briefed", "nested", "hidden", "gone", "thought", "late", "see"]
GOLD = {
    "facts": {value: {"group": "end", "value": value.upper()} for value in VALUES}
    | {f"j{n}": {"group": "joins", "value": "true", "record": f"t{n}"} for n in range(1, 6)}
    | {"j6": {"group": "joins", "value": "true"}}
}


def message(number, content, **fields):
    return {"type": "message", "id": number, "origin": "tool", "content": content, **fields}


def record(task, value, error=False):
    return {"type": "tool", "error": error, "arguments": {"id": task, "value": value}}


EVENTS = [
    {"type": "session"},
    message(1, "gone"),
    {"type": "session"},
    message(2, "nested, seen and briefed"),
    message(3, "hidden", aside=True, holds=[2]),
    message(4, "briefed and seen", aside=True, holds=[3]),
    message(5, "gone, in a brief that nothing holds", aside=True),
    {"type": "edit", "remove": [2], "insert": [4], "at": 0},
    message(
        6,
        "Seen.",
        origin="model",
        calls=[{"arguments": r'{"a": "x\nnoted"}'}],
        reasoning=[{"text": "thought"}],
    ),
    *[record("t1", "early", error=True), record("t1", "True."), record("t1", "second")],
    *[record("t2", "false"), record("t3", "unknown"), record("t4", 7), record(["t5"], "true")],
    message(7, "The end block", origin="prompt"),
    message(
        8,
        "seen: seen\ngone: gone\nnested: no\nlate: late\nj1: true\nj2: false\nj3: unknown\nj4: true",
        origin="model",
    ),
    message(9, "seen: no\nnoted: noted", origin="model"),
]
ANSWER = {"where": {"origin": "model"}, "after": {"origin": "prompt"}, "pick": "first"}
RECORDED = {
    "recorded": {"where": {"type": "tool", "error": False}, "key": "arguments.id", "value": "arguments.value"}
}
NEVER = {"after": {"origin": "reminder"}}


@pytest.mark.parametrize(
    ("measure", "value"),
    [
        ({"carriage": "end", "carried": "raw", **ANSWER}, 2),
        ({"carriage": "end", "carried": "brief", **ANSWER}, 1),
        ({"carriage": "end", "carried": "recoverable", **ANSWER}, 2),
        ({"carriage": "end", "carried": "absent", **ANSWER}, 4),
        ({"carriage": "end", "carried": "absent", "outcome": "correct", **ANSWER}, 2),
        ({"carriage": "end", "carried": "recoverable", "outcome": "wrong", **ANSWER}, 1),
        ({"carriage": "end", "carried": "raw", **ANSWER, "pick": "last"}, 5),
        ({"carriage": "end", "carried": "raw", **ANSWER, "against": "other"}, 0),
        ({"carriage": "end", "carried": "absent", **ANSWER, **NEVER}, None),
        ({"carriage": "none", "carried": "absent", **ANSWER}, None),
        ({"match": "end", **ANSWER}, 3),
        ({"match": "end", **ANSWER, "pick": "all"}, 4),
        ({"match": "end", **ANSWER, "after": None}, 0),
        ({"match": "end", **ANSWER, **NEVER, "outcome": "unanswered"}, 9),
        ({"match": "joins", **ANSWER}, 2),
        ({"match": "joins", **ANSWER, **RECORDED}, 2),
        ({"match": "joins", **ANSWER, **RECORDED, "outcome": "wrong"}, 1),
        ({"match": "joins", **ANSWER, **RECORDED, "outcome": "unanswered"}, 2),
        ({"record": "joins", **RECORDED}, 1),
        ({"record": "joins", **RECORDED, "outcome": "wrong"}, 1),
        ({"record": "joins", **RECORDED, "outcome": "unanswered"}, 3),
        ({"record": "none", **RECORDED}, None),
    ],
)
def test_both_programs_give_the_documented_value(measure, value):
    parsed = Measure.model_validate(measure)
    assert grade({"it": parsed}, EVENTS, GOLD) == {"it": value}
    for stored in parsed.model_dump(), parsed.model_dump(exclude_none=True):
        assert compile_measures({"it": stored})(EVENTS, GOLD) == {"it": value}


@pytest.mark.parametrize(
    ("measure", "remedy"),
    [
        ({"record": "joins"}, "needs recorded"),
        ({"carriage": "end", **ANSWER}, "needs carried"),
        ({"carriage": "end", "carried": "raw", **ANSWER, "pick": "all"}, "pick first or last"),
        ({"match": "end", **ANSWER, "after": {"origin": ["a"]}}, "single value"),
    ],
)
def test_an_incomplete_measure_is_refused_with_its_remedy(measure, remedy):
    with pytest.raises(ValueError, match=remedy):
        Measure.model_validate(measure)


def test_the_harness_grades_malformed_events_without_raising():
    odd = [
        message([], 1),
        message(1, None, calls=3, holds=[1, {}]),
        {"type": "edit", "remove": 1, "insert": [9]},
    ]
    measure = Measure.model_validate({"carriage": "end", "carried": "absent", "where": {"type": "end"}})
    assert grade({"it": measure}, [*odd, {"type": "end"}], GOLD) == {"it": 9}


def test_a_stall_blames_the_edit_that_took_the_last_copy():
    edit = {"type": "edit", "channel": "folding", "action": "commit", "at": 0}
    request = {"type": "request", "messages": 1, "sha256": "abc"}
    events = [
        {"type": "progress", "step": 3, "steps": 9, "needs": "k3y"},
        message(1, "NEXT_KEY: k3y", tool="repo_stage"),
        message(2, "a summary with k3y", aside=True, channel="folding"),
        edit | {"remove": [1], "insert": [2]},
        request,
    ]
    opening = [
        "Stopped at stage 3 of 9. The next needed the key k3y.",
        "It was stated in #1 (repo_stage) and #2 (folding).",
    ]
    kept = "At the last request (1 messages, digest abc) it was in a brief or a summary."
    assert stories(events) == [("key in a brief or a summary", [*opening, kept], None)]
    summary = request | {"purpose": "summary", "ids": [2]}
    events += [summary, edit | {"remove": [2], "insert": []}, request]
    lost = [
        "The edit on line 7 of events.jsonl, by folding (commit), took the last copy out of the context.",
        "The summariser was shown it, and left it out.",
        "Request 3, on line 8, was the first without it.",
        "At the last request (1 messages, digest abc) it was nowhere in the context, and not recoverable.",
    ]
    assert stories(events) == [("key lost at request 3", [*opening, *lost], 7)]
    assert stories([*events, {"type": "progress", "step": 9, "steps": 9, "needs": None}]) == []
    assert stories(events[1:]) == []
