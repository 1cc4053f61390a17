"""Where the launch log may have a look, and what must wait for one."""

import pytest

from verifier.faults import Findings, Problem
from verifier.integrity.auxiliary import AuxiliaryCells
from verifier.integrity.launches import read_launches
from verifier.integrity.lock import PlanHistory, check_late_changes
from verifier.integrity.looks import read_looks
from verifier.integrity.plan import PlannedCell
from verifier.values import parse_time

TIME = "2027-01-31T09:30:00.000000Z"
LOOKS = {"at": [1, 2, 3], "claims": ["helps"], "futility": None}
PROTOCOL = {
    "repetitions": 3,
    "attempts": 1,
    "arms": {"a": {"channels": [], "repetitions": None}},
    "measures": {},
    "claims": {"helps": {"expect": "higher"}, "described": {"expect": None}},
    "looks": LOOKS,
}
JUDGED = {"measures": {"right": {"of": "judge"}}}
REMEMBERING = {"arms": {"a": {"channels": [{"kind": "memory"}]}}}
TRIAL, VERDICT = "a1.judge.trial", "a1.judge.verdict"


class LogOnly:
    """Stands for a bag that holds one launch log."""

    def __init__(self, entries):
        self.entries, self.findings = entries, Findings()

    def chain(self, path, previous):
        return ((f"line {number}", entry | {"at": TIME}) for number, entry in enumerate(self.entries, 1))


def run(amendments=0):
    caps = {"max_usd": None, "max_tokens": None}
    return {"type": "run", "plan": "plan", "amendments": amendments, "source": "", "environment": {}} | caps


def launch(cell):
    return {"type": "launch", "cell": cell, "attempt": 1}


def end(cell, state="completed"):
    return launch(cell) | {"type": "end", "state": state, "seal": "", "served": []}


def look(number, stop=False):
    return {"type": "look", "number": number, "verdicts": {}, "stop": stop}


def problems(*steps, withdraws=(), amended=None, mode="study", **fields):
    """A step is an entry, or the id of a cell that is launched and graded. `run(1)` counts the amendment."""
    protocols = [PROTOCOL | fields]
    amendments = [{"withdraws": withdraws, "source": None}] if withdraws or amended else []
    protocols += [protocols[0] | (amended or {}) for _ in amendments]
    plans = [{"protocol": protocol} for protocol in protocols]
    history = PlanHistory(plans, ["plan"] * len(plans), [parse_time(TIME)] * len(plans), amendments)
    cells = {
        f"{arm}{n}": PlannedCell(f"{arm}{n}", arm, n, "", "", [], "", {}, str(n) if own["channels"] else None)
        for arm, own in history.protocol["arms"].items()
        for n in ([1] if mode == "smoke" else [1, 2, 3])
    }
    entries = [run()]
    for step in steps:
        entries += [launch(step), end(step)] if isinstance(step, str) else [step]
    bag, auxiliary = LogOnly(entries), AuxiliaryCells(history.protocol, cells)
    read_launches(bag, history, cells, auxiliary, "", read_looks(history.protocol, mode))
    return [problem.split(": ", 1)[1] for problem in bag.findings.problems]


def too_early(cell):
    return f"look 1 comes too early, before these are graded or lost: {cell}"


@pytest.mark.parametrize(
    ("steps", "due"),
    [
        (["a1", look(1), "a2", look(2), "a3"], []),
        (["a1", look(1), "a2", look(2, stop=True)], []),
        ([launch("a1"), end("a1", "crashed"), look(1, stop=True)], []),
        (["a1", run(), look(1, stop=True), run()], []),
        ([look(1, stop=True), "a1"], [too_early("a1")]),
        ([launch("a1"), look(1, stop=True), end("a1")], [too_early("a1")]),
        (["a1", "a2", look(1), look(2), "a3"], ["launches cell a2 before look 1, which it must wait for"]),
        (["a1", look(1, stop=True), "a2"], ["launches cell a2 after look 1, which stopped the study"]),
        (["a1", look(1, stop=True), look(2)], ["look 2 follows look 1, which stopped the study"]),
        (
            ["a1", look(1), look(1, stop=True), "a2", look(2), "a3"],
            ["look 1 is out of order: it follows look 1"],
        ),
        (
            ["a1", look(1), "a2", "a3"],
            ["launches cell a3 before look 2, which it must wait for", "look 2 is missing"],
        ),
        (
            ["a1", "a2", look(2, stop=True)],
            [
                "launches cell a2 before look 1, which it must wait for",
                "look 2 is out of order: look 1 is next",
                "look 1 is missing",
            ],
        ),
        (
            ["a1", look(1), "a2", look(2), "a3", look(3)],
            ["is look 3, but only the looks before the last of 3 are logged"],
        ),
        (["a1", look(1), "a2", look(2)], ["planned cell a3 is neither graded, lost nor withdrawn"]),
    ],
)
def test_the_order_of_cells_and_looks(steps, due):
    assert problems(*steps) == due


def test_every_look_sees_every_control():
    controlled = {"controls": ["c"], "arms": PROTOCOL["arms"] | {"c": {"channels": [], "repetitions": 3}}}
    assert problems("c1", "c2", "c3", "a1", look(1, stop=True), **controlled) == []
    assert too_early("c3") in problems("c1", "c2", "a1", look(1, stop=True), **controlled)


def test_only_a_withdrawal_that_its_run_counts_frees_a_look():
    assert problems(run(1), look(1, stop=True), withdraws=["a1"]) == []
    assert problems(look(1, stop=True), run(1), withdraws=["a1"]) == [too_early("a1")]


def test_a_look_waits_for_verdicts():
    assert problems(TRIAL, "a1", VERDICT, look(1, stop=True), **JUDGED) == []
    assert problems(TRIAL, "a1", look(1, stop=True), VERDICT, **JUDGED) == [too_early(VERDICT)]


def test_a_judge_that_is_added_later_marks_the_cells_after_the_stop():
    assert problems("a1", look(1, stop=True), run(1), TRIAL, VERDICT, amended=JUDGED) == []


def test_an_ingest_waits_as_its_origin_does_and_is_saved_with_it():
    assert problems("a1.ingest", "a1", look(1, stop=True), **REMEMBERING) == []
    assert problems("a1.ingest", "a2.ingest", "a1", look(1, stop=True), **REMEMBERING) == [
        "launches cell a2.ingest before look 1, which it must wait for"
    ]


def test_a_study_without_looks_has_no_look():
    due = ["is a `look`, but this study has no looks"]
    assert problems("a1", look(1), "a2", "a3", looks=None) == due
    assert problems("a1", look(1), mode="smoke") == due
    assert problems("a1", mode="smoke") == []


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"looks": LOOKS | {"at": 3}}, "must be a list"),
        ({"looks": LOOKS | {"at": [1.5, 3]}}, "whole numbers"),
        ({"looks": LOOKS | {"at": list(range(1, 12))}, "repetitions": 11}, "from 1 to 10"),
        ({"looks": LOOKS | {"at": [1, 2]}}, "must end in"),
        ({"looks": LOOKS | {"at": [2, 1, 3]}}, "must rise"),
        ({"looks": LOOKS | {"at": [96, 100]}, "repetitions": 100}, "a twentieth"),
        ({"looks": LOOKS | {"at": [4, 100]}, "repetitions": 100}, "a twentieth"),
        ({"looks": LOOKS | {"claims": []}}, "must name a claim"),
        ({"looks": LOOKS | {"claims": ["absent"]}}, "not a claim"),
        ({"looks": LOOKS | {"claims": ["described"]}}, "with an `expect`"),
        ({"looks": LOOKS | {"futility": 2}}, "must be a chance"),
        ({"arms": {"a": {"repetitions": 2}}}, "only a control may"),
    ],
)
def test_looks_that_the_format_does_not_allow(fields, words):
    with pytest.raises(Problem, match=words):
        read_looks(PROTOCOL | fields, "study")


def test_looks_may_be_exactly_a_twentieth_apart():
    protocol = PROTOCOL | {"looks": LOOKS | {"at": [5, 95, 100]}, "repetitions": 100}
    assert read_looks(protocol, "study").fractions == (0.05, 0.95, 1)


def test_a_look_cannot_rest_on_a_claim_that_is_left_for_later():
    findings = Findings()
    check_late_changes(PlanHistory([{"protocol": PROTOCOL | {"claims": {}}}], [], [], []), 0, findings)
    (problem,) = findings.problems
    assert "`looks.claims` names 'helps', which the registered plan lacks" in problem
