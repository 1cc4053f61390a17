"""The three channels that shed a window, under any workload and on both wires."""

import json
import re
from contextlib import closing
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.analysis.context import context_before
from harness.models import connect
from harness.models.endpoints import endpoint
from harness.protocol.worker import Habits, Profile
from harness.rehearsal import Reference
from harness.rehearsal.side_calls import summarise
from harness.rehearsal.view import View
from harness.session.endings import Ended
from harness.session.messages import Call, Message
from harness.session.model import Fault
from tests.support.cells import Played, study_of
from tests.support.servers import PROFILES, WIRES, overflow, says, serve
from tests.support.sessions import article
from tests.support.shedding import REFERENCE, TURNS, Talk, assert_paired, assert_recovers, channel

KINDS = ["folding", "compaction", "truncation"]
LEDGER = {"kind": "ledger", "stages": 20, "stage_characters": 1500}


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(TURNS | st.integers(0, 30), min_size=10, max_size=40),
    st.integers(2, 5),
    st.sampled_from([0, 0.1]),
)
def test_any_sequence_of_folds_recovers_byte_for_byte(steps, consolidate_after, fresh):
    talk = Talk(channel("folding", budget=2500, consolidate_after=consolidate_after, fresh=fresh))
    for step in steps:
        if isinstance(step, list):
            talk.turn(*step)
        else:
            talk.session.tools["fold_status"].run({})
            talk.bench.call("fold_expand", id=f"f{step}")
            talk.session.edit("folding", "test", talk.session.context[-1:], [], 0)
        context = talk.session.context
        assert talk.channel.size <= 2500
        assert_paired(context)
        assert list(talk.unfolded(said.id for said in context)) == [said.id for said in talk.history]
    assert_recovers(talk)


@pytest.mark.parametrize("kind", ["compaction", "truncation"])
@settings(max_examples=25, deadline=None, derandomize=True)
@given(turns=st.lists(TURNS, min_size=10, max_size=25))
def test_lossy_shedding_keeps_the_budget_the_task_and_each_call_with_its_result(kind, turns):
    talk = Talk(channel(kind, budget=2500))
    for results in turns:
        talk.turn(*results)
        assert talk.channel.size <= 2500 and talk.session.context[0] is talk.history[0]
        assert_paired(talk.session.context)


def folded():
    talk = Talk(channel("folding", budget=3000))
    while not talk.bench.events("edit"):
        talk.turn(f"part {len(talk.history)}\n" + "x" * 1000)
    return talk


def test_a_commit_is_one_edit_and_expanding_logs_no_message_again():
    talk = folded()
    assert len(talk.bench.events("edit")) == 1 < len(talk.channel.folds)
    logged = len(talk.bench.events("message"))
    talk.channel.fold_expand("f1")
    assert talk.bench.events("edit")[-1]["insert"] == [said.id for said in talk.history[1:3]]
    assert len(talk.bench.events("message")) == logged
    assert "open already" in talk.bench.call("fold_expand", id="f1")
    assert talk.bench.call("fold_peek", id="f999") == "There is no fold f999."


def test_recovery_refuses_a_message_that_does_not_match_the_log():
    talk = folded()
    parts = talk.channel.folds["f1"].parts
    parts[1] = replace(parts[1], message=replace(parts[1].message, content="something else"))
    for name in ("fold_peek", "fold_expand"):
        with pytest.raises(Ended, match="does not match its digest"):
            talk.bench.call(name, id="f1")


def test_without_recovery_there_are_no_tools_and_nothing_is_recoverable():
    played = Played(study_of(LEDGER, [channel("folding", budget=4000, recovery=False)]))
    assert played.of("edit") and played.end["state"] == "completed"
    assert not any(tool["name"].startswith("fold") for tool in played.of("session")[0]["tools"])
    assert not any("holds" in event for event in played.events)


@pytest.mark.parametrize("kind", KINDS)
def test_the_budget_leaves_room_for_output_and_a_summary_fits_too(kind):
    played = Played(
        study_of(LEDGER, [channel(kind, budget=10**6)], model={"context_window": 6000, "max_output": 2000})
    )
    assert (played.end["state"], played.of("fault")) == ("completed", [])
    assert 2500 < max(event["input"] for event in played.of("usage")) <= 4000
    assert len(played.of("usage", purpose="summary")) == len(played.of("edit", action="compact"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_task_that_cannot_fit_ends_by_name_before_any_call(kind):
    played = Played(study_of(LEDGER, [channel(kind, budget=500)], system="x" * 4000))
    assert (played.end["state"], played.of("usage")) == ("overflow", [])


@pytest.mark.parametrize("kind", KINDS)
def test_shedding_works_under_the_decisions_workload(kind):
    workload = {"kind": "decisions", "corpus": {"seed": "s", "services": 6, "rules": 6, "notes": 8}}
    measures = {"decisions": {"match": "decisions", "where": {"type": "file"}}}
    study = study_of(workload, ["push", channel(kind, budget=1900, low=0.75)], measures, limits={"turns": 20})
    played = Played(study)
    assert played.of("edit", channel=kind) and played.of("surfacing")
    assert played.end["state"] in ("completed", "turn_limit")
    assert max(event["input"] for event in played.of("usage", purpose="work")) <= 1900


@pytest.mark.parametrize("kind", ["folding", "truncation"])
def test_a_touched_article_resurfaces_once_it_has_been_shed(kind):
    capsule = "Retries stop after seven tries, and the eighth failure pages whoever is on call. " * 4
    talk = Talk(
        "touch", channel(kind, budget=2000), articles=[article("src/a", capsule)], files={"src/a.py": ""}
    )
    touch = ("read", {"path": "src/a.py"})
    talk.turn()
    assert [talk.bench.turn(touch), talk.bench.turn(touch)] == [["src/a"], []]
    while not talk.bench.events("edit"):
        talk.turn("x" * 1000)
    assert talk.bench.turn(touch) == ["src/a"]


def over_the_wire(wire, kind, handler, **options):
    profile = Profile(**PROFILES[wire], name="m")
    with serve(handler, wire) as server, closing(connect(profile, endpoint(profile, server.url))) as model:
        played = Played(
            study_of(LEDGER, [channel(kind, **options)], model=profile.model_dump()), model.complete
        )
    assert not server.refused
    return played


@pytest.fixture(params=WIRES)
def wire(request, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    return request.param


@pytest.mark.parametrize("kind", KINDS)
def test_a_server_with_a_smaller_window_than_its_profile_makes_the_channel_shed_and_retry(wire, kind):
    small = Reference(Profile(context_window=6000))

    def handler(messages, tools):
        try:
            return small.complete(messages, tools)
        except Fault:
            return overflow(wire)

    played = over_the_wire(wire, kind, handler)
    assert (played.end["state"], len(played.of("progress"))) == ("completed", 20)
    assert [event["kind"] for event in played.of("fault")] == ["overflow"], "it learns the smaller budget"


@pytest.mark.parametrize("kind", KINDS)
def test_a_server_that_always_overflows_is_asked_a_bounded_number_of_times(wire, kind):
    calls = count()
    played = over_the_wire(
        wire, kind, lambda *request: REFERENCE.complete(*request) if next(calls) < 12 else overflow(wire)
    )
    assert played.end["state"] == "overflow"
    assert 2 <= len(played.of("fault")) <= 5


def test_a_summary_that_overflows_reads_less_and_leaves_the_rest_in_place():
    refused = []

    def complete(messages, tools):
        if not tools and not refused:
            refused.append(messages)
            raise Fault("overflow", "too long")
        return REFERENCE.complete(messages, tools)

    played = Played(study_of(LEDGER, [channel("compaction", budget=5000)]), complete)
    first, second = (event["ids"] for event in played.of("request", purpose="summary")[:2])
    assert len(second) < len(first) and played.end["state"] == "completed"
    assert set(played.of("edit")[0]["remove"]) <= set(second), "nothing goes that the summary did not read"


@pytest.mark.parametrize(
    ("summary", "state"),
    [
        (says("", stop="length"), "truncated"),
        (says("No.", stop="refusal"), "refused"),
        (says("word " * 30_000, Call("stray", "read", "{}")), "completed"),
    ],
)
def test_a_bad_summary_is_named_or_contained(summary, state):
    study = study_of(LEDGER, [channel("compaction", budget=5000)])
    played = Played(study, lambda messages, tools: REFERENCE.complete(messages, tools) if tools else summary)
    context = context_before(played.events, len(played.events))
    assert played.end["state"] == state
    assert "stray" not in json.dumps([context.messages[number] for number in context.ids])


def test_the_reference_summary_keeps_what_is_rare_whatever_it_is():
    lines = [f"the cat sat on the {thing}" for thing in ("mat", "mat again", "mat once more")]
    messages = [
        Message("user", "\n".join([*lines, "Ravel wrote Boléro"])),
        Message("user", "Summarise in 30 characters"),
    ]
    assert summarise(View(messages, [], Habits())).content == "Ravel wrote Boléro"


def test_tools_that_are_offered_later_count_against_the_budget():
    talk = Talk(channel("truncation"))
    before, (read,) = talk.channel.size, talk.session.tools.values()
    longer = replace(read.schema, description=read.schema.description + "word" * 1000)
    talk.session.offer([replace(read, schema=longer)])
    assert talk.channel.size == before + 1000


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("latest", "spared"), [(None, True), (0.5, True), (0.3, False)])
def test_the_latest_turn_is_spared_only_within_its_share(kind, latest, spared):
    talk = Talk(channel(kind, budget=2500, latest=latest))
    talk.turn("a" * 4000)
    talk.turn("b" * 4000)
    assert len(talk.bench.events("edit")) == 1
    assert (talk.history[-1] in talk.session.context) == spared


@pytest.mark.parametrize("kind", KINDS)
def test_the_announcement_gives_the_sizes_and_is_never_shed(kind):
    talk = Talk(channel(kind, budget=2500, latest=0.1, announce=True))
    for _ in range(9):
        talk.turn("a" * 4000)
    announcement = talk.session.context[0].message.content
    assert re.findall(r"\d+", announcement) == ["2500", "2000", "500", "250", "4096"]


def test_a_clipping_summariser_sees_only_the_start_of_each_result(wire):
    summaries = []

    def handler(messages, tools):
        summaries.extend([] if tools else [messages])
        return REFERENCE.complete(messages, tools)

    played = over_the_wire(wire, "compaction", handler, budget=5000, clip=300)
    shown = [message.content for request in summaries for message in request if message.role == "tool"]
    assert played.end["state"] == "completed" and max(map(len, shown)) == 300
    assert shown[0].startswith("Stage 1 of 20") and "NEXT_KEY" not in shown[0]
