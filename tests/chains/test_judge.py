"""A pinned judge, on a loopback server apart from the worker's."""

import json
from contextlib import ExitStack

import pytest

import harness
import verifier
from harness.protocol.worker import Profile
from harness.rehearsal import Reference
from harness.runner import attempt_log
from harness.runner.dispatch import Observer
from harness.session import meter
from tests.support.chains import every, finish, freeze, workload
from tests.support.servers import bad_key, says, serve

pytestmark = pytest.mark.usefixtures("unvalidated")
JUDGE = {"provider": "openai", "name": "arbiter", "retries": 0, "prices": {"input": 1000, "output": 2000}}
JUDGE |= {"context_window": 1000, "max_output": 10}
WORKER = {"provider": "openai", "name": "toiler", "prices": {"input": 1, "output": 2}}


def judged(folder, sessions=("recall",), **fields):
    """Three facts: nine calls in the control, and three in the main cell."""
    design = {
        "workload": workload(judge=True, bash=False, sessions=["plant", *sessions]),
        "arms": {"bare": "bare", "cold": {"workload": {"sessions": ["recall"]}}},
        "controls": ["cold"],
        "judge": JUDGE,
    }
    return freeze(folder, **design | fields)


def verdict(messages, tools, served="arbiter-1"):
    return says(Reference(Profile()).complete(messages, tools).message.content, served=served)


@pytest.fixture
def servers(monkeypatch):
    """The worker's, the judge's, and the options that lead to them."""
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-the-worker")
    monkeypatch.setenv("JUDGE_KEY", "key-of-the-judge")
    with ExitStack() as stack:
        worker = stack.enter_context(serve(lambda *_: says("I cannot tell.", served="toiler-1")))
        judge = stack.enter_context(serve(verdict))
        options = {"base_url": worker.url, "judge_base_url": judge.url, "judge_key_env": "JUDGE_KEY"}
        yield worker, judge, options | {"allow_unsandboxed": True}


def test_each_model_has_its_own_server_key_prices_and_name(tmp_path, servers):
    """The worker's limit is below what proving the judge takes, before the worker's first turn."""
    (worker, judge, options), notes, observer = servers, [], Observer()
    observer.note = notes.append
    (profile := tmp_path / "worker.yaml").write_text(json.dumps(WORKER))
    protocol = judged(tmp_path, worker={"limits": {"tokens": 40}})
    deposit = finish(protocol, model=str(profile), max_usd=50, observer=observer, **options)

    for server, name, whose in (worker, "toiler", "worker"), (judge, "arbiter", "judge"):
        sent = {(request.body["model"], request.headers["authorization"]) for request in server.requests}
        assert sent == {(name, f"Bearer key-of-the-{whose}")}
    assert [call["usd"] for call in every(deposit, "usage", purpose="judge")] == [0.02] * 12
    assert [call["usd"] for call in every(deposit, "usage", purpose="work")] == [0.00002] * 3
    assert [flow["states"] for flow in deposit.results["flow"].values()] == [{"completed": 1}] * 2
    assert (deposit.served(), deposit.judges_served()["judge"]) == (
        {"openai/toiler": ["toiler-1"]},
        ["arbiter-1"],
    )
    assert not [note for note in notes + verifier.verify(deposit.root)["notes"] if "served model" in note]


def test_the_worker_sees_no_verdict_and_gold_only_in_the_plant(tmp_path, servers):
    worker, _, options = servers
    deposit = finish(judged(tmp_path, ["distractor", "probe", "recall"], worker={"model": WORKER}), **options)
    cold, plant, *later = (json.dumps(request.body) for request in worker.requests)
    values = [fact["value"] for fact in deposit.gold("bare-r01")["facts"].values()]
    checks = [check[key] for check in every(deposit, "check", by="grader") for key in ("name", "reason")]
    assert len(later) == 3 and values[0] in plant and len(checks) == 10
    assert not [value for value in values for body in (cold, *later) if value in body]
    unseen = [*filter(None, checks), "scripted", "judge", "grader", "memory"]
    assert not [word for word in unseen for body in (cold, plant, *later) if word in body]


def test_a_rehearsal_with_a_real_judge_is_labelled_and_capped(tmp_path, servers, cli):
    _, judge, _ = servers
    plan = cli("plan", protocol := judged(tmp_path)).out
    assert "rehearsal" in plan and "12 calls to openai/arbiter, and at most 12,120 tokens" in plan
    assert "$15.24" in plan
    run = "run", protocol, "--out", "deposit", "--judge-base-url", judge.url, "--max-usd"
    assert "could pass --max-usd" in cli(*run, 0.01).err and not judge.requests
    done = cli(*run, 50)
    assert done.code == 0 and "$0.26" in done.out and "This is a rehearsal" in done.out
    result, page = verifier.verify(tmp_path / "deposit"), (tmp_path / "deposit/report.html").read_text()
    assert result["ok"] and result["rehearsal"]
    assert (
        "arbiter, on the author’s own machine, served as arbiter-1" in page
        and "no model was called" not in page
    )
    assert "`openai/arbiter`" in (tmp_path / "small.registration.md").read_text()


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        ({}, {"judge_key_env": None}, "one key would go to both"),
        ({}, {"key_env": "JUDGE_KEY"}, "one key would go to both"),
        ({}, {"judge_key_env": "NOT_SET"}, "that --judge-key-env names is empty"),
        ({}, {"judge_base_url": "nonsense"}, "--judge-base-url is not"),
        ({"judge": JUDGE | {"prices": None}}, {"max_usd": 5}, "needs the judge's prices"),
        ({"worker": {"model": WORKER | {"prices": None}}}, {"max_usd": 5}, "needs the model's prices"),
        ({"judge": None}, {}, "names no served judge"),
        ({"judge": JUDGE | {"base_url": "http://127.0.0.1"}}, {}, "base_url is not a known key"),
        ({"judge": {"name": "arbiter"}}, {}, "judge is the reference worker"),
        ({"workload": workload()}, {}, "judge that no arm asks"),
    ],
)
def test_what_is_refused_before_any_request(tmp_path, servers, fields, options, message):
    worker, judge, usual = servers
    with pytest.raises((harness.Refused, harness.BadInput), match=message):
        finish(judged(tmp_path, **{"worker": {"model": WORKER}} | fields), **usual | options)
    assert worker.requests == judge.requests == []


def test_a_remote_judge_needs_a_cap(tmp_path, servers, monkeypatch):
    _, judge, _ = servers
    monkeypatch.setattr("harness.models.endpoints.Address.loopback", False)
    with pytest.raises(harness.Refused, match="needs a cap"):
        finish(judged(tmp_path), judge_base_url=judge.url, judge_key_env="JUDGE_KEY")
    assert not judge.requests


def test_a_judge_that_fails_or_changes_is_named(tmp_path, servers):
    (_, judge, _), protocol = servers, judged(tmp_path)
    judge.handler = lambda *_: bad_key("openai")
    with pytest.raises(harness.Refused, match=r"for the judge, the server refused.*--judge-base-url"):
        finish(protocol, judge_base_url=judge.url)
    judge.handler = lambda *request: verdict(*request, served=f"arbiter-{len(judge.requests) // 11}")
    deposit = finish(protocol, judge_base_url=judge.url)
    change = "judge's served model changed during the study"
    assert f"The {change}: arbiter-0, then arbiter-1" in deposit.drift()
    assert any(change in note for note in verifier.verify(deposit.root)["notes"])


def test_the_verifier_holds_the_judge_to_its_prices_and_name(tmp_path, servers, monkeypatch):
    monkeypatch.setattr(meter, "cost", lambda usage, _, cost=meter.cost: cost(usage, Profile(**WORKER)))
    monkeypatch.setattr(attempt_log, "JUDGE", "nothing")
    deposit = harness.run(
        judged(tmp_path, worker={"model": WORKER}), tmp_path / "deposit", report=False, **servers[2]
    )
    problems = "\n".join(verifier.verify(deposit.root)["problems"])
    assert "its usage comes to 15 tokens and $0.02" in problems and "models that answered" in problems


@pytest.mark.real
def test_the_judge_travels_to_a_cluster(tmp_path, servers):
    from tests.runner.test_cluster import Dask

    _, judge, options = servers
    with Dask(tmp_path) as dask:
        finish(judged(tmp_path, worker={"model": WORKER}), cluster=dask.add_workers(1).address, **options)
    assert [request.headers["authorization"] for request in judge.requests] == [
        "Bearer key-of-the-judge"
    ] * 12
