"""The analysis at a look, and the rule that settles a claim there."""

import math

import pytest
from scipy import stats

from tests.verifier.scores import CLAIM
from verifier.faults import Findings
from verifier.integrity.looks import Looks
from verifier.numbers.boundaries import Look
from verifier.numbers.claims import recompute_claims
from verifier.numbers.looks import verdicts_at
from verifier.numbers.samples import CellRow

HALFWAY = Look((0.5, 1.0), 1)
LAST_BOUNDARY = 1.9686  # For 0.05, with one look halfway.
N = 10
ONE_ARM = {"method": "mean", "baseline": None, "against": 10}


def first_level(error):
    """The first look's nominal level is just what it spends."""
    return 4 * stats.norm.cdf(stats.norm.ppf(error / 4) / math.sqrt(0.5))


def with_p(p):
    """Scores above the baseline's 10, whose t test has this p."""
    shift = stats.t.isf(p / 2, N - 1) / math.sqrt(N - 1)
    return [10 + shift + (-1) ** index for index in range(N)]


def study(claims, scores, procedure="holm"):
    protocol = {
        "measures": {"score": {"range": None}},
        "claims": {name: CLAIM | {"method": "paired_t"} | fields for name, fields in claims.items()},
        "families": {"main": {"procedure": procedure}},
        "analysis": {"alpha": 0.05, "level": 0.95, "missing": "complete_pairs"},
        "rules": {"intervals": "decisive"},
    }
    rows = {
        arm: [CellRow(n, str(n), {"score": score}, f"{arm}-{n}") for n, score in enumerate(own, 1)]
        for arm, own in ({"b": [10] * N} | scores).items()
    }
    return protocol, rows


def entries(claims, scores, look=HALFWAY, procedure="holm"):
    findings = Findings()
    found = recompute_claims(*study(claims, scores, procedure), findings, look)
    assert findings.problems == []
    return found


def verdict(a, futility=None, **fields):
    protocol, rows = study({"only": fields}, {"a": a})
    return verdicts_at(protocol, Looks([N, 2 * N], ["only"], futility, []), 1, rows, Findings())["only"]


@pytest.mark.parametrize(("procedure", "sharing"), [("holm", 1), ("bonferroni", 2)])
def test_a_look_changes_the_multipliers_and_the_decisive_interval(procedure, sharing):
    claims = {arm: {"arm": arm, "family": "main"} for arm in "ac"}
    scores = {"a": with_p(1e-5), "c": with_p(0.002)}
    found, plain = entries(claims, scores, procedure=procedure), entries(claims, scores, None, procedure)
    level = first_level(0.05 / sharing)
    assert found["a"]["p_adjusted"] == pytest.approx(1e-5 * 0.05 / first_level(0.025))
    assert found["c"]["p_adjusted"] == pytest.approx(0.002 * 0.05 / level)
    assert found["c"]["verdict"] == ("supported" if procedure == "holm" else "inconclusive")
    low, high = stats.ttest_rel(scores["c"], [10] * N).confidence_interval(1 - level)
    assert found["c"]["decisive"] == pytest.approx({"low": low, "high": high, "level": 1 - level})
    assert all(found["c"][name] == plain["c"][name] for name in ("low", "high", "p"))


@pytest.mark.parametrize("fields", [{}, ONE_ARM], ids=["with a p-value", "with none"])
def test_the_verdict_turns_at_the_nominal_level(fields):
    assert verdict(with_p(0.99 * first_level(0.05)), **fields) == "supported"
    assert verdict(with_p(1.01 * first_level(0.05)), **fields) == "inconclusive"


def test_a_method_with_no_p_has_a_wider_decisive_interval():
    scores, level = with_p(0.01), 1 - first_level(0.05)
    found = entries({"only": ONE_ARM | {"scale": "log"}}, {"a": scores})["only"]
    test = stats.ttest_1samp([math.log(score) for score in scores], 0)
    low, high = map(math.exp, test.confidence_interval(level))
    assert found["decisive"] == pytest.approx({"low": low, "high": high, "level": level})
    assert found["low"] == pytest.approx(math.exp(test.confidence_interval(0.95).low))


@pytest.mark.parametrize("fields", [{}, ONE_ARM, {"method": "paired_normal"}], ids=str)
def test_a_very_early_look_still_has_a_level_below_one(fields):
    found = entries({"only": fields}, {"a": with_p(0.01)}, Look((0.05, 1.0), 1))["only"]
    assert found["decisive"]["level"] == 1 - 1e-7
    assert found["decisive"]["low"] < found["low"]


@pytest.mark.parametrize(("expect", "sign"), [("higher", 1), ("different", 1), ("lower", -1)])
def test_futility_turns_at_the_conditional_power(expect, sign):
    z = sign * stats.norm.isf(0.4 / 2)
    power = stats.norm.cdf((z / math.sqrt(0.5) - LAST_BOUNDARY) / math.sqrt(0.5))
    assert verdict(with_p(0.4), 1.01 * power, expect=expect) == "futile"
    assert verdict(with_p(0.4), 0.99 * power, expect=expect) == "inconclusive"


def test_on_the_log_scale_a_ratio_below_one_is_against_higher():
    lower = [20 - score for score in with_p(0.05)]
    assert verdict(lower, 0.1, scale="log", expect="higher") == "futile"
    assert verdict(lower, 0.1, scale="log", expect="lower") == "inconclusive"


@pytest.mark.parametrize(
    ("scores", "fields", "due"),
    [
        (with_p(0.9), {"method": "tost_paired", "expect": "equivalent", "margin": 0.1}, "inconclusive"),
        (with_p(0.9), ONE_ARM, "inconclusive"),
        ([10] * N, {}, "inconclusive"),
        (with_p(1e-5), {"expect": "lower"}, "contradicted"),
    ],
    ids=["equivalence", "a method with no p", "a null p", "a decided claim"],
)
def test_what_is_never_futile(scores, fields, due):
    assert verdict(scores, 0.99, **fields) == due


def test_a_family_member_that_no_look_names_still_shares_alpha():
    claims = {arm: {"arm": arm, "family": "main"} for arm in "ac"}
    protocol, rows = study(claims, {"a": with_p(0.002), "c": with_p(0.5)})
    assert verdict(with_p(0.002)) == "supported"
    assert verdicts_at(protocol, Looks([N, 2 * N], ["a"], None, []), 1, rows, Findings()) == {
        "a": "inconclusive"
    }
