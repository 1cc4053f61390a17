"""The verifier's estimators against the oracle from R, and against the harness's on seeded inputs."""

import json
import math
import random
from pathlib import Path

import pytest

import harness
import verifier

ORACLE = json.loads((Path(__file__).parents[1] / "data" / "statistics-oracle.json").read_text())["cases"]


def flat(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, item in items for name, leaf in flat(item, f"{path}/{key}").items()}


@pytest.mark.parametrize("case", ORACLE, ids=lambda case: case["id"])
def test_matches_the_oracle(case):
    found = verifier.estimate(case["method"], **case["input"])
    assert bool(found.pop("reason", None)) == (None in case["expected"].values())
    assert flat(found) == pytest.approx(flat(case["expected"]), abs=case["tolerance"])


def sample(rng, n):
    """Scores with ties and ceilings, decimals, thirds, logarithms, token counts or one constant."""
    draw = rng.choice(
        [
            lambda: rng.randint(0, 5),
            lambda: min(5, rng.randint(3, 12)),
            lambda: round(rng.gauss(0, 2), 1),
            lambda: rng.randint(0, 6) / 3,
            lambda: math.log(rng.randint(1, 9000)),
            lambda: rng.randint(1000, 90_000),
            lambda: 0.1,
        ]
    )
    return [draw() for _ in range(n)]


def share(rng):
    n = rng.choice([1, 2, 15, 32, 400])
    return [rng.choice([0, n, rng.randint(0, n), rng.randint(0, n)]), n]


def inputs(method, rng):
    n, level = rng.choice([1, 2, 3, 6, 12]), {"level": rng.choice([0.8, 0.95, 0.999])}
    pair = {"a": sample(rng, n), "b": sample(rng, n)}
    apart = {"a": sample(rng, n), "b": sample(rng, rng.randint(1, 10))}
    return {
        "mean": {"values": sample(rng, n), **level},
        "median": {"values": sample(rng, 3 * n), **level},
        "cluster_mean": {"values": sample(rng, n), "clusters": rng.choices("abcd", k=n), **level},
        "wilson": dict(zip(["successes", "n"], share(rng), strict=True), **level),
        "paired_t": pair | level,
        "paired_normal": pair | level,
        "tost_paired": pair | {"margin": rng.choice([0.1, 1, 50])},
        "sign_flip": pair,
        "welch_t": apart | level,
        "permutation": apart,
        "risk_difference": dict(
            zip(["a_successes", "a_n", "b_successes", "b_n"], share(rng) + share(rng), strict=True), **level
        ),
        "paired_risk_difference": {"both": n} | {k: share(rng)[0] for k in ("a_only", "b_only", "neither")},
        "factorial_log_odds": {k: share(rng) for k in ("neither", "a_only", "b_only", "both")} | level,
        "adjust": {
            "p": rng.choices([0, 0.001, 0.01, rng.random(), 1], k=n),
            "procedure": rng.choice(["holm", "bonferroni"]),
        },
        "power_fisher": {"p_a": rng.choice([0, 1, rng.random()]), "p_b": rng.random(), "n": n},
    }[method]


def assert_both_agree(method, given):
    ours, theirs = verifier.estimate(method, **given), harness.estimate(method, **given)
    expected = {
        path: pytest.approx(leaf, rel=1e-7, abs=1e-9) if isinstance(leaf, float) else leaf
        for path, leaf in flat(theirs).items()
    }
    assert flat(ours) == expected, given
    return ours


@pytest.mark.parametrize("method", sorted({case["method"] for case in ORACLE} | {"mean", "median"}))
def test_agrees_with_the_harness(method):
    rng = random.Random(method)
    for _ in range(40):
        assert_both_agree(method, inputs(method, rng))


@pytest.mark.parametrize(("method", "sizes"), [("sign_flip", (40, 40)), ("permutation", (25, 14))])
def test_monte_carlo_draws_the_same_subsets_as_the_harness(method, sizes):
    rng = random.Random(method)
    a, b = ([rng.randint(1000, 90_000) for _ in range(n)] for n in sizes)
    assert assert_both_agree(method, {"a": a, "b": b})["monte_carlo"] is True


@pytest.mark.parametrize(
    ("method", "given"),
    [
        ("guess", {}),
        ("mean", {}),
        ("mean", {"values": []}),
        ("mean", {"values": 3}),
        ("mean", {"values": [1, math.nan]}),
        ("mean", {"values": [1, "2"]}),
        ("mean", {"values": [True, False]}),
        ("mean", {"values": [1, 2], "level": 95}),
        ("mean", {"values": [1, 2], "tails": 1}),
        ("sign_flip", {"a": [1, 2], "b": [1]}),
        ("tost_paired", {"a": [1, 2], "b": [1, 3], "margin": 0}),
        ("cluster_mean", {"values": [1, 2], "clusters": ["a"]}),
        ("wilson", {"successes": 3, "n": 2}),
        ("wilson", {"successes": 0.5, "n": 2}),
        ("paired_risk_difference", {"both": 0, "a_only": 0, "b_only": 0, "neither": 0}),
        ("factorial_log_odds", {"neither": [1], "a_only": [1, 2], "b_only": [1, 2], "both": [1, 2]}),
        ("adjust", {"p": [1.5], "procedure": "holm"}),
        ("adjust", {"p": [0.5], "procedure": "sidak"}),
    ],
)
def test_bad_input_is_a_value_error(method, given):
    with pytest.raises(ValueError, match=r"\w"):
        verifier.estimate(method, **given)
