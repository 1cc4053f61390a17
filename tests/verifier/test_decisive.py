"""The decisive interval: its level, its agreement with the verdict, and its place in a deposit."""

import json
import math
import random

import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

import verifier
from tests.verifier.forger import assert_names
from tests.verifier.scores import entries, entry, limits
from verifier.cli import main
from verifier.numbers.decisive import decide
from verifier.report import numbers as report

A, B = [5, 3, 4, 4, 1, 5, 2, 4], [1, 3, 0, 2, 2, 1, 0, 1]


def binary(successes, n):
    return [1] * successes + [0] * (n - successes)


@pytest.mark.parametrize(
    ("procedure", "ps", "divisors", "rejected"),
    [
        ("bonferroni", [0.001, 0.02, 1], [3, 3, 3], 1),
        ("holm", [0.001, 0.02, 0.04], [3, 2, 1], 3),
        ("holm", [0.001, 0.03, 0.04], [3, 2, 2], 1),
        ("holm", [0.02, 0.021, 0.022], [3, 3, 3], 0),
        ("holm", [0.01, 0.01 * (1 + 1e-12), 0.5], [3, 3, 1], 2),
    ],
)
def test_each_tests_share_of_alpha(procedure, ps, divisors, rejected):
    due = [(index < rejected, 0.05 / j) for index, j in enumerate(divisors)]
    assert [decide(ps, index, procedure, 0.05) for index in range(3)] == due


def test_a_family_counts_undefined_tests_and_every_arm_of_best_of():
    claims = {
        "best": {"arm": None, "best_of": ["a", "c"], "expect": "higher"},
        "empty": {"arm": "lost"},
        "described": {"expect": None},
    }
    claims = {name: fields | {"family": "main", "method": "paired_t"} for name, fields in claims.items()}
    scores = {"a": A, "b": B, "c": [x + 3 for x in A], "lost": [None] * 8}
    found = entries(claims, scores)
    due = stats.ttest_rel(scores["c"], B).confidence_interval(1 - 0.05 / 4)
    assert found["best"]["decisive"] == pytest.approx({"low": due.low, "high": due.high, "level": 0.9875})
    assert found["empty"]["decisive"] == {"low": None, "high": None, "level": 0.95}
    assert found["described"]["decisive"] is None


def test_only_the_rule_adds_the_field():
    assert "decisive" not in entries({"only": {}}, {"a": A, "b": B}, rule="marginal")["only"]


def test_a_method_with_no_p_keeps_its_interval_whatever_alpha_is():
    found = entry(A, method="mean", against=1, alpha=0.001, scale="log")
    assert found["decisive"] == {"low": found["low"], "high": found["high"], "level": 0.95}


@pytest.mark.parametrize(
    ("fields", "test", "level"),
    [
        ({"method": "welch_t"}, stats.ttest_ind(A, B, equal_var=False), 0.99),
        ({"method": "tost_paired", "expect": "equivalent", "margin": 1}, stats.ttest_rel(A, B), 0.98),
    ],
    ids=["welch_t", "tost_paired"],
)
def test_t_methods_against_scipy(fields, test, level):
    low, high = test.confidence_interval(level)
    due = {"low": low, "high": high, "level": level}
    assert entry(A, B, alpha=0.01, **fields)["decisive"] == pytest.approx(due, rel=1e-9)


def test_a_factorial_term_by_hand():
    successes = {"neither": 2, "a_only": 5, "b_only": 5, "both": 8}
    claim = {"method": "factorial_log_odds", "factorial": {arm: arm for arm in successes} | {"term": "a"}}
    found = entries({"a": claim}, {arm: binary(x, 10) for arm, x in successes.items()}, alpha=0.01)["a"]
    reach = stats.norm.isf(0.005) * math.sqrt((2 * (1 / 2 + 1 / 8) + 4 / 5) / 4)
    assert limits(found["decisive"]) == pytest.approx((math.log(4) - reach, math.log(4) + reach))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_limit_that_excludes_zero_although_p_does_not_becomes_zero(sign):
    found = entry(*[binary(4, 10), binary(0, 10)][::sign], method="risk_difference")
    low, high = confint_proportions_2indep(4, 10, 0, 10, method="newcomb")
    assert low > 0 and found["verdict"] == "inconclusive"
    assert limits(found["decisive"]) == pytest.approx((0, sign * high)[::sign])


@pytest.mark.parametrize("sign", [1, -1])
def test_an_infinite_limit_of_a_rejected_test_becomes_the_test_based_one(sign):
    """The exact p is 2/2^20, but 10,000 draws cannot reject at this alpha."""
    found = entry([sign * x for x in range(1, 21)], [0] * 20, alpha=1e-5)
    due = sign * 10.5 * (1 - stats.norm.ppf(0.5e-5) / stats.norm.ppf(2**-20))
    assert limits(found["decisive"])[::sign] == (pytest.approx(due), None)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_limit_that_includes_zero_although_p_rejects_becomes_the_test_based_one(sign):
    """Newcombe's interval is wider than Fisher's test here."""
    found = entry(*[binary(0, 20), binary(20, 100)][::sign], method="risk_difference", alpha=0.024)
    p = stats.fisher_exact([[0, 20], [20, 80]]).pvalue
    low, high = confint_proportions_2indep(0, 20, 20, 100, method="newcomb", alpha=0.024)
    assert high > 0 and found["verdict"] == "supported"
    high = -0.2 * (1 - stats.norm.ppf(0.012) / stats.norm.ppf(p / 2))
    assert limits(found["decisive"]) == pytest.approx((sign * low, sign * high)[::sign])


@pytest.mark.parametrize("procedure", ["holm", "bonferroni"])
@pytest.mark.parametrize(
    "method",
    ["sign_flip", "paired_t", "paired_risk_difference", "permutation", "welch_t", "risk_difference"],
)
def test_it_excludes_zero_exactly_when_the_claim_is_supported(method, procedure):
    rng, verdicts = random.Random(method), set()
    for _ in range(15):
        rates = {"b": 0.15, "x": 0.6, "y": 0.8, "z": 0.95}
        n = 8 if method == "permutation" else 12
        scores = {arm: [int(rng.random() < rate) for _ in range(n)] for arm, rate in rates.items()}
        claims = {arm: {"arm": arm, "method": method, "family": "main"} for arm in "xyz"}
        for found in entries(claims, scores, procedure=procedure).values():
            low, high = limits(found["decisive"])
            excludes = (low is not None and low > 0) or (high is not None and high < 0)
            assert excludes == (found["verdict"] == "supported"), found
            verdicts.add(found["verdict"])
    assert verdicts == {"supported", "inconclusive"}


@pytest.fixture
def decided(forger):
    """The small deposit under the rule, with an alpha at which four pairs have finite limits."""
    forger.protocol["rules"]["intervals"] = "decisive"
    forger.protocol["analysis"]["alpha"] = 0.4
    assert forger.verify(regrade=True)["problems"] == []
    return forger


def stated(forger, name):
    return next(claim for claim in forger.claims["claims"] if claim["id"] == name)


def test_it_is_printed_with_its_level_and_is_in_the_json(decided, capsys):
    due = stated(decided, "push-helps")["decisive"]
    assert main([str(decided.root), "--json"]) == 0
    claims = {claim["id"]: claim["recomputed"] for claim in json.loads(capsys.readouterr().out)["claims"]}
    assert claims["push-helps"]["decisive"] == due and claims["price"]["decisive"] is None
    assert main([str(decided.root)]) == 0
    rows = {line.split()[0]: line.split() for line in capsys.readouterr().out.splitlines() if line}
    assert rows["claim"][4:8] == ["decisive", "low", "high", "level"]
    assert rows["push-helps"][5:8] == [f"{due['low']:.4g}", f"{due['high']:.4g}", "80%"]
    assert rows["price"][5:8] == ["-"] * 3


@pytest.mark.parametrize("field", ["low", "high", "level"])
def test_a_changed_number_is_named(decided, field):
    stated(decided, "push-helps")["decisive"][field] += 0.01
    assert_names(decided.verify(), "claim push-helps", f"`decisive.{field}` is stated as")


@pytest.mark.parametrize("shape", [None, "wide", [1, 2], {}, {"level": "high"}], ids=str)
def test_an_interval_of_another_shape_fails_and_is_still_printed(decided, shape, capsys):
    stated(decided, "push-helps")["decisive"] = shape
    assert_names(decided.verify(), "claim push-helps", "`decisive")
    assert main([str(decided.root)]) == 1
    assert "DIFFERS" in capsys.readouterr().out


def test_without_the_rule_it_is_neither_allowed_nor_printed(decided, capsys):
    decided.protocol["rules"]["intervals"] = "marginal"
    assert_names(decided.verify(), "claim push-helps", "needs `rules.intervals: decisive`")
    assert decided.verify(regrade=True)["ok"]
    assert main([str(decided.root)]) == 0
    assert "decisive" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("interval", "shown", "problems"),
    [
        ((0.5, None), {"low": "0.50", "high": "–"}, []),
        ((0.5, 2), {"low": "0.50"}, ["does not show"]),
        ((0.5, 2), {"low": "0.60", "high": "2.00"}, ["recomputed as '0.50'"]),
        ((None, None), {}, []),
        ((None, None), {"low": "–"}, ["not among the results"]),
    ],
)
def test_the_report_is_bound_to_its_limits(decided, interval, shown, problems):
    result = verifier.verify(decided.root)
    claim = next(claim for claim in result["claims"] if claim["id"] == "push-helps")
    claim["recomputed"]["decisive"] |= dict(zip(("low", "high"), interval, strict=True))
    pointer = "claims/push-helps/decisive"
    spans = "".join(f'<span data-ref="{pointer}/{end}">{text}</span>' for end, text in shown.items())
    page = f'<div data-claim="push-helps">{spans}</div>'
    found = [line for line in report.problems(page, result, decided.claims) if pointer in line]
    assert len(found) == len(problems)
    assert all(words in line for words, line in zip(problems, found, strict=True))
