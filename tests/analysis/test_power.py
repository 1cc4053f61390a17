import itertools
import math

import pytest

from harness.analysis.estimators import estimate
from harness.analysis.power import outlooks
from harness.methods import METHODS
from harness.protocol.claims import CORNERS, Analysis, Claim, Family
from harness.protocol.measures import Measure

AB = {"arm": "a", "baseline": "b", "expect": "higher"}


def plan(spec, n=15, tasks=None):
    claims = {"it": Claim.model_validate({"measure": "y"} | spec)}
    measures = {"y": Measure(count={}, range=[0, 2] if claims["it"].kind.needs_range else None)}
    return outlooks(claims, {"f": Family()}, measures, Analysis(), dict.fromkeys("abcd", n), tasks or n)["it"]


@pytest.mark.parametrize("method", ["paired_t", "welch_t"])
def test_t_power_agrees_with_statsmodels(method):
    from statsmodels.stats.power import TTestIndPower, TTestPower

    reference = (TTestPower if method == "paired_t" else TTestIndPower)()
    found = plan(AB | {"method": method, "expect": "lower", "assume": {"effect": -1.5, "sd": 2}})
    assert found.power == pytest.approx(reference.power(0.75, 15, 0.025, alternative="larger"))
    assert reference.power(-found.detectable / 2, 15, 0.025, alternative="larger") == pytest.approx(0.8)
    assert "default" not in found.assumptions


def test_fisher_power_is_the_oracles_and_its_approximation_joins_on():
    assert plan(
        AB | {"method": "risk_difference", "assume": {"rates": [0.95, 0.55]}}, 30
    ).power == pytest.approx(0.953299)
    spec = AB | {"method": "risk_difference", "assume": {"rates": [0.62, 0.5]}}
    assert plan(spec, 201).power == pytest.approx(plan(spec, 200).power, abs=0.03)


def test_binary_power_equals_enumeration_through_the_estimators():
    n, up, down, power = 12, 0.9 * 0.7, 0.1 * 0.3, 0
    for a, b in itertools.product(range(n + 1), repeat=2):
        if (
            b < a <= n - b
            and estimate("paired_risk_difference", both=n - a - b, a_only=a, b_only=b, neither=0)["p"] <= 0.05
        ):
            power += math.comb(n, a) * math.comb(n - a, b) * up**a * down**b * (1 - up - down) ** (n - a - b)
    spec = AB | {"method": "paired_risk_difference"}
    assert plan(spec | {"assume": {"rates": [0.9, 0.3]}}, n).power == pytest.approx(power)
    assert plan(spec | {"expect": "lower", "assume": {"rates": [0.3, 0.9]}}, n).power == pytest.approx(power)
    passing = [x for x in range(n + 1) if estimate("wilson", successes=x, n=n)["low"] > 0.4]
    spec = {"arm": "a", "method": "wilson", "expect": "higher", "against": 0.4, "assume": {"rates": [0.8]}}
    assert plan(spec, n).power == pytest.approx(
        sum(math.comb(n, x) * 0.8**x * 0.2 ** (n - x) for x in passing)
    )


def test_a_design_that_cannot_reach_significance_is_warned_of():
    five = plan(AB | {"cluster": True}, 30, tasks=5)
    assert (five.power, five.detectable) == (0, None)
    assert "0.0625. Add tasks" in five.warning
    assert plan(AB | {"cluster": True}, 30, tasks=6).warning is None
    assert "family smaller" in plan(AB | {"arm": None, "best_of": ["a", "c"]}, 6).warning
    assert plan({"arm": "a", "method": "wilson", "expect": "lower", "against": 0.1}).power == 0
    assert "direction" in plan(AB | {"assume": {"effect": -1}}).warning


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gains_power_with_size_under_stated_defaults(method):
    spec = AB | {"method": method}
    if METHODS[method].design == "one arm":
        spec |= {"baseline": None, "against": 0.5}
    if METHODS[method].design == "factorial":
        spec = {"factorial": dict(zip(CORNERS, "abcd", strict=True), term="a"), "expect": "higher"}
    if METHODS[method].equivalence:
        spec |= {"expect": "equivalent", "margin": 0.6}
    tiny, small, large = (plan(spec, n) for n in (1, 30, 400))
    assert tiny.warning
    assert 0 < small.power < large.power <= 1
    assert small.detectable > large.detectable > 0
    assert "(default)" in small.assumptions


def test_holm_can_rescue_a_small_claim_that_bonferroni_cannot():
    claims = {
        method: Claim(measure="y", method=method, family="f", **AB) for method in ("sign_flip", "paired_t")
    }
    for procedure, hopeless in [("holm", False), ("bonferroni", True)]:
        families = {"f": Family(procedure=procedure)}
        found = outlooks(claims, families, {"y": Measure(count={})}, Analysis(), {"a": 6, "b": 6}, 6)
        assert bool(found["sign_flip"].warning) == hopeless
