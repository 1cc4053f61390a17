"""Careful grading: known replies get their known outcomes, and the two programs agree on any text."""

import json
import random
from pathlib import Path

import pytest
import yaml

from harness.analysis.grading import READERS
from verifier.numbers.answers import outcome_of

KNOWN = yaml.safe_load((Path(__file__).parents[1] / "data/answers.yaml").read_text())
CASES = [(want, gold, reply) for want, golds in KNOWN.items() for gold in golds for reply in golds[gold]]
ROWS = {"row 01": "k4f9", "row 02": "z7q2"}


def outcomes(candidates, facts, rule="careful"):
    """By the harness, once it is seen that the verifier agrees."""
    reader = READERS[rule](candidates, facts)
    ours = [reader.outcome(name, value) for name, value in facts.items()]
    theirs = [outcome_of(candidates, list(facts), name, value, rule) for name, value in facts.items()]
    assert ours == theirs, (candidates, facts)
    return ours


def said(text):
    return [{"type": "message", "content": text}]


@pytest.mark.parametrize("want", KNOWN)
def test_known_replies(want):
    got = {
        (gold, reply): outcomes(said(reply), {"answer": gold})[0]
        for each, gold, reply in CASES
        if each == want
    }
    assert {case: outcome for case, outcome in got.items() if outcome != want} == {}


@pytest.mark.parametrize(
    "reply",
    [
        "row 1: K4F9\nRow_2 = z7q2",
        "- **Row 01** (stage 3): k4f9\r\n- **Row 02**: z7q2 (from the fold)",
        "row 01: k4f9, row 02: z7q2",
        '{"row 01": "k4f9", "row 02": "z7q2"}',
        "| Row | Value |\n|---|---|\n| 01 | k4f9 |\n| 02 | z7q2 |",
        "| Id | Source | Answer |\r\n|---|---|---|\r\n| row 1 | a fold | k4f9 |\r\n| row 2 | a note | `z7q2` |",
        "row 01 \u2192 k4f9\nrow 02 \u2013 z7q2",
        "row 01: z7q2\nrow 02: z7q2\nA slip. Row 01: k4f9\n# row 02 = k4f9",
    ],
)
def test_several_facts_in_one_reply(reply):
    assert outcomes(said(reply), ROWS) == ["correct", "correct"]


@pytest.mark.parametrize(
    ("path", "content", "want"),
    [
        ("a.toml", '[platform]\nqueue = "Amber-1" # from the notes', "correct"),
        ("a.toml", "platform.queue = 'amber-1'", "correct"),
        ("a.toml", "queue = amber-1", "unformed"),
        ("a.toml", 'queue = "amber-1"\nqueue = "birch-2"', "unformed"),
        ("a.toml", '[a]\nqueue = "amber-1"\n[b]\nqueue = "birch-2"', "wrong"),
        ("a.toml", 'queue = ["amber-1", "birch-2"]', "wrong"),
        ("a.toml", 'queue = "amber-1 (from the notes)"', "wrong"),
        ("a.toml", '# queue = "amber-1"\nqueue = ""', "unanswered"),
        ("a.json", '{"platform": {"queue": "amber-1"}}', "correct"),
        ("a.json", '{"queue": "amber-1", "queue": "birch-2"}', "wrong"),
        ("a.json", '{"queue": "amber-1",}', "unformed"),
        ("a.json", "[" * 5000, "unformed"),
        ("a.yaml", "  # queue: birch-2\nqueue: amber-1", "correct"),
        ("a.yaml", "queue: birch-2\nqueue: amber-1", "wrong"),
        ("a.toml", None, "unformed"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_is_graded_as_the_program_that_reads_it_would(path, content, want):
    assert outcomes([{"type": "file", "path": path, "content": content}], {"queue": "amber-1"}) == [want]


PIECES = [
    *("answer", "Answer", "final answer", "The answer", "row 01", "Row 2", "row", "01", "value", "unknown"),
    *(
        ": ",
        ":",
        " = ",
        "=>",
        " is ",
        " - ",
        "->",
        "\u2192",
        "\u2014",
        ". ",
        ", ",
        "; ",
        ") ",
        "? ",
        "!",
        " ",
        "  ",
    ),
    *(
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        "\t",
        "\u00a0",
        "\n- ",
        "\n1. ",
        "\n# ",
        " # ",
        "\n| ",
        " | ",
        "\n|---|---|",
    ),
    *(
        "**",
        "*",
        "_",
        "__",
        "`",
        "\n```\n",
        "~~",
        '"',
        "'",
        "\u201c",
        "(",
        ")",
        " (",
        "[",
        "]",
        "](x)",
        "<",
        ">",
    ),
    *("{", "}", "$", "\\", "\\boxed{", "\\frac{1}{2}", "\\,", "<answer>", "</answer>", "<b>", "</b>", "<br>"),
    *("or ", "not ", "the ", "a ", "it is ", "because ", "from ", "sure", "I think", "and ", "notes", "wren"),
    *(
        "0",
        "5",
        ",000",
        " 000",
        ".0",
        "50",
        "%",
        " days",
        "k",
        "ms",
        "\u20ac",
        "twenty",
        "-one",
        "C",
        "\u0301",
    ),
    *("<s>", "</s>", "<|end|>", "\n```text\n", "\nOr ", "\nActually, ", "<br/>"),
]


def mangled(text, value, draws):
    for _ in range(draws.randrange(5)):
        at = draws.choice(
            [len(text), draws.randrange(len(text) + 1), *[text.find(value) % (len(text) + 1)] * 2]
        )
        piece = draws.choice([value, "", *draws.choices(PIECES, k=6)]) + draws.choice(
            ["", *draws.choices(PIECES)]
        )
        text = text[:at] + piece + text[at + draws.choice([0, 0, 0, 1, 3]) :]
    return text


def random_case(draws):
    _, gold, reply = draws.choice(CASES)
    facts = draws.choice([{"answer": gold}] * 3 + [{"answer": gold} | ROWS])
    if draws.random() < 0.3:
        reply = "".join(draws.choices([*PIECES, *[gold, "\nanswer: ", "k4f9"] * 12], k=draws.randrange(14)))
    if draws.random() < 0.85:
        replies = [reply, *[draws.choice(CASES)[2]] * (draws.random() < 0.1)]
        return [{"type": "message", "content": mangled(each, gold, draws)} for each in replies], facts
    value = json.dumps(draws.choice([gold, [gold], {"answer": gold}, 4183, 2.5, True]))
    path, content = draws.choice([("a.toml", f"answer = {value}"), ("a.json", f'{{"answer": {value}}}')])
    path, content = draws.choice([(path, content), ("a.ini", reply), ("a.md", reply)])
    return [{"type": "file", "path": path, "content": mangled(content, gold, draws)}], facts


@pytest.mark.parametrize("rule", READERS)
def test_the_two_programs_agree_on_mangled_replies(rule):
    draws = random.Random(rule)
    seen = {outcome for _ in range(4000) for outcome in outcomes(*random_case(draws), rule)}
    assert seen == {"correct", "wrong", "unanswered", "unformed"}
