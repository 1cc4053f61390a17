"""The public API, as a user's program and a user's type checker meet it."""

import subprocess
import sys
from pathlib import Path

import pytest

import harness
from tests.support.servers import says, serve
from tests.support.studies import events, frozen_protocol, write_protocol

CHECKOUT = Path(__file__).parents[1]
USERS_FILE = """
import harness

harness.nonsense()


class Wrong(harness.Channel):
    def opening(self) -> int:
        return len(self.session.cell.instance.gold)


deposit: harness.Deposit = harness.run("mine.yaml", no_report=True)
version: str = harness.__version__
harness.load(deposit).events(3)
"""


def test_mypy_checks_a_users_file(tmp_path):
    (tmp_path / "mine.py").write_text(USERS_FILE)
    files = tmp_path / "mine.py", CHECKOUT / "examples/pinned.py"
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *files], cwd=CHECKOUT, capture_output=True, text=True
    )
    errors = [line.partition(":")[2] for line in done.stdout.splitlines() if ": error:" in line]
    assert [(error.partition(":")[0], error.rpartition(" ")[2]) for error in errors] == [
        ("4", "[attr-defined]"),
        ("8", "[override]"),
        ("9", "[attr-defined]"),
        ("14", "[arg-type]"),
    ], done.stdout


def test_every_name_is_there_and_the_command_line_loads_none():
    assert all(getattr(harness, name) for name in harness.__all__)
    code = "import sys; from harness import cli; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_flags_work_as_keywords(tmp_path):
    path = write_protocol(tmp_path, repetitions=1)
    with pytest.raises(harness.BadInput, match="no such key"):
        harness.freeze(path, sign=str(tmp_path / "absent"))
    deposit = harness.run(path, tmp_path / "out", no_report=True)
    assert not (deposit.root / "report.html").exists() and len(harness.load(deposit).cells) == 3
    review = {"claim": "price", "finding": "Too few cells.", "response": "Agreed."}
    lock = harness.amend(path, "A review", out=str(deposit.root), withdraw="bare-r01", **review)
    assert (lock.amendments[0]["findings"], lock.withdrawn) == ([review], {"bare-r01"})


def test_a_protocol_with_no_format_takes_its_locks_or_else_the_newest(tmp_path):
    assert harness.freeze(write_protocol(tmp_path, format=1)).lock.format == 1
    path = write_protocol(tmp_path)
    assert harness.freeze(path).lock.format == 1
    with pytest.raises(harness.Refused, match="no amendment can change"):
        harness.amend(write_protocol(tmp_path, format=2), "Newer")
    assert harness.freeze(write_protocol(tmp_path), replace=True).lock.format == 2


def test_a_compact_lock_plans_the_same_cells(tmp_path):
    compact, by_cell = (
        harness.freeze(write_protocol(tmp_path, rules={"lock": lock}), replace=True).lock
        for lock in ("compact", "by_cell")
    )
    assert len(compact.plan["instances"]) == 4
    assert [
        cell | {"arm_sha256": compact.arm_digests[cell["arm"]]} for cell in compact.cells
    ] == by_cell.cells


def test_shipped_locks_stay_small():
    locks = [*CHECKOUT.glob("protocols/*.lock.json"), *CHECKOUT.glob("studies/*/*.lock.json")]
    assert sum(lock.stat().st_size for lock in locks) < 1_500_000


def test_any_workload_can_use_the_judge(tmp_path):
    questions = {"bird": {"question": "Which bird?", "answer": "kestrel"}}
    path = frozen_protocol(
        tmp_path,
        workload={
            "kind": "questions",
            "questions": questions,
            "knowledge": {"a.md": "A note."},
            "judge": True,
        },
        judge={"provider": "openai", "name": "judge"},
        **{"arms": {"bare": "bare"}, "repetitions": 1, "claims": {}, "families": {}},
    )
    with serve(lambda *_: says("Yes.")) as judge:
        deposit = harness.run(path, tmp_path / "out", judge_base_url=judge.url, report=False)
    assert [(check["by"], check["passed"]) for check in events(deposit, "bare-r01", "check")] == [
        ("judge", True)
    ]
    assert harness.load(deposit).cells["tokens"].sum() > 0
