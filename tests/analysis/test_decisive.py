"""The interval that agrees with the verdict, clusters for any outcome, and equivalence within a range."""

import random

import pytest
from scipy.stats import beta

import harness
from harness.analysis.families import deciding_step
from harness.methods import METHODS
from harness.methods.boundaries import ONLY_LOOK
from harness.methods.record import Samples
from harness.protocol.formats import DEFAULTS
from harness.runner import freezing
from tests.support.studies import frozen_protocol


@pytest.mark.parametrize(
    ("method", "sizes"), [("sign_flip", (9, 9)), ("permutation", (6, 6)), ("permutation", (7, 4))]
)
@pytest.mark.parametrize("seed", range(3))
def test_the_limits_are_where_the_exact_test_begins_to_reject(method, sizes, seed):
    draws = random.Random(seed)
    a, b = ([float(draws.randrange(12)) for _ in range(size)] for size in sizes)
    low, high = METHODS[method].inverted(Samples([a, b], level=0.9))

    def is_kept(difference):
        return harness.estimate(method, a=[round(each - difference, 4) for each in a], b=b)["p"] > 0.1

    assert [is_kept(each) for each in (low - 0.001, low + 0.001, high - 0.001, high + 0.001)] == [
        False,
        True,
        True,
        False,
    ]


def test_ties_keep_zero_in_the_interval_and_five_pairs_rule_out_nothing():
    assert METHODS["sign_flip"].inverted(Samples([[1.0] * 4 + [0.0] * 11, [0.0] * 15]))[0] == 0
    assert METHODS["sign_flip"].inverted(Samples([[1.0, 2, 3, 4, 5], [0.0] * 5])) == (None, None)


def test_a_claim_that_holm_did_not_reject_takes_the_level_at_which_holm_stopped():
    family = [0.001, 0.03, 0.04, 0.5]
    steps = [deciding_step(p, [q for q in family if q != p], "holm", 0.05, ONLY_LOOK) for p in family]
    assert steps == [4, 3, 3, 3]


def test_bounded_equivalence_is_clopper_pearson_on_rates_and_takes_identical_arms():
    found = harness.estimate("tost_bounded", a=[1] * 3 + [0] * 17, b=[0] * 20, margin=0.4, span=1)
    assert (found["high"], found["p"]) == pytest.approx((beta.ppf(0.975, 4, 17), beta.sf(0.4, 4, 17)))
    same = harness.estimate("tost_bounded", a=[5] * 15, b=[5] * 15, margin=1, span=5)
    assert same["p"] == pytest.approx(0.8**15)
    assert harness.estimate("tost_bounded", a=[4] + [5] * 14, b=[5] * 15, margin=1, span=5)["p"] > same["p"]


@pytest.mark.parametrize(("number", "method"), [(1, "tost_paired"), (2, "tost_bounded")])
def test_the_safe_test_is_the_default_where_a_measure_has_a_range(tmp_path, number, method):
    claim = {"measure": "m", "arm": "push", "baseline": "bare", "expect": "equivalent", "margin": 2}
    measures = {"m": {"count": {}, "range": [0, 5]}, "free": {"count": {}}}
    claims = {"ranged": claim, "free": claim | {"measure": "free"}}
    path = frozen_protocol(
        tmp_path, format=number, measures=measures, claims=claims, arms={"push": "push", "bare": "bare"}
    )
    assert [each.method for each in freezing.frozen(path).study.protocol.claims.values()] == [
        method,
        "tost_paired",
    ]


def test_a_rule_that_a_format_gains_leaves_its_earlier_locks_valid(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.delitem(DEFAULTS[2]["rules"], "intervals")
        path = frozen_protocol(tmp_path, format=2)
    assert freezing.frozen(path).study.protocol.rules.intervals == "marginal"
    assert harness.freeze(path, replace=True).study.protocol.rules.intervals == "decisive"
