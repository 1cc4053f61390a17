import hashlib
import itertools
import json
import math
import random
from fractions import Fraction
from pathlib import Path

import pytest

from harness.analysis.estimators import estimate
from harness.errors import BadInput
from harness.methods import exact

ORACLE = json.loads((Path(__file__).parents[1] / "data/statistics-oracle.json").read_text())["cases"]


def assert_close(found, expected, tolerance):
    if isinstance(expected, dict):
        assert set(found) - {"reason"} == set(expected)
        assert ("reason" in found) == (None in expected.values())
        for key in expected:
            assert_close(found[key], expected[key], tolerance)
    else:
        assert found == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("case", ORACLE, ids=lambda case: case["id"])
def test_matches_r(case):
    found = json.loads(json.dumps(estimate(case["method"], **case["input"])))
    assert_close(found, case["expected"], case["tolerance"])


def test_the_papers_counts_give_its_figures():
    terms = estimate("factorial_log_odds", neither=[25, 32], a_only=[21, 32], b_only=[19, 32], both=[8, 32])
    assert [round(terms[term]["estimate"], 2) for term in "ab"] == [-1.05, -1.32]
    same = estimate("risk_difference", a_successes=21, a_n=30, b_successes=21, b_n=30)
    assert (round(same["low"], 3), round(same["high"], 3)) == (-0.223, 0.223)


def test_median_of_an_even_sample_is_the_mean_of_the_middle_two():
    assert estimate("median", values=[10, 1, 2, 4]) == {
        "estimate": 3,
        "low": None,
        "high": None,
        "reason": "too_few",
    }
    assert estimate("median", values=range(1, 7)) == {"estimate": 3.5, "low": 1, "high": 6}
    assert estimate("median", values=range(1, 16)) == {"estimate": 8, "low": 4, "high": 12}


@pytest.mark.parametrize("denominator", [1, 10, 3, 7])
def test_exact_tests_equal_enumeration_over_true_fractions(denominator):
    draw = random.Random(denominator)
    for _ in range(25):
        a, b = ([Fraction(draw.randint(-3, 6), denominator) for _ in range(6)] for _ in "ab")
        d = [x - y for x, y in zip(a, b, strict=True)]
        flips = [abs(sum(signed)) >= abs(sum(d)) for signed in itertools.product(*((x, -x) for x in d))]
        assert estimate("sign_flip", a=map(float, a), b=map(float, b))["p"] == sum(flips) / 64
        b = b[: draw.randint(1, 4)]
        centre = sum(a + b) * 6 / len(a + b)
        splits = [
            abs(sum(part) - centre) >= abs(sum(a) - centre) for part in itertools.combinations(a + b, 6)
        ]
        assert estimate("permutation", a=map(float, a), b=map(float, b))["p"] == sum(splits) / len(splits)


@pytest.mark.parametrize(("method", "a_n", "b_n"), [("sign_flip", 33, 33), ("permutation", 6, 27)])
def test_monte_carlo_takes_over_past_32_and_is_near_the_exact_p(method, a_n, b_n, monkeypatch):
    draw = random.Random(3)
    a, b = [draw.randint(0, 10**6) + 10**5 for _ in range(a_n)], [draw.randint(0, 10**6) for _ in range(b_n)]
    drawn = estimate(method, a=a, b=b)
    assert drawn["monte_carlo"]
    assert drawn == estimate(method, a=a[::-1], b=b[::-1])
    monkeypatch.setattr(exact, "ALWAYS_EXACT", 33)
    counted = estimate(method, a=a, b=b)
    assert "monte_carlo" not in counted
    assert drawn["p"] == pytest.approx(counted["p"], abs=4 * math.sqrt(counted["p"] / 10_000))


def test_monte_carlo_follows_the_documented_stream():
    d = [(-1) ** i * (10**6 + i**3) for i in range(40)]
    w, block, extreme = sorted(map(abs, d)), b"prereg-harness", 0
    for _ in range(9_999):
        block = hashlib.sha256(block).digest()
        mask = int.from_bytes(block)
        extreme += abs(2 * sum(x for i, x in enumerate(w) if mask >> i & 1) - sum(w)) >= abs(sum(d))
    assert estimate("sign_flip", a=d, b=[0] * 40)["p"] == (1 + extreme) / 10_000


@pytest.mark.parametrize(
    ("method", "given", "reason"),
    [
        ("paired_t", {"a": [1], "b": [0]}, "too_few"),
        ("paired_normal", {"a": [0.3, 0.2], "b": [0.2, 0.1]}, "constant"),
        ("tost_paired", {"a": [1, 1], "b": [1, 1], "margin": 1}, "constant"),
        ("welch_t", {"a": [1], "b": [0, 2]}, "too_few"),
        ("cluster_mean", {"values": [0, 2, 1, 1], "clusters": list("aabb")}, "constant"),
    ],
)
def test_undefined_numbers_are_null_with_a_reason(method, given, reason):
    found = estimate(method, **given)
    assert (found["reason"], found.get("low"), found.get("p")) == (reason, None, None)


@pytest.mark.parametrize(
    ("method", "given", "message"),
    [
        ("wilsen", {}, "did you mean wilson"),
        ("wilson", {"successes": 1}, "it takes successes, n, level"),
        ("wilson", {"successes": 0, "n": 0}, "n is 0"),
        ("wilson", {"successes": 4, "n": 3}, "from 0 to 3"),
        ("risk_difference", {"a_successes": 1, "a_n": 3, "b_successes": 3, "b_n": 2}, "b_successes is 3"),
        ("wilson", {"successes": 1.5, "n": 3}, "whole number"),
        ("wilson", {"successes": 1, "n": 3, "level": 95}, "below 1"),
        ("paired_t", {"a": [], "b": []}, "not empty"),
        ("sign_flip", {"a": [1, 2], "b": [1]}, "a has 2 items and b has 1"),
        ("welch_t", {"a": [1, math.nan], "b": [1]}, r"a\[1\] is nan"),
        ("mean", {"values": "12"}, "a list"),
        ("cluster_mean", {"values": [1, 2], "clusters": ["a"]}, "clusters has 1"),
        ("tost_paired", {"a": [1], "b": [1], "margin": 0}, "above 0"),
        ("adjust", {"p": [1.2], "procedure": "holm"}, "from 0 to 1"),
        ("adjust", {"p": [0.2], "procedure": "fdr"}, "holm or bonferroni"),
        ("paired_risk_difference", {"both": 0, "a_only": 0, "b_only": 0, "neither": 0}, "one pair"),
        ("power_fisher", {"p_a": 0.5, "p_b": 0.5, "n": 10**6}, "to 2,000"),
    ],
)
def test_bad_input_names_the_cause(method, given, message):
    with pytest.raises(BadInput, match=message):
        estimate(method, **given)
