"""Forgeries of a benchmark study with a memory system, a stored history, a judge and groups."""

import re
import shutil
from collections import Counter

import pytest

import harness
import verifier
from tests.support.benchmarks import locomo, model, models, study
from tests.verifier.forger import LOCK, Forger, assert_names, rebag, sha, writable_copy
from verifier.integrity.bag import Bag
from verifier.render import render

CELL, FULL = "mine-r01", "full-r01"
INGEST, VERDICT, TRIAL = f"{CELL}.ingest", f"{CELL}.judge.verdict", ".judge.trial"
JUDGED = {"measure": "judged", "arm": "mine", "baseline": "full", "method": "paired_risk_difference"}
SYSTEM = """
import harness
from openai import OpenAI


class Notes(harness.MemorySystem):
    def version(self):
        return "1"

    def ingest(self, documents):
        url, key = self.connect()
        client, texts = OpenAI(base_url=url, api_key=key), [each.text for each in documents]
        client.embeddings.create(model="any", input=texts)
        asked = {"role": "user", "content": "List the facts:\\n" + "\\n".join(texts)}
        reply = client.chat.completions.create(model="any", messages=[asked])
        (self.folder / "notes").write_text(reply.choices[0].message.content)

    def search(self, query, k):
        return (self.folder / "notes").read_text().splitlines()
"""


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    """Two arms of four cells, which ask about two histories. Each of four models has prices of its own."""
    folder = tmp_path_factory.mktemp("auxiliary")
    (folder / "forged_notes.py").write_text(SYSTEM)
    priced = {
        name: model(name, prices={"input": price, "output": price})
        for price, name in enumerate(("reader", "arbiter", "noter", "vectors"), 1)
    }
    path = study(
        locomo(folder, questions=2),
        arms={"none": None, "bm25": None, "mine": [{"kind": "memory", "system": "forged_notes:Notes"}]},
        worker={"model": priced["reader"]},
        judge=priced["arbiter"],
        judge_trial=2,
        memory={"model": priced["noter"], "embedder": priced["vectors"], "results": 5},
        claims={
            "bm25-beats-none": None,
            "full-differs-from-bm25": None,
            "temporal": JUDGED | {"group": "2-temporal"},
            "whole": JUDGED,
        },
    )
    with models() as server:
        urls = [server.url, f"memory={server.url}", f"embedder={server.url}"]
        return harness.run(path, folder / "deposit", base_url=urls, judge_base_url=server.url).root


@pytest.fixture
def reported(honest, tmp_path):
    return writable_copy(honest, tmp_path / "deposit")


@pytest.fixture
def forger(reported):
    """Without the report, which names the deposit's digest and so would give every edit away."""
    (reported / "report.html").unlink()
    return Forger(reported)


def named(forger, ending):
    """The first cell, planned or auxiliary, whose id ends in this."""
    return {"id": next(name for name in forger.folders if name.endswith(ending)).removeprefix("cells/")}


def log(forger, ending):
    return forger.folder(named(forger, ending))["events.jsonl"]


def first(forger, ending, **fields):
    return next(event for event in log(forger, ending) if fields.items() <= event.items())


def launch_first(forger, ending):
    """Move a cell's launch and end to the start of the run."""
    moved = [forger.entry(kind, named(forger, ending)) for kind in ("launch", "end")]
    run, *others = (entry for entry in forger.launches if entry not in moved)
    forger.launches = [run, *moved, *others]


def test_the_honest_deposit_verifies_and_says_what_was_taken_on_trust(honest):
    result = verifier.verify(honest)
    assert result["problems"] == []
    text = render(result)
    assert re.search(r"^2-temporal +mine +1 \(2\)$", text, re.MULTILINE)
    assert re.search(rf"^mine +2 of 2 +4 +0 +0 +{result['ingests']['mine']['tokens']} ", text, re.MULTILINE)
    trial = "gold accepted: 2 of 2; wrong answers accepted: 0 of 2 specific, 0 of 2 vague"
    assert f"judge: 8 of 8 verdicts graded; {trial}" in text
    assert text.count("search returned, and its sources, are as recorded") == 1
    assert text.count("could have reached a model unmetered") == 1
    assert [claim["recomputed"]["n"] for claim in result["claims"]] == [2, 4]


def test_resealing_alone_breaks_nothing(forger):
    forger.identity["comment"] = "Readers ignore this."
    assert forger.verify(regrade=True)["problems"] == []


def test_a_built_in_system_is_not_said_to_be_unmetered(tmp_path):
    result = verifier.verify(harness.run(study(locomo(tmp_path, 2, 1)), tmp_path / "d", report=False).root)
    assert result["ok"] and "unmetered" not in render(result)


@pytest.mark.parametrize(
    ("cell", "event", "edit", "problem"),
    [
        (CELL, {"type": "share"}, {"tokens": 1}, "the share's `tokens` is 1"),
        (CELL, {"type": "share"}, {"usd": None}, "the share's `usd` is null"),
        (CELL, {"type": "share"}, {"seconds": 0}, "the share's `seconds`"),
        (CELL, {"type": "share"}, {"cells": 4}, "the share's `cells` is 4, but its ingest gives 2"),
        (CELL, {"type": "share"}, {"unknown": True}, "the share's `unknown`"),
        (CELL, {"type": "share"}, {"state": "0" * 64}, "the share's `state`"),
        (CELL, {"type": "share"}, {"lender": "mine-r02.ingest"}, "the share's `lender`"),
        (CELL, {"type": "share"}, {"type": "other"}, "has 0 `share` events"),
        (CELL, {"type": "share"}, {"channel": None}, "is not of the channel `memory`"),
        (CELL, {"type": "retrieval"}, {"found": 1}, "shows 2 results of the 1"),
        (CELL, {"type": "retrieval"}, {"found": 6, "shown": 6}, "past `memory.results`"),
        (CELL, {"type": "retrieval"}, {"context_tokens": 10**6}, "past `memory.context_tokens`"),
        (CELL, {"origin": "notice"}, {"channel": None}, "the next message is not a notice of its channel"),
        (CELL, {"type": "recorded"}, {"type": "ingest", "channel": "memory"}, "no `ingest` event belongs"),
        (CELL, {"type": "audit"}, {"type": "other"}, "has no audit before it"),
        (FULL, {"type": "audit"}, {"type": "share"}, "no `share` event belongs"),
        (FULL, {"type": "audit"}, {"type": "retrieval"}, "no `retrieval` event belongs"),
        (FULL, {"type": "request"}, {"purpose": "memory"}, "its arm has no `memory` channel"),
        (FULL, {"origin": "notice"}, {"stored": "../claims.json"}, "is not in the plan's corpus"),
        (FULL, {"origin": "notice"}, {"content": "A hint."}, "only in place of `content`"),
        (FULL, {"origin": "notice"}, {"origin": "reminder"}, "only a notice may have"),
        (INGEST, {"type": "ingest"}, {"history_sha256": "0" * 64}, "takes in a history other than"),
        (INGEST, {"type": "ingest"}, {"seconds": -1}, "is negative"),
        (INGEST, {"type": "ingest"}, {"type": "other"}, "has 0 `ingest` events"),
        (INGEST, {"type": "cell"}, {"cell": CELL}, "is not the log of the planned cell"),
        (INGEST, {"type": "session"}, {"tools": [{"name": "read"}]}, "offers tools in an auxiliary cell"),
        (INGEST, {"origin": "side"}, {"origin": "system"}, "`system` message in an auxiliary cell"),
        (INGEST, {"origin": "side"}, {"origin": "notice"}, "something other than `side` messages"),
        (INGEST, {"origin": "model"}, {"content": "Hello"}, "is an embedder's reply, but is not empty"),
        (INGEST, {"type": "request"}, {"purpose": "work"}, "is a work call in an auxiliary cell"),
        (INGEST, {"type": "usage", "purpose": "memory"}, {"estimated": True}, "the reference worker's"),
        (INGEST, {"type": "usage", "purpose": "memory"}, {"purpose": "embedder"}, "its usage comes to"),
        (INGEST, {"type": "usage"}, {"served": "cheaper"}, "the models that answered"),
        (VERDICT, {"type": "check"}, {"passed": False}, "is not the verdict in a judge's reply"),
        (VERDICT, {"type": "check"}, {"stage": "judge"}, "with the `stage` and `name` answer"),
        (VERDICT, {"type": "check"}, {"type": "other"}, "has 0 `check` events"),
        (VERDICT, {"type": "request"}, {"purpose": "summary"}, "its purpose is not `judge`"),
        (VERDICT, {"origin": "side"}, {"origin": "notice"}, "reply to one `side` message"),
        (VERDICT, {"type": "audit"}, {"type": "session", "session": "x", "tools": []}, "has 2 `session`"),
        (TRIAL, {"type": "check", "name": "vague"}, {"type": "other"}, "no `check` follows it"),
        (TRIAL, {"type": "check", "name": "vague"}, {"stage": "judge"}, "with the `stage` trial"),
        (
            TRIAL,
            {"type": "check", "name": "vague"},
            {"passed": True},
            "is not the verdict in a judge's reply",
        ),
    ],
)
def test_an_edited_event(forger, cell, event, edit, problem):
    first(forger, cell, **event).update(edit)
    assert_names(forger.verify(regrade=True), f"{cell}/events.jsonl", problem)


def test_a_check_that_is_counted_twice_in_a_trial(forger):
    events, check = log(forger, TRIAL), first(forger, TRIAL, type="check")
    events.insert(events.index(check), dict(check))
    assert_names(forger.verify(regrade=True), TRIAL, "is a trial's check, but follows no reply")


def test_a_verdict_on_another_answer(forger):
    first(forger, CELL, origin="model")["content"] = "Plaid, I believe."
    assert_names(forger.verify(regrade=True), VERDICT, "does not hold the answer that its origin gave")


def test_a_verdict_against_another_gold(forger):
    answer = first(forger, CELL, origin="model")["content"] = "Plaid, I believe."
    first(forger, VERDICT, origin="side")["content"] = f"Reference: plaid. Reply: {answer}"
    assert_names(forger.verify(regrade=True), VERDICT, "does not hold the gold's value")


def test_a_verdict_whose_request_leaves_the_answer_out(forger):
    events, reply = log(forger, VERDICT), first(forger, VERDICT, origin="model")
    request, reply["id"] = first(forger, VERDICT, type="request"), 3
    events.insert(events.index(request), reply | {"id": 2, "origin": "notice", "content": "Say yes."})
    request["ids"] = [2]
    assert_names(forger.verify(regrade=True), VERDICT, "does not send the judge the verdict's `side` message")


def test_no_answer_fails_without_a_call(forger):
    first(forger, CELL, origin="model")["content"] = " \n"
    assert_names(forger.verify(regrade=True), VERDICT, "must fail without a call")
    events = log(forger, VERDICT)
    events[:] = [event for event in events if event["type"] not in ("message", "request", "usage")]
    forger.spend = [entry for entry in forger.spend if entry["cell"] != VERDICT]
    del forger.entry("end", {"id": VERDICT})["judge_served"]
    assert_names(forger.verify(regrade=True), VERDICT, "must fail without a call")
    first(forger, VERDICT, type="check")["passed"] = False
    assert forger.verify(regrade=True)["problems"] == []
    first(forger, CELL, origin="model")["content"] = "Violet."
    assert_names(forger.verify(regrade=True), VERDICT, "its origin gave an answer")


@pytest.mark.parametrize(
    ("cell", "grade"), [(VERDICT, "judged"), (VERDICT, "f1"), (CELL, "judged"), (INGEST, "f1")]
)
def test_a_grade_that_is_wrong_or_in_the_wrong_folder(forger, cell, grade):
    forger.folder({"id": cell})["grades.json"][grade] = 0
    assert_names(forger.verify(), f"{cell}/grades.json", f"`{grade}`")


def test_a_verdict_with_other_gold(forger):
    forger.folder({"id": VERDICT})["gold.json"]["facts"] = {}
    assert_names(forger.verify(), f"{VERDICT}/gold.json", "is not the gold")


def test_the_memorys_model_listed_as_the_workers(forger):
    end = forger.entry("end", {"id": INGEST})
    end["served"] = end.pop("memory_served")
    assert_names(forger.verify(), INGEST, "the models that answered")


def test_a_change_of_the_memorys_model_is_noted(forger):
    first(forger, INGEST, type="usage", purpose="memory")["served"] = "newer"
    forger.entry("end", {"id": INGEST})["memory_served"] = ["newer", "vectors"]
    result = forger.verify()
    assert result["ok"] and "changed during the study: newer, noter, vectors" in render(result)


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        (CELL, "before its ingest"),
        (VERDICT, "before its origin is graded"),
        (VERDICT, "before its judge's trial"),
    ],
)
def test_a_launch_out_of_turn(forger, cell, problem):
    launch_first(forger, cell)
    assert_names(forger.verify(), "launches.jsonl: line 2", cell, problem)


@pytest.mark.parametrize("cell", [INGEST, TRIAL, VERDICT])
def test_an_auxiliary_cell_that_was_dropped(forger, cell):
    forger.drop(named(forger, cell))
    assert_names(forger.verify(regrade=True), cell, "is due, but is neither graded nor lost")


def test_a_second_ingest_of_one_history(forger):
    sharer = next(
        c for c in forger.cells if c["arm"] == "mine" and f"cells/{c['id']}.ingest" not in forger.folders
    )
    forger.launches.append(forger.entry("launch", {"id": INGEST}) | {"cell": f"{sharer['id']}.ingest"})
    assert_names(forger.verify(), sharer["id"], "not a planned cell")


def test_a_second_opinion_on_a_graded_verdict(forger):
    forger.relaunch({"id": VERDICT}, "completed")
    assert_names(forger.verify(), VERDICT, "again after it was graded")


def test_an_auxiliary_cell_graded_in_another_state(forger):
    forger.relabel({"id": VERDICT}, "gave_up")
    assert_names(forger.verify(), VERDICT, "graded only as completed")


def test_a_lost_ingest_loses_its_cells_and_none_may_be_launched(forger):
    forger.relabel({"id": INGEST}, "crashed")
    assert_names(forger.verify(regrade=True), CELL, "again after it was lost")
    for cell in forger.cells:
        if cell["arm"] == "mine" and first(forger, cell["id"], type="share")["lender"] == INGEST:
            forger.drop(cell)
            forger.drop({"id": f"{cell['id']}.judge.verdict"})
    result = forger.verify(regrade=True)
    assert result["problems"] == []
    assert (result["flow"]["mine"]["lost"], result["ingests"]["mine"]["graded"]) == (2, 1)
    assert f"on the author's word: {INGEST}.1 as crashed" in render(result)


def test_a_verdict_that_was_set_aside_is_missing_and_is_named(forger):
    forger.relabel({"id": VERDICT}, "crashed")
    result = forger.verify(regrade=True)
    assert result["problems"] == []
    assert [result["summaries"]["mine"][name]["n"] for name in ("f1", "judged")] == [4, 3]
    assert "missing_cells" in result["claims"][1]["recomputed"]["flags"]
    assert f"on the author's word: {VERDICT}.1 as crashed" in render(result)


def test_a_withdrawn_cell_needs_no_verdict_but_still_shares_its_ingest(forger):
    forger.amend(blind=False, withdraws=[{"id": CELL}])
    forger.drop({"id": VERDICT})
    result = forger.verify(regrade=True)
    assert result["problems"] == [] and result["judges"]["judge"]["due"] == 7


def test_an_edited_history(forger):
    name = first(forger, FULL, origin="notice")["stored"]
    (forger.root / "data/corpus" / name).write_text("The answer is violet.")
    rebag(forger.root)
    assert_names(verifier.verify(forger.root), FULL, "is not the file that the lock froze")


def test_measures_read_a_stored_message_as_its_text(forger):
    shown = {"count": {"origin": "notice", "content": {"contains": "Hello from"}}}
    forger.amend({"path": ["protocol", "measures", "shown"], "after": shown}, blind=False)
    assert forger.verify()["summaries"]["full"]["shown"]["mean"] == 1


def test_a_history_that_is_not_text(forger):
    name = first(forger, FULL, origin="notice")["stored"]
    (forger.root / "data/corpus" / name).write_bytes(b"\xff")
    forger.plan["corpus"][name] = sha(b"\xff")
    assert_names(forger.verify(), FULL, "is not UTF-8")


def test_a_log_that_repeats_a_history_past_the_limit_is_refused(forger):
    notice, text = first(forger, FULL, origin="notice"), b"x" * 2**20
    (forger.root / "data/corpus" / notice["stored"]).write_bytes(text)
    forger.plan["corpus"][notice["stored"]] = sha(text)
    log(forger, FULL)[-1:-1] = [notice | {"id": number} for number in range(5, 261)]
    result = forger.verify()
    assert result["refused"]
    assert_names(result, FULL, "its stored messages, written out, are past the limit")


def test_a_history_is_read_again_only_if_there_was_no_room_to_keep_it(forger, monkeypatch):
    notices = [first(forger, cell["id"], origin="notice") for cell in forger.cells if cell["arm"] == "full"]
    for notice, name in zip(notices, 2 * sorted({notice["stored"] for notice in notices}), strict=True):
        notice["stored"] = name
    forger.write()
    reads, read = Counter(), Bag.read
    monkeypatch.setattr(Bag, "read", lambda bag, path: reads.update([path]) or read(bag, path))

    def most_reads():
        reads.clear()
        assert verifier.verify(forger.root)["ok"]
        return max(count for path, count in reads.items() if "/history-" in path)

    assert most_reads() == 2, "once for the corpus, and once for its cells"
    monkeypatch.setattr("verifier.logs.stored.KEPT_CHARACTERS", 0)
    assert most_reads() == 3


@pytest.mark.parametrize(
    "path",
    [
        "groups.2-temporal.mine.f1.mean",
        "groups.2-temporal.mine.judged.n",
        "ingests.mine.tokens",
        "ingests.mine.usd",
        "ingests.mine.seconds",
        "judges.judge.graded",
        "judges.judge.trial.vague.passed",
    ],
)
def test_a_changed_result(forger, path):
    node, (*parents, key) = forger.claims, path.split(".")
    for parent in parents:
        node = node[parent]
    node[key] += 1
    assert_names(forger.verify(), "claims.json", f"`{path}` is stated as")


@pytest.mark.parametrize("table", ["groups", "ingests", "judges"])
def test_a_table_that_is_left_out_or_invented(forger, small_deposit, tmp_path, table):
    left_out = forger.claims.pop(table)
    assert_names(forger.verify(), f"`{table}` is not stated")
    plain = Forger(shutil.copytree(small_deposit, tmp_path / "plain", copy_function=shutil.copyfile))
    plain.claims[table] = left_out
    assert_names(plain.verify(), f"has `{table}`, but the plan has none")


def test_a_claim_stated_about_other_cells(forger):
    temporal, whole = forger.claims["claims"]
    whole["group"] = temporal.pop("group")
    result = forger.verify()
    assert_names(result, "claim temporal", "`group` is not stated")
    assert_names(result, "claim whole", "is stated with a `group`")


@pytest.mark.parametrize(
    "pointer", ["groups/2-temporal/mine/f1/mean", "ingests/mine/tokens", "judges/judge/trial/vague/passed"]
)
def test_a_changed_number_in_the_report(reported, pointer):
    page = reported / "report.html"
    page.write_text(page.read_text().replace(f'data-ref="{pointer}">', f'data-ref="{pointer}">1'))
    rebag(reported)
    assert_names(verifier.verify(reported), "report.html", pointer, "but it is recomputed as")


def test_a_group_has_only_the_threats_of_its_own_cells(forger):
    for cell in forger.cells:
        if cell["labels"]["category"] == "2":
            first(forger, cell["id"], type="usage")["stop"] = "length"
            forger.relabel(cell, "truncated")
    result = forger.verify(regrade=True)
    assert result["problems"] == []
    assert [claim["recomputed"]["threats"] for claim in result["claims"]] == [["unreadable"], []]


def test_a_judges_reply_leaves_no_sign_on_the_cell(forger):
    for cell in forger.cells:
        first(forger, f"{cell['id']}.judge.verdict", type="usage")["stop"] = "length"
    assert forger.verify()["problems"] == []


def test_a_late_amendment_may_add_a_group_but_not_redraw_one(forger):
    forger.amend({"path": ["protocol", "groups", "late"], "after": {"category": "1"}}, blind=False)
    assert forger.verify(regrade=True)["problems"] == []
    before = forger.protocol["groups"]["2-temporal"]
    forger.amend({"path": ["protocol", "groups", "2-temporal"], "before": before, "after": {}}, blind=False)
    assert_names(forger.verify(regrade=True), "is not blind", "protocol.groups.2-temporal")


def test_a_registered_claim_whose_group_is_drawn_late(forger):
    forger.amend({"path": ["protocol", "groups"], "after": forger.protocol.pop("groups")}, blind=False)
    (problem,) = forger.verify()["problems"]
    assert "claim temporal is about the group '2-temporal', which the registered plan lacks" in problem


def test_a_registered_measure_whose_judge_is_chosen_late(forger):
    forger.protocol["measures"]["judged"]["of"] = "second"
    assert_names(forger.verify(), LOCK, "is not among the protocol's `judges`")
    forger.amend({"path": ["protocol", "judges"], "after": {"second": forger.protocol["judge"]}}, blind=False)
    assert_names(forger.verify(), LOCK, "the judge 'second', which the registered plan lacks")


def test_verdicts_launched_before_the_amendment_that_asks_for_them(forger):
    measure, forger.protocol["claims"] = forger.protocol["measures"].pop("judged"), {}
    forger.amend({"path": ["protocol", "measures", "judged"], "after": measure}, blind=False)
    assert_names(forger.verify(regrade=True), VERDICT, "in a run whose plan does not have that judge")


def test_a_group_that_reads_the_gold(forger):
    forger.protocol["groups"]["2-temporal"] = {"category": {"not": {"gold": "evidence"}}}
    assert_names(forger.verify(), "group 2-temporal tests `gold` or `among`")


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        ({"labels": {"category": 2}}, "are not all text"),
        ({"history_sha256": None}, "has no `history_sha256`"),
    ],
)
def test_a_malformed_planned_cell(forger, edit, problem):
    next(cell for cell in forger.cells if cell["id"] == CELL).update(edit)
    assert_names(forger.verify(), LOCK, CELL, problem)


@pytest.mark.parametrize("accept", [{}, {"empty_searches": "It is a control."}])
def test_searches_that_found_nothing_withhold_unless_accepted(forger, accept):
    for cell in (cell for cell in forger.cells if cell["arm"] == "mine"):
        first(forger, cell["id"], type="retrieval").update(found=0, shown=0)
    forger.protocol["accept"] = accept
    result = forger.verify(regrade=True)
    assert result["problems"] == []
    entry = result["claims"][1]["recomputed"]
    assert (entry["affected"], entry["accepted"]) == ({"empty_searches": {"mine": 4}}, list(accept))
    assert (entry["verdict"] == "withheld") == (not accept)
    assert (
        "whole: in 4 of 4 cells of mine, every search of the memory system found nothing, "
        "as when it has stored nothing; read one of its ingests with `harness show`."
    ) in render(result)


def test_a_truncated_ingest_truncates_the_cells_that_share_it(forger):
    first(forger, INGEST, type="usage", purpose="memory")["stop"] = "length"
    result = forger.verify(regrade=True)
    assert result["problems"] == []
    assert {arm: each["truncated"] for arm, each in result["replies"].items()} == {"mine": 2, "full": 0}
