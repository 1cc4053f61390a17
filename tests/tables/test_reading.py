"""Tables as people save them give the clean result, and unclear ones say what to do."""

import pytest

from harness import BadInput
from harness.inputs.table import Table
from harness.tables.cells import cells_of
from harness.tables.layout import Layout
from harness.tables.reading import read_table

CLEAN = "task,arm,score\nt1,bare,0.5\nt1,mémoire,1234.5\nt2,bare,1\nt2,mémoire,\n"
CELLS = [("bare", 0.5), ("mémoire", 1234.5), ("bare", 1), ("mémoire", None)]
GERMAN = "Task;Arm;Score\r\nt1;bare;0,5\r\nt1;mémoire;1.234,5\r\nt2;bare;WAHR\r\nt2;mémoire;#NV\r\n"
OBJECTS = """\
{"task": "t1", "arm": "bare", "score": 0.5}
{"arm": "mémoire", "task": "t1", "score": 1234.5, "more": {"a": [1]}}

{"task": "t2", "arm": "bare", "score": true}
{"task": "t2", "arm": "mémoire"}
"""


@pytest.fixture
def read(tmp_path):
    def read(data, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        unset = dict.fromkeys(("cluster", "combine", "decimal", "encoding"))
        usual = {"arm": "arm", "outcome": "score", "baseline": "bare", "pair": ["task"], "where": []}
        layout = Layout(**unset | usual | options)
        columns = [[name] for name in layout.columns]
        table = read_table(
            Table(path, path.read_bytes()), columns, [layout.baseline, "истина"], layout.encoding
        )
        return [(cell.arm, cell.value) for cell in cells_of(table, layout).cells], " ".join(table.notes)

    return read


SAVED = {
    "clean": CLEAN,
    "Excel UTF-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "German Excel": GERMAN.encode("cp1252"),
    "sep line": "sep=;\r\n" + GERMAN,
    "old Mac": CLEAN.replace("\n", "\r"),
    "title and blanks": "Results, by arm\n,,\n" + CLEAN.replace("\nt2", "\n,,\nt2"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "padding": CLEAN.replace(",", " , ").replace("score", "SCORE"),
    "total and footnote": CLEAN + "Total,,1236\n\nExported on Monday\n",
    "joined files": CLEAN.replace("t2,bare", "task,arm,score\nt2,bare"),
    "formats": CLEAN.replace("0.5", "50%").replace("1234.5", '"$1,234.50"').replace(",1\n", ",yes\n"),
    "colours": "```csv\n" + CLEAN.replace("bare", "\x1b[32mbare\x1b[0m") + "```\n",
    "JSON Lines": "# a run\n" + OBJECTS,
    "JSON array": "[" + OBJECTS.replace("}\n", "},\n").rstrip(",\n") + "]",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_form_gives_the_clean_cells(read, form):
    cells, notes = read(SAVED[form])
    assert cells == CELLS
    assert "Missing: 1 of 4 cells" in notes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "utf-32-be"])
@pytest.mark.parametrize("name", ["記憶", "café €", "Ã©"])
def test_unicode_is_never_taken_for_a_code_page(read, encoding, name):
    cells, notes = read(CLEAN.replace("mémoire", name).encode(encoding))
    assert cells[1][0] == name
    assert "Read as" not in notes


def test_a_legacy_code_page_is_told_by_the_words_that_are_expected(read):
    table = "task;arm;score\n1;база;ИСТИНА\n1;память;ЛОЖЬ\n".encode("cp1251")
    assert read(table, baseline="база")[0] == [("база", 1), ("память", 0)]
    for name in ("año", "Gedächtnis groß"):
        assert read(CLEAN.replace("mémoire", name).encode("cp1252"))[0][1][0] == name
    assert read(CLEAN.encode("cp850"), encoding="cp850")[0] == CELLS


@pytest.mark.parametrize(
    ("text", "value"), [("(2.5)", -2.5), ("2.5-", -2.5), ("−１．５", -1.5), ("1e-3", 0.001)]
)
def test_spellings_of_a_number(read, text, value):
    assert read(f"task,arm,score\n1,bare,{text}\n")[0] == [("bare", value)]


def test_a_number_that_reads_two_ways_needs_the_decimal_mark(read):
    table = "task;arm;score\n1;bare;980\n2;bare;1.234\n"
    with pytest.raises(BadInput, match=r"csv:3: score is '1.234', which may be 1.234 or 1234; add --decimal"):
        read(table)
    assert read(table, decimal=",")[0][1] == ("bare", 1234)
    assert read(table, decimal=".")[0][1] == ("bare", 1.234)
    assert read(table.replace(";", ","))[0][1] == ("bare", 1.234)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (CLEAN + "t1,bare,1\n", "lines 2, 6 are all arm bare at t1.*--combine"),
        (CLEAN.replace("0.5", "about half"), ":2: score is 'about half'; write a number"),
        (CLEAN.replace("0.5", "1e999"), ":2: score is '1e999'"),
        (CLEAN.replace("0.5", "0,5"), ":2: '5' stands under no header"),
        (CLEAN.replace("0.5", '"0,5"'), "decimal mark is not that of the column"),
        (CLEAN.replace("t1,bare", 't1,"bare'), ":2: a quoted value is not closed"),
        (CLEAN.replace("t2,bare", "t2,"), "arm is blank on line 4"),
        (CLEAN.replace("t2,bare", "t2,Bare"), ":4: arm is 'Bare' here, but 'bare' on line 2"),
        (CLEAN.replace("score", "scores"), "no column 'score'; did you mean scores"),
        (CLEAN.replace("score", "score,score"), "columns 3 and 4 are both named"),
        (CLEAN.replace("bare", "barer"), "no arm 'bare'; did you mean barer"),
        ("task,arm,score\n1,bare,1\n2,push,1\n", r"'push' \(line 3\) shares no task with bare"),
        ("task,arm,score\n1,bare,\n", "every cell lacks its score"),
        (OBJECTS + '{"arm": 1, "arm": 2}', ":6: .*the key 'arm' is repeated"),
        pytest.param('{"a":' * 5000, "nested too deeply", id="deep"),
        pytest.param(
            CLEAN + "".join(f"t,a{n},1\n" for n in range(99)), "101 arms; the limit is 100", id="arms"
        ),
        pytest.param(CLEAN + "x," * 1001, "limit of 1,000 columns", id="columns"),
        ("task,arm,score\n", "no rows"),
        ("", "is empty"),
        (b"PK\x03\x04", "save the table as CSV"),
    ],
)
def test_a_refusal_names_the_place_and_the_remedy(read, table, message):
    with pytest.raises(BadInput, match=message):
        read(table)


def test_rows_that_do_not_count_as_they_stand_are_named(read):
    assert "Unpaired between mémoire and bare: line 6." in read(CLEAN + "t3,bare,1\n")[1]
    assert "Read arm 'BARE' as 'bare' on line 6" in read(CLEAN + "t3,BARE,1\n")[1]
    assert "repeated in every column on line 6" in read(CLEAN + "t2,bare,1\n", pair=[])[1]
    assert "different numbers of rows: lines 2, 3, 6" in read(CLEAN + "t1,bare,1\n", combine="sum")[1]
    assert "Left out lines 1, 7" in read(f"Results\n{CLEAN}Total,,3\n")[1]


@pytest.mark.parametrize(
    ("how", "value"), [("all", 0), ("any", 1), ("sum", 3), ("mean", 0.75), ("median", 1)]
)
def test_chosen_rows_combine_and_a_blank_one_makes_the_cell_missing(read, how, value):
    rows = ["1,bare,1,a", "1,bare,0,b", "1,bare,1,a", "1,bare,1,a", "1,bare,9,c", "2,bare,1,a", "2,bare,,a"]
    cells, notes = read("\n".join(["task,arm,score,kind", *rows]), combine=how, where=["kind=a", "Kind=B"])
    assert cells == [("bare", value), ("bare", None)]
    assert "--where left out 1 of 7 rows" in notes


@pytest.mark.parametrize(
    ("kinds", "wanted", "kept"),
    [("F N 0 A", "F", [0]), ("0 no 1 2", "0", [0]), ("WAHR FALSCH 1 NA", "true", [0, 2])],
)
def test_where_takes_another_word_for_true_or_false_only_in_a_column_of_them(read, kinds, wanted, kept):
    rows = [f"{n},bare,{n},{kind}" for n, kind in enumerate(kinds.split())]
    cells, _ = read("\n".join(["task,arm,score,kind", *rows]), where=[f"kind={wanted}"])
    assert [value for _, value in cells] == kept
