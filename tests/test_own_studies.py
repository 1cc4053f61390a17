"""A newcomer's own study: init, own tasks, and plug-ins."""

import json
import shutil
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

import harness
from harness.protocol import plugins
from harness.protocol.schema import schema
from harness.protocol.shipped import shipped
from harness.runner import freezing
from tests.support.studies import events, frozen_protocol, mean, run_small, write_protocol
from verifier import verify

PINNED = Path(__file__).parents[1] / "examples/pinned.py"
PARTS = """
import harness

class Sums(harness.Workload):
    def instance(self, seed, repetition):
        gold = {"facts": {"sum": {"group": "sums", "value": str(repetition + 20)}}}
        return harness.Instance({"ask": f"Add 20 to {repetition}"}, gold)

    def play(self, cell):
        with cell.session("ask", harness.Workspace({})) as session:
            session.ask(cell.instance.prompts["ask"])

class Adder:
    def __init__(self, profile): pass
    def close(self): pass
    def complete(self, messages, tools):
        said = harness.Message("assistant", f"sum: {20 + int(messages[-1].content.split()[-1])}")
        return harness.Reply(said, "stop", harness.Usage(input=5, output=2), "adder")

class Nothing(harness.Retriever):
    def index(self, documents):
        return lambda query: {}
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes a plug-in module beside the protocol, under a name that no other test uses."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(text):
        name = f"plug_{tmp_path.name}"
        (tmp_path / f"{name}.py").write_text(text)
        return name

    return write


def test_the_starter_freezes_runs_and_verifies(cli, tmp_path):
    assert cli("init", "mine").code == cli("freeze", "mine.yaml").code == 0
    assert cli("run", "mine.yaml", "--no-report").code == 0
    assert verify(tmp_path / "deposits/mine")["cells"]["graded"] == 45
    assert "already exists" in cli("init", "mine").err
    assert cli("init", "a b").code == cli("init", "other", "--from", "study-55").code == 2


@pytest.mark.parametrize("study", shipped())
def test_a_copy_of_a_shipped_study_is_the_same_study_and_fits_the_schema(cli, tmp_path, study):
    assert cli("init", "sub/1.10", "--from", study).code == 0
    copy = freezing.parse(tmp_path / "sub/1.10.yaml")[0].as_json()
    copy = json.loads(json.dumps(copy).replace('"1.10/corpora/', '"../corpora/'))  # A task names its folders.
    assert copy == freezing.parse(study)[0].as_json() | {"name": "1.10"}
    written = yaml.safe_load((tmp_path / "sub/1.10.yaml").read_text())
    jsonschema.Draft202012Validator(json.loads((tmp_path / "sub/protocol.schema.json").read_text())).validate(
        written
    )


def test_the_schema_knows_a_channels_options(tmp_path):
    validator = jsonschema.Draft202012Validator(schema())
    protocol = yaml.safe_load(write_protocol(tmp_path).read_text())
    assert validator.is_valid(protocol)
    assert not validator.is_valid(protocol | {"arms": {"a": [{"kind": "recommend", "line": "neither"}]}})
    assert "launch order" in schema()["properties"]["seed"]["description"]


def test_own_tasks_are_bound_and_audited(cli, tmp_path):
    cli("init", "mine", "--from", "questions")
    library = tmp_path / "mine/corpora/library"
    (library / "repository/logo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    assert cli("freeze", "mine").code == 0
    deposit = harness.run("mine", report=False)
    assert mean(deposit, "bare", "correct") == 0 < mean(deposit, "flat", "correct")
    assert verify(deposit.root)["problems"] == []
    (library / "notes/privacy.md").write_text("Changed.")
    assert "workload.knowledge.privacy.md changed" in cli("run", "mine").err
    (library / "repository/cron.txt").write_text("migrate at Sunday-Early.")
    assert "maintenance.answer also stands in cron.txt" in cli("freeze", "mine", "--replace").err
    with (library / "questions.yaml").open("r+") as file:
        text = file.read().replace("answer: sunday-early", "answer: sunday-early\n  sources: [cron.txt]")
        file.seek(0)
        file.write(text)
    assert (
        cli("freeze", "mine", "--replace").code
        == cli("run", "mine", "--out", "again", "--no-report").code
        == 0
    )


def test_the_example_channel_runs_and_its_source_is_on_record(tmp_path, module):
    assert len(PINNED.read_text().splitlines()) <= 40
    name = module(PINNED.read_text())
    path = frozen_protocol(tmp_path, arms={"pinned": [{"kind": f"{name}:Pinned", "most": 3}]}, claims={})
    with pytest.raises(harness.Refused, match="--max-tokens"):
        harness.run(path, tmp_path / "deposit", max_tokens=12_000, report=False)
    with (tmp_path / f"{name}.py").open("a") as file:
        file.write("# A fix.\n")
    with pytest.raises(harness.Refused, match="source has changed"):
        harness.run(path, tmp_path / "deposit", report=False)
    harness.amend(path, "Fixed the plug-in.", out=tmp_path / "deposit", code=True)
    deposit = harness.run(path, tmp_path / "deposit", report=False)
    assert len(events(deposit, "pinned-r04", "surfacing")) == 3
    assert verify(deposit.root)["problems"] == []
    shutil.unpack_archive(deposit.data / "source.zip", tmp_path / "source")
    assert (tmp_path / f"source/plugins/{name}.py").read_text() == PINNED.read_text()


def test_a_workload_a_model_and_a_retriever_plug_in(tmp_path, module):
    name = module(PARTS)
    deposit = run_small(
        tmp_path,
        workload=f"{name}:Sums",
        worker={"model": {"provider": f"{name}:Adder", "name": "adder"}},
        arms={"only": [{"kind": "search", "retriever": f"{name}:Nothing"}]},
        measures={"right": {"match": "sums", "where": {"origin": "model"}}},
        claims={},
    )
    result = verify(deposit.root)
    assert (mean(deposit, "only", "right"), result["ok"], result["rehearsal"]) == (1, True, False)


def test_an_entry_point_gives_a_short_name(tmp_path, module, monkeypatch):
    name, info = module(PINNED.read_text()), tmp_path / "pins-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: pins\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[prereg_harness.channels]\npins = {name}:Pinned\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(plugins, "registered", plugins.registered.__wrapped__)
    protocol = freezing.parse(write_protocol(tmp_path, arms={"a": "pins"}, claims={}))[0]
    assert protocol.arms["a"].channels == [{"kind": "pins", "most": 5}]
    assert plugins.named(protocol.as_json()) == [f"{name}:Pinned"]


def test_plan_lists_plug_ins_and_imports_none(cli, tmp_path, module):
    name = module("open('ran', 'w').close()\nraise RuntimeError('boom')")
    arms = {
        "bare": [f"{name}:A"],
        "push": [{"kind": "search", "retriever": f"{name}:R"}],
        "recommend": "push",
    }
    path = write_protocol(
        tmp_path, workload=f"{name}:W", arms=arms, worker={"model": {"provider": f"{name}:M"}}
    )
    outcome = cli("plan", path)
    assert outcome.code == 0
    assert [line.split(":")[1] for line in outcome.out.splitlines() if "plug-in" in line] == [
        "A",
        "M",
        "R",
        "W",
    ]
    assert not (tmp_path / "ran").exists()
    assert f"{name}:W cannot be imported (RuntimeError: boom)" in cli("freeze", path).err
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("kind", "remedy"), [("absent:X", "put absent.py beside"), ("json:dumps", "harness.Channel")]
)
def test_a_wrong_plug_in_is_explained(cli, tmp_path, kind, remedy):
    outcome = cli("freeze", write_protocol(tmp_path, arms={"a": [kind]}, claims={}))
    assert outcome.code == 2
    assert remedy in outcome.err
