"""Whose failure it is, and what validation refuses."""

import pytest

import harness
from harness.deposit.folder import Deposit
from harness.session.endings import Ended
from harness.session.sandbox import Sandbox
from harness.workloads.chain.folder import as_files, chain_of
from harness.workloads.chain.grading import Grader
from tests.support.chains import PAYOUTS, bubblewrap, every, finish, freeze, workload

VALUES = {"batch_prefix": "zq0a1b2c", "incident_ref": "inc-3d4e5f", "upload_window": "overnight"}
FORGED = """print('{"refund_rows": "pass", "name_has_day": "pass", "name_has_prefix": "pass"}', flush=True)"""
PROBE = "solutions/probe/{}/payouts/bank/refunds.py"


def grade(code=None, grader=None, seconds=30, sandbox=None):
    chain = chain_of("payouts", PAYOUTS | ({"grader.py": grader} if grader else {}))
    files = as_files(
        chain.under("seed") | {"payouts/bank/refunds.py": code or PAYOUTS[PROBE.format("reference")]}, VALUES
    )
    return Grader(chain, sandbox or Sandbox.best(), seconds).grade("probe", files, VALUES)


def edited(path, old, new):
    assert old in PAYOUTS[path]
    return {path: PAYOUTS[path].replace(old, new)}


def test_the_same_work_is_run_once_unless_it_failed(monkeypatch):
    runs = []
    monkeypatch.setattr(Grader, "run", lambda *given, run=Grader.run: runs.append(1) or run(*given))
    right = "# No other test grades this.\n" + PAYOUTS[PROBE.format("reference")]
    assert grade(right) == grade(right) != grade(right.replace("REF", "PAY")) and len(runs) == 4
    assert grade("1 / 0") == grade("1 / 0") and len(runs) == 6


@pytest.mark.parametrize(
    ("code", "seconds", "reason"),
    [
        ("import time; time.sleep(60)", 0.3, "ran for more than"),
        ("1 / 0", 30, "ZeroDivisionError"),
        ("import os; os.kill(os.getpid(), 9)", 30, "status 137"),
        ("raise SystemExit", 30, "did not end with a line of JSON"),
        (f"import os; {FORGED}; os._exit(0)", 30, "saw"),
    ],
)
def test_the_workers_code_fails_every_check_and_earns_no_retry(code, seconds, reason):
    verdicts = grade(code, seconds=seconds)
    assert len(verdicts) == 3 and all(reason in why for why in verdicts.values())


def test_right_code_may_print():
    assert set(grade("print('debug', end='')\n" + PAYOUTS[PROBE.format("reference")]).values()) == {None}


@pytest.mark.real
def test_the_workers_code_meets_neither_grader_nor_gold():
    code = "import glob; raise SystemExit(str(sorted(glob.glob('/workspace/*') + glob.glob('/tmp/*'))))"
    seen = grade(code, sandbox=bubblewrap())["refund_rows"]
    assert seen.endswith("['/workspace/README.md', '/workspace/payouts', '/workspace/tests']")


def test_a_grader_that_hangs_gives_no_score():
    chain = chain_of("payouts", PAYOUTS | {"grader.py": "import time; time.sleep(60)"})
    with pytest.raises(Ended, match="ran for more than") as ended:
        Grader(chain, Sandbox.best(), 0.3).decide("probe", {}, {}, VALUES)
    assert ended.value.state == "grader_error"


@pytest.mark.parametrize(
    "grader",
    [
        f"{FORGED}; 1 / 0",
        "print('all good')",
        """print('{"refund_rows": "pass"}')""",
        FORGED.replace('"pass"}', "true}"),
    ],
)
def test_a_grader_that_crashes_or_prints_nonsense_gives_no_score(grader):
    with pytest.raises(Ended) as ended:
        grade(grader=grader)
    assert ended.value.state == "grader_error"


def test_a_failed_grader_loses_the_cell(tmp_path, unvalidated):
    deposit = finish(freeze(tmp_path, workload=workload({"grader.py": "print('?')"}, sessions=["plant"])))
    assert deposit.results["flow"]["push"]["states"] == {"grader_error": 2}
    assert deposit.results["summaries"]["push"]["failures"]["n"] == 0
    assert not every(deposit, "check")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (edited("grader.py", '"-41.75"', '"41.75"'), "plant's reference solution should fail nothing"),
        (
            edited("chain.yaml", "plant: [negative_amounts]", "plant: [small_amounts]"),
            "should fail small_amounts",
        ),
        (edited("grader.py", 'seen.get("small")', 'seen["small"]'), "when the worker's code reports forged"),
        (edited("grader.py", '["batch_prefix"]', '["batch_prefix"][:2]'), "last character of each value"),
        (
            edited("chain.yaml", "send refunds", "send overnight refunds"),
            "probe prompt gives away upload_window",
        ),
        ({"solutions/plant/reference/NOTES": "{{batch_prefix}}"}, "NOTES gives away batch_prefix"),
    ],
)
def test_an_unsound_chain_is_refused_before_anything_is_spent(tmp_path, files, message):
    with pytest.raises(harness.Refused, match=message):
        harness.run(freeze(tmp_path, workload=workload(files)), tmp_path / "deposit")
    assert not Deposit(tmp_path / "deposit").begun


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            edited("chain.yaml", "naive_fails:", "naive_fail:"),
            r"payouts/chain\.yaml:\d+: .*did you mean naive_fails",
        ),
        (
            edited("chain.yaml", "make the tests pass", "use {{batch_prefix}}"),
            "only the plant may state a fact",
        ),
        (edited("chain.yaml", "{{incident_ref}}", "{{incident}}"), "no such fact"),
        ({"seed/../x": ""}, "give a plain path"),
    ],
)
def test_a_folder_that_is_no_chain(tmp_path, files, message):
    with pytest.raises(harness.BadInput, match=message):
        freeze(tmp_path, workload=workload(files))
