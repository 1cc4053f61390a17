"""The verifier's reading of docs/format/threats.md, on each side of every threshold."""

import random

import pytest

from verifier.explanations import explain_threats
from verifier.numbers.measures import Grader
from verifier.numbers.samples import CellRow
from verifier.numbers.threats.claims import StudySigns, fields_of_entry
from verifier.numbers.threats.prompts import Call
from verifier.numbers.threats.signs import CellSigns, read_signs, signs_of_ingest

VALUE = "ember-f848"
REPLIES = {"type": "message", "origin": "model"}
MATCH = {"match": "g", "where": REPLIES, "pick": "last", "against": "value", "outcome": "correct"}
MEASURES = {
    "right": MATCH,
    "silent": MATCH | {"outcome": "unanswered"},
    "stated": {"find": "g", "where": REPLIES},
    "anywhere": {"find": "g", "where": {}},
    "tokens": {"sum": "tokens", "where": {"type": "usage"}},
    "seconds": {"sum": "seconds", "where": {"type": "usage"}},
    "price": {"ratio": ["tokens", "right"]},
    "gated": {"sum": "tokens", "where": {"type": "usage"}, "only_if": {"right": 9}},
}


def protocol(*channels, kind="lookup", **rules):
    arms = {name: {"channels": list(channels), "workload": {}} for name in "abc"}
    arms["c"]["model"] = {"provider": "p", "name": "other"}
    worker = {"model": {"provider": "p", "name": "m"}}
    return {"measures": MEASURES, "arms": arms, "workload": {"kind": kind}, "worker": worker, "rules": rules}


def told(content, origin="prompt", **fields):
    return [{"type": "message", "origin": origin, "content": content} | fields]


def words(count, **fields):
    return told("w " * count, **fields)


def call(prompt=10, reply="", *, request=None, message=None, **fields):
    usage = {
        "type": "usage",
        "purpose": "work",
        "input": prompt - 2,
        "cached": 1,
        "cache_write": 1,
        "output": 100,
    }
    return [{"type": "request"} | (request or {}), usage | fields, *told(reply, "model", **message or {})]


def signs(*parts, tools=("read",), state="completed", fact=None, study=None):
    events = [{"type": "session", "tools": [{"name": name} for name in tools]}]
    events += [dict(event) for part in parts for event in part] + [{"type": "end", "state": state}]
    for number, message in enumerate((event for event in events if event["type"] == "message"), 1):
        message["id"] = number
    gold = {"facts": {"queue": {"group": "g", "value": VALUE} | (fact or {}), "other": {"value": "x"}}}
    study = study or protocol()
    return read_signs(Grader(study).grade(events, gold), study, "a")


def measures_with(sign, cell):
    return {name for name, found in cell.by_measure.items() if sign in found}


EDIT = [{"type": "edit", "remove": [], "insert": []}]
SIDE = {"purpose": "summary", "request": {"ids": [1]}, "message": {"aside": True}}


@pytest.mark.parametrize(
    ("cut", "parts"),
    [
        (True, [words(2000), call(1199)]),
        (False, [words(2000), call(1200)]),
        (False, [words(1999), call(5)]),
        (True, [told("x" * 32_000), call(1199)]),
        (True, [told("", calls=[{"arguments": "w " * 1000}] * 2), call(1199)]),
        (False, [words(2000), call(5, estimated=True)]),
        (False, [words(2000), call(5, unknown=True)]),
        (False, [words(2000), call(5, purpose="judge")]),
        (False, [words(2000, aside=True), call(5)]),
        (True, [words(2000, aside=True), call(5, **SIDE)]),
        (False, [words(2000), [{"type": "edit", "remove": [1], "insert": []}], call(5)]),
        (True, [call(1000), words(200), call(1049)]),
        (False, [call(1000), words(200), call(1050)]),
        (False, [call(999), words(200), call(999)]),
        (False, [call(1000), words(199), call(1000)]),
        (False, [call(1000), EDIT, words(200), call(1000)]),
        (False, [call(1000), [{"type": "tools", "tools": []}], words(200), call(1000)]),
        (False, [call(1000), [{"type": "session", "tools": []}], words(200), call(1000)]),
        (True, [call(1000), call(5, **SIDE), words(200), call(1000)]),
        (False, [call(1000, reasoning=1), words(600), call(1050)]),
        (False, [call(1000, message={"reasoning": ["hm"]}), words(600), call(1050)]),
        (True, [call(1000, reasoning=1), words(600), call(1049, reasoning=1)]),
    ],
)
def test_cut(cut, parts):
    assert ("cut" in signs(*parts).of_replies) == cut


def test_truncated():
    assert signs(words(1), call(stop="length", **SIDE)).of_replies == {"truncated"}
    assert signs(call(stop="length", purpose="judge")).of_replies == set()


@pytest.mark.parametrize(
    "text",
    [
        "<tool_call>",
        "[TOOL_CALLS]",
        '{"name" :\n"read", "parameters": {}}',
        "<function=read>",
        '<invoke name="read">',
        "to=functions.read",
        'So:\n [`read(path="a")',
        "read()",
    ],
)
def test_a_tool_call_as_text(text):
    assert signs(call(reply=text)).of_replies == {"unparsed"}
    assert not signs(call(reply=text), tools=()).of_replies
    assert not signs(call(reply=text, message={"aside": True})).of_replies
    assert not signs(call(reply=text, message={"calls": [{"arguments": "{}"}]})).of_replies


@pytest.mark.parametrize("text", ['{"name": "read"}', "<function=write>", "I read(path=a)", "read(the note)"])
def test_text_that_is_no_tool_call(text):
    assert not signs(call(reply=text)).of_replies


@pytest.mark.parametrize("rule", ["first_line", "careful"])
def test_blank(rule):
    study = protocol(answers=rule)
    assert measures_with("blank", signs(call(reply="No idea."), study=study)) == {"right"}
    assert not measures_with("blank", signs(call(reply="other: unknown"), study=study))
    assert not measures_with("blank", signs(call(reply="No idea."), study=study, state="turn_limit"))
    assert not measures_with("blank", signs(study=study))


def test_a_cell_with_no_value_as_text_is_not_blank():
    study = protocol(answers="careful") | {"measures": {"right": MATCH | {"against": "stale"}}}
    events = [*told("No idea.", "model", id=1), {"type": "end", "state": "completed"}]
    cell = Grader(study).grade(events, {"facts": {"queue": {"group": "g", "value": None, "stale": "x"}}})
    assert cell.grades == {"right": 0}
    assert not measures_with("blank", read_signs(cell, study, "a"))


def test_unpriced_and_unmetered():
    assert measures_with("unpriced", signs(call(unknown=True))) == {"tokens"}
    assert measures_with("unmetered", signs(study=protocol({"kind": "mcp"}))) == {"tokens", "gated"}
    assert not measures_with("unmetered", signs(study=protocol({"kind": "mcp", "calls_models": False})))


def test_unshown():
    def unshown(*parts, **options):
        return measures_with("unshown", signs(*parts, **options))

    answer = call(reply=f"queue: {VALUE}")
    assert unshown(answer) == {"right", "stated"}
    assert not unshown(told(f"x{VALUE.upper()}x", "tool"), answer)
    assert not unshown(answer, tools=[VALUE])
    side, judged = told(VALUE, "side"), call(purpose="judge", request={"purpose": "judge", "ids": [1]})
    assert not unshown(side, call(**SIDE), judged, answer)
    assert unshown(side, judged, answer)
    assert not unshown(told(VALUE, "tool"), judged, answer)
    assert unshown(answer, told(VALUE, "tool"), answer)
    assert unshown(told(VALUE, "notice", aside=True), answer)
    quoting = call(reply=f"Yes: {VALUE}", request={"purpose": "judge", "ids": [3]}, message={"aside": True})
    assert not unshown(told(VALUE, "tool"), answer, told(VALUE, "side", aside=True), quoting, answer)
    assert unshown(call(message={"calls": [{"arguments": VALUE}]}), told(VALUE, "tool"), answer)
    assert not unshown(answer, study=protocol(kind="questions"))
    assert unshown(answer, study=protocol(kind="questions"), fact={"seeded": True})
    assert not unshown(call(reply="queue: ab-f848"), fact={"value": "ab-f848"})


def study_of(by_arm, **rules):
    named = {arm: {f"{arm}{n}": cell for n, cell in enumerate(by_arm.get(arm, ()))} for arm in "abc"}
    rows = {arm: [CellRow(1, "t", {}, cell) for cell in cells] for arm, cells in named.items()}
    return StudySigns(protocol(**rules), named, rows, {})


@pytest.mark.parametrize(
    ("cut", "peaks"),
    [
        (3, {"a": [(2048, 900), (2048, 900), (500, 9)], "b": [(2048, 900)]}),
        (0, {"a": [(2048, 900), (2048, 900)], "c": [(2048, 900)]}),
        (0, {"a": [(2048, 900)] * 3 + [(2049, 900)]}),
        (3, {"a": [(1000, 100), (1000, 100), (1000, 111)]}),
        (0, {"a": [(1000, 100), (1000, 100), (1000, 110)]}),
        (0, {"a": [(999, 100), (999, 100), (999, 200)]}),
    ],
)
def test_cut_from_cell_to_cell(cut, peaks):
    cells = {arm: [CellSigns(set(), {}, Call(*peak), {}) for peak in listed] for arm, listed in peaks.items()}
    assert sum(arm["cut"] for arm in study_of(cells).replies().values()) == cut


@pytest.mark.parametrize(
    ("sign", "a", "b", "reservations", "threats"),
    [
        ("cut", (1, 20), (0, 0), "summed", []),
        ("cut", (1, 19), (0, 0), "summed", ["prompt_cut"]),
        ("truncated", (5, 10), (5, 10), "summed", []),
        ("unparsed", (6, 10), (6, 10), "summed", ["unreadable"]),
        ("blank", (0, 10), (5, 10), "summed", ["unreadable"]),  # Pearson's statistic is 6.67.
        ("blank", (4, 10), (0, 10), "summed", []),
        ("blank", (3, 6), (0, 100), "summed", []),
        ("blank", (25, 100), (0, 100), "summed", ["unreadable"]),
        ("blank", (24, 100), (0, 100), "summed", []),
        ("unpriced", (1, 20), (0, 1), "summed", ["cost_unknown"]),
        ("unpriced", (1, 20), (0, 1), "null_value", []),
        ("unmetered", (1, 19), (0, 1), "null_value", ["cost_unknown"]),
        ("unshown", (1, 100), (0, 1), "summed", ["never_shown"]),
    ],
)
def test_what_threatens_a_claim(sign, a, b, reservations, threats):
    def cells(affected, of):
        return [CellSigns(set(), {"tokens": {sign}} if n < affected else {}, None, {}) for n in range(of)]

    study = study_of({"a": cells(*a), "b": cells(*b)}, reservations=reservations)
    claim = {"measure": "price", "factorial": None, "best_of": ["c", "a"], "baseline": "b"}
    assert [threat.name for threat in study.threats_to(claim, [])] == threats
    assert study.threats_to(claim | {"measure": "seconds"}, []) == []
    assert study.threats_to(claim | {"best_of": ["c"], "baseline": None}, []) == []


def test_an_embedder_shows_nothing_and_a_memory_call_is_no_peak():
    embedded = signs(words(3000), call(100, purpose="embedder", stop="length"))
    assert (embedded.of_replies, embedded.peak) == (set(), None)
    remembered = signs(words(3000), call(100, purpose="memory", stop="length"))
    assert (remembered.of_replies, remembered.peak) == ({"cut", "truncated"}, None)
    assert signs(words(5), call(900, purpose="memory"), call(10)).peak == Call(10, 5)


@pytest.mark.parametrize(
    ("system", "unmetered"),
    [
        ({"kind": "mcp", "url": "http://localhost/mcp"}, True),
        ({"kind": "mcp", "pass_env": ["KEY"], "calls_models": True}, True),
        ({"kind": "mcp", "pass_env": ["KEY"], "calls_models": False}, False),
        ({"kind": "mcp", "url": None, "pass_env": []}, False),
        ({"kind": "mine", "url": "http://localhost/mcp"}, False),
    ],
)
def test_a_memory_system_with_a_way_to_a_model(system, unmetered):
    shown = signs(call(tokens=9), study=protocol({"kind": "memory", "system": system}))
    assert ("unmetered" in shown.for_measures(["tokens"])) == unmetered
    assert "unmetered" not in shown.for_measures(["seconds"])


@pytest.mark.parametrize("unknown", [True, False])
def test_a_share_of_an_unknown_cost_is_a_reservation(unknown):
    study = protocol() | {"measures": {"ingest": {"sum": "tokens", "where": {"type": "share"}}}}
    shown = signs([{"type": "share", "tokens": 2.5, "unknown": unknown}], study=study)
    assert ("unpriced" in shown.for_measures(["ingest"])) == unknown


@pytest.mark.parametrize(
    ("capped", "whole", "truncated"), [(0, 0, False), (1, 0, True), (5, 5, False), (6, 5, True)]
)
@pytest.mark.parametrize("embedder_stop", ["length", None])
def test_an_ingest_is_truncated_past_half_of_its_calls(capped, whole, truncated, embedder_stop):
    usage = {"type": "usage", "purpose": "memory", "unknown": True}
    events = [usage | {"stop": "length"}] * capped + [usage] * whole
    events += [usage | {"purpose": "embedder", "stop": embedder_stop}] * 3
    assert signs_of_ingest(events) == ({"truncated"} if truncated else set())


def searched(*found):
    return signs([{"type": "retrieval", "found": count, "shown": 0} for count in found])


@pytest.mark.parametrize(("found", "empty"), [((), False), ((0,), True), ((0, 0), True), ((0, 1, 0), False)])
def test_empty_handed(found, empty):
    assert ("empty_handed" in searched(*found).for_measures([])) == empty


@pytest.mark.parametrize(("empty", "of", "threatened"), [(5, 10, False), (6, 11, True), (1, 1, True)])
def test_empty_searches_need_more_than_half_of_an_arm(empty, of, threatened):
    study = study_of({"a": [searched(0)] * empty + [searched()] * (of - empty), "b": [searched(1)] * 30})
    claim = {"measure": "seconds", "factorial": None, "best_of": ["a"], "baseline": "b"}
    found = {threat.name: threat.shares for threat in study.threats_to(claim, [])}
    assert found == ({"empty_searches": {"a": (empty, of)}} if threatened else {})
    assert study.threats_to(claim | {"best_of": ["c"]}, []) == []


def judged(measure, **trial):
    """The threats to a claim, given the (passed, tried) of a trial. One cell of `a` has lost its verdicts."""
    measures = {
        "judged": {"count": {}, "of": "judge"},
        "second": {"count": {}, "of": "other"},
        "plain": {"count": {}},
        "price": {"ratio": ["plain", "judged"]},
    }
    grades = dict.fromkeys(measures, 1)
    rows = {
        "a": [CellRow(1, "t", grades, "a1"), CellRow(2, "t", {"plain": 1}, "a2")],
        "b": [CellRow(1, "t", grades, "b1"), CellRow(2, "t", grades, "b2")],
    }
    cells = {arm: {row.id: CellSigns(set(), {}, None, {}) for row in own} for arm, own in rows.items()}
    counts = {name: {"passed": passed, "tried": tried} for name, (passed, tried) in trial.items()}
    judges = {"judge": {"trial": counts}, "other": {"trial": {}}}
    claim = {"measure": measure, "factorial": None, "best_of": ["a"], "baseline": "b"}
    return StudySigns(protocol() | {"measures": measures}, cells, rows, judges).threats_to(claim, [])


@pytest.mark.parametrize(
    ("trial", "failed"),
    [
        ({}, False),
        ({"gold": (0, 3)}, False),
        ({"gold": (0, 4)}, True),
        ({"gold": (12, 16)}, False),
        ({"gold": (11, 15), "specific": (0, 15)}, True),
        ({"specific": (3, 3)}, False),
        ({"specific": (4, 16)}, False),
        ({"gold": (15, 15), "specific": (4, 15)}, True),
        ({"gold": (1, 4), "specific": (3, 4)}, False),
        ({"vague": (9, 9), "unreadable": (0, 9)}, False),
    ],
)
def test_a_judge_that_failed_its_trial(trial, failed):
    found = {threat.name: threat.shares for threat in judged("judged", **trial)}
    assert found == ({"judge_errs": {"a": (1, 1), "b": (2, 2)}} if failed else {})


@pytest.mark.parametrize("measure", ["second", "plain", "price"])
def test_a_failed_judge_threatens_only_claims_whose_own_measure_names_it(measure):
    assert judged(measure, gold=(0, 4)) == []


def test_a_failed_judge_is_explained_and_can_be_accepted():
    threats = judged("judged", gold=(0, 4))
    assert fields_of_entry(threats, {})["verdict"] == "withheld"
    assert "verdict" not in fields_of_entry(threats, {"judge_errs": "The judge is the subject."})
    [explained] = explain_threats(protocol(threats="withhold"), {"helps": threats})
    assert "often refused the gold or accepted another question's answer" in explained["cause"]
    assert explained["remedy"] == "judge the answers again with a better one"


def was_shown(events):
    """By the page's words, with each request written out."""
    holds = lambda event: VALUE in str(event.get("content") or event.get("tools"))  # noqa: E731
    first = next(at for at, event in enumerate(events) if holds(event))
    if events[first].get("origin") == "model" or {"type": "request"} not in events[first:]:
        return False
    kinds, context = [event["type"] for event in events], []
    only_grew = (
        "edit" not in kinds and kinds.count("session") == 1 and not any(e.get("aside") for e in events)
    )
    for event in () if only_grew else events:
        if event["type"] in ("session", "tools"):
            offer, context = event, context if event["type"] == "tools" else []
        elif event["type"] == "edit":
            context = [each for each in context if each["id"] not in event["remove"]]
        elif event["type"] == "request":
            at_hand = holds(offer) or any(holds(each) or each.get("reasoning") for each in context)
        elif event["type"] == "message":
            if event["origin"] == "model" and holds(event) and not at_hand:
                return False
            context += [] if event.get("aside") else [event]
    return True


def test_unshown_on_any_order_of_events():
    draw, seen = random.Random(0), set()
    for _ in range(1500):
        choices = [
            *(told(VALUE, "tool"), told(VALUE, "notice", aside=True), call(reply=VALUE)),
            call(message={"reasoning": "hm"}),
            [{"type": "edit", "remove": draw.sample(range(1, 6), 3), "insert": []}],
            [
                {
                    "type": draw.choice(["session", "tools"]),
                    "tools": draw.choice([[], [VALUE]]),
                    "reasoning": "x",
                }
            ],
        ]
        parts = [*draw.choices(choices, k=draw.randrange(7)), call(reply=f"queue: {VALUE}")]
        events = [{"type": "session", "tools": []}, *(dict(event) for part in parts for event in part)]
        for number, message in enumerate((event for event in events if event["type"] == "message"), 1):
            message["id"] = number
        seen.add(shown := was_shown(events))
        assert ("right" in measures_with("unshown", signs(*parts))) != shown
    assert seen == {True, False}
