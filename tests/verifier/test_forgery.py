"""Forgeries that rewrite every manifest, seal and chain after the edit. Each fault must still be named."""

import copy

import pytest

import verifier
from tests.verifier.forger import AMENDMENTS, LOCK, assert_names, digest, sha
from verifier.values import parse_arguments

CLAIMS, LAUNCHES, SPEND = "data/claims.json", "data/launches.jsonl", "data/spend.jsonl"


def contrast(forger):
    """The id and definition of a claim that compares an arm with a baseline."""
    return next(
        (n, c) for n, c in forger.protocol["claims"].items() if c["arm"] and c["baseline"] and c["family"]
    )


def stated(forger):
    return next(entry for entry in forger.claims["claims"] if entry["id"] == contrast(forger)[0])


def cells_of(forger, arm):
    return sorted((cell for cell in forger.cells if cell["arm"] == arm), key=lambda cell: cell["repetition"])


def change(path, before, after):
    return {"path": ["protocol", *path], "before": before, "after": after}


def statuses(result):
    return {claim["id"]: claim["recomputed"]["status"] for claim in result["claims"]}


def test_the_forger_itself_leaves_no_trace(forger):
    forger.write()
    assert verifier.verify(forger.root, expect=forger.published)["problems"] == []


@pytest.mark.parametrize(
    ("field", "value"),
    [("estimate", 4.321), ("p_adjusted", 1e-4), ("n", 99), ("status", "exploratory"), ("family", None)],
)
def test_an_edited_or_relabelled_claim(forger, field, value):
    stated(forger)[field] = value
    result = forger.verify()
    assert_names(result, CLAIMS, stated(forger)["id"], f"`{field}` is stated as")
    assert [claim["id"] for claim in result["claims"] if not claim["ok"]] == [stated(forger)["id"]]


def test_a_dropped_and_an_invented_claim(forger):
    name = contrast(forger)[0]
    stated(forger)["id"] = "invented"
    result = forger.verify()
    assert_names(result, CLAIMS, name, "is not stated")
    assert_names(result, CLAIMS, "invented", "not in the protocol")


def test_an_edited_flow_and_summary(forger):
    claim = contrast(forger)[1]
    forger.claims["flow"][claim["arm"]]["lost"] += 1
    forger.claims["summaries"][claim["arm"]][claim["measure"]]["mean"] += 0.001
    result = forger.verify()
    assert_names(result, CLAIMS, f"flow.{claim['arm']}.lost")
    assert_names(result, CLAIMS, f"summaries.{claim['arm']}.{claim['measure']}.mean")


def test_an_edited_grade_is_named_and_not_used(forger):
    measure, cell = contrast(forger)[1]["measure"], forger.cells[0]
    forger.folder(cell)["grades.json"][measure] = 77
    result = forger.verify()
    assert_names(result, f"{cell['id']}/grades.json", measure, "stated as 77")
    assert all(claim["ok"] for claim in result["claims"])


def test_an_answer_edited_with_the_grades_left_alone(forger):
    name, claim = contrast(forger)
    cell = max(
        cells_of(forger, claim["arm"]), key=lambda c: forger.folder(c)["grades.json"][claim["measure"]]
    )
    for event in forger.folder(cell)["events.jsonl"]:
        if event["type"] == "file":
            event |= {"content": "", "sha256": sha(b"")}
    result = forger.verify()
    assert_names(result, f"{cell['id']}/grades.json", claim["measure"], "recomputed as 0")
    assert_names(result, CLAIMS, name, "`estimate` is stated as")


def test_gold_edited_with_grades_and_claims(forger):
    cell = cells_of(forger, contrast(forger)[1]["arm"])[0]
    gold = forger.folder(cell)["gold.json"]
    for fact in gold["facts"].values():
        fact["value"] = "forged"
    assert_names(forger.verify(regrade=True), f"{cell['id']}/gold.json", "not the gold")
    cell["gold_sha256"] = digest(gold)
    assert forger.verify(regrade=True)["ok"]
    assert_names(verifier.verify(forger.root, expect=forger.published), LOCK, "expected digest")


def test_a_dropped_cell(forger):
    forger.drop(cell := forger.cells[0])
    assert_names(forger.verify(regrade=True), LAUNCHES, cell["id"], "neither graded, lost nor withdrawn")
    forger.cells.remove(cell)
    assert_names(forger.verify(regrade=True), LOCK, f"arm {cell['arm']} does not have one cell for each")


def test_a_cell_duplicated_over_another(forger):
    good, poor, *_ = cells_of(forger, forger.cells[0]["arm"])
    forger.folders[f"cells/{poor['id']}"] = copy.deepcopy(forger.folder(good))
    assert_names(forger.verify(regrade=True), poor["id"], "not the log of the planned cell")
    forger.folder(poor)["events.jsonl"][0]["cell"] = poor["id"]
    assert_names(forger.verify(regrade=True), f"{poor['id']}/gold.json", "not the gold")


def test_a_foreign_cell(forger):
    cell = forger.cells[0]
    forger.folders["cells/foreign"] = copy.deepcopy(forger.folder(cell))
    forger.launches += [forger.entry(kind, cell) | {"cell": "foreign"} for kind in ("launch", "end")]
    result = forger.verify()
    assert_names(result, LAUNCHES, "foreign", "not a planned cell")
    assert_names(result, "data/cells/foreign/events.jsonl", "extra file")


def test_swapped_arms(forger):
    claim = contrast(forger)[1]
    a, b = (cells_of(forger, claim[side])[0] for side in ("arm", "baseline"))
    logs = [forger.folder(cell)["events.jsonl"] for cell in (a, b)]
    logs[0][:], logs[1][:] = logs[1][:], logs[0][:]
    assert_names(forger.verify(regrade=True), a["id"], f"`arm` is '{b['arm']}'")
    logs[0][0], logs[1][0] = logs[1][0], logs[0][0]
    for entry in forger.spend:
        entry["cell"] = {a["id"]: b["id"], b["id"]: a["id"]}.get(entry["cell"], entry["cell"])
    assert_names(forger.verify(regrade=True), "events.jsonl", "channel", "in the lock")


EDITS = {
    "exclusion rule": lambda name, _: change(["analysis", "missing"], "complete_pairs", "lowest_score"),
    "family": lambda name, claim: change(["claims", name, "family"], claim["family"], None),
    "role": lambda name, claim: change(["claims", name, "role"], claim["role"], "exploratory"),
    "dropped claim": lambda name, claim: {"path": ["protocol", "claims", name], "before": claim},
}


@pytest.mark.parametrize("edit", EDITS)
def test_the_analysis_changed_by_a_late_amendment(forger, edit):
    forger.amend(made := EDITS[edit](*contrast(forger)), blind=False)
    forger.amendments[0]["cells_seen"] = 0
    assert_names(forger.verify(regrade=True), AMENDMENTS, "is not blind", ".".join(made["path"]))


@pytest.mark.parametrize("edit", EDITS)
def test_the_analysis_changed_by_a_back_dated_blind_amendment(forger, edit):
    forger.amend(EDITS[edit](*contrast(forger)), blind=True)
    result = forger.verify(regrade=True, expect=forger.published)
    assert len(result["problems"]) == 1
    assert_names(result, AMENDMENTS, "does not cover", forger.amendments[0]["plan"])
    assert verifier.verify(forger.root, expect=forger.amendments[0]["plan"])["ok"]


def test_the_exclusion_rule_changed_in_the_lock(forger):
    forger.protocol["analysis"]["missing"] = "lowest_score"
    assert_names(forger.verify(regrade=True, expect=forger.published), LOCK, "expected digest")


def test_a_cell_withdrawn_by_a_back_dated_blind_amendment(forger):
    forger.amend(blind=True, withdraws=forger.cells[:1])
    result = forger.verify(regrade=True, expect=forger.published)
    assert_names(result, AMENDMENTS, "withdraws cells", result["digest"])


def test_a_late_withdrawal_makes_the_whole_family_post_hoc(forger):
    name, claim = contrast(forger)
    cell = cells_of(forger, claim["arm"])[0]
    forger.amend(blind=False, withdraws=[cell])
    assert_names(forger.verify(), name, "stated as 'confirmatory', but recomputed as 'post hoc'")
    result = forger.verify(regrade=True, expect=forger.published)
    assert result["ok"]
    assert result["cells"]["withdrawn"] == 1
    assert any(cell["id"] in note for note in result["notes"])
    family = [other for other, c in forger.protocol["claims"].items() if c["family"] == claim["family"]]
    assert {statuses(result)[other] for other in family} == {"post hoc"}


def test_a_late_claim_is_post_hoc_and_joins_no_registered_family(forger):
    name, claim = contrast(forger)
    forger.amend(added := {"path": ["protocol", "claims", "late"], "after": dict(claim)}, blind=False)
    assert_names(forger.verify(regrade=True), AMENDMENTS, "adds a claim to a registered family")
    added["after"]["family"] = None
    result = forger.verify(regrade=True, expect=forger.published)
    assert result["ok"]
    assert (statuses(result)["late"], statuses(result)[name]) == ("post hoc", "confirmatory")


def test_an_amendment_that_misstates_what_it_replaced(forger):
    forger.amend(change(["title"], "Never the title", "New"), blind=False)
    assert_names(forger.verify(), AMENDMENTS, "`before` is not the value")


def test_a_cell_dated_before_the_freeze(forger):
    forger.entry("launch", forger.cells[0])["at"] = "2001-01-01T00:00:00.000000Z"
    assert_names(forger.verify(), LAUNCHES, forger.cells[0]["id"], "before the freeze")


@pytest.mark.parametrize(("state", "fate"), [("completed", "graded"), ("crashed", "lost")])
def test_an_extra_chance(forger, state, fate):
    forger.protocol["attempts"] = 1
    forger.relaunch(forger.cells[0], state)
    assert_names(forger.verify(regrade=True), LAUNCHES, forger.cells[0]["id"], f"again after it was {fate}")


def test_an_interrupted_attempt_uses_no_chance_and_is_reported(forger):
    forger.protocol["attempts"] = 1
    second = len(forger.launches)
    forger.relaunch(forger.cells[0], "interrupted")
    assert_names(forger.verify(regrade=True), LAUNCHES, "again in the very run that was interrupted")
    forger.launches.insert(second, dict(forger.launches[0]))
    result = forger.verify(regrade=True)
    assert result["problems"] == []
    assert "the worker had finished" in result["unchecked"][0]
    assert any("interrupted" in note and forger.cells[0]["id"] in note for note in result["notes"])


@pytest.mark.parametrize(
    ("which", "edit", "fault"),
    [
        (
            {"origin": "prompt"},
            {"content": "The answers are below."},
            "prompt is not one that the lock plans",
        ),
        ({"origin": "system"}, {"content": "Try harder."}, "worker.system"),
        ({"type": "session"}, {"tools": [{"name": "oracle"}]}, "offers a tool"),
        ({"type": "ranking"}, {"options": {"kind": "other"}}, "options of channel"),
        ({"type": "tool"}, {"arguments": {"path": "elsewhere"}}, "repeats no open call"),
        ({"type": "file"}, {"content": "forged"}, "does not have the digest"),
        ({"type": "usage"}, {"output": 10**6}, "its usage comes to"),
        ({"type": "usage"}, {"tokens": 1}, f"in {SPEND}"),
        ({"type": "end"}, {"state": "crashed"}, "in the launch log"),
    ],
)
def test_an_edited_event(forger, which, edit, fault):
    cell, event = forger.event(**which)
    event |= edit
    assert_names(forger.verify(), f"{cell['id']}/events.jsonl: line", fault)


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        (" ", {}),
        ('{"a": 1, "a": 2}', {"a": 2}),
        ('{}""', None),
        ("[]", None),
        ('{"a": NaN}', None),
        ('{"a":' + "[" * 32 + "]" * 32 + "}", None),
    ],
)
def test_odd_arguments_from_a_model_are_no_forgery(text, parsed):
    assert parse_arguments(text) == parsed


def test_a_message_edited_under_its_requests(forger):
    forger.write()
    forger.digest_requests = lambda events: None
    cell, message = forger.event(origin="tool")
    message["content"] += " "
    assert_names(forger.verify(), cell["id"], "request's digest")


def test_a_hidden_call(forger):
    cell, usage = forger.event(type="usage")
    forger.folder(cell)["events.jsonl"].remove(usage)
    assert_names(forger.verify(regrade=True), cell["id"], "but no event pays for it")


def test_a_reservation_past_the_cap(forger):
    forger.launches[0]["max_tokens"] = sum(e["tokens"] for e in forger.spend if e["type"] == "settle") - 1
    assert_names(forger.verify(), SPEND, "past `max_tokens`")


def test_a_rehearsal_passed_off_as_real(forger):
    forger.identity["rehearsal"] = forger.claims["rehearsal"] = False
    result = forger.verify()
    assert_names(result, "data/identity.json", "`rehearsal`")
    assert result["rehearsal"]


def test_other_source_than_the_deposit_holds(forger):
    forger.identity["source"] = "0" * 64
    result = forger.verify()
    assert_names(result, "data/source.zip", "source digest")
    assert_names(result, LAUNCHES, "`source`")


def test_what_changed_on_the_way_is_noted(forger):
    forger.protocol["replicates"] = {"run_id": None}
    forger.launches[0]["environment"] |= {"git": "f" * 40, "dependencies": {"numpy": "0.1"}}
    cell, usage = forger.event(type="usage")
    usage["served"] = "another"
    forger.entry("end", cell)["served"].append("another")
    result = forger.verify()
    assert result["problems"] == []
    for words in (
        "not registered beforehand",
        "git revision changed",
        "dependencies changed",
        "model changed",
    ):
        assert any(words in note for note in result["notes"])


def test_a_study_passed_off_as_imported(forger):
    forger.identity["mode"] = "imported"
    assert_names(forger.verify(regrade=True), "data/identity.json", "`mode`")
