"""Each shortcut that makes `verify` quick gives what the plain way gives."""

import gc
import io
import itertools
import json
import random

import pytest

import verifier
from tests.verifier.forger import rebag
from verifier import values
from verifier.cli import main
from verifier.faults import Refused
from verifier.integrity.trees import FileTree
from verifier.logs import events
from verifier.numbers.compare import differences
from verifier.numbers.conditions import field_value, holds, select
from verifier.numbers.measures import compile_measures

AWKWARD_LINES = [
    lambda line: b" \t" + line + b" \r",
    lambda line: line.replace(b'"type"', b'"t\\u0079pe"'),
    lambda line: line[:-1] + b',"t\\u0079pe":"end"}',
    lambda line: line[:-1] + b',"x":{"a":1,"a" :2}}',
    lambda line: line[:-1] + b',"x":NaN}',
    lambda line: line[:-1] + b',"x":1e999}',
    lambda line: line[:-1] + b',"x":"\xff"}',
    lambda line: line[:-1] + b',"x":' + b"[" * 64 + b"]" * 64 + b"}",
    lambda line: line + line,
    lambda line: line + b"\n" + line,
    lambda line: line.replace(b",", b",\n", 1),
    lambda line: line.replace(b'"type":', b'"type":null,"was":'),
    lambda line: b"[" + line + b"]",
    lambda line: b"",
]


@pytest.mark.parametrize("number", range(len(AWKWARD_LINES)))
def test_what_is_remembered_changes_no_finding(deposit, monkeypatch, number):
    """The line is spoilt in two logs, so the second may meet what the first left behind."""
    at = random.Random(number).randrange(8)
    for path in sorted(deposit.glob("data/cells/*/events.jsonl"))[:2]:
        lines = path.read_bytes().splitlines()
        lines[at] = AWKWARD_LINES[number](lines[at])
        path.write_bytes(b"\n".join(lines) + b"\n")
    rebag(deposit)
    remembering = verifier.verify(deposit)
    monkeypatch.setattr(values, "MAX_REMEMBERED", 0)
    for memo in gc.get_referrers(values._Memo):
        if type(memo) is values._Memo:
            memo.clear()
    assert not events._parse_event.__self__
    assert not remembering["ok"] and verifier.verify(deposit) == remembering


def test_no_check_changes_an_event_that_logs_share(forger):
    _, message = forger.event(origin="notice")
    del message["content"]
    message["stored"] = min(forger.plan["corpus"])
    forger.verify()
    shared = events._parse_event.__self__
    assert any("stored" in event for event in shared.values())
    assert all(values.same(event, json.loads(line)) for line, event in shared.items())


def test_a_memo_keeps_to_its_size_and_keeps_no_error(monkeypatch):
    monkeypatch.setattr(values, "MAX_REMEMBERED", 1000)
    asked = []
    number = values.remembered(lambda text: asked.append(text) or int(text))
    for text in ["7", "7", "1" * 2000, *map(str, range(100, 500))]:
        assert number(text) == int(text) and sum(50 + len(kept) for kept in number.__self__) <= 1000
    for _ in range(2):
        with pytest.raises(ValueError, match="invalid literal"):
            number("x")
    assert (asked.count("7"), asked.count("x")) == (1, 2)


def test_the_depth_limit_holds_for_any_mix_of_brackets():
    draw = random.Random(1)
    for _ in range(300):
        depth, kinds, text = draw.choice([1, 2, 63, 64, 65, 66]), draw.choice(["{", "[", "{["]), '"x"'
        for _ in range(depth - 1):
            text = f"[{text}]" if draw.choice(kinds) == "[" else f'{{"a":{text}}}'
        data = f'{draw.choice(["", " "])}{{"pad":"{draw.choice(["", "{[" * 70])}","a":{text}}}'.encode()
        if depth > 64:
            with pytest.raises(Refused, match="nested"):
                values.parse_object(data)
        else:
            assert values.parse_object(data) == json.loads(data)


SCALARS = [None, True, False, 0, 1, 1.0, "", "1", "a", "b"]


def some_condition(draw):
    items = draw.choices([*SCALARS, "a", "b", ["a"]], k=draw.randrange(3))
    tests = [("in", items), ("in", "ab"), ("gold", draw.choice("vw")), ("not", "a"), ("contains", "a")]
    return draw.choice(
        [draw.choice(SCALARS), *(dict(draw.sample(tests, count)) for count in (0, 1, 1, 1, 2))]
    )


def some_events(draw):
    fields = [*SCALARS, ["a"], {"y": "a"}]
    return [{"type": draw.choice("ab"), "x": draw.choice(fields), "x.y": "b"} for _ in range(12)]


def meets(event, where, variables):
    return all(holds(field_value(event, field), where[field], variables) for field in where)


def test_selecting_by_texts_is_testing_each_event():
    draw = random.Random(2)
    for _ in range(2000):
        log, variables = dict(enumerate(some_events(draw))), {"v": draw.choice([*SCALARS, ["a"]])}
        where = {draw.choice(["x", "x", "x.y", "z"]): some_condition(draw)}
        assert select(log, where, variables) == {at: e for at, e in log.items() if meets(e, where, variables)}


def test_measures_share_a_selection_only_if_their_conditions_are_the_same():
    draw = random.Random(3)
    for _ in range(50):
        wheres = [{"x": value} for value in SCALARS]
        wheres += [
            {"type": draw.choice(["a", "c", {"not": "a"}]), "x": some_condition(draw)} for _ in range(20)
        ]
        log, variables = some_events(draw), {"v": "a"}
        grades = compile_measures({f"m{n}": {"count": where} for n, where in enumerate(wheres)})
        due = {f"m{n}": sum(meets(e, where, variables) for e in log) for n, where in enumerate(wheres)}
        assert grades(log, {"vars": variables}) == due


@pytest.mark.parametrize("rule", ["careful", "first_line"])
def test_measures_taken_together_are_those_taken_alone(rule):
    draw = random.Random(4)
    texts = ["a: 1", "a: 2\nb: 1", 'a = "1"', "b: unknown", "nothing"]
    for _ in range(60):
        log = [
            {
                "type": draw.choice(["file", "message"]),
                "path": draw.choice(["a.toml", "a.md"]),
                "content": text,
            }
            for text in draw.choices(texts, k=3)
        ]
        facts = {
            key: {"group": draw.choice("gh"), "value": "1", "old": "2", "record": "a.md"} for key in "ab"
        }
        measures = {
            f"m{n}": {
                "match": draw.choice("gh"),
                "where": draw.choice([{}, {"type": "file"}]),
                "after": draw.choice([None, {"type": "message"}]),
                "pick": draw.choice(["first", "last", "all"]),
                "against": draw.choice(["value", "old"]),
                "outcome": draw.choice(["correct", "wrong", "unanswered", "unformed"]),
                "recorded": draw.choice([None, {"where": {}, "key": "path", "value": "content"}]),
            }
            for n in range(12)
        }
        together = compile_measures(measures, answers=rule)(log, {"facts": facts})
        for name, measure in measures.items():
            assert (
                compile_measures({name: measure}, answers=rule)(log, {"facts": facts})[name] == together[name]
            )


def test_a_grade_that_only_looks_alike_differs():
    for stated, due in itertools.product(SCALARS, repeat=2):
        agree = stated == due and (type(stated) is bool) == (type(due) is bool)
        assert any(differences({"m": stated}, {"m": due})) != agree


def test_a_file_that_comes_in_pieces_is_read_whole():
    class Slow(io.BytesIO):
        def read(self, size):
            return super().read(min(size, 3))

    assert FileTree({"a": 10}, lambda _: Slow(b"0123456789")).read("a") == b"0123456789"


def test_the_command_leaves_the_collector_as_it_was(deposit):
    usual = gc.get_threshold()
    assert main([str(deposit)]) == 0 and gc.get_threshold() == usual
