"""A run stops where its registered rule says, whatever else happens to it."""

import pytest

import harness
from harness.methods.boundaries import boundaries
from tests.support.benchmarks import JUDGED_CLAIM, change, checked, locomo, study

NO_OTHERS = {"bm25-beats-none": None, "full-differs-from-bm25": None}


@pytest.mark.parametrize(
    "reference", [(4.8769, 3.3570, 2.6803, 2.2898, 2.0310), (3.7103, 2.5114, 1.9930), (2.9626, 1.9686)]
)
def test_boundaries_match_the_reference(reference):
    fractions = tuple(number / len(reference) for number in range(1, len(reference) + 1))
    assert boundaries(fractions, 0.05) == pytest.approx(reference, abs=2e-4)


def looking(tmp_path, claim=JUDGED_CLAIM, **looks):
    data = locomo(tmp_path, conversations=5, questions=8)
    return study(
        data, claims=NO_OTHERS | {"it": claim}, looks={"at": 4} | looks, arms={"full": None}, judge_trial=1
    )


@pytest.mark.parametrize("jobs", [1, 8])
def test_a_clear_gap_stops_the_run_at_the_same_look_whatever_the_jobs(tmp_path, jobs):
    deposit = checked(harness.run(looking(tmp_path), tmp_path / "d", jobs=jobs, report=jobs == 1))
    assert deposit.results["looks"] == {
        "final": 2,
        "of": 4,
        "repetitions": 20,
        "saved": 40,
        "reason": "efficacy",
    }
    (claim,) = deposit.results["claims"]
    assert (claim["verdict"], claim["n"], deposit.results["flow"]["none"]["planned"]) == ("supported", 20, 20)
    assert claim["p_adjusted"] > 10 * claim["p"] and claim["decisive"]["level"] > 0.996
    assert max(deposit.launchable[each]["repetition"] for each in deposit.launches.attempts) == 20
    assert jobs > 1 or "biased upward" in (deposit.root / "report.html").read_text()


@pytest.mark.parametrize(("futility", "final", "reason"), [(None, 4, "end"), (0.1, 1, "futility")])
def test_no_gap_stops_the_run_only_under_a_rule_of_futility(tmp_path, futility, final, reason):
    data = locomo(tmp_path, conversations=5, questions=8)
    path = study(
        data,
        claims=NO_OTHERS | {"it": JUDGED_CLAIM | {"baseline": "full"}},
        looks={"at": 4, "futility": futility},
        arms={"none": None},
        judge_trial=1,
    )
    results = checked(harness.run(path, tmp_path / "d", report=False)).results
    assert (results["looks"]["final"], results["looks"]["reason"]) == (final, reason)
    assert results["claims"][0]["verdict"] == "inconclusive"


def test_a_resume_and_later_amendments_leave_the_looks_as_they_were(tmp_path):
    path = looking(tmp_path)
    with pytest.raises(harness.Refused, match="--max-tokens"):
        harness.run(path, tmp_path / "d", max_tokens=10_000)
    assert len(harness.Deposit(tmp_path / "d").launches.looks) == 1
    first = checked(harness.run(path, tmp_path / "d", report=False))
    change(path, claims={"late": JUDGED_CLAIM | {"measure": "f1", "method": "sign_flip"}})
    harness.amend(path, "More.", out=first, withdraw=[f"bm25-r{number:02}" for number in range(1, 16)])
    second = checked(harness.run(path, tmp_path / "e", carry_on_from=first, report=False))
    assert second.results["looks"] == first.results["looks"]
    assert second.results["claims"][0]["n"] == 5


def test_a_smoke_run_has_no_looks(tmp_path):
    assert (
        "looks"
        not in checked(harness.run(looking(tmp_path), tmp_path / "d", smoke=True, report=False)).results
    )


@pytest.mark.parametrize(
    ("looks", "message"),
    [
        ({"at": [1, 20]}, "in steps of at least 2"),
        ({"at": [30, 20]}, "that rise"),
        ({"claims": ["its"]}, "no claim 'its'"),
    ],
)
def test_looks_that_cannot_work_are_refused(tmp_path, looks, message):
    with pytest.raises(harness.BadInput, match=message):
        looking(tmp_path, **looks)
