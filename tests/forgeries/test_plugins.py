"""What a plug-in declares, and the consent that an audit needs to run one."""

import uuid

import pytest

import harness
import verifier
from tests.support.studies import command, frozen_protocol
from tests.verifier.forger import Forger, assert_names

WRITER = """
import pathlib

import harness

pathlib.Path({mark!r}).touch()

class Writer(harness.Channel):
    {may}

    def after_turn(self, calls):
        self.session.workspace.put("scratch.txt", "mine")
"""


@pytest.fixture
def study(tmp_path):
    """Freezes a study with a plug-in that writes a file, and that leaves `imported` when it is imported."""
    module = f"writer_{uuid.uuid4().hex}"

    def frozen(may="", **fields):
        (tmp_path / f"{module}.py").write_text(WRITER.format(may=may, mark=str(tmp_path / "imported")))
        arms = {"writer": [{"kind": frozen.kind}]}
        return frozen_protocol(tmp_path, arms=arms, repetitions=2, claims={}, families={}, **fields)

    frozen.kind, frozen.module = f"{module}:Writer", module
    return frozen


def run(protocol, **options):
    return harness.run(protocol, protocol.parent / "deposit", **({"report": False} | options))


def test_a_declared_act_is_waived_and_named_and_no_other(study):
    protocol = study('may = ["write_files"]', format=2)
    deposit = run(protocol, report=True)
    result = verifier.verify(deposit.root)
    assert result["ok"] and any(f"{study.kind} did" in line for line in result["review"]["on_trust"])
    for text in (deposit.root / "report.html", protocol.with_suffix(".registration.md")):
        assert "change files in the work tree" in text.read_text()
    forger = Forger(deposit.root)
    events = forger.folder(forger.cells[0])["events.jsonl"]
    events.insert(-1, {"type": "check", "by": "grader", "stage": "s", "name": "n", "passed": True})
    assert_names(forger.verify(), "not a verdict that the grader returned", "`log_checks`")


def test_an_undeclared_act_stops_the_run_at_its_first_cell_and_is_a_problem(study):
    protocol = study(format=2)
    with pytest.raises(harness.Refused, match=r"writer-r01 will not verify.*add `write_files` to its `may`"):
        run(protocol)
    assert_names(verifier.verify(run(protocol).root), "scratch.txt", "`write_files`")


def test_in_format_1_it_is_a_note(study):
    result = verifier.verify(run(study(format=1)).root)
    assert result["ok"] and "arm writer breaks rules of conduct" in " ".join(result["notes"])
    assert any("What happened in writer" in line for line in result["review"]["on_trust"])


def test_a_protocol_can_declare_for_a_plug_in_but_not_for_a_built_in_part(study, tmp_path):
    protocol = study(format=2)
    text = protocol.read_text()
    protocol.write_text(f"{text}may: {{decisions: [write_files]}}\n")
    with pytest.raises(harness.BadInput, match="there is no plug-in 'decisions'"):
        harness.freeze(protocol, replace=True)
    protocol.write_text(f"{text}may: {{'{study.kind}': [write_files]}}\n")
    harness.freeze(protocol, replace=True)
    assert verifier.verify(run(protocol).root)["ok"]


def test_a_protocol_with_no_format_gives_an_older_plug_in_the_acts_within_its_reach(study):
    deposit = run(study())
    assert deposit.protocol.may == {study.kind: ["write_files"]}
    assert verifier.verify(deposit.root)["ok"]


@pytest.mark.parametrize("may", ['may = "write_files"', 'may = ["write_file"]'])
def test_a_misspelt_declaration_is_refused(study, may):
    with pytest.raises(harness.BadInput, match="make it a list of acts"):
        study(may)


def test_an_audit_lists_the_authors_code_and_runs_none_without_consent(study, tmp_path):
    deposit = run(study('may = ["write_files"]'), report=True)
    (tmp_path / "imported").unlink()
    refused = command("harness", "audit", deposit.root, cwd=tmp_path)
    assert refused.returncode == 1 and "AUDIT INCOMPLETE" in refused.stderr
    assert f"the plug-in {study.kind}" in refused.stdout and "report   passed" in refused.stdout
    assert not (tmp_path / "imported").exists()

    (tmp_path / f"{study.module}.py").unlink()  # A reviewer has only the deposit.
    consented = command("harness", "audit", deposit.root, "--run-code", cwd=tmp_path)
    assert consented.returncode == 0 and "replay   passed" in consented.stdout
    assert (tmp_path / "imported").exists()


def test_an_audit_stops_at_a_deposit_that_does_not_verify(study, cli):
    deposit = run(study('may = ["write_files"]'))
    (deposit.data / "claims.json").write_text("{}")
    outcome = cli("audit", deposit.root, "--run-code")
    assert outcome.code == 1 and "does not verify" in outcome.err and "replay" not in outcome.out
