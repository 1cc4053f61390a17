"""Forgeries of a study in which two served models, each with its own prices, are a factor."""

import shutil

import pytest

import harness
import verifier
from tests.support.servers import USAGE, says, serve
from tests.support.studies import frozen_protocol
from tests.verifier.forger import LOCK, Forger, assert_names

TIERS = [{"above": 10**6, "input": 9, "output": 9}, {"above": 1, "input": 4, "output": 8}]
LEVELS = {
    "small": {"model": {"provider": "openai", "name": "small", "prices": {"input": 1, "output": 2}}},
    "large": {
        "model": {"provider": "openai", "name": "large", "prices": {"input": 3, "output": 5, "tiers": TIERS}}
    },
}
CORNERS = {"neither": "bare-small", "a_only": "push-small", "b_only": "bare-large", "both": "push-large"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    protocol = frozen_protocol(
        folder,
        repetitions=2,
        arms={"bare": "bare", "push": "push"},
        factors={"model": {"levels": LEVELS}},
        measures={"usd": {"sum": "usd", "where": {"type": "usage"}}},
        families={},
        claims={"dearer": {"measure": "usd", "method": "paired_t", "factorial": CORNERS | {"term": "b"}}},
    )
    with serve(lambda *_: says("Done.")) as server:
        return harness.run(protocol, folder / "deposit", base_url=server.url, report=False).root


@pytest.fixture
def forger(served, tmp_path):
    return Forger(shutil.copytree(served, tmp_path / "deposit", copy_function=shutil.copyfile))


def charge(forger, cell, event, **fields):
    """Change what a call cost, in its event and in the journal alike."""
    event |= fields
    for entry in forger.spend:
        if (entry["type"], entry["cell"], entry["call"]) == ("settle", cell["id"], event["call"]):
            entry["usd"] = event["usd"]


def test_each_arm_pays_its_own_models_price_and_the_main_effect_is_their_difference(served):
    result = verifier.verify(served)
    assert result["problems"] == result["unchecked"] == []
    due = (USAGE.input * (4 - 1) + USAGE.output * (8 - 2)) / 1e6
    assert result["claims"][0]["recomputed"]["estimate"] == pytest.approx(due)


@pytest.mark.parametrize(
    "rates", [(1, 2), (3, 5), (9, 9)], ids=["other model", "no tier", "tier not reached"]
)
def test_a_call_at_another_price(forger, rates):
    cell, usage = forger.event(type="usage", usd=pytest.approx((USAGE.input * 4 + USAGE.output * 8) / 1e6))
    charge(forger, cell, usage, usd=(USAGE.input * rates[0] + USAGE.output * rates[1]) / 1e6)
    assert_names(forger.verify(regrade=True), cell["id"], "its usage comes to")


def test_a_bill_can_only_raise_a_cost_and_is_then_listed_as_unchecked(forger):
    cell, usage = forger.event(type="usage")
    usage["billed"] = 0
    result = forger.verify()
    assert result["problems"] == result["unchecked"] == []
    charge(forger, cell, usage, usd=0)
    assert_names(forger.verify(regrade=True), cell["id"], "its usage comes to")
    charge(forger, cell, usage, usd=0.25, billed=0.25)
    result = forger.verify(regrade=True)
    assert result["ok"]
    assert result["unchecked"] == ["calls whose cost is as `billed`, above what the frozen prices give: 1"]


def test_a_ping_and_its_settlement_go_together(forger):
    cell, usage = forger.event(type="usage")
    events = forger.folder(cell)["events.jsonl"]
    ping = {"type": "ping", "call": usage["call"] + 1, "tokens": 5, "usd": 0.5, "kind": None}
    events.insert(-1, ping)
    assert_names(forger.verify(), cell["id"], "has no settlement")
    entry = {"cell": cell["id"], "attempt": 1, "call": ping["call"], "tokens": 5, "usd": 0.5}
    forger.spend += [entry | {"type": "reserve"}, entry | {"type": "settle"}]
    assert forger.verify()["problems"] == []
    events.remove(ping)
    assert_names(forger.verify(), cell["id"], "no event pays for it")


def test_a_server_with_another_arms_model(forger):
    first, second = forger.launches[0]["servers"]
    first["arms"], second["arms"] = second["arms"], first["arms"]
    assert_names(forger.verify(), "launches.jsonl: line 1", "arm bare-small the model 'openai/large'")


def test_weights_that_change_between_runs_are_noted(forger):
    run = forger.launches[0]
    for weights in "aab":
        server = run["servers"][0] | {"ollama": {"weights": weights}}
        forger.launches.append(run | {"servers": [server]})
        result = forger.verify()
        changed = f"the weights of {server['model']} changed during the study: a, b"
        assert result["ok"] and (changed in result["notes"]) == (weights == "b")


PAIR = {"factorial": None, "arm": "push-small", "baseline": "bare-small"}


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        ({"method": "paired_risk_difference"}, "does not test 4 arms"),
        ({"method": "welch_t"}, "does not test 4 arms"),
        (PAIR | {"method": "mean"}, "does not test 2 arms"),
        ({"method": "factorial_log_odds", "cluster": True}, "takes no `cluster`"),
        (PAIR | {"expect": "equivalent", "margin": 1}, "does not go with `expect`"),
        (PAIR | {"method": "tost_paired", "expect": "higher", "margin": 1}, "does not go with `expect`"),
    ],
)
def test_a_method_that_does_not_fit_its_claim(forger, edit, problem):
    forger.protocol["claims"]["dearer"] |= edit
    assert_names(forger.verify(regrade=True), LOCK, "claim dearer", problem)
