"""`cluster` and `weight`, by hand and against statsmodels."""

import random

import numpy
import pytest
import statsmodels.api as sm
from scipy import stats

from tests.verifier.scores import entry, limits

QUESTIONS = [152, 81, 152, 199, 178, 123, 150, 191, 156, 158]  # Ten conversations, of about LoCoMo's sizes.
TASKS = [task for task, size in enumerate(QUESTIONS) for _ in range(size)]
BY_CELL = {"tasks": TASKS, "cluster": True, "weight": "cell"}


def answers(seed):
    rng = random.Random(seed)
    rates = [rng.uniform(0.4, 0.8) for _ in QUESTIONS]
    return [int(rng.random() < rates[task]) for task in TASKS]


def robust_mean(values):
    model = sm.OLS(numpy.array(values, dtype=float), numpy.ones(len(values)))
    return model.fit(cov_type="cluster", cov_kwds={"groups": numpy.array(TASKS)}, use_t=True)


def numbers(found):
    return [found[name] for name in ("estimate", "low", "high", "p", "n", "decisive", "reason")]


@pytest.mark.parametrize("method", ["paired_t", "sign_flip", "paired_risk_difference"])
def test_pairs_weighted_by_cell_have_the_cluster_robust_interval(method):
    a, b = answers(1), answers(2)
    fit, found = robust_mean(numpy.subtract(a, b)), entry(a, b, method=method, **BY_CELL)
    assert (found["estimate"], *limits(found)) == pytest.approx((*fit.params, *fit.conf_int()[0]), rel=1e-9)
    assert (found["n"], found["method"]) == (10, method)
    assert (found["p"] == pytest.approx(fit.pvalues[0], rel=1e-9)) == (method == "paired_t")


@pytest.mark.parametrize("method", ["mean", "wilson"])
def test_one_arm_weighted_by_cell(method):
    fit, found = robust_mean(answers(1)), entry(answers(1), method=method, against=0.5, **BY_CELL)
    assert (found["estimate"], *limits(found)) == pytest.approx((*fit.params, *fit.conf_int()[0]), rel=1e-9)


def test_independent_arms_weighted_by_cell_add_their_robust_variances():
    a, b = answers(1), answers(2)
    sides = [(fit.params[0], fit.bse[0] * 10**0.5, 10) for fit in map(robust_mean, (a, b))]
    due = stats.ttest_ind_from_stats(*sides[0], *sides[1], equal_var=False)
    found = entry(a, b, method="risk_difference", **BY_CELL)
    assert (found["p"], found["n"]) == (pytest.approx(due.pvalue, rel=1e-9), 20)


@pytest.mark.parametrize(
    ("weight", "due"), [({}, 0.5), ({"weight": "cluster"}, 0.5), ({"weight": "cell"}, 0.75)]
)
def test_what_counts_alike(weight, due):
    assert entry([1, 1, 1, 0], tasks="xxxy", method="wilson", cluster=True, **weight)["estimate"] == due


@pytest.mark.parametrize("weight", ["cluster", "cell"])
@pytest.mark.parametrize(
    ("binary", "other"), [("paired_risk_difference", "sign_flip"), ("risk_difference", "welch_t")]
)
def test_another_method_takes_the_place_of_a_binary_one(binary, other, weight):
    a, b, fields = answers(3), answers(4), BY_CELL | {"weight": weight}
    assert numbers(entry(a, b, method=binary, **fields)) == numbers(entry(a, b, method=other, **fields))


def test_a_clustered_binary_method_keeps_its_values_and_its_range():
    fields = {"tasks": "xxyyzz", "method": "wilson", "cluster": True, "value_range": [0, 9]}
    assert entry([1, 0, 0.5, 0.5, 1, 1], **fields)["reason"] == "not_binary"
    found = entry([1, 1, 1, 1, 1, None], **fields)
    assert "ceiling" in found["flags"]
    assert found["bounds"] == pytest.approx({"low": 2.5 / 3, "high": 1})


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"weight": "cell"}, "`weight` needs `cluster`"),
        ({"cluster": True, "weight": "size"}, "does not know 'size'"),
        ({"cluster": True, "weight": "cell", "method": "permutation"}, "takes no `weight: cell`"),
        ({"cluster": True, "weight": "cell", "method": "median", "b": None}, "takes no `weight: cell`"),
        ({"cluster": True, "method": "cluster_mean", "b": None}, "takes no `cluster`"),
        ({"cluster": True, "method": "paired_risk_difference", "scale": "log"}, "takes no log scale"),
    ],
)
def test_clusters_that_do_not_fit_the_method(fields, problem):
    with pytest.raises(ValueError, match=problem):
        entry(**{"a": [1, 1], "b": [1, 1]} | fields)
