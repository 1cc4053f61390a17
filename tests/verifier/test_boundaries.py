"""The boundaries and nominal levels of docs/format/looks.md."""

import math

import pytest
from scipy import integrate, stats

from verifier.faults import Problem
from verifier.numbers.boundaries import Look, boundaries

FIVE = (0.2, 0.4, 0.6, 0.8, 1.0)


def spent(fraction, error):
    return 4 * stats.norm.cdf(stats.norm.ppf(error / 4) / math.sqrt(fraction))


def test_the_reference_values():
    assert boundaries(FIVE, 0.05) == pytest.approx([4.8769, 3.3570, 2.6803, 2.2898, 2.0310], abs=1e-4)


def test_a_nominal_level_is_the_two_tails_beyond_its_boundary():
    assert Look(FIVE, 3).nominal(0.05) == pytest.approx(2 * stats.norm.sf(2.6803), rel=1e-3)


def test_a_lone_look_has_the_whole_error():
    assert Look((1.0,), 1).nominal(0.05) == pytest.approx(0.05, rel=1e-12)


@pytest.mark.parametrize(
    ("first", "second", "error"), [(0.5, 1.0, 0.05), (0.95, 1.0, 0.01), (0.05, 0.1, 0.005), (0.05, 1.0, 0.05)]
)
def test_two_looks_spend_what_they_should_however_little_that_is(first, second, error):
    z1, z2 = boundaries((first, second), error)
    edge, step = z1 * math.sqrt(first), math.sqrt(second - first)

    def crossing_from(w):
        return stats.norm.pdf(w, scale=math.sqrt(first)) * stats.norm.sf(z2 * math.sqrt(second), w, step)

    one_side, _ = integrate.quad(crossing_from, -edge, edge, epsabs=0, epsrel=1e-11)
    assert 2 * stats.norm.sf(z1) == pytest.approx(spent(first, error), rel=1e-9, abs=0)
    assert 2 * one_side == pytest.approx(spent(second, error) - spent(first, error), rel=1e-9, abs=0)


def test_an_error_too_small_for_a_double_is_a_problem():
    with pytest.raises(Problem, match="too small to share"):
        boundaries((0.05, 1.0), 1e-30)
