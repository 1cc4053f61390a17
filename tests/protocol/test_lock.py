"""What a lock binds, and what happens when any of it moves."""

import json

import pytest

import harness
from harness.canonical import digest
from harness.memory.notices import Surfacing
from harness.protocol.formats import DEFAULTS
from harness.protocol.plan import planned, with_protocol
from harness.protocol.shipped import shipped
from harness.runner import freezing
from harness.workloads.decisions import workload
from tests.support.studies import frozen_protocol, write_protocol
from verifier import verify


@pytest.mark.parametrize("study", shipped())
def test_every_shipped_lock_holds(study):
    frozen = freezing.frozen(study)
    assert frozen.study.protocol.name == study
    assert frozen.lock.digest in freezing.registration_of(frozen.path).read_text()


def test_an_unfrozen_protocol_does_not_run(cli, tmp_path):
    outcome = cli("run", write_protocol(tmp_path))
    assert outcome.code == 1
    assert "is not frozen; run `harness freeze" in outcome.err
    assert not (tmp_path / "deposits").exists()


@pytest.mark.parametrize("command", ["run", "freeze"])
def test_a_changed_field_is_named(cli, tmp_path, command):
    path = frozen_protocol(tmp_path)
    before = path.with_suffix(".lock.json").read_bytes()
    path.write_text(path.read_text().replace("standout: 1", "standout: 2"))
    outcome = cli(command, path)
    assert outcome.code == 1
    assert "arms.recommend.channels.4.standout changed from 1.0 to 2.0" in outcome.err
    assert path.with_suffix(".lock.json").read_bytes() == before


def test_wording_is_a_treatment(tmp_path, monkeypatch):
    path = frozen_protocol(tmp_path)
    monkeypatch.setitem(Surfacing.wording, "frame", "Look: {lines}")
    with pytest.raises(harness.Refused, match=r"texts\.push\.wording\.touch\.frame changed"):
        freezing.frozen(path)


def test_gold_is_bound(tmp_path, monkeypatch):
    path = frozen_protocol(tmp_path)
    facts = workload._facts
    monkeypatch.setattr(workload, "_facts", lambda group, subject, **more: facts("rules", subject, **more))
    with pytest.raises(harness.Refused, match=r"instances\.0\.gold_sha256 changed"):
        freezing.frozen(path)


def test_a_default_that_the_format_gains_later_leaves_an_earlier_lock_valid(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.delitem(DEFAULTS[2]["workload.decisions"], "rule_keys")
        path = frozen_protocol(tmp_path)
    assert "rule_keys" not in freezing.frozen(path).lock.plan["protocol"]["workload"]
    harness.freeze(path, replace=True)
    assert freezing.frozen(path).lock.plan["protocol"]["workload"]["rule_keys"] == "unnamed"


def test_an_edited_lock_is_refused(tmp_path):
    lock = frozen_protocol(tmp_path).with_suffix(".lock.json")
    lock.write_text(lock.read_text().replace('"alpha":0.05', '"alpha":0.1'))
    with pytest.raises(harness.Refused, match="no longer has its own digest"):
        freezing.frozen(tmp_path / "small.yaml")


def test_a_lock_from_before_a_field_existed_still_runs(tmp_path):
    path = frozen_protocol(tmp_path)
    lock = json.loads(path.with_suffix(".lock.json").read_text())
    del lock["plan"]["protocol"]["clean_commit"]
    del lock["plan"]["protocol"]["arms"]["push"]["channels"][3]["resurface"]
    plan = with_protocol(lock["plan"], lock["plan"]["protocol"])
    path.with_suffix(".lock.json").write_text(json.dumps(lock | {"plan": plan, "digest": digest(plan)}))
    deposit = harness.run(path, tmp_path / "deposit", report=False)
    assert verify(deposit.root, expect=digest(plan))["problems"] == []


def test_launch_order_interleaves_and_pairs_the_arms():
    cells = freezing.frozen("study-5").lock.cells
    blocks = [cells[start : start + 9] for start in range(0, 135, 9)]
    assert len(cells) == 135
    assert all(len({cell["arm"] for cell in block}) == 9 for block in blocks)
    assert all(len({(cell["repetition"], cell["gold_sha256"]) for cell in block}) == 1 for block in blocks)
    assert len({tuple(cell["arm"] for cell in block) for block in blocks}) == 15
    assert len({cell["gold_sha256"] for cell in cells}) == 15


def test_any_arm_name_makes_a_safe_and_distinct_cell_id():
    names = ["push", "Push", "../push", "<b>push</b>", "推", "a b", "a-b", "x" * 300, "x" * 301, ""]
    ids = [planned(name, 1, {})["id"] for name in names]
    assert ids[0] == "push-r01"
    assert len({each.lower() for each in ids}) == len(names)
    assert all(each.replace("-", "").isalnum() and each.isascii() and len(each) < 80 for each in ids)


def test_a_replication_names_its_parent_and_leaves_it_alone(cli, tmp_path):
    path = frozen_protocol(tmp_path, title="007", question="no: 1e-3\n  null ")
    parent = freezing.frozen(path)
    assert cli("freeze", path, "--model", "openai/Some/Model-1.5").code == 0
    child = freezing.frozen(tmp_path / "small-some-model-1.5.yaml").study.protocol
    assert (child.replicates.name, child.replicates.lock) == ("small", parent.lock.digest)
    assert (child.title, child.question) == ("007", "no: 1e-3\n  null ")
    assert child.worker.model.name == "Some/Model-1.5"
    assert child.replicates.run_id in (tmp_path / "small-some-model-1.5.registration.md").read_text()
    assert freezing.frozen(path).lock == parent.lock
    assert "already exists" in cli("freeze", path, "--model", "openai/Some/Model-1.5").err


def test_plan_shows_cost_and_power_and_warns(cli, tmp_path):
    model = {"provider": "openai", "name": "m", "context_window": 900, "max_output": 100}
    worker = {"model": model | {"prices": {"input": 1, "output": 10}}, "limits": {"turns": 10}}
    outcome = cli("plan", write_protocol(tmp_path, worker=worker | {"system": "Remember this for later."}))
    assert outcome.code == 0
    assert (
        "120,000 tokens, $0.2550" in outcome.out
    )  # 12 cells × 10 turns × (900 written at $1.25 + 100 at $10)
    assert "push-helps: No result can decide this claim at n = 4" in outcome.err
    assert "its memory is under test" in outcome.err
    assert not (tmp_path / "small.lock.json").exists()


def test_list_counts_the_cells(cli):
    assert ["study-5", "135"] in [line.split()[:2] for line in cli("list").out.splitlines()]
