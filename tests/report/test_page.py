"""What the page and its figures hold."""

import html
import re
import shutil
from xml.etree import ElementTree

import pytest

import harness
import verifier
from harness.deposit.folder import Deposit
from harness.protocol.presentation import FIGURES
from harness.report import figures, plots, render
from harness.report.sheets import unpacked
from harness.report.transcript import transcript
from harness.report.words import REHEARSAL
from harness.runner.finishing import put_report
from harness.text import printable
from tests.report.conftest import HOSTILE
from tests.runner.rig import KEY, Rig, script
from tests.support.reader import ROOT
from tests.support.servers import says, serve, server_error
from tests.support.studies import frozen_protocol, run_small


def section(page, name):
    return re.search(rf'<section[^>]* id="{name}".*?</section>', page, re.DOTALL)[0]


def checked(deposit):
    files = render(deposit)
    put_report(deposit, files)
    assert verifier.verify(deposit.root)["problems"] == []
    assert b"could not be drawn" not in files["report.html"]
    return files["report.html"].decode()


def test_each_claim_stands_under_its_status(page):
    def claims(name):
        return re.findall(r'<article[^>]* data-claim="(\w+)"', section(page, name))

    assert claims("claims") == ["helps", "cheap"]
    assert claims("exploratory") == ["looks", "thinned"]
    assert "Neither shown nor ruled out" in section(page, "claims")
    assert "The baseline is weak." in section(page, "claims")
    assert "no effect" not in page.lower()


def test_the_history_is_told(page):
    amendments = section(page, "amendments")
    assert all(part in amendments for part in ("not blind", "question changed", "recommend-r01"))
    assert "To choose the cutoff." in section(page, "design")
    assert "missing from recommend" in section(page, "limits")
    assert page.count("9.99.") == section(page, "published").count("9.99.") == 1


def test_every_link_leads_somewhere_in_the_file(page):
    ids = re.findall(r' id="([^"]*)"', page)
    links = set(re.findall(r' (?:href|src)="(?!data:)([^"]*)"', page))
    assert len(ids) == len(set(ids))
    assert {f"#{name}" for name in ids} >= links >= {"#cell-bare-r04", "#cells-of-helps"}
    assert "<mark><b>surfaced by recommend</b>" in section(page, "cell-recommend-r02")


def test_hostile_text_stays_text(reported, page):
    assert printable(HOSTILE) in html.unescape(section(page, "claims"))
    assert page.count("</script>") == 1 and "<img src=x" not in page and "\x1b" not in page
    names = sorted(path.stem for path in reported.root.glob("figures/*.pdf"))
    assert names == ["1-forest", "2-dots", "3-tradeoff", "4-standout"]
    drawn = [
        "".join(ElementTree.parse(reported.root / f"figures/{n}.svg").getroot().itertext()) for n in names
    ]
    assert all(REHEARSAL in text for text in drawn)
    assert "<b>$x_$</b>/%" in drawn[1]


@pytest.mark.filterwarnings("error")
def test_the_same_deposit_gives_the_same_bytes(reported):
    assert all(data == (reported.root / name).read_bytes() for name, data in render(reported).items())


def test_past_the_budget_every_cell_keeps_its_answers_and_the_worst_keep_their_transcripts(
    reported, monkeypatch, no_figures
):
    monkeypatch.setattr("harness.report.sheets.TRANSCRIPT_BYTES", 45_000)
    monkeypatch.setattr("harness.report.sheets.PLAIN_BYTES", 20_000)
    packed = render(reported)["report.html"].decode()
    page = unpacked(packed)
    cells = {name: section(page, f"cell-{name}") for name in reported.cells}
    held = {name for name, sheet in cells.items() if "Attempt 1" in sheet}
    assert 3 <= len(held) < 12 and f"holds {len(held)} of the 12" in page and "<noscript>" in packed
    assert set(re.findall(r'<tr><th><a href="#cell-([^"]*)"', section(page, "why"))) <= held
    for name in cells.keys() - held - {"recommend-r01"}:
        assert all(
            part in cells[name] for part in ("Final answer", "retry_queue", "Grades", f"show DIR {name}")
        )


def test_a_cells_table_has_what_was_expected_what_was_given_and_the_mark(reported, page):
    rows = re.findall(
        r"<tr><td>(\w+)<td>(\S*)<td>(\S*)<td><b[^>]*>([^<]*)", section(page, "cell-recommend-r02")
    )
    facts = reported.gold("recommend-r02")["facts"]
    assert {key: value for key, value, _, _ in rows} == {
        key: fact["value"] for key, fact in facts.items() if fact["group"] == "decisions"
    }
    assert all((given == value) == (mark == "right") for _, value, given, mark in rows)
    assert sum(mark == "right" for *_, mark in rows) == reported.stored_grades("recommend-r02")["decisions"]


def test_the_worst_cell_and_the_widest_pair_are_found_wherever_they_are(tmp_path, no_figures):
    worker = {"model": {"habits": {"follows_notice": 0.5, "searches_unasked": 0}}}
    deposit = run_small(tmp_path, repetitions=8, worker=worker)
    scores = {n: deposit.stored_grades(f"push-r{n:02}")["decisions"] for n in range(1, 9)}
    why = section(checked(deposit), "why")
    assert min(scores.values()) < max(scores.values())
    assert scores[int(re.search(r'<th><a href="#cell-push-r(\d+)', why)[1])] == min(scores.values())
    assert scores[int(re.search(r"push-helps.*repetition (\d+)", why)[1])] == max(scores.values())


def test_it_opens_with_the_authors_and_a_sentence_that_counts_every_claim(tmp_path, no_figures):
    claim = {"measure": "decisions", "arm": "push", "baseline": "bare"}
    claims = {
        "tied": claim | {"arm": "recommend", "baseline": "push", "expect": "higher"},
        "wrong": claim | {"expect": "lower", "statement": "Push hurts."},
        "right": claim | {"expect": "higher"},
    }
    deposit = run_small(
        tmp_path, repetitions=8, claims=claims, families={}, authors=[{"name": "Doe, <Jane>"}]
    )
    header = html.unescape(checked(deposit).partition("</header>")[0])
    assert "Doe, <Jane>" in header
    assert (
        "In this rehearsal, 1 of 3 registered claims was supported, 1 contradicted and 1 inconclusive."
        in header
    )
    assert "The data go against this one: “Push hurts.”" in header


def test_the_frontier_has_the_arms_that_nothing_beats_on_both():
    points = {"free": (1, 0), "dear": (9, 5), "worse": (5, 2), "good": (4, 3), "twin": (4, 3), "same": (6, 3)}
    assert plots._frontier(points) == ["free", "good", "twin", "dear"]


def test_a_summary_is_never_cut_and_reasoning_is_shown_as_text():
    thought = [
        {"wire": "messages", "block": {"type": "thinking", "thinking": "Let me see.", "signature": "c2ln"}}
    ]
    summary, result, _, reply = transcript(
        [
            {"type": "message", "id": 1, "origin": "notice", "aside": True, "content": "s" * 9000},
            {"type": "message", "id": 2, "origin": "tool", "content": "t" * 9000},
            {
                "type": "edit",
                "channel": "compaction",
                "action": "compact",
                "remove": [],
                "insert": [1],
                "at": 0,
            },
            {"type": "message", "id": 3, "origin": "model", "content": "Done.", "reasoning": thought},
        ]
    )
    assert (summary.whole, result.whole) == (True, False)
    assert (reply.body, reply.landmark) == ("[reasoning] Let me see.\nDone.", "final answer")


def test_crossed_designs(tmp_path):
    corners = {"neither": "bare-s", "a_only": "push-s", "b_only": "bare-l", "both": "push-l"}
    deposit = run_small(
        tmp_path,
        repetitions=2,
        arms={"bare": "bare", "push": "push"},
        factors={"size": {"levels": {"s": [], "l": ["search"]}}},
        measures={"done": {"count": {"type": "file"}, "range": [0, 1]}},
        claims={"a": {"measure": "done", "factorial": corners | {"term": "a"}}},
        figures=[{"kind": "crossover"}, {"kind": "factorial", "caption": "Ours."}],
    )
    page = checked(deposit)
    assert "at each level of size" in page and "Ours. The four arms’ means (bare-s, push-s, bare-l" in page


def test_a_smoke_run_with_nothing_to_draw(tmp_path):
    path = frozen_protocol(
        tmp_path,
        measures={"never": {"max": "x", "where": {"type": "fault"}}},
        claims={"c": {"measure": "never", "arm": "push", "baseline": "bare", "expect": "higher"}},
        arms={"bare": "bare", "push": "push"},
        figures=[{"kind": kind} for kind in FIGURES],
    )
    page = checked(harness.run(path, tmp_path / "deposit", smoke=True, report=False))
    assert page.count("has nothing to show") == len(FIGURES)
    assert all(part in page for part in ("Smoke run", "no confirmatory claim", "an arm has no usable cell"))


def test_an_import_leads_with_its_contrast_and_gives_each_claim_once(tmp_path):
    rows = [f"{arm},{n},{n * step % 5}" for arm, step in (("old", 1), ("new", 3)) for n in range(8)]
    (tmp_path / "t.csv").write_text("\n".join(["arm,task,score", *rows]))
    design = {"arm": "arm", "outcome": "score", "pair": "task", "baseline": "old", "report": False}
    page = checked(harness.import_table(tmp_path / "t.csv", tmp_path / "out", **design))
    shown = re.findall(r'<article[^>]* data-claim="([\w-]+)"', section(page, "claims"))
    assert shown == ["contrast-new", "mean-old", "mean-new"] and "Confirmatory claims" not in page
    assert all(page.count(f'id="{part}-{claim}"') == 1 for claim in shown for part in ("claim", "notes-on"))


def test_a_claim_on_repeated_tasks_says_so_beside_its_number(tmp_path, page):
    shutil.unpack_archive(ROOT / "deposits/examples/pilot-2.zip", tmp_path)
    pilot = render(Deposit(tmp_path / "pilot-2"))["report.html"].decode()
    assert "For these tasks only." in section(pilot, "claims")
    assert "For these tasks only." not in page


def test_a_figure_that_fails_does_not_cost_the_report(copy, monkeypatch):
    monkeypatch.setattr("harness.report.plots.dots", lambda *_: 1 / 0)
    monkeypatch.setattr(figures, "_default_figures", lambda _: [figures.Figure(kind="dots")])
    assert b"could not be drawn (ZeroDivisionError)" in render(copy)["report.html"]


def test_surfaced_lines_edits_and_unknown_events_are_marked():
    notice, summary, edit, audit = transcript(
        [
            {"type": "message", "id": 1, "origin": "notice", "content": "Notes:\na/b/c: one\na/b: two"},
            {"type": "surfacing", "channel": "touch", "address": "a/b"},
            {"type": "message", "id": 2, "origin": "side", "content": "In short"},
            {"type": "edit", "channel": "compact", "action": "fold", "remove": [1], "insert": [2], "at": 0},
            {"type": "audit", "found": [1, None]},
        ]
    )
    assert list(notice.lines()) == [("Notes:", None), ("a/b/c: one", None), ("a/b: two", "touch")]
    assert notice.marks + summary.marks == ["later removed by compact (fold)", "put in by compact (fold)"]
    assert edit.head.endswith("out #1; in #2") and audit.head == "audit: found [1, null]"


@pytest.mark.parametrize(("capped", "told"), [(1, False), (2, True)])
def test_an_arm_whose_cells_mostly_met_the_cap_is_told(tmp_path, monkeypatch, no_figures, capped, told):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "*")
    rig = Rig(tmp_path, "openai").freeze(
        {"max_output": 40}, arms={"bare": "bare"}, repetitions=2, claims={}, families={}
    )
    replies = [says("It is", stop="length")] * capped
    with serve(script(then=lambda *_: replies.pop() if replies else says("I cannot tell."))) as server:
        page = checked(rig.run(server))
    assert ("in bare: a reply met the output cap" in page.partition("</aside>")[0]) == told
    assert ("as a reply met the output cap: 2 of 2 in bare" in section(page, "limits")) == told
    assert "one reply 40 tokens" in section(page, "design")


def test_a_study_that_calls_no_worker_names_none(tmp_path, no_figures):
    corpus = {"seed": "small", "services": 2}
    deposit = run_small(
        tmp_path,
        repetitions=2,
        workload={"kind": "trace", "corpus": corpus, "length": 4},
        arms={"one": ["addresses"], "same": {"channels": ["addresses"], "workload": {"corpus": corpus}}},
        measures={"rides": {"count": {"type": "surfacing"}}},
        claims={"c": {"measure": "rides", "arm": "same", "baseline": "one", "expect": "higher"}},
    )
    page = checked(deposit)
    assert "No worker was called" in page and "reference worker" not in page
    assert "on one corpus" in section(page, "limits") and "made no call" in section(page, "cost")
    assert "every pair has the same difference" in section(page, "claims")


def test_a_figure_can_warn_on_the_first_screen(reported, monkeypatch):
    plate = figures.Plate("1-gates", "Its caption.", warning="A gate fails.")
    monkeypatch.setattr(figures, "plates", lambda _: [plate])
    first, _, rest = render(reported)["report.html"].decode().partition("</aside>")
    assert "A gate fails." in first and 'href="#figure-1-gates"' in first and 'id="figure-1-gates"' in rest


@pytest.mark.parametrize("lost", [False, True])
def test_a_served_model_that_is_hostile_or_down(tmp_path, monkeypatch, lost):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "*")
    rig = Rig(tmp_path, "openai").freeze(
        {"retries": 0}, arms={"bare": "bare"}, repetitions=1, claims={}, families={}
    )
    reply = server_error("openai") if lost else says(HOSTILE + "\ud800")
    with serve(script(then=lambda *_: reply)) as server:
        deposit = rig.run(server)
    page = checked(deposit)
    assert "on the author’s own machine" in page.partition("</aside>")[0] and "openai/" not in page
    assert "Real model" in page and "ehearsal" not in page and page.count("</script>") == 1
    if lost:
        assert "provider error" in section(page, "flow") and "Attempt 2" in section(page, "cell-bare-r01")
    else:
        assert printable(HOSTILE) in html.unescape(section(page, "cell-bare-r01"))
