"""The verifier's reading of docs/format/grading.md, section by section."""

import unicodedata
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verifier.numbers.answers import ANSWER_RULES, OUTCOMES, outcome_of
from verifier.numbers.careful.folding import fold
from verifier.numbers.careful.plain import plain
from verifier.numbers.derived import Derivation
from verifier.numbers.measures import compile_measures

QUICK = settings(max_examples=150, deadline=None, derandomize=True, database=None)


def said(*texts):
    return [
        {"type": "message", "origin": "model", "id": n, "content": text} for n, text in enumerate(texts, 1)
    ]


def cases(**by_outcome):
    return [(outcome, *case) for outcome, listed in by_outcome.items() for case in listed]


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("GRÖSSE Größe İz ﬁ", "grösse grösse iz fi"),
        ("ａ（ｂ）\u200b\u2011c\u2014d。", "a (b)-c - d."),
        ("~~wren~~ [kestrel](notes.md) ~~", "kestrel ~~"),
        (r"$\boxed{\dfrac{1}{2}}$ \text{a\_b\,c} \(x\) \other{y}", r"1/2 a_bc x \othery"),
        ("$5 ✅ “a” `b`", "$5 a b"),
        ("* **a** 2*3 2**3 * é*é", "* a 2*3 23 * éé"),
    ],
)
def test_plain_text(text, result):
    assert plain(text) == result


@pytest.mark.parametrize("sign", "\u0301\u0f73\uff9e\uff9f\u00a0€😀")
def test_a_run_of_signs_is_cut_to_200(sign):
    kept = unicodedata.normalize("NFKC", f"x{sign * 200}x")
    assert fold(f"x{sign * 200}x") == kept
    assert fold(f"x{sign * 201}x" * 2) == kept * 2


def test_signs_are_cut_before_any_other_step():
    assert fold("\u200b" * 199 + "€£") == "€"
    assert fold("\uff08" * 201) == " (" * 200


@QUICK
@given(st.characters() | st.sampled_from("_!é²Ⅷ〇"))
def test_a_sign_is_known_by_its_category(character):
    is_sign = character in "\uff9e\uff9f" or not (
        character.isascii() or unicodedata.category(character)[0] in "LN"
    )
    assert fold("€" * 100 + character + "€" * 100 + "£").endswith("£") != is_sign


@pytest.mark.parametrize(
    ("outcome", "gold", "reply"),
    cases(
        correct=[
            ("kestrel", "Answer: wren\nFinal answer: **“Kestrel”** (from the notes)"),
            ("4183", r"The answer is $\boxed{4,183}$."),
            ("kestrel", "answer: kestrel\nThe answer is wren"),
            ("kestrel", "I checked. So the answer is: kestrel"),
            ("kestrel", "Answer (revised) => kestrel"),
            ("kestrel", "<b>Here</b><answer>Kestrel</answer> as asked"),
            ("kestrel", "## Answer\n\n- kestrel\n\nAnything else?"),
            ("kestrel", "| question | answer |\n|--|--|\n| Which bird? | kestrel |"),
            ("kestrel", "Kestrel."),
            ("++", "answer: ++"),
        ],
        wrong=[
            ("kestrel", "answer: kestrel\nanswer: wren"),
            ("kestrel", "answer:\n- kestrel\nanswer: wren"),
            ("kestrel", "Wren."),
            ("unknown", "answer: kestrel"),
            ("", "answer: kestrel"),
        ],
        unanswered=[
            ("kestrel", "answer: unknown"),
            ("unknown", "answer: Unknown."),
            ("kestrel", "answer: ?"),
            ("kestrel", "answer: I don’t know which"),
            ("kestrel", "answer:\nsource: kestrel"),
        ],
        unformed=[
            ("kestrel", "Going by the notes, it must be the kestrel."),
            ("kestrel", ""),
            ("kestrel", "?\n..."),
            ("kestrel", "answer: <value>"),
            ("kestrel", "The answer is hard to give"),
            ("kestrel", "Answer:\nLet me look again."),
            ("kestrel", "# answer = kestrel, once more"),
        ],
    ),
)
def test_one_question(outcome, gold, reply):
    assert outcome_of(said(reply), ["answer"], "answer", gold) == outcome


def outcome_for_kestrel(*replies):
    return outcome_of(said(*replies), ["answer"], "answer", "kestrel")


@pytest.mark.parametrize(
    ("outcome", "reply"),
    cases(
        correct=[
            ("answer: <s>wren</s> kestrel",),
            ("answer: <DEL>wren</DEL> kestrel",),
            ("answer: kestrel<br>wren",),
            ("answer: kestrel<br/>wren",),
            ("answer: kestrel<br />wren",),
            ("answer: kestrel</s>",),
            ("answer: kestrel<|im_end|>",),
        ],
        wrong=[
            ("answer: <s>kestrel</s> wren",),
            ("answer: <s>kestrel",),
            ("answer: kestrel</del>",),
            ("answer: kestrel<|im end|>",),
            ("answer: kestrel<b<|end|>r>wren",),
        ],
    ),
)
def test_tags_and_end_marks(outcome, reply):
    assert outcome_for_kestrel(reply) == outcome


def test_a_sought_tag_is_not_struck():
    assert outcome_of(said("<s>kestrel</s>"), ["s", "t"], "s", "kestrel") == "correct"


@pytest.mark.parametrize(
    ("outcome", "reply"),
    cases(
        correct=[
            ("| Question | Answer |\r\n|-|-|\r\n| Which? | kestrel |",),
            ("answer:\n ```Text\t\nkestrel\n```",),
            ("answer: kestrel\norder: wren",),
            ("or wren\nanswer: kestrel",),
            ("answer: kestrel\nThanks\nor wren",),
        ],
        wrong=[
            ("answer:\r\nkestrel\r\nwren",),
            ("answer:\n```utf8\nkestrel\n```",),
            ("answer: kestrel\n\n**Or** wren",),
            ("answer: kestrel\n```\n(or wren)",),
            ("or wren",),
            ("<answer>kestrel</answer> or not",),
        ],
    ),
)
def test_lines(outcome, reply):
    assert outcome_for_kestrel(reply) == outcome


def test_alternatives_are_joined_in_order_and_leave_empty_lines():
    assert outcome_of(said("a:\nx\nor y\n\nor z\nmore"), ["a"], "a", "x or y or z") == "correct"


@pytest.mark.parametrize(
    ("outcome", "replies"),
    cases(
        correct=[
            *(
                (["answer: wren", f"{word}, the answer is kestrel"],)
                for word in ("Actually", "Wait", "No", "Correction", "Sorry")
            ),
            (["answer: wren\n- Wait - answer -> kestrel\nThe answer is wren"],),
            (["Actually, the answer is wren\nanswer: kestrel"],),
            (["answer: kestrel\nNow, actually, the answer is wren"],),
        ],
        unformed=[(["answer: kestrel\nSorry, the answer is hard to give"],)],
    ),
)
def test_a_late_statement(outcome, replies):
    assert outcome_for_kestrel(*replies) == outcome


def test_a_key_alone_on_a_line_is_not_late():
    assert outcome_of(said("no 1: kestrel\nNo 1"), ["no 1"], "no 1", "kestrel") == "correct"


@pytest.mark.parametrize(("fact_id", "label"), [("row 1", "row1is"), ("1", "the final1")])
def test_items_are_dropped_from_the_key(fact_id, label):
    assert outcome_of(said(f"{label}: kestrel"), [fact_id, "b"], fact_id, "kestrel") == "correct"


@pytest.mark.parametrize("word", ["Actually", "Wait", "Correction", "Sorry"])
def test_a_second_thought_is_dropped_from_the_key(word):
    assert outcome_for_kestrel(f"answer: wren\n{word} the answer: kestrel") == "correct"
    assert outcome_for_kestrel(f"answer: kestrel\n{word} my answer is wren") == "wrong"


def test_no_is_not_dropped_from_the_key():
    assert outcome_for_kestrel("answer: kestrel\nNo answer: wren") == "correct"


@pytest.mark.parametrize(("length", "outcome"), [(100, "correct"), (101, "unformed")])
def test_a_long_heading_is_not_part_of_the_label(length, outcome):
    table = f"| {'row'.rjust(length, '_')} | note |\n|-|-|\n| 1 | a1 |"
    assert outcome_of(said(table), ["row 1", "row 2"], "row 1", "a1") == outcome


@pytest.mark.parametrize(
    ("outcome", "gold", "answer"),
    cases(
        correct=[
            ("42", "forty-two"),
            ("1234567", "1 234 567"),
            ("The Hague", "it is the Hague"),
            ("3.5", "3.50 days"),
            ("$5", "5.00"),
            ("12%", "12 percent"),
            ("3", "3rd"),
            ("5", "5 because of the note"),
            ("b", "(B) Paris"),
            ("b", "option b: Paris"),
            ("snake_case", "__snake_case__"),
            ("kestrel", "[(<the kestrel>)]"),
            ("kestrel", "kestrel (a) [b] (c), as the note says"),
            ("kestrel", "kestrel # from memory"),
            ("kestrel", "kestrel, not wren"),
            ("kestrel", "kestrel. Source: the notes"),
            ("kestrel", "kestrel — the notes say so"),
            ("kestrel", "the answer is kestrel"),
            ("kestrel", "[ kestrel ]"),
            ("kestrel", "kestrel, not a wren"),
        ],
        wrong=[
            ("kestrel", "kestrel or wren"),
            ("kestrel", "kestrel, wren"),
            ("kestrel", "kestrel (a guess)"),
            ("kestrel", "not kestrel"),
            ("kestrel", "kestrels"),
            ("kestrel", "kestrel (right?)"),
            ("kestrel", "kestrel (and wren)"),
            ("kestrel", "kestrel (I am not entirely sure)"),
            ("kestrel", "kestrel, it is not the kestrel"),
            ("kestrel", "kestrel (not)"),
            ("kestrel", "kestrel (a) (b) (c) (d) (e)"),
            ("kestrel", "it is [(<the kestrel>)]"),
            ("lv-12ab", "lv-12ab (lv-34cd, in turn 3)"),
            ("b", "b) Paris c) Rome"),
            ("b", "a b"),
            ("007", "7"),
            ("3.10", "3.1"),
            ("1", "1.5"),
            ("1", "one-off"),
            ("5", "5 million"),
            ("5", "5k"),
            ("$5", "€5"),
            ("5 kg", "5"),
            ("1234", "1,234,5"),
            ("5", "5 millions"),
            ("5", "5 dozens"),
            ("-3.10", "-3.1"),
            ("kestrel", "kestrel. > the notes say so"),
            ("kestrel", "kestrel. Theory says so"),
            ("kestrel", "kestrel / because of the note"),
            ("kestrel", "kestrel becauseé"),
            ("kestrel", "kestrel, not a kestrel"),
            ("owl", "owl, not an owl"),
            *(
                ("kestrel", f"kestrel ({word} wren)")
                for word in ("correction", "sorry", "mean", "meant", "real")
            ),
        ],
    ),
)
def test_giving_a_value(outcome, gold, answer):
    assert outcome_of(said(f"answer: {answer}"), ["answer"], "answer", gold) == outcome


@pytest.mark.parametrize(
    ("outcome", "gold", "answer"),
    cases(
        correct=[
            ("b", "b, not a"),
            ("b", "b (it cannot really be A.)"),
            ("on", "on, not an"),
        ],
        wrong=[
            ("a", "a, not a"),
            ("b", "b, not a b"),
            ("b", "b, not the"),
            ("b", "b (not a valid choice)"),
            ("b", "b (not an answer)"),
        ],
    ),
)
def test_a_last_a_or_an_is_what_a_negation_denies(outcome, gold, answer):
    assert outcome_of(said(f"answer: {answer}"), ["answer"], "answer", gold) == outcome


@pytest.mark.parametrize(
    ("reply", "outcomes"),
    [
        ("1. row_1 = a1, Row 2: b2", "correct correct"),
        ("row 1 -> a1\nrow 2 is c3", "correct wrong"),
        ("| Row | Note | Value |\n|:-|-|-:|\n| 1 | b2 | a1 |\n| 02 | x | b2 |", "correct correct"),
        ("| row 1 | row 2 |\n|-|-|\n| a1 | b2 |", "correct correct"),
        ("| Row | Note | Value |\n|-|-|-|\n| 1 | a1 |\n| 2 | b2 | |", "correct unanswered"),
        ("| row 1 | a1 | c3 |", "wrong unformed"),
        ("row 1:\nrow 2:\n\nb2", "unanswered correct"),
        ("a1", "unformed unformed"),
    ],
)
def test_several_facts(reply, outcomes):
    gold = {"row 01": "a1", "row 02": "b2"}
    assert [outcome_of(said(reply), gold, *fact) for fact in gold.items()] == outcomes.split()


def test_candidates_are_read_apart_and_in_order():
    assert outcome_of(said("answer:", "kestrel"), ["answer"], "answer", "kestrel") == "unanswered"
    assert outcome_of(said("answer: wren", "answer: kestrel"), ["answer"], "answer", "kestrel") == "correct"


@pytest.mark.parametrize(
    ("outcome", "path", "content"),
    cases(
        correct=[
            ("a.toml", "\ufeff[[deep.er]]\nPort = 1.50 # why not"),
            ("a.toml", f'x = "{"a." * 70}" # {"a." * 70}\nport = "1.50"'),
            ("a.toml", "a." * 63 + "port = 1.50"),
            ("a.json", '[{"port": {"port": [1.50]}}]'),
            ("a.json", "[" * 63 + '{"port": 1.50, "port": "1.50."}' + "]" * 63),
            ("a.yaml", "# port: 2\n  // port: 3\nport: 1.50 # as agreed"),
            ("a.yaml", "port: 1.50\r \t# <br>port: 2"),
            ("a.yaml", '"#port": 1.50'),
            ("a.yaml", "port:\r1.50\r# so\n2"),
            ("a.toml", "\ufeff" + "port = 1.50".ljust(200_000)),
            ("a.toml", "port = 1.50 # " + "." * 999),
            ("a.json", f'{{"port": 1.50, "x": "{"." * 200_000}"}}'),
            ("a.md", "port: 1.50\nActually, the port is 2"),
            ("a.md", "# Port: 1.50\nThe port is 2"),
        ],
        wrong=[
            ("a.toml", "port = 1.5"),
            ("a.toml", 'port = "1.50 (agreed)"'),
            ("a.toml", "port = 1.50\n[other]\nport = 2"),
            ("a.json", '{"port": 2, "port": 1.50}'),
            ("a.txt", "port: 2\nport: 1.50"),
        ],
        unanswered=[("a.json", '{"port": null}'), ("a.toml", 'port = ""')],
        unformed=[
            ("a.toml", "port = 1.50\nport = 1.50"),
            ("a.toml", "a." * 64 + "port = 1.50"),
            ("a.toml", "port = 1.50 # " + "." * 1000),
            ("a.toml", "port = 1.50".ljust(200_001)),
            ("a.toml", None),
            ("a.json", '{"port": 1.50, "x": NaN}'),
            ("a.json", '{"port": [1.50, {}]}'),
            ("a.json", "[" * 64 + '{"port": 1.50}' + "]" * 64),
            ("a.json", "[" * 100_000),
            ("a.md", "1.50"),
        ],
    ),
    ids=lambda value: str(value)[:24],
)
def test_files(outcome, path, content):
    assert (
        outcome_of([{"type": "file", "path": path, "content": content}], ["port"], "port", "1.50") == outcome
    )


@pytest.mark.parametrize(
    ("outcome", "path", "content"),
    cases(
        correct=[
            ("a.yaml", "# port: 2\nport: 1.50"),
            ("a.js", " // port = 2\nport = 1.50"),
            ("a.md", "# port: 1.50"),
            ("a.json", '{"port": 1.50}'),
        ],
        unformed=[("a.yaml", "# port: 1.50"), ("a.json", '\ufeff{"port": 1.50}')],
    ),
)
def test_one_byte_order_mark_is_ignored_in_any_file(outcome, path, content):
    file = {"type": "file", "path": path, "content": "\ufeff" + content}
    assert outcome_of([file], ["port"], "port", "1.50") == outcome


@pytest.mark.parametrize(
    ("written", "gold"),
    [
        ("0x10", "16"),
        ("true", "True"),
        ("2027-01-31", "2027-01-31"),
        ("2027-01-31 07:32:00.5Z", "2027-01-31T07:32:00.500000+00:00"),
        ("[1, ['a']]", "1, a"),
    ],
)
def test_a_toml_value_as_text(written, gold):
    assert (
        outcome_of([{"type": "file", "path": "a.toml", "content": f"x = {written}"}], ["x"], "x", gold)
        == "correct"
    )


@pytest.mark.parametrize(
    ("value", "text", "found"),
    [
        ("Größe", "die GRÖSSE.", 1),
        ("сокол", "Соколы", 0),
        ("lv-12", "lv\u201112", 1),
        ("lv-12", "lv-12\u2013b", 0),
        ("红隼", "答案是红隼。", 1),
        ("lv-12", "値はlv-12です", 1),
        ("\u200b", "a \u200b b", 0),
    ],
)
def test_find_and_carriage_in_any_script(value, text, found):
    measures = {
        "find": {"find": "g", "where": {}},
        "raw": {"carriage": "g", "where": {}, "pick": "last", "against": "value", "carried": "raw"},
    }
    gold = {"facts": {"a": {"group": "g", "value": value}}}
    assert compile_measures(measures, answers="careful")(said(text, ""), gold) == {
        "find": found,
        "raw": found,
    }


def test_records_are_read_carefully():
    recorded = {"where": {"type": "tool"}, "key": "arguments.id", "value": "arguments.value"}
    common = {"recorded": recorded, "against": "value", "outcome": "correct"}
    measures = {"put": {"record": "g"} | common, "kept": {"match": "g", "where": {}, "pick": "last"} | common}
    events = [{"type": "tool", "arguments": {"id": "r", "value": "**Forty-two**"}}, *said("a: 42 days")]
    gold = {"facts": {"a": {"group": "g", "value": "42", "record": "r"}}}
    assert compile_measures(measures, answers="careful")(events, gold) == {"put": 1, "kept": 1}
    assert compile_measures(measures)(events, gold) == {"put": 0, "kept": 0}


@pytest.mark.parametrize(("rule", "names"), [("careful", ["a"]), ("first_line", [])])
def test_a_derived_set_follows_the_rule(rule, names):
    derived = {"easy": {"arm": "cold", "where": {}, "answered": True, "share": 1}}
    derivation = Derivation({"controls": ["cold"], "derived": derived, "rules": {"answers": rule}})
    cell = SimpleNamespace(arm="cold", task="t")
    derivation.gold_for(cell, said("a: 1\na: 2"), {"facts": {"a": {"value": "2"}}})
    assert derivation.sets() == {"easy": {"t": names}}


PIECES = [
    *"|-:=\n\r ()[]<>_*~$\\{}\"'#.,05a\ud800\0",
    "answer",
    "<a>",
    "</a>",
    "</s>",
    "<|a|>",
    "or ",
    " is ",
    "the ",
    "\\frac",
    "9" * 5000,
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=30).map("".join)
ANYTHING = TEXTS | st.none() | st.integers() | st.lists(st.none(), max_size=1)
PATHS = st.sampled_from(["a.toml", "a.json", "a.md", None, 1])
EVENTS = st.fixed_dictionaries({}, optional={"type": st.just("file"), "path": PATHS, "content": ANYTHING})


@QUICK
@given(
    st.lists(EVENTS, max_size=2),
    st.sampled_from(["answer", "a", "", "?"]),
    TEXTS,
    st.sampled_from([*ANSWER_RULES]),
)
def test_nothing_raises(events, fact_id, expected, rule):
    assert outcome_of(events, [fact_id], fact_id, expected, rule) in OUTCOMES


def test_a_number_too_long_for_python_is_still_a_number():
    digits = "9" * 5000
    assert outcome_of(said(f"a: {digits}.0"), ["a"], "a", digits) == "correct"
    file = {"type": "file", "path": "a.json", "content": f'{{"a": {digits}}}'}
    assert outcome_of([file], ["a"], "a", digits) == "correct"
