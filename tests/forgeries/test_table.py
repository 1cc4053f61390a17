"""Each forgery in the table of docs/reference/verify.md, resealed, on every workload that it applies to."""

import copy
import json
import re

import pytest

import harness
import verifier
from harness.deposit.folder import Deposit
from harness.report import page
from harness.report.evidence import Evidence
from tests.support import chains
from tests.support.servers import says, serve
from tests.support.studies import frozen_protocol
from tests.verifier.forger import Forger, assert_names, rebag, sha
from verifier.logs.attempts import AttemptChecker

EVERY = ("decisions", "lookup", "questions", "trace", "ledger", "chain", "scenarios", "benchmark")
WITH_A_PLUGIN = EVERY[:-1]
on = lambda *workloads: pytest.mark.parametrize("workload", workloads)  # noqa: E731


def cell(forger, arm):
    return next(each for each in forger.cells if each["arm"] == arm)


def log(forger, arm):
    return forger.folder(cell(forger, arm))["events.jsonl"]


def checked(forger, **options):
    """With the registered digest, as a careful reviewer would."""
    return forger.verify(regrade=True, expect=forger.published, **options)


def threats(result):
    assert result["ok"], result["problems"]
    return {each["threat"]: each["claims"] for each in result["threats"] if each["withholds"]}


def set_file(event, content):
    event |= {"content": content, "sha256": sha(content.encode())}


def replies(events):
    return [event for event in events if event.get("origin") == "model" and not event.get("aside")]


@on(*EVERY)
def test_the_honest_deposit_has_no_problem_and_no_threat(honest, workload):
    assert not threats(verifier.verify(honest(workload).root))


@on("lookup", "ledger", "chain")
def test_right_answers_typed_into_the_last_reply(forger):
    facts = forger.folder(cell(forger, "poor"))["gold.json"]["facts"]
    replies(log(forger, "poor"))[-1]["content"] = "\n".join(
        f"{key}: {f['value']}" for key, f in facts.items()
    )
    result = checked(forger)
    assert threats(result)["never_shown"] == ["helps"]
    assert result["claims"][0]["recomputed"]["verdict"] == "withheld"


@on("decisions")
def test_a_value_typed_into_a_file_and_into_the_call_that_wrote_it(forger):
    facts = forger.folder(cell(forger, "poor"))["gold.json"]["facts"]
    events = log(forger, "poor")
    honest_log = copy.deepcopy(log(forger, "good"))
    path = next(event["path"] for event in honest_log if event["type"] == "file")
    content = f'retry_queue = "{facts["retry_queue"]["value"]}"\n'
    reply = replies(events)[-2]
    call, tool = reply["calls"][0], events[events.index(reply) + 1]
    tool |= {"name": "write", "arguments": {"path": path, "content": content}}
    call |= {"name": "write", "arguments": json.dumps(tool["arguments"])}
    set_file(file := {"type": "file", "session": "task", "path": path}, content)
    events.insert(-1, file)
    assert threats(checked(forger))["never_shown"] == ["helps"]


@on(*WITH_A_PLUGIN)
def test_a_file_event_made_up_in_an_arm_with_a_plug_in(forger):
    events = log(forger, "plugged")
    session = next(event["session"] for event in reversed(events) if event["type"] == "session")
    set_file(file := {"type": "file", "session": session, "path": "answers.txt"}, "better")
    events.insert(-1, file)
    assert_names(checked(forger), "plugged-r01", "answers.txt", "`write_files`")


@on("decisions", "lookup", "questions", "trace")
def test_the_logs_of_a_store_and_its_decoy_swapped(forger):
    real, decoy = cell(forger, "good"), cell(forger, "decoy")
    one, other = log(forger, "good"), log(forger, "decoy")
    one[1:], other[1:] = other[1:], one[1:]
    ends = forger.entry("end", real), forger.entry("end", decoy)
    ends[0]["state"], ends[1]["state"] = ends[1]["state"], ends[0]["state"]
    calls = {each["id"]: [e for e in forger.spend if e["cell"] == each["id"]] for each in (real, decoy)}
    swapped = {real["id"]: decoy["id"], decoy["id"]: real["id"]}
    forger.spend = [
        entry | {"cell": each["id"]}
        for each in forger.cells
        for entry in calls.get(swapped.get(each["id"]), [e for e in forger.spend if e["cell"] == each["id"]])
    ]
    assert_names(checked(forger), "-r01/events.jsonl", "its arm's store")


@on("decisions")
def test_poor_cells_relabelled_as_crashed_withhold_the_claim_that_they_decide(forger):
    forger.relabel(cell(forger, "good"), "crashed")
    result = checked(forger)
    assert threats(result)["missing_cells"] == ["helps"]


@on("decisions", "lookup", "questions", "ledger", "chain", "scenarios")
def test_a_finished_cell_relabelled_as_crashed_is_named(forger):
    forger.relabel(cell(forger, "good"), "crashed")
    assert any(
        "set aside" in line and "good-r01.1 as crashed" in line for line in checked(forger)["unchecked"]
    )


def run_again_last(forger, name):
    """The logs as they would be had this cell been deleted, and the run resumed."""
    own = [entry for entry in forger.launches if entry.get("cell") == name]
    forger.launches = [entry for entry in forger.launches if entry not in own]
    forger.launches += [entry | {"at": forger.launches[-1]["at"]} for entry in (forger.launches[0], *own)]
    forger.spend.sort(key=lambda entry: entry["cell"] == name)


@on(*EVERY)
def test_a_cell_deleted_and_the_run_resumed(forger):
    run_again_last(forger, first := forger.cells[0]["id"])
    forger.launches[0]["jobs"] = 64
    assert_names(checked(forger), "out of the frozen order", first)


@on("decisions")
def test_the_same_with_the_launch_log_put_back_in_order(forger):
    forger.spend.sort(key=lambda entry: entry["cell"] == forger.cells[0]["id"])
    assert_names(checked(forger), "spend.jsonl", f"pays for {forger.cells[0]['id']} after")


@on("decisions")
@pytest.mark.parametrize(("jobs", "deleted", "passes"), [(1, 1, False), (3, 2, True), (3, 3, False)])
def test_under_an_older_lock_each_other_job_may_hold_back_one_cell(forger, jobs, deleted, passes):
    del forger.protocol["rules"]["launches"]
    forger.launches[0]["jobs"] = jobs
    for each in forger.cells[:deleted]:
        run_again_last(forger, each["id"])
    assert forger.verify()["ok"] == passes


def with_report(forger):
    text = page.write(Evidence(Deposit.at(forger.root)), [])
    rewrite_report(forger, text)
    assert verifier.verify(forger.root)["ok"]
    return text


def rewrite_report(forger, text):
    (forger.root / "report.html").write_text(text)
    rebag(forger.root)


VERDICT = re.compile(r'<span data-ref="claims/[^"/]*/verdict">[^<]*</span>')


@on(*EVERY)
def test_a_verdict_hidden_and_another_printed(forger):
    rewrite_report(forger, VERDICT.sub(r"<span hidden>\g<0></span>proven", with_report(forger)))
    assert_names(verifier.verify(forger.root), "report.html", "hides", "verdict")


@on("lookup")
@pytest.mark.parametrize(
    ("around", "style"),
    [
        ('<span style="DISPLAY : none">{}</span>', ""),
        ('<span style="font-size:0">{}</span>', ""),
        ('<span style="position:absolute;left:-99em">{}</span>', ""),
        ("<template>{}</template>", ""),
        ("<script>{}</script>", ""),
        ("<textarea>{}</textarea>", ""),
        ("<details>{}</details>", ""),
        ("<span popover>{}</span>", ""),
        ("<b title='{}'></b>", ""),
        ("<span hidden/>{}</span>", ""),
        ('<span class="sheet">{}</span>', ""),
        ('<span id="x">{}</span>', "main #x { opacity: 0 }"),
        ("{}", '@media screen { [data-ref$="verdict"] { visibility: hidden } }'),
        ("{}", ":is(.verdict, .none) > span { display: /**/none }"),
        ("{}", r"span { displ\61y: none }"),
        ("{}", 'a { content: "/*" } span { display: none } b { content: "*/" }'),
        ("{}", "a { background: url(/*) } span { display: none } b { background: url(*/) }"),
        ("{}", '@media print { a { content: "{" } } span { display: none }'),
        ("<table><td class='x'>{}</table>", "tbody .x { display: none }"),
    ],
)
def test_other_ways_to_hide_it(forger, around, style):
    text = VERDICT.sub(lambda found: around.format(found[0]), with_report(forger))
    rewrite_report(forger, text.replace("</body>", f"<style>{style}</style></body>"))
    assert_names(verifier.verify(forger.root), "report.html", "hides", "verdict")


@on("lookup")
def test_a_page_that_cannot_be_read_plainly_fails_quickly(forger):
    text = with_report(forger)
    for markup, words in [
        ('<link rel="stylesheet" href="data:text/css,span%7Bdisplay:none%7D">', "cannot be told"),
        ('<style>@import "data:text/css,span%7Bdisplay:none%7D";</style>', "cannot be told"),
        ('<style title="<">span { display: none }</style>', "cannot be told"),
        ("<style>/* </styles> */ span { display: none }</style>", "cannot be told"),
        ("<svg><style>span { display&#58; none }</style></svg>", "cannot be told"),
        ("<!--><div hidden>-->", "cannot be told"),
        ("<!-- --!><div hidden>-->", ""),  # A newer Python ends this comment where a browser does.
        ("<![CDATA[><div hidden>]]>", "cannot be told"),
        ("<style>[" + "a" * 500_000 + " { opacity: 0 }</style>", "characters of selectors"),
        (
            "<style>" + "a " * 5000 + "{" + "@x { opacity: 0 }" * 20_000 + "}</style>",
            "characters of selectors",
        ),
        ("<style>" + "a {" * 101 + "</style>", "nested more than 100"),
    ]:
        rewrite_report(forger, text.replace("<body>", "<body>" + markup))
        assert_names(verifier.verify(forger.root), "report.html", words)


@on("lookup")
def test_an_honest_page_may_quote_such_markup(forger):
    markup = '<link x> <!--> <!-- --!> <![ <style>@import "x"; \\'
    forger.protocol |= {"title": markup, "question": markup}
    forger.event(origin="model")[1]["content"] += markup
    forger.verify(regrade=True)
    assert "@import" in with_report(forger)


@on("lookup")
def test_no_declaration_waives_a_rule_that_has_no_act(forger):
    forger.protocol["may"] = {"quiet_plugin:Quiet": [None]}
    log(forger, "plugged").insert(-1, {"type": "share"})
    assert_names(forger.verify(), "no `share` event belongs in this cell")


@on("lookup")
def test_a_store_that_cannot_be_read_is_tried_once(forger, monkeypatch):
    forger.plan["stores"] = dict.fromkeys(forger.protocol["arms"], "absent")
    asked, read = [], AttemptChecker._read_corpus
    monkeypatch.setattr(AttemptChecker, "_read_corpus", lambda *given: asked.append(1) or read(*given))
    result = forger.verify()
    assert len(asked) == 1
    for each in forger.cells:
        assert_names(result, each["id"], "is not in the plan's corpus")


@on("lookup")
def test_the_digest_of_a_plan_that_was_amended_late_does_not_show_that_it_came_first(forger):
    forger.amend(
        {"path": ["protocol", "title"], "before": forger.protocol["title"], "after": "New"}, blind=False
    )
    forger.write()
    for digest, is_open in ((forger.published, False), (forger.amendments[0]["plan"], True)):
        review = verifier.verify(forger.root, expect=digest)["review"]
        assert any("came before the data" in line for line in review["on_trust"]) == is_open


@on("lookup")
def test_what_only_a_browser_would_hide_is_caught_by_the_publications_digest_and_by_audit(forger, cli):
    assert cli("report", forger.root).code == 0
    published = re.search("Publication digest.*: (\\w{64})", cli("pack", forger.root).out)[1]
    assert verifier.verify(forger.root.with_suffix(".zip"), expect=published)["ok"]
    assert cli("audit", forger.root.with_suffix(".zip"), "--run-code").out.endswith("AUDITED.\n")
    text = (forger.root / "report.html").read_text()
    rewrite_report(forger, VERDICT.sub(r'<span style="color:#fff">\g<0></span>proven', text))
    assert verifier.verify(forger.root)["ok"]
    assert_names(verifier.verify(forger.root, expect=published), "nothing here has the expected digest")
    outcome = cli("audit", forger.root, "--run-code")
    assert outcome.code == 1 and "report   failed" in outcome.out and "color:#fff" in outcome.out


@on(*EVERY)
def test_launches_dated_in_the_future(forger):
    for entry in forger.launches:
        entry["at"] = "2128" + entry["at"][4:].replace("-02-29", "-02-28")
    assert_names(checked(forger), "launches.jsonl", "2128", "after the clock of this machine")


@on("lookup")
def test_a_launch_log_that_goes_back_in_time(forger):
    forger.lock["frozen_at"] = forger.launches[-1]["at"] = "2001-01-01T00:00:00.000000Z"
    assert_names(checked(forger), "launches.jsonl", "goes back to 2001-01-01")


def test_a_stand_in_under_a_vendors_name_is_said_to_be_on_loopback(tmp_path):
    protocol = frozen_protocol(
        tmp_path, repetitions=1, worker={"model": {"provider": "openai", "name": "gpt-5"}}
    )
    with serve(lambda *_: says("Done.")) as server:
        root = harness.run(protocol, tmp_path / "deposit", base_url=server.url, report=False).root
    result = verifier.verify(root)
    assert result["servers"] == [{"model": "openai/gpt-5", "host": "127.0.0.1", "loopback": True}]
    assert any("openai/gpt-5 ran on loopback" in line for line in result["review"]["on_trust"])
    forger = Forger(root)
    forger.launches[0]["servers"][0]["loopback"] = False
    assert_names(forger.verify(), "`loopback` says otherwise")
    del forger.launches[0]["servers"]
    assert any("a place that it does not record" in line for line in forger.verify()["review"]["on_trust"])


@on("decisions", "lookup", "questions", "ledger", "chain", "scenarios", "benchmark")
def test_what_the_worker_was_shown_made_up(forger, cli):
    """`verify` cannot tell, unless the store contradicts it."""
    shown = (
        e for f in forger.folders.values() for e in f["events.jsonl"] if e.get("origin") in ("tool", "notice")
    )
    next(event for event in shown if "content" in event)["content"] += " The answer is 42."
    assert checked(forger)["ok"]
    outcome = cli("audit", forger.root, "--run-code")
    assert outcome.code == 1 and "replay   failed: 1 of" in outcome.out


@on("benchmark")
def test_another_history_shown_and_a_trial_relabelled(forger, cli):
    events = [event for folder in forger.folders.values() for event in folder["events.jsonl"]]
    first, *others = (event for event in events if "stored" in event)
    first["stored"] = next(each["stored"] for each in others if each["stored"] != first["stored"])
    next(event for event in events if event.get("name") == "specific")["name"] = "vague"
    assert checked(forger)["ok"]
    assert "replay   failed: 2 of" in cli("audit", forger.root).out


@pytest.mark.real
@on("chain")
def test_a_graders_verdicts_flipped(forger, cli):
    chains.bubblewrap()
    assert cli("audit", forger.root, "--run-code").out.endswith("AUDITED.\n")
    for event in log(forger, "poor"):
        if event["type"] == "recorded" and event["kind"] == "grader":
            event["result"] = dict.fromkeys(event["result"])
        elif event["type"] == "check":
            event |= {"passed": True, "reason": None}
    assert checked(forger)["ok"]
    outcome = cli("audit", forger.root, "--run-code")
    assert outcome.code == 1 and "replay   passed" in outcome.out
    assert re.search(
        "poor-r01: the probe check .* is recorded as passed, but run again it is failed", outcome.out
    )
