"""`tost_bounded`, and the beta distribution under it, against scipy."""

import random

import numpy
import pytest
from scipy import stats

import verifier
from tests.verifier.scores import entries, entry, limits
from verifier.numbers.distributions import beta_critical, beta_tail

EQUIVALENT = {"method": "tost_bounded", "expect": "equivalent", "margin": 1, "value_range": [1, 6]}


def bounded(differences, **given):
    return verifier.estimate("tost_bounded", a=differences, b=[0] * len(differences), **given)


def upper_side(differences, span):
    least, n = min(differences), len(differences)
    x = numpy.append((numpy.array(differences) - least) / (span - least), 1)
    size = x.mean() * (1 - x.mean()) / (x.var() / (n + 2)) - 1
    return stats.beta(x.mean() * size, (1 - x.mean()) * size, loc=least, scale=span - least)


@pytest.mark.parametrize(
    "shape",
    [(1, 1), (1, 15), (30, 1), (2.5, 7.25), (1.2, 5e4), (99, 101), (100, 100), (6e5, 4e5), (6e8, 6e8)],
)
@pytest.mark.parametrize("tail", [1e-8, 0.0025, 0.05, 0.5, 0.9])
def test_the_beta_distribution(shape, tail):
    x = stats.beta.isf(tail, *shape)
    assert beta_critical(tail, *shape) == pytest.approx(x, rel=0, abs=1e-11)
    assert beta_tail(x, *shape) == pytest.approx(stats.beta.sf(x, *shape), rel=1e-8, abs=0)


def test_equal_pairs_by_hand():
    """B is Beta(1, n), whose tail at x is (1 − x)^n."""
    reach = 5 * (1 - 0.025 ** (1 / 15))
    due = {"estimate": 0, "low": -reach, "high": reach, "p": 0.8**15}
    assert bounded([0] * 15, margin=1, span=5) == pytest.approx(due, rel=1e-10)


@pytest.mark.parametrize(("ones", "n"), [(0, 1), (1, 2), (3, 15), (29, 30), (700, 1540)])
def test_on_zeros_and_ones_the_upper_limit_is_clopper_and_pearsons(ones, n):
    found = bounded([1] * ones + [0] * (n - ones), margin=0.5, span=1)
    assert found["high"] == pytest.approx(stats.binomtest(ones, n).proportion_ci().high, abs=1e-10)


@pytest.mark.parametrize("seed", range(30))
def test_against_scipys_beta(seed):
    rng = random.Random(seed)
    differences = [rng.choice([0, 0, 1, rng.uniform(-5, 5)]) for _ in range(rng.choice([1, 2, 15, 400]))]
    margin, level = rng.choice([0.1, 1, 5, 6]), rng.choice([0.8, 0.95, 0.999])
    upper, lower = upper_side(differences, 5), upper_side([-each for each in differences], 5)
    due = {
        "estimate": numpy.mean(differences),
        "low": -lower.ppf((1 + level) / 2),
        "high": upper.ppf((1 + level) / 2),
        "p": max(upper.sf(margin), lower.sf(margin)),
    }
    assert bounded(differences, margin=margin, span=5, level=level) == pytest.approx(due, abs=1e-10)


@pytest.mark.parametrize(("margin", "p"), [(1, 1), (5, 1), (6, 0)])
def test_pairs_that_all_differ_by_the_whole_range(margin, p):
    found = bounded([5] * 4, margin=margin, span=5)
    assert (found["high"], found["p"]) == (5, p)
    assert found["low"] == pytest.approx(-5 + 10 * 0.025 ** (1 / 4))


@pytest.mark.parametrize(
    "given", [{"margin": 0, "span": 5}, {"margin": 1, "span": 0}, {"margin": 1, "span": 1}]
)
def test_bad_input(given):
    with pytest.raises(ValueError, match=r"margin|span"):
        bounded([0, 2], **given)


@pytest.mark.parametrize(("n", "verdict"), [(13, "inconclusive"), (14, "equivalent")])
def test_a_claim_takes_its_span_from_the_range(n, verdict):
    found = entry([3] * n, [3] * n, **EQUIVALENT)
    reach = 5 * (1 - 0.05 ** (1 / n))
    assert (found["p"], found["verdict"]) == (pytest.approx(0.8**n), verdict)
    assert found["decisive"] == pytest.approx({"low": -reach, "high": reach, "level": 0.9})


def test_only_a_used_value_outside_the_range_leaves_the_test_undefined():
    found = entry([3, 0, 3], [3, 3, 3], **EQUIVALENT)
    assert (found["reason"], found["estimate"], found["p"], found["n"]) == ("out_of_range", None, None, 3)
    assert limits(found["decisive"]) == (None, None)
    assert entry([3, 3, 3], [3, 7, 3], **EQUIVALENT)["reason"] == "out_of_range"
    assert entry([3, 0, 3], [3, None, 3], **EQUIVALENT)["reason"] is None


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"value_range": None}, "needs a measure with a `range`"),
        ({"scale": "log", "margin": 2}, "takes no log scale"),
        ({"cluster": True, "weight": "cell"}, "takes no `weight: cell`"),
        ({"expect": "higher"}, "does not go with `expect`"),
    ],
)
def test_a_claim_that_it_does_not_fit(fields, problem):
    with pytest.raises(ValueError, match=problem):
        entry([1, 2], [2, 2], **EQUIVALENT | fields)


def test_it_takes_no_factorial_term():
    arms = {name: name for name in ("neither", "a_only", "b_only", "both")}
    claim = {"method": "tost_bounded", "expect": "equivalent", "margin": 1, "factorial": arms | {"term": "a"}}
    with pytest.raises(ValueError, match="does not test 4 arms"):
        entries({"term": claim}, {arm: [1, 2] for arm in arms}, value_range=[0, 5])
