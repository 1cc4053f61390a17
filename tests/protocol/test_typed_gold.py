"""Gold in YAML is kept as it was typed, or refused. Format 1 goes on reading it as YAML does."""

import shutil

import pytest

import harness
from harness.protocol.shipped import ROOT
from harness.runner import freezing
from tests.support.questions import questions_protocol
from tests.support.studies import write_protocol

SCENARIO = """\
- id: s
  family: f
  split: development
  lineage: l
  query_lineage: q
  history: [{id: t1, date: "2025-01-01", text: Hello}]
  request: Which?
  fields: [which]
  atoms:
    which:
      stale: null
      value: %s
"""


def question(folder, typed, **fields):
    (folder / "gold.yaml").write_text(f"a:\n  question: Which?\n  answer: {typed}\n")
    return questions_protocol(folder, {"questions": {"include": "gold.yaml"}}, **fields)


def in_a_question(folder, typed):
    return freezing.parse(question(folder, typed))[0].workload["questions"]["a"]["answer"]


def in_an_atom(folder, typed):
    (folder / "gold.yaml").write_text(SCENARIO % typed)
    path = write_protocol(
        folder, workload={"kind": "scenarios", "scenarios": {"authored": {"include": "gold.yaml"}}}
    )
    atom = freezing.parse(path)[0].workload["scenarios"]["authored"][0]["atoms"]["which"]
    assert atom["stale"] is None
    return atom["value"]


AS_THEY_ARE = [
    "+4420",
    "-0",
    "007",
    "3.10",
    "1e3",
    ".50",
    "true",
    "False",
    "no",
    "1_000",
    "2025-03-01",
    "0x1F",
    "C#",
]
DRESSED = {
    "kestrel  # from the wiki": "kestrel",
    "kestrel # from the wiki": "kestrel",
    "kestrel   #from the wiki": "kestrel",
    "7  # 2024 rules": "7",
    "'Issue #42' #1": "Issue #42",
    "'null'": "null",
    r"'C:\temp'": r"C:\temp",
}


@pytest.mark.parametrize("gold", [in_a_question, in_an_atom])
def test_gold_is_kept_as_typed(tmp_path, gold):
    expected = {typed: typed for typed in AS_THEY_ARE} | DRESSED
    assert {typed: gold(tmp_path, typed) for typed in expected} == expected


@pytest.mark.parametrize("gold", [in_a_question, in_an_atom])
@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("Issue #42", "drop the end of `Issue #42` as a comment"),
        ("Issue  #42", "as a comment"),
        ("Room # 12", "as a comment"),
        ("colour #fff", "as a comment"),
        ("#general", "as a comment"),
        ("&mut self", "drop the start of `&mut self` as an anchor"),
        ("*args", "quote a value that starts with"),
        ("!important", "quote a value that starts with"),
        (r'"C:\temp"', "single quotes"),
        ("null", "is null; it must be text, so put it in quotes"),
    ],
)
def test_gold_that_yaml_would_change_is_refused(tmp_path, gold, typed, cause):
    with pytest.raises(harness.BadInput, match=rf"gold\.yaml:(3|12): .*{cause}"):
        gold(tmp_path, typed)


def test_a_shared_answer_and_a_cut_question(tmp_path):
    path = question(tmp_path, "&both +44\nb: {question: 'Who?', answer: *both}")
    assert [each["answer"] for each in freezing.parse(path)[0].workload["questions"].values()] == [
        "+44",
        "+44",
    ]
    with pytest.raises(harness.BadInput, match="drop the end of `Who closed #42"):
        freezing.parse(question(tmp_path, "x\nb:\n  answer: y\n  question: Who closed #42?"))


def test_a_chains_drawn_digits_are_not_lost_as_a_comment(tmp_path):
    spec = shutil.copytree(ROOT / "tests/data/payouts", tmp_path / "payouts") / "chain.yaml"
    spec.write_text(
        spec.read_text().replace("\nfacts:\n", "\nfacts:\n  desk:\n    question: Q\n    value: desk ####\n")
    )
    workload = {"kind": "chain", "chains": {"payouts": {"include": "payouts"}}}
    with pytest.raises(harness.BadInput, match=r"chain\.yaml:\d+: YAML would drop the end of `desk ####`"):
        freezing.parse(write_protocol(tmp_path, workload=workload))


@pytest.mark.parametrize(("typed", "held"), [("+4420", "4420"), ("Issue #42", "Issue")])
def test_a_format_1_lock_keeps_matching(tmp_path, typed, held):
    lock = harness.freeze(question(tmp_path, f"'{held}'", format=1)).lock
    assert "gold" not in lock.protocol.workload
    assert freezing.frozen(question(tmp_path, typed)).lock.digest == lock.digest
