"""The `format` fields, the compact lock as hostile input, and the numbers of the checks."""

import re
from pathlib import Path

import pytest

import verifier
from tests.verifier.forger import AMENDMENTS, LOCK, assert_names
from verifier.integrity.rules import RULES

ROOT = Path(__file__).parents[2]


def test_the_code_numbers_its_checks_as_the_format_does():
    listed = re.findall(
        r"^(\d+)\. \*\*(\w+)\.\*\*", (ROOT / "docs/format/deposit.md").read_text(), re.MULTILINE
    )
    cited = re.findall(r"[#,] (\d+)\. (\w+)", (ROOT / "verifier/checks.py").read_text())
    assert sorted(cited, key=lambda check: int(check[0])) == listed
    assert listed and [int(number) for number, _ in listed] == list(range(1, len(listed) + 1))


HOLDERS = {
    "data/identity.json": lambda forger: forger.identity,
    LOCK: lambda forger: forger.lock,
    AMENDMENTS: lambda forger: forger.amendments[0],
    "data/claims.json": lambda forger: forger.claims,
    "events.jsonl: line 1": lambda forger: forger.event(type="cell")[1],
}


@pytest.mark.parametrize("place", HOLDERS)
def test_every_format_field_is_the_protocols(forger, place):
    forger.amend(blind=False)
    HOLDERS[place](forger)["format"] = 1
    result = forger.verify()
    assert_names(result, place, "`format`")
    assert len(result["problems"]) == 1 and not result["refused"]
    HOLDERS[place](forger)["format"] = 3
    result = forger.verify()
    assert_names(result, place, "format 3 is unknown")
    assert result["refused"]


@pytest.mark.parametrize("declared", [1, 2])
def test_an_amendment_cannot_change_the_format(forger, declared):
    forger.amend({"path": ["protocol", "format"], "before": 2, "after": 1}, blind=True)
    forger.amendments[0]["format"] = declared
    assert_names(forger.verify(), AMENDMENTS, "`format` is not the protocol's")


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        (["bare", 1, -1], "an instance that the plan lacks"),
        (["bare", 1, 99], "an instance that the plan lacks"),
        (["bare", 0, 0], "a repetition below 1"),
        (["bare", 1, True], "is not an arm, a repetition and an index"),
        (["bare", 1.0, 0], "is not an arm, a repetition and an index"),
        (["bare", "1", 0], "is not an arm, a repetition and an index"),
        (["bare", 1], "is not an arm, a repetition and an index"),
        ({"id": "bare-r01"}, "is not an arm, a repetition and an index"),
        (["nobody", 1, 0], "arm 'nobody' needs a stem"),
        (["bare", 1, 0], "bare-r01 is planned twice"),
        (["bare", 10**30, 0], "does not have one cell for each"),
    ],
    ids=str,
)
def test_a_compact_cell_that_is_not_one(forger, cell, problem):
    forger.raw_cells = [*forger.plan["cells"], cell]
    assert_names(forger.verify(), LOCK, problem)


@pytest.mark.parametrize(
    ("field", "edit", "problem"),
    [
        ("stems", {"bare": "push"}, "is planned twice"),
        ("stems", {"bare": ["bare"]}, "needs a stem"),
        ("stems", {"bare": "b" * 256}, "at most 255 characters"),
        ("stems", {"bare": "../../outside"}, "planned cell ../../outside-r01 is neither"),
        ("texts", {"bare": "bare"}, "not written out"),
        ("texts", {"bare": "nobody"}, "not written out"),
        ("texts", {"bare": "push", "push": "bare"}, "not written out"),
        ("texts", {"bare": "push", "push": "recommend"}, "not written out"),
        ("texts", {"bare": None}, "not written out"),
        ("texts", {"bare": "push"}, "`arm_sha256` is"),
    ],
)
def test_stems_and_texts_that_do_not_expand_as_they_should(forger, field, edit, problem):
    forger.plan[field] |= edit
    assert_names(forger.verify(), problem)


@pytest.mark.parametrize(
    ("instance", "problem"),
    [("text", "stands where an object should"), ({"task": "t", "prompts_sha256": "ab"}, "must be a list")],
)
def test_an_instance_that_is_not_one(forger, instance, problem):
    forger.raw_cells, forger.plan["instances"][0] = forger.plan["cells"], instance
    assert_names(forger.verify(), LOCK, problem)


def test_an_instance_cannot_overrule_its_cells(forger):
    forger.raw_cells = forger.plan["cells"]
    forger.plan["instances"][0] |= {"id": "other", "arm": "push", "repetition": 9, "arm_sha256": "0" * 64}
    assert forger.verify()["problems"] == []


def test_a_cell_pointed_at_another_instance(forger):
    forger.raw_cells = forger.plan["cells"]
    forger.raw_cells[0][2] = (forger.raw_cells[0][2] + 1) % len(forger.plan["instances"])
    assert_names(forger.verify(), f"{forger.cells[0]['id']}/gold.json", "not the gold")


def test_a_lock_in_another_form_than_its_rule_names(forger):
    forger.protocol["rules"]["lock"] = "by_cell"
    forger.plan["texts"] = {arm: {"wording": {}, "tools": {}} for arm in forger.plan["texts"]}
    assert_names(forger.verify(), LOCK, "an object should")


def test_the_code_knows_the_rules_that_the_format_lists():
    table = (
        (ROOT / "docs/format/deposit.md")
        .read_text()
        .split("| Rule | Format 1 | Format 2 |")[1]
        .split("\n\n")[0]
    )
    listed = re.findall(r"^\| `(\w+)` \| `(\w+)`.*? \| `(\w+)`", table, re.MULTILINE)
    assert {name: tuple(values) for name, *values in listed} == RULES


@pytest.mark.parametrize(
    ("name", "value"), [("lock", "novel"), ("answers", "lenient"), ("threats", ["note"]), ("novel", "on")]
)
@pytest.mark.parametrize("place", [LOCK, AMENDMENTS])
def test_an_unknown_rule_or_value_is_refused(forger, place, name, value):
    rules = forger.protocol["rules"]
    if place == LOCK:
        rules[name] = value
    else:
        forger.amend(
            {"path": ["protocol", "rules"], "before": rules, "after": rules | {name: value}}, blind=True
        )
    result = forger.verify()
    assert_names(result, place, "`rules", name, "use a newer one")
    assert result["refused"]


def test_an_unknown_rule_in_a_changed_lock_is_only_damage(deposit):
    (deposit / LOCK).write_text((deposit / LOCK).read_text().replace('"compact"', '"compacu"'))
    result = verifier.verify(deposit)
    assert_names(result, LOCK, "has changed")
    assert not result["refused"]


def test_values_that_the_audit_skipped_are_counted_as_unchecked(forger):
    forger.protocol["rules"]["audit"] = "any_script"
    for cell in forger.cells[:2]:
        audit = next(event for event in forger.folder(cell)["events.jsonl"] if event["type"] == "audit")
        audit["skipped"] = ["a", "b", "c"]
    result = forger.verify()
    assert result["ok"]
    assert [line[-12:] for line in result["unchecked"] if "leak audit" in line] == ["too short: 6"]


def test_a_small_lock_that_expands_past_the_limit_is_refused(forger):
    forger.plan["texts"]["bare"] = {"wording": {"long": "x" * 2**20}, "tools": {}}
    forger.plan["texts"] |= {f"copy-{number}": "bare" for number in range(256)}
    forger.write()
    result = verifier.verify(forger.root)
    assert_names(result, LOCK, "`texts`", "256 MiB")
    assert result["refused"]
