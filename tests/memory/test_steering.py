"""Folding that the worker steers: each tool, the invariants under any use of them, and the verifier's rules."""

import json
import random
import re
from itertools import count

import pytest

import harness
import verifier
from harness.runner.replay import replay
from harness.session.messages import Call
from tests.support.servers import says, serve
from tests.support.shedding import REFERENCE, Talk, assert_paired, assert_recovers, channel
from tests.support.studies import events, frozen_protocol
from tests.verifier.forger import Forger, assert_names, writable_copy

BUDGET = 6000
ACTIONS = {"mark", "unmark", "protect", "unprotect", "rebrief", "refold", "reboundary"}


def steered(turns=4, **options):
    """The turns are m2, m4, m6 and so on, after the prompt, m1."""
    talk = Talk(channel("folding", budget=BUDGET, steering=True, **options))
    for number in range(turns):
        talk.turn(f"part {number}\n" + "x" * 1000)
    return talk


def commit(talk):
    edits = talk.session.edits
    while talk.session.edits == edits:
        talk.turn("y" * 3000)


def holds(talk, name):
    return [part.id for part in talk.channel.folds[name].parts]


def test_a_mark_changes_nothing_until_a_commit_which_applies_it_with_its_brief():
    talk = steered()
    assert talk.use("fold_mark", first="m2", last="m6", brief="Three parts").startswith("f1 is marked")
    talk.channel.shed(overflowed=False)
    assert talk.session.context == talk.history and "m4 (261 tokens, marked as f1): part 1" in talk.use(
        "fold_turns"
    )
    commit(talk)
    assert holds(talk, "f1") == [2, 3, 4, 5, 6, 7] and len(talk.bench.events("edit")) == 1
    assert talk.session.context[1].message.content == '<fold id="f1">\nThree parts\n</fold>'


def test_an_unmarked_span_is_folded_like_any_other():
    talk = steered()
    talk.use("fold_mark", first="m2", last="m6")
    assert [talk.use("fold_unmark", id="f1") for _ in "ab"] == ["Unmarked f1.", "There is no mark f1."]
    commit(talk)
    assert "f1" not in talk.channel.folds and holds(talk, "f2") == [2, 3]


def test_a_protected_turn_outlasts_commits_until_it_is_unprotected():
    talk = steered()
    assert talk.use("fold_protect", id="m4") == "Protected m4."
    for _ in range(12):
        commit(talk)
    assert talk.history[4] in talk.session.context
    talk.use("fold_unprotect", id="m4")
    commit(talk)
    assert talk.history[4] not in talk.session.context


def test_pins_are_refused_past_a_quarter_and_lapse_when_the_budget_falls():
    talk = steered(turns=12)
    answers = [talk.use("fold_protect", id=f"m{number}") for number in range(2, 14, 2)]
    assert answers[-2:] == ["Protected m10.", "That would protect 1566 tokens, and the limit is 1500."]
    talk.channel.shed(overflowed=True)
    lapsed = [event["name"] for event in talk.bench.events("steer") if event["action"] == "lapse"]
    assert lapsed == ["m10", "m8", "m6"] and talk.history[3] in talk.session.context


def test_a_rebrief_and_a_refold_wait_for_the_next_commit():
    talk = steered(consolidate_after=50)
    talk.use("fold_mark", first="m2", last="m4", brief="Old words")
    commit(talk)
    talk.use("fold_rebrief", id="f1", brief="New words")
    assert "Old words" in talk.session.context[1].message.content
    commit(talk)
    assert "New words" in talk.session.context[1].message.content
    assert talk.use("fold_refold", id="f1") == "What f1 holds does not stand open in the conversation."
    talk.use("fold_expand", id="f1")
    talk.use("fold_refold", id="f1")
    assert talk.session.context[1] is talk.history[1]
    commit(talk)
    assert "New words" in talk.session.context[1].message.content and holds(talk, "f1") == [2, 3, 4, 5]


def test_a_new_boundary_takes_in_a_neighbour_and_folds_what_it_gives_up_apart():
    talk = steered()
    talk.use("fold_mark", first="m2", last="m6")
    commit(talk)
    assert re.findall(r"^m\d+", talk.use("fold_turns", id="f1"), re.MULTILINE) == ["m2", "m4", "m6"]
    assert talk.use("fold_reboundary", id="f1", first="f2", last="f2").endswith("take in some of f1.")
    neighbour = talk.channel.folds["f2"].brief.id
    talk.use("fold_reboundary", id="f1", first="m6", last="f2")
    commit(talk)
    assert holds(talk, "f1") == [6, 7, neighbour]
    assert [2, 3, 4, 5] in [holds(talk, name) for name in talk.channel.folds]


@pytest.mark.parametrize(
    ("name", "arguments", "refusal"),
    [
        ("fold_mark", {"first": "m1"}, "m1 is never folded."),
        ("fold_mark", {"first": "m3"}, "There is no turn m3 here. fold_turns lists them."),
        ("fold_mark", {"first": "m8", "last": "m6"}, "m8 comes after m6."),
        ("fold_mark", {"first": "m4", "last": "m6"}, "m4 is marked as f1. Unmark that first."),
        ("fold_mark", {"first": "m6", "last": "m8"}, "m8 is protected. Unprotect it first."),
        ("fold_mark", {"first": "m14"}, "This turn is not over, so it cannot be folded yet."),
        ("fold_mark", {"first": "m6", "brief": "x" * 201}, "A brief has 1 to 200 characters."),
        ("fold_protect", {"id": "m2"}, "m2 is marked as f1. Unmark that first."),
        ("fold_unprotect", {"id": "m6"}, "m6 is not protected."),
        ("fold_rebrief", {"id": "f9", "brief": "x"}, "There is no fold f9."),
    ],
)
def test_a_refusal_says_why_and_logs_no_steering(name, arguments, refusal):
    talk = steered()
    talk.use("fold_mark", first="m2", last="m4")
    talk.use("fold_protect", id="m8")
    assert (talk.use(name, **arguments), len(talk.bench.events("steer"))) == (refusal, 2)


def test_without_recovery_no_steering_tool_shows_what_a_fold_holds():
    talk = steered(recovery=False)
    commit(talk)
    offered = {name.removeprefix("fold_") for name in talk.session.tools}
    assert offered == {"read", "turns", "mark", "unmark", "protect", "unprotect", "rebrief"}
    assert talk.use("fold_turns", id="f1") == "What a fold holds cannot be seen again."


def any_steering(chance, listing):
    """A call that is often sound and often not, on the ids that a text shows."""
    names = re.findall(r"\b[mf]\d+\b", listing) or ["m1"]
    at = chance.randrange(len(names))
    first, last = names[at], names[min(at + chance.randrange(3), len(names) - 1)]
    fold = chance.choice([name for name in names if name[0] == "f"] or ["f1"])
    return chance.choice(
        [
            ("fold_mark", {"first": first, "last": last, "brief": chance.choice(["", "Mine"])}),
            ("fold_unmark", {"id": fold}),
            ("fold_protect", {"id": chance.choice([first, ""])}),
            ("fold_unprotect", {"id": first}),
            ("fold_rebrief", {"id": fold, "brief": "Reworded"}),
            ("fold_expand", {"id": fold}),
            ("fold_refold", {"id": fold}),
            ("fold_reboundary", {"id": fold, "first": first, "last": last}),
        ]
    )


def steer_at_random(talk, chance):
    folds = talk.channel.folds
    standing = [folds.by_brief[said.id] for said in talk.session.context if said.id in folds.by_brief]
    listing = talk.session.tools["fold_turns"].run({})
    if standing and chance.random() < 0.4:  # One fold, with its neighbours and what is inside it.
        name = chance.choice(standing).name
        ids = re.findall(r"^\w+", listing, re.MULTILINE)
        inside = re.findall(r"^[mf]\d+", talk.session.tools["fold_turns"].run({"id": name}), re.MULTILINE)
        near = [ids[ids.index(name) - 1], *inside, ids[ids.index(name) + 1]]
        if chance.random() < 0.3:
            talk.use("fold_expand", id=name)
            return "fold_refold", {"id": name}
        first, last = sorted(chance.choices(range(len(near)), k=2))
        return "fold_reboundary", {"id": name, "first": near[first], "last": near[last]}
    return any_steering(chance, listing)


def test_under_any_steering_folds_nest_keep_turns_whole_and_recover_exactly():
    succeeded = []
    for seed in range(25):
        chance = random.Random(seed)
        talk = steered(0, consolidate_after=chance.choice([2, 3, 10]), latest=chance.choice([0, None]))
        for _ in range(70):
            if chance.random() < 0.45:
                sizes = chance.choices([5, 300, 2500, 7000], k=chance.randrange(3))
                talk.turn(*(f"{len(talk.history)}" + "é\r\n\0x" * (size // 6) for size in sizes))
            else:
                name, arguments = steer_at_random(talk, chance)
                before = list(talk.session.context)
                talk.use(name, **arguments)
                assert name == "fold_expand" or talk.session.context[:-2] == before, "steering edits nothing"
                talk.channel.shed(overflowed=False)
            assert_invariants(talk)
        assert_recovers(talk)
        succeeded += [event["action"] for event in talk.bench.events("steer")]
    assert all(succeeded.count(action) >= 5 for action in ACTIONS), "the draws reach every tool"


def assert_invariants(talk):
    context, marks = talk.session.context, talk.channel.marks
    assert talk.channel.size <= BUDGET
    # Each original once and in order, so any two folds in reach either nest or lie apart.
    assert list(talk.unfolded(said.id for said in context)) == [said.id for said in talk.history]
    assert_paired(context)
    for fold in talk.channel.folds.values():
        assert_paired(fold.parts)
    assert talk.channel.tokens(marks.protected()) <= BUDGET / 4
    pins = {}
    for event in talk.bench.events("steer"):
        pins.pop(event["name"], None)
        pins |= {event["name"]: event["ids"][0]} if event["action"] == "protect" else {}
    assert set(pins.values()) <= {said.id for said in context}


@pytest.fixture(scope="module")
def deposit(tmp_path_factory):
    """The reference worker does the ledger, and steers at random as it goes."""
    folder, chance, ids = tmp_path_factory.mktemp("steered"), random.Random(1), count()

    def handler(messages, tools):
        reply = REFERENCE.complete(messages, tools).message
        listings = [
            message.content for message in messages[-8:] if "the next commit comes" in message.content
        ]
        moves = [any_steering(chance, " ".join(listings[-1:])) for _ in range(4)]
        if folds := re.findall(r'<fold id="(\w+)">', "".join(message.content for message in messages)):
            fold = chance.choice(folds)
            moves += chance.choice(
                [
                    [("fold_expand", {"id": fold}), ("fold_refold", {"id": fold})],
                    [("fold_reboundary", {"id": folds[0], "first": "m3", "last": folds[:2][-1]})],
                ]
            )
        calls = [
            Call(f"s{next(ids)}", name, json.dumps(given)) for name, given in [*moves, ("fold_turns", {})]
        ]
        return says(reply.content, *(calls if reply.calls else ()), *reply.calls, usage=None)

    protocol = frozen_protocol(
        folder,
        workload={"kind": "ledger", "stages": 20, "stage_characters": 1500, "look_alikes": 0},
        worker={"limits": {"turns": 45}},
        arms={"steered": [channel("folding", budget=BUDGET, steering=True)]},
        repetitions=2,
        measures={"marks": {"count": {"type": "steer", "action": "mark"}}},
        claims={},
        families={},
    )
    with serve(handler) as server:
        return harness.run(protocol, folder / "deposit", model="openai/m", base_url=server.url, report=False)


def test_a_steered_run_verifies_and_replays(deposit):
    assert {event["action"] for cell in deposit.cells for event in events(deposit, cell, "steer")} >= ACTIONS
    assert verifier.verify(deposit.root)["problems"] == []
    assert [cell.difference for cell in replay(deposit)] == [None, None]


def lose_a_turn(log):
    del next(event for event in log if len(event.get("holds", ())) > 2)["holds"][-1]


def hold_a_bare_result(log):
    del next(event for event in log if "holds" in event)["holds"][0]


def hide_a_call(log):
    log.remove(next(event for event in log if event["type"] == "steer" and event["action"] == "protect"))


def fold_a_pin(log):
    """The first commit folds m3, or a later turn that no one had claimed."""
    at = next(at for at, event in enumerate(log) if event["type"] == "edit")
    log.insert(at, {"type": "steer", "action": "protect", "name": "mine", "ids": log[at]["remove"][:1]})


def ignore_a_mark(log):
    at = next(at for at, event in enumerate(log) if event["type"] == "edit")
    log.insert(at, {"type": "steer", "action": "mark", "name": "mine", "ids": [2]})


def commit_on_request(log):
    next(event for event in log if event.get("action") == "expand")["action"] = "commit"


def protect_too_much(log):
    at = max(at for at, event in enumerate(log[: log.index(first_edit(log))]) if event["type"] == "request")
    for event in log[:at]:
        if event.get("origin") == "model":
            log.insert(
                at, {"type": "steer", "action": "protect", "name": f"p{event['id']}", "ids": [event["id"]]}
            )


def cut_a_turn(log):
    del first_edit(log)["remove"][0]


def first_edit(log):
    return next(event for event in log if event["type"] == "edit")


@pytest.mark.parametrize(
    ("forge", "words"),
    [
        (lose_a_turn, "do not hold exactly the messages that they replace"),
        (hold_a_bare_result, "holds a result without its call"),
        (cut_a_turn, "parts a call from its result"),
        (hide_a_call, "do not stand together"),
        (fold_a_pin, "folds a protected turn"),
        (ignore_a_mark, "does not apply the mark"),
        (commit_on_request, "follows a commit in the middle of a turn"),
        (protect_too_much, "more than a quarter of the budget"),
    ],
)
def test_the_verifier_names_folding_that_breaks_its_rules(deposit, tmp_path, forge, words):
    forger = Forger(writable_copy(deposit.root, tmp_path / "forged"))
    forge(forger.folder(forger.cells[0])["events.jsonl"])
    assert_names(forger.verify(), "events.jsonl", words)
