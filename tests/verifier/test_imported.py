"""Several outcomes, and labels, against the table that an import keeps."""

import pytest

import harness
from tests.verifier.forger import Forger, assert_names
from verifier import verify

TABLE = "system,task,kind,ok,cost\na,1,x,1,10\na,2,y,0,20\nb,1,x,1,5\nb,2,y,1,7\n"


def imported(folder):
    (folder / "t.csv").write_text(TABLE)
    options = {"arm": "system", "outcome": ["ok", "cost"], "pair": "task", "by": "kind"}
    return harness.import_table(folder / "t.csv", folder / "out", **options, report=False, note=print).root


@pytest.mark.parametrize(
    ("others", "fault"),
    [
        ({"outcome_2": 11}, "`outcome_2` is 11, but the table gives 10"),
        ({}, "one value in `others` for each"),
    ],
)
def test_another_outcome_that_the_table_denies(tmp_path, others, fault):
    forger = Forger(imported(tmp_path))
    forger.event(type="observation", lines=[2])[1].update(others=others)
    assert_names(forger.verify(regrade=True), "events.jsonl", fault)


def test_a_label_that_the_table_denies(tmp_path, monkeypatch):
    monkeypatch.setattr("harness.tables.cells._by", lambda table, name: dict.fromkeys(table.texts(name), "x"))
    problems = verify(imported(tmp_path))["problems"]
    assert len(problems) == 2
    assert all("its label 'kind' is 'x', but the table gives 'y'" in problem for problem in problems)
