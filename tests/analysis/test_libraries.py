"""What the harness writes out or rescales, against scipy.stats or statsmodels on seeded data."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint
from statsmodels.stats.weightstats import ttost_paired, zconfint

from harness import estimate

LEVELS = (0.8, 0.95, 0.99)


@pytest.fixture
def draw():
    return np.random.default_rng(1)


def agree(found, **expected):
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-7, abs=1e-12)


def interval(limits):
    return dict(zip(("low", "high"), limits, strict=True))


def test_the_t_and_normal_methods(draw):
    for level in LEVELS * 4:
        n, m = draw.integers(2, 40, 2)
        a, b, c = draw.normal(0.5, 1, n), draw.normal(0, 1, n), draw.lognormal(0, 1, m)
        agree(
            estimate("mean", values=a, level=level),
            **interval(stats.ttest_1samp(a, 0).confidence_interval(level)),
        )
        for method, other, test in (
            ("paired_t", b, stats.ttest_rel(a, b)),
            ("welch_t", c, stats.ttest_ind(a, c, equal_var=False)),
        ):
            found = estimate(method, a=a, b=other, level=level)
            agree(
                found,
                estimate=a.mean() - other.mean(),
                p=test.pvalue,
                **interval(test.confidence_interval(level)),
            )
        agree(estimate("paired_normal", a=a, b=b, level=level), **interval(zconfint(a - b, alpha=1 - level)))
        agree(estimate("tost_paired", a=a, b=b, margin=level), p=ttost_paired(a, b, -level, level)[0])


def test_wilson_at_every_count():
    for level in LEVELS:
        for successes in range(13):
            limits = proportion_confint(successes, 12, 1 - level, "wilson")
            agree(estimate("wilson", successes=successes, n=12, level=level), **interval(limits))


@pytest.mark.parametrize("scale", [1e-200, 1e90])
@pytest.mark.parametrize("method", ["paired_t", "welch_t"])
def test_a_t_test_does_not_depend_on_the_unit(draw, method, scale):
    a, b = draw.normal(1, 1, 6), draw.normal(0, 3, 6)
    plain, scaled = estimate(method, a=a, b=b), estimate(method, a=a * scale, b=b * scale)
    agree(plain, p=scaled["p"], low=scaled["low"] / scale, high=scaled["high"] / scale)


def test_fishers_power_counts_the_tables_that_scipy_rejects():
    power = sum(
        stats.binom.pmf(x, 9, 0.8) * stats.binom.pmf(y, 9, 0.3)
        for x, y in itertools.product(range(10), repeat=2)
        if stats.fisher_exact([[x, 9 - x], [y, 9 - y]]).pvalue <= 0.05
    )
    agree(estimate("power_fisher", p_a=0.8, p_b=0.3, n=9), power=power)


def test_reading_a_claim_loads_no_scipy_and_the_usual_methods_load_only_its_lightest_part():
    program = """
import sys
from harness.analysis.families import adjust
from harness.methods.record import Samples
from harness.protocol.claims import Claim

claims = [Claim(measure="y", arm="a", baseline="b"), Claim(measure="y", arm="a", method="wilson")]
assert "scipy" not in sys.modules
for claim in claims:
    claim.kind.test(Samples([[1, 1, 0], [0, 1, 0]]))
adjust([0.01, 0.04], "holm")
assert not {"scipy.stats", "statsmodels"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_mcnemar_and_newcombe_for_uncorrelated_pairs(draw):
    """Neither library has the interval for correlated pairs; the cases from R hold that."""
    for level in LEVELS * 4:
        table = np.outer(draw.integers(1, 6, 2), draw.integers(1, 6, 2))
        counts, n = dict(zip(("both", "a_only", "b_only", "neither"), table.flat, strict=True)), table.sum()
        limits = confint_proportions_2indep(
            table[0].sum(), n, table[:, 0].sum(), n, "newcomb", alpha=1 - level
        )
        agree(
            estimate("paired_risk_difference", **counts, level=level),
            p=mcnemar(table).pvalue,
            **interval(limits),
        )


@pytest.mark.parametrize("procedure", ["holm", "bonferroni"])
def test_adjustment_with_ties(draw, procedure):
    for size in (1, 3, 9):
        p = draw.choice([0.001, 0.01, 0.012, 0.04, 0.6], size)
        assert estimate("adjust", p=p, procedure=procedure)["p"] == pytest.approx(
            multipletests(p, method=procedure)[1]
        )


@pytest.mark.filterwarnings("ignore")  # A saturated fit is exact, which statsmodels takes for separation.
def test_the_log_odds_are_a_saturated_logistic_fit(draw):
    design = [[1, a, b, a * b] for b in (-0.5, 0.5) for a in (-0.5, 0.5)]
    terms = {"a": [0, 1, 0, 0], "b": [0, 0, 1, 0], "interaction": [0, 0, 0, 1], "a_minus_b": [0, 1, -1, 0]}
    for level in LEVELS:
        counts = draw.integers(1, 30, (4, 2))
        arms = {
            arm: [s, s + f]
            for arm, (s, f) in zip(("neither", "a_only", "b_only", "both"), counts, strict=True)
        }
        found, fit = (
            estimate("factorial_log_odds", **arms, level=level),
            GLM(counts, design, Binomial()).fit(tol=1e-13),
        )
        for term, contrast in terms.items():
            test = fit.t_test(contrast)
            agree(
                found[term],
                estimate=test.effect.item(),
                p=test.pvalue.item(),
                **interval(test.conf_int(1 - level)[0]),
            )
