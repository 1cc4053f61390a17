import csv
import io
import json
import shutil
from pathlib import Path

import pytest

import harness
from harness.deposit.folder import Deposit


def imported(table, out, **options):
    return harness.import_table(table, out, arm="arm", report=False, note=print, **options)


def test_cells_and_claims_are_tidy_and_say_that_they_are_a_rehearsal(cli, small_deposit):
    deposit = Deposit.at(small_deposit)
    cells = list(map(json.loads, cli("export", small_deposit, "--format", "jsonl").out.splitlines()))
    assert [row["cell"] for row in cells] == list(deposit.cells)
    for row in cells:
        assert row.items() >= deposit.stored_grades(row["cell"]).items()
        assert (row["standing"], row["attempts"], row["rehearsal"]) == ("graded", 1, True)
    claims = list(csv.DictReader(io.StringIO(cli("export", small_deposit, "--table", "claims").out)))
    assert [(row["claim"], float(row["estimate"]), row["rehearsal"]) for row in claims] == [
        (claim["id"], claim["estimate"], "True") for claim in deposit.results["claims"]
    ]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_text_stays_text_and_an_export_imports_again(cli, format):
    Path("t.csv").write_text("arm,task,=x\n=1+1,@é,-1.5\n-b,@é,2\n=1+1,+2,\n-b,+2,1e-7\n")
    first = imported("t.csv", "first", outcome="=x", baseline="-b", pair="task")
    assert cli("export", "first", "--format", format, "--out", "cells").code == 0
    if format == "csv":
        head, row, *_ = Path("cells").read_text("utf-8-sig").splitlines()
        assert head.endswith(''',"rehearsal","'=x"''')
        assert row.endswith(""","'=1+1",1,"'@é","graded","completed",1,False,-1.5""")
    second = imported("cells", "second", outcome="=x", baseline="-b", pair="repetition")
    assert second.results == first.results


def test_a_measure_named_like_a_fixed_column_gets_a_prefix(cli):
    Path("t.csv").write_text("arm,attempts\na,7\n")
    imported("t.csv", "out", outcome="attempts", baseline="a")
    row = json.loads(cli("export", "out", "--format", "jsonl").out)
    assert (row["attempts"], row["measure_attempts"]) == (1, 7)


def test_export_neither_writes_in_a_deposit_nor_trusts_a_changed_one(cli, small_deposit):
    shutil.copytree(small_deposit, "copy")
    Path("link").symlink_to("copy")
    assert "inside a deposit" in cli("export", "copy", "--out", "link/data/cells.csv").err
    Path("copy/data/claims.json").write_text("{}")
    refused = cli("export", "copy", "--out", "cells.csv")
    assert (refused.code, Path("cells.csv").exists()) == (1, False)
    assert "does not verify" in refused.err


def test_a_notebook_gets_the_same_frames_from_a_folder_and_its_zip(cli, small_deposit):
    cli("pack", small_deposit, "--out", "packed.zip")
    folder, packed = harness.load(small_deposit), harness.load("packed.zip")
    assert packed.cells.equals(folder.cells) and packed.claims.equals(folder.claims)
    for arm, summaries in folder.deposit.results["summaries"].items():
        for measure, summary in summaries.items():
            values = packed.cells.loc[packed.cells.arm == arm, measure]
            assert values.count() == summary["n"]
            assert values.sum() == pytest.approx(summary["n"] * (summary["mean"] or 0))
    events = packed.events(packed.cells.cell[0])
    assert (events[0]["cell"], events[-1]["type"]) == (packed.cells.cell[0], "end")


@pytest.mark.parametrize("format", ["markdown", "latex", "macros"])
def test_a_format_for_papers_gives_the_claims_and_not_the_cells(cli, format):
    Path("t.csv").write_text("arm,score\na,12.25\na,12.75\n")
    imported("t.csv", "out", outcome="score", baseline="a")
    assert "12.5" in cli("export", "out", "--format", format).out
    assert "use csv or jsonl" in cli("export", "out", "--format", format, "--table", "cells").err
