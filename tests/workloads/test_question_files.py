"""Questions in every file format give one lock, and an unclear file is refused with its row and the cause."""

import csv
import datetime
import io
import json
import zipfile

import openpyxl
import pandas
import pytest

import harness
from harness.runner import freezing
from tests.support.questions import questions_protocol
from tests.support.studies import mean
from verifier import verify

HEAD = ["id", "question", "answer", "task", "sources"]
ROWS = [
    ["1", 'Which café, "at most",\nis open?', "Größe #42", "shops", "a.py; b c.py"],
    ["2", "Which release?", "3.10", "shops", ""],
    ["3", "Which agent?", "007", "", ""],
    ["4", "How many?", "1450", "", ""],
]
YAML = """
1: {question: "Which café, \\"at most\\",\\nis open?", answer: "Größe #42", task: shops, sources: [a.py, b c.py]}
2: {question: "Which release?", answer: 3.10, task: shops}
3: {question: "Which agent?", answer: 007}
4: {question: "How many?", answer: 1450}
"""
OBJECTS = [
    dict(zip(HEAD, row, strict=True))
    | {"sources": row[4].split("; ") if row[4] else [], "task": row[3] or None}
    for row in ROWS
]
BY_ID = {each["id"]: {key: value for key, value in each.items() if key != "id"} for each in OBJECTS}


def separated(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def workbook(rows, edit=lambda sheet: None):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(data)
    return data.getvalue()


def as_excel_keeps_it(sheet):
    sheet["C3"], sheet["C4"], sheet["C5"], sheet["F2"] = 3.1, 7, 1450, "=1/0"
    sheet["C3"].number_format, sheet["C4"].number_format = "0.00", "000"
    sheet.merge_cells("D2:D3")
    sheet.parent.create_sheet("Read me", 0).append(["Some words"])


SAVED = {
    "plain.csv": separated([HEAD, *ROWS]),
    "plain.tsv": separated([HEAD, *ROWS], "\t").encode("utf-16"),
    "german.CSV": separated([HEAD, *ROWS], ";").encode("cp1252"),
    "stray-nul.csv": separated([HEAD, *ROWS]).replace("release", "rel\0ease"),
    "names.csv": separated([["Question ID", " QUERY", "Gold_Answer", "Task", "Sources"], *ROWS]),
    "no-id.csv": separated(
        [["input", "target", "task", "sources", "by"], *([*row[1:], "me"] for row in ROWS)]
    ),
    "titled.csv": separated(
        [["Our questions"], [], HEAD, *ROWS[:2], ["", ""], *ROWS[2:], ["Total", "", "4"]]
    ),
    "pandas.csv": pandas.DataFrame(OBJECTS).to_csv(),
    "one-line.json": json.dumps(OBJECTS),
    "numbers.json": json.dumps(OBJECTS, indent=2).replace('"3.10"', "3.10").replace('"1450"', "[1450]"),
    "by-id.json": json.dumps(BY_ID),
    "wrapped.json": json.dumps({"version": 1, "tags": [{"a": 1}], "data": {"examples": OBJECTS}}),
    "wrapped-by-id.json": json.dumps({"questions": BY_ID}),
    "pandas.json": pandas.DataFrame(OBJECTS).to_json(),
    "columns.json": json.dumps(pandas.DataFrame(OBJECTS, dtype=object).to_dict("list")),
    "lines.jsonl": "\n\n".join(map(json.dumps, OBJECTS)).encode("utf-8-sig"),
    "text.xlsx": workbook([["Our questions"], [], HEAD, *ROWS]),
    "cells.xlsx": workbook([HEAD, *ROWS], as_excel_keeps_it),
}


def protocol(folder, name, data, **fields):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return questions_protocol(folder, {"questions": {"include": name}}, **fields)


def questions(folder, name, data):
    return freezing.parse(protocol(folder, name, data))[0].workload["questions"]


@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_lock_that_yaml_gives(tmp_path, name):
    expected = harness.freeze(protocol(tmp_path, "q.yaml", YAML)).lock
    assert [each["answer"] for each in expected.protocol.workload["questions"].values()] == [
        row[2] for row in ROWS
    ]
    assert harness.freeze(protocol(tmp_path, name, SAVED[name]), replace=True).lock.digest == expected.digest


def test_a_table_runs_and_verifies_and_the_user_is_told_how_it_was_read(cli, tmp_path):
    table = "Question;Answer;Remark\nHow many pence are fines capped at?;1450;très sûr\n".encode("cp1252")
    path = protocol(tmp_path, "q.csv", table)
    for command in ("plan", "freeze"):
        out = cli(command, path).out
        assert "questions: read 1 from" in out and "Ignored the columns Remark." in out
        assert "Guessed the encoding cp1252" in out
    deposit = harness.run(path, tmp_path / "deposit", report=False)
    assert (mean(deposit, "bare", "correct"), mean(deposit, "flat", "correct")) == (0, 1)
    assert verify(deposit.root)["problems"] == []


def test_an_arm_or_a_level_may_have_its_own_table(tmp_path):
    own = {"workload": {"questions": {"include": "q.xlsx"}}}
    fields = {"arms": {"a": own}, "factors": {"set": {"levels": {"b": {}, "c": own}}}}
    parsed = freezing.parse(protocol(tmp_path, "q.xlsx", SAVED["cells.xlsx"], **fields))[0]
    assert [parsed.workload_of(arm)["questions"]["2"]["answer"] for arm in parsed.arms] == ["3.10", "3.10"]


@pytest.mark.parametrize("name", ["plain.csv", "one-line.json"])
def test_elsewhere_a_table_is_still_text(tmp_path, name):
    path = protocol(tmp_path, name, SAVED[name], question={"include": name})
    assert freezing.parse(path)[0].question == SAVED[name].replace("\r\n", "\n").rstrip("\n")


def test_nothing_in_a_question_is_taken_for_the_tables_own(tmp_path):
    rows = [["a", "What does\n```py\nf()\n```\ngive?", "'-v'"], ["total", "Give the sum of all fines", "12"]]
    read = questions(tmp_path, "q.csv", separated([HEAD[:3], *rows]))
    assert [[name, each["question"], each["answer"]] for name, each in read.items()] == rows


def test_a_row_that_a_stray_separator_may_have_shifted_is_pointed_out(cli, tmp_path):
    path = protocol(tmp_path, "q.csv", "question,answer,task\nWho?,me,\nHow many?,1,450,\nWhy?,so,\n")
    assert "more separators than usual on line 3" in cli("plan", path).out


def one_cell(value, pattern="General"):
    def edit(sheet):
        sheet["B2"].number_format = pattern

    return workbook([["question", "answer"], ["Which?", value]], edit)


@pytest.mark.parametrize(
    ("value", "pattern", "gold"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1e-7, "General", "0.0000001"),
        (1200.0, "General", "1200"),
        (-1450, "#,##0;[Red]-#,##0", "-1,450"),
        (0.075, "0.0%", "7.5%"),
        (1200, '"$"#,##0.00_)', "$1,200.00"),
        (12.5, "#,##0.00\\ [$€-407]", "12.50 €"),
        (True, "General", "true"),
        (datetime.date(2025, 3, 1), "dd/mm/yyyy", "2025-03-01"),
        (datetime.datetime(2025, 3, 1, 9, 30), "m/d/yy h:mm", "2025-03-01 09:30"),
        (datetime.time(9, 30), "h:mm", "09:30"),
    ],
)
def test_a_cell_reads_as_the_sheet_shows_it(tmp_path, value, pattern, gold):
    assert questions(tmp_path, "q.xlsx", one_cell(value, pattern))["1"]["answer"] == gold


def rezipped(data, change):
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith("sheet1.xml") else old.read(name))
    return packed.getvalue()


def test_a_formula_gives_its_saved_value(tmp_path):
    saved = rezipped(one_cell("=6*7"), lambda xml: xml.replace(b"<v />", b"<v>42</v>"))
    assert questions(tmp_path, "q.xlsx", saved)["1"]["answer"] == "42"


UNCLEAR = [
    (
        "q.csv",
        "question,answer,gold\nA?,x,x\nB?,x,y\n",
        "q.csv:3: the columns 'answer' and 'gold' could each be",
    ),
    ("q.csv", "id,question,answer\na,A?,x\n\na,B?,y\n", "q.csv:4: the id 'a' is also that of line 2"),
    ("q.csv", "id,question,answer\na,A?,x\n,B?,y\n", "q.csv:3: the id is blank"),
    ("q.csv", "question,answer\nA?,x\n\nB?,\n", "q.csv:4: the answer is blank"),
    ("q.csv", "question,answer\nA?,1,450\n", "q.csv:2: '450' stands under no header"),
    ("q.csv", "question,answer\nA?,\"['x', 'y']\"\n", "q.csv:2: the answer is a list of 2"),
    (
        "q.csv",
        'question,answer\nA?,"x\ny"\n',
        'q.csv:2: workload.questions.1.answer is "x\\ny"; it must be one line',
    ),
    (
        "q.csv",
        "question,answer\nA?,x\nIs it wren?,wren\n",
        "q.csv:3: workload.questions.2.answer also stands in",
    ),
    ("q.csv", "question,answer,seeded\nA?,x,maybe\n", "q.csv:2: seeded is 'maybe'"),
    (
        "q.csv",
        "question,answer,task\nA?,x,loans\nB?,y,Loans\n",
        "q.csv:3: the task is 'Loans' here, but 'loans'",
    ),
    ("q.json", '{"data": [{"query": "A?", "reply": "x"}]}', "no answer column among 'query', 'reply'"),
    (
        "q.json",
        '[{\n"query": "A?",\n"gold": "x",\n}]',
        "q.json:3: this is not a usable JSON object (a comma follows",
    ),
    ("q.yaml", "", "q.yaml:1: workload.questions is empty"),
    ("q.csv", "question,reply\nA?,x\n", "q.csv: there is no answer column among 'question', 'reply'"),
    ("q.csv", "question,answer\n", "q.csv holds no questions"),
    ("q.csv", "", "q.csv holds no questions"),
    ("q.json", "[]", "q.json holds no questions"),
    (
        "q.json",
        '[{"query": "A?", "gold": "x"}, {"query": "B?", "gold": [1, 2]}]',
        "record 2: the answer is a list",
    ),
    ("q.json", '{"a": {"query": "A?", "gold": "x"}, "a": {}}', "the key 'a' is repeated"),
    ("q.json", json.dumps({"train": OBJECTS, "test": OBJECTS}), "both 'train' and 'test' hold rows"),
    (
        "q.jsonl",
        '{"query": "A?", "gold": "x"}\n{"query": "B?", "gold": null}',
        "q.jsonl:2: the answer is blank",
    ),
    ("q.jsonl", '{"query": "A?", "gold": "x"}\n{"query": "B?', "q.jsonl:2: this is not a usable JSON object"),
    ("q.xlsx", one_cell("=6*7"), "q.xlsx, row 2: answer is a formula with no saved value"),
    ("q.xlsx", one_cell("#N/A"), "row 2: answer is the error #N/A"),
    ("q.xlsx", one_cell(3.14159, "0.00"), "row 2: answer is 3.14159, which its format '0.00' shows rounded"),
    ("q.xlsx", one_cell(1000, "0.00E+00"), "row 2: answer is 1000 in the format '0.00E+00'"),
    ("q.xlsx", one_cell(1234567890123456789), "keeps only 15 digits"),
    ("q.xlsx", one_cell(datetime.date(2025, 9, 2), "d-mmm"), "row 2: answer was turned into the date"),
    (
        "q.xlsx",
        workbook([HEAD, *ROWS], lambda sheet: sheet.parent.copy_worksheet(sheet)),
        "both have the columns",
    ),
    ("q.xlsx", one_cell("x")[:500], "q.xlsx is not an xlsx workbook"),
    ("q.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "save it as xlsx, or as CSV"),
]


@pytest.mark.parametrize(("name", "data", "message"), UNCLEAR, ids=[each[2] for each in UNCLEAR])
def test_an_unclear_file_is_refused_with_its_row_and_the_cause(cli, tmp_path, name, data, message):
    outcome = cli("freeze", protocol(tmp_path, name, data))
    assert outcome.code == 2 and name in outcome.err
    assert message in outcome.err


def test_a_workbook_is_not_unpacked_past_the_limit(cli, tmp_path):
    bomb = rezipped(one_cell("x"), lambda xml: xml + b" " * 2**26)
    assert "unpacks to more than the limit of 64 MiB" in cli("freeze", protocol(tmp_path, "q.xlsx", bomb)).err


def test_only_a_seeded_question_says_so_in_its_gold(tmp_path):
    table = "question,answer,seeded\nA?,wren-7f3a,TRUE\nB?,kestrel,false\n"
    frozen = harness.freeze(protocol(tmp_path, "q.csv", table))
    facts = [frozen.study.instance("bare", number).gold["facts"]["answer"] for number in (1, 2)]
    assert {fact["value"]: fact.get("seeded", "absent") for fact in facts} == {
        "wren-7f3a": True,
        "kestrel": "absent",
    }
    typed = "1: {question: 'A?', answer: wren-7f3a, seeded: true}\n2: {question: 'B?', answer: kestrel, seeded: false}"
    assert harness.freeze(protocol(tmp_path, "q.yaml", typed), replace=True).lock.digest == frozen.lock.digest
